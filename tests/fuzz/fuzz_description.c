/* The description of a sound TIFF. In a whole file, most changes to that would break its offsets.
 */
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>
#include <zlib.h>

#include "round_trip.h"

enum { WIDTH = 5, HEIGHT = 4, PAGES = 12 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static uint16_t samples[HEIGHT][WIDTH];
    const char *path = getenv("SEG_FUZZ_FILE");
    const size_t choice = crc32(0, data, (uInt)size);
    char *description = strndup((const char *)data, size);
    TIFF *file = TIFFOpen(path, "w");
    if (!description || !file)
        abort();
    TIFFSetField(file, TIFFTAG_IMAGEDESCRIPTION, description);
    for (int page = 0; page < (choice % 11 ? PAGES : 1); page++) {
        TIFFSetField(file, TIFFTAG_IMAGEWIDTH, WIDTH);
        TIFFSetField(file, TIFFTAG_IMAGELENGTH, HEIGHT);
        TIFFSetField(file, TIFFTAG_BITSPERSAMPLE, 16);
        TIFFSetField(file, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
        TIFFWriteEncodedStrip(file, 0, samples, sizeof samples);
        TIFFWriteDirectory(file);
    }
    TIFFClose(file);
    free(description);
    round_trip(path, choice);
    return 0;
}
