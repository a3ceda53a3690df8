// The clearing of the temporary files that killed processes leave.
#include "runtime/system/file.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static void only_the_files_of_ended_processes_go(void **state) {
    (void)state;
    char folder[] = "/tmp/anim-temporaries-XXXXXX", path[sizeof folder + 2];
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/a", folder);
    AtomicFile file;
    pid_t child = fork();
    if (child == 0) _exit(!atomic_open(&file, path));
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);

    assert_true(atomic_open(&file, path));
    atomic_sweep_beside(path);
    assert_true(atomic_commit(&file));
    assert_int_equal(unlink(path), 0);
    assert_int_equal(rmdir(folder), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_the_files_of_ended_processes_go)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
