/* A sample is taken to be a polynomial plus its phase's level. Fitting both at once keeps a large
 * object out of the polynomial. Phases and fit are found in turns, starting from each of the
 * polynomials of degree 0, 1, 2 and 4 that fit best alone. */
#include "shading.h"

#include "chan_vese/flatten.h"
#include "chan_vese/samples.h"
#include "split.h"

enum { SAMPLES_PER_TERM = 24, ROUNDS = 5, SPLIT_BINS = 64, BLOCK = 64, LANES = 4 };
enum { MAX_UNKNOWNS = SEG_MAX_SHADING_TERMS + SEG_MAX_PHASES };

/* A shading counts if at most this share of the variance within the phases is left. */
static const double MOST_LEFT = 0.6;

typedef struct scatter {
    int count;
    float at[3][SEG_MAX_GUIDE_SAMPLES];
    uint16_t level[SEG_MAX_GUIDE_SAMPLES];
    uint8_t phase[SEG_MAX_GUIDE_SAMPLES];
    float rest[SEG_MAX_GUIDE_SAMPLES]; /* the level without the shading */
} scatter;

/* Normal equations, as the lower triangle. The polynomial's unknowns come first. */
typedef struct equations {
    double matrix[MAX_UNKNOWNS][MAX_UNKNOWNS];
    double right[MAX_UNKNOWNS];
} equations;

int seg_guide_sample_count(const seg_bounds *bounds) {
    const int max_count = seg_is_volume(bounds) ? SEG_MAX_GUIDE_SAMPLES : SEG_MAX_GUIDE_SAMPLES / 2;
    return seg_bounds_voxels(bounds) < max_count ? (int)seg_bounds_voxels(bounds) : max_count;
}

int seg_median_level(const uint16_t *samples, int count) {
    int present = 0;
    for (int i = 0; i < count; i++)
        present += samples[i] != SEG_NO_LEVEL;
    int median = 0;
    for (int bit = 1 << 15; bit > 0; bit >>= 1) {
        int above = 0;
        for (int i = 0; i < count; i++)
            above += samples[i] >= (median | bit);
        median |= 2 * above >= present ? bit : 0;
    }
    return median;
}

static void collect(const seg_plan *plan, const uint16_t *samples, scatter *points) {
    const seg_bounds *bounds = &plan->bounds;
    const int count = seg_guide_sample_count(bounds);
    for (int i = 0; i < count; i++) {
        int position[3];
        seg_sample_position(plan, i, count, position);
        for (int axis = 0; axis < 3; axis++)
            points->at[axis][points->count] = seg_across_bounds(bounds, axis, position[axis]);
        points->level[points->count] = samples[i];
        points->rest[points->count] = samples[i];
        points->count += samples[i] != SEG_NO_LEVEL;
    }
}

/* All terms up to the highest degree that the samples support. The first is the constant. An axis
 * of few voxels gets a low power, since its objects could not be told from shading. */
static void choose_terms(const seg_bounds *bounds, int samples, seg_shading *shading) {
    *shading = (seg_shading){};
    for (int degree = 0; degree <= SEG_SHADING_DEGREE; degree++) {
        int terms = shading->terms;
        for (int z = 0; z <= degree; z++)
            for (int y = 0; y + z <= degree; y++) {
                const uint8_t power[3] = {(uint8_t)(degree - y - z), (uint8_t)y, (uint8_t)z};
                if (8 * power[0] <= bounds->size[0] && 8 * power[1] <= bounds->size[1] &&
                    8 * power[2] <= bounds->size[2])
                    memcpy(shading->power[terms++], power, sizeof power);
            }
        if (terms * SAMPLES_PER_TERM > samples)
            return;
        shading->terms = terms;
    }
}

/* The terms' values at BLOCK samples from `first` on, and 0 past the last. Returns how many exist.
 */
static int block_of_terms(const scatter *points, const seg_shading *shading, int first,
                          float values[][BLOCK]) {
    const int count = seg_min(points->count - first, BLOCK);
    const float *const at[3] = {points->at[0] + first, points->at[1] + first,
                                points->at[2] + first};
    for (int term = 0; term < shading->terms; term++) {
        seg_shading_term(shading->power[term], at, BLOCK, values[term]);
        for (int i = count; i < BLOCK; i++)
            values[term][i] = 0;
    }
    return count;
}

/* In lanes, so that it vectorises without the compiler reordering anything. */
static double dot(const float a[BLOCK], const float b[BLOCK]) {
    double sums[LANES] = {};
    for (int i = 0; i < BLOCK; i += LANES)
        for (int lane = 0; lane < LANES; lane++)
            sums[lane] += (double)a[i + lane] * b[i + lane];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* Fills the rows from `begin` to `end`. A phase's column is 1 at its samples. */
static void add_rows(const scatter *points, const seg_shading *shading, int begin, int end,
                     equations *system) {
    for (int first = 0; first < points->count; first += BLOCK) {
        float columns[MAX_UNKNOWNS][BLOCK];
        float levels[BLOCK] = {};
        const int count = block_of_terms(points, shading, first, columns);
        for (int i = 0; i < count; i++)
            levels[i] = points->level[first + i];
        for (int row = shading->terms; row < end; row++)
            for (int i = 0; i < BLOCK; i++)
                columns[row][i] =
                    (float)(i < count && points->phase[first + i] == row - shading->terms + 1);
        for (int row = begin; row < end; row++) {
            for (int column = 0; column <= row; column++)
                system->matrix[row][column] += dot(columns[row], columns[column]);
            system->right[row] += dot(columns[row], levels);
        }
    }
}

/* Gaussian elimination. An unknown that the others already explain stays 0. */
static void solve(equations *system, int unknowns, seg_shading *shading) {
    double (*matrix)[MAX_UNKNOWNS] = system->matrix;
    const double negligible = matrix[0][0] * 1e-7;
    for (int pivot = 0; pivot < unknowns; pivot++)
        for (int row = pivot + 1; row < unknowns && matrix[pivot][pivot] > negligible; row++) {
            const double factor = matrix[row][pivot] / matrix[pivot][pivot];
            for (int column = pivot + 1; column <= row; column++)
                matrix[row][column] -= factor * matrix[column][pivot];
            system->right[row] -= factor * system->right[pivot];
        }
    double solution[MAX_UNKNOWNS] = {};
    for (int row = seg_clamp(unknowns, 0, MAX_UNKNOWNS) - 1; row >= 0; row--) {
        double sum = system->right[row];
        for (int later = row + 1; later < unknowns; later++)
            sum -= matrix[later][row] * solution[later];
        solution[row] = matrix[row][row] > negligible ? sum / matrix[row][row] : 0;
    }
    memcpy(shading->coefficient, solution, (size_t)shading->terms * sizeof *solution);
}

/* Also sets the constant so that the shading's mean is 0. */
static void remove_shading(scatter *points, seg_shading *shading) {
    double sum = 0;
    for (int first = 0; first < points->count; first += BLOCK) {
        float values[SEG_MAX_SHADING_TERMS][BLOCK];
        float light[BLOCK] = {};
        const int count = block_of_terms(points, shading, first, values);
        for (int term = 0; term < shading->terms; term++)
            for (int i = 0; i < BLOCK; i++)
                light[i] += (float)shading->coefficient[term] * values[term][i];
        for (int i = 0; i < count; i++) {
            points->rest[first + i] = (float)points->level[first + i] - light[i];
            sum += light[i];
        }
    }
    const float mean = (float)(sum / points->count);
    shading->coefficient[0] -= mean;
    for (int i = 0; i < points->count; i++)
        points->rest[i] += mean;
}

/* Sorts the samples into phases, and returns the sum of squares within those. */
static double sort_into_phases(scatter *points, int phases) {
    float low = INFINITY;
    float high = -INFINITY;
    for (int i = 0; i < points->count; i++) {
        low = points->rest[i] < low ? points->rest[i] : low;
        high = points->rest[i] > high ? points->rest[i] : high;
    }
    double counts[SPLIT_BINS] = {};
    double sums[SPLIT_BINS] = {};
    for (int i = 0; i < points->count; i++) {
        const int bin = (int)((points->rest[i] - low) * ((SPLIT_BINS - 1) / (high - low + 1)));
        counts[bin]++;
        sums[bin] += points->rest[i];
    }
    seg_histogram histogram = {};
    for (int bin = 0; bin < SPLIT_BINS; bin++)
        seg_add_bin(&histogram, counts[bin], sums[bin] / counts[bin]);
    const seg_split split = seg_find_split(&histogram, phases, 0);
    double squares = 0;
    for (int i = 0; i < points->count; i++) {
        int phase = 0;
        for (int next = 1; next < split.phases; next++)
            phase += 2 * points->rest[i] > split.mean[next - 1] + split.mean[next];
        points->phase[i] = (uint8_t)phase;
        squares += (points->rest[i] - split.mean[phase]) * (points->rest[i] - split.mean[phase]);
    }
    return squares;
}

/* Goes on from the shading as it stands while that pays. Returns the sum of squares. */
static double refine(scatter *points, const equations *polynomial, int phases,
                     seg_shading *shading) {
    double squares = sort_into_phases(points, phases);
    for (int round = 0; round < ROUNDS; round++) {
        equations system = *polynomial;
        add_rows(points, shading, shading->terms, shading->terms + phases - 1, &system);
        solve(&system, shading->terms + phases - 1, shading);
        remove_shading(points, shading);
        const double before = squares;
        squares = sort_into_phases(points, phases);
        if (squares > 0.97 * before)
            break;
    }
    return squares;
}

/* Of the shading that was last removed. */
static double span_of(const scatter *points) {
    float low = 0;
    float high = 0;
    for (int i = 0; i < points->count; i++) {
        const float light = (float)points->level[i] - points->rest[i];
        low = light < low ? light : low;
        high = light > high ? light : high;
    }
    return high - low;
}

static void store_corrected_levels(const scatter *points, int sample_count, uint16_t *samples) {
    for (int i = 0, point = 0; i < sample_count; i++)
        if (samples[i] != SEG_NO_LEVEL)
            samples[i] =
                (uint16_t)seg_clamp(seg_offset_of(points->rest[point++]), 1, SEG_TOP_LEVEL);
}

/* libm's log differs between systems. This is within 0.005 of log2. */
static double approximate_log2(double value) {
    int exponent = 0;
    const double fraction = 2 * frexp(value, &exponent) - 1;
    return exponent - 1 + fraction * (1.346 - 0.346 * fraction);
}

/* The entropy of the samples' histogram, times their count and but for a constant. Unlike the
 * variance within the phases, it rises if a fit puts ripples into a flat background. */
static double measure_entropy(const scatter *points, double bin_width) {
    enum { BIN_COUNT = 256 };
    float low = INFINITY;
    for (int i = 0; i < points->count; i++)
        low = points->rest[i] < low ? points->rest[i] : low;
    /* A sample is shared between two bins, so that their edges do not matter. */
    double counts[BIN_COUNT + 1] = {};
    for (int i = 0; i < points->count; i++) {
        const double position = fmin((points->rest[i] - low) / bin_width, BIN_COUNT - 1);
        const int bin = (int)position;
        counts[bin] += 1 - (position - bin);
        counts[bin + 1] += position - bin;
    }
    double entropy = 0;
    for (int bin = 0; bin <= BIN_COUNT; bin++)
        entropy -= counts[bin] > 0 ? counts[bin] * approximate_log2(counts[bin]) : 0;
    return entropy;
}

static int terms_up_to(const seg_shading *shading, int degree) {
    int terms = 0;
    for (int term = 0; term < shading->terms; term++)
        terms +=
            shading->power[term][0] + shading->power[term][1] + shading->power[term][2] <= degree;
    return terms;
}

/* What is left of a shading without the quadratic that fits it best. */
static seg_shading beyond_quadratic(const equations *polynomial, const seg_shading *shading) {
    equations system = *polynomial;
    for (int row = 0; row < shading->terms; row++) {
        system.right[row] = 0;
        for (int term = 0; term < shading->terms; term++)
            system.right[row] += shading->coefficient[term] *
                                 (term < row ? system.matrix[row][term] : system.matrix[term][row]);
    }
    seg_shading rest = *shading;
    solve(&system, terms_up_to(shading, 2), &rest);
    for (int term = 0; term < shading->terms; term++)
        rest.coefficient[term] = shading->coefficient[term] - rest.coefficient[term];
    return rest;
}

/* The terms up to `degree` that fit best without any phases. Takes them out of the samples. */
static seg_shading fit_alone(scatter *points, const equations *polynomial, seg_shading shading,
                             int degree) {
    equations system = *polynomial;
    solve(&system, terms_up_to(&shading, degree), &shading);
    remove_shading(points, &shading);
    return shading;
}

/* Sets `shading` to the best fit with its terms, and returns that fit's sum of squares. */
static double fit(scatter *points, const equations *polynomial, int phases, int last_degree,
                  seg_shading *shading) {
    double least = INFINITY;
    for (int degree = 0; degree <= last_degree; degree += degree < 2 ? 1 : 2) {
        seg_shading tried = fit_alone(points, polynomial, *shading, degree);
        const double squares = refine(points, polynomial, phases, &tried);
        *shading = squares < least ? tried : *shading;
        least = fmin(squares, least);
    }
    return least;
}

void seg_fit_shading(const seg_plan *plan, uint16_t *samples, int phases, double quantization_step,
                     seg_lighting *lighting) {
    const seg_bounds *bounds = &plan->bounds;
    scatter points = {};
    seg_shading best;
    collect(plan, samples, &points);
    choose_terms(bounds, points.count, &best);
    if (best.terms < 2)
        return;
    equations polynomial = {{{0}}, {0}};
    seg_shading quadratic = best;
    quadratic.terms = terms_up_to(&best, 2);
    add_rows(&points, &quadratic, 0, quadratic.terms, &polynomial);
    const double total = sort_into_phases(&points, 1);
    const double unshaded = sort_into_phases(&points, phases);
    const double bin_width = fmax(sqrt(total / points.count) / 16, fmax(quantization_step, 1));
    fit_alone(&points, &polynomial, quadratic, 2);
    /* Most images end here, cheaply: a quadratic does not go even half the way. */
    const double half_way = unshaded * (1 - MOST_LEFT) / 2;
    if (total - sort_into_phases(&points, 1) <= half_way ||
        unshaded - fit(&points, &polynomial, phases, 2, &quadratic) <= half_way)
        return;

    for (int i = 0; i < points.count; i++)
        points.rest[i] = points.level[i];
    const double unshaded_entropy = measure_entropy(&points, bin_width);
    add_rows(&points, &best, quadratic.terms, best.terms, &polynomial);
    if (fit(&points, &polynomial, phases, SEG_SHADING_DEGREE, &best) >= unshaded * MOST_LEFT)
        return;
    remove_shading(&points, &best);
    const double residual = sqrt(sort_into_phases(&points, phases) / points.count);
    if (measure_entropy(&points, bin_width) >= unshaded_entropy)
        return;
    lighting->shading = best;
    store_corrected_levels(&points, seg_guide_sample_count(bounds), samples);
    /* A series that needs its higher terms would have needed more. */
    lighting->span = span_of(&points);
    seg_shading higher = beyond_quadratic(&polynomial, &best);
    remove_shading(&points, &higher);
    /* But what it leaves of the shading is part of the residual. */
    lighting->error = fmin(lighting->span / 50 + span_of(&points) / 5, 12 * residual);
}
