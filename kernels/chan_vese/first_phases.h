/* Lays the start into both masks and takes the phases' sums, which later change only by
 * differences. */
#ifndef SEG_FIRST_PHASES_H
#define SEG_FIRST_PHASES_H

#include "data_term.h"
#include "start.h"

SEG_RULE void seg_first_phases_visit(const seg_job *job, const seg_pass *pass, seg_place word,
                                     seg_tally *tally) {
    const seg_row row = seg_row_of_guide(job, word);
    seg_word region = seg_region_bits(job, word);
    if (job->region) { /* NaN and infinite voxels leave it here */
        region = seg_row_match(&row, region, seg_interval_of(1, SEG_TOP_LEVEL));
        job->region[seg_word_index(job, word)] = region;
    }
    seg_labels labels = {{0}};
    if (seg_has_given_start(job))
        labels.plane[0] = job->plan.phases > 1 ? seg_given_start_bits(job, word) & region : 0;
    else
        labels = seg_preferred_labels(job, &job->state->data_term, word, region, job->plan.phases);
    seg_store_labels(job, job->mask[0], job->planes, word, &labels);
    seg_store_labels(job, job->mask[1], job->planes, word, &labels);

    const seg_word counted = region & seg_core_bits(job, word);
    for (int phase = 0; phase < job->plan.phases; phase++) {
        const seg_word voxels = seg_voxels_labelled(&labels, phase) & counted;
        tally->value[phase] += seg_count_bits(voxels);
        tally->value[SEG_MAX_PHASES + phase] += seg_row_sum(&row, voxels);
    }
}

/* A pattern says nothing about the image, so the histogram's means stand for the first iteration.
 */
SEG_RULE void seg_first_phases_conclude(const seg_job *job, seg_state *state) {
    const seg_plan *plan = &job->plan;
    for (int phase = 0; phase < plan->phases; phase++) {
        state->phase[phase].count = state->totals[phase];
        state->phase[phase].guide = state->totals[SEG_MAX_PHASES + phase];
    }
    if (job->start == SEG_START_AUTO)
        seg_update_means(plan, state);
    if (job->is_seeded && plan->mean_step > 0)
        state->data_term.area_cost = seg_area_cost(plan, &state->data_term);
    seg_solve_data_term(&state->data_term, plan->phases);
}

/* The means that callers see are those of the image, not of the guide. */
SEG_RULE void seg_intensities_visit(const seg_job *job, const seg_pass *pass, seg_place word,
                                    seg_tally *tally) {
    const seg_scale scale = job->state->scale;
    const seg_labels labels = seg_load_labels(job, job->mask[0], word);
    const seg_word counted = seg_region_bits(job, word) & seg_core_bits(job, word);
    double values[SEG_SHARE];
    int levels[SEG_SHARE];
    seg_share_values(job, &job->source, seg_first_x(word), word.y, word.z, values);
    SEG_UNROLL
    for (int i = 0; i < SEG_SHARE; i++)
        levels[i] = seg_level_of(&scale, values[i]);
    for (int phase = 0; phase < job->plan.phases; phase++) {
        const seg_word voxels = seg_voxels_labelled(&labels, phase) & counted;
        int64_t sum = 0;
        SEG_UNROLL
        for (int64_t i = 0; i < SEG_SHARE; i++)
            sum += levels[i] & -(int64_t)(voxels >> (i * SEG_CREW + seg_crew_rank()) & 1);
        tally->value[phase] += sum;
    }
}

/* The same for a source whose samples are its levels. */
SEG_RULE void seg_own_intensities_visit(const seg_job *job, const seg_pass *pass, seg_place word,
                                        seg_tally *tally) {
    const seg_row row = seg_row_of_word(job, &job->source, word);
    const seg_labels labels = seg_load_labels(job, job->mask[0], word);
    const seg_word counted = seg_region_bits(job, word) & seg_core_bits(job, word);
    for (int phase = 0; phase < job->plan.phases; phase++)
        tally->value[phase] += seg_row_sum(&row, seg_voxels_labelled(&labels, phase) & counted);
}

SEG_RULE void seg_intensities_conclude(const seg_job *job, seg_state *state) {
    for (int phase = 0; phase < job->plan.phases; phase++)
        state->phase[phase].intensity = state->totals[phase];
}

#endif
