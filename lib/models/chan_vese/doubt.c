#include "doubt.h"

const char *seg_find_doubt(const seg_run *run, const seg_survey *survey, const seg_split *split,
                           bool is_polarity_doubtful) {
    const seg_options *options = &run->options;
    if (run->job.is_seeded || !isnan(options->level))
        return nullptr;
    if (split->phases == 1 && survey->correlation_width > 0 && options->min_contrast == SEG_AUTO)
        return "the image looks like correlated noise: to segment its texture, set the minimum "
               "contrast to 0 and the smoothing to 1";
    if (split->phases != 2)
        return nullptr;
    if (is_polarity_doubtful)
        return "either phase could be the foreground: for dark objects, set the foreground to dark";
    if (seg_has_ambiguous_threshold(&survey->histogram, split,
                                    run->job.foreground != SEG_FOREGROUND_DARK))
        return "intensity barely separates the phases: check the mask, and try 3 phases, a level "
               "or "
               "a seed";
    return nullptr;
}
