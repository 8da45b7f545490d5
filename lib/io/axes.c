#include "axes.h"

#include <inttypes.h>
#include <string.h>

static const char SERIES_LABELS[] = "cxyzt";

/* An unlabelled array's fastest axis is colour if it is this short and the next two are not. */
enum { MOST_COLOURS = 4, LEAST_PICTURE_SIDE = 9 };

int seg_io_names_axes(const char *axes) {
    if (!axes || axes[strspn(axes, SERIES_LABELS)] != '\0')
        return false;
    for (const char *letter = axes; *letter; letter++)
        if (strchr(letter + 1, *letter))
            return false;
    const char *x = strchr(axes, 'x');
    const char *y = strchr(axes, 'y');
    const char *z = strchr(axes, 'z');
    return x && y && y < x && (!z || z < y);
}

static seg_axis *find_axis(seg_array *array, char label) {
    for (int i = 0; i < array->rank; i++)
        if (array->axes[i].label == label)
            return &array->axes[i];
    return nullptr;
}

typedef struct shape_text {
    char text[SEG_MAX_RANK * 12];
} shape_text;

static bool counts(const seg_axis *axis) {
    return axis->length > 1 || axis->label == 'x' || axis->label == 'y';
}

static void drop_idle_axes(seg_array *array) {
    int rank = 0;
    for (int i = 0; i < array->rank; i++)
        if (counts(&array->axes[i]))
            array->axes[rank++] = array->axes[i];
    array->rank = rank;
}

static shape_text shape_of(const seg_array *array) {
    shape_text shape = {""};
    for (int i = array->rank - 1, used = 0; i >= 0; i--)
        used += snprintf(shape.text + used, sizeof shape.text - (size_t)used, "%" PRId64 "%s",
                         array->axes[i].length, i > 0 ? "x" : "");
    return shape;
}

static seg_status relabel(seg_array *array, const char *labels, seg_io_error *error) {
    const int count = (int)strlen(labels);
    if (count != array->rank)
        drop_idle_axes(array);
    if (count != array->rank)
        return seg_io_fail(error, "its shape is %s, slowest axis first, which does not fit axes %s",
                           shape_of(array).text, labels);
    const seg_axis *colours = find_axis(array, 'c');
    for (int i = 0; i < count; i++)
        array->axes[i].label = labels[count - 1 - i];
    array->has_alpha &= colours && colours->label == 'c';
    array->geometry.is_volume = strchr(labels, 'z') != nullptr;
    return SEG_OK;
}

static void label_picture(seg_array *array) {
    seg_axis *axis = array->axes;
    if (array->rank >= 3 && axis[0].length <= MOST_COLOURS &&
        axis[1].length >= LEAST_PICTURE_SIDE && axis[2].length >= LEAST_PICTURE_SIDE)
        axis++->label = 'c';
    for (const char *label = "xy"; *label && axis < array->axes + array->rank; label++)
        axis++->label = *label;
}

/* One axis that the file does not name is z. More are anyone's guess, except in a mask, which has
 * no use for channels. */
static seg_status label_the_rest(seg_array *array, bool as_mask, seg_io_error *error) {
    if (!find_axis(array, 'x'))
        label_picture(array);
    array->geometry.is_volume |= find_axis(array, '?') || find_axis(array, 'z');
    drop_idle_axes(array);
    const shape_text shape = shape_of(array);
    for (const char *label = as_mask ? "zt" : "z"; *label; label++) {
        seg_axis *unknown = find_axis(array, '?');
        if (unknown && !find_axis(array, *label))
            unknown->label = *label;
    }
    if (!find_axis(array, '?'))
        return SEG_OK;
    return seg_io_fail(error,
                       "the file does not say what the axes of its shape %s are: name them, "
                       "slowest first, as in --axes tzyx or --axes zcyx",
                       shape.text);
}

/* Under a transparent pixel paint programs leave any colour, so a mask must not count it. */
static void clear_transparent(const seg_array *dense, const seg_axis *colours) {
    static const char ZERO[sizeof(uint64_t)];
    const size_t sample = seg_type_size(dense->type);
    const int64_t alpha = (colours->length - 1) * colours->stride;
    const char *end = (char *)dense->data + seg_array_bytes(dense);
    for (char *block = dense->data; block < end; block += alpha + colours->stride)
        for (char *pixel = block; pixel < block + colours->stride; pixel += sample)
            if (memcmp(pixel + alpha, ZERO, sample) == 0)
                for (int64_t at = 0; at < alpha; at += colours->stride)
                    memset(pixel + at, 0, sample);
}

/* Whether every bit of the last channel is set. */
static bool is_opaque(const seg_array *dense, const seg_axis *colours) {
    const int64_t alpha_offset = (colours->length - 1) * colours->stride;
    const uint8_t *end = (uint8_t *)dense->data + seg_array_bytes(dense);
    for (const uint8_t *block = dense->data; block < end; block += alpha_offset + colours->stride)
        for (int64_t i = 0; i < colours->stride; i++)
            if (block[alpha_offset + i] != UINT8_MAX)
                return false;
    return true;
}

static void drop_alpha(seg_array *array, bool as_mask) {
    seg_axis *colours = find_axis(array, 'c');
    const bool has_alpha =
        array->has_alpha && colours && (!array->requires_opaque_alpha || is_opaque(array, colours));
    if (has_alpha && as_mask)
        clear_transparent(array, colours);
    if (has_alpha)
        colours->length--;
    array->has_alpha = false;
}

static void sort_axes(seg_array *array) {
    const seg_array stored = *array;
    array->rank = 0;
    for (const char *label = SERIES_LABELS; *label; label++)
        for (int i = 0; i < stored.rank; i++)
            if (stored.axes[i].label == *label && stored.axes[i].length > 1)
                array->axes[array->rank++] = stored.axes[i];
}

/* Models walk along x, so nothing but channels may lie between its samples. */
static bool is_viewable(const seg_array *sorted) {
    const seg_axis *axis = sorted->axes;
    for (int i = 1; i < sorted->rank; i++)
        if (axis[i].label == axis[i - 1].label ||
            (axis[i - 1].label != 'c' && axis[i].stride < axis[axis[0].label == 'c'].stride))
            return false;
    return true;
}

seg_status seg_make_dense(seg_array *array, int threads, seg_io_error *error) {
    seg_array dense = *array;
    seg_set_strides(&dense);
    bool moves = false;
    for (int i = 0; i < array->rank; i++)
        moves |= array->axes[i].length > 1 && array->axes[i].stride != dense.axes[i].stride;
    const seg_status status = moves ? seg_allocate_array(&dense, 0, error) : SEG_OK;
    if (status != SEG_OK)
        return status;
    if (moves) {
        seg_copy_array(array, dense.data, threads);
        seg_free_array(array);
    }
    *array = dense;
    return SEG_OK;
}

static void merge_axes(seg_array *sorted) {
    seg_axis merged[SEG_SERIES_RANK];
    int64_t next_stride = (int64_t)seg_type_size(sorted->type);
    for (int k = 0; k < SEG_SERIES_RANK; k++) {
        const seg_axis *first = find_axis(sorted, SERIES_LABELS[k]);
        merged[k] = (seg_axis){SERIES_LABELS[k], 1, first ? first->stride : next_stride};
        for (int i = 0; i < sorted->rank; i++)
            merged[k].length *=
                sorted->axes[i].label == SERIES_LABELS[k] ? sorted->axes[i].length : 1;
        next_stride = merged[k].stride * merged[k].length;
    }
    memcpy(sorted->axes, merged, sizeof merged);
    sorted->rank = SEG_SERIES_RANK;
}

static seg_status cut_into_slices(seg_array *array, int64_t slices, seg_io_error *error) {
    seg_axis *y = &array->axes[SEG_Y];
    seg_axis *z = &array->axes[SEG_Z];
    if (slices < 1 || slices == z->length)
        return SEG_OK;
    if (z->length > 1)
        return seg_io_fail(error, "it holds %" PRId64 " slices, not %" PRId64, z->length, slices);
    if (y->length % slices != 0)
        return seg_io_fail(error, "its %" PRId64 " rows do not divide into %" PRId64 " slices",
                           y->length, slices);
    y->length /= slices;
    *z = (seg_axis){'z', slices, y->stride * y->length};
    return SEG_OK;
}

static seg_status check_counts(const seg_array *array, seg_io_error *error) {
    if (array->axes[SEG_C].length > SEG_MAX_CHANNELS)
        return seg_io_fail(error, "it has %" PRId64 " channels, and the limit is %d",
                           array->axes[SEG_C].length, SEG_MAX_CHANNELS);
    if (array->axes[SEG_T].length > SEG_MAX_FRAMES)
        return seg_io_fail(error, "it has %" PRId64 " frames, and the limit is %" PRId64,
                           array->axes[SEG_T].length, SEG_MAX_FRAMES);
    return SEG_OK;
}

bool seg_has_undeclared_depth(seg_array *array) {
    return find_axis(array, '?') && !find_axis(array, 'z');
}

seg_status seg_arrange(seg_array *array, const seg_read_options *options, seg_io_error *error) {
    seg_status status = options->axes ? relabel(array, options->axes, error)
                                      : label_the_rest(array, options->as_mask, error);
    if (status != SEG_OK)
        return status;
    drop_alpha(array, options->as_mask);
    sort_axes(array);
    if (!is_viewable(array))
        status = seg_make_dense(array, options->threads, error);
    if (status != SEG_OK)
        return status;
    merge_axes(array);
    status = cut_into_slices(array, options->slices != SEG_AUTO ? options->slices : array->slices,
                             error);
    array->geometry.is_volume |= array->axes[SEG_Z].length > 1;
    return status == SEG_OK ? check_counts(array, error) : status;
}
