#include "stb.h"

#include <stdlib.h>

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_JPEG
#define STBI_ONLY_BMP
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_FAILURE_USERMSG
/* A JPEG that lacks a scan leaves its plane unwritten, and old heap must not show through. */
#define STBI_MALLOC(bytes) calloc(1, bytes)
#define STBI_REALLOC realloc
#define STBI_FREE free
#include <stb_image.h>

/* stb_image pads a short file with zeros and says nothing, so the reads are watched. */
typedef struct reader {
    FILE *stream;
    bool ran_out;
} reader;

static int read_bytes(void *user, char *to, int count) {
    reader *self = user;
    const size_t read = fread(to, 1, (size_t)count, self->stream);
    self->ran_out |= read == 0;
    return (int)read;
}

static void skip_bytes(void *user, int count) {
    reader *self = user;
    self->ran_out |= fseek(self->stream, count, SEEK_CUR) != 0;
}

static int is_at_end(void *user) {
    return ((const reader *)user)->ran_out;
}

static seg_status keep_samples(const void *samples, int channels, int width, int height,
                               seg_array *picture, seg_io_error *error) {
    seg_add_picture_axes(picture, channels, width, height);
    picture->has_alpha = channels == 4;
    const seg_status status = seg_allocate_array(picture, 0, error);
    if (status == SEG_OK)
        memcpy(picture->data, samples, (size_t)seg_array_bytes(picture));
    return status;
}

seg_status seg_stb_read(const seg_source *source, const char *format, double pixels_per_byte,
                        int channels, seg_array *picture, seg_io_error *error) {
    static const stbi_io_callbacks callbacks = {read_bytes, skip_bytes, is_at_end};
    reader input = {source->stream, fseek(source->stream, 0, SEEK_SET) != 0};
    int width = 0;
    int height = 0;
    int stored = 0;
    /* If this fails, so does decoding, and with a better message. */
    if (stbi_info_from_callbacks(&callbacks, &input, &width, &height, &stored) &&
        (double)width * (double)llabs(height) > (double)source->bytes * pixels_per_byte)
        return seg_io_fail(
            error, "the %s is truncated: its header claims more pixels than the file can hold",
            format);
    input.ran_out = fseek(source->stream, 0, SEEK_SET) != 0;
    void *samples =
        stbi_load_from_callbacks(&callbacks, &input, &width, &height, &stored, channels);
    const seg_status status =
        input.ran_out ? seg_io_fail(error, "the %s is truncated", format)
        : !samples || width < 1 || height < 1
            ? seg_io_fail(error, "cannot decode the %s: %s", format,
                          samples ? "it has no pixels" : stbi_failure_reason())
            : keep_samples(samples, channels ? channels : stored, width, height, picture, error);
    stbi_image_free(samples);
    return status;
}
