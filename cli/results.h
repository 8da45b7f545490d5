/* From an input's mask to its objects, and the files that are made of them. Each function returns
 * an error's text, to be freed, or NULL. */
#ifndef CLI_RESULTS_H
#define CLI_RESULTS_H

#include "outcome.h"

/* Also cleans the mask up, and has the outcome describe it as it is then. It reads the roi and
 * the direction from `job_options`. */
char *find_objects(seg_context *context, const arguments *given, const seg_image *image,
                   const seg_image *mask, const seg_options *job_options, frame_outcome *done);

/* Before the work: a name for one frame's file has to tell the frames apart. */
char *check_frame_names(const task *planned, int64_t frames);

/* `stored` has all channels, and `shown` those that were segmented. */
char *write_results(seg_context *context, const arguments *given, const task *planned,
                    const seg_series *stored, const seg_series *shown, outcome *done);

#endif
