/* The exact signed distance on a sheared grid, where the squared distance is not separable by axis.
 *
 * The sites are the boundary voxels of the other side. A block of voxels is halved recursively, and
 * each half keeps only the sites that are closer to some point of it than its pivot, the site
 * nearest to its centre (the filtering algorithm of Kanungo et al. 2002). The sites that remain are
 * about as many as the block's surface, whatever their distance. Small blocks try all of theirs.
 *
 * Where sites are dense, a pivot excludes few of them. So the output first receives an upper bound
 * from the separable transform, which limits a block's sites to a search box around it. */
#include <math.h>

#include "boundary.h"
#include "distance.h"
#include "platform.h"
#include "share.h"

/* Tiles are the blocks that threads start from. Each scans all sites, so there are few. They do not
 * depend on the thread count, and so neither does any rounding. */
enum { MAX_TILE_LEVELS = 5, MIN_TILE_VOXELS = 1 << 14, MAX_LEAF_VOXELS = 32 };

typedef struct site {
    int32_t position[3];
} site;

typedef struct block {
    int32_t begin[3];
    int32_t size[3];
} block;

/* One side of one tile. */
typedef struct tile_task {
    block bounds;
    block search_box;
    bool is_inside; /* it computes the foreground's distances, from sites in the background */
    bool has_pivot; /* false if it has no voxel on that side, or there is no site */
    site pivot;
    int64_t site_count;
} tile_task;

typedef struct distance_job {
    const seg_object_set *set;
    seg_real_array output;
    seg_spans boundary;
    double scale;
    double steps[3][3];          /* the Cartesian vector of each axis, in units of `scale` */
    double gram[3][3];           /* their dot products */
    double voxels_per_length[3]; /* the most that an index changes over a distance of 1 */
    tile_task *tasks;            /* two for each tile */
    int64_t task_count;
    site *sites; /* `max_site_count` for each worker */
    int64_t max_site_count;
} distance_job;

/* The centre and the half extents of a block, in voxels. */
typedef struct block_extent {
    double center[3];
    double radius[3];
} block_extent;

static int64_t count_voxels(const block *bounds) {
    return (int64_t)bounds->size[0] * bounds->size[1] * bounds->size[2];
}

static block_extent get_extent(const block *bounds) {
    block_extent extent;
    for (int axis = 0; axis < 3; axis++) {
        extent.radius[axis] = 0.5 * (bounds->size[axis] - 1);
        extent.center[axis] = bounds->begin[axis] + extent.radius[axis];
    }
    return extent;
}

/* Across the physically longest axis. `bounds` has at least 2 voxels. */
static void halve_block(const distance_job *job, const block *bounds, block halves[2]) {
    int longest = bounds->size[0] > 1 ? 0 : bounds->size[1] > 1 ? 1 : 2;
    double max_square = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double gaps = bounds->size[axis] - 1;
        const double square = gaps * gaps * job->gram[axis][axis];
        if (square > max_square) {
            longest = axis;
            max_square = square;
        }
    }
    halves[0] = halves[1] = *bounds;
    halves[0].size[longest] /= 2;
    halves[1].begin[longest] += halves[0].size[longest];
    halves[1].size[longest] -= halves[0].size[longest];
}

/* The Cartesian vector from `origin`, in voxels, to `target`. `steps` is lower triangular. */
static inline void compute_offset(const distance_job *job, const double origin[3], site target,
                                  double vector[3]) {
    const double x = target.position[0] - origin[0];
    const double y = target.position[1] - origin[1];
    const double z = target.position[2] - origin[2];
    vector[0] = x * job->steps[0][0] + y * job->steps[1][0] + z * job->steps[2][0];
    vector[1] = y * job->steps[1][1] + z * job->steps[2][1];
    vector[2] = z * job->steps[2][2];
}

static inline double compute_squared_distance(const distance_job *job, const double origin[3],
                                              site target) {
    double vector[3];
    compute_offset(job, origin, target, vector);
    return seg_compute_dot_product(vector, vector);
}

/* Whether the plane that bisects `pivot` and `other` leaves a corner of the block on the side of
 * `other`. It does not for the pivot itself. */
static inline bool can_be_nearer(const distance_job *job, const block_extent *extent, site pivot,
                                 site other) {
    const double difference[3] = {other.position[0] - pivot.position[0],
                                  other.position[1] - pivot.position[1],
                                  other.position[2] - pivot.position[2]};
    double margin = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double normal = seg_compute_dot_product(job->gram[axis], difference);
        const double midpoint = pivot.position[axis] - extent->center[axis] + difference[axis] / 2;
        margin += extent->radius[axis] * fabs(normal) - midpoint * normal;
    }
    return margin > 0;
}

static inline bool contains_site(const block *box, site candidate) {
    bool contains = true;
    for (int axis = 0; axis < 3; axis++)
        contains &=
            (uint32_t)(candidate.position[axis] - box->begin[axis]) < (uint32_t)box->size[axis];
    return contains;
}

/* Returns the entry that was at `first`. */
static inline site swap_sites(site *sites, int64_t first, int64_t second) {
    const site moved = sites[first];
    sites[first] = sites[second];
    sites[second] = moved;
    return moved;
}

/* These two permute `sites` so that those that are kept come first, and return their count. */
static int64_t filter_by_box(const block *search_box, site *sites, int64_t count) {
    int64_t kept_count = 0;
    for (int64_t i = 0; i < count; i++)
        kept_count += contains_site(search_box, swap_sites(sites, i, kept_count));
    return kept_count;
}

static int64_t filter_by_pivot(const distance_job *job, const block *bounds, site *sites,
                               int64_t count) {
    const block_extent extent = get_extent(bounds);
    int64_t nearest = 0;
    double min_square = HUGE_VAL;
    for (int64_t i = 0; i < count; i++) {
        const double square = compute_squared_distance(job, extent.center, sites[i]);
        nearest = square < min_square ? i : nearest;
        min_square = square < min_square ? square : min_square;
    }
    const site pivot = swap_sites(sites, nearest, 0);
    int64_t kept_count = 1;
    for (int64_t i = 1; i < count; i++)
        kept_count += can_be_nearer(job, &extent, pivot, swap_sites(sites, i, kept_count));
    return kept_count;
}

static int64_t get_row_start(const distance_job *job, int y, int z) {
    const int32_t *size = job->set->spans.size;
    return ((int64_t)z * size[1] + y) * size[0];
}

/* Bounds and distances have the same sign. */
static bool is_on_side(const distance_job *job, int64_t index, bool is_inside) {
    return (signbit(seg_load_real(job->output, index)) != 0) == is_inside;
}

#define FOR_EACH_BLOCK_VOXEL(bounds)                                                               \
    for (int z = (bounds)->begin[2]; z < (bounds)->begin[2] + (bounds)->size[2]; z++)              \
        for (int y = (bounds)->begin[1]; y < (bounds)->begin[1] + (bounds)->size[1]; y++)          \
            for (int x = (bounds)->begin[0]; x < (bounds)->begin[0] + (bounds)->size[0]; x++)

/* Sets the box that holds the nearest site of each voxel of `bounds` that is on the given side, and
 * that still has its upper bound. Returns false if there is no such voxel. */
static bool find_search_box(const distance_job *job, const block *bounds, bool is_inside,
                            block *box) {
    const double sign = is_inside ? -1 : 1;
    double max_distance = 0;
    FOR_EACH_BLOCK_VOXEL (bounds) {
        const double distance = sign * seg_load_real(job->output, get_row_start(job, y, z) + x);
        max_distance = distance > max_distance ? distance : max_distance;
    }
    *box = *bounds;
    for (int axis = 0; axis < job->set->known.axes && axis < 3; axis++) {
        const int size = job->set->spans.size[axis];
        const double limit = max_distance * job->voxels_per_length[axis];
        const int margin = limit < size ? (int)limit : size;
        const int end = bounds->begin[axis] + bounds->size[axis];
        box->begin[axis] = seg_max(bounds->begin[axis] - margin, 0);
        box->size[axis] = end + seg_min(margin, size - end) - box->begin[axis];
    }
    return max_distance > 0;
}

static void solve_leaf(const distance_job *job, const block *bounds, bool is_inside,
                       const site *sites, int64_t site_count) {
    const double origin[3] = {bounds->begin[0], bounds->begin[1], bounds->begin[2]};
    int64_t indices[MAX_LEAF_VOXELS];
    double points[3][MAX_LEAF_VOXELS];
    double squares[MAX_LEAF_VOXELS];
    double vector[3];
    int count = 0;
    FOR_EACH_BLOCK_VOXEL (bounds) {
        indices[count] = get_row_start(job, y, z) + x;
        compute_offset(job, origin, (site){{x, y, z}}, vector);
        for (int k = 0; k < 3; k++)
            points[k][count] = vector[k];
        squares[count] = HUGE_VAL;
        count += is_on_side(job, indices[count], is_inside);
    }
    for (const site *target = sites; target < sites + site_count; target++) {
        compute_offset(job, origin, *target, vector);
        for (int i = 0; i < count; i++) {
            const double difference[3] = {points[0][i] - vector[0], points[1][i] - vector[1],
                                          points[2][i] - vector[2]};
            const double square = seg_compute_dot_product(difference, difference);
            squares[i] = square < squares[i] ? square : squares[i];
        }
    }
    for (int i = 0; i < count; i++)
        seg_store_real(job->output, indices[i],
                       sqrt(squares[i]) * (is_inside ? -job->scale : job->scale));
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is the logarithm of the block's voxel count. */
static void solve_block(const distance_job *job, const block *bounds, bool is_inside, site *sites,
                        int64_t site_count) {
    if (count_voxels(bounds) <= MAX_LEAF_VOXELS) {
        solve_leaf(job, bounds, is_inside, sites, site_count);
        return;
    }
    block halves[2];
    halve_block(job, bounds, halves);
    for (const block *half = halves; half < halves + 2; half++) {
        block search_box;
        if (!find_search_box(job, half, is_inside, &search_box))
            continue;
        const int64_t count = filter_by_box(&search_box, sites, site_count);
        solve_block(job, half, is_inside, sites, filter_by_pivot(job, half, sites, count));
    }
}

typedef void site_visitor(const distance_job *job, const block_extent *extent, site current,
                          void *state);

/* Visits the boundary of the other side within the task's search box. */
static inline void visit_sites(const distance_job *job, const tile_task *task, site_visitor *visit,
                               void *state) {
    const block_extent extent = get_extent(&task->bounds);
    const uint32_t side = task->is_inside ? SEG_BOUNDARY_BACKGROUND : SEG_BOUNDARY_FOREGROUND;
    const block *box = &task->search_box;
    for (int z = box->begin[2]; z < box->begin[2] + box->size[2]; z++)
        for (int y = box->begin[1]; y < box->begin[1] + box->size[1]; y++) {
            const seg_span_row row = seg_spans_at(&job->boundary, y, z);
            SEG_FOR_EACH_SPAN (span, row) {
                const int end =
                    span->value == side ? seg_min(span->end, box->begin[0] + box->size[0]) : 0;
                for (int x = seg_max(span->begin, box->begin[0]); x < end; x++)
                    visit(job, &extent, (site){{x, y, z}}, state);
            }
        }
}

typedef struct pivot_search {
    tile_task *task;
    double min_square;
} pivot_search;

static inline void update_pivot(const distance_job *job, const block_extent *extent, site current,
                                void *state) {
    pivot_search *search = state;
    const double square = compute_squared_distance(job, extent->center, current);
    if (square < search->min_square || !search->task->has_pivot) {
        search->min_square = square;
        search->task->pivot = current;
        search->task->has_pivot = true;
    }
}

/* With NULL for `sites`, it only counts. The pivot is the first entry. */
typedef struct site_list {
    site pivot;
    site *sites;
    int64_t count;
} site_list;

static inline void collect_site(const distance_job *job, const block_extent *extent, site current,
                                void *state) {
    site_list *list = state;
    if (!can_be_nearer(job, extent, list->pivot, current))
        return;
    if (list->sites)
        list->sites[list->count] = current;
    list->count++;
}

static void prepare_task(const void *shared, int64_t index, int worker) {
    const distance_job *job = shared;
    tile_task *task = &job->tasks[index];
    if (find_search_box(job, &task->bounds, task->is_inside, &task->search_box))
        visit_sites(job, task, update_pivot, &(pivot_search){task, HUGE_VAL});
    site_list list = {.pivot = task->pivot, .count = 1};
    if (task->has_pivot)
        visit_sites(job, task, collect_site, &list);
    task->site_count = list.count;
}

/* Both sides of a tile run on one thread, because each reads the signs of the other's voxels. */
static void solve_tile(const void *shared, int64_t tile, int worker) {
    const distance_job *job = shared;
    site *sites = job->sites + worker * job->max_site_count;
    for (const tile_task *task = job->tasks + 2 * tile; task < job->tasks + 2 * tile + 2; task++) {
        if (!task->has_pivot)
            continue;
        sites[0] = task->pivot;
        visit_sites(job, task, collect_site, &(site_list){task->pivot, sites, 1});
        solve_block(job, &task->bounds, task->is_inside, sites, task->site_count);
    }
}

/* Halves the volume, or each slice for 2D objects, into 2^levels tiles. */
static seg_status create_tasks(seg_context *context, seg_heap *scratch, distance_job *job) {
    const int32_t *size = job->set->spans.size;
    const block domain = {.size = {size[0], size[1], job->set->known.axes == 3 ? size[2] : 1}};
    int levels = 0;
    while (levels < MAX_TILE_LEVELS && count_voxels(&domain) >> (levels + 1) >= MIN_TILE_VOXELS)
        levels++;
    job->task_count = (int64_t)(size[2] / domain.size[2]) << (levels + 1);
    SEG_REQUIRE(job->tasks = seg_take(context, scratch, job->task_count, sizeof *job->tasks));
    for (int64_t index = 0; index < job->task_count; index++) {
        block bounds = domain;
        bounds.begin[2] = (int32_t)(index >> (levels + 1));
        for (int level = levels; level > 0; level--) {
            block halves[2];
            halve_block(job, &bounds, halves);
            bounds = halves[index >> level & 1];
        }
        job->tasks[index] = (tile_task){.bounds = bounds, .is_inside = index & 1};
    }
    return SEG_OK;
}

static void set_metric(distance_job *job) {
    const double *spacing = job->set->known.spacing;
    job->scale = spacing[0];
    job->steps[2][2] = 1; /* for 2D objects, whose spacing along z is irrelevant */
    for (int axis = 0; axis < job->set->known.axes && axis < 3; axis++)
        for (int k = 0; k < 3; k++)
            job->steps[axis][k] = spacing[axis] / job->scale * job->set->shear.axes[axis][k];
    for (int axis = 0; axis < 3; axis++)
        for (int other = 0; other < 3; other++)
            job->gram[axis][other] = seg_compute_dot_product(job->steps[axis], job->steps[other]);
    /* The lengths of the reciprocal basis: a face's area over the voxel's volume. */
    const double volume = job->steps[0][0] * job->steps[1][1] * job->steps[2][2];
    for (int axis = 0; axis < 3; axis++) {
        const int a = (axis + 1) % 3;
        const int b = (axis + 2) % 3;
        job->voxels_per_length[axis] =
            sqrt(job->gram[a][a] * job->gram[b][b] - job->gram[a][b] * job->gram[a][b]) / volume;
    }
}

/* Writes the distance, in units of `scale`, on an orthogonal grid on which no vector is shorter
 * than on the sheared one, by Gershgorin's theorem. The anisotropy limit keeps the separable
 * transform's rounding errors within the safety factor. */
static seg_status write_upper_bounds(seg_context *context, seg_heap *scratch,
                                     const distance_job *job, seg_image output) {
    static const double SAFETY_FACTOR = 1.001;
    static const double MAX_ANISOTROPY = 64;
    const double (*gram)[3] = job->gram;
    const double min_square =
        fmax(fmax(gram[0][0], gram[1][1]), gram[2][2]) / (MAX_ANISOTROPY * MAX_ANISOTROPY);
    for (int axis = 0; axis < 3; axis++) {
        double square = 0;
        for (int other = 0; other < 3; other++)
            square += fabs(gram[axis][other]) * sqrt(gram[axis][axis] / gram[other][other]);
        output.spacing[axis] = SAFETY_FACTOR * sqrt(fmax(square, min_square));
    }
    return seg_transform_distance(context, scratch, job->set, nullptr, &output);
}

seg_status seg_compute_sheared_distance(seg_context *context, seg_heap *scratch,
                                        const seg_object_set *set, const seg_image *distance) {
    distance_job job = {.set = set, .output = seg_get_real_array(distance)};
    set_metric(&job);
    SEG_TRY(write_upper_bounds(context, scratch, &job, *distance));
    SEG_TRY(seg_find_boundary(context, scratch, set, &job.boundary));
    SEG_TRY(create_tasks(context, scratch, &job));
    const int64_t tile_count = job.task_count / 2;
    const int64_t tile_cost = count_voxels(&job.tasks[0].bounds);
    SEG_TRY(seg_share(context, job.task_count, tile_cost, prepare_task, &job));
    for (const tile_task *task = job.tasks; task < job.tasks + job.task_count; task++)
        if (task->site_count > job.max_site_count)
            job.max_site_count = task->site_count;
    const int64_t worker_count = seg_workers(context, tile_count, tile_cost);
    job.sites = seg_take(context, scratch, worker_count * job.max_site_count, sizeof *job.sites);
    SEG_REQUIRE(job.sites);
    return seg_share(context, tile_count, tile_cost, solve_tile, &job);
}
