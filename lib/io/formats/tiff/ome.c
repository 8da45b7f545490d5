/* OME-TIFF: XML in the description gives the axes, and the file and page of each plane. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ome_files.h"
#include "stack.h"

bool seg_is_ome(const char *description) {
    return description[strspn(description, "\xEF\xBB\xBF \r\n")] == '<' &&
           (strstr(description, "<OME ") || strstr(description, "<OME\n") ||
            strstr(description, "<OME\r") || strstr(description, "<OME\t") ||
            strstr(description, "<OME>") || strstr(description, ":OME "));
}

typedef struct dataset {
    seg_stack *stack;
    seg_ome ome;
    seg_ome_locator locator;
    char own_uuid[SEG_OME_UUID_BYTES];
    bool names_one_file;
    int64_t image;
    int64_t strides[SEG_OME_AXES]; /* in planes */
    seg_page_place *places;
    int64_t planes;
} dataset;

static const char *get_file_name(const seg_ome_run *run) {
    return run->file ? run->file : "";
}

/* Groups the runs by file, so that each file is walked once. */
static int compare_runs(const void *first, const void *second) {
    const seg_ome_run *a = first;
    const seg_ome_run *b = second;
    const int order = strcmp(a->uuid, b->uuid);
    return order != 0 ? order : strcmp(get_file_name(a), get_file_name(b));
}

static int compare_runs_and_images(const void *first, const void *second) {
    const seg_ome_run *a = first;
    const seg_ome_run *b = second;
    const int order = compare_runs(a, b);
    return order != 0 ? order : (a->image > b->image) - (a->image < b->image);
}

static void sort_runs(seg_ome *ome) {
    if (ome->run_count > 0)
        qsort(ome->runs, (size_t)ome->run_count, sizeof *ome->runs, compare_runs_and_images);
}

/* Some writers give every file the same UUID. Then only the names identify the files. */
static void discard_shared_uuids(seg_ome *ome) {
    sort_runs(ome);
    bool is_shared = false;
    for (int64_t i = 1; i < ome->run_count; i++) {
        const seg_ome_run *previous = &ome->runs[i - 1];
        const seg_ome_run *run = &ome->runs[i];
        is_shared |= *run->uuid && strcmp(previous->uuid, run->uuid) == 0 && previous->file &&
                     compare_runs(previous, run) != 0;
    }
    for (int64_t i = 0; is_shared && i < ome->run_count; i++)
        ome->runs[i].uuid[0] = '\0';
    sort_runs(ome);
}

static void identify_files(dataset *set) {
    const seg_ome *ome = &set->ome;
    discard_shared_uuids(&set->ome);
    set->names_one_file = true;
    for (int64_t i = 0; i < ome->run_count; i++) {
        const seg_ome_run *run = &ome->runs[i];
        set->names_one_file &= run->file ? strcmp(run->file, get_file_name(ome->runs)) == 0
                                         : compare_runs(run, ome->runs) == 0;
        set->locator.trusts_uuids |= *run->uuid && strcmp(run->uuid, set->own_uuid) == 0;
    }
}

/* By its UUID first, because files get renamed. */
static bool is_own(const dataset *set, const seg_ome_run *run) {
    if (set->stack->companion)
        return false;
    if (set->names_one_file || (!run->file && !*run->uuid))
        return true;
    if (set->locator.trusts_uuids && *run->uuid)
        return strcmp(run->uuid, set->own_uuid) == 0;
    return strcmp(get_file_name(run), seg_base_name(set->stack->file->source->path)) == 0;
}

static seg_status choose_image(dataset *set, seg_io_error *error) {
    const seg_ome *ome = &set->ome;
    int64_t found = ome->run_count == 0 || set->stack->companion ? ome->image_count : 0;
    for (int64_t i = 0; i < ome->run_count; i++)
        if (is_own(set, &ome->runs[i]) && (found == 0 || ome->runs[i].image != set->image)) {
            set->image = ome->runs[i].image;
            found++;
        }
    if (found == 0)
        return seg_io_fail(error,
                           "its OME-XML describes no image in this file: has it been renamed?");
    if (found > 1)
        return seg_io_fail(
            error,
            "it holds %" PRId64
            " separate images: split it with Bio-Formats (bfconvert INPUT out_%%s.ome.tif)",
            found);
    if (ome->folds_axis_into_z && ome->images[set->image].size[SEG_OME_Z] > 1 &&
        !set->stack->file->source->request->options.axes)
        return seg_io_fail(error, "its z axis holds a second one (ModuloAlongZ): split it with "
                                  "Bio-Formats, or say what it is with --axes");
    return SEG_OK;
}

static seg_status add_axes(dataset *set, seg_array *array, seg_io_error *error) {
    seg_ome_image *image = &set->ome.images[set->image];
    const seg_page *page = &set->stack->page;
    if (image->size[SEG_OME_X] != page->width || image->size[SEG_OME_Y] != page->height)
        return seg_io_fail(error,
                           "its OME-XML gives a size of %" PRId64 "x%" PRId64
                           ", but its page is %" PRIu32 "x%" PRIu32,
                           image->size[SEG_OME_X], image->size[SEG_OME_Y], page->width,
                           page->height);
    if (strncmp(image->order, "XY", 2) != 0 || !strchr(image->order, 'Z') ||
        !strchr(image->order, 'T') || !strchr(image->order, 'C'))
        return seg_io_fail(error, "its OME-XML has no valid DimensionOrder");
    if (image->size[SEG_OME_C] % page->samples == 0) /* it counts a page's samples too */
        image->size[SEG_OME_C] /= page->samples;
    seg_declare_channels(set->stack, false, array);
    set->planes = 1;
    for (const char *letter = image->order + 2; *letter; letter++) {
        const ptrdiff_t axis = strchr(SEG_OME_LETTERS, *letter) - SEG_OME_LETTERS;
        if (image->size[axis] < 1 || image->size[axis] > SEG_TIFF_MAX_PAGES / set->planes)
            return seg_io_fail(error, "its OME-XML does not give 1 to %d planes",
                               SEG_TIFF_MAX_PAGES);
        set->strides[axis] = set->planes;
        set->planes *= image->size[axis];
        if (image->size[axis] > 1)
            seg_add_axis(array, "xyztc"[axis], image->size[axis]);
    }
    seg_geometry geometry = image->geometry;
    geometry.header = array->geometry.header;
    array->geometry = geometry;
    return SEG_OK;
}

static seg_status walk_other(const char *path, const seg_request *request, seg_tiff_chain *chain,
                             seg_io_error *error) {
    seg_source source;
    seg_status status = seg_open_source(path, request, &source, error);
    if (status != SEG_OK)
        return seg_io_blame(path, status, error);
    seg_tiff file;
    status = seg_tiff_open(&source, &file, error);
    if (status == SEG_OK)
        status = seg_tiff_walk(&file, chain, error);
    seg_tiff_close(&file);
    seg_close_source(&source);
    return seg_io_blame(path, status, error);
}

static seg_status place_run(dataset *set, const seg_ome_run *run, const seg_tiff_chain *chain,
                            const char *path, seg_io_error *error) {
    const int64_t *size = set->ome.images[set->image].size;
    int64_t plane = 0;
    for (int axis = SEG_OME_Z; axis < SEG_OME_AXES; axis++) {
        if (run->first[axis] < 0 || run->first[axis] >= size[axis])
            return seg_io_fail(error, "its OME-XML places a page outside the image");
        plane += run->first[axis] * set->strides[axis];
    }
    const int64_t count = run->count == SEG_AUTO ? chain->count : run->count;
    if (!chain->directories || run->directory < 0 || count < 0 ||
        count > chain->count - run->directory)
        return seg_wrong_page_count((double)run->directory + (double)count, chain->count, error);
    if (run->count != SEG_AUTO && count > set->planes - plane)
        return seg_wrong_page_count((double)set->planes, plane + count, error);
    for (int64_t i = 0; i < count && plane + i < set->planes; i++) {
        if (set->places[plane + i].directory)
            return seg_io_fail(error, "its OME-XML gives one plane two pages");
        set->places[plane + i] =
            (seg_page_place){chain->directories[run->directory + i].offset, path};
    }
    return SEG_OK;
}

/* Adds the run's file to the stack's paths, and lists its directories. */
static seg_status open_member(dataset *set, const seg_ome_run *run, seg_tiff_chain *chain,
                              seg_io_error *error) {
    const seg_request *request = set->stack->file->source->request;
    char **path = &set->stack->paths[set->stack->path_count++];
    free(chain->directories);
    *chain = (seg_tiff_chain){};
    const seg_status status = seg_locate_ome_file(&set->locator, run->file, run->uuid, path, error);
    if (request->visit) /* the files after a missing one are listed too */
        return SEG_OK;
    return status == SEG_OK ? walk_other(*path, request, chain, error) : status;
}

static seg_status place_runs(dataset *set, seg_array *array, seg_io_error *error) {
    seg_stack *stack = set->stack;
    const seg_source *source = stack->file->source;
    if (set->ome.run_count == 0)
        return place_run(set, &(seg_ome_run){.count = SEG_AUTO}, &stack->chain, nullptr, error);
    seg_tiff_chain chain = {};
    const seg_ome_run *walked = nullptr;
    seg_status status = SEG_OK;
    for (const seg_ome_run *run = set->ome.runs;
         status == SEG_OK && run < set->ome.runs + set->ome.run_count; run++) {
        if (run->image != set->image)
            continue;
        if (is_own(set, run)) {
            status = place_run(set, run, &stack->chain, nullptr, error);
            continue;
        }
        array->spans_files = true;
        if (!walked || compare_runs(walked, run) != 0)
            status = open_member(set, run, &chain, error);
        walked = run;
        if (status == SEG_OK && !source->request->visit)
            status = place_run(set, run, &chain, stack->paths[stack->path_count - 1], error);
    }
    free(chain.directories);
    return status;
}

/* The specification ignores pages that no TiffData refers to. But where the last one has a
 * description of its own, files have been concatenated, and the first description omits data. */
static bool has_appended_image(const dataset *set) {
    const seg_stack *stack = set->stack;
    if (stack->companion || set->ome.image_count > 1 || stack->count <= set->planes)
        return false;
    const uint64_t last = stack->places[stack->count - 1].directory;
    for (int64_t plane = 0; plane < set->planes; plane++)
        if (!set->places[plane].path && set->places[plane].directory == last)
            return false;
    return set->ome.run_count == 0 ||
           seg_tiff_tag_count(stack->file, last, TIFFTAG_IMAGEDESCRIPTION) > 0;
}

static seg_status place_planes(dataset *set, seg_array *array, seg_io_error *error) {
    seg_stack *stack = set->stack;
    set->places = calloc((size_t)set->planes, sizeof *set->places);
    stack->paths = calloc((size_t)set->ome.run_count + 1, sizeof *stack->paths);
    if (!set->places || !stack->paths)
        return seg_io_out_of_memory(error);
    const seg_status status = place_runs(set, array, error);
    if (status != SEG_OK || stack->file->source->request->visit)
        return status;
    int64_t found = 0;
    for (int64_t plane = 0; plane < set->planes; plane++)
        found += set->places[plane].directory != 0;
    if (found < set->planes)
        return seg_wrong_page_count((double)set->planes, found, error);
    if (has_appended_image(set))
        return seg_wrong_page_count((double)set->planes, stack->count, error);
    free(stack->places);
    stack->places = set->places;
    stack->count = set->planes;
    set->places = nullptr;
    return SEG_OK;
}

/* Replaces a BinaryOnly document with the one that it refers to. */
static seg_status read_metadata_file(dataset *set, seg_io_error *error) {
    char *path = nullptr;
    char *xml = nullptr;
    seg_status status = seg_locate_ome_file(&set->locator, set->ome.metadata_file,
                                            set->ome.metadata_uuid, &path, error);
    if (status == SEG_OK) {
        seg_free_ome(&set->ome);
        status = seg_read_ome_xml(path, &xml, error);
        if (status == SEG_OK)
            status = seg_parse_ome(xml, &set->ome, error);
        seg_io_blame(path, status, error);
    }
    free(xml);
    free(path);
    return status;
}

static seg_status describe(dataset *set, seg_array *array, seg_io_error *error) {
    seg_status status = seg_parse_ome(set->stack->description, &set->ome, error);
    memcpy(set->own_uuid, set->ome.uuid, sizeof set->own_uuid);
    if (status == SEG_OK && set->ome.metadata_file && !set->stack->companion)
        status = read_metadata_file(set, error);
    if (status != SEG_OK)
        return status;
    identify_files(set);
    status = choose_image(set, error);
    if (status == SEG_OK)
        status = add_axes(set, array, error);
    if (status != SEG_OK)
        return status;
    return place_planes(set, array, error);
}

seg_status seg_describe_ome(seg_stack *stack, seg_array *array, seg_io_error *error) {
    dataset set = {.stack = stack,
                   .locator.origin =
                       stack->companion ? stack->companion->source : stack->file->source};
    seg_status status = describe(&set, array, error);
    /* With axes from the user, the file's own pages can stand without the description. */
    if (status == SEG_ERROR_FILE && stack->file->source->request->options.axes &&
        !array->spans_files) {
        array->rank = 0;
        seg_add_page_axes(&stack->page, array);
        seg_add_axis(array, '?', stack->count);
        status = SEG_OK;
    }
    seg_free_ome_locator(&set.locator);
    free(set.places);
    seg_free_ome(&set.ome);
    return status;
}
