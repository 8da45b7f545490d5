#ifndef SEG_DOUBT_H
#define SEG_DOUBT_H

#include "run.h"
#include "survey.h"

/* A warning that says why an automatic result may be wrong and what to try, or NULL. */
const char *seg_find_doubt(const seg_run *run, const seg_survey *survey, const seg_split *split,
                           bool is_polarity_doubtful);

#endif
