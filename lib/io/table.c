#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "format.h"

/* Those with the weakest signatures come last. */
static const seg_format *const formats[] = {
    &seg_png_format,           &seg_jpeg_format,      &seg_tiff_format, &seg_npy_format,
    &seg_nrrd_format,          &seg_nifti_format,     &seg_bmp_format,  &seg_pnm_format,
    &seg_ome_companion_format, &seg_metaimage_format, &seg_mrc_format,  nullptr};

const seg_format *seg_format_of_content(const seg_source *source) {
    const seg_format *const *format = formats;
    while (*format && !(*format)->matches(source))
        format++;
    return *format;
}

bool seg_ends_with(const char *text, const char *ending) {
    return strlen(text) >= strlen(ending) &&
           strcasecmp(text + strlen(text) - strlen(ending), ending) == 0;
}

static const seg_extension *extension_in(const seg_format *format, const char *path) {
    const seg_extension *longest = nullptr;
    for (const seg_extension *each = format->extensions; each->text; each++)
        if (seg_ends_with(path, each->text) &&
            (!longest || strlen(each->text) > strlen(longest->text)))
            longest = each;
    return longest;
}

const seg_format *seg_format_of_name(const char *path) {
    const seg_format *const *format = formats;
    while (*format && !(path && extension_in(*format, path)))
        format++;
    return *format;
}

const seg_extension *seg_extension_of_name(const char *path) {
    const seg_format *format = seg_format_of_name(path);
    return format ? extension_in(format, path) : nullptr;
}

bool seg_can_name_data_file(const seg_format *format, const char *path) {
    const char *name = seg_base_name(path);
    return !format->is_name_pattern || (!strpbrk(name, "\r\n") && !format->is_name_pattern(name));
}

char *seg_other_of_pair(const char *path, const char *own, const char *other) {
    const bool is_gzip = seg_ends_with(path, ".gz");
    const int stem = (int)strlen(path) - (is_gzip ? 3 : 0) - (int)strlen(own);
    if (stem < 0 || strncasecmp(path + stem, own, strlen(own)) != 0)
        return nullptr;
    char *result = malloc((size_t)stem + strlen(other) + sizeof ".gz");
    /* Either file may be compressed or in capitals. If none is there, the last try is the usual. */
    for (int attempt = 0; result && attempt <= 4; attempt++) {
        (void)sprintf(result, "%.*s%s%s", stem, path, other, is_gzip != (attempt & 1) ? ".gz" : "");
        for (size_t i = 1; attempt & 2 && other[i]; i++)
            result[(size_t)stem + i] ^= 'a' ^ 'A';
        if (access(result, F_OK) == 0)
            break;
    }
    return result;
}

int seg_io_names_image(const char *path) {
    return seg_format_of_name(path) != nullptr;
}

int seg_io_can_write(const char *path) {
    const seg_format *format = seg_format_of_name(path);
    return format && format->write;
}

const char *seg_io_extension(const char *path) {
    const seg_extension *extension = seg_extension_of_name(path);
    return extension ? path + strlen(path) - strlen(extension->text) : nullptr;
}

const char *seg_io_companion_extension(const char *path) {
    const seg_extension *extension = seg_extension_of_name(path);
    return extension ? extension->companion : nullptr;
}
