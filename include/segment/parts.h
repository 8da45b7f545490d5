/* One image in parts, which may lie on other machines. The mask is that of the whole, bit for bit.
 *
 * A leader, which sees no voxel, runs the model and gives the parts orders. A part answers with
 * integer sums, and hands its rim to its neighbours. Carrying those bytes about is the caller's
 * job. An order is a pure function of its arguments, so a part that was lost can be made again by
 * repeating its orders. All sides need the same build of the library. Parts run on the CPU. */
#ifndef SEGMENT_PARTS_H
#define SEGMENT_PARTS_H

#include "segment.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Of voxels, along x, y and z. The end is not included. */
typedef struct seg_extents {
    int64_t begin[3];
    int64_t end[3];
} seg_extents;

typedef struct seg_order {
    const void *bytes; /* NULL: this part has nothing to do */
    size_t byte_count;
    seg_extents box; /* the core and its halo, of which the part needs the inputs */
    int64_t reach;   /* it needs the rims of the parts whose cores come this near to its own */
    void *reply;     /* to be filled in */
    size_t reply_bytes;
} seg_order;

/* Has each part obey its order. Without a reply, that need only be arranged. Returns non-zero if it
 * has succeeded. */
typedef int seg_dispatch(void *user, const seg_order *orders);

/* Runs a whole job, and leaves its result in the context. The cores cover the image, each voxel
 * once: an overlap or a gap is SEG_ERROR_ARGUMENT. The views' samples are not read. The last orders
 * are those that write the mask. */
SEG_API seg_status seg_lead(seg_context *context, const seg_image *image,
                            const seg_options *options, const seg_extents *cores, int32_t count,
                            seg_dispatch *dispatch, void *user);

/* In bytes. */
typedef struct seg_part_needs {
    size_t bulk; /* these two are the same for all orders of a part */
    size_t state;
    size_t reply; /* these three are 0 if the order gives none */
    size_t rim;
    size_t mask;
    int32_t writes_bulk;
} seg_part_needs;

/* All of it is aligned as malloc's memory is. */
typedef struct seg_part_memory {
    /* The box of the image, the start mask, the region and the edge map, as far as the job has
     * them. Each is dense, with channels fastest. */
    const void *inputs[4];
    void *bulk; /* these two as the last order has left them, and zeros before the first */
    void *state;
    const void *const *rims; /* that neighbours gave for the last order, if they gave any */
    int32_t rim_count;
    void *reply;
    void *rim;
    void *mask; /* of the box, dense. Only its core is right. */
} seg_part_memory;

SEG_API seg_status seg_size_order(seg_context *context, const void *order, seg_part_needs *needs);
SEG_API seg_status seg_obey_order(seg_context *context, const void *order,
                                  const seg_part_memory *memory);

#ifdef __cplusplus
}
#endif

#endif
