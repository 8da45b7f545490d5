#include "slices.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "skyscan.h"

static int compare_entries(const struct dirent **a, const struct dirent **b) {
    return seg_compare_names((*a)->d_name, (*b)->d_name);
}

/* Hidden files include macOS's "._" companions. Masks of single slices land beside them. */
static int may_be_slice(const struct dirent *entry) {
    return entry->d_name[0] != '.' && !strstr(entry->d_name, ".segmented.");
}

/* A volume beside pictures is what was made from them, or they from it, and is no slice. */
typedef enum candidate { NO_SLICE, ARRAY, SKYSCAN_PROJECTION, PICTURE } candidate;

static candidate candidate_of(const seg_format *format) {
    return format->is_for_pictures ? PICTURE : ARRAY;
}

static candidate judge_content(const char *path, seg_slices *slices) {
    seg_source source;
    if (seg_open_source(path, nullptr, &source, nullptr) != SEG_OK)
        return NO_SLICE;
    seg_close_source(&source);
    if (seg_is_dicom(&source))
        return PICTURE;
    const seg_format *format = seg_format_of_content(&source);
    if (!format && !slices->foreign)
        slices->foreign = seg_foreign_file(&source);
    return format ? candidate_of(format) : NO_SLICE;
}

/* A damaged or unreadable slice is listed too, so that it is reported and not left out. */
static candidate judge(const char *path, unsigned char kind, seg_slices *slices) {
    struct stat status;
    if (kind != DT_REG && stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return NO_SLICE;
    const seg_format *named = seg_format_of_name(path);
    if (named && named->is_for_pictures)
        return seg_is_skyscan_projection(path) ? SKYSCAN_PROJECTION : PICTURE;
    const candidate found = judge_content(path, slices);
    const bool header_stands_for_it = seg_ends_with(path, ".img") || seg_ends_with(path, ".img.gz");
    return found == NO_SLICE && named && !header_stands_for_it ? ARRAY : found;
}

static void consider(char *path, candidate found, candidate *best, seg_slices *slices) {
    while (found > *best && slices->count > 0)
        free(slices->paths[--slices->count]);
    *best = found > *best ? found : *best;
    if (found == *best)
        slices->paths[slices->count++] = path;
    else
        free(path);
}

seg_status seg_list_slices(const char *folder, seg_slices *slices, seg_io_error *error) {
    *slices = (seg_slices){.foreign = seg_foreign_folder(folder)};
    struct dirent **entries = nullptr;
    const int count = scandir(folder, &entries, may_be_slice, compare_entries);
    if (count < 0)
        return seg_io_fail_with_errno(error, "cannot list the folder");
    slices->paths = calloc((size_t)count + 1, sizeof *slices->paths);
    bool has_memory = slices->paths != nullptr;
    candidate best = ARRAY;
    for (int i = 0; i < count; i++) {
        char *path = nullptr;
        has_memory = has_memory && asprintf(&path, "%s/%s", folder, entries[i]->d_name) >= 0;
        if (has_memory)
            consider(path, judge(path, entries[i]->d_type, slices), &best, slices);
        free(entries[i]);
    }
    free(entries);
    return has_memory ? SEG_OK : seg_io_out_of_memory(error);
}

void seg_free_slices(seg_slices *slices) {
    for (int i = 0; i < slices->count; i++)
        free(slices->paths[i]);
    free(slices->paths);
}

const char *seg_slice_name(const seg_slices *slices, int index) {
    return seg_base_name(slices->paths[index]);
}

static int compare_with_path(const void *name, const void *path) {
    return seg_compare_names(name, seg_base_name(*(char *const *)path));
}

int seg_find_slice(const seg_slices *slices, const char *name) {
    char **found = bsearch(name, slices->paths, (size_t)slices->count, sizeof *slices->paths,
                           compare_with_path);
    return found ? (int)(found - slices->paths) : -1;
}
