#ifndef SEG_IMAGE_H
#define SEG_IMAGE_H

#include "job.h"

int64_t seg_voxel_count(const seg_image *image);

/* The voxel's sides in units of the finest. An axis of one voxel has an infinite side. */
void seg_relative_sides(const seg_box *box, const double spacing[3], double sides[3]);

/* `name` is the argument's, for the message. */
seg_status seg_check_image(seg_context *context, const seg_image *image, const char *name);
seg_status seg_check_mask(seg_context *context, const seg_image *mask, const int64_t size[3],
                          const char *name);
seg_status seg_check_writable(seg_context *context, const seg_image *view, const char *name);
seg_status seg_check_output(seg_context *context, const seg_image *mask, const int64_t size[3],
                            bool has_objects);

/* One dense and aligned channel of floats. */
seg_status seg_check_real_output(seg_context *context, const seg_image *view, const int64_t size[3],
                                 const char *name);

seg_view seg_view_of(const seg_image *image);

/* The view of a dense copy at `data`: channels fastest, then x, y and z. */
seg_view seg_dense_view(const int64_t size[3], seg_type type, int64_t channels, char *data);

/* Copies `count` voxels of that order, from voxel `first` on. */
void seg_gather_voxels(const seg_image *image, int64_t first, int64_t count, char *to);

/* All that a pass needs which only turns a source into an output. */
seg_job seg_copying_job(const int64_t size[3], seg_view source, seg_view output);

#endif
