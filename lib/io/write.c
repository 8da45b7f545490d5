/* From a mask to its file, or to a header and a file of samples. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "c_locale.h"
#include "exif.h"
#include "format.h"
#include "geometry.h"
#include "parallel.h"

static const char *find_fault(const seg_series *series, seg_content content) {
    const seg_image *mask = &series->image;
    double voxels = (double)series->frames;
    for (int axis = 0; axis < 3; axis++)
        voxels *= mask->size[axis] >= 1 && mask->size[axis] <= SEG_MAX_SIDE
                      ? (double)mask->size[axis]
                      : INFINITY;
    if (!mask->data)
        return "the mask or its data is NULL";
    if (series->frames < 1 || series->frames > SEG_MAX_FRAMES)
        return "frames must lie in 1..2^20";
    if (voxels > (double)SEG_MAX_VOXELS)
        return "the mask's size must lie in 1..2^30 a side, with at most 2^46 voxels in all";
    if (mask->channels != 1 || mask->memory != SEG_MEMORY_HOST)
        return "the mask must be one channel in host memory";
    const bool is_wide = mask->type == SEG_UINT16 || mask->type == SEG_UINT32;
    if (content == SEG_CONTENT_REALS
            ? mask->type != SEG_FLOAT32
            : mask->type != SEG_UINT8 && !(is_wide && content == SEG_CONTENT_LABELS))
        return "the type must be SEG_UINT8, for labels also SEG_UINT16 or SEG_UINT32, and for "
               "reals "
               "SEG_FLOAT32";
    return nullptr;
}

static seg_output output_of(const seg_format *format, const seg_series *series, seg_content content,
                            int threads) {
    const int64_t *size = series->image.size;
    seg_output output = {.series = series,
                         .content = content,
                         .size = {size[0], size[1], size[2], series->frames},
                         .type = series->image.type,
                         .sample_bytes = (int)seg_type_size(series->image.type),
                         .row_bytes = size[0] * (int64_t)seg_type_size(series->image.type),
                         .threads = threads == SEG_AUTO
                                        ? (int)seg_least(seg_usable_cores(), SEG_MAX_THREADS)
                                        : threads,
                         .exif_orientation = seg_get_exif_orientation(&series->geometry),
                         .geometry = series->geometry};
    seg_geometry *geometry = &output.geometry;
    if (!seg_is_as_stamped(geometry))
        memset(&geometry->header, 0, sizeof geometry->header);
    if (format->follows_itk)
        *geometry = seg_get_itk_geometry(geometry);
    seg_settle_geometry(geometry);
    output.has_spacing = seg_has_spacing(geometry);
    seg_complete_spacing(geometry, size[2], geometry->spacing);
    geometry->is_volume = geometry->is_volume || size[2] > 1;
    return output;
}

/* The samples take their name first, so that a header never stands without them. */
static seg_status write_files(const seg_format *format, const char *path, const char *sample_path,
                              seg_output *output, seg_io_error *error) {
    seg_new_file file;
    seg_new_file samples = {};
    seg_status status = seg_io_begin_file(path, &file, error);
    if (status == SEG_OK && sample_path)
        status = seg_io_blame(sample_path, seg_io_begin_file(sample_path, &samples, error), error);
    output->stream = file.stream;
    output->sample_stream = sample_path ? samples.stream : file.stream;
    output->sample_name = sample_path ? seg_base_name(sample_path) : nullptr;
    if (status == SEG_OK)
        status = format->write(output, error);
    if (status == SEG_OK && fflush(file.stream) != 0)
        status = seg_io_fail_with_errno(error, "cannot write");
    if (status == SEG_OK && sample_path)
        status = seg_io_finish_file(&samples, error);
    if (status == SEG_OK)
        return seg_io_finish_file(&file, error);
    seg_io_discard_file(&samples);
    seg_io_discard_file(&file);
    return status;
}

static seg_status write_output(const char *path, seg_output output, seg_io_error *error) {
    const seg_extension *extension = seg_extension_of_name(path);
    const seg_format *format = seg_format_of_name(path);
    output.extension = extension->text;
    if (!extension->companion)
        return write_files(format, path, nullptr, &output, error);
    if (!seg_can_name_data_file(format, path))
        return seg_io_fail(error,
                           "a %s header cannot name a data file with a line break, or with a %% "
                           "that ITK reads as a pattern: rename the output, or write %s",
                           format->name, format->extensions[0].text);
    char *other = nullptr;
    if (asprintf(&other, "%.*s%s", (int)(seg_io_extension(path) - path), path,
                 extension->companion) < 0)
        return seg_io_out_of_memory(error);
    const bool names_samples = strncmp(extension->companion, ".hdr", 4) == 0;
    const seg_status status = write_files(format, names_samples ? other : path,
                                          names_samples ? path : other, &output, error);
    free(other);
    return status;
}

seg_status seg_io_write_on_threads(const char *path, const seg_series *series, seg_content content,
                                   int32_t threads, seg_io_error *error) {
    if (threads != SEG_AUTO && (threads < 1 || threads > SEG_MAX_THREADS))
        return seg_io_refuse(error, "threads must lie in 1..1024");
    if (!path || !series)
        return seg_io_refuse(error, "%s is NULL", path ? "series" : "path");
    const char *fault = find_fault(series, content);
    if (fault)
        return seg_io_refuse(error, "%s", fault);
    if (!seg_io_can_write(path))
        return seg_io_refuse(error, "masks are not written in the format that this name gives");
    if (!seg_format_holds(seg_format_of_name(path), series->image.type))
        return seg_io_refuse(error, "%s cannot hold %s: write TIFF, NIfTI or NRRD",
                             seg_format_of_name(path)->name,
                             content == SEG_CONTENT_REALS ? "floats" : "labels above 65535");
    const locale_t before = seg_enter_c_locale();
    const seg_status status =
        write_output(path, output_of(seg_format_of_name(path), series, content, threads), error);
    seg_leave_c_locale(before);
    return status;
}

seg_status seg_io_write_series(const char *path, const seg_series *series, seg_content content,
                               seg_io_error *error) {
    return seg_io_write_on_threads(path, series, content, SEG_AUTO, error);
}

seg_status seg_io_write_mask(const char *path, const seg_image *mask, seg_io_error *error) {
    seg_series series = {.image = mask ? *mask : (seg_image){}, .frames = 1};
    const double *spacing = series.image.spacing;
    if (spacing[0] != 1 || spacing[1] != 1 || spacing[2] != 1)
        memcpy(series.geometry.spacing, spacing, sizeof series.geometry.spacing);
    return seg_io_write_series(path, &series, SEG_CONTENT_MASK, error);
}
