#include "chan_vese_reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FOR_EACH_NEIGHBOUR(reach)                                                                  \
    for (int dz = -(reach); dz <= (reach); dz++)                                                   \
        for (int dy = -(reach); dy <= (reach); dy++)                                               \
            for (int dx = -(reach); dx <= (reach); dx++)

static int clamp(int64_t value, int64_t low, int64_t high) {
    return (int)(value < low ? low : value > high ? high : value);
}

/* -1 outside. */
static int index_of(const int64_t size[3], int x, int y, int z) {
    const bool inside = x >= 0 && x < size[0] && y >= 0 && y < size[1] && z >= 0 && z < size[2];
    return inside ? (int)((z * size[1] + y) * size[0] + x) : -1;
}

static int level_at(const uint16_t *levels, const int64_t size[3], int x, int y, int z) {
    return index_of(size, x, y, z) < 0 ? 0 : levels[index_of(size, x, y, z)];
}

static uint16_t *without_specks(uint16_t *levels, const int64_t size[3], int speck) {
    uint16_t *result = allocate_zeroed(voxels_in(size) * sizeof *result);
    FOR_EACH_VOXEL (size) {
        int count = 0;
        int lowest = 65535;
        int highest = 0;
        FOR_EACH_NEIGHBOUR(1) {
            const int level = dx || dy || dz ? level_at(levels, size, x + dx, y + dy, z + dz) : 0;
            count += level != 0;
            lowest = level != 0 && level < lowest ? level : lowest;
            highest = level > highest ? level : highest;
        }
        const bool is_speck = levels[i] != 0 && count >= 3 &&
                              (levels[i] > highest + speck || levels[i] < lowest - speck);
        result[i] = (uint16_t)(is_speck ? clamp(levels[i], lowest, highest) : levels[i]);
    }
    free(levels);
    return result;
}

static uint16_t *blurred(uint16_t *levels, const int64_t size[3], int axis,
                         const seg_guide_plan *plan) {
    uint16_t *result = allocate_zeroed(voxels_in(size) * sizeof *result);
    const seg_blur *blur = &plan->blur[axis];
    FOR_EACH_VOXEL (size) {
        int64_t sum = 0;
        int64_t weights = 0;
        for (int d = -blur->radius; d <= blur->radius; d++) {
            const int64_t level = level_at(levels, size, x + d * (axis == 0), y + d * (axis == 1),
                                           z + d * (axis == 2));
            const int64_t weight =
                level != 0 && llabs(level - levels[i]) <= plan->reach ? blur->weight[abs(d)] : 0;
            sum += weight * level;
            weights += weight;
        }
        result[i] = levels[i] == 0 ? 0 : (uint16_t)floorf((float)sum / (float)weights + 0.5F);
    }
    free(levels);
    return result;
}

/* `raw` holds the levels before any was excluded. */
static void fill_excluded(uint16_t *levels, const uint16_t *raw, const int64_t size[3],
                          const seg_plan *plan) {
    FOR_EACH_VOXEL (size) {
        if (levels[i] != 0 || raw[i] == 0)
            continue;
        int equal_count = 0;
        FOR_EACH_NEIGHBOUR(1) {
            equal_count += level_at(raw, size, x + dx, y + dy, z + dz) == raw[i];
        }
        levels[i] =
            (uint16_t)(equal_count > 1 ? plan->fill_level : plan->isolated_fill_level)[raw[i] > 1];
    }
}

static int find_nearest_phase(const seg_plan *plan, int level) {
    int nearest = 0;
    for (int phase = 1; phase < plan->phases && level != 0; phase++)
        if (abs(level - plan->first_mean[phase]) < abs(level - plan->first_mean[nearest]))
            nearest = phase;
    return nearest;
}

static bool is_partial_volume(const uint16_t *levels, const int64_t size[3], const seg_plan *plan,
                              int x, int y, int z) {
    const int level = level_at(levels, size, x, y, z);
    const int phase = find_nearest_phase(plan, level);
    if (phase == 0 || phase == plan->phases - 1)
        return false;
    const double below = plan->first_mean[phase - 1];
    const double mean = plan->first_mean[phase];
    const double above = plan->first_mean[phase + 1];
    bool is_on_boundary = false;
    bool is_on_slope = false;
    FOR_EACH_NEIGHBOUR(1) {
        if (abs(dx) + abs(dy) + abs(dz) != 1 || index_of(size, x + dx, y + dy, z + dz) < 0)
            continue;
        const int high = level_at(levels, size, x + dx, y + dy, z + dz);
        const int low = level_at(levels, size, x - dx, y - dy, z - dz);
        is_on_boundary |= find_nearest_phase(plan, high) != phase;
        is_on_slope |= low != 0 && fmin(level - low, high - level) > (above - below) / 6 &&
                       low < mean - (mean - below) / 8 && high > mean + (above - mean) / 8;
    }
    return is_on_boundary && is_on_slope;
}

static uint16_t *move_partial_volume(uint16_t *levels, const int64_t size[3],
                                     const seg_plan *plan) {
    uint16_t *result = allocate_zeroed(voxels_in(size) * sizeof *result);
    FOR_EACH_VOXEL (size) {
        const int32_t *mean = plan->first_mean + clamp(find_nearest_phase(plan, levels[i]), 1, 6);
        result[i] = levels[i];
        if (is_partial_volume(levels, size, plan, x, y, z))
            result[i] =
                (uint16_t)clamp(mean[2 * levels[i] > mean[-1] + mean[1] ? 1 : -1], 1, 65535);
    }
    free(levels);
    return result;
}

uint16_t *reference_guide(const seg_image *image, const seg_image *roi, const double *weights,
                          const seg_plan *plan) {
    const seg_guide_plan *guide = &plan->guide;
    uint16_t *raw = allocate_zeroed(voxels_in(image->size) * sizeof *raw);
    uint16_t *levels = allocate_zeroed(voxels_in(image->size) * sizeof *levels);
    FOR_EACH_VOXEL (image->size) {
        double value = 0;
        for (int channel = 0; channel < image->channels; channel++)
            value += (weights ? weights[channel] : 1) * get_sample(image, x, y, z, channel);
        const double half = fmin(fmax(value, guide->low), guide->high) / 2 - guide->low / 2;
        if (isfinite(value) && (!roi || get_sample(roi, x, y, z, 0) != 0))
            raw[i] = (uint16_t)floor(half * guide->levels_per_half + (1.5 + 1.0 / 1024));
        if (raw[i] != guide->excluded_level[0] && raw[i] != guide->excluded_level[1])
            levels[i] = raw[i];
    }
    levels = without_specks(levels, image->size, guide->speck);
    for (int axis = 0; axis < 3; axis++)
        levels = blurred(levels, image->size, axis, guide);
    fill_excluded(levels, raw, image->size, plan);
    free(raw);
    return plan->length_weight > 0 ? move_partial_volume(levels, image->size, plan) : levels;
}

typedef struct cell {
    double count[SEG_MAX_PHASES];
    double deviation[SEG_MAX_PHASES];
    double offset;
} cell;

static bool is_looked_at(const int32_t side[3], const int at[3]) {
    for (int axis = 0; axis < 3; axis++) {
        const int looks = axis > 0 && side[0] > 1 && side[1] > 1 && side[2] > 1 ? 4 : 8;
        if (at[axis] % side[axis] % ((side[axis] + looks - 1) / looks) != 0)
            return false;
    }
    return true;
}

static double offset_of(const cell *window, const seg_plan *plan) {
    double count = 0;
    double deviation = 0;
    for (int k = 0; k < plan->phases; k++) {
        count += window->count[k];
        deviation += window->deviation[k];
    }
    double offset = 0;
    for (int k = 0; k < plan->phases && count > 0; k++) {
        const double others =
            (deviation - window->deviation[k]) / (count - window->count[k] + count / 10);
        const double own =
            (window->deviation[k] + count / 10 * others) / (window->count[k] + count / 10);
        offset += own * (plan->phases > 2 ? 1.0 / plan->phases
                         : k              ? plan->balance
                                          : 1 - plan->balance);
    }
    return trunc(offset);
}

static void find_offsets(cell *cells, const int64_t grid[3], const seg_plan *plan) {
    static const int WEIGHT[] = {6, 4, 1};
    FOR_EACH_VOXEL (grid) {
        cell window = {};
        FOR_EACH_NEIGHBOUR(2) {
            const int other = index_of(grid, x + dx, y + dy, z + dz);
            const double weight = WEIGHT[abs(dx)] * WEIGHT[abs(dy)] * WEIGHT[abs(dz)];
            for (int k = 0; k < plan->phases && other >= 0; k++) {
                window.count[k] += weight * cells[other].count[k];
                window.deviation[k] += weight * cells[other].deviation[k];
            }
        }
        cells[i].offset = offset_of(&window, plan);
    }
}

static double offset_at(const cell *cells, const int64_t grid[3], const int32_t side[3],
                        const int at[3]) {
    double offset = 0;
    for (int corner = 0; corner < 8; corner++) {
        double weight = 1;
        int node[3];
        for (int axis = 0; axis < 3; axis++) {
            const double position = (at[axis] + 0.5) / side[axis] - 0.5;
            const int first = clamp((int)floor(position), 0, grid[axis] > 1 ? grid[axis] - 2 : 0);
            const double share = trunc((position - first) * 256) / 256;
            node[axis] = clamp(first + (corner >> axis & 1), 0, grid[axis] - 1);
            weight *= corner >> axis & 1 ? share : 1 - share;
        }
        offset += weight * cells[index_of(grid, node[0], node[1], node[2])].offset;
    }
    return offset;
}

double *reference_flattened(const uint16_t *guide, const int64_t size[3], const seg_plan *plan) {
    const int32_t *side = plan->grid.side;
    const int32_t *mean = plan->first_mean;
    const int64_t grid[3] = {plan->grid.cells[0], plan->grid.cells[1], plan->grid.cells[2]};
    cell *cells = allocate_zeroed(voxels_in(grid) * sizeof *cells);
    FOR_EACH_VOXEL (size) {
        if (guide[i] == 0 || !is_looked_at(side, (const int[]){x, y, z}))
            continue;
        int k = 0;
        while (k + 1 < plan->phases &&
               guide[i] > mean[k] + floor(plan->balance * (mean[k + 1] - mean[k])))
            k++;
        cell *own = &cells[index_of(grid, x / side[0], y / side[1], z / side[2])];
        own->count[k]++;
        own->deviation[k] += guide[i] - mean[k];
    }
    find_offsets(cells, grid, plan);
    double *levels = allocate_zeroed(voxels_in(size) * sizeof *levels);
    FOR_EACH_VOXEL (size)
        if (guide[i] != 0)
            levels[i] = fmin(
                fmax(guide[i] - offset_at(cells, grid, side, (const int[]){x, y, z}), 1), 65535);
    free(cells);
    return levels;
}

static int64_t data_cost(const evolution *run, int i, int phase) {
    const int64_t distance = run->guide[i] - run->mean[phase];
    return distance * distance + (phase == 1 ? run->area_cost : 0);
}

void reference_start(evolution *run) {
    FOR_EACH_VOXEL (run->size) {
        run->phase[i] = 0;
        for (int phase = 1; phase < run->plan->phases && run->guide[i] != 0; phase++)
            if (data_cost(run, i, phase) < data_cost(run, i, run->phase[i]))
                run->phase[i] = (uint8_t)phase;
    }
}

bool reference_update_means(evolution *run) {
    const seg_plan *plan = run->plan;
    double count[SEG_MAX_PHASES] = {};
    double sum[SEG_MAX_PHASES] = {};
    FOR_EACH_VOXEL (run->size) {
        count[run->phase[i]] += run->guide[i] != 0;
        sum[run->phase[i]] += run->guide[i];
    }
    bool moved = false;
    for (int k = 0; k < plan->phases && plan->mean_step > 0; k++) {
        if (count[k] == 0)
            continue;
        const int mean =
            clamp(llround(sum[k] / (count[k] * plan->mean_step)) * plan->mean_step,
                  plan->first_mean[k] - plan->mean_leeway, plan->first_mean[k] + plan->mean_leeway);
        moved |= mean != run->mean[k];
        run->mean[k] = mean;
    }
    return moved;
}

/* Returns whether a neighbour across a face has another phase. */
static bool count_votes(const evolution *run, int x, int y, int z, int64_t votes[SEG_MAX_PHASES]) {
    const int64_t *size = run->size;
    const int32_t *side = run->plan->side_votes;
    bool on_front = false;
    memset(votes, 0, SEG_MAX_PHASES * sizeof *votes);
    FOR_EACH_NEIGHBOUR(1) {
        const int other = index_of(size, clamp(x + dx, 0, size[0] - 1),
                                   clamp(y + dy, 0, size[1] - 1), clamp(z + dz, 0, size[2] - 1));
        if (run->guide[other] == 0)
            continue;
        votes[run->phase[other]] += (int64_t)(dx ? side[0] : 512 - 2 * side[0]) *
                                    (dy ? side[1] : 512 - 2 * side[1]) *
                                    (dz ? side[2] : 512 - 2 * side[2]);
        on_front |= abs(dx) + abs(dy) + abs(dz) == 1 &&
                    run->phase[other] != run->phase[index_of(size, x, y, z)];
    }
    return on_front;
}

static int64_t cost(const evolution *run, int i, int phase, const int64_t *votes) {
    return data_cost(run, i, phase) * 512 * 512 * 512 - run->plan->length_weight * votes[phase];
}

bool reference_iteration(evolution *run) {
    uint8_t *next = allocate_zeroed(voxels_in(run->size));
    FOR_EACH_VOXEL (run->size) {
        int64_t votes[SEG_MAX_PHASES];
        const bool may_move =
            (count_votes(run, x, y, z, votes) || !run->front_only) && run->guide[i] != 0;
        next[i] = run->phase[i];
        for (int phase = 0; phase < run->plan->phases && may_move; phase++)
            if (cost(run, i, phase, votes) < cost(run, i, next[i], votes))
                next[i] = (uint8_t)phase;
    }
    const bool changed = memcmp(next, run->phase, voxels_in(run->size)) != 0;
    free(run->phase);
    run->phase = next;
    return changed;
}

double reference_energy(const evolution *run) {
    double energy = 0;
    FOR_EACH_VOXEL (run->size) {
        if (run->guide[i] == 0)
            continue;
        int64_t votes[SEG_MAX_PHASES];
        count_votes(run, x, y, z, votes);
        energy += (double)data_cost(run, i, run->phase[i]) - fmin((double)run->area_cost, 0);
        for (int phase = 0; phase < run->plan->phases; phase++)
            if (phase != run->phase[i])
                energy +=
                    (double)(run->plan->length_weight * votes[phase]) / (2.0 * 512 * 512 * 512);
    }
    return energy / run->plan->contrast / run->plan->contrast;
}
