/* What libpng alone needs for a batch: png_alone images|masks THREADS FOLDER COUNT reads the 8-bit
 * grey FOLDER/in/N.png and writes FOLDER/out/N.png. That is the image again with libpng's defaults,
 * or FOLDER/masks.raw's next mask with the quick settings that segment-cli uses. */
#include <png.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zlib.h>

static const char *folder;
static long count;
static atomic_long next;
static png_bytep masks;
static size_t mask_bytes;

static FILE *open_file(const char *side, long number, const char *mode) {
    char path[4096];
    (void)snprintf(path, sizeof path, number < 0 ? "%s/%s" : "%s/%s/%ld.png", folder, side, number);
    FILE *file = fopen(path, mode);
    if (!file) {
        perror(path);
        abort();
    }
    return file;
}

static void write_png(long number, png_uint_32 width, png_uint_32 height, png_bytepp rows) {
    FILE *file = open_file("out", number, "wb");
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_IHDR(png, info, width, height, 8, PNG_COLOR_TYPE_GRAY, 0, 0, 0);
    if (masks) {
        png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_NONE);
        png_set_compression_strategy(png, Z_RLE);
    }
    png_write_info(png, info);
    const size_t first = masks ? (size_t)number * width * height % mask_bytes : 0;
    for (size_t y = 0; y < height; y++)
        png_write_row(png, masks ? masks + first + y * width : rows[y]);
    png_write_end(png, nullptr);
    png_destroy_write_struct(&png, &info);
    (void)fclose(file);
}

static void *copy_files(void *unused) {
    for (long number; (number = next++) < count;) {
        FILE *file = open_file("in", number, "rb");
        png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
        png_infop info = png_create_info_struct(png);
        png_init_io(png, file);
        png_read_png(png, info, PNG_TRANSFORM_IDENTITY, nullptr);
        write_png(number, png_get_image_width(png, info), png_get_image_height(png, info),
                  png_get_rows(png, info));
        png_destroy_read_struct(&png, &info, nullptr);
        (void)fclose(file);
    }
    return nullptr;
}

int main(int argc, char **argv) {
    pthread_t threads[1024];
    const long thread_count = argc == 5 ? strtol(argv[2], nullptr, 10) : 0;
    if (thread_count < 1 || thread_count > 1024)
        return 2;
    folder = argv[3];
    count = strtol(argv[4], nullptr, 10);
    if (strcmp(argv[1], "masks") == 0) {
        FILE *file = open_file("masks.raw", -1, "rb");
        struct stat status = {};
        fstat(fileno(file), &status);
        mask_bytes = (size_t)status.st_size;
        masks = mmap(nullptr, mask_bytes, PROT_READ, MAP_PRIVATE, fileno(file), 0);
        (void)fclose(file);
    }
    for (long i = 0; i < thread_count; i++)
        pthread_create(&threads[i], nullptr, copy_files, nullptr);
    for (long i = 0; i < thread_count; i++)
        pthread_join(threads[i], nullptr);
}
