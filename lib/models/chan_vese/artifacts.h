/* Finds voxels at an end of the range that would decide the statistics, but are not what the image
 * is of: padding, overlays, saturated patches, debris and cosmic rays. */
#ifndef SEG_ARTIFACTS_H
#define SEG_ARTIFACTS_H

#include "survey.h"

/* In the order of falling certainty. */
typedef enum seg_artifact_kind {
    SEG_ARTIFACT_NONE,
    SEG_ARTIFACT_STRAYS,  /* a few voxels far beyond all others */
    SEG_ARTIFACT_OVERLAY, /* a small plateau with a sharp edge: a scale bar and its text */
    SEG_ARTIFACT_DEBRIS,  /* a small class far beyond a much larger class of objects */
    SEG_ARTIFACT_CONSTANT /* one value, apart from all others */
} seg_artifact_kind;

/* What is excluded at the low or the high end. */
typedef struct seg_exclusion {
    seg_artifact_kind kind; /* the highest that was found */
    int64_t voxel_count;
    bool is_padding;     /* a constant that lies along the image's border */
    bool is_surrounding; /* padding along most of it */
} seg_exclusion;

enum { SEG_MAX_STRAY_VOXELS = 16 };

/* `survey` has begun on the whole range. While its histogram shows an artifact of up to that end's
 * `max_kinds`, this begins it again on a range that excludes that. */
seg_status seg_exclude_artifacts(seg_context *context, const seg_artifact_kind max_kinds[2],
                                 seg_survey *survey, seg_exclusion exclusions[2]);

/* Whether the finished survey, whose split is `split`, shows that an image remains without the
 * excluded voxels. Otherwise they were its object or its background. */
bool seg_confirm_exclusions(const seg_exclusion exclusions[2], const seg_survey *survey,
                            const seg_split *split);

/* Lowers `max_kinds` below the exclusions that were not confirmed. If the image is noisy, a narrow
 * margin is kept while the other end is tried without its exclusion. */
void seg_reject_exclusions(const seg_exclusion exclusions[2], const seg_survey *survey,
                           seg_artifact_kind max_kinds[2]);

/* Gives the excluded voxels levels, once the plan has its means. Padding becomes background, and
 * the others join the phase that is nearest to their end. */
seg_status seg_fill_excluded(seg_context *context, const seg_exclusion exclusions[2]);

#endif
