/* The passes that iterations consist of. One with more stages than a window has room for takes
 * several sweeps. */
#ifndef SEG_SWEEPS_H
#define SEG_SWEEPS_H

#include "plane.h"

/* Beyond this many tiles, looking for a change costs more than skipping saves. */
constexpr int SEG_MAX_REACH = 3;

SEG_RULE int seg_sweep_count(const seg_iterations *iterations) {
    return seg_divide_up(iterations->stages, SEG_MAX_STAGES);
}

/* A sweep has to run wherever the last one will read, so earlier sweeps reach further. */
SEG_RULE int seg_sweep_reach(const seg_job *job, int stages, int stages_after) {
    const int side = seg_min(seg_min(job->tile_size[0], job->tile_size[1]),
                             seg_is_flat(job) ? INT32_MAX : job->tile_size[2]);
    const int reach = seg_divide_up(stages, side) + seg_divide_up(stages_after, side);
    return reach > SEG_MAX_REACH ? SEG_REACH_ALL : reach;
}

SEG_RULE seg_pass seg_sweep(const seg_job *job, const seg_iterations *iterations, int iteration,
                            int sweep) {
    const int now = iteration & 1;
    const int stages = iterations->stages;
    seg_pass pass;
    memset(&pass, 0, sizeof pass);
    pass.id = iterations->id;
    pass.iteration = iteration;
    pass.first_stage = sweep * SEG_MAX_STAGES;
    pass.stages = seg_min(stages - pass.first_stage, SEG_MAX_STAGES);
    const int stages_after = stages - pass.first_stage - pass.stages;
    pass.partial = stages_after > 0;
    pass.reach = iteration < iterations->skips_from ? SEG_REACH_ALL
                                                    : seg_sweep_reach(job, stages, stages_after);
    pass.state = job->state;
    pass.last = job->mask[now];
    pass.from = sweep == 0 ? job->mask[now] : job->scratch[~sweep & 1];
    pass.to = pass.partial ? job->scratch[sweep & 1] : job->mask[!now];
    pass.marks_from = job->marks[now];
    pass.marks_to = job->marks[!now];
    return pass;
}

#endif
