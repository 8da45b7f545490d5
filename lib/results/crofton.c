#include "crofton.h"

#include <math.h>

enum { MAX_DIRECTIONS = 13 };

typedef struct direction {
    int step[3];
    double length;
    double unit[3];
    double solid_angle;
} direction;

/* A step and its opposite are one direction. Without shear, its mirror images along the axes have
 * equal weights too, so only the steps without a negative component are listed. */
typedef struct direction_list {
    int axis_count;
    bool is_sheared;
    int count;
    direction items[MAX_DIRECTIONS];
} direction_list;

static direction_list list_directions(const seg_object_set *set) {
    direction_list list = {.axis_count = set->known.axes,
                           .is_sheared = seg_is_sheared(&set->shear, set->known.axes)};
    /* Of the 27 steps in scan order, these follow the zero step. */
    for (int index = 14; index < (list.axis_count == 3 ? 27 : 18); index++) {
        const int step[3] = {index % 3 - 1, index / 3 % 3 - 1, index / 9 - 1};
        if (!list.is_sheared && (step[0] < 0 || step[1] < 0))
            continue;
        direction *item = &list.items[list.count++];
        *item = (direction){.step = {step[0], step[1], step[2]}};
        seg_convert_to_cartesian(&set->shear, set->known.spacing,
                                 (const double[]){step[0], step[1], step[2]}, item->unit);
        item->length = sqrt(seg_compute_dot_product(item->unit, item->unit));
        for (int k = 0; k < 3; k++)
            item->unit[k] /= item->length;
    }
    return list;
}

static void add_ray(direction_list *list, const double ray[3]) {
    int nearest = 0;
    double max_projection = 0;
    for (int i = 0; i < list->count; i++) {
        const double projection = fabs(seg_compute_dot_product(list->items[i].unit, ray));
        nearest = projection > max_projection ? i : nearest;
        max_projection = projection > max_projection ? projection : max_projection;
    }
    const double length = sqrt(seg_compute_dot_product(ray, ray));
    list->items[nearest].solid_angle +=
        1 / (length * length * (list->axis_count == 3 ? length : 1));
}

/* Each direction stands for all that lie nearest to it. Their solid angle is summed over rays
 * through a grid on the faces of a cube, or on the sides of a square. Bits 0 and 1 of `octant`
 * negate x and y. */
static void add_octant(direction_list *list, int octant) {
    const int axes = list->axis_count;
    const int columns = axes == 3 ? 32 : 512;
    const int rows = axes == 3 ? columns : 1;
    for (int face = 0; face < axes; face++)
        for (int row = 0; row < rows; row++)
            for (int column = 0; column < columns; column++) {
                double ray[3];
                ray[(face + 2) % 3] = ray[2] = axes == 3 ? (row + 0.5) / rows : 0;
                ray[(face + 1) % axes] = (column + 0.5) / columns;
                ray[face] = 1;
                ray[0] *= 1 - 2 * (octant & 1);
                ray[1] *= 1 - (octant & 2);
                add_ray(list, ray);
            }
}

/* Sets the weight of `step` with the axes in the bits of `negated_axes` negated. */
static void set_weight(seg_crofton_weights *weights, const int step[3], int negated_axes,
                       double weight) {
    int index[3];
    for (int axis = 0; axis < 3; axis++)
        index[axis] = 1 + (negated_axes >> axis & 1 ? -step[axis] : step[axis]);
    weights->by_step[index[2]][index[1]][index[0]] = weight;
}

seg_crofton_weights seg_compute_crofton_weights(const seg_object_set *set) {
    direction_list list = list_directions(set);
    for (int octant = 0; octant < (list.is_sheared ? 1 << (list.axis_count - 1) : 1); octant++)
        add_octant(&list, octant);
    double total_angle = 0;
    for (int i = 0; i < list.count; i++)
        total_angle += list.items[i].solid_angle;
    const double *spacing = set->known.spacing;
    const double cell = spacing[0] * spacing[1] * (list.axis_count == 3 ? 4 * spacing[2] : M_PI) *
                        seg_compute_volume_factor(&set->shear, list.axis_count);
    seg_crofton_weights weights = {};
    for (const direction *item = list.items; item < list.items + list.count; item++) {
        const int *step = item->step;
        const int mirror_images = list.is_sheared ? 1 : (1 << (step[0] + step[1] + step[2])) / 2;
        const double weight = item->solid_angle / total_angle / mirror_images * cell / item->length;
        for (int negated_axes = 0; negated_axes < 8; negated_axes += list.is_sheared ? 7 : 1)
            set_weight(&weights, step, negated_axes, weight);
    }
    return weights;
}
