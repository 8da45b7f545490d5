/* An OME-XML companion file, which stands for the TIFF files that it describes. */
#include <inttypes.h>
#include <stdlib.h>

#include "io/format.h"
#include "ome_files.h"
#include "stack.h"

static bool matches(const seg_source *source) {
    return seg_is_ome((const char *)source->head);
}

static seg_status locate_first_member(const seg_source *source, const seg_ome *ome, char **path,
                                      seg_io_error *error) {
    if (ome->run_count == 0)
        return seg_io_fail(error, "its OME-XML refers to no TIFF file: pass the image's TIFF, or "
                                  "convert it with Bio-Formats (bfconvert INPUT out.ome.tif)");
    if (ome->image_count > 1)
        return seg_io_fail(
            error, "it describes %" PRId64 " separate images: pass a TIFF file of each instead",
            ome->image_count);
    seg_ome_locator locator = {.origin = source};
    const seg_status status =
        seg_locate_ome_file(&locator, ome->runs->file, ome->runs->uuid, path, error);
    seg_free_ome_locator(&locator);
    return status;
}

static seg_status read_member(const char *path, const seg_ome_companion *companion,
                              seg_array *array, seg_io_error *error) {
    seg_source member;
    seg_status status = seg_open_source(path, companion->source->request, &member, error);
    if (status != SEG_OK)
        return seg_io_blame(path, status, error);
    status = seg_read_tiff(&member, companion, array, error);
    seg_close_source(&member);
    return status;
}

static seg_status read_companion(const seg_source *source, seg_array *array, seg_io_error *error) {
    char *xml = nullptr;
    char *path = nullptr;
    seg_ome ome = {};
    seg_status status = seg_read_text(source, &xml, error);
    if (status == SEG_OK)
        status = seg_parse_ome(xml, &ome, error);
    if (status == SEG_OK)
        status = locate_first_member(source, &ome, &path, error);
    seg_free_ome(&ome);
    array->spans_files = true;
    if (status == SEG_OK)
        status = read_member(path, &(seg_ome_companion){source, xml}, array, error);
    free(path);
    free(xml);
    return status;
}

const seg_format seg_ome_companion_format = {
    .name = "OME-XML",
    .extensions = {{.text = ".companion.ome"}, {.text = ".ome"}},
    .has_companions = true,
    .matches = matches,
    .read = read_companion};
