#include "gaussian.h"

#include "filter.h"
#include "image.h"

/* e^-x, from a series: libm's last digit differs between machines. */
static double decay(double x) {
    static const double LN2_HIGH = 0x1.62e42feep-1;
    static const double LN2_LOW = 0x1.a39ef35793c76p-33;
    const int halvings = (int)(x / LN2_HIGH + 0.5);
    const double rest = halvings * LN2_HIGH - x + halvings * LN2_LOW;
    double sum = 1;
    for (int term = 14; term > 0; term--)
        sum = 1 + rest / term * sum;
    return ldexp(sum, -halvings);
}

int32_t seg_gaussian_radius(double sigma) {
    return (int32_t)floor(4 * sigma + 0.5);
}

void seg_gaussian_weights(double sigma, double *weights) {
    const int count = seg_gaussian_radius(sigma) + 1;
    double sum = 0;
    weights[0] = 1;
    for (int d = count - 1; d > 0; d--) {
        weights[d] = decay(0.5 / (sigma * sigma) * (d * d));
        sum += 2 * weights[d];
    }
    for (int d = 0; d < count; d++) {
        weights[d] /= 1 + sum;
        weights[count + d] = d > 0 ? d * (1 / (sigma * sigma)) * weights[d] : 0;
    }
}

seg_status seg_queue_filter(seg_context *context, const seg_backend *backend, const int64_t size[3],
                            seg_view source, seg_view output, const seg_filter *filter) {
    const seg_job job = seg_copying_job(size, source, output);
    const seg_pass pass = {
        .id = SEG_PASS_filter, .items = seg_filter_items(&job, filter->axis), .filter = *filter};
    SEG_TRY(seg_poll_interrupt(context));
    return backend->run(context, &job, &pass);
}
