#include "smoothing.h"

#include "platform.h"

/* libm's exp differs between systems. This is (1 + x / 1024)^-1024. */
static double decay(double x) {
    double power = 1 / (1 + x / 1024);
    for (int i = 0; i < 10; i++)
        power *= power;
    return power;
}

void seg_plan_blur(const seg_box *box, const double sides[3], double smoothing, seg_blur blur[3]) {
    for (int axis = 0; axis < 3; axis++) {
        const double sigma = smoothing / sides[axis];
        const int most = sigma > 0 ? seg_min(SEG_MAX_BLUR_RADIUS, box->image_size[axis] - 1) : 0;
        blur[axis] = (seg_blur){.weight = {SEG_BLUR_CENTRE}};
        for (int distance = 1; distance <= most; distance++) {
            const double weight =
                round(SEG_BLUR_CENTRE * decay(distance * distance / (2 * sigma * sigma)));
            if (weight < 3) /* about three standard deviations out */
                break;
            blur[axis].radius = distance;
            blur[axis].weight[distance] = (int32_t)weight;
            for (int nearer = 0; nearer < distance; nearer++)
                blur[axis].beyond[nearer] += (int32_t)weight;
        }
    }
}

double seg_noise_gain(const seg_blur blur[3]) {
    double variance = 1;
    for (int axis = 0; axis < 3; axis++) {
        double sum = 0;
        double squares = 0;
        for (int distance = -blur[axis].radius; distance <= blur[axis].radius; distance++) {
            const double weight = blur[axis].weight[abs(distance)];
            sum += weight;
            squares += weight * weight;
        }
        variance *= squares / (sum * sum);
    }
    return sqrt(variance);
}

static double get_white_gain(const seg_box *box, const double sides[3], double smoothing) {
    seg_blur blur[3];
    seg_plan_blur(box, sides, smoothing, blur);
    return seg_noise_gain(blur);
}

double seg_get_correlated_gain(const seg_box *box, const double sides[3], double correlation_width,
                               double smoothing) {
    if (correlation_width == 0)
        return get_white_gain(box, sides, smoothing);
    const double total = sqrt(smoothing * smoothing + correlation_width * correlation_width);
    return get_white_gain(box, sides, total) / get_white_gain(box, sides, correlation_width);
}

/* The variance of [1 -2 1] along one axis, over that for white noise. Two axes square it. */
double seg_get_lag_response(double correlation_width, int lag) {
    const double exponent = lag * lag / (4 * correlation_width * correlation_width);
    return (6 - 8 * decay(exponent) + 2 * decay(4 * exponent)) / 6;
}

double seg_smoothing_for_gain(const seg_box *box, const double sides[3], double correlation_width,
                              double gain) {
    int least = (int)(SEG_LEAST_SMOOTHING * 100);
    int most = (int)(SEG_MOST_SMOOTHING * 100);
    while (least < most) {
        const int middle = (least + most) / 2;
        if (seg_get_correlated_gain(box, sides, correlation_width, middle / 100.0) <= gain)
            most = middle;
        else
            least = middle + 1;
    }
    return least / 100.0;
}

double seg_wanted_gain(double noise_ratio, double share) {
    /* Blur costs detail, so noisier images are left with somewhat more noise. */
    const double for_edges = 0.15 * sqrt(sqrt(noise_ratio));
    /* Noise must also cross half the contrast far less often than the rarest phase occurs. A
     * Gaussian's tail falls by half for each 2 ln 2 in the square of its argument. */
    int halvings = 0;
    (void)frexp(5 / share, &halvings);
    const double for_rarity = 0.5 / sqrt(1.386 * halvings);
    return noise_ratio > 0 ? fmin(for_edges, for_rarity) / noise_ratio : 1;
}

/* A face between two voxels costs in proportion to its area, which per voxel is 1 / side. The
 * weight stays below the square of the contrast, so that a voxel at another phase's mean can always
 * change over, even against all of its neighbours. */
void seg_plan_length_term(const double sides[3], double smoothing, seg_plan *plan) {
    for (int axis = 0; axis < 3; axis++)
        plan->side_votes[axis] = (int32_t)round(SEG_AXIS_VOTES / 4.0 / sides[axis]);
    for (int kind = 0; kind < 8; kind++) {
        plan->votes[kind] = 1;
        for (int axis = 0; axis < 3; axis++)
            plan->votes[kind] *= kind >> axis & 1 ? plan->side_votes[axis]
                                                  : SEG_AXIS_VOTES - 2 * plan->side_votes[axis];
    }
    const double strength = smoothing * smoothing / (smoothing * smoothing + 0.1);
    plan->length_weight = (int64_t)(strength * plan->contrast * plan->contrast);
}
