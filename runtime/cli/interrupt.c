#include "runtime/cli/interrupt.h"

#include "lang/base/memory.h"

#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

enum { GRACE_MICROSECONDS = 500000 };

volatile sig_atomic_t interrupt_signal;
static char guarded_path[PATH_MAX];
static _Atomic(const struct termios *) guarded_modes;
static atomic_bool guarding, surviving;

int interrupt_status(void) { return 128 + interrupt_signal; }

static void handle(int number, void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

static void end_now(int number) {
    (void)number;
    if (atomic_load(&guarding)) unlink(guarded_path);
    const struct termios *modes = atomic_load(&guarded_modes);
    if (modes) {
        static const char show_cursor[] = "\033[?25h";
        tcsetattr(STDIN_FILENO, TCSANOW, modes);
        if (poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, 0) > 0)
            (void)!write(STDOUT_FILENO, show_cursor, sizeof show_cursor - 1);
    }
    _exit(interrupt_status());
}

static void ask_to_stop(int number) {
    if (interrupt_signal && !(surviving && interrupt_signal == SIGINT)) return;
    interrupt_signal = number;
    if (surviving && number == SIGINT) return;
    handle(SIGALRM, end_now);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = GRACE_MICROSECONDS}, NULL);
}

void interrupt_install(void) {
    static const int stoppers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < COUNT_OF(stoppers); i++) {
        struct sigaction inherited; // nohup, for one, starts a program with a signal ignored
        if (sigaction(stoppers[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            handle(stoppers[i], ask_to_stop);
    }
    handle(SIGXFSZ, SIG_IGN); // passing `ulimit -f` is then a failed write like any other
}

void interrupt_survive(void) {
    surviving = true;
    handle(SIGINT, ask_to_stop);
}

bool interrupt_forgive(void) {
    if (!surviving || interrupt_signal != SIGINT) return false;
    interrupt_signal = 0;
    return true;
}

void interrupt_guard_terminal(const struct termios *modes) { atomic_store(&guarded_modes, modes); }

void interrupt_guard_file(const char *path) {
    atomic_store(&guarding, false);
    if (!path) return;
    snprintf(guarded_path, sizeof guarded_path, "%s", path);
    atomic_store(&guarding, true);
}
