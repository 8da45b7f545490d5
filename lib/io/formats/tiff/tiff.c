/* TIFF. The first page's description says what the pages are. Without one they are slices. */
#include <stdlib.h>
#include <string.h>

#include "io/exif.h"
#include "io/foreign.h"
#include "io/format.h"
#include "io/geometry.h"
#include "io/samples.h"
#include "sem.h"
#include "stack.h"

static bool matches(const seg_source *source) {
    return SEG_HEAD_IS(source, 0, "II*\0") || SEG_HEAD_IS(source, 0, "MM\0*") ||
           SEG_HEAD_IS(source, 0, "II+\0") || SEG_HEAD_IS(source, 0, "MM\0+");
}

/* These keep their axes in tags of their own, so their pages are not simply slices. */
static const char *vendor_of(seg_stack *stack) {
    enum { STK_PLANES = 33629, FLUOVIEW = 34361, LSM = 34412, NDPI = 65420 };
    const uint64_t first = stack->chain.directories[0].offset;
    if (seg_tiff_tag_count(stack->file, first, STK_PLANES) > 1 && stack->count == 1)
        return "MetaMorph STK";
    if (seg_tiff_tag_count(stack->file, first, LSM))
        return "Zeiss LSM";
    if (stack->count == 1 || stack->file->source->request->options.axes)
        return nullptr;
    const char *software = seg_tiff_text(stack->file, TIFFTAG_SOFTWARE);
    return seg_tiff_tag_count(stack->file, first, FLUOVIEW) ? "Olympus FluoView TIFF"
           : seg_tiff_tag_count(stack->file, first, NDPI)   ? "Hamamatsu NDPI"
           : strncmp(stack->description, "Aperio", 6) == 0  ? "Aperio SVS"
           : strncmp(software, "PerkinElmer-QPI", 15) == 0  ? "Akoya QPTIFF"
           : strncmp(software, "SI.", 3) == 0 || strncmp(stack->description, "state.", 6) == 0
               ? "ScanImage TIFF"
               : nullptr;
}

static seg_status list_own_pages(seg_stack *stack, seg_io_error *error) {
    stack->places = calloc((size_t)stack->chain.count, sizeof *stack->places);
    if (!stack->places)
        return seg_io_out_of_memory(error);
    for (int64_t i = 0; i < stack->chain.count; i++)
        if (!stack->chain.directories[i].is_preview)
            stack->places[stack->count++].directory = stack->chain.directories[i].offset;
    if (stack->count == 0)
        return seg_io_fail(error, "the TIFF's pages are only previews, as a camera's raw file's "
                                  "are: export the image as a plain TIFF");
    return SEG_OK;
}

static void keep_tags(TIFF *handle, seg_geometry *geometry) {
    seg_tiff_tags tags = {};
    uint16_t orientation = 0;
    TIFFGetField(handle, TIFFTAG_XRESOLUTION, &tags.resolution[0]);
    TIFFGetField(handle, TIFFTAG_YRESOLUTION, &tags.resolution[1]);
    TIFFGetField(handle, TIFFTAG_RESOLUTIONUNIT, &tags.resolution_unit);
    TIFFGetField(handle, TIFFTAG_ORIENTATION, &orientation);
    seg_set_exif_orientation(geometry, orientation);
    seg_keep_header(geometry, SEG_TIFF_KEPT, &tags, sizeof tags);
}

static seg_status describe_pages(seg_stack *stack, seg_array *array, seg_io_error *error) {
    if (seg_is_ome(stack->description))
        return seg_describe_ome(stack, array, error);
    if (seg_is_imagej(stack->description))
        return seg_describe_imagej(stack, array, error);
    if (seg_is_shaped(stack->description))
        return seg_describe_shaped(stack, array, error);
    const char *vendor = vendor_of(stack);
    if (vendor)
        return seg_refuse_vendor_format(vendor, error);
    if (stack->count > 1)
        seg_add_axis(array, '?', stack->count);
    return SEG_OK;
}

/* A user who names the axes may know better than a description that does not fit the pages. */
static void overrule_description(seg_stack *stack, seg_array *array) {
    seg_array pages = {.geometry = array->geometry};
    seg_add_page_axes(&stack->page, &pages);
    seg_add_axis(&pages, '?', stack->count);
    if (seg_sample_count(&pages) != seg_sample_count(array) &&
        (stack->count > 1 || !stack->may_be_one_block))
        *array = pages;
}

static seg_status read_pages(seg_stack *stack, seg_array *array, seg_io_error *error) {
    seg_tiff *file = stack->file;
    const seg_request *request = file->source->request;
    seg_status status = seg_tiff_walk(file, &stack->chain, error);
    if (status == SEG_OK)
        status = list_own_pages(stack, error);
    if (status == SEG_OK)
        status = seg_tiff_turn_to(file, stack->places[0].directory, error);
    if (status != SEG_OK)
        return status;
    stack->description =
        stack->companion ? stack->companion->xml : seg_tiff_text(file, TIFFTAG_IMAGEDESCRIPTION);
    stack->keeps_indices = seg_is_imagej(stack->description) || seg_is_ome(stack->description);
    status = seg_describe_page(file, stack->keeps_indices, &stack->page, error);
    if (status != SEG_OK)
        return status;
    seg_add_page_axes(&stack->page, array);
    keep_tags(file->handle, &array->geometry);
    status = describe_pages(stack, array, error);
    if (status == SEG_OK && !seg_has_spacing(&array->geometry))
        status = seg_read_sem_spacing(file, stack->page.width, &array->geometry, error);
    if (status != SEG_OK || request->visit)
        return status;
    if (request->options.axes)
        overrule_description(stack, array);
    status = seg_read_stack(stack, array, error);
    return status == SEG_OK ? seg_scale_samples(array, stack->slope, stack->offset,
                                                request->options.threads, error)
                            : status;
}

seg_status seg_read_tiff(const seg_source *source, const seg_ome_companion *companion,
                         seg_array *array, seg_io_error *error) {
    seg_tiff file;
    seg_stack stack = {.companion = companion, .file = &file};
    seg_status status = seg_tiff_open(source, &file, error);
    if (status == SEG_OK)
        status = read_pages(&stack, array, error);
    seg_tiff_close(&file);
    for (int64_t i = 0; i < stack.path_count; i++)
        free(stack.paths[i]);
    free(stack.paths);
    free(stack.places);
    free(stack.chain.directories);
    return status;
}

static seg_status read_tiff(const seg_source *source, seg_array *array, seg_io_error *error) {
    return seg_read_tiff(source, nullptr, array, error);
}

const seg_format seg_tiff_format = {.name = "TIFF",
                                    .extensions = {{.text = ".tif"},
                                                   {.text = ".tiff"},
                                                   {.text = ".btf"},
                                                   {.text = ".tf8"},
                                                   {.text = ".ome.tif"},
                                                   {.text = ".ome.tiff"},
                                                   {.text = ".ome.btf"}},
                                    .has_companions = true,
                                    .is_for_pictures = true,
                                    .matches = matches,
                                    .read = read_tiff,
                                    .write = seg_write_tiff};
