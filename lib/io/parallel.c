#include "parallel.h"

#include <locale.h>

#include "cpu/pool.h"

typedef struct loop {
    seg_item_work *work;
    const void *shared;
    locale_t locale;
    atomic_llong next;
    atomic_llong end; /* the first item that failed, or the count */
    pthread_mutex_t lock;
    seg_status status;
    seg_io_error *error;
} loop;

static void take_items(void *argument) {
    loop *all = argument;
    uselocale(all->locale);
    for (int64_t item; (item = all->next++) < all->end;) {
        seg_io_error error;
        const seg_status status = all->work(all->shared, item, &error);
        if (status == SEG_OK)
            continue;
        pthread_mutex_lock(&all->lock);
        if (item < all->end) {
            all->end = item;
            all->status = status;
            seg_io_say(all->error, "%s", error.message);
        }
        pthread_mutex_unlock(&all->lock);
    }
}

seg_status seg_for_each(int threads, int64_t count, seg_item_work *work, const void *shared,
                        seg_io_error *error) {
    loop all = {.work = work,
                .shared = shared,
                .locale = uselocale((locale_t)0),
                .end = count,
                .lock = PTHREAD_MUTEX_INITIALIZER,
                .error = error};
    if (threads == 1 || count <= 1) {
        take_items(&all);
        return all.status;
    }
    seg_pool pool;
    seg_pool_init(&pool, threads);
    seg_pool_run(&pool, count, take_items, &all);
    seg_pool_destroy(&pool);
    return all.status;
}
