/* Files appear whole or not at all. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "error.h"

/* Hidden, so that a folder's slices never include it, and beside `path`, so that it can be renamed.
 * mkstemp would ignore the umask. */
static char *temporary_beside(const char *path) {
    const char *slash = strrchr(path, '/');
    uint64_t tag = 0;
    char *temporary = nullptr;
    if (getrandom(&tag, sizeof tag, 0) < 0 ||
        asprintf(&temporary, "%.*s.segment-%016" PRIx64, slash ? (int)(slash + 1 - path) : 0, path,
                 tag) < 0)
        return nullptr;
    return temporary;
}

typedef struct descriptor_path {
    char text[32];
} descriptor_path;

static descriptor_path path_of(int descriptor) {
    descriptor_path path;
    (void)snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
    return path;
}

/* A file with no name leaves nothing behind if the process is killed. NFS has none. */
static FILE *open_unnamed(char *temporary_path) {
    char *name = (char *)seg_base_name(temporary_path);
    const char second = name[1];
    name[1] = '\0'; /* which leaves the folder, as "." */
    const int descriptor = open(temporary_path, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    name[1] = second;
    FILE *stream = descriptor >= 0 && access(path_of(descriptor).text, F_OK) == 0
                       ? fdopen(descriptor, "w+b")
                       : nullptr;
    if (!stream && descriptor >= 0)
        close(descriptor);
    return stream;
}

static FILE *open_replacement(const char *path, const struct stat *existing, seg_new_file *file) {
    if (existing && access(path, W_OK) != 0)
        return nullptr;
    file->path = existing ? realpath(path, nullptr) : strdup(path);
    file->temporary_path = file->path ? temporary_beside(file->path) : nullptr;
    FILE *stream = file->temporary_path ? open_unnamed(file->temporary_path) : nullptr;
    if (!stream && file->temporary_path)
        stream = fopen(file->temporary_path, "w+bxe");
    if (stream && existing)
        fchmod(fileno(stream), existing->st_mode & 0777);
    return stream;
}

static void forget(seg_new_file *file) {
    free(file->temporary_path);
    free(file->path);
    *file = (seg_new_file){};
}

seg_status seg_io_begin_file(const char *path, seg_new_file *file, seg_io_error *error) {
    if (!path || !file)
        return seg_io_refuse(error, "%s is NULL", path ? "file" : "path");
    *file = (seg_new_file){};
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    file->stream = exists && !S_ISREG(status.st_mode)
                       ? fopen(path, "wbe")
                       : open_replacement(path, exists ? &status : nullptr, file);
    if (file->stream)
        return SEG_OK;
    seg_io_say_errno(error, "cannot write");
    forget(file);
    return SEG_ERROR_FILE;
}

/* A link cannot replace a file, so then it goes by way of the temporary name. */
static bool give_name(seg_new_file *file) {
    if (!file->temporary_path || access(file->temporary_path, F_OK) == 0)
        return true;
    const descriptor_path own = path_of(fileno(file->stream));
    if (linkat(AT_FDCWD, own.text, AT_FDCWD, file->path, AT_SYMLINK_FOLLOW) != 0)
        return linkat(AT_FDCWD, own.text, AT_FDCWD, file->temporary_path, AT_SYMLINK_FOLLOW) == 0;
    free(file->temporary_path);
    file->temporary_path = nullptr;
    return true;
}

seg_status seg_io_finish_file(seg_new_file *file, seg_io_error *error) {
    if (!file || !file->stream)
        return seg_io_refuse(error, "file is NULL, or has not been begun");
    errno = EIO; /* stands for an earlier write's failure, whose cause is gone */
    const bool written = !ferror(file->stream) && fflush(file->stream) == 0 && give_name(file);
    const bool closed = fclose(file->stream) == 0;
    file->stream = nullptr;
    if (written && closed &&
        (!file->temporary_path || rename(file->temporary_path, file->path) == 0)) {
        forget(file);
        return SEG_OK;
    }
    seg_io_say_errno(error, "cannot write");
    seg_io_discard_file(file);
    return SEG_ERROR_FILE;
}

void seg_io_discard_file(seg_new_file *file) {
    if (!file)
        return;
    if (file->stream)
        (void)fclose(file->stream);
    if (file->temporary_path)
        unlink(file->temporary_path);
    forget(file);
}
