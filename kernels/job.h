/* The data that passes share. The host fills a job and the passes; the state lives beside the
 * planes, on the device that computes. */
#ifndef SEG_JOB_H
#define SEG_JOB_H

#include <segment/segment.h>

#include "chan_vese/plan.h"
#include "pass_list.h"

/* A word holds 56 voxels of a row, x = 0 in bit 0. The spare bits take 4 voxels of each neighbour
 * while a tile is worked on, so that 4 stencils in a row need no carry between words. */
typedef uint64_t seg_word;
constexpr int SEG_WORD_VOXELS = 56;
constexpr int SEG_MAX_STAGES = 4;

/* A 3D tile with its margin has SEG_WINDOW_ROWS rows, and any tile at most SEG_WINDOW_WORDS. */
constexpr int SEG_WINDOW_ROWS = 32;
constexpr int SEG_WINDOW_WORDS = 1024;

/* The fast memory of a pass over TEAMS, in 16-bit units. */
constexpr int SEG_TEAM_SHORTS = 23 * 1024;

constexpr int SEG_TALLY_VALUES = 24;
constexpr int SEG_BINS = 256;
constexpr int SEG_TOP_LEVEL = 65535;

/* The part of an image that a job holds. Passes treat its faces as the image's edges, which spoils
 * one voxel a stage. So a job on part of an image holds the model's halo around a core, has that
 * halo refreshed after each iteration, and counts the core alone. */
typedef struct seg_box {
    int32_t image_size[3];
    int32_t origin[3]; /* of the box in the image */
    int32_t size[3];
    int32_t core_begin[3]; /* in the box */
    int32_t core_end[3];
} seg_box;

typedef struct seg_view {
    char *data; /* NULL: absent */
    int64_t stride[3];
    int64_t channel_stride;
    int32_t channels;
    seg_type type;
    const double *weights; /* of the channels; NULL: all 1 */
} seg_view;

/* `count` levels from `first` on, wrapping at the top, so that its complement is one too. */
typedef struct seg_interval {
    uint32_t first;
    uint32_t count;
} seg_interval;

/* What becomes of a voxel on the front: in `joins` it is inside, else in `holds` it stays as it
 * is, else it is outside. */
typedef struct seg_force {
    seg_interval joins;
    seg_interval holds;
} seg_force;

typedef struct seg_moments {
    int64_t count;
    int64_t sum; /* of levels: below 2^46 * 2^16 */
} seg_moments;

/* Sums of a voxel's channels from `low` to `high` map to levels from 0. The step is kept halved
 * because high - low can overflow a double. */
typedef struct seg_scale {
    double low;
    double high;
    double half_step;
} seg_scale;

typedef struct seg_phase_sums {
    int64_t count;
    int64_t guide;     /* of the levels that the model sees */
    int64_t intensity; /* of the image, in the state's scale */
} seg_phase_sums;

typedef struct seg_data_term {
    int32_t mean[SEG_MAX_PHASES];
    int64_t area_cost;
    seg_interval preferred[SEG_MAX_PHASES]; /* from phase 1 on; phase 0 has the rest */
} seg_data_term;

/* How far the check of a list of seeds has got. */
typedef struct seg_seed_check {
    int32_t good_seeds;
    bool has_fault; /* the rest describes the seed after the good ones */
    bool is_in_region;
    double value;
} seg_seed_check;

/* Arrays of two are indexed by the parity of the iteration count, as the planes are. */
typedef struct seg_state {
    seg_scale scale;
    uint32_t histogram_first; /* the levels that the bins cover */
    uint32_t histogram_span;
    uint64_t bins_per_level; /* times 2^32, rounded up: exact for 16-bit levels */
    seg_interval bright;     /* the automatic start's bright side */
    seg_moments region;
    seg_moments inside[2];
    seg_force force[2];
    int64_t flipping;      /* voxels that differ between the two planes */
    int64_t fewest_inside; /* since a voxel last flipped for the first time */
    int64_t most_inside;
    seg_phase_sums phase[SEG_MAX_PHASES]; /* these two are chan-vese's */
    seg_data_term data_term;
    int32_t iteration;
    int32_t first_iteration; /* since the mask was last drawn on */
    int32_t idle_iterations;
    int32_t vacant[2][3]; /* tiles at the low and the high end of each axis: see scope.h */
    seg_seed_check seed_check;
    seg_stop stop; /* once set, iterations do nothing */
    bool force_changed;
    int64_t totals[SEG_TALLY_VALUES]; /* of the last pass that had any */
    int64_t bins[SEG_BINS];
} seg_state;

/* What the geodesic model makes of its edge map. */
typedef struct seg_edge_plan {
    int32_t balloon;      /* its sign */
    double balloon_above; /* it acts where the map is higher */
    double ceiling;       /* the map counts as flat above this */
    double pull_weights[3];
    float slope_weights[3];
} seg_edge_plan;

typedef uint64_t seg_mark; /* see marks.h */

typedef struct seg_job {
    seg_box box;
    int32_t tile_size[3];
    int32_t tiles[3]; /* tiles[0] is also the number of words in a row */
    int32_t margin;   /* rows kept around a tile */
    int32_t planes;   /* of a mask: see labels.h */
    seg_view source;
    seg_view projection; /* the source, with its channels weighted */
    seg_view levels;     /* one channel of 8 or 16 bits with dense rows; may be the source */
    seg_view start_mask;
    seg_view roi_mask;
    seg_view edge_map;
    seg_view field; /* 16 bits that a model makes beside the levels: edges, or breadths */
    seg_view output;
    seg_word *mask[2];
    seg_word *scratch[2];   /* between the sweeps of an iteration that needs several */
    seg_word *region;       /* NULL: everywhere */
    seg_word *flipped;      /* voxels that have ever flipped; NULL for a fixed iteration count */
    seg_word *spare_region; /* becomes the region at the first barrier */
    seg_word *drawn;        /* the start, in one of the masks; NULL if it needs no drawing */
    seg_word *kept;         /* the other mask, if that is part of the start too */
    seg_word *passable;     /* see threshold.h */
    seg_word *pulls;        /* see geodesic/pulls.h */
    uint16_t *owners;       /* NULL unless objects are kept apart */
    seg_mark *marks[2];     /* one a tile */
    void *samples;
    seg_cell_sum *cell_sums; /* a grid for each phase */
    int32_t *offsets;        /* a grid */
    seg_state *state;
    int64_t *slots; /* where GPU blocks leave their tallies */
    int64_t slot_values;
    double lambda_in;
    double lambda_out;
    double range[2]; /* of the sums of channels that a seed may have */
    double clamp[2]; /* of those sums, in place of the robust range; NaN: that end is found */
    bool is_clamped; /* an end is given, so even narrow samples are not the levels */
    int32_t smoothing;
    int32_t pace[3]; /* see pace.h */
    int32_t period;  /* above 1, iterations differ, and it takes so many to move along each axis */
    bool is_seeded;  /* by seeds or a start mask */
    seg_start start;
    seg_foreground foreground;
    seg_border border;
    seg_plan plan;
    seg_edge_plan edges;
} seg_job;

#define SEG_PASS_ID(name, ...) SEG_PASS_##name,
typedef enum seg_pass_id { SEG_PASSES(SEG_PASS_ID) SEG_PASS_COUNT } seg_pass_id;

constexpr int SEG_REACH_ALL = -1;

typedef struct seg_ball {
    seg_bounds bounds;
    int32_t centre[3];
    int32_t label;
    int32_t first_label; /* of the balls that are drawn together */
    double radius;
    double sides[3];
} seg_ball;

/* One step of filter.h. The last of each slope squares it, and may add it to the output. */
typedef struct seg_filter {
    const double *weights; /* from the middle on */
    double sign;           /* of the weights on the low side */
    double alpha;
    int32_t axis;
    int32_t radius;
    bool squares;
    bool adds;
    bool inverts;
} seg_filter;

/* One visit to the box. Each pass uses only some of these. */
typedef struct seg_pass {
    seg_pass_id id;
    int64_t items;
    int32_t row_period; /* above 1, only one row in so many is looked at */
    int32_t lag;        /* between the taps that measure the noise */
    int32_t iteration;
    int32_t first_stage;
    int32_t stages;
    int32_t reach;    /* how many tiles away a change wakes a tile */
    bool partial;     /* more sweeps of this iteration follow, so there is nothing to conclude */
    int32_t polarity; /* of the output: see phases.h */
    const seg_state *state; /* for tiles: the job's, or a GPU block's copy that is ahead of it */
    const seg_word *last;   /* the mask before this iteration */
    const seg_word *from;
    seg_word *to;
    const seg_mark *marks_from;
    seg_mark *marks_to;
    seg_ball ball;
    seg_filter filter;
    int32_t near_axis; /* see transpose.h */
} seg_pass;

/* Iterations from `first` to before `end`, which sweeps.h turns into passes. */
typedef struct seg_iterations {
    seg_pass_id id;
    int32_t first;
    int32_t end;
    int32_t stages;     /* of each */
    int32_t skips_from; /* earlier ones visit every tile */
} seg_iterations;

#endif
