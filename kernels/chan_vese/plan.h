/* What the host has decided for a chan-vese job. It fills this in while the set-up passes run. */
#ifndef SEG_PLAN_H
#define SEG_PLAN_H

#include <segment/segment.h>

/* The model works on a guide: the image as levels from 1 up, smoothed and evenly lit. Level 0 marks
 * a voxel outside the region. */
constexpr int SEG_NO_LEVEL = 0;
constexpr int SEG_MAX_BLUR_RADIUS = 16;
constexpr int SEG_BLUR_CENTRE = 256;

/* A voxel of the guide depends on those within the widest blur, and on a speck's neighbours. */
constexpr int SEG_GUIDE_HALO = SEG_MAX_BLUR_RADIUS + 1;

/* The weights of a voxel's neighbours sum to 2^9 along an axis, and so to 2^27. */
constexpr int SEG_AXIS_VOTES = 512;
constexpr int SEG_ALL_VOTES = 1 << 27;

constexpr int SEG_SHADING_DEGREE = 4;
constexpr int SEG_MAX_SHADING_TERMS = 35;

typedef struct seg_blur {
    int32_t radius;
    int32_t weight[SEG_MAX_BLUR_RADIUS + 1]; /* by distance */
    int32_t beyond[SEG_MAX_BLUR_RADIUS + 1]; /* the sum of the weights further out on one side */
} seg_blur;

typedef struct seg_guide_plan {
    double low; /* values from `low` to `high` become the levels */
    double high;
    double levels_per_half; /* per half a unit, because high - low can overflow */
    bool selects;           /* a value first becomes 1 if it is in the job's range, and else 0 */
    /* 1 and SEG_TOP_LEVEL if those ends' voxels get no level, as NaN gets none; otherwise 0. */
    int32_t excluded_level[2];
    seg_blur blur[3];
    int32_t speck;    /* a voxel this far beyond all its neighbours is an outlier */
    int32_t reach;    /* a voxel is averaged only with those this near its level */
    int32_t block[3]; /* the voxels that a team takes at once; a whole number of strips wide */
} seg_guide_plan;

/* A part of the image, in the image's coordinates. */
typedef struct seg_bounds {
    int32_t begin[3];
    int32_t size[3];
} seg_bounds;

/* A polynomial in coordinates that run from -1 to 1 across the region's bounds. */
typedef struct seg_shading {
    int32_t terms;
    uint8_t power[SEG_MAX_SHADING_TERMS][3];
    double coefficient[SEG_MAX_SHADING_TERMS];
} seg_shading;

/* Cells are anchored at the image's origin, and a box holds those around it. */
typedef struct seg_grid {
    int32_t side[3];
    int32_t cells[3];
    int32_t first[3]; /* of those that are held */
    int32_t held[3];
} seg_grid;

/* At most 128 voxels of a cell are looked at. Each adds its level and SEG_ONE_LOOK. */
typedef uint32_t seg_cell_sum;
constexpr int SEG_ONE_LOOK = 1 << 24;

typedef struct seg_plan {
    seg_bounds bounds;
    int64_t range_so_far[4]; /* the totals of range.h */
    seg_guide_plan guide;
    int32_t histogram_centre;
    bool has_symmetric_samples; /* see samples.h */
    int32_t fill_level[2];      /* these two: see exclusion.h */
    int32_t isolated_fill_level[2];
    seg_shading shading;
    seg_grid grid;
    int32_t phases;
    int32_t contrast; /* the least step between the first means */
    int32_t first_mean[SEG_MAX_PHASES];
    int32_t mean_step;     /* means are multiples of this; 0: they never change */
    int32_t mean_leeway;   /* how far they may go from the first; a multiple of the step */
    double balance;        /* where the dividing level lies, from phase 0's mean to phase 1's */
    int32_t side_votes[3]; /* of each of the two neighbours along an axis */
    int32_t votes[8];      /* their products, for each kind of place: see length_term.h */
    int64_t length_weight; /* in squared levels, below 2^32 */
    uint8_t label[SEG_MAX_PHASES]; /* what the output calls each phase */
} seg_plan;

#endif
