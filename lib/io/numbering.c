/* What the names of a folder's files say about their order and their axes. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "slices.h"

static const char DIGITS[] = "0123456789";

/* Where two names first differ, ignoring case, zero padding and the extension. */
typedef struct difference {
    int order;
    int position; /* a whole number counts as one place */
    bool in_number;
    const char *number;      /* where that begins in the first name */
    unsigned long long step; /* from the first name's number to the second's */
} difference;

static const char *end_of_stem(const char *name) {
    const char *extension = seg_io_extension(name);
    const char *dot = extension ? extension : strrchr(name, '.');
    return dot && !strchr(DIGITS, dot[1]) ? dot : name + strlen(name);
}

/* Not tolower, whose result depends on the application's locale. */
static int folded(const char *letter, const char *end) {
    const int code = letter < end ? (unsigned char)*letter : 0;
    return code >= 'A' && code <= 'Z' ? code - 'A' + 'a' : code;
}

static difference first_difference(const char *a, const char *b) {
    const char *a_end = end_of_stem(a);
    const char *b_end = end_of_stem(b);
    difference found = {};
    for (; a < a_end || b < b_end; found.position++) {
        found.in_number = a < a_end && b < b_end && strspn(a, DIGITS) > 0 && strspn(b, DIGITS) > 0;
        found.number = a;
        if (found.in_number) {
            const unsigned long long first = strtoull(a, (char **)&a, 10);
            const unsigned long long second = strtoull(b, (char **)&b, 10);
            found.order = (first > second) - (first < second);
            found.step = second - first;
        } else {
            found.order = folded(a++, a_end) - folded(b++, b_end);
        }
        if (found.order != 0)
            return found;
    }
    return (difference){};
}

int seg_compare_names(const char *a, const char *b) {
    const int order = first_difference(a, b).order;
    return order != 0 ? order : strcmp(a, b);
}

/* The word before a number says what it counts, as in t003, ch02 or C1-cells. */
static char axis_of_number(const char *name, const char *number) {
    static const struct {
        const char *word;
        char label;
    } WORDS[] = {{"t", 't'}, {"tp", 't'}, {"time", 't'},   {"timepoint", 't'},
                 {"c", 'c'}, {"ch", 'c'}, {"channel", 'c'}};
    const char *word = number;
    while (word > name && folded(word - 1, number) >= 'a' && folded(word - 1, number) <= 'z')
        word--;
    const size_t length = (size_t)(number - word);
    for (size_t i = 0; i < sizeof WORDS / sizeof *WORDS; i++)
        if (strlen(WORDS[i].word) == length && strncasecmp(word, WORDS[i].word, length) == 0)
            return WORDS[i].label;
    return 'z';
}

static difference from_previous(const seg_slices *slices, int index) {
    return first_difference(seg_slice_name(slices, index - 1), seg_slice_name(slices, index));
}

/* As in slice_a and slice_b, and unlike red and green, or an image and its mask. */
static bool differ_in_one_letter(const char *a, const char *b) {
    const char *a_end = end_of_stem(a);
    const char *b_end = end_of_stem(b);
    int differences = 0;
    for (; a < a_end && b < b_end; a++, b++)
        differences += folded(a, a_end) != folded(b, b_end);
    return a == a_end && b == b_end && differences == 1;
}

static seg_status no_series(const char *before, const char *name, seg_io_error *error) {
    return seg_io_fail(error,
                       "%s and %s are not of one numbered series: a folder is one stack, and "
                       "separate images are separate inputs",
                       before, name);
}

/* A number that counts. Each runs through all its values before the one to its left steps on. */
typedef struct counter {
    int position;
    char label;
    unsigned long long step; /* the least that occurs */
    int64_t length;
} counter;

enum { MOST_COUNTERS = 3 };

typedef struct counters {
    counter each[MOST_COUNTERS];
    int count;
} counters;

/* The rightmost first. A second number for the same axis is left out, and shows as a break. */
static counters find_counters(const seg_slices *slices) {
    counters found = {};
    for (int i = 1; i < slices->count; i++) {
        const difference change = from_previous(slices, i);
        if (!change.in_number)
            continue;
        const counter seen = {change.position,
                              axis_of_number(seg_slice_name(slices, i - 1), change.number),
                              change.step, 1};
        int k = 0;
        while (k < found.count && found.each[k].label != seen.label)
            k++;
        if (k == found.count || seen.step < found.each[k].step)
            found.each[k] = seen;
        found.count += k == found.count;
    }
    for (int pass = 1; pass < found.count; pass++)
        for (counter *right = found.each; right + 1 < found.each + found.count; right++)
            if (right[0].position < right[1].position) {
                const counter left = right[0];
                right[0] = right[1];
                right[1] = left;
            }
    return found;
}

static unsigned long long number_at(const char *name, int position) {
    for (; position > 0 && *name; position--)
        name += strspn(name, DIGITS) > 0 ? strspn(name, DIGITS) : 1;
    return strtoull(name, nullptr, 10);
}

/* Whether the name at `index` has the numbers that its place in the grid calls for. */
static bool is_in_place(const seg_slices *slices, const counters *all, int index) {
    int64_t place = index;
    for (const counter *each = all->each; each < all->each + all->count; each++) {
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): one counter each for t, c and z
        const unsigned long long first = number_at(seg_slice_name(slices, 0), each->position);
        const int64_t steps = each + 1 < all->each + all->count ? place % each->length : place;
        if (number_at(seg_slice_name(slices, index), each->position) !=
            first + (unsigned long long)steps * each->step)
            return false;
        place /= each->length;
    }
    return true;
}

static seg_status check_neighbours(const seg_slices *slices, const counters *all, int index,
                                   seg_io_error *error) {
    const difference change = from_previous(slices, index);
    const char *before = seg_slice_name(slices, index - 1);
    const char *name = seg_slice_name(slices, index);
    if (change.order == 0)
        return seg_io_fail(error, "%s and %s are the same slice twice", before, name);
    if (all->count == 0)
        return differ_in_one_letter(before, name) ? SEG_OK : no_series(before, name, error);
    bool is_counted = false;
    for (int k = 0; k < all->count; k++)
        is_counted |= change.in_number && change.position == all->each[k].position;
    if (!is_counted)
        return no_series(before, name, error);
    return is_in_place(slices, all, index)
               ? SEG_OK
               : seg_io_fail(error, "the numbers have a gap between %s and %s", before, name);
}

seg_status seg_add_numbered_axes(const seg_slices *slices, seg_array *array, seg_io_error *error) {
    counters all = find_counters(slices);
    int64_t block = 1; /* files for each value of the next counter */
    for (counter *each = all.each; each < all.each + all.count; each++) {
        while (block * each->length < slices->count &&
               from_previous(slices, (int)(block * each->length)).position >= each->position)
            each->length++;
        block *= each->length;
        seg_add_axis(array, each->label, each->length);
    }
    if (all.count == 0)
        seg_add_axis(array, 'z', block = slices->count);
    for (int i = 1; i < slices->count; i++) {
        const seg_status status = check_neighbours(slices, &all, i, error);
        if (status != SEG_OK)
            return status;
    }
    return block == slices->count ? SEG_OK
                                  : seg_io_fail(error, "the numbers have a gap after %s",
                                                seg_slice_name(slices, slices->count - 1));
}
