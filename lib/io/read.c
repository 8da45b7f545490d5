/* From a path to an image, whatever the format. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "axes.h"
#include "c_locale.h"
#include "cpu/pool.h"
#include "exif.h"
#include "folder.h"
#include "foreign.h"
#include "geometry.h"
#include "parallel.h"
#include "slices.h"
#include "storage.h"

void seg_read_options_init(seg_read_options *options, size_t size) {
    const seg_read_options defaults = {.size = size, .slices = SEG_AUTO, .threads = SEG_AUTO};
    if (options)
        memcpy(options, &defaults, size < sizeof defaults ? size : sizeof defaults);
}

void seg_io_free(seg_image *image) {
    if (!image)
        return;
    seg_release_samples(image->data);
    image->data = nullptr;
}

seg_image seg_series_frame(const seg_series *series, int64_t frame) {
    seg_image image = series->image;
    image.data = (char *)image.data + frame * series->frame_stride;
    return image;
}

static seg_status refuse_unknown(const seg_source *source, seg_io_error *error) {
    const seg_foreign *foreign = seg_foreign_file(source);
    const seg_format *named = seg_format_of_name(source->path);
    if (foreign)
        return seg_refuse_foreign(foreign, error);
    if (named)
        return seg_io_fail(error, "not a %s file, or its header is truncated or damaged",
                           named->name);
    return seg_io_fail(error, "not an image in any format that is read");
}

static seg_status decode(const seg_source *source, seg_array *array, seg_io_error *error) {
    const seg_format *format = seg_format_of_content(source);
    if (source->bytes == 0)
        return seg_io_fail(error, "the file is empty");
    if (!format || seg_is_dicom(source))
        return refuse_unknown(source, error);
    if (source->request->visit && !format->has_companions)
        return SEG_OK;
    if (source->is_gzip && !format->may_be_gzipped)
        return seg_io_fail(error, "a gzipped %s is not supported: gunzip it first", format->name);
    if (source->request->options.as_mask && format->is_lossy)
        return seg_io_fail(error, "%s blurs zeros, so it cannot hold a mask: save the mask as PNG",
                           format->name);
    /* A TIFF without the tag stays unknown: ImageJ and tifffile write pixels as they were stored.
     */
    if (format->is_for_pictures && format != &seg_tiff_format)
        seg_set_exif_orientation(&array->geometry, SEG_EXIF_UPRIGHT);
    return format->read(source, array, error);
}

/* The path, to be freed, of the header that describes an .img file. NULL for any other file. */
static char *header_of(const char *path) {
    char *header = seg_other_of_pair(path, ".img", ".hdr");
    if (header && access(header, F_OK) == 0)
        return header;
    free(header);
    return nullptr;
}

seg_status seg_read_file(const char *path, const seg_request *request, seg_array *array,
                         seg_io_error *error) {
    *array = (seg_array){};
    char *header = header_of(path);
    if (header && request->visit)
        request->visit(request->user, header);
    seg_source source;
    seg_status status = seg_open_source(header ? header : path, request, &source, error);
    if (status == SEG_OK) {
        status = decode(&source, array, error);
        seg_close_source(&source);
    }
    free(header);
    seg_settle_geometry(&array->geometry);
    return status;
}

/* Returns what is wrong with the options, or NULL. */
static const char *take_options(const seg_read_options *given, seg_read_options *options) {
    seg_read_options_init(options, sizeof *options);
    if (given && (given->size < offsetof(seg_read_options, axes) || given->size > sizeof *given))
        return "options.size is wrong: fill the options with seg_read_options_init first";
    if (given)
        memcpy(options, given, given->size);
    if (options->threads == SEG_AUTO)
        options->threads = (int32_t)seg_least(seg_usable_cores(), SEG_MAX_THREADS);
    if (options->slices < 1 && options->slices != SEG_AUTO)
        return "slices must be 1 or more";
    if (options->threads < 1 || options->threads > SEG_MAX_THREADS)
        return "threads must lie in 1..1024";
    if (options->axes && !seg_io_names_axes(options->axes))
        return "axes must be y and then x, perhaps with z before them and c and t anywhere";
    return nullptr;
}

static seg_series series_of(const seg_array *arranged) {
    const seg_axis *axes = arranged->axes;
    seg_series series = {.image = {.data = arranged->data,
                                   .type = arranged->type,
                                   .channels = axes[SEG_C].length,
                                   .channel_stride = axes[SEG_C].stride},
                         .frames = axes[SEG_T].length,
                         .frame_stride = axes[SEG_T].stride,
                         .geometry = arranged->geometry};
    seg_set_exif_size(&series.geometry, axes[SEG_X].length, axes[SEG_Y].length);
    seg_stamp_geometry(&series.geometry);
    seg_complete_spacing(&series.geometry, axes[SEG_Z].length, series.image.spacing);
    for (int k = 0; k < 3; k++) {
        series.image.size[k] = axes[SEG_X + k].length;
        series.image.stride[k] = axes[SEG_X + k].stride;
        series.image.spacing[k] = seg_tidy(series.image.spacing[k]);
    }
    return series;
}

static seg_status read_series(const char *path, const seg_read_options *options, bool is_dense,
                              seg_series *series, seg_io_error *error) {
    seg_request request = {};
    if (!path || !series)
        return seg_io_refuse(error, "%s is NULL", !path ? "path" : is_dense ? "image" : "series");
    const char *fault = take_options(options, &request.options);
    if (fault)
        return seg_io_refuse(error, "%s", fault);
    const locale_t before = seg_enter_c_locale();
    seg_array array;
    seg_status status =
        (seg_is_folder(path) ? seg_read_folder : seg_read_file)(path, &request, &array, error);
    const bool has_undeclared_depth = status == SEG_OK && !request.options.axes &&
                                      request.options.slices == SEG_AUTO &&
                                      seg_has_undeclared_depth(&array);
    if (status == SEG_OK)
        status = seg_arrange(&array, &request.options, error);
    if (status == SEG_OK && is_dense)
        status = seg_make_dense(&array, request.options.threads, error);
    *series = status == SEG_OK ? series_of(&array) : (seg_series){};
    if (request.options.is_z_inferred)
        *request.options.is_z_inferred = has_undeclared_depth && series->image.size[2] > 1 &&
                                         series->image.channels == 1 && series->frames == 1;
    if (status != SEG_OK)
        seg_free_array(&array);
    seg_leave_c_locale(before);
    return status;
}

seg_status seg_io_read_series(const char *path, const seg_read_options *options, seg_series *series,
                              seg_io_error *error) {
    return read_series(path, options, false, series, error);
}

seg_status seg_io_read(const char *path, const seg_read_options *options, seg_image *image,
                       seg_io_error *error) {
    seg_series series = {};
    seg_status status = read_series(path, options, true, image ? &series : nullptr, error);
    if (series.frames > 1) {
        seg_io_free(&series.image);
        status =
            seg_io_fail(error, "it has %" PRId64 " frames: use seg_io_read_series", series.frames);
    }
    if (image)
        *image = series.image;
    return status;
}

seg_status seg_io_list_files(const char *path, void (*visit)(void *user, const char *file),
                             void *user, seg_io_error *error) {
    if (!path || !visit)
        return seg_io_refuse(error, "%s is NULL", path ? "visit" : "path");
    if (seg_is_folder(path)) {
        seg_slices slices;
        const seg_status status = seg_list_slices(path, &slices, error);
        for (int i = 0; i < slices.count; i++)
            visit(user, slices.paths[i]);
        seg_free_slices(&slices);
        return status;
    }
    visit(user, path);
    seg_request request = {.visit = visit, .user = user};
    take_options(nullptr, &request.options);
    const locale_t before = seg_enter_c_locale();
    seg_array array;
    /* What is wrong with the file shows when it is read. */
    seg_read_file(path, &request, &array, nullptr);
    seg_free_array(&array);
    seg_leave_c_locale(before);
    return SEG_OK;
}
