/* Masks as ImageJ TIFF or OME-TIFF, with Deflate. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "deflate.h"
#include "io/geometry.h"
#include "stack.h"

/* libtiff passes over some failures, and later calls change errno. */
typedef struct sink {
    FILE *stream;
    int failure;
} sink;

static void note_failure(sink *file) {
    if (!file->failure && ferror(file->stream))
        file->failure = errno;
}

static tmsize_t read_bytes(thandle_t user, void *to, tmsize_t count) {
    return (tmsize_t)fread(to, 1, (size_t)count, ((sink *)user)->stream);
}

static tmsize_t write_bytes(thandle_t user, void *from, tmsize_t count) {
    const size_t written = fwrite(from, 1, (size_t)count, ((sink *)user)->stream);
    note_failure(user);
    return (tmsize_t)written;
}

static toff_t seek(thandle_t user, toff_t offset, int whence) {
    sink *file = user;
    if (fseeko(file->stream, (off_t)offset, whence) == 0)
        return (toff_t)ftello(file->stream);
    file->failure = file->failure ? file->failure : errno;
    return (toff_t)-1;
}

static int close_nothing(thandle_t user) {
    return 0;
}

static toff_t size_of(thandle_t user) {
    return seek(user, 0, SEEK_END);
}

/* What can fail is a write or an allocation, and those have better messages. */
static int keep_quiet(TIFF *handle, void *user, const char *module, const char *format,
                      va_list values) {
    return 1;
}

static seg_tiff_tags tags_of(const seg_output *output, bool is_ome) {
    const seg_geometry *geometry = &output->geometry;
    seg_tiff_tags tags = {.resolution_unit = RESUNIT_NONE};
    const bool is_kept = seg_recall_header(geometry, SEG_TIFF_KEPT, &tags, sizeof tags);
    /* ImageJ ignores a plain TIFF's resolution without ResolutionUnit, but not a mask's. */
    if (!output->has_spacing && !is_ome && !tags.is_imagej && tags.resolution_unit == 0)
        return (seg_tiff_tags){};
    /* ImageJ takes the spacing from the resolution, and an OME source need not have one that
     * agrees. */
    if (!output->has_spacing || (is_kept && (is_ome || seg_is_imagej_spacing(&tags, geometry))))
        return tags;
    tags.resolution_unit = RESUNIT_NONE;
    for (int axis = 0; axis < 2; axis++)
        tags.resolution[axis] = (float)(1 / geometry->spacing[axis]);
    return tags;
}

static void set_tags(TIFF *handle, const seg_output *output, const seg_tiff_tags *tags,
                     int64_t rows) {
    TIFFSetField(handle, TIFFTAG_IMAGEWIDTH, (uint32_t)output->size[0]);
    TIFFSetField(handle, TIFFTAG_IMAGELENGTH, (uint32_t)output->size[1]);
    TIFFSetField(handle, TIFFTAG_ROWSPERSTRIP, (uint32_t)rows);
    TIFFSetField(handle, TIFFTAG_BITSPERSAMPLE, 8 * output->sample_bytes);
    if (output->type == SEG_FLOAT32)
        TIFFSetField(handle, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP);
    TIFFSetField(handle, TIFFTAG_SAMPLESPERPIXEL, 1);
    TIFFSetField(handle, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    TIFFSetField(handle, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    if (output->exif_orientation > ORIENTATION_TOPLEFT)
        TIFFSetField(handle, TIFFTAG_ORIENTATION, output->exif_orientation);
    if (tags->resolution[0] > 0 && tags->resolution[1] > 0) {
        TIFFSetField(handle, TIFFTAG_XRESOLUTION, tags->resolution[0]);
        TIFFSetField(handle, TIFFTAG_YRESOLUTION, tags->resolution[1]);
        if (tags->resolution_unit)
            TIFFSetField(handle, TIFFTAG_RESOLUTIONUNIT, tags->resolution_unit);
    }
}

static bool write_strips(TIFF *handle, seg_strip_store *strips, int64_t page) {
    for (int64_t strip = 0; strip < strips->per_page; strip++) {
        size_t bytes = 0;
        uint8_t *packed = seg_packed_strip(strips, page * strips->per_page + strip, &bytes);
        if (!packed || TIFFWriteRawStrip(handle, (uint32_t)strip, packed, (tmsize_t)bytes) < 0)
            return false;
    }
    return true;
}

static bool write_pages(TIFF *handle, const seg_output *output, const char *description,
                        const seg_tiff_tags *tags) {
    seg_strip_store strips;
    bool is_written = seg_open_strips(output, &strips) &&
                      TIFFSetField(handle, TIFFTAG_IMAGEDESCRIPTION, description);
    for (int64_t page = 0; is_written && page < output->size[2] * output->size[3]; page++) {
        set_tags(handle, output, tags, strips.rows);
        is_written = write_strips(handle, &strips, page) && TIFFWriteDirectory(handle);
    }
    seg_close_strips(&strips);
    return is_written;
}

static TIFF *open_for_writing(const seg_output *output, sink *file) {
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return nullptr;
    TIFFOpenOptionsSetErrorHandlerExtR(options, keep_quiet, nullptr);
    TIFFOpenOptionsSetWarningHandlerExtR(options, keep_quiet, nullptr);
    /* ImageJ's own reader lacks BigTIFF, so that is only for what might pass 4 GB. */
    const int64_t pages = output->size[2] * output->size[3];
    const bool is_big = pages * (output->row_bytes * output->size[1] + 256) > INT64_C(4000000000) ||
                        strstr(output->extension, "btf") || strstr(output->extension, "tf8");
    TIFF *handle = TIFFClientOpenExt("", is_big ? "w8" : "w", file, read_bytes, write_bytes, seek,
                                     close_nothing, size_of, nullptr, nullptr, options);
    TIFFOpenOptionsFree(options);
    return handle;
}

seg_status seg_write_tiff(const seg_output *output, seg_io_error *error) {
    if (output->size[2] * output->size[3] > SEG_TIFF_MAX_PAGES)
        return seg_io_fail(error, "a TIFF holds at most %d pages: write NRRD", SEG_TIFF_MAX_PAGES);
    const bool is_ome = strstr(output->extension, ".ome.") != nullptr;
    char description[2048] = "";
    FILE *text = fmemopen(description, sizeof description, "w");
    if (!text)
        return seg_io_out_of_memory(error);
    const seg_tiff_tags tags = tags_of(output, is_ome);
    if (is_ome)
        seg_print_ome(output, text);
    else
        seg_print_imagej(output, &tags, text);
    (void)fclose(text);
    sink file = {.stream = output->stream};
    TIFF *handle = open_for_writing(output, &file);
    const bool is_written = handle && write_pages(handle, output, description, &tags);
    if (handle)
        TIFFClose(handle);
    errno = file.failure;
    return file.failure ? seg_io_fail_with_errno(error, "cannot write")
           : is_written ? SEG_OK
                        : seg_io_out_of_memory(error);
}
