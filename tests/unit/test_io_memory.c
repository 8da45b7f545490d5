/* Each of libsegment-io's own allocations fails in turn. The linker sends them here. */
#include <errno.h>
#include <segment/io.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ledger.h"

static ledger book;
static void *live[256];

static void forget(const void *memory) {
    for (int i = 0; memory && i < COUNT_OF(live); i++)
        if (live[i] == memory) {
            live[i] = nullptr;
            book.live--;
        }
}

static void *remember(void *memory) {
    if (book.fail_at == 0) /* CUDA's runtime allocates before main */
        return memory;
    int i = 0;
    while (live[i])
        assert_true(++i < COUNT_OF(live));
    return live[i] = memory;
}

/* NOLINTBEGIN(*-reserved-identifier, cert-dcl*, misc-use-internal-linkage): the linker's names */
#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

#define TAKE(call) (grants(&book, 0) ? remember(__real_##call) : nullptr)

WRAP(void *, malloc, size_t bytes) {
    return TAKE(malloc(bytes));
}
WRAP(void *, calloc, size_t count, size_t bytes) {
    return TAKE(calloc(count, bytes));
}
WRAP(char *, strdup, const char *text) {
    return TAKE(strdup(text));
}
WRAP(void *, realloc, void *memory, size_t bytes) {
    if (!grants(&book, bytes))
        return nullptr;
    forget(memory);
    return remember(__real_realloc(memory, bytes));
}
WRAP(void *, reallocarray, void *memory, size_t count, size_t bytes) {
    return __wrap_realloc(memory, count * bytes);
}
WRAP(int, asprintf, char **text, const char *format, ...) {
    if (!grants(&book, 0))
        return -1;
    va_list values;
    va_start(values, format);
    const int length = vasprintf(text, format, values);
    va_end(values);
    remember(*text);
    return length;
}
WRAP(int, posix_memalign, void **memory, size_t alignment, size_t bytes) {
    if (!grants(&book, bytes) || __real_posix_memalign(memory, alignment, bytes) != 0)
        return ENOMEM;
    remember(*memory);
    return 0;
}
WRAP(void, free, void *memory) {
    forget(memory);
    __real_free(memory);
}
/* NOLINTEND(*-reserved-identifier, cert-dcl*, misc-use-internal-linkage) */

static uint8_t VALUES[] = {0, 7, 0, 1, 9, 0, 0, 0, 2, 2, 0, 5, 0, 0, 3, 0, 1, 1, 1, 0, 0, 8, 0, 0};

static seg_status write_slices(const char *path, int first, int depth) {
    const seg_series labels = {
        .image = seg_image_dense(VALUES + 12L * first, SEG_UINT8, 4, 3, depth), .frames = 1};
    return seg_io_write_series(path, &labels, SEG_CONTENT_LABELS, nullptr);
}

static seg_status write_stack(const char *path) {
    return write_slices(path, 0, 2);
}

static seg_status read_stack(const char *path) {
    seg_read_options options;
    seg_read_options_init(&options, sizeof options);
    options.threads = 1;
    seg_image image;
    const seg_status status = seg_io_read(path, &options, &image, nullptr);
    if (status == SEG_OK)
        assert_memory_equal(image.data, VALUES, sizeof VALUES);
    seg_io_free(&image);
    return status;
}

static void fail_each(seg_status (*call)(const char *path), const char *path) {
    for (int failing = 1;; failing++) {
        const int before = book.live;
        book = (ledger){.fail_at = failing, .live = before};
        const seg_status status = call(path);
        if ((status != SEG_OK) != has_failed(&book) || book.live != before)
            fail_msg("%s, allocation %d: status %d, %d leaked", path, failing, status,
                     book.live - before);
        if (status == SEG_OK) {
            assert_true(failing > 1);
            book.fail_at = 0;
            return;
        }
    }
}

static void files_of_each_format(void **state) {
    static const char *const NAMES[] = {"m.png", "m.tif",  "m.ome.tif", "m.nii.gz",
                                        "m.hdr", "m.nrrd", "m.nhdr",    "m.mha",
                                        "m.mhd", "m.mrc",  "m.npy"};
    for (int i = 0; i < COUNT_OF(NAMES); i++) {
        fail_each(write_stack, NAMES[i]);
        fail_each(read_stack, NAMES[i]);
    }
}

static void a_folder(void **state) {
    mkdir("slices", 0777);
    assert_int_equal(write_slices("slices/z1.png", 0, 1), SEG_OK);
    assert_int_equal(write_slices("slices/z2.png", 1, 1), SEG_OK);
    fail_each(read_stack, "slices");
}

int main() {
    const struct CMUnitTest tests[] = {cmocka_unit_test(files_of_each_format),
                                       cmocka_unit_test(a_folder)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
