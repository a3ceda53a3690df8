#include "runtime/physics/history.h"
#include "lang/base/hash.h"

#include <errno.h>
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { STRIDE = 2, CHECKPOINT = 50, LARGE = 70000, BLOCK = 4096 };
#define ROOMY 1e9

// Its state is a hash of all the steps so far, so a step that is missed or repeated shows.
typedef struct {
    uint64_t seed, state;
    size_t padding, advances, fails_at;
} Chain;

static uint64_t state_at(uint64_t seed, size_t step) {
    for (size_t i = 0; i < step; i++) seed = hash_mix(seed, i);
    return seed;
}

static bool begin(void *self) {
    Chain *chain = self;
    chain->state = chain->seed;
    return true;
}

static bool advance(void *self, size_t step) {
    Chain *chain = self;
    chain->state = hash_mix(chain->state, step);
    chain->advances++;
    return step + 1 != chain->fails_at;
}

static void save(void *self, Bytes *out) { bytes_append(out, &((Chain *)self)->state, sizeof(uint64_t)); }

static void record(void *self, Bytes *out) {
    static const char zeros[LARGE];
    const Chain *chain = self;
    save(self, out);
    bytes_append(out, zeros, chain->state % 2 ? chain->padding : 0);
}

static bool restore(void *self, const unsigned char *bytes, size_t length, size_t step) {
    (void)step;
    memcpy(&((Chain *)self)->state, bytes, length);
    return true;
}

static History *history_of(Cache *cache, Chain *chain, Watcher watcher) {
    static const SimulationClass class = {begin, advance, record, save, restore};
    return history_create(cache, &(Simulation){&class, chain, chain->seed, STRIDE, CHECKPOINT}, watcher);
}

static bool is_right(const Bytes *bytes, const Chain *chain, size_t index) {
    uint64_t want = state_at(chain->seed, index * STRIDE);
    return bytes && bytes->count == sizeof want + (want % 2 ? chain->padding : 0) &&
           memcmp(bytes->items, &want, sizeof want) == 0;
}

// One run of the program, which asks for records and states in a random order.
static bool wander(const char *folder, double most_bytes, Chain *chain, uint64_t order) {
    Cache *cache = cache_create(folder, most_bytes);
    History *history = history_of(cache, chain, (Watcher){0});
    bool ok = true;
    for (uint64_t i = 0; i < 12; i++) {
        size_t index = hash_mix(order, i) % 300;
        ok &= is_right(history_record(history, index), chain, index);
        if (i % 4 == 3) ok &= history_seek(history, index) && chain->state == state_at(chain->seed, index);
    }
    history_destroy(history);
    cache_destroy(cache);
    return ok;
}

// The steps that one run computes in order to give a record.
static size_t cost_of(const char *folder, Chain chain, size_t index) {
    Cache *cache = cache_create(folder, ROOMY);
    History *history = history_of(cache, &chain, (Watcher){0});
    assert_true(is_right(history_record(history, index), &chain, index));
    history_destroy(history);
    cache_destroy(cache);
    return chain.advances;
}

static glob_t files_in(const char *folder) {
    char pattern[256];
    snprintf(pattern, sizeof pattern, "%s/*", folder);
    glob_t files = {0};
    glob(pattern, 0, NULL, &files);
    return files;
}

static off_t size_of(const char *path) {
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status.st_size;
}

static int make_folder(void **state) {
    *state = mem_string("/tmp/anim-history-XXXXXX");
    return mkdtemp(*state) == NULL;
}

static int remove_folder(void **state) {
    glob_t files = files_in(*state);
    for (size_t i = 0; i < files.gl_pathc; i++) unlink(files.gl_pathv[i]);
    globfree(&files);
    int failed = rmdir(*state); // fails if a temporary file was left
    free(*state);
    return failed;
}

static void any_order_gives_one_history(void **state) {
    for (uint64_t order = 0; order < 3; order++) {
        assert_true(wander(*state, ROOMY, &(Chain){.seed = order % 2}, order));
        assert_true(wander(NULL, ROOMY, &(Chain){.seed = 3}, order));
    }
    assert_true(wander(*state, ROOMY, &(Chain){.seed = 2, .padding = LARGE}, 0));
}

static void a_later_run_computes_only_what_is_new(void **state) {
    assert_int_equal(cost_of(*state, (Chain){.seed = 1}, 110), 220);
    assert_int_equal(cost_of(*state, (Chain){.seed = 1}, 110), 0);
    assert_int_equal(cost_of(*state, (Chain){.seed = 1}, 0), 0);
    assert_int_equal(cost_of(*state, (Chain){.seed = 1}, 120), 40); // from the checkpoint at step 200
    assert_int_equal(cost_of(*state, (Chain){.seed = 2}, 110), 220);
}

static void damage_is_computed_again_and_mended(void **state) {
    Chain chain = {.seed = 1};
    cost_of(*state, chain, 110);
    for (uint64_t round = 0; round < 12; round++) {
        glob_t files = files_in(*state);
        for (size_t i = 0; i < files.gl_pathc; i++) {
            const char *path = files.gl_pathv[i];
            off_t place = (off_t)(hash_mix(round, i) % (uint64_t)size_of(path));
            if (round % 2) {
                assert_int_equal(truncate(path, place), 0);
                continue;
            }
            FILE *file = fopen(path, "r+b");
            assert_non_null(file);
            fseeko(file, place, SEEK_SET);
            int byte = fgetc(file);
            fseeko(file, place, SEEK_SET);
            fputc(byte ^ 16, file);
            fclose(file);
        }
        globfree(&files);
        assert_int_equal(cost_of(*state, chain, 110), 220);
        assert_int_equal(cost_of(*state, chain, 110), 0);
    }
}

static void what_was_used_longest_ago_goes_first(void **state) {
    Cache *cache = cache_create(*state, 10 * BLOCK);
    Bytes bytes = {0};
    for (uint64_t key = 0; key < 40; key++) {
        assert_true(cache_put(cache, key, &key, sizeof key));
        assert_true(cache_get(cache, 0, &bytes));
        glob_t files = files_in(*state);
        assert_in_range(files.gl_pathc, 1, 10);
        globfree(&files);
    }
    for (uint64_t key = 1; key < 30; key++) assert_false(cache_get(cache, key, &bytes));
    for (uint64_t key = 34; key < 40; key++) assert_true(cache_get(cache, key, &bytes));
    assert_int_equal(cache_trouble(cache), EFBIG);
    array_free(&bytes);
    cache_destroy(cache);
}

static void eviction_spares_other_files(void **state) {
    char path[256];
    snprintf(path, sizeof path, "%s/notes.cache", (const char *)*state);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs("mine", file);
    fclose(file);
    assert_true(wander(*state, 3 * BLOCK, &(Chain){.seed = 1}, 0));
    assert_int_equal(size_of(path), 4);
}

static void two_processes_share_a_crowded_folder(void **state) {
    pid_t child = fork();
    assert_true(child >= 0);
    bool ok = true;
    for (uint64_t run = 0; run < 5; run++) ok &= wander(*state, 8 * BLOCK, &(Chain){.seed = 1}, run * 2 + !child);
    if (!child) _exit(!ok);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_true(ok);
}

static void stepping_back_a_little_is_cheap_without_a_folder(void **state) {
    Cache *cache = cache_create(*state, 0);
    Chain chain = {.seed = 1, .padding = LARGE};
    History *history = history_of(cache, &chain, (Watcher){0});
    for (size_t index = 10; index <= 500; index += 10) {
        assert_true(is_right(history_record(history, index), &chain, index));
        assert_true(is_right(history_record(history, index - 7), &chain, index - 7));
    }
    assert_int_equal(chain.advances, 1000);
    assert_true(history_seek(history, 990));
    assert_int_equal(chain.advances, 1040);
    // The early records have not been hoarded.
    size_t before = chain.advances;
    for (size_t index = 0; index < 20; index++) assert_true(is_right(history_record(history, index), &chain, index));
    assert_true(chain.advances > before);
    history_destroy(history);
    cache_destroy(cache);
}

static void a_record_outlasts_four_others(void **state) {
    (void)state;
    Chain chain = {.seed = 1};
    History *history = history_of(NULL, &chain, (Watcher){0});
    const Bytes *first = history_record(history, 3);
    for (size_t i = 1; i <= 4; i++) history_record(history, 100 * i);
    assert_true(is_right(first, &chain, 3));
    history_destroy(history);
}

static bool stop_at_70(void *context, size_t done, size_t wanted) {
    *(size_t *)context = wanted;
    return done < 70;
}

static void stopping_and_failing_leave_nothing_wrong(void **state) {
    Cache *cache = cache_create(*state, ROOMY);
    Chain chain = {.seed = 1, .fails_at = 120};
    size_t wanted = 0;
    History *history = history_of(cache, &chain, (Watcher){stop_at_70, &wanted});
    assert_null(history_record(history, 50));
    assert_int_equal(wanted, 100);
    assert_int_equal(chain.advances, 70);
    assert_true(is_right(history_record(history, 50), &chain, 50));
    assert_null(history_record(history, 60));
    assert_null(history_record(history, 60));
    assert_true(is_right(history_record(history, 59), &chain, 59));
    history_destroy(history);
    cache_destroy(cache);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(any_order_gives_one_history),
        IN_FOLDER(a_later_run_computes_only_what_is_new),
        IN_FOLDER(damage_is_computed_again_and_mended),
        IN_FOLDER(what_was_used_longest_ago_goes_first),
        IN_FOLDER(eviction_spares_other_files),
        IN_FOLDER(two_processes_share_a_crowded_folder),
        IN_FOLDER(stepping_back_a_little_is_cheap_without_a_folder),
        cmocka_unit_test(a_record_outlasts_four_others),
        IN_FOLDER(stopping_and_failing_leave_nothing_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
