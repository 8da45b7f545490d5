#ifndef DIGEST_H
#define DIGEST_H

#include "support.h"

/* Makes everything that can be made of a mask, and sums it up in a number. */
seg_status digest_results(seg_context *context, const seg_image *mask,
                          const seg_object_options *options, uint64_t *digest);

#endif
