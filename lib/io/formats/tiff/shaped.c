/* tifffile records the array's shape, and perhaps its axes, as JSON. */
#include <ctype.h>
#include <string.h>

#include "io/formats/shape.h"
#include "stack.h"

bool seg_is_shaped(const char *description) {
    seg_array shape;
    return *description == '{' && seg_parse_shape(description, &shape);
}

/* S stands for a pixel's samples, and E for a wavelength. */
static char label_of(char letter) {
    const char *known = strchr("XYZTCSE", toupper((unsigned char)letter));
    return (char)(!known || !*known ? '?' : strchr("SE", *known) ? 'c' : tolower(*known));
}

static bool take_labels(const char *description, seg_array *shape) {
    const char *letters = seg_value_of_key(description, "axes");
    if (!letters || *letters != '"' || strcspn(letters + 1, "\"") != (size_t)shape->rank)
        return false;
    letters++;
    int seen[UINT8_MAX + 1] = {};
    for (int i = 0; i < shape->rank; i++)
        seen[(unsigned char)label_of(letters[i])]++;
    if (seen['x'] != 1 || seen['y'] != 1 || seen['z'] > 1)
        return false;
    for (int i = 0; i < shape->rank; i++)
        shape->axes[i].label = label_of(letters[shape->rank - 1 - i]);
    return true;
}

/* For a description that has passed take_labels. */
static bool has_sample_axis(const char *description) {
    const char *letters = seg_value_of_key(description, "axes") + 1;
    return strcspn(letters, "Ss") < strcspn(letters, "\"");
}

/* How many of the shape's axes a page spans, with idle ones among them. -1 if they do not fit. */
static int page_span(const seg_array *shape, const seg_array *page) {
    int at = 0;
    for (int i = 0; i < page->rank; i++) {
        if (page->axes[i].length == 1)
            continue;
        while (at < shape->rank && shape->axes[at].length == 1)
            at++;
        if (at == shape->rank || shape->axes[at].length != page->axes[i].length)
            return -1;
        at++;
    }
    return at;
}

seg_status seg_describe_shaped(seg_stack *stack, seg_array *array, seg_io_error *error) {
    seg_array shape;
    seg_parse_shape(stack->description, &shape);
    const bool is_labelled = take_labels(stack->description, &shape);
    if (stack->page.route == SEG_FROM_PALETTE && stack->page.channels == 3) {
        memmove(shape.axes + 1, shape.axes, (size_t)shape.rank++ * sizeof *shape.axes);
        shape.axes[0] = (seg_axis){.label = 'c', .length = 3};
    }
    /* An editor that crops a picture may keep its description, which then says nothing. */
    const int span = page_span(&shape, array);
    const double page_samples = seg_sample_count(array);
    if (span >= 0 && is_labelled) {
        memcpy(array->axes, shape.axes, sizeof shape.axes);
        array->rank = shape.rank;
    }
    for (int i = span; span >= 0 && !is_labelled && i < shape.rank; i++)
        seg_add_axis(array, '?', shape.axes[i].length);
    /* An array of four planes is saved as RGBA unless its owner objects. */
    array->has_alpha &= !stack->page.is_planar;
    if (span >= 0 && is_labelled && !has_sample_axis(stack->description))
        seg_declare_channels(stack, true, array);
    else if (!is_labelled && stack->file->source->request->options.axes)
        seg_declare_channels(stack, false, array);
    stack->may_be_one_block =
        span >= 0 && (stack->count > 1 || seg_value_of_key(stack->description, "truncated"));
    /* Arrays that were appended one by one each have a description. */
    const double pages = seg_sample_count(array) / page_samples;
    if (pages >= 1 && pages < (double)stack->count && stack->count % (int64_t)pages == 0)
        seg_add_axis(array, '?', stack->count / (int64_t)pages);
    return SEG_OK;
}
