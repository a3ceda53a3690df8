#include "runtime/system/file.h"
#include "runtime/system/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

static int enter_scratch(void **state) {
    *state = strdup(P_tmpdir "/anim-file-XXXXXX");
    return mkdtemp(*state) ? chdir(*state) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

static int remove_scratch(void **state) {
    int result = nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

static int entry_count(void) {
    DIR *folder = opendir(".");
    int count = -2; // . and ..
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

static void save(const char *path, const char *text) {
    AtomicFile file;
    assert_true(atomic_open(&file, path));
    fputs(text, file.stream);
    assert_true(atomic_commit(&file));
}

static void assert_holds(const char *path, const char *text) {
    size_t length;
    char *bytes = file_read(path, 100, &length);
    assert_non_null(bytes);
    assert_string_equal(bytes, text);
    assert_int_equal(length, strlen(text));
    free(bytes);
}

static void reads_up_to_the_cap(void **state) {
    (void)state;
    size_t length;
    save("a/b/five", "12345");
    save("empty", "");
    assert_holds("empty", "");
    free(file_read("a/b/five", 5, &length));
    assert_int_equal(length, 5);
    assert_null(file_read("a/b/five", 4, &length));
    assert_int_equal(errno, EFBIG);
    assert_null(file_read("/dev/zero", 200000, &length));
    assert_int_equal(errno, EFBIG);
    assert_null(file_read("a", 100, &length));
    assert_int_equal(errno, EISDIR);
}

static void the_old_file_stays_until_the_commit(void **state) {
    (void)state;
    save("out", "old");
    AtomicFile abandoned, kept;
    assert_true(atomic_open(&abandoned, "out") && atomic_open(&kept, "out"));
    fputs("new", kept.stream);
    fflush(kept.stream);
    atomic_abandon(&abandoned);
    assert_holds("out", "old");
    assert_true(atomic_commit(&kept));
    assert_holds("out", "new");
    assert_int_equal(entry_count(), 1);
}

static void running_out_of_room_loses_nothing(void **state) {
    (void)state;
    save("out", "old");
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    // The first size fails at the last flush, the second in a write that the caller does not check.
    for (int size = 100; size <= 100000; size *= 1000) {
        AtomicFile file;
        assert_true(atomic_open(&file, "out"));
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){10, before.rlim_max});
        fprintf(file.stream, "%*s", size, "");
        bool committed = atomic_commit(&file);
        int error = errno;
        setrlimit(RLIMIT_FSIZE, &before);
        assert_false(committed);
        assert_int_equal(error, EFBIG);
        assert_holds("out", "old");
        assert_int_equal(entry_count(), 1);
    }
}

static void links_and_permissions_survive(void **state) {
    (void)state;
    assert_int_equal(mkdir("links", 0777) | symlink("../real/out", "links/inner") | symlink("links/inner", "outer"), 0);
    save("outer", "first");
    assert_int_equal(chmod("real/out", 0640), 0);
    save("outer", "second");
    assert_holds("real/out", "second");
    struct stat status;
    assert_true(lstat("outer", &status) == 0 && S_ISLNK(status.st_mode));
    assert_true(stat("outer", &status) == 0 && (status.st_mode & 0777) == 0640);
}

static void a_pipe_is_written_directly(void **state) {
    (void)state;
    assert_int_equal(mkfifo("pipe", 0666), 0);
    int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    save("pipe", "through");
    size_t length;
    char *bytes = file_read_descriptor(reader, 100, &length);
    assert_string_equal(bytes, "through");
    assert_true(file_is_descriptor("pipe", reader));
    free(bytes);
    close(reader);
}

static void checking_agrees_with_opening_and_leaves_nothing(void **state) {
    (void)state;
    save("file", "x");
    assert_int_equal(symlink("loop", "loop"), 0);
    const struct {
        const char *path;
        int error;
    } cases[] = {{".", EISDIR}, {"new/", EISDIR}, {"file/a/b", ENOTDIR}, {"loop", ELOOP}, {"", ENOENT}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        AtomicFile file;
        assert_false(atomic_check(cases[i].path));
        assert_int_equal(errno, cases[i].error);
        assert_false(atomic_open(&file, cases[i].path));
        assert_int_equal(errno, cases[i].error);
    }
    assert_true(atomic_check("new/deep/out") && atomic_check("file"));
    assert_int_equal(entry_count(), 2);
}

static void assert_beside(const char *file, const char *relative, const char *expected) {
    char *path = path_beside(file, relative);
    assert_string_equal(path, expected);
    free(path);
}

static void paths_come_apart(void **state) {
    (void)state;
    assert_string_equal(path_name("a.b/c.tar.gz"), "c.tar.gz");
    assert_string_equal(path_extension("a.b/c.tar.gz"), ".gz");
    assert_string_equal(path_extension("a.b/c"), "");
    assert_beside("a/b", "c/d", "a/c/d");
    assert_beside("b", "c", "c");
    assert_beside("a/b", "/c", "/c");
}

#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, enter_scratch, remove_scratch)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(reads_up_to_the_cap),
        IN_SCRATCH(the_old_file_stays_until_the_commit),
        IN_SCRATCH(running_out_of_room_loses_nothing),
        IN_SCRATCH(links_and_permissions_survive),
        IN_SCRATCH(a_pipe_is_written_directly),
        IN_SCRATCH(checking_agrees_with_opening_and_leaves_nothing),
        cmocka_unit_test(paths_come_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
