#include "folder.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "axes.h"
#include "geometry.h"
#include "parallel.h"
#include "skyscan.h"
#include "slices.h"

bool seg_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

typedef struct description {
    char text[192];
} description;

static description describe(const seg_array *part) {
    const seg_axis *axes = part->axes;
    char depth[24] = "";
    char frames[40] = "";
    if (axes[SEG_Z].length > 1)
        (void)snprintf(depth, sizeof depth, "x%" PRId64, axes[SEG_Z].length);
    if (axes[SEG_T].length > 1)
        (void)snprintf(frames, sizeof frames, " and %" PRId64 " frames", axes[SEG_T].length);
    description shape;
    (void)snprintf(shape.text, sizeof shape.text,
                   "%" PRId64 "x%" PRId64 "%s %s with %" PRId64 " channel%s%s", axes[SEG_X].length,
                   axes[SEG_Y].length, depth, seg_type_name(part->type), axes[SEG_C].length,
                   axes[SEG_C].length == 1 ? "" : "s", frames);
    return shape;
}

typedef struct stacking {
    const seg_slices *slices;
    seg_request request; /* for one file */
    seg_array numbers;   /* the axes that the names count */
    seg_array first;
    char *to;
} stacking;

static seg_status arrange_part(const stacking *job, int index, seg_status status, seg_array *part,
                               seg_io_error *error) {
    const char *name = seg_slice_name(job->slices, index);
    if (status == SEG_OK)
        status = seg_arrange(part, &job->request.options, error);
    if (status != SEG_OK)
        return seg_io_blame(name, status, error);
    for (int i = 0; i < job->numbers.rank; i++)
        for (int k = SEG_Z; k <= SEG_T; k++)
            if (part->axes[k].length > 1 && part->axes[k].label == job->numbers.axes[i].label)
                return seg_io_fail(error,
                                   "%s is itself a %s: a folder is one image, and separate "
                                   "images are separate inputs",
                                   name, k == SEG_Z ? "stack" : "time series");
    return SEG_OK;
}

static seg_status check_alike(const stacking *job, int index, const seg_array *part,
                              seg_io_error *error) {
    const char *name = seg_slice_name(job->slices, index);
    const char *first = seg_slice_name(job->slices, 0);
    const description found = describe(part);
    const description expected = describe(&job->first);
    if (strcmp(found.text, expected.text) != 0)
        return seg_io_fail(error, "%s is %s, but %s is %s", name, found.text, first, expected.text);
    seg_geometry unplaced = part->geometry;
    unplaced.is_placed = false;
    unplaced.header = (seg_geometry){}.header; /* the first slice gives the EXIF orientation */
    if (seg_geometry_difference(&job->first.geometry, &unplaced))
        return seg_io_fail(error, "%s has another spacing than %s", name, first);
    return SEG_OK;
}

static seg_status add_part(const void *shared, int64_t item, seg_io_error *error) {
    const stacking *job = shared;
    const int index = (int)item + 1;
    seg_array part;
    seg_status status = seg_read_file(job->slices->paths[index], &job->request, &part, error);
    status = arrange_part(job, index, status, &part, error);
    if (status == SEG_OK)
        status = check_alike(job, index, &part, error);
    if (status == SEG_OK)
        seg_copy_array(&part, job->to + index * seg_array_bytes(&part), 1);
    seg_free_array(&part);
    return status;
}

static seg_status stack_parts(stacking *job, seg_array *array, seg_io_error *error) {
    *array = job->first;
    array->slices = 0;
    for (int i = 0; i < job->numbers.rank; i++)
        seg_add_axis(array, job->numbers.axes[i].label, job->numbers.axes[i].length);
    const seg_status status = seg_allocate_array(array, 0, error);
    if (status != SEG_OK)
        return status;
    const int threads = job->request.options.threads;
    seg_copy_array(&job->first, array->data, threads);
    job->to = array->data;
    job->request.is_later_slice = true;
    job->request.options.threads = (int32_t)seg_parts_of(threads, job->slices->count);
    return seg_for_each(threads, job->slices->count - 1, add_part, job, error);
}

typedef struct membership {
    const seg_slices *slices;
    bool *is_member;
} membership;

static void note_member(void *user, const char *path) {
    const membership *set = user;
    const int index = seg_find_slice(set->slices, seg_base_name(path));
    if (index >= 0)
        set->is_member[index] = true;
}

/* The first file describes an image that spans others, and nothing else may be there. */
static seg_status check_members(const seg_slices *slices, seg_io_error *error) {
    membership set = {slices, calloc((size_t)slices->count, sizeof(bool))};
    if (!set.is_member)
        return seg_io_out_of_memory(error);
    seg_io_list_files(slices->paths[0], note_member, &set, nullptr);
    int stray = 0;
    while (stray < slices->count && set.is_member[stray])
        stray++;
    free(set.is_member);
    if (stray == slices->count)
        return SEG_OK;
    return seg_io_fail(error, "%s is no part of the image that %s describes: pass one of them",
                       seg_slice_name(slices, stray), seg_slice_name(slices, 0));
}

static seg_status read_slices(const seg_slices *slices, const seg_request *request,
                              seg_array *array, seg_io_error *error) {
    stacking job = {.slices = slices, .request = *request};
    job.request.options.axes = nullptr;
    job.request.options.slices = SEG_AUTO;
    seg_status status = seg_read_file(slices->paths[0], &job.request, &job.first, error);
    if (status == SEG_OK && job.first.spans_files) {
        *array = job.first;
        return check_members(slices, error);
    }
    status = status == SEG_OK ? seg_add_numbered_axes(slices, &job.numbers, error)
                              : seg_io_blame(slices->paths[0], status, error);
    if (status == SEG_OK) {
        /* Only the user can say that numbered stacks are time points or channels. */
        if (request->options.axes && job.numbers.rank == 1)
            job.numbers.axes[0].label = '?';
        status = arrange_part(&job, 0, status, &job.first, error);
    }
    if (status == SEG_OK && !seg_has_spacing(&job.first.geometry))
        status = seg_read_skyscan_spacing(slices->paths[0], &job.first, error);
    if (status == SEG_OK)
        status = stack_parts(&job, array, error);
    seg_free_array(&job.first);
    return status;
}

seg_status seg_read_folder(const char *path, const seg_request *request, seg_array *array,
                           seg_io_error *error) {
    *array = (seg_array){};
    seg_slices slices;
    seg_status status = seg_list_slices(path, &slices, error);
    const int64_t expected = request->options.slices;
    if (status == SEG_OK && slices.count == 0)
        status = slices.foreign ? seg_refuse_foreign(slices.foreign, error)
                                : seg_io_fail(error, "the folder holds no slices");
    else if (status == SEG_OK && slices.count == 1 && expected > 1)
        status = seg_io_fail(error, "it holds 1 slice, not %" PRId64, expected);
    if (status == SEG_OK)
        status = read_slices(&slices, request, array, error);
    seg_free_slices(&slices);
    return status;
}
