/* Decodes a stack's pages side by side. */
#include "stack.h"

#include <inttypes.h>
#include <string.h>

#include "io/parallel.h"
#include "io/stored.h"

seg_status seg_wrong_page_count(double described, int64_t found, seg_io_error *error) {
    return seg_io_fail(error,
                       "its description calls for %.0f pages, and it has %" PRId64
                       ": if it is not truncated, --axes zyx reads its pages as slices",
                       described, found);
}

void seg_declare_channels(const seg_stack *stack, bool is_certain, seg_array *array) {
    if (stack->page.route == SEG_THROUGH_RGBA) /* libtiff adds this alpha sample itself */
        return;
    /* In a mask, an opaque alpha sample taken for a channel would select every pixel. */
    array->requires_opaque_alpha = true;
    array->has_alpha &= !is_certain || stack->file->source->request->options.as_mask;
}

typedef struct decoding {
    const seg_stack *stack;
    char *to;
    int64_t pages_per_item;
    int64_t parts; /* of a page; with more than one, an item is a part */
} decoding;

/* libtiff's handles cannot be shared, so each item opens its own. */
typedef struct reader {
    seg_tiff file;
    seg_source other;
    const char *path; /* of `other`, if that is open */
} reader;

static void close_reader(reader *self) {
    seg_tiff_close(&self->file);
    if (self->path)
        seg_close_source(&self->other);
    self->path = nullptr;
}

static seg_status turn_to(reader *self, const seg_stack *stack, seg_page_place place,
                          seg_io_error *error) {
    seg_status status = SEG_OK;
    if (!self->file.handle || self->path != place.path) {
        close_reader(self);
        if (place.path)
            status = seg_open_source(place.path, nullptr, &self->other, error);
        if (status != SEG_OK)
            return status;
        self->path = place.path;
        status = seg_tiff_open(place.path ? &self->other : stack->file->source, &self->file, error);
    }
    return status == SEG_OK ? seg_tiff_turn_to(&self->file, place.directory, error) : status;
}

typedef struct description {
    char text[128];
} description;

static description describe(const seg_page *page) {
    description form;
    (void)snprintf(form.text, sizeof form.text,
                   "%" PRIu32 "x%" PRIu32 " %s (%d bits) with %" PRId64 " %schannel%s%s",
                   page->width, page->height, seg_type_name(page->type), page->bits, page->channels,
                   page->is_planar ? "planar " : "", page->channels == 1 ? "" : "s",
                   page->is_inverted ? ", min-is-white" : "");
    return form;
}

static bool are_alike(const seg_page *a, const seg_page *b) {
    return a->width == b->width && a->height == b->height && a->type == b->type &&
           a->bits == b->bits && a->channels == b->channels && a->is_planar == b->is_planar &&
           a->is_inverted == b->is_inverted;
}

static seg_status open_page(reader *self, const seg_stack *stack, int64_t index, seg_page *page,
                            seg_io_error *error) {
    seg_status status = turn_to(self, stack, stack->places[index], error);
    if (status == SEG_OK)
        status = seg_describe_page(&self->file, stack->keeps_indices, page, error);
    if (status != SEG_OK)
        return status;
    if (page->route == SEG_FROM_PALETTE && stack->page.route == SEG_FROM_PALETTE &&
        page->channels == 1)
        page->channels = stack->page.channels;
    if (are_alike(page, &stack->page))
        return SEG_OK;
    return seg_io_fail(
        error,
        "page %" PRId64
        " is %s, but the first is %s: save one image to a file, with Fiji or bfconvert",
        index + 1, describe(page).text, describe(&stack->page).text);
}

static seg_status decode_item(const void *shared, int64_t item, seg_io_error *error) {
    const decoding *job = shared;
    const seg_stack *stack = job->stack;
    const int64_t first = item / job->parts * job->pages_per_item;
    reader self = {};
    seg_status status = SEG_OK;
    for (int64_t i = first;
         status == SEG_OK && i < seg_least(first + job->pages_per_item, stack->count); i++) {
        seg_page page;
        status = open_page(&self, stack, i, &page, error);
        if (status == SEG_OK)
            status = seg_decode_page(&self.file, &page, item % job->parts, job->parts,
                                     job->to + i * seg_page_bytes(&page), error);
        if (stack->places[i].path)
            seg_io_blame(stack->places[i].path, status, error);
    }
    close_reader(&self);
    return status;
}

/* Once the pages have been decoded. Other codecs know their own length. */
static seg_status confirm_width(const seg_stack *stack, seg_io_error *error) {
    reader self = {};
    seg_page page;
    seg_status status = open_page(&self, stack, 0, &page, error);
    if (status == SEG_OK && page.route != SEG_THROUGH_RGBA &&
        (page.compression == COMPRESSION_LZW || page.compression == COMPRESSION_ZSTD ||
         page.compression == COMPRESSION_LZMA))
        status = seg_confirm_width(&self.file, &page, error);
    close_reader(&self);
    return status;
}

static seg_status decode_pages(const seg_stack *stack, seg_array *array, seg_io_error *error) {
    /* Decoding is slower than copying, and each directory costs as much as a few kilobytes. */
    enum { ITEM_BYTES = SEG_ITEM_BYTES / 8, DIRECTORY_BYTES = 4096 };
    const seg_source *source = stack->file->source;
    const double capacity = (double)source->bytes * seg_page_ratio(&stack->page);
    bool is_spread = false;
    for (int64_t i = 0; i < stack->count; i++)
        is_spread |= stack->places[i].path != nullptr;
    /* A later page may be compressed where the first is not. */
    const double pages =
        stack->page.compression == COMPRESSION_NONE || is_spread ? (double)stack->count : 1;
    seg_status status = seg_check_array(array, capacity * pages, error);
    if (status == SEG_OK)
        status = seg_allocate_array(array, 0, error);
    if (status != SEG_OK)
        return status;
    const int threads = source->request->options.threads;
    const int64_t page_bytes = seg_page_bytes(&stack->page);
    const decoding job = {.stack = stack,
                          .to = array->data,
                          .pages_per_item = seg_parts_of(ITEM_BYTES, page_bytes + DIRECTORY_BYTES),
                          .parts = seg_least(seg_parts_of(page_bytes, ITEM_BYTES),
                                             seg_parts_of(4 * (int64_t)threads - 3, stack->count))};
    status = seg_for_each(threads, seg_parts_of(stack->count, job.pages_per_item) * job.parts,
                          decode_item, &job, error);
    return status == SEG_OK && !source->request->is_later_slice ? confirm_width(stack, error)
                                                                : status;
}

/* Where all pages lie end to end, or -1. */
static int64_t find_block(const seg_stack *stack) {
    if (stack->count > 1 && !stack->may_be_one_block)
        return -1;
    const int64_t begin = stack->places[0].path ? -1 : seg_page_block(stack->file, &stack->page);
    const int64_t probes[] = {1, stack->count / 2, stack->count - 1};
    bool is_block = begin >= 0;
    reader self = {};
    for (size_t i = 0; is_block && stack->count > 1 && i < sizeof probes / sizeof *probes; i++) {
        seg_page page;
        is_block = open_page(&self, stack, probes[i], &page, nullptr) == SEG_OK &&
                   seg_page_block(&self.file, &page) == begin + probes[i] * seg_page_bytes(&page);
    }
    close_reader(&self);
    return is_block ? begin : -1;
}

/* Whether min-is-white only sets the display, so that the stored values are the data. */
static bool keeps_stored_values(const seg_stack *stack) {
    /* ImageJ marks a mask's inside with 255, and shows that as black. */
    if (seg_is_imagej(stack->description))
        return stack->file->source->request->options.as_mask;
    /* tifffile tags a boolean array as min-is-white, and stores True as 1. */
    return stack->page.bits == 1 &&
           (seg_is_shaped(stack->description) || seg_is_ome(stack->description) ||
            strncmp(seg_tiff_text(stack->file, TIFFTAG_SOFTWARE), "tifffile", 8) == 0);
}

seg_status seg_read_stack(const seg_stack *stack, seg_array *array, seg_io_error *error) {
    const seg_source *source = stack->file->source;
    seg_array first = {};
    seg_add_page_axes(&stack->page, &first);
    seg_status status =
        seg_check_array(&first, (double)source->bytes * seg_page_ratio(&stack->page), error);
    if (status != SEG_OK)
        return status;
    const double pages = seg_sample_count(array) / seg_sample_count(&first);
    const int64_t block = find_block(stack);
    if (pages != (double)stack->count &&
        (stack->count > 1 || !stack->may_be_one_block || block < 0))
        return seg_wrong_page_count(pages, stack->count, error);
    status = block >= 0 ? seg_read_raw(source, block, TIFFIsBigEndian(stack->file->handle),
                                       !stack->page.is_inverted, array, error)
                        : decode_pages(stack, array, error);
    const bool inverts = stack->page.is_inverted && !keeps_stored_values(stack);
    for (int64_t i = 0; status == SEG_OK && inverts && i < (int64_t)pages; i++)
        seg_invert_page(&stack->page, (char *)array->data + i * seg_page_bytes(&stack->page));
    return status;
}
