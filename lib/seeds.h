/* Seeds and barriers: their checks, and the passes that draw them. */
#ifndef SEG_SEEDS_H
#define SEG_SEEDS_H

#include "job.h"

/* `kind` is what the message calls one. */
seg_status seg_check_balls(seg_context *context, const seg_image *image, const seg_seed *balls,
                           int32_t count, const char *kind);

/* Checks the options' seeds against the job's region and range, and fills the job's drawn plane if
 * it has one. */
seg_status seg_draw_start(seg_context *context);

/* A start, or some of it. */
typedef struct seg_start_part {
    bool has_mask;
    const seg_seed *seeds;
    int32_t seed_count;
} seg_start_part;

/* Fills a plane with that part. The seeds' radii are kept within bounds. */
seg_status seg_sketch_start(seg_context *context, seg_start_part part, double least_radius,
                            double most_radius, seg_word *plane);

/* The sum of the channels at a seed's centre. */
seg_status seg_read_seed(seg_context *context, seg_seed seed, double *value);

/* After the start of a seeded job: lets iterations ignore the tiles that are far from it. */
seg_status seg_find_scope(seg_context *context);

/* Adds to the mask as it stands, and makes that the start. SEG_ERROR_ARGUMENT changes nothing. */
seg_status seg_redraw(seg_context *context, const seg_seed *balls, int32_t count,
                      bool are_barriers);

/* Of a pass over the ball. */
int64_t seg_ball_items(const seg_ball *ball);

#endif
