#include "pool.h"

#include <signal.h>
#include <unistd.h>

/* Passes follow each other within microseconds, sooner than a sleeping thread wakes. */
enum { SPINS = 2000 };

/* Returns whether the counter has changed sides in time. */
static bool spin_while(const seg_pool *pool, const atomic_int *counter, bool positive) {
    for (int i = 0; pool->spins && i < SPINS; i++) {
        if ((atomic_load_explicit(counter, memory_order_relaxed) > 0) != positive)
            return true;
#if defined(__SSE2__)
        __builtin_ia32_pause();
#endif
    }
    return false;
}

/* Returns false once the pool closes. */
static bool sleep_until_offered(seg_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->sleeping++;
    while (pool->seats == 0 && !pool->closing)
        pthread_cond_wait(&pool->offered, &pool->lock);
    pool->sleeping--;
    const bool is_open = !pool->closing;
    pthread_mutex_unlock(&pool->lock);
    return is_open;
}

static bool take_seat(seg_pool *pool) {
    for (int seats = pool->seats; seats > 0;)
        if (atomic_compare_exchange_weak(&pool->seats, &seats, seats - 1))
            return true;
    return false;
}

/* Passing through the lock keeps a signal from falling between a sleeper's test and its wait. */
static void wake(seg_pool *pool, pthread_cond_t *sleepers) {
    pthread_mutex_lock(&pool->lock);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(sleepers);
}

/* Only sleepers take the lock, on which helpers that arrive together would put each other to sleep.
 * A helper counts as working before it has a seat, so the caller cannot miss it. */
static void *help(void *argument) {
    seg_pool *pool = argument;
    while (spin_while(pool, &pool->seats, false) || sleep_until_offered(pool)) {
        pool->working++;
        if (take_seat(pool)) {
            pool->work(pool->argument);
            pool->seats = 0; /* the items have run out */
        }
        if (--pool->working == 0 && pool->is_awaited)
            wake(pool, &pool->finished);
    }
    return nullptr;
}

void seg_pool_init(seg_pool *pool, int threads) {
    *pool = (seg_pool){.lock = PTHREAD_MUTEX_INITIALIZER,
                       .offered = PTHREAD_COND_INITIALIZER,
                       .finished = PTHREAD_COND_INITIALIZER,
                       .spins = threads == 1 || threads <= seg_usable_cores(),
                       .limit = threads,
                       .process = getpid()};
}

/* A forked child has none of the helpers, and may have inherited the lock held. */
static void reset_after_fork(seg_pool *pool) {
    if (pool->process != getpid())
        seg_pool_init(pool, pool->limit);
}

static void start_helpers(seg_pool *pool, int count) {
    if (pool->started >= count)
        return;
    /* Signals sent to the process are the application's to handle, on its own threads. Faults are
     * raised in the thread that causes them, and stay open. */
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    while (pool->started < count &&
           pthread_create(&pool->helpers[pool->started], nullptr, help, pool) == 0)
        pool->started++;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void seg_pool_run(seg_pool *pool, int64_t threads, void (*work)(void *argument), void *argument) {
    const int helpers = (int)(threads < pool->limit ? threads : pool->limit) - 1;
    if (helpers <= 0) {
        work(argument);
        return;
    }
    reset_after_fork(pool);
    start_helpers(pool, helpers);
    pool->work = work;
    pool->argument = argument;
    pool->seats = helpers;
    if (pool->sleeping > 0)
        wake(pool, &pool->offered);

    work(argument);

    pool->seats = 0;
    spin_while(pool, &pool->working, true);
    if (pool->working == 0)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->is_awaited = true;
    while (pool->working > 0)
        pthread_cond_wait(&pool->finished, &pool->lock);
    pool->is_awaited = false;
    pthread_mutex_unlock(&pool->lock);
}

void seg_pool_destroy(seg_pool *pool) {
    reset_after_fork(pool);
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->offered);
    for (int i = 0; i < pool->started; i++)
        pthread_join(pool->helpers[i], nullptr);
    pthread_cond_destroy(&pool->finished);
    pthread_cond_destroy(&pool->offered);
    pthread_mutex_destroy(&pool->lock);
}
