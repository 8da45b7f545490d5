#include "source.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

bool seg_head_is(const seg_source *source, int offset, const char *magic, size_t bytes) {
    return memcmp(source->head + offset, magic, bytes) == 0;
}

static void unpack_head(seg_source *source) {
    const int descriptor = dup(fileno(source->stream));
    gzFile packed = gzdopen(descriptor, "rb");
    if (!packed) {
        if (descriptor >= 0)
            close(descriptor);
        return;
    }
    memset(source->head, 0, sizeof source->head);
    const int bytes = gzread(packed, source->head, SEG_HEAD_BYTES);
    source->head_bytes = bytes > 0 ? bytes : 0;
    gzclose(packed);
    lseek(fileno(source->stream), 0, SEEK_SET);
}

seg_status seg_open_source(const char *path, const seg_request *request, seg_source *source,
                           seg_io_error *error) {
    *source = (seg_source){.request = request, .path = path};
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) /* opening a pipe could wait for ever */
        return seg_io_fail(error, "not a regular file");
    source->stream = exists ? fopen(path, "rbe") : nullptr;
    if (!source->stream)
        return seg_io_fail_with_errno(error, "cannot read");
    source->bytes = status.st_size;
    source->head_bytes = pread(fileno(source->stream), source->head, SEG_HEAD_BYTES, 0);
    if (source->head_bytes < 0) {
        seg_io_say_errno(error, "cannot read");
        seg_close_source(source);
        return SEG_ERROR_FILE;
    }
    source->is_gzip = SEG_HEAD_IS(source, 0, "\x1F\x8B\x08");
    if (source->is_gzip)
        unpack_head(source);
    return SEG_OK;
}

void seg_close_source(const seg_source *source) {
    (void)fclose(source->stream);
}

seg_status seg_read_at(const seg_source *source, int64_t offset, void *to, int64_t bytes,
                       seg_io_error *error) {
    for (int64_t done = 0; done < bytes;) {
        const ssize_t read =
            pread(fileno(source->stream), (char *)to + done, (size_t)(bytes - done), offset + done);
        if (read < 0)
            return seg_io_fail_with_errno(error, "cannot read");
        if (read == 0)
            return seg_io_fail(error, "the file is truncated");
        done += read;
    }
    return SEG_OK;
}

seg_status seg_read_text(const seg_source *source, char **text, seg_io_error *error) {
    enum { MAX_TEXT_BYTES = 1 << 28 };
    *text = nullptr;
    if (source->bytes > MAX_TEXT_BYTES)
        return seg_io_fail(error, "the metadata file is longer than 256 MB");
    *text = calloc((size_t)source->bytes + 1, 1);
    return *text ? seg_read_at(source, 0, *text, source->bytes, error)
                 : seg_io_out_of_memory(error);
}

static bool leaves_folder(const char *name) {
    return *name == '/' || strncmp(name, "../", 3) == 0 || strstr(name, "/../");
}

/* Links in the last part are not resolved: git-annex and DataLad keep data behind them. */
static bool lies_beneath(const char *path, const char *header_path) {
    char folders[2][PATH_MAX];
    const char *paths[2] = {path, header_path};
    for (int i = 0; i < 2; i++) {
        char folder[PATH_MAX];
        (void)snprintf(folder, sizeof folder, "%.*s.", (int)(seg_base_name(paths[i]) - paths[i]),
                       paths[i]);
        if (!realpath(folder, folders[i]))
            return false;
    }
    const size_t length = strlen(folders[1]);
    return strncmp(folders[0], folders[1], length) == 0 &&
           (folders[0][length] == '/' || folders[0][length] == '\0');
}

seg_status seg_locate_companion(const seg_source *header, const char *name, char **path,
                                seg_io_error *error) {
    const int folder = *name == '/' ? 0 : (int)(seg_base_name(header->path) - header->path);
    if (asprintf(path, "%.*s%s", folder, header->path, name) < 0) {
        *path = nullptr;
        return seg_io_out_of_memory(error);
    }
    if (header->request->visit)
        header->request->visit(header->request->user, *path);
    if (!leaves_folder(name) || lies_beneath(*path, header->path))
        return SEG_OK;
    free(*path);
    *path = nullptr;
    return seg_io_fail(error,
                       "it refers to %.200s, outside its own folder: put that file beside "
                       "it, and shorten the name in the header",
                       name);
}
