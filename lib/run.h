/* A job on one back end: its memory, and the passes of its iterations. */
#ifndef SEG_RUN_H
#define SEG_RUN_H

#include <math.h>

#include "backend.h"
#include "models/model.h"

typedef struct seg_run {
    const seg_backend *backend; /* NULL: there is no job */
    const seg_model_info *model;
    seg_options options; /* what it points to may be gone once the job has begun */
    seg_image image;
    seg_job job;
    seg_state state; /* as last read */
    seg_result result;
    double point_radius; /* in voxels: what a seed needs to survive the smoothing */
    int32_t polarity;    /* of the mask that the result describes */
    bool is_setting_up;
    bool is_summary; /* of several slices or parts, whose masks are gone */
} seg_run;

static inline bool seg_is_seeded(const seg_options *options) {
    return options->start_mask || options->seed_count > 0;
}

/* The foreground before any image is seen. Only two-phase chan-vese decides it from the image, and
 * not with a level, which is meant to divide all images alike. */
static inline seg_foreground seg_get_initial_foreground(const seg_options *options) {
    if (seg_is_seeded(options) || options->model == SEG_MODEL_GEODESIC)
        return SEG_FOREGROUND_START;
    const bool is_decided_later =
        options->model == SEG_MODEL_CHAN_VESE && options->phases == 2 && isnan(options->level);
    return options->foreground != SEG_FOREGROUND_AUTO || is_decided_later ? options->foreground
                                                                          : SEG_FOREGROUND_BRIGHT;
}

seg_box seg_whole_box(const seg_image *image);

/* For checked arguments, here and below. */
size_t seg_run_memory(const seg_context *context, const seg_backend *backend,
                      const seg_image *image, const seg_options *options);

seg_job seg_lay_out_job(const seg_context *context, const seg_backend *backend,
                        const seg_image *image, const seg_options *options, const seg_box *box,
                        seg_carver *memory);

/* Makes this the context's job and puts its inputs in place. The image and the options' masks
 * cover `box`. No pass has run on return. */
seg_status seg_run_open(seg_context *context, const seg_backend *backend, const seg_image *image,
                        const seg_options *options, const seg_box *box);

/* Ends the job after a failure, since the planes may be half written, and returns `status`. Nothing
 * that is still queued may touch the caller's memory once a call has returned. */
seg_status seg_abandon(seg_context *context, const seg_backend *backend, seg_status status);

seg_view seg_carve_levels(const seg_image *image, seg_carver *memory);

/* Queues a pass. `items` is for the shapes that have them. */
seg_status seg_run_pass(seg_context *context, seg_pass_id id, int64_t items);
/* The same on a variant of the job, which has other views or planes. */
seg_status seg_run_variant(seg_context *context, const seg_job *variant, seg_pass_id id,
                           int64_t items);
seg_status seg_write_state(seg_context *context);
seg_status seg_read_state(seg_context *context);
seg_status seg_run_and_read(seg_context *context, seg_pass_id id);

/* Queues the iterations from the state's count to `end`. */
seg_status seg_run_iterations(seg_context *context, int32_t end);

/* With NaN for all that a model may leave unset. */
seg_result seg_blank_result(const seg_options *options, const seg_backend *backend);

/* A level of the state's scale, as the mean of the image's channels. */
double seg_run_intensity(const seg_run *run, double level);
double seg_voxel_volume(const seg_image *image, const double direction[3][3], bool is_2d);

void seg_list_warnings(const seg_options *options, seg_result *result);

/* Sets the result from the state. The mask is that after `iterations`. */
void seg_run_describe(seg_run *run, int32_t iterations, seg_stop stop);

#endif
