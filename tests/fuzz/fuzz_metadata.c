/* Metadata inside formats whose decoders are not fuzzed here, or beside them: EXIF data and
 * SkyScan logs. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/axes.h"
#include "io/exif.h"
#include "io/skyscan.h"
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const int orientation = seg_parse_exif_orientation(data, size);
    char *text = strndup((const char *)data, size);
    if (!text || orientation < 1 || orientation > 8)
        abort();
    seg_array slice = {.axes[SEG_X].length = 5};
    seg_parse_skyscan_log(text, &slice, nullptr);
    free(text);
    for (int axis = 0; axis < 3; axis++)
        if (!isfinite(slice.geometry.spacing[axis]) || slice.geometry.spacing[axis] < 0)
            abort();
    return 0;
}
