#include "runtime/system/thread.h"

#include <assert.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

int processor_count(void) {
#if defined(__linux__)
    // A cluster's job is often pinned to a few of the machine's processors.
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (int)online : 1;
}

bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument) {
    sigset_t blocked, before;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    sigaddset(&blocked, SIGTERM);
    sigaddset(&blocked, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &blocked, &before); // the new thread inherits the mask
    bool started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

static void *run_job(void *argument) {
    const Background *background = argument;
    background->job(background->context);
    return NULL;
}

void background_start(Background *background, void (*job)(void *context), void *context) {
    assert(!background->busy);
    background->job = job;
    background->context = context;
    background->busy = thread_start(&background->thread, run_job, background);
    if (!background->busy) job(context);
}

void background_wait(Background *background) {
    if (background->busy) pthread_join(background->thread, NULL);
    background->busy = false;
}
