#include "runtime/system/pool.h"

#include "lang/base/memory.h"
#include "runtime/system/thread.h"

#include <stdatomic.h>
#include <stdint.h>

#if defined(__SSE2__)
#include <xmmintrin.h>
#endif

typedef struct {
    Pool *pool;
    pthread_t thread;
    int number;
} Worker;

struct Pool {
    int size;
    Worker *workers; // NULL until they are needed; the caller of pool_run is not among them
    int worker_count;

    pthread_mutex_t lock;
    pthread_cond_t job_posted, job_left;
    uint64_t job_number;
    int busy_workers;
    bool open; // workers may still join the job
    bool closing;

    bool running;
    PoolTask *task;
    void *context;
    size_t count;
    atomic_size_t next;
};

#if defined(__SSE2__)
enum { FLUSH_DENORMALS = 0x8040 }; // MXCSR's flush-to-zero and denormals-are-zero
static uint64_t float_mode(void) { return _mm_getcsr(); }
static void set_float_mode(uint64_t mode) { _mm_setcsr((unsigned)mode); }
#elif defined(__aarch64__)
enum { FLUSH_DENORMALS = 1 << 24 }; // FPCR's FZ
static uint64_t float_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}
static void set_float_mode(uint64_t mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode)); }
#else
enum { FLUSH_DENORMALS = 0 };
static uint64_t float_mode(void) { return 0; }
static void set_float_mode(uint64_t mode) { (void)mode; }
#endif

static void take_tasks(Pool *pool, int thread) {
    uint64_t mode = float_mode();
    set_float_mode(mode | FLUSH_DENORMALS);
    for (size_t index; (index = atomic_fetch_add_explicit(&pool->next, 1, memory_order_relaxed)) < pool->count;)
        pool->task(pool->context, index, thread);
    set_float_mode(mode);
}

static void *work(void *argument) {
    const Worker *worker = argument;
    Pool *pool = worker->pool;
    uint64_t last_job = 0;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (!pool->open || pool->job_number == last_job) {
            pthread_cond_wait(&pool->job_posted, &pool->lock);
            continue;
        }
        last_job = pool->job_number;
        pool->busy_workers++;
        pthread_mutex_unlock(&pool->lock);
        take_tasks(pool, worker->number);
        pthread_mutex_lock(&pool->lock);
        if (--pool->busy_workers == 0) pthread_cond_signal(&pool->job_left);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

// If the system refuses a thread, those that did start do all the work.
static void start_workers(Pool *pool) {
    pool->workers = mem_zeroed((size_t)pool->size, sizeof(Worker));
    for (; pool->worker_count < pool->size - 1; pool->worker_count++) {
        Worker *worker = &pool->workers[pool->worker_count];
        *worker = (Worker){.pool = pool, .number = pool->worker_count + 1};
        if (!thread_start(&worker->thread, work, worker)) return;
    }
}

static int calling_thread(const Pool *pool) {
    for (int i = 0; i < pool->worker_count; i++)
        if (pthread_equal(pool->workers[i].thread, pthread_self())) return pool->workers[i].number;
    return 0;
}

static void share_tasks(Pool *pool) {
    if (!pool->workers) start_workers(pool);
    pthread_mutex_lock(&pool->lock);
    pool->job_number++;
    pool->open = true;
    pthread_cond_broadcast(&pool->job_posted);
    pthread_mutex_unlock(&pool->lock);

    take_tasks(pool, 0);

    // Only the workers that joined are waited for, so a short job does not pay for waking all of them.
    pthread_mutex_lock(&pool->lock);
    pool->open = false;
    while (pool->busy_workers > 0) pthread_cond_wait(&pool->job_left, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

Pool *pool_create(int threads) {
    Pool *pool = mem_zeroed(1, sizeof *pool);
    pool->size = threads > 0 ? threads : processor_count();
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->job_posted, NULL);
    pthread_cond_init(&pool->job_left, NULL);
    return pool;
}

void pool_destroy(Pool *pool) {
    if (!pool) return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->job_posted);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->worker_count; i++) pthread_join(pool->workers[i].thread, NULL);
    pthread_cond_destroy(&pool->job_left);
    pthread_cond_destroy(&pool->job_posted);
    pthread_mutex_destroy(&pool->lock);
    free(pool->workers);
    free(pool);
}

int pool_size(const Pool *pool) { return pool->size; }

void pool_run(Pool *pool, size_t count, PoolTask *task, void *context) {
    if (pool->running) {
        int thread = calling_thread(pool);
        for (size_t index = 0; index < count; index++) task(context, index, thread);
        return;
    }
    pool->running = true;
    pool->task = task;
    pool->context = context;
    pool->count = count;
    atomic_store(&pool->next, 0);
    if (count > 1 && pool->size > 1)
        share_tasks(pool);
    else
        take_tasks(pool, 0);
    pool->running = false;
}

enum { RANGE_LENGTH = 4096 };

typedef struct {
    PoolRangeTask *task;
    void *context;
    size_t count;
} Ranges;

static void run_range(void *context, size_t index, int thread) {
    (void)thread;
    const Ranges *ranges = context;
    size_t first = index * RANGE_LENGTH;
    ranges->task(ranges->context, first, ranges->count - first < RANGE_LENGTH ? ranges->count : first + RANGE_LENGTH);
}

void pool_run_ranges(Pool *pool, size_t count, PoolRangeTask *task, void *context) {
    pool_run(pool, (count + RANGE_LENGTH - 1) / RANGE_LENGTH, run_range, &(Ranges){task, context, count});
}
