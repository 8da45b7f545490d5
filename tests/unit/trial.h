/* A seeded random job, and what the reference makes of it. */
#ifndef TRIAL_H
#define TRIAL_H

#include "buffer.h"
#include "reference.h"

typedef struct trial {
    uint64_t seed;
    uint64_t random;
    buffer image;
    buffer start_mask; /* all zero if unused */
    buffer roi;
    seg_options options; /* its masks are the buffers' views */
    int iterations;
    reference_step *expected;
} trial;

/* `size` may be NULL. Options may be changed until solve_trial. */
trial *new_trial(uint64_t seed, const int64_t size[3]);
/* For chan-vese, whose reference is another: there is nothing to solve. */
trial *new_chan_vese_trial(uint64_t seed, const int64_t *size);

enum { MOST_SEEDS = 4 };

int random_balls(uint64_t *random, const int64_t size[3], seg_seed balls[MOST_SEEDS]);
/* Turns a new trial into one of any model that grows from these seeds. */
void choose_seeded_options(trial *job, seg_seed seeds[MOST_SEEDS]);

void solve_trial(trial *job);
void free_trial(trial *job);

#endif
