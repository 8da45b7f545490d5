#include "context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

const char *seg_version() {
    return SEG_VERSION;
}

/* Small pages cost a fault each, and a volume's rows and slices outrun the processor's tables. */
static void *allocate_with_malloc(void *user, size_t bytes) {
    enum { HUGE_PAGE = 1 << 21 };
    char *memory = malloc(bytes);
    if (memory && bytes >= (size_t)2 * HUGE_PAGE) {
        const size_t lead = -(uintptr_t)memory % HUGE_PAGE;
        madvise(memory + lead, (bytes - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    }
    return memory;
}

static void release_with_free(void *user, void *memory) {
    free(memory);
}

seg_allocator seg_default_allocator() {
    return (seg_allocator){allocate_with_malloc, release_with_free, nullptr};
}

void seg_context_options_init(seg_context_options *options, size_t size) {
    const seg_context_options defaults = {.size = size, .gpu = SEG_AUTO, .threads = SEG_AUTO};
    if (options)
        memcpy(options, &defaults, size < sizeof defaults ? size : sizeof defaults);
}

const char *seg_context_options_fault(const seg_context_options *options) {
    if (!options)
        return nullptr;
    if (options->size != sizeof *options)
        return "options.size is wrong: fill the options with seg_context_options_init first";
    if ((unsigned)options->device > SEG_DEVICE_CUDA)
        return "device is no seg_device";
    if (options->gpu < SEG_AUTO)
        return "gpu is negative";
    if (options->threads != SEG_AUTO &&
        (options->threads < 1 || options->threads > SEG_MAX_THREADS))
        return "threads must lie in 1..1024";
    if (!options->allocator.allocate != !options->allocator.release)
        return "allocator needs both allocate and release";
    return nullptr;
}

seg_status seg_context_create(const seg_context_options *options, seg_context **context) {
    if (!context)
        return SEG_ERROR_ARGUMENT;
    *context = nullptr;
    if (seg_context_options_fault(options))
        return SEG_ERROR_ARGUMENT;
    seg_context_options resolved;
    seg_context_options_init(&resolved, sizeof resolved);
    if (options)
        resolved = *options;
    if (resolved.threads == SEG_AUTO)
        resolved.threads = seg_usable_cores();
    if (!resolved.allocator.allocate)
        resolved.allocator = seg_default_allocator();

    seg_context *created = resolved.allocator.allocate(resolved.allocator.user, sizeof *created);
    if (!created)
        return SEG_ERROR_MEMORY;
    *created = (seg_context){.options = resolved,
                             .schedule.instruction_set = seg_best_instruction_set(),
                             .host_memory.allocator = resolved.allocator};
    seg_pool_init(&created->pool, resolved.threads);
    *context = created;
    return SEG_OK;
}

void seg_context_destroy(seg_context *context) {
    if (!context)
        return;
    seg_cuda_destroy(context);
    seg_pool_destroy(&context->pool);
    seg_arena_release(&context->host_memory);
    context->options.allocator.release(context->options.allocator.user, context);
}

const char *seg_message(const seg_context *context) {
    return context ? context->message
                   : "context is NULL: memory ran out, or see seg_context_options_fault";
}

seg_status seg_set_interrupt(seg_context *context, int (*is_wanted)(void *user), void *user) {
    if (!context)
        return SEG_ERROR_ARGUMENT;
    context->interrupt = (seg_interrupt){.is_wanted = is_wanted, .user = user};
    return SEG_OK;
}

static int64_t milliseconds_now() {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void seg_begin_call(seg_context *context) {
    enum { INTERVAL = 50 };
    context->interrupt.due = milliseconds_now() + INTERVAL;
}

seg_status seg_poll_interrupt(seg_context *context) {
    const seg_interrupt *interrupt = &context->interrupt;
    if (!interrupt->is_wanted || milliseconds_now() < interrupt->due)
        return SEG_OK;
    const bool is_wanted = interrupt->is_wanted(interrupt->user);
    seg_begin_call(context);
    return is_wanted ? seg_fail(context, SEG_CANCELLED, "interrupted") : SEG_OK;
}

seg_status seg_fail(seg_context *context, seg_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context->message, sizeof context->message, format, arguments);
    va_end(arguments);
    return status;
}
