#include "digest.h"

#include <stdlib.h>

typedef struct results {
    seg_objects *objects;
    seg_table *table;
    seg_outlines *outlines;
    seg_mesh *mesh;
    seg_image *picture;
    seg_image labels;
    seg_image distance;
} results;

static seg_status make(seg_context *context, const seg_image *mask,
                       const seg_object_options *options, results *all) {
    seg_status status = seg_find_objects(context, mask, options, &all->objects);
    status = status ? status : seg_get_labels(context, all->objects, &all->labels);
    status = status ? status : seg_get_distance(context, all->objects, &all->distance);
    status = status ? status : seg_measure(context, all->objects, mask, &all->table);
    status = status ? status : seg_trace_outlines(context, all->objects, &all->outlines);
    status = status ? status : seg_build_mesh(context, all->objects, 2, &all->mesh);
    return status ? status : seg_draw_preview(context, all->objects, mask, &all->picture);
}

/* FNV-1a. */
static void add(uint64_t *digest, const void *bytes, int64_t count, size_t item_bytes) {
    for (size_t i = 0; i < (size_t)count * item_bytes; i++)
        *digest = (*digest ^ ((const uint8_t *)bytes)[i]) * 0x100000001B3U;
}

seg_status digest_results(seg_context *context, const seg_image *mask,
                          const seg_object_options *options, uint64_t *digest) {
    const int64_t *size = mask->size;
    const size_t voxels = voxels_in(size);
    uint32_t *both = allocate_zeroed(2 * voxels * sizeof *both);
    results all = {.labels = seg_image_dense(both, SEG_UINT32, size[0], size[1], size[2]),
                   .distance =
                       seg_image_dense(both + voxels, SEG_FLOAT32, size[0], size[1], size[2])};
    const seg_status status = make(context, mask, options, &all);
    if (status == SEG_OK) {
        *digest = 1;
        add(digest, both, 2, voxels * sizeof *both);
        add(digest, all.table->rows, all.table->count, sizeof(seg_measurement));
        add(digest, all.outlines->points, all.outlines->point_count, sizeof(int32_t[2]));
        add(digest, all.mesh->vertices, all.mesh->vertex_count, sizeof(float[3]));
        add(digest, all.mesh->triangles, all.mesh->triangle_count, sizeof(uint32_t[3]));
        add(digest, all.picture->data, all.picture->stride[2], 1);
    }
    void *made[] = {all.objects, all.table, all.outlines, all.mesh, all.picture};
    for (int i = 0; i < COUNT_OF(made); i++)
        seg_free(made[i]);
    free(both);
    return status;
}
