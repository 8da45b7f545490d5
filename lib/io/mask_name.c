/* Which format suits an input's mask. */
#include <string.h>

#include "folder.h"
#include "slices.h"

/* By the content, or by the name where that says nothing, as an .img file's does. */
static const seg_format *format_of_file(const char *path) {
    seg_source source;
    const seg_format *format = nullptr;
    if (seg_open_source(path, nullptr, &source, nullptr) == SEG_OK) {
        format = seg_format_of_content(&source);
        seg_close_source(&source);
    }
    return format ? format : seg_format_of_name(path);
}

static const char *extension_for_folder(const char *path, const char *axes) {
    seg_slices slices;
    seg_array numbers = {};
    bool suits_png = true;
    if (seg_list_slices(path, &slices, nullptr) == SEG_OK && slices.count > 0) {
        const seg_format *format = format_of_file(slices.paths[0]);
        suits_png = !format || !format->write || format == &seg_png_format;
        seg_add_numbered_axes(&slices, &numbers, nullptr);
    }
    for (int i = 0; !axes && i < numbers.rank; i++)
        suits_png &= numbers.axes[i].label != 't';
    seg_free_slices(&slices);
    return suits_png ? ".png" : ".tif";
}

static const char *suited_extension(const char *path, const char *axes) {
    if (seg_is_folder(path))
        return extension_for_folder(path, axes);
    const seg_format *format = format_of_file(path);
    if (format == &seg_ome_companion_format)
        return ".ome.tif";
    if (!format || !format->write)
        return ".png";
    const bool keeps_extension =
        format == seg_format_of_name(path) && seg_can_name_data_file(format, path);
    return (keeps_extension ? seg_extension_of_name(path) : format->extensions)->text;
}

const char *seg_io_mask_extension(const char *path, const char *axes) {
    const char *extension = suited_extension(path, axes);
    return axes && strchr(axes, 't') && strcmp(extension, ".png") == 0 ? ".tif" : extension;
}
