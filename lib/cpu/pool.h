/* Threads that help the caller with one piece of work at a time. */
#ifndef SEG_POOL_H
#define SEG_POOL_H

#include <pthread.h>
#include <segment/segment.h>
#include <stdatomic.h>
#include <sys/types.h>

typedef struct seg_pool {
    pthread_mutex_t lock;
    pthread_cond_t offered;
    pthread_cond_t finished;
    void (*work)(void *argument);
    void *argument;
    atomic_int seats; /* helpers that may still join */
    atomic_int working;
    atomic_int sleeping;
    atomic_bool is_awaited; /* the caller sleeps until none is working */
    bool closing;
    bool spins;
    int limit;
    int started;
    pid_t process;
    pthread_t helpers[SEG_MAX_THREADS - 1];
} seg_pool;

/* Starts no thread yet. */
void seg_pool_init(seg_pool *pool, int threads);
void seg_pool_destroy(seg_pool *pool);

/* Calls `work` on this thread and on up to `threads` - 1 others, and waits for those calls. Each
 * call must take items from a shared counter until none is left, because a helper that is slow to
 * wake, or could not be started, is not waited for. */
void seg_pool_run(seg_pool *pool, int64_t threads, void (*work)(void *argument), void *argument);

#endif
