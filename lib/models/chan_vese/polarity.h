/* Decides which of two phases is the foreground, for SEG_FOREGROUND_AUTO. */
#ifndef SEG_POLARITY_H
#define SEG_POLARITY_H

#include "survey.h"

typedef struct seg_polarity_decision {
    seg_foreground foreground; /* SEG_FOREGROUND_BRIGHT or SEG_FOREGROUND_DARK */
    bool is_doubtful;          /* bright, but only for lack of evidence */
} seg_polarity_decision;

seg_polarity_decision seg_decide_polarity(const seg_plan *plan, const seg_survey *survey,
                                          const seg_split *split);

#endif
