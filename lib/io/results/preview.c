#include "io/exif.h"
#include "io/formats/png_encoder.h"
#include "whole_file.h"

typedef struct oriented_preview {
    const seg_image *image;
    int exif_orientation;
} oriented_preview;

static void encode_preview(png_structp png, png_infop info, const void *content) {
    enum { FAST_COMPRESSION = 3 };
    const seg_image *image = content;
    png_set_IHDR(png, info, (png_uint_32)image->size[0], (png_uint_32)image->size[1], 8,
                 PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_set_sRGB(png, info, PNG_sRGB_INTENT_PERCEPTUAL);
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_NONE);
    png_set_compression_level(png, FAST_COMPRESSION);
    png_write_info(png, info);
    for (int64_t y = 0; y < image->size[1]; y++)
        png_write_row(png, (png_const_bytep)image->data + y * image->stride[1]);
}

static seg_status write_preview(FILE *stream, const void *content, seg_io_error *error) {
    const oriented_preview *preview = content;
    return seg_encode_png(stream, preview->exif_orientation, encode_preview, preview->image, error);
}

seg_status seg_io_write_oriented_preview(const char *path, const seg_image *preview,
                                         const seg_geometry *geometry, seg_io_error *error) {
    if (!preview || !preview->data || preview->type != SEG_UINT8 || preview->channels != 3 ||
        preview->stride[0] != 3 || preview->channel_stride != 1 || preview->size[2] != 1)
        return seg_io_refuse(error, "preview must be an image that seg_draw_preview has returned");
    const oriented_preview oriented = {preview, geometry ? seg_get_exif_orientation(geometry) : 0};
    return seg_write_result(path, SEG_FILE_PREVIEW, write_preview, &oriented, error);
}

seg_status seg_io_write_preview(const char *path, const seg_image *preview, seg_io_error *error) {
    return seg_io_write_oriented_preview(path, preview, nullptr, error);
}
