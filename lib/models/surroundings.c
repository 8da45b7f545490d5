#include "surroundings.h"

#include "front.h"
#include "range.h"

/* In finest sides. */
static const double FLAT_REACH = 6;
static const double DEEP_REACH = 3;

static void describe(const seg_state *state, seg_covered *covered) {
    covered->histogram.bins = 0;
    for (uint32_t bin = 0; bin < SEG_BINS; bin++) {
        const uint32_t lowest = (bin * state->histogram_span + SEG_BINS - 2) / (SEG_BINS - 1);
        seg_add_bin(&covered->histogram, (double)state->bins[bin], state->histogram_first + lowest);
    }
    covered->bin_width = seg_divide_up((int)state->histogram_span + 1, SEG_BINS - 1);
}

seg_status seg_look_at_start(seg_context *context, seg_start_part part, seg_view levels,
                             bool widened, seg_covered *covered) {
    seg_run *run = &context->run;
    seg_state *state = &run->state;
    SEG_TRY(seg_read_state(context));
    const seg_state before = *state;
    state->scale = seg_narrow_scale(&levels);
    SEG_TRY(seg_write_state(context));

    seg_job look = run->job;
    look.source = look.levels = levels;
    look.passable = nullptr;
    const double reach = seg_is_flat(&look) ? FLAT_REACH : DEEP_REACH;
    SEG_TRY(
        seg_sketch_start(context, part, widened ? reach : 0, widened ? INFINITY : 0, look.mask[1]));
    SEG_TRY(seg_run_variant(context, &look, SEG_PASS_start, 0));
    look.region = look.mask[0];
    SEG_TRY(seg_run_variant(context, &look, SEG_PASS_range, 0));
    SEG_TRY(seg_read_state(context));
    covered->lowest = -seg_raised(state->totals[SEG_ANY_LOW]) - state->scale.low;
    covered->highest = seg_raised(state->totals[SEG_ANY_HIGH]) - state->scale.low;
    SEG_TRY(seg_run_variant(context, &look, SEG_PASS_histogram, 0));
    SEG_TRY(seg_read_state(context));
    describe(state, covered);

    *state = before;
    return seg_write_state(context);
}
