/* The page before the samples' first one begins with the length of the mapping, or with 0. */
#include "storage.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 1 << 21 };

static size_t page_bytes() {
    return (size_t)sysconf(_SC_PAGESIZE);
}

void *seg_allocate_samples(size_t bytes) {
    const size_t page = page_bytes();
    void *block = nullptr;
    if (posix_memalign(&block, bytes < HUGE_PAGE ? page : HUGE_PAGE, page + bytes) != 0)
        return nullptr;
    /* Faulting in small pages takes longer than reading a cached file. */
    if (bytes >= HUGE_PAGE)
        madvise(block, page + bytes, MADV_HUGEPAGE);
    *(size_t *)block = 0;
    return (char *)block + page;
}

void *seg_map_samples(int descriptor, int64_t offset, size_t bytes) {
    const size_t page = page_bytes();
    const size_t lead = (size_t)offset % page;
    const size_t length = page + lead + bytes;
    char *block = mmap(nullptr, length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        return nullptr;
    if (mprotect(block, page, PROT_READ | PROT_WRITE) != 0 ||
        mmap(block + page, lead + bytes, PROT_READ, MAP_SHARED | MAP_FIXED, descriptor,
             offset - (int64_t)lead) == MAP_FAILED) {
        munmap(block, length);
        return nullptr;
    }
    *(size_t *)block = length;
    return block + page + lead;
}

void seg_release_samples(void *samples) {
    if (!samples)
        return;
    const size_t page = page_bytes();
    size_t *block = (size_t *)((char *)samples - (uintptr_t)samples % page - page);
    if (*block > 0)
        munmap(block, *block);
    else
        free(block);
}
