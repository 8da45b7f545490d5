#include "noise.h"

#include "chan_vese/samples.h"
#include "chan_vese/statistics.h"
#include "context.h"
#include "smoothing.h"

/* The first estimate reads every row of a small image. The others read about SAMPLED_VOXELS. */
enum { MAX_FULLY_READ_VOXELS = 1 << 22, LARGE_IMAGE_ROW_PERIOD = 7, SAMPLED_VOXELS = 1 << 15 };

/* Fewer responses than this do not tell noise from a pattern. */
enum { MIN_RESPONSE_COUNT = 900 };

static int64_t count_image_voxels(const seg_box *box) {
    return (int64_t)box->image_size[0] * box->image_size[1] * box->image_size[2];
}

/* It is odd, so that it does not resonate with JPEG's blocks. */
static int select_row_period(const seg_context *context, int sampled_voxels) {
    const seg_bounds *bounds = &context->run.job.plan.bounds;
    const int64_t period = seg_bounds_voxels(bounds) / sampled_voxels;
    const int64_t max_period = ((int64_t)bounds->size[1] + bounds->size[2]) / 16;
    return (int)(period < max_period ? period : max_period) | 1;
}

/* The standard deviation of white noise with the same mean response, or 0 if there are fewer than
 * `min_count` responses. */
static seg_status measure_response(seg_context *context, int lag, int row_period, int min_count,
                                   double *response) {
    seg_run *run = &context->run;
    const seg_pass pass = {.id = SEG_PASS_noise, .row_period = row_period, .lag = lag};
    SEG_TRY(run->backend->run(context, &run->job, &pass));
    SEG_TRY(seg_read_state(context));
    const int64_t *totals = run->state.totals;
    bool is_axis_used[3];
    const double norm = seg_noise_axes(&run->job.box, is_axis_used) == 2 ? 6 : sqrt(6);
    *response = totals[SEG_NOISE_COUNT] < min_count
                    ? 0
                    : sqrt(M_PI / 2) / norm * (double)totals[SEG_NOISE_SUM] /
                          (double)totals[SEG_NOISE_COUNT];
    return SEG_OK;
}

static seg_status sample_response(seg_context *context, int lag, double *response) {
    /* Neighbors' responses are alike at long lags, so those need more of them. */
    const int sampled_voxels = lag == 1 ? SAMPLED_VOXELS / 4 : SAMPLED_VOXELS;
    return measure_response(context, lag, select_row_period(context, sampled_voxels),
                            MIN_RESPONSE_COUNT, response);
}

seg_status seg_measure_white_noise(seg_context *context, seg_survey *survey) {
    const bool is_large = count_image_voxels(&context->run.job.box) > MAX_FULLY_READ_VOXELS;
    return measure_response(context, SEG_NOISE_LAG, is_large ? LARGE_IMAGE_ROW_PERIOD : 1, 1,
                            &survey->noise);
}

void seg_discount_clean_pattern(seg_survey *survey) {
    const seg_split split = seg_find_split(&survey->histogram, 2, 0);
    const double within = seg_get_within_stddev(&split);
    survey->noise = within < survey->noise / 8 ? within : survey->noise;
}

typedef struct variation {
    double step_fraction;     /* of the voxels that differ from their predecessor along x */
    bool has_isolated_voxels; /* which masks and thin lines have not, in any number */
} variation;

static seg_status measure_variation(seg_context *context, int sampled_voxels, variation *result) {
    seg_run *run = &context->run;
    const seg_pass pass = {.id = SEG_PASS_count_steps,
                           .row_period = select_row_period(context, sampled_voxels)};
    SEG_TRY(run->backend->run(context, &run->job, &pass));
    SEG_TRY(seg_read_state(context));
    const int64_t *totals = run->state.totals;
    result->step_fraction =
        (double)totals[SEG_STEP_COUNT] / fmax((double)totals[SEG_PAIR_COUNT], 1);
    result->has_isolated_voxels = totals[SEG_ISOLATED_COUNT] >= 8 &&
                                  16 * totals[SEG_ISOLATED_COUNT] >= totals[SEG_STEP_COUNT];
    return SEG_OK;
}

seg_status seg_detect_noise(seg_context *context, bool *is_noisy) {
    variation measured;
    SEG_TRY(measure_variation(context, SAMPLED_VOXELS / 4, &measured));
    *is_noisy = measured.has_isolated_voxels || measured.step_fraction >= 0.1;
    return SEG_OK;
}

/* Noise below the quantization step shows as isolated voxels. If those are too dense to be
 * isolated, it shows as the same response at the lags 1 and 2. */
static seg_status detect_quantized_noise(seg_context *context, const seg_survey *survey,
                                         bool *is_noisy) {
    variation measured;
    SEG_TRY(measure_variation(context, 2 * SAMPLED_VOXELS, &measured));
    *is_noisy = measured.has_isolated_voxels;
    if (*is_noisy || survey->noise < survey->quantization_step / 5)
        return SEG_OK;
    double response = 0;
    SEG_TRY(sample_response(context, 1, &response));
    *is_noisy = fabs(response - survey->noise) <= 0.15 * survey->noise;
    return SEG_OK;
}

bool seg_is_gaussian(const seg_histogram *histogram) {
    const seg_split all = seg_find_split(histogram, 1, 0);
    const double total = seg_histogram_total(histogram);
    double skewness = 0;
    double excess_kurtosis = -3;
    for (int bin = 0; bin < histogram->bins; bin++) {
        const double z = (histogram->value[bin] - all.mean[0]) / all.spread[0];
        skewness += histogram->count[bin] / total * z * z * z;
        excess_kurtosis += histogram->count[bin] / total * z * z * z * z;
    }
    /* The skewness's standard error, where 20 correlated voxels count as one. That of the kurtosis
     * is twice this. Two phases lower the kurtosis, and JPEG and interpolation raise it. */
    const double error = sqrt(6 * 20 / total);
    return fabs(skewness) < 0.15 + 3 * error && excess_kurtosis > -0.15 - 4 * error &&
           excess_kurtosis < 3;
}

/* The most noise that the histogram allows. Gaussian noise alone leaves 0.6 of its deviation within
 * the two phases. Unless that is what the histogram shows, its peak is a bound too. */
static double get_max_noise(const seg_histogram *histogram, const seg_split *split) {
    const double within = seg_get_within_stddev(split);
    return seg_is_gaussian(histogram)
               ? within / 0.5
               : fmin(within / 0.55, seg_get_peak_stddev(histogram, 0, histogram->bins, 0.25));
}

/* Responses at the lags 1, 2, 4, 8 and 16. */
enum { LAG_COUNT = 5, WHITE_LAG_INDEX = 1 };

/* The response to noise stops growing once the lag exceeds its correlation length, while that to
 * objects grows on. Sets `*plateau` to the index from which the responses are level, or to 0. */
static seg_status find_plateau(seg_context *context, double max_noise, double responses[LAG_COUNT],
                               int *plateau) {
    /* From lag 4 to 8, the commonest grain still grows a little. */
    static const double TOLERANCES[LAG_COUNT - 1] = {0, 0.1, 0.2, 0.1};
    const double voxel_count = (double)seg_bounds_voxels(&context->run.job.plan.bounds);
    const double sampling_error = 5 / sqrt(voxel_count);
    *plateau = 0;
    for (int i = WHITE_LAG_INDEX; i + 1 < LAG_COUNT && *plateau == 0; i++) {
        if (responses[i] == 0 || responses[i] > max_noise)
            break;
        SEG_TRY(sample_response(context, 2 << i, &responses[i + 1]));
        *plateau =
            fabs(responses[i + 1] / responses[i] - 1) <= TOLERANCES[i] + sampling_error ? i : 0;
    }
    return SEG_OK;
}

/* The least Gaussian blur of white noise, in tenths of a voxel, that lowers the responses before
 * the plateau as far as they were measured. */
static double fit_correlation_width(const double responses[LAG_COUNT], int plateau) {
    int tenths = 0;
    for (int i = 0; i < plateau; i++) {
        const double ratio = 1.15 * responses[i] / responses[plateau] + 0.02;
        while (tenths < 30 &&
               (tenths > 0 ? seg_get_lag_response(tenths / 10.0, 1 << i) : 1) > ratio)
            tenths++;
    }
    return tenths / 10.0;
}

static seg_status detect_correlated_noise(seg_context *context, const seg_split *split,
                                          seg_survey *survey) {
    const double max_noise = get_max_noise(&survey->histogram, split);
    /* Below a tenth of the contrast, no noise asks for smoothing. */
    if (max_noise <= split->contrast / 10)
        return SEG_OK;
    double responses[LAG_COUNT] = {[WHITE_LAG_INDEX] = survey->noise};
    const bool may_be_white = max_noise < 1.5 * survey->noise;
    if (may_be_white) {
        SEG_TRY(sample_response(context, 1, &responses[0]));
        if (responses[0] >= 0.85 * survey->noise)
            return SEG_OK;
    }
    int plateau = 0;
    SEG_TRY(find_plateau(context, max_noise, responses, &plateau));
    survey->has_noise_plateau = plateau > 0;
    /* Small objects in coarse grain leave no plateau. If the phases overlap about as much as those
     * of noise alone, smoothing is worth a trial. */
    if (plateau == 0 && seg_get_overlap(split) >= 0.34 && responses[4] > 0 &&
        responses[4] <= 1.3 * responses[3])
        plateau = 3;
    if (plateau > 0 && !may_be_white)
        SEG_TRY(sample_response(context, 1, &responses[0]));
    if (plateau > 0 && responses[0] > 0) {
        survey->noise = responses[plateau];
        survey->correlation_width = fit_correlation_width(responses, plateau);
    }
    return SEG_OK;
}

seg_status seg_refine_noise(seg_context *context, seg_survey *survey) {
    const seg_split split = seg_find_split(&survey->histogram, 2, 0);
    const double step = survey->quantization_step;
    bool is_quantized_noise = false;
    if (survey->noise < 0.55 * step && split.contrast < 8 * step)
        SEG_TRY(detect_quantized_noise(context, survey, &is_quantized_noise));
    if (is_quantized_noise) {
        survey->noise = fmax(survey->noise, step / 2);
        return SEG_OK;
    }
    seg_discount_clean_pattern(survey);
    return detect_correlated_noise(context, &split, survey);
}
