/* What a leader sends a part: one pass, with all that the pass may depend on. */
#ifndef SEG_ORDER_H
#define SEG_ORDER_H

#include <segment/parts.h>

#include "context.h"

enum { SEG_INPUTS = 4, SEG_JOB_POINTERS = 26, SEG_PASS_POINTERS = 6 };

/* A job's pointers, and then a pass's, as the numbers of the first pointers of the job, as it was
 * laid out, that lead to the same memory. So they hold for a job of any box. -1 is NULL. */
typedef struct seg_wiring {
    int8_t source[SEG_JOB_POINTERS + SEG_PASS_POINTERS];
} seg_wiring;

/* The channels' weights follow, if the job has any, and then the part's offsets, if it needs them.
 */
typedef struct seg_order_head {
    char build[32];
    seg_box box;
    seg_image inputs[SEG_INPUTS]; /* with no channels if the job lacks it */
    seg_options options;
    bool has_weights;
    seg_wiring wiring;
    seg_job job; /* its pointers and those of the pass mean nothing */
    seg_pass pass;
    seg_state state;
} seg_order_head;

void seg_name_build(char name[32]);

seg_wiring seg_trace_wiring(const seg_job *laid_out, const seg_job *job, const seg_pass *pass);
/* Also gives the views the strides of the box. */
void seg_apply_wiring(const seg_wiring *wiring, const seg_job *laid_out, seg_job *job,
                      seg_pass *pass);

/* Makes the inputs dense views of `size` on `data`, and has the options point to them. */
void seg_place_inputs(seg_image inputs[SEG_INPUTS], const int32_t size[3],
                      const void *const data[SEG_INPUTS], seg_options *options);

/* The job's grid, with the cells that this box holds. */
seg_grid seg_grid_of(const seg_job *job, const seg_box *box);
bool seg_reads_offsets(const seg_pass *pass);

/* Moves a pass's ball into the box. False if nothing of it lies there. */
bool seg_place_ball(const seg_box *box, seg_pass *pass);

size_t seg_reply_bytes(const seg_job *job, const seg_pass *pass, const seg_box *box);

#endif
