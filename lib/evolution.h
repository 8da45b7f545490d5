/* The steps of seg_begin, for jobs that open in another way. */
#ifndef SEG_EVOLUTION_H
#define SEG_EVOLUTION_H

#include "context.h"

/* Ends the context's job, checks the next one's arguments, and completes its options. */
seg_status seg_replace_job(seg_context *context, const seg_image *image, const seg_options *given,
                           seg_options *options);

/* Takes a job that is open as far as its start. */
seg_status seg_set_up_job(seg_context *context);

#endif
