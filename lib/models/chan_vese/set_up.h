/* Takes a chan-vese job from its image to its start. */
#ifndef SEG_SET_UP_H
#define SEG_SET_UP_H

#include "job.h"

double seg_local_radius(const seg_options *options, const seg_job *job);
seg_status seg_set_up_chan_vese(seg_context *context);
seg_status seg_start_phases(seg_context *context);

#endif
