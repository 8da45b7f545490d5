/* The code of all that pass_list.h names. */
#ifndef SEG_PASSES_H
#define SEG_PASSES_H

#include "chan_vese/cell_sums.h"
#include "chan_vese/energy.h"
#include "chan_vese/exclusion.h"
#include "chan_vese/first_phases.h"
#include "chan_vese/flatten.h"
#include "chan_vese/guide.h"
#include "chan_vese/iteration.h"
#include "chan_vese/local_means.h"
#include "chan_vese/partial_volume.h"
#include "chan_vese/samples.h"
#include "chan_vese/statistics.h"
#include "convert.h"
#include "draw.h"
#include "filter.h"
#include "geodesic/edges.h"
#include "geodesic/iteration.h"
#include "histogram.h"
#include "morph_chan_vese.h"
#include "output.h"
#include "range.h"
#include "region.h"
#include "start.h"
#include "threshold.h"
#include "transpose.h"

/* For passes that yield nothing, or whose totals the host reads. */
SEG_RULE void seg_no_conclusion(const seg_job *job, seg_state *state) {
}

#endif
