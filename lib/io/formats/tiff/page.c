#include "page.h"

#include "io/unpack.h"

static uint16_t short_field(TIFF *handle, uint32_t tag, uint16_t otherwise) {
    uint16_t value = otherwise;
    return TIFFGetField(handle, tag, &value) ? value : otherwise;
}

static uint32_t long_field(TIFF *handle, uint32_t tag, uint32_t otherwise) {
    uint32_t value = otherwise;
    return TIFFGetField(handle, tag, &value) ? value : otherwise;
}

static seg_status choose_type(seg_page *page, seg_io_error *error) {
    const int bits = page->bits;
    const bool is_signed = page->sample_format == SAMPLEFORMAT_INT;
    if (page->sample_format == SAMPLEFORMAT_IEEEFP && (bits == 16 || bits == 32 || bits == 64)) {
        page->type = bits == 64 ? SEG_FLOAT64 : SEG_FLOAT32;
        page->route = bits == 16 ? SEG_FROM_HALVES : SEG_AS_STORED;
        return SEG_OK;
    }
    const bool is_integer = is_signed || page->sample_format == SAMPLEFORMAT_UINT ||
                            page->sample_format == SAMPLEFORMAT_VOID;
    if (!is_integer || bits < 1 || (bits > 32 && bits != 64))
        return seg_io_fail(error,
                           "TIFF samples that are complex, or of %d bits in this type, are not "
                           "supported: save them as 32-bit real numbers",
                           bits);
    static const seg_type TYPES[][2] = {{SEG_UINT8, SEG_INT8},
                                        {SEG_UINT16, SEG_INT16},
                                        {SEG_UINT32, SEG_INT32},
                                        {SEG_UINT64, SEG_INT64}};
    page->type = TYPES[(bits > 8) + (bits > 16) + (bits > 32)][is_signed];
    page->route = (size_t)bits == 8 * seg_type_size(page->type) ? SEG_AS_STORED : SEG_UNPACKED;
    return SEG_OK;
}

static void expand_palette(TIFF *handle, seg_page *page) {
    uint16_t *colours[3];
    if (page->bits > 8 || page->samples != 1 || page->type != SEG_UINT8 ||
        !TIFFGetField(handle, TIFFTAG_COLORMAP, &colours[0], &colours[1], &colours[2]))
        return;
    page->route = SEG_FROM_PALETTE;
    for (int i = 0; i < 1 << page->bits; i++)
        if (colours[0][i] != colours[1][i] || colours[0][i] != colours[2][i])
            page->channels = 3;
}

static seg_status choose_colours(TIFF *handle, bool keeps_indices, seg_page *page,
                                 seg_io_error *error) {
    const int photometric = page->photometric;
    page->is_inverted = photometric == PHOTOMETRIC_MINISWHITE;
    if (photometric == PHOTOMETRIC_PALETTE && !keeps_indices)
        expand_palette(handle, page);
    if (photometric <= PHOTOMETRIC_MASK || photometric == PHOTOMETRIC_CFA)
        return SEG_OK;
    if (photometric == PHOTOMETRIC_YCBCR && page->compression == COMPRESSION_JPEG &&
        !page->is_planar && page->samples == 3) {
        TIFFSetField(handle, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        return SEG_OK;
    }
    char reason[1024];
    if (!TIFFRGBAImageOK(handle, reason))
        return seg_io_fail(
            error, "this TIFF's colours (photometric %d) are not supported: save it as grey or RGB",
            photometric);
    page->route = SEG_THROUGH_RGBA;
    page->type = SEG_UINT8;
    page->channels = 4;
    page->has_alpha = true;
    page->is_planar = false;
    return SEG_OK;
}

static bool ends_with_alpha(TIFF *handle) {
    uint16_t count = 0;
    uint16_t *kinds = nullptr;
    return TIFFGetField(handle, TIFFTAG_EXTRASAMPLES, &count, &kinds) && count > 0 &&
           kinds[count - 1] != EXTRASAMPLE_UNSPECIFIED;
}

seg_status seg_describe_page(seg_tiff *file, bool keeps_indices, seg_page *page,
                             seg_io_error *error) {
    TIFF *handle = file->handle;
    *page =
        (seg_page){.width = long_field(handle, TIFFTAG_IMAGEWIDTH, 0),
                   .height = long_field(handle, TIFFTAG_IMAGELENGTH, 0),
                   .bits = short_field(handle, TIFFTAG_BITSPERSAMPLE, 1),
                   .samples = short_field(handle, TIFFTAG_SAMPLESPERPIXEL, 1),
                   .sample_format = short_field(handle, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT),
                   .photometric = short_field(handle, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK),
                   .compression = short_field(handle, TIFFTAG_COMPRESSION, COMPRESSION_NONE),
                   .is_tiled = TIFFIsTiled(handle)};
    page->channels = page->samples;
    page->is_planar =
        page->samples > 1 && short_field(handle, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    page->has_alpha = page->samples > 1 && ends_with_alpha(handle);
    page->chunk_width = page->is_tiled ? long_field(handle, TIFFTAG_TILEWIDTH, 0) : page->width;
    page->chunk_height = long_field(
        handle, page->is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, page->height);
    if (!page->is_tiled && page->chunk_height > page->height)
        page->chunk_height = page->height;
    if (page->chunk_width == 0 || page->chunk_height == 0 || page->samples == 0)
        return seg_io_fail(error, "damaged TIFF: a page, strip or tile has no pixels");
    if (long_field(handle, TIFFTAG_IMAGEDEPTH, 1) != 1)
        return seg_io_fail(error,
                           "a TIFF with a volume in one page is not supported: save it as pages");
    if (!TIFFIsCODECConfigured(page->compression))
        return seg_io_fail(error,
                           "libtiff lacks TIFF compression %d: convert the file with Bio-Formats "
                           "(bfconvert) or tifffile",
                           page->compression);
    const seg_status status = choose_type(page, error);
    return status == SEG_OK ? choose_colours(handle, keeps_indices, page, error) : status;
}

void seg_add_page_axes(const seg_page *page, seg_array *array) {
    array->type = page->type;
    array->has_alpha = page->has_alpha;
    seg_add_picture_axes(array, page->is_planar ? 1 : page->channels, page->width, page->height);
    if (page->is_planar)
        seg_add_axis(array, 'c', page->channels);
}

int64_t seg_page_bytes(const seg_page *page) {
    return page->channels * page->width * page->height * (int64_t)seg_type_size(page->type);
}

static double codec_ratio(int compression) {
    switch (compression) {
    case COMPRESSION_NONE:
        return 1;
    case COMPRESSION_PACKBITS:
        return 64;
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE:
        return SEG_DEFLATE_RATIO;
    case COMPRESSION_LZW:
    case COMPRESSION_JPEG:
    case COMPRESSION_OJPEG:
        return 4096;
    case COMPRESSION_LZMA:
        return 8192;
    default: /* Zstandard's bound, which a blank fax or LERC page can pass only if it is vast */
        return 32768;
    }
}

double seg_page_ratio(const seg_page *page) {
    const double decoded_bits = 8.0 * (double)page->channels * (double)seg_type_size(page->type);
    const double subsampling = page->route == SEG_THROUGH_RGBA ? 3 : 1;
    return codec_ratio(page->compression) * subsampling * decoded_bits /
           (page->bits * (double)page->samples);
}

int64_t seg_page_block(const seg_tiff *file, const seg_page *page) {
    TIFF *handle = file->handle;
    if (page->route != SEG_AS_STORED || page->is_tiled || page->compression != COMPRESSION_NONE ||
        short_field(handle, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) != FILLORDER_MSB2LSB)
        return -1;
    const uint64_t begin = TIFFGetStrileOffset(handle, 0);
    uint64_t end = begin;
    for (uint32_t strip = 0; strip < TIFFNumberOfStrips(handle); strip++) {
        const uint64_t bytes = TIFFGetStrileByteCount(handle, strip);
        if (TIFFGetStrileOffset(handle, strip) != end || bytes == 0)
            return -1;
        end += bytes;
    }
    return begin > 0 && begin < (uint64_t)file->source->bytes &&
                   end - begin == (uint64_t)seg_page_bytes(page)
               ? (int64_t)begin
               : -1;
}

/* Every `step`th sample. Floats have no white to count from, and change their sign. */
static void invert(const seg_page *page, char *samples, int64_t count, int64_t step) {
    const size_t size = seg_type_size(page->type);
    const bool is_signed = page->sample_format == SAMPLEFORMAT_INT;
    const uint64_t flips = page->type >= SEG_FLOAT32 ? UINT64_C(1) << (8 * size - 1)
                           : is_signed               ? UINT64_MAX
                                                     : UINT64_MAX >> (64 - page->bits);
    for (int64_t i = 0; size == 1 && i < count; i += step)
        ((uint8_t *)samples)[i] ^= (uint8_t)flips;
    for (int64_t i = 0; size == 2 && i < count; i += step)
        ((uint16_t *)samples)[i] ^= (uint16_t)flips;
    for (int64_t i = 0; size == 4 && i < count; i += step)
        ((uint32_t *)samples)[i] ^= (uint32_t)flips;
    for (int64_t i = 0; size == 8 && i < count; i += step)
        ((uint64_t *)samples)[i] ^= flips;
}

void seg_invert_page(const seg_page *page, char *samples) {
    const int64_t pixels = (int64_t)page->width * page->height;
    const int64_t channel_bytes =
        (page->is_planar ? pixels : 1) * (int64_t)seg_type_size(page->type);
    const int64_t step = page->is_planar ? 1 : page->channels;
    for (int64_t channel = 0; channel < page->channels - page->has_alpha; channel++)
        invert(page, samples + channel * channel_bytes, pixels * step, step);
}
