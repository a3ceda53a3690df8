#include "runtime/system/child.h"

#include "runtime/system/usage.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
#include <mach-o/dyld.h>
extern char **environ;
#define SOCK_CLOEXEC 0
#endif

enum { CHUNK_BYTES = 1 << 16 };

static void name_self(char program[PATH_MAX]) {
#ifdef __APPLE__
    _NSGetExecutablePath(program, &(uint32_t){PATH_MAX});
#else
    snprintf(program, PATH_MAX, "/proc/self/exe");
#endif
}

bool child_own_path(char *path) {
    char program[PATH_MAX];
    name_self(program);
    return realpath(program, path);
}

static int spawn_self(pid_t *child, const char *const *arguments, int channel) {
    char program[PATH_MAX];
    name_self(program);
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error) return error;
    error = posix_spawn_file_actions_adddup2(&actions, channel, STDIN_FILENO);
    if (!error) error = posix_spawn_file_actions_adddup2(&actions, channel, STDOUT_FILENO);
    if (!error) error = posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    if (!error) error = posix_spawn(child, program, &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static bool is_passing(int error) { return error == EAGAIN || error == EINTR; }

// Returns how much of the input is dealt with. A child that has stopped listening gets no more.
static size_t send_some(int channel, const ChildJob *job, size_t sent) {
    ssize_t count = send(channel, job->input + sent, job->input_length - sent, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count >= 0) return sent + (size_t)count;
    return is_passing(errno) ? sent : job->input_length;
}

// CHILD_DONE once the child has closed its end.
static ChildOutcome converse(int channel, const ChildJob *job, Text *output, double deadline) {
    char chunk[CHUNK_BYTES];
    size_t sent = 0;
    for (bool is_sending = true;;) {
        double left = deadline - clock_seconds();
        if (left <= 0) return CHILD_TOO_SLOW;
        poll(&(struct pollfd){channel, is_sending ? POLLIN | POLLOUT : POLLIN, 0}, 1, (int)ceil(fmin(left, 1) * 1000));
        if (is_sending) sent = send_some(channel, job, sent);
        if (is_sending && sent == job->input_length) {
            shutdown(channel, SHUT_WR);
            is_sending = false;
        }
        ssize_t count = recv(channel, chunk, sizeof chunk, MSG_DONTWAIT);
        if (!count || (count < 0 && !is_passing(errno))) return CHILD_DONE;
        if (count > 0) text_add_bytes(output, chunk, (size_t)count);
        if (output->length > job->most_output) return CHILD_TOO_LONG;
    }
}

static ChildOutcome await(pid_t child, ChildOutcome outcome, double deadline) {
    int status = 0; // it stays so if SIGCHLD is ignored, and then the output must speak for itself
    while (outcome == CHILD_DONE && !waitpid(child, &status, WNOHANG)) {
        if (clock_seconds() > deadline) outcome = CHILD_TOO_SLOW;
        poll(NULL, 0, 1);
    }
    if (outcome != CHILD_DONE) {
        kill(child, SIGKILL);
        while (waitpid(child, NULL, 0) < 0 && errno == EINTR) continue;
        return outcome;
    }
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGXCPU) return CHILD_TOO_SLOW;
    return WIFEXITED(status) && !WEXITSTATUS(status) ? CHILD_DONE : CHILD_FAILED;
}

// A socket, unlike a pipe, can be written without the risk of SIGPIPE.
ChildOutcome child_run_self(const ChildJob *job, Text *output) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return CHILD_NOT_STARTED;
    pid_t child = 0;
    int error = spawn_self(&child, job->arguments, ends[1]);
    close(ends[1]);
    double deadline = clock_seconds() + job->most_seconds;
    ChildOutcome outcome = error ? CHILD_NOT_STARTED : await(child, converse(ends[0], job, output, deadline), deadline);
    close(ends[0]);
    errno = error;
    return outcome;
}

static void lower_limit(int resource, double most) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) || most >= (double)limit.rlim_cur) return;
    limit.rlim_cur = (rlim_t)most;
    setrlimit(resource, &limit);
}

// Infinite if the system does not tell. Sanitizers reserve terabytes, so a limit has to start from here.
static double address_space_bytes(void) {
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file) return INFINITY;
    char line[128];
    double pages = fgets(line, sizeof line, file) ? strtod(line, NULL) : INFINITY;
    fclose(file);
    return pages * (double)sysconf(_SC_PAGESIZE);
}

void child_limit_self(double cpu_seconds, double memory_bytes) {
    lower_limit(RLIMIT_CORE, 0);
    lower_limit(RLIMIT_CPU, ceil(cpu_seconds));
    lower_limit(RLIMIT_AS, address_space_bytes() + memory_bytes);
}
