/* Where passes find a caller's view: in place, or in a copy if it lies in another memory or its
 * rows are scattered. Both functions take NULL for a view that is absent. */
#ifndef SEG_INPUTS_H
#define SEG_INPUTS_H

#include "backend.h"
#include "carver.h"

seg_view seg_place_input(const seg_backend *backend, const seg_image *input, seg_carver *memory);

/* Checks the input, or queues its copy into the view that it was given above. */
seg_status seg_bring_input(seg_context *context, const seg_backend *backend, const seg_image *input,
                           const seg_view *view, const char *name);

#endif
