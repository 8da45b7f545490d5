#include "blocks.h"

#include "chan_vese/guide.h"

/* Starting on a row costs about as much as so many of its voxels. */
enum { WIDEST_BLOCK = 1024, ROW_COST = 32, BLOCKS_PER_THREAD = 4 };

/* How many rows of this width fit a team's memory, in two sheets and the ring. */
static int most_rows(const seg_guide_plan *plan, int width) {
    const int sheets = 2 * (width + SEG_SHEET_MARGINS);
    return (SEG_TEAM_SHORTS - 2 * plan->blur[1].radius * sheets) /
           (sheets + (2 * plan->blur[2].radius + 1) * width);
}

/* The shape that takes the least work, halos included. */
static void choose_face(const int32_t size[3], seg_guide_plan *plan) {
    int64_t least = INT64_MAX;
    for (int width = SEG_WIDEST_STRIP; width <= WIDEST_BLOCK && most_rows(plan, width) > 0;
         width += SEG_WIDEST_STRIP) {
        const int64_t across = seg_divide_up(size[0], width);
        const int down = seg_divide_up(size[1], most_rows(plan, width));
        const int halo = across > 1 ? 2 * seg_guide_halo(plan, 0) : 0;
        const int64_t cost =
            across * (width + halo + ROW_COST) * (size[1] + (down - 1LL) * plan->blur[1].radius);
        if (cost < least) {
            least = cost;
            plan->block[0] = width;
            plan->block[1] = seg_divide_up(size[1], down);
        }
    }
}

seg_status seg_queue_guide(seg_context *context, seg_job *job) {
    seg_guide_plan *plan = &job->plan.guide;
    choose_face(job->box.size, plan);
    /* Deep blocks have less halo, but a small image needs enough of them to busy all teams. */
    const int64_t teams = context->run.backend->teams
                              ? context->run.backend->teams
                              : BLOCKS_PER_THREAD * context->options.threads;
    const int layers = (int)(teams / seg_blocks_along(job, 0) / seg_blocks_along(job, 1));
    const int radius = plan->blur[2].radius;
    plan->block[2] = seg_clamp(seg_divide_up(job->box.size[2], seg_max(layers, 1)),
                               seg_max(radius, 1), 8 + 16 * radius);
    return seg_run_variant(context, job, SEG_PASS_guide, seg_guide_blocks(job));
}
