/* Where brightness varies more than color, as between leaves and soil, k-means divides light from
 * shadow. Fisher's discriminant finds the direction that ignores such variation. */
#ifndef SEG_DISCRIMINANT_H
#define SEG_DISCRIMINANT_H

typedef struct seg_color_samples {
    const double *values; /* of the first sample's channels, within -1..1 */
    int stride;           /* from one sample to the next */
    int count;
    int channel_count;
} seg_color_samples;

/* If two phases are far more distinct along another direction than along `weights`, this sets
 * `weights` to that, pointing to the brighter phase, and returns true. */
bool seg_find_discriminant(const seg_color_samples *samples, double *weights);

#endif
