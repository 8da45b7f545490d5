#include "batch.h"

#include <pthread.h>
#include <segment/cuda.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "memory.h"
#include "terminal.h"
#include "text.h"

/* One large input is read while a second is segmented and a third is written. */
enum { LARGE_BYTES = 32 << 20, MOST_LARGE = 3 };

/* With its mask and working memory, an input takes about so many times its own bytes. */
enum { MEMORY_FACTOR = 5 };

/* How far the workers may get ahead of an input that is slow. */
enum { WINDOW_PER_WORKER = 8 };

typedef struct crew {
    const arguments *given;
    const batch *work;
    int workers;
    int32_t threads;
    seg_context *whole; /* with all threads, or the GPU */
    pthread_mutex_t turn;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    int started;
    int finished;
    bool is_closed;
    bool has_failed;
    void **results;     /* a ring, from `finished` on */
    int64_t last_bytes; /* of the input that was read last; -1 before the first */
    int64_t held_bytes;
    int holders;
    progress_line line;
    double begun;
} crew;

struct worker {
    crew *all;
    seg_context *context; /* with its share of the threads */
    int64_t bytes;        /* of its input; -1 until it is let in */
    pthread_t thread;
};

static int is_interrupted(void *user) {
    return interruption();
}

static seg_context *new_context(const arguments *given, seg_device device, int32_t threads) {
    seg_context_options options = given->context;
    options.device = device;
    options.threads = threads;
    options.allocator = (seg_allocator){take_memory, give_memory, nullptr};
    seg_context *context = nullptr;
    seg_context_create(&options, &context);
    seg_set_interrupt(checked(context), is_interrupted, nullptr);
    seg_cuda_limit_memory(context, given->gpu_bytes);
    return context;
}

static bool has_room(const crew *all, int64_t bytes) {
    return all->holders == 0 ||
           (all->last_bytes >= 0 && (bytes < LARGE_BYTES || all->holders < MOST_LARGE) &&
            all->held_bytes + bytes <= usable_memory() / 2 / MEMORY_FACTOR);
}

/* A compressed file is taken to hold as much as the last one did. */
int32_t wait_to_read(worker *own, const char *path) {
    crew *all = own->all;
    struct stat status;
    const int64_t stored = stat(path, &status) == 0 ? status.st_size : 0;
    pthread_mutex_lock(&all->lock);
    int64_t bytes = 0;
    while (bytes = stored > all->last_bytes ? stored : all->last_bytes, !has_room(all, bytes))
        pthread_cond_wait(&all->changed, &all->lock);
    all->held_bytes += own->bytes = bytes;
    const bool is_first = all->holders++ == 0 && all->last_bytes < 0;
    pthread_mutex_unlock(&all->lock);
    return is_first || bytes >= LARGE_BYTES ? all->threads : all->threads / all->workers;
}

void note_bytes(worker *own, int64_t bytes) {
    crew *all = own->all;
    pthread_mutex_lock(&all->lock);
    all->held_bytes += bytes - own->bytes;
    all->last_bytes = own->bytes = bytes;
    pthread_cond_broadcast(&all->changed);
    pthread_mutex_unlock(&all->lock);
}

static bool takes_turns(const worker *own) {
    const crew *all = own->all;
    return own->bytes >= LARGE_BYTES || all->workers == 1 ||
           all->given->context.device == SEG_DEVICE_CUDA;
}

seg_context *take_context(worker *own) {
    crew *all = own->all;
    if (takes_turns(own)) {
        pthread_mutex_lock(&all->turn);
        return all->whole;
    }
    if (!own->context)
        own->context = new_context(all->given, SEG_DEVICE_CPU, all->threads / all->workers);
    return own->context;
}

void give_context(worker *own) {
    if (takes_turns(own))
        pthread_mutex_unlock(&own->all->turn);
}

bool is_alone(const worker *own) {
    return own->all->work->count == 1;
}

static void **slot_of(const crew *all, int index) {
    return &all->results[index % (WINDOW_PER_WORKER * all->workers)];
}

/* With the lock held, here and below. Returns -1 once there are no more. */
static int start_next(crew *all) {
    while (!all->is_closed && all->started - all->finished == WINDOW_PER_WORKER * all->workers)
        pthread_cond_wait(&all->changed, &all->lock);
    const batch *work = all->work;
    all->is_closed = all->is_closed || all->started == work->count || interruption() ||
                     (work->begin && !work->begin(work->shared, all->started));
    return all->is_closed ? -1 : all->started++;
}

static void finish_in_order(crew *all) {
    for (void **slot; *(slot = slot_of(all, all->finished)); *slot = nullptr) {
        clear_progress(&all->line);
        all->has_failed |= !all->work->finish(all->work->shared, all->finished++, *slot);
    }
    if (all->work->count > 1)
        show_batch(&all->line, all->finished, all->work->count, seconds_now() - all->begun);
}

static void *work_through(void *argument) {
    worker *own = argument;
    crew *all = own->all;
    pthread_mutex_lock(&all->lock);
    for (int index; (index = start_next(all)) >= 0;) {
        pthread_mutex_unlock(&all->lock);
        own->bytes = -1;
        void *result = all->work->run(all->work->shared, index, own);
        pthread_mutex_lock(&all->lock);
        all->holders -= own->bytes >= 0;
        all->held_bytes -= own->bytes >= 0 ? own->bytes : 0;
        *slot_of(all, index) = result;
        finish_in_order(all);
        pthread_cond_broadcast(&all->changed);
    }
    pthread_mutex_unlock(&all->lock);
    seg_context_destroy(own->context);
    return nullptr;
}

static void run_workers(crew *all) {
    worker *workers = checked(calloc((size_t)all->workers, sizeof *workers));
    all->results = checked(calloc((size_t)all->workers, WINDOW_PER_WORKER * sizeof *all->results));
    for (int i = 0; i < all->workers; i++)
        workers[i].all = all;
    int running = 1;
    while (running < all->workers &&
           pthread_create(&workers[running].thread, nullptr, work_through, &workers[running]) == 0)
        running++;
    work_through(workers);
    for (int i = 1; i < running; i++)
        pthread_join(workers[i].thread, nullptr);
    clear_progress(&all->line);
    free(all->results);
    free(workers);
}

bool run_batch(const arguments *given, const batch *work, int *finished) {
    crew all = {.given = given,
                .work = work,
                .threads = given->context.threads == SEG_AUTO ? seg_usable_cores()
                                                              : given->context.threads,
                .turn = PTHREAD_MUTEX_INITIALIZER,
                .lock = PTHREAD_MUTEX_INITIALIZER,
                .changed = PTHREAD_COND_INITIALIZER,
                .last_bytes = -1,
                .line = new_progress_line(),
                .begun = seconds_now()};
    all.workers = work->count < all.threads ? work->count : all.threads;
    all.whole = new_context(given, given->context.device, all.threads);
    if (given->context.device == SEG_DEVICE_CUDA && seg_cuda_start(all.whole) != SEG_OK) {
        print_error("--device cuda", seg_message(all.whole));
    } else if (all.workers > 0) {
        catch_interrupts();
        run_workers(&all);
    }
    seg_context_destroy(all.whole);
    *finished = all.finished;
    return !all.has_failed && all.finished == work->count;
}
