#include "runtime/system/pool.h"
#include "runtime/system/thread.h"
#include "runtime/system/usage.h"

#include <float.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>

#include <cmocka.h>

enum { THREADS = 4, MOST_TASKS = 300 };

typedef struct {
    Pool *pool;
    atomic_int visits[MOST_TASKS], occupied[THREADS], faults;
} Tally;

static void visit(void *context, size_t index, int thread) {
    Tally *tally = context;
    if (atomic_exchange(&tally->occupied[thread], 1)) tally->faults++;
    tally->visits[index]++;
    tally->occupied[thread] = 0;
}

static void runs_every_task_once(void **state) {
    (void)state;
    for (int threads = 1; threads <= THREADS; threads++) {
        Pool *pool = pool_create(threads);
        assert_int_equal(pool_size(pool), threads);
        for (size_t count = 0; count < MOST_TASKS; count++) {
            Tally tally = {0};
            pool_run(pool, count, visit, &tally);
            for (size_t i = 0; i < MOST_TASKS; i++) assert_int_equal(tally.visits[i], i < count);
            assert_int_equal(tally.faults, 0);
        }
        pool_destroy(pool);
    }
}

// Returns only when every thread is in a task, so that each thread gets exactly one.
static void meet(Tally *tally) {
    tally->visits[0]++;
    for (double deadline = clock_seconds() + 30; tally->visits[0] < THREADS && clock_seconds() < deadline;) {
    }
}

static void note_thread(void *context, size_t index, int thread) {
    (void)index;
    *(int *)context = thread;
}

static void nest(void *context, size_t index, int thread) {
    (void)index;
    Tally *tally = context;
    meet(tally);
    int inner = -1;
    pool_run(tally->pool, 5, note_thread, &inner);
    tally->occupied[thread] += inner == thread;
}

static void uses_every_thread_and_nests_on_the_same_one(void **state) {
    (void)state;
    Tally tally = {.pool = pool_create(THREADS)};
    pool_run(tally.pool, THREADS, nest, &tally);
    for (int i = 0; i < THREADS; i++) assert_int_equal(tally.occupied[i], 1);
    pool_destroy(tally.pool);
}

static bool keeps_denormals(void) {
    volatile float tiny = FLT_MIN;
    tiny /= 2;
    return tiny != 0;
}

static void count_denormals(void *context, size_t index, int thread) {
    (void)index, (void)thread;
    Tally *tally = context;
    meet(tally);
    tally->faults += keeps_denormals();
}

static void flushes_denormals_only_in_tasks(void **state) {
    (void)state;
    Tally tally = {.pool = pool_create(THREADS)};
    pool_run(tally.pool, THREADS, count_denormals, &tally);
    assert_int_equal(tally.faults, 0);
    assert_true(keeps_denormals());
    pool_destroy(tally.pool);
}

static void has_a_thread_for_each_processor_by_default(void **state) {
    (void)state;
    Pool *pool = pool_create(0);
    assert_int_equal(pool_size(pool), processor_count());
    pool_destroy(pool);
}

static void increment(void *context) { ++*(int *)context; }

static void background_jobs_are_done_after_waiting(void **state) {
    (void)state;
    Background background = {0};
    int done = 0;
    for (int i = 0; i < 20; i++) {
        background_wait(&background);
        assert_int_equal(done, i);
        background_start(&background, increment, &done);
    }
    background_wait(&background);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_every_task_once),
        cmocka_unit_test(uses_every_thread_and_nests_on_the_same_one),
        cmocka_unit_test(flushes_denormals_only_in_tasks),
        cmocka_unit_test(has_a_thread_for_each_processor_by_default),
        cmocka_unit_test(background_jobs_are_done_after_waiting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
