/* libsegment: level-set segmentation of images and 3D stacks.
 *
 * The same image and options give the same mask, bit for bit, on the CPU and on any GPU. The
 * library has no global state, never prints and never exits.
 *
 *     seg_context *context;
 *     seg_context_create(NULL, &context);
 *     seg_image image = seg_image_dense(samples, SEG_UINT16, width, height, depth);
 *     seg_image mask = seg_image_dense(bytes, SEG_UINT8, width, height, depth);
 *     if (seg_segment(context, &image, NULL, &mask) != SEG_OK)
 *         puts(seg_message(context));
 *     seg_context_destroy(context);
 */
#ifndef SEGMENT_SEGMENT_H
#define SEGMENT_SEGMENT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SEG_API __attribute__((visibility("default")))

/* Asks the library to choose the value of an option. */
#define SEG_AUTO (-1)

#define SEG_MAX_SIDE (INT64_C(1) << 30)
#define SEG_MAX_VOXELS (INT64_C(1) << 46) /* keeps every sum of 16-bit levels below 2^62 */
#define SEG_MAX_CHANNELS 4096
#define SEG_MAX_ITERATIONS 1000000000
#define SEG_MAX_SMOOTHING 1000
#define SEG_MAX_PHASES 8
#define SEG_MAX_SEEDS 1000000
#define SEG_MAX_OBJECTS 65534 /* that can be kept apart */
#define SEG_MAX_THREADS 1024
#define SEG_MAX_WARNINGS 3
#define SEG_MAX_SIGMA 1000

typedef enum seg_status {
    SEG_OK,
    SEG_ERROR_ARGUMENT,
    SEG_ERROR_MEMORY,
    SEG_ERROR_NO_DEVICE, /* no GPU, no driver, or a build without CUDA */
    SEG_ERROR_DEVICE,    /* a CUDA call failed */
    SEG_ERROR_FILE,      /* libsegment-io only */
    SEG_CANCELLED
} seg_status;

/* "MAJOR.MINOR.PATCH". */
SEG_API const char *seg_version(void);

/* Whether this build holds the CUDA back end. That does not say that a GPU is present. */
SEG_API int seg_built_with_cuda(void);

/* The cores that this process may run on, or its control group's CPU quota if that is lower. */
SEG_API int seg_usable_cores(void);

/* The bytes that this process can hope to hold: the machine's memory, its control group's limit or
 * its own, whichever is least. */
SEG_API int64_t seg_usable_memory(void);

/* ---- Images ---- */

typedef enum seg_type {
    SEG_UINT8,
    SEG_INT8,
    SEG_UINT16,
    SEG_INT16,
    SEG_UINT32,
    SEG_INT32,
    SEG_UINT64,
    SEG_INT64,
    SEG_FLOAT32,
    SEG_FLOAT64
} seg_type;

typedef enum seg_memory { SEG_MEMORY_HOST, SEG_MEMORY_DEVICE } seg_memory;

/* A view of memory that the caller owns. Arrays are ordered x, y, z; a depth of 1 is a 2D image.
 * Strides are in bytes and may be negative. Only an output mask is ever written. */
typedef struct seg_image {
    void *data; /* channel 0 of voxel 0,0,0 */
    seg_type type;
    seg_memory memory;
    int64_t size[3];
    int64_t channels;
    int64_t stride[3];
    int64_t channel_stride;
    double spacing[3]; /* voxel sides, in any one unit */
} seg_image;

/* A view of one channel in host memory: x fastest, no gaps, spacing 1. */
SEG_API seg_image seg_image_dense(const void *data, seg_type type, int64_t width, int64_t height,
                                  int64_t depth);

/* Bytes a sample, and a name such as "uint16". 0 and NULL for an unknown type. */
SEG_API size_t seg_type_size(seg_type type);
SEG_API const char *seg_type_name(seg_type type);

/* ---- Contexts ---- */

/* Owns threads, a CUDA stream and working memory, and keeps them for the next job. One thread
 * uses a context at a time; separate contexts run side by side. */
typedef struct seg_context seg_context;

typedef enum seg_device {
    SEG_DEVICE_AUTO, /* the GPU if data lies there or the jobs so far repay its start-up */
    SEG_DEVICE_CPU,
    SEG_DEVICE_CUDA
} seg_device;

/* `allocate` returns NULL on failure, and otherwise memory aligned as malloc's is. */
typedef struct seg_allocator {
    void *(*allocate)(void *user, size_t bytes);
    void (*release)(void *user, void *memory);
    void *user;
} seg_allocator;

/* malloc and free, with huge pages for large blocks. A caller's allocator may build on it. */
SEG_API seg_allocator seg_default_allocator(void);

/* Nothing here changes a result. */
typedef struct seg_context_options {
    size_t size;
    seg_device device;
    int32_t gpu;             /* a CUDA device number; SEG_AUTO: the one current at first use */
    int32_t threads;         /* SEG_AUTO: one for each core that the process may use */
    seg_allocator allocator; /* for host memory; all NULL: the default */
} seg_context_options;

/* Fills in the defaults. `size` is `sizeof *options`. */
SEG_API void seg_context_options_init(seg_context_options *options, size_t size);

/* Why seg_context_create would refuse these options, or NULL. */
SEG_API const char *seg_context_options_fault(const seg_context_options *options);

/* `options` may be NULL. Threads and CUDA start when a job first needs them, so a missing GPU is
 * reported by that job. On failure `*context` is NULL. */
SEG_API seg_status seg_context_create(const seg_context_options *options, seg_context **context);
SEG_API void seg_context_destroy(seg_context *context);

/* Why the last call on this context failed. Valid until the next call on it. */
SEG_API const char *seg_message(const seg_context *context);

/* For bindings, whose check for Ctrl-C is costly. During any long call on this context, set-up
 * included, `is_wanted` runs on the calling thread, at most every 50 ms. Non-zero ends the call
 * with SEG_CANCELLED, and a job that had not yet begun with it. NULL removes the function. */
SEG_API seg_status seg_set_interrupt(seg_context *context, int (*is_wanted)(void *user),
                                     void *user);

/* ---- Options and results ---- */

typedef enum seg_model {
    SEG_MODEL_MORPH_CHAN_VESE, /* morphological Chan-Vese; ignores the spacing */
    SEG_MODEL_CHAN_VESE,       /* the default: adapts to noise, colour, uneven light and spacing */
    SEG_MODEL_GEODESIC,        /* grows or shrinks a start as far as the edges */
    SEG_MODEL_THRESHOLD        /* grows seeds within a range of intensities */
} seg_model;

/* The command line's name for a model, or NULL past the last one. */
SEG_API const char *seg_model_name(seg_model model);

/* It is raised whenever the model's results change. 0 past the last model. */
SEG_API int32_t seg_model_revision(seg_model model);

typedef enum seg_start {
    SEG_START_AUTO,         /* the seeds and `start_mask`, or else a split of the histogram */
    SEG_START_CHECKERBOARD, /* squares or cubes of 5 voxels */
    SEG_START_DISK          /* a central disk or ball, 3/4 as wide as the shortest side */
} seg_start;

typedef enum seg_foreground {
    SEG_FOREGROUND_BRIGHT,
    SEG_FOREGROUND_DARK,
    SEG_FOREGROUND_START, /* whichever phase grew from the inside of the start */
    SEG_FOREGROUND_AUTO   /* chan-vese: dark on a clearly bright background; otherwise bright */
} seg_foreground;

typedef enum seg_border {
    SEG_BORDER_REPLICATE, /* repeats the edge voxel, so an object that touches it is kept */
    SEG_BORDER_ZERO       /* background lies beyond the edge, as in scikit-image */
} seg_border;

typedef enum seg_stop {
    SEG_RUNNING,
    SEG_STOP_CONVERGED, /* no voxel changes any more */
    SEG_STOP_CYCLE,     /* some voxels flip to and fro, and the front goes nowhere new */
    SEG_STOP_LIMIT      /* `iterations` or `max_iterations` came first */
} seg_stop;

/* A ball of voxels. Its radius is in finest voxel sides, and 0 gives a point. */
typedef struct seg_seed {
    int64_t position[3]; /* x, y, z */
    double radius;
} seg_seed;

/* Describes the mask as it stands. Intensities are in the image's own units; with several
 * channels they are means over the channels. A value that does not exist is NaN. */
typedef struct seg_result {
    seg_stop stop;
    int32_t iterations;
    int64_t foreground_voxels;
    int64_t roi_voxels; /* finite voxels in the region of interest */
    double foreground_mean;
    double background_mean;
    double volume;          /* of the foreground, in the unit of the spacing; an area in 2D */
    double range[2];        /* what the samples were clamped to */
    double start_threshold; /* the automatic start's bright side begins here */
    double smoothing;       /* as used */
    int32_t revision;       /* of the model; raised whenever its results change */
    seg_device device;      /* the one that ran: SEG_DEVICE_CPU or SEG_DEVICE_CUDA */
    /* By label in the mask: with two phases, the background and then the foreground. */
    int32_t phases;
    int64_t phase_voxels[SEG_MAX_PHASES];
    double phase_means[SEG_MAX_PHASES];
    double lambda_in; /* these four as used */
    double lambda_out;
    double local_radius;
    double min_contrast;
    /* One a channel, or NULL. With weights, `range`, `start_threshold`, `min_contrast`, `noise` and
     * `contrast` are in units of the weighted sum. */
    const double *channel_weights;
    double noise;              /* its standard deviation, as measured */
    double contrast;           /* the least step between the phases' means, after smoothing */
    double energy;             /* with `measure_energy`; in squares of the contrast */
    double threshold_range[2]; /* these four as used; an open end is infinite */
    double balloon;
    double edge_sigma;
    double edge_threshold;
    int32_t objects; /* with `keep_apart`: the highest label */
    /* Constant sentences, such as "the mask is empty", and then NULL. */
    const char *warnings[SEG_MAX_WARNINGS + 1];
    const char *doubt; /* the warning that says why the mask may be wrong, or NULL */
    /* As used. It is SEG_FOREGROUND_AUTO only if the image had no two phases to decide between. To
     * keep a series from flipping, pass it on as the next image's option. */
    seg_foreground foreground;
    /* Voxels that chan-vese kept out of its statistics as padding, an overlay or an outlier: those
     * at or below range[0], and those at or above range[1]. */
    int64_t excluded_voxels[2];
} seg_result;

typedef struct seg_options {
    size_t size;
    seg_model model;
    seg_start start;
    /* Masks have the image's size and any type. A voxel is inside where any channel is non-zero
     * and not NaN. */
    const seg_image *start_mask; /* its inside is the foreground, whatever `foreground` says */
    const seg_image *roi;        /* voxels outside join no mean and end as background */
    seg_foreground foreground;
    seg_border border;
    double smoothing;       /* see the model's page; SEG_AUTO: the model's choice */
    double lambda_in;       /* a larger weight makes the foreground more uniform, and smaller */
    double lambda_out;      /* likewise for the background; 0..1e12, or SEG_AUTO */
    int32_t iterations;     /* exactly this many; SEG_AUTO: until the mask settles... */
    int32_t max_iterations; /* ...but no more than this */
    /* Both run on the calling thread, every iteration on the CPU and every few on the GPU. They
     * must not call the library with this context. Non-zero from `cancel` ends the call with
     * SEG_CANCELLED; seg_step can carry on from there. */
    void (*progress)(void *user, const seg_result *so_far);
    int (*cancel)(void *user);
    void *user;
    int32_t per_slice; /* non-zero: each slice is a 2D image of its own; for seg_segment alone */
    /* For SEG_MODEL_CHAN_VESE. A model refuses all but the defaults of another's options. */
    int32_t phases; /* 2 to SEG_MAX_PHASES; more than 2 give labels, from dark to bright */
    double
        local_radius; /* of the local means, in finest voxel sides; 0: global means; or SEG_AUTO */
    double min_contrast; /* phases that differ by less give an empty mask; or SEG_AUTO */
    double level;        /* what lies above it is bright; NaN: from the phases' means */
    double clamp[2];     /* of the samples, in morph-chan-vese too; NaN: that end is found */
    const double *channel_weights; /* their sum is segmented; NULL: the weights are found */
    int32_t channel_weight_count;
    int32_t measure_energy; /* non-zero: after each iteration, which takes longer */
    /* For every model. Seeds add to `start_mask`, and like it they decide the foreground. */
    const seg_seed *seeds;
    int32_t seed_count;
    /* Non-zero: each label of `start_mask`, and numbered after those each seed, grows an object of
     * its own. The mask is then SEG_UINT16. */
    int32_t keep_apart;
    /* For SEG_MODEL_THRESHOLD, with both ends included. One NaN: that end is open. Two: the range
     * is estimated from the seeds. */
    double threshold_range[2];
    /* For SEG_MODEL_GEODESIC. */
    const seg_image *edge_map; /* one channel, low on edges; NULL: computed from the image */
    double balloon;            /* above 0 the start grows, and below 0 it shrinks; default 1 */
    double edge_sigma;         /* of the computed map's blur, in finest voxel sides; or SEG_AUTO */
    double edge_threshold;     /* where the balloon stops: see the model's page; NaN: found */
    /* For `seg_result.volume`; the mask does not depend on it. See seg_object_options. */
    double direction[3][3];
    /* For SEG_MODEL_CHAN_VESE with more than 2 phases. Unless it is 0, the mask holds 1 for each
     * phase N whose bit 1 << N is set, and 0 for the others. The result then has 2 phases. */
    uint32_t selected_phases;
} seg_options;

/* Fills in the defaults. `size` is `sizeof *options`. */
SEG_API void seg_options_init(seg_options *options, size_t size);

/* Checks all that does not depend on the image, so that a batch can fail before it starts. */
SEG_API seg_status seg_check_options(seg_context *context, const seg_options *options);

/* ---- Segmenting ---- */

/* The whole job. `options` may be NULL. `mask` is one channel of SEG_UINT8 with the image's size,
 * and receives 1 for foreground and 0 for background, or with more phases their labels. For
 * `keep_apart` it is SEG_UINT16, and receives the objects' labels. */
SEG_API seg_status seg_segment(seg_context *context, const seg_image *image,
                               const seg_options *options, const seg_image *mask);

/* The same job in steps, for drawing the front as it moves. seg_begin replaces the context's last
 * job. The image's samples must stay in place and unchanged until the last seg_step; the views,
 * the options and what they point to are free to go when seg_begin returns. */
SEG_API seg_status seg_begin(seg_context *context, const seg_image *image,
                             const seg_options *options);

/* Runs `iterations` more, or fewer if the job stops. Step sizes do not change the result. */
SEG_API seg_status seg_step(seg_context *context, int32_t iterations);

/* These two draw on a job that began from seeds or a start mask, and let it run on even if it had
 * settled. Seeds join the mask, and with `keep_apart` take the next labels. A barrier's voxels
 * leave the mask and the region of interest. After SEG_ERROR_ARGUMENT the job is as it was. */
SEG_API seg_status seg_add_seeds(seg_context *context, const seg_seed *seeds, int32_t count);
SEG_API seg_status seg_add_barriers(seg_context *context, const seg_seed *balls, int32_t count);

/* Writes the mask as it stands. */
SEG_API seg_status seg_get_mask(seg_context *context, const seg_image *mask);

/* NULL without a job. The context owns the result, and updates it at each step. */
SEG_API const seg_result *seg_get_result(const seg_context *context);

/* The working memory that seg_begin would take beside the caller's arrays, in bytes, on the device
 * that it would choose. That includes what a GPU would leave in host memory. */
SEG_API seg_status seg_memory_need(seg_context *context, const seg_image *image,
                                   const seg_options *options, size_t *bytes, seg_device *device);

/* scikit-image's edge map for SEG_MODEL_GEODESIC: 1 / sqrt(1 + alpha * g), where g is the length of
 * the gradient of one channel, blurred by `sigma` voxels along x, y and z. An axis with a sigma of
 * 0 takes no part. `map` is dense, of SEG_FLOAT32 or SEG_FLOAT64. Ends the context's job. */
SEG_API seg_status seg_inverse_gaussian_gradient(seg_context *context, const seg_image *image,
                                                 double alpha, const double sigma[3],
                                                 const seg_image *map);

/* ---- Objects ----
 *
 * These run on the context's threads, take views in host memory, and leave the context's job alone.
 * What a call hands out is NULL after a failure. It comes from the context's allocator, may outlive
 * the context, and is released with seg_free.
 *
 * The mask's spacing gives the physical units. An `image` whose spacing differs from it by more
 * than 0.1% is rejected, unless that spacing is unspecified: 1 on every axis, as from
 * seg_image_dense.
 *
 * The Cartesian frame has its origin at the centre of voxel 0,0,0, x along the rows, y in the plane
 * of the slices, and z normal to them. Without shear, these are the image's axes. */

SEG_API void seg_free(void *result);

/* The volume of one voxel of `image`, or its area if the depth is 1. `direction` is as in
 * seg_object_options, or NULL for orthogonal axes. NaN if `image` is NULL or `direction` invalid.
 */
SEG_API double seg_compute_voxel_volume(const seg_image *image, const double direction[3][3]);

/* The steps run in this order. */
typedef struct seg_object_options {
    size_t size;
    int32_t per_slice;    /* non-zero: the objects are 2D, each in its slice */
    int32_t fill_holes;   /* non-zero: enclosed background joins what encloses it... */
    const seg_image *roi; /* ...but only in here, unless this is NULL */
    /* Voxels join through faces (1, the default), edges too (2) or corners too (3). The number of
     * neighbours says the same: 4 or 8, and 6, 18 or 26. */
    int32_t connectivity;
    int32_t split;          /* non-zero: touching objects are parted at their necks... */
    const seg_image *image; /* ...and in a stack where this is dim too, unless it is NULL */
    int64_t min_size;       /* objects of fewer voxels go */
    int64_t largest;        /* only so many stay; 0: all */
    /* A vector along each of x, y and z, such as `seg_geometry.direction`. Only the angles between
     * them matter: they give the shear, as from a tilted CT gantry. Axes whose cosine is within
     * 1e-4 of 0 are orthogonal, and a zero vector, the default, is orthogonal to the others. */
    double direction[3][3];
    /* `seg_result.phases`, or 0. With more than 2, the mask's values are phases below that number:
     * - Phase 0 has objects too, within `roi` and where `segmented_image`, unless it is NULL, is
     *   finite. They are labelled and measured. For `split`, `largest`, distances, outlines, meshes
     *   and previews, phase 0 is the background.
     * - An object that `min_size` or `largest` removes joins the phase with which it shares the
     *   largest boundary, and on a tie the lowest. */
    int32_t phases;
    const seg_image *segmented_image;
} seg_object_options;

/* Fills in the defaults. `size` is `sizeof *options`. */
SEG_API void seg_object_options_init(seg_object_options *options, size_t size);
SEG_API seg_status seg_check_object_options(seg_context *context,
                                            const seg_object_options *options);

/* Labelled from 1 in the order of their first voxels. Only seg_find_objects can make one, and any
 * number of threads may read it. */
typedef struct seg_objects {
    int64_t count;
    int64_t voxels;  /* without those of phase 0 */
    int64_t size[3]; /* these two are the mask's */
    double spacing[3];
    int32_t axes; /* 2 or 3 */
} seg_objects;

/* An object is connected voxels of one value, which is 0 only with `phases`. `mask` is one channel
 * of integers of up to 32 bits, and its spacing gives the physical units. `options` may be NULL. */
SEG_API seg_status seg_find_objects(seg_context *context, const seg_image *mask,
                                    const seg_object_options *options, seg_objects **objects);

/* SEG_UINT16, or SEG_UINT32 if labels up to `count` need it. */
SEG_API seg_type seg_label_type(int64_t count);

/* Each writes one channel of integers: the objects' labels, or their values in the mask. */
SEG_API seg_status seg_get_labels(seg_context *context, const seg_objects *objects,
                                  const seg_image *labels);
SEG_API seg_status seg_get_clean_mask(seg_context *context, const seg_objects *objects,
                                      const seg_image *mask);

/* From each voxel's centre to the nearest one on the other side, negative inside, and infinite if
 * there is none. `distance` is dense, of SEG_FLOAT32 or SEG_FLOAT64. */
SEG_API seg_status seg_get_distance(seg_context *context, const seg_objects *objects,
                                    const seg_image *distance);

typedef struct seg_measurement {
    int64_t voxels;
    double volume;      /* an area in 2D */
    double surface;     /* a perimeter in 2D */
    double centroid[3]; /* in the Cartesian frame */
    int32_t first[3];   /* the bounding box in voxels, with both ends included */
    int32_t last[3];
    uint32_t value; /* in the mask */
    int32_t touches_border;
} seg_measurement;

/* Of an object's finite samples in one channel. NaN if it has none. */
typedef struct seg_intensity {
    int64_t samples;
    double mean, min, max;
} seg_intensity;

typedef struct seg_table {
    int64_t count;
    int64_t channels;
    int32_t axes;
    seg_measurement *rows;      /* at label - 1 */
    seg_intensity *intensities; /* at (label - 1) * channels + channel */
} seg_table;

/* `image` may be NULL, and then the table has no channels. */
SEG_API seg_status seg_measure(seg_context *context, const seg_objects *objects,
                               const seg_image *image, seg_table **table);

/* A closed line along pixels' edges. Its last point joins its first. */
typedef struct seg_ring {
    int64_t first; /* in `points` */
    int64_t count;
    uint32_t label;
    uint32_t polygon; /* an outer ring and its holes have the same */
    int32_t z;
    int32_t is_hole;
} seg_ring;

/* Rings are ordered by slice, label and polygon, and holes follow their outer ring. Points are x,y
 * in pixels, from the corner of the first. With y downward, an outer ring runs clockwise. */
typedef struct seg_outlines {
    int64_t size[3];
    int64_t ring_count;
    int64_t point_count;
    seg_ring *rings;
    int32_t (*points)[2];
} seg_outlines;

SEG_API seg_status seg_trace_outlines(seg_context *context, const seg_objects *objects,
                                      seg_outlines **outlines);

/* A closed surface for each object. Triangles run anticlockwise as seen from outside. */
typedef struct seg_mesh {
    int64_t vertex_count;
    int64_t triangle_count;
    float (*vertices)[3]; /* in physical units, from the centre of voxel 0,0,0 */
    uint32_t *labels;     /* of the vertices */
    uint32_t (*triangles)[3];
} seg_mesh;

/* `smoothing` is a number of rounds, of which 10 to 20 take the voxels' steps away. Coordinates are
 * along the image's axes, even sheared ones: seg_io_write_mesh applies a geometry's direction. */
SEG_API seg_status seg_build_mesh(seg_context *context, const seg_objects *objects,
                                  int32_t smoothing, seg_mesh **mesh);

/* The same mesh in the Cartesian frame, for measuring or rendering it without a seg_geometry. */
SEG_API seg_status seg_build_cartesian_mesh(seg_context *context, const seg_objects *objects,
                                            int32_t smoothing, seg_mesh **mesh);

/* The boundaries on the contrast-stretched image, as dense RGB of SEG_UINT8. A volume gives its xy,
 * xz and yz cuts through the foreground, side by side. */
SEG_API seg_status seg_draw_preview(seg_context *context, const seg_objects *objects,
                                    const seg_image *image, seg_image **picture);

#ifdef __cplusplus
}
#endif

#endif
