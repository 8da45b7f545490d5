#include "store.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "inputs.h"
#include "memory.h"
#include "paths.h"
#include "text.h"
#include "uses.h"

char *make_room_for(const seg_series *like, seg_type type, seg_series *series) {
    const int64_t *size = like->image.size;
    *series = *like;
    series->image = seg_image_dense(nullptr, type, size[0], size[1], size[2]);
    memcpy(series->image.spacing, like->image.spacing, sizeof like->image.spacing);
    series->frame_stride = size[0] * size[1] * size[2] * (int64_t)seg_type_size(type);
    const size_t bytes = (size_t)(series->frame_stride * series->frames);
    series->image.data = take_memory(nullptr, bytes);
    return series->image.data
               ? nullptr
               : text_of("out of memory: an output needs %.1f MB", (double)bytes / 1e6);
}

seg_content content_of_mask(const arguments *given) {
    const seg_options *options = &given->options;
    const bool has_phase_labels = options->phases > 2 && !options->selected_phases;
    return has_phase_labels || options->keep_apart ? SEG_CONTENT_LABELS : SEG_CONTENT_MASK;
}

static int64_t voxels_of(const seg_series *series) {
    return series->image.size[0] * series->image.size[1] * series->image.size[2];
}

/* The file's axes may be labelled otherwise, since not every format can label them. */
static bool holds_as_many(const seg_series *stored, const seg_series *like) {
    const seg_image *image = &stored->image;
    const int64_t bytes = (int64_t)seg_type_size(image->type);
    return voxels_of(stored) * stored->frames * image->channels == voxels_of(like) * like->frames &&
           image->channel_stride == bytes && image->stride[0] == image->channels * bytes &&
           (image->size[0] == like->image.size[0] || image->channels == like->image.size[0]);
}

/* To be freed. */
static int64_t *count_nonzero_voxels(const seg_series *stored, const seg_series *like) {
    const size_t sample_bytes = seg_type_size(stored->image.type);
    const int64_t voxel_count = voxels_of(like);
    const char *sample = stored->image.data;
    int64_t *counts = checked(calloc((size_t)like->frames, sizeof *counts));
    for (int64_t frame = 0; frame < like->frames; frame++)
        for (int64_t i = 0; i < voxel_count; i++, sample += sample_bytes)
            counts[frame] +=
                (sample[0] | sample[sample_bytes - 1]) != 0; /* masks have 1 or 2 bytes */
    return counts;
}

/* By voxels rather than bytes, which another version of zlib would change. */
stored_series read_stored(const arguments *given, const char *path, const seg_series *like,
                          seg_content content, int64_t **voxel_counts) {
    seg_read_options options = read_options(given);
    options.as_mask = 1;
    seg_series stored;
    if (seg_io_read_series(path, &options, &stored, nullptr) != SEG_OK) {
        options.axes = "tzyx"; /* .npy cannot say so */
        if (like->frames == 1 || seg_io_read_series(path, &options, &stored, nullptr) != SEG_OK)
            return (stored_series){};
    }
    stored_series found = {.has_geometry =
                               !seg_geometry_difference(&stored.geometry, &like->geometry),
                           .has_spacing = has_spacing(&stored.geometry)};
    const size_t bytes = (size_t)voxels_of(like) * seg_type_size(stored.image.type);
    if (holds_as_many(&stored, like))
        found.hashes = checked(calloc((size_t)like->frames, sizeof *found.hashes));
    for (int64_t frame = 0; found.hashes && frame < like->frames; frame++)
        found.hashes[frame] = (content == SEG_CONTENT_MASK ? hash_of_stored_mask : hash_of_bytes)(
            (const char *)stored.image.data + (size_t)frame * bytes, bytes);
    if (found.hashes && voxel_counts)
        *voxel_counts = count_nonzero_voxels(&stored, like);
    seg_io_free(&stored.image);
    return found;
}

typedef enum likeness { OTHER_VOXELS, OTHER_GEOMETRY, SAME } likeness;

static likeness compare_with_file(const arguments *given, const char *path,
                                  const seg_series *series, seg_content content,
                                  series_update *update) {
    const stored_series stored = read_stored(given, path, series, content,
                                             update ? &update->previous_voxel_counts : nullptr);
    bool has_voxels = stored.hashes;
    for (int64_t frame = 0; has_voxels && frame < series->frames; frame++) {
        const seg_image image = seg_series_frame(series, frame);
        has_voxels = strcmp(hash_of(&image).digits, stored.hashes[frame].digits) == 0;
    }
    free(stored.hashes);
    return !has_voxels ? OTHER_VOXELS
           : stored.has_geometry && stored.has_spacing == has_spacing(&series->geometry)
               ? SAME
               : OTHER_GEOMETRY;
}

static char *refuse_to_replace(const char *path) {
    return text_of("%s exists with other content: pass --force to replace it", path);
}

/* Writes into a temporary folder, for the hash that the file `hashed` would have. */
static char *try_out(const char *path, const char *hashed, file_writer *write, const void *what,
                     hash *found) {
    char *folder = temporary_template();
    if (!mkdtemp(folder)) {
        char *failure = text_of("%s: %s", folder, strerror(errno));
        free(folder);
        return failure;
    }
    char *files[3] = {text_of("%s/%s", folder, last_part(path)),
                      text_of("%s/%s", folder, last_part(hashed))};
    files[2] = companion_of(files[0]);
    seg_io_error error;
    char *failure = write(files[0], what, &error) == SEG_OK
                        ? nullptr
                        : text_of("%s: %s", files[0], error.message);
    *found = hash_of_file(files[1]);
    for (int i = 0; i < 3 && files[i]; i++) {
        unlink(files[i]);
        free(files[i]);
    }
    rmdir(folder);
    free(folder);
    return failure;
}

/* Fails unless the file `there` holds what writing to `path` would put into it. */
static char *require_same(const char *path, const char *there, file_writer *write, const void *what,
                          hash *found) {
    char *failure = try_out(path, there, write, what, found);
    return failure || strcmp(found->digits, hash_of_file(there).digits) == 0
               ? failure
               : refuse_to_replace(there);
}

static char *write_for_good(const char *path, file_writer *write, const void *what) {
    make_parent_folders(path);
    seg_io_error error;
    return write(path, what, &error) == SEG_OK ? nullptr : text_of("%s: %s", path, error.message);
}

typedef struct filled_series {
    const seg_series *series;
    seg_content content;
    int32_t threads;
} filled_series;

static seg_status write_series(const char *path, const void *what, seg_io_error *error) {
    const filled_series *filled = what;
    return seg_io_write_on_threads(path, filled->series, filled->content, filled->threads, error);
}

static bool is_data_file_of_header(const planned_file *file) {
    use_list reads = {};
    add_reads(&reads, file->path);
    sort_uses(&reads);
    const bool is_referenced = find_use(&reads, file->companion);
    free_uses(&reads);
    return is_referenced;
}

char *store_series(const arguments *given, const planned_file *file, const seg_series *series,
                   seg_content content, series_update *update) {
    if (given->verify)
        return nullptr;
    const filled_series filled = {series, content, given->context.threads};
    const bool has_file = exists(file->path);
    const bool is_protected = !given->force && file->is_derived && has_file;
    const likeness found = is_protected || (update && has_file)
                               ? compare_with_file(given, file->path, series, content, update)
                               : OTHER_VOXELS;
    char *failure = nullptr;
    const bool lacks_one = file->companion && has_file != exists(file->companion);
    if (!given->force && lacks_one && (file->is_derived || !has_file)) {
        /* A run may have been killed between the two files of a pair. */
        failure = require_same(file->path, has_file ? file->path : file->companion, write_series,
                               &filled, &(hash){""});
    } else if (is_protected && found != OTHER_GEOMETRY) {
        return found == SAME ? nullptr : refuse_to_replace(file->path);
    } else if (!given->force && file->companion && has_content(file->companion) &&
               !is_data_file_of_header(file)) {
        return refuse_to_replace(file->companion);
    }
    failure = failure ? failure : write_for_good(file->path, write_series, &filled);
    if (update)
        update->is_changed = !failure && found == OTHER_VOXELS;
    return failure;
}

char *store_file(const arguments *given, const char *path, bool is_derived, file_writer *write,
                 const void *what, hash *written) {
    if (given->verify)
        return try_out(path, path, write, what, written);
    if (is_derived && !given->force && exists(path))
        return require_same(path, path, write, what, written);
    char *failure = write_for_good(path, write, what);
    if (given->report)
        *written = hash_of_file(path);
    return failure;
}
