#include "deflate.h"

#include <libdeflate.h>
#include <stdlib.h>

#include "io/parallel.h"

enum { STRIP_BYTES = 1 << 18, ITEMS_PER_THREAD = 2 };

static int64_t strips_in_all(const seg_strip_store *store) {
    return store->per_page * store->output->size[2] * store->output->size[3];
}

bool seg_open_strips(const seg_output *output, seg_strip_store *store) {
    const int64_t rows = seg_least(output->size[1], seg_parts_of(STRIP_BYTES, output->row_bytes));
    const int64_t plain_bytes = rows * output->row_bytes;
    const size_t room = libdeflate_zlib_compress_bound(nullptr, (size_t)plain_bytes);
    *store = (seg_strip_store){.output = output,
                               .rows = rows,
                               .per_page = seg_parts_of(output->size[1], rows),
                               .per_item = seg_parts_of(SEG_ITEM_BYTES, (int64_t)room),
                               .room = room};
    store->capacity =
        seg_least(strips_in_all(store), store->per_item * ITEMS_PER_THREAD * output->threads);
    store->bytes = malloc((size_t)store->capacity * sizeof *store->bytes);
    store->packed = malloc((size_t)store->capacity * room);
    return store->bytes && store->packed;
}

void seg_close_strips(seg_strip_store *store) {
    free(store->bytes);
    free(store->packed);
}

static seg_status pack_item(const void *shared, int64_t item, seg_io_error *error) {
    const seg_strip_store *store = shared;
    const seg_output *output = store->output;
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    uint8_t *plain = malloc((size_t)(store->rows * output->row_bytes));
    const bool has_memory = compressor && plain;
    const int64_t end = seg_least((item + 1) * store->per_item, store->end - store->first);
    for (int64_t slot = item * store->per_item; has_memory && slot < end; slot++) {
        const int64_t page = (store->first + slot) / store->per_page;
        const int64_t y = (store->first + slot) % store->per_page * store->rows;
        const int64_t rows = seg_least(store->rows, output->size[1] - y);
        seg_fetch_rows(output, page * output->size[1] + y, rows, 255, plain);
        store->bytes[slot] =
            libdeflate_zlib_compress(compressor, plain, (size_t)(rows * output->row_bytes),
                                     store->packed + (size_t)slot * store->room, store->room);
    }
    libdeflate_free_compressor(compressor);
    free(plain);
    return has_memory ? SEG_OK : seg_io_out_of_memory(error);
}

uint8_t *seg_packed_strip(seg_strip_store *store, int64_t strip, size_t *bytes) {
    if (strip == store->end) {
        store->first = strip;
        store->end = seg_least(strip + store->capacity, strips_in_all(store));
        if (seg_for_each(store->output->threads, seg_parts_of(store->end - strip, store->per_item),
                         pack_item, store, nullptr) != SEG_OK)
            return nullptr;
    }
    *bytes = store->bytes[strip - store->first];
    return store->packed + (size_t)(strip - store->first) * store->room;
}
