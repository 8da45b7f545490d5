/* A model says which passes run, and what their sums mean. The passes' code is in kernels/. */
#ifndef SEG_MODEL_H
#define SEG_MODEL_H

#include "carver.h"

/* The image's levels, summed for each label of the output. */
typedef struct seg_partition {
    int32_t polarity; /* of a mask of one plane: see phases.h */
    seg_moments label[SEG_MAX_PHASES];
} seg_partition;

typedef struct seg_model_info {
    const char *name;
    int32_t revision;
    int32_t set_up_halo;           /* how much further than an iteration the set-up looks */
    bool uses_windows;             /* else its tiles have no margin, and are smaller */
    double core_seconds_per_voxel; /* of a whole job, roughly, for choosing the device */
    /* A message about options that only this model refuses, or NULL. */
    const char *(*find_fault)(const seg_options *options);
    /* Fills in the model's part of a job whose box and source are set, with the memory for it. */
    void (*lay_out)(const seg_image *image, const seg_options *options, seg_job *job,
                    seg_carver *memory);
    /* Stencils in an iteration. That is also its halo. */
    int32_t (*stages)(const seg_job *job);
    /* Runs the passes up to the start, and puts the values that it chose into the result. */
    seg_status (*set_up)(seg_context *context);
    /* The last of those passes, from a start that has been drawn. It reads the state. */
    seg_status (*start)(seg_context *context);
    seg_pass_id (*iteration_pass)(const seg_job *job);
    seg_partition (*partition)(const seg_job *job, const seg_state *state, int32_t iterations);
    /* Of the mask as it stands. NULL if the model has none. */
    seg_status (*measure_energy)(seg_context *context, double *energy);
} seg_model_info;

extern const seg_model_info seg_chan_vese;
extern const seg_model_info seg_geodesic;
extern const seg_model_info seg_morph_chan_vese;
extern const seg_model_info seg_threshold;

/* NULL for an unknown model. */
const seg_model_info *seg_find_model(seg_model model);

#endif
