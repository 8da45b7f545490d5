#include "share.h"

/* Less than this is done sooner than another thread would join in. */
enum { VOXELS_PER_GRAIN = 1 << 15 };

typedef struct loop {
    seg_context *context;
    seg_shared_work *work;
    const void *shared;
    int64_t items;
    int64_t grain;
    pthread_t caller;
    atomic_llong taken;
    atomic_int helpers;
    seg_status status; /* the caller's */
} loop;

static int64_t grain_of(const seg_context *context, int64_t item_cost) {
    return context->schedule.share_small_jobs ? 1 : VOXELS_PER_GRAIN / (item_cost + 1) + 1;
}

int seg_workers(const seg_context *context, int64_t items, int64_t item_cost) {
    const int64_t busy = items / grain_of(context, item_cost) / 2 + 1;
    return (int)(busy < context->options.threads ? busy : context->options.threads);
}

static void take_items(void *argument) {
    loop *all = argument;
    const int worker = pthread_equal(pthread_self(), all->caller) ? 0 : ++all->helpers;
    for (int64_t first; (first = atomic_fetch_add(&all->taken, all->grain)) < all->items;) {
        for (int64_t item = first; item < first + all->grain && item < all->items; item++)
            all->work(all->shared, item, worker);
        if (worker == 0 && seg_poll_interrupt(all->context) != SEG_OK) {
            all->status = SEG_CANCELLED;
            all->taken = all->items;
        }
    }
}

seg_status seg_share(seg_context *context, int64_t items, int64_t item_cost, seg_shared_work *work,
                     const void *shared) {
    loop all = {.context = context,
                .work = work,
                .shared = shared,
                .items = items,
                .grain = grain_of(context, item_cost),
                .caller = pthread_self()};
    seg_pool_run(&context->pool, seg_workers(context, items, item_cost), take_items, &all);
    return all.status;
}
