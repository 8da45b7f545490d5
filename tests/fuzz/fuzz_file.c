/* A whole file, of the format that the name in SEG_FUZZ_FILE gives. */
#include <stdlib.h>
#include <zlib.h>

#include "io/format.h"
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = getenv("SEG_FUZZ_FILE");
    save(path, data, size);
    seg_source source;
    if (seg_open_source(path, nullptr, &source, nullptr) != SEG_OK)
        abort();
    const bool is_ours = seg_format_of_content(&source) == seg_format_of_name(path);
    seg_close_source(&source);
    if (!is_ours)
        return -1;
    round_trip(path, crc32(0, data, (uInt)size));
    return 0;
}
