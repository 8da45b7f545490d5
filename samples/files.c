/* Reads an image's first frame, and writes a mask that overlays it: files INPUT OUTPUT */
#include <segment/io.h>
#include <stdlib.h>

static const char *segment_to_file(seg_context *context, const seg_series *input, const char *path,
                                   seg_io_error *error) {
    const int64_t *size = input->image.size;
    void *bytes = malloc((size_t)(size[0] * size[1] * size[2]));
    const seg_series mask = {.image = seg_image_dense(bytes, SEG_UINT8, size[0], size[1], size[2]),
                             .frames = 1,
                             .geometry = input->geometry};
    const char *failure = NULL;
    if (seg_segment(context, &input->image, NULL, &mask.image) != SEG_OK)
        failure = seg_message(context);
    else if (seg_io_write_series(path, &mask, SEG_CONTENT_MASK, error) != SEG_OK)
        failure = error->message;
    free(bytes);
    return failure;
}

int main(int argc, char **argv) {
    seg_series input;
    seg_io_error error = {"usage: files INPUT OUTPUT"};
    if (argc != 3 || seg_io_read_series(argv[1], NULL, &input, &error) != SEG_OK) {
        puts(error.message);
        return EXIT_FAILURE;
    }
    seg_context *context;
    seg_context_create(NULL, &context);
    const char *failure = segment_to_file(context, &input, argv[2], &error);
    puts(failure ? failure : "done");
    seg_context_destroy(context);
    seg_io_free(&input.image);
    return failure ? EXIT_FAILURE : EXIT_SUCCESS;
}
