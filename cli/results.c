#include "results.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "memory.h"
#include "paths.h"
#include "store.h"
#include "table.h"
#include "text.h"
#include "uses.h"

static char *failure_of(const seg_context *context, seg_status status) {
    return status == SEG_OK ? nullptr : text_of("%s", seg_message(context));
}

char *find_objects(seg_context *context, const arguments *given, const seg_image *image,
                   const seg_image *mask, const seg_options *job_options, frame_outcome *done) {
    seg_object_options options = given->objects;
    options.per_slice = given->options.per_slice;
    options.roi = job_options->roi;
    memcpy(options.direction, job_options->direction, sizeof options.direction);
    options.image = options.segmented_image = image;
    options.phases = done->result.phases;
    seg_status status = seg_find_objects(context, mask, &options, &done->objects);
    if (status == SEG_OK && cleans_up(given))
        status = seg_get_clean_mask(context, done->objects, mask);
    if (status != SEG_OK)
        return failure_of(context, status);
    seg_result *result = &done->result;
    if (done->objects->voxels == 0 && result->foreground_voxels > 0)
        add_warning(done, NO_OBJECT_LEFT);
    if (done->objects->voxels != result->foreground_voxels)
        result->volume =
            (double)done->objects->voxels * seg_compute_voxel_volume(mask, job_options->direction);
    result->foreground_voxels = done->objects->voxels;
    done->object_count = done->objects->count;
    return nullptr;
}

char *check_frame_names(const task *planned, int64_t frames) {
    for (product kind = 0; frames > 1 && kind < PRODUCT_COUNT; kind++)
        if (is_for_one_frame(kind) && planned->files[kind].path && !planned->files[kind].has_frame)
            return text_of("it has %" PRId64
                           " frames, and --%s writes a file for each: put {frame} "
                           "in its name",
                           frames, PRODUCT_NAMES[kind]);
    return nullptr;
}

static char *write_series(seg_context *context, const arguments *given, const task *planned,
                          product kind, outcome *done) {
    int64_t most = 0;
    for (int64_t frame = 0; frame < done->series.frames; frame++)
        most = done->frames[frame].object_count > most ? done->frames[frame].object_count : most;
    seg_series series;
    char *error =
        make_room_for(&done->series, kind == LABELS ? seg_label_type(most) : SEG_FLOAT32, &series);
    for (int64_t frame = 0; !error && frame < series.frames; frame++) {
        frame_outcome *one = &done->frames[frame];
        const seg_image image = seg_series_frame(&series, frame);
        error = failure_of(context, (kind == LABELS ? seg_get_labels : seg_get_distance)(
                                        context, one->objects, &image));
        if (!error && needs_hashes(given))
            one->product_hashes[kind] = hash_of(&image);
    }
    if (!error)
        error = store_series(given, &planned->files[kind], &series,
                             kind == LABELS ? SEG_CONTENT_LABELS : SEG_CONTENT_REALS, nullptr);
    give_memory(nullptr, series.image.data);
    return error;
}

/* One of the three is set. */
typedef struct frame_product {
    seg_outlines *outlines;
    seg_mesh *mesh;
    seg_image *picture;
    const seg_geometry *geometry;
    int64_t frame;
} frame_product;

static seg_status write_product(const char *path, const void *what, seg_io_error *error) {
    const frame_product *made = what;
    return made->outlines ? seg_io_write_outlines(path, made->outlines, made->frame, error)
           : made->mesh ? seg_io_write_mesh(path, made->mesh, made->geometry, error)
                        : seg_io_write_oriented_preview(path, made->picture, made->geometry, error);
}

static char *write_frame(seg_context *context, const arguments *given, const task *planned,
                         product kind, const seg_series *shown, int64_t frame,
                         frame_outcome *done) {
    const seg_image image = seg_series_frame(shown, frame);
    frame_product made = {.geometry = &shown->geometry, .frame = frame};
    char *error = failure_of(
        context, kind == CONTOURS ? seg_trace_outlines(context, done->objects, &made.outlines)
                 : kind == MESH
                     ? seg_build_mesh(context, done->objects, given->mesh_smoothing, &made.mesh)
                     : seg_draw_preview(context, done->objects, &image, &made.picture));
    char *path = path_of_frame(given, planned, kind, frame);
    if (!error && planned->files[kind].has_frame && find_use(planned->uses, path))
        error = text_of("%s is another file of this run, so --%s cannot write it", path,
                        PRODUCT_NAMES[kind]);
    if (!error)
        error = store_file(given, path, planned->files[kind].is_derived, write_product, &made,
                           &done->product_hashes[kind]);
    if (!error && made.picture) /* its pixels, which another zlib leaves alone */
        done->product_hashes[kind] = hash_of(made.picture);
    free(path);
    seg_free(made.outlines);
    seg_free(made.mesh);
    seg_free(made.picture);
    return error;
}

/* Returns the rows, to be freed. */
static char *rows_of(const seg_table *table, const char *name, int64_t frame, seg_unit unit) {
    char *rows = nullptr;
    size_t length = 0;
    FILE *stream = checked(open_memstream(&rows, &length));
    const seg_status status = seg_io_write_table_rows(stream, table, name, frame, unit, nullptr);
    return checked(fclose(stream) == 0 && status == SEG_OK ? rows : nullptr);
}

static char *measure(seg_context *context, const task *planned, const seg_series *stored,
                     outcome *done) {
    size_t length = 0;
    FILE *all = checked(open_memstream(&done->rows, &length));
    seg_status status = SEG_OK;
    for (int64_t frame = 0; status == SEG_OK && frame < stored->frames; frame++) {
        seg_image image = seg_series_frame(stored, frame);
        /* `stored` has the file's spacing, which --spacing may have overridden. */
        memcpy(image.spacing, done->series.image.spacing, sizeof image.spacing);
        seg_table *table = nullptr;
        status = seg_measure(context, done->frames[frame].objects, &image, &table);
        if (status != SEG_OK)
            break;
        char *rows = rows_of(table, planned->name, frame, done->series.geometry.unit);
        done->frames[frame].rows_hash = hash_of_bytes(rows, trim_rows(rows));
        (void)fputs(rows, all);
        free(rows);
        seg_free(table);
    }
    checked(fclose(all) == 0 ? done->rows : nullptr);
    return failure_of(context, status);
}

char *write_results(seg_context *context, const arguments *given, const task *planned,
                    const seg_series *stored, const seg_series *shown, outcome *done) {
    char *error = nullptr;
    for (product kind = 0; !error && kind < MASK; kind++) {
        if (!planned->files[kind].path)
            continue;
        if (!is_for_one_frame(kind))
            error = write_series(context, given, planned, kind, done);
        for (int64_t frame = 0; !error && is_for_one_frame(kind) && frame < shown->frames; frame++)
            error = write_frame(context, given, planned, kind, shown, frame, &done->frames[frame]);
    }
    return error || !planned->table_name ? error : measure(context, planned, stored, done);
}
