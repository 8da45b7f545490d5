#include "memory.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "text.h"

typedef union head {
    struct {
        size_t bytes;
        bool is_mapped;
    } block;
    char room[64];
} head;

/* Less than this is not worth a file. */
enum { LEAST_MAPPED = 1 << 22 };

static atomic_size_t held_bytes;

int64_t usable_memory() {
    static atomic_llong bytes;
    if (bytes == 0)
        bytes = seg_usable_memory();
    return bytes;
}

/* Unlike /tmp, /var/tmp is never in memory. */
char *temporary_template() {
    const char *folder = getenv("TMPDIR");
    return text_of("%s/segment-XXXXXX", folder && *folder ? folder : "/var/tmp");
}

/* The space is taken at once, since a full disk would otherwise show as a crash. */
static head *map_file(size_t bytes) {
    char *path = temporary_template();
    const int file = mkostemp(path, O_CLOEXEC);
    void *memory = MAP_FAILED;
    if (file >= 0) {
        unlink(path);
        if (posix_fallocate(file, 0, (off_t)bytes) == 0)
            memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        close(file);
    }
    free(path);
    return memory == MAP_FAILED ? nullptr : memory;
}

void *take_memory(void *user, size_t bytes) {
    bytes += sizeof(head);
    const size_t before = atomic_fetch_add(&held_bytes, bytes);
    const bool is_mapped = bytes >= LEAST_MAPPED && before + bytes > (size_t)usable_memory() / 2;
    head *memory = is_mapped ? map_file(bytes) : seg_default_allocator().allocate(nullptr, bytes);
    if (is_mapped || !memory)
        held_bytes -= bytes;
    if (!memory)
        return nullptr;
    *memory = (head){{bytes, is_mapped}};
    return memory + 1;
}

void give_memory(void *user, void *memory) {
    if (!memory)
        return;
    head *own = (head *)memory - 1;
    if (own->block.is_mapped) {
        munmap(own, own->block.bytes);
        return;
    }
    held_bytes -= own->block.bytes;
    seg_default_allocator().release(nullptr, own);
}
