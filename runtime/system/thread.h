// Single threads. Work that can be shared out belongs on a Pool.
#pragma once

#include <pthread.h>
#include <stdbool.h>

// The processors that this process may run on; at least 1.
int processor_count(void);
// Starts a thread to which signals such as Ctrl-C are not delivered. False if the system refuses.
bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

// One job at a time, done while its caller gets on with something else. A zeroed Background is idle.
typedef struct {
    pthread_t thread;
    bool busy;
    void (*job)(void *context);
    void *context;
} Background;

// The Background must be idle. If no thread can be had, the job is done before this returns.
void background_start(Background *background, void (*job)(void *context), void *context);
// Returns once the Background is idle.
void background_wait(Background *background);

typedef pthread_mutex_t Mutex;
#define MUTEX_UNLOCKED PTHREAD_MUTEX_INITIALIZER

static inline void mutex_init(Mutex *mutex) { pthread_mutex_init(mutex, NULL); }
// One that the thread which has it may lock again.
static inline void mutex_init_nesting(Mutex *mutex) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
}
static inline void mutex_destroy(Mutex *mutex) { pthread_mutex_destroy(mutex); }
static inline void mutex_lock(Mutex *mutex) { pthread_mutex_lock(mutex); }
static inline void mutex_unlock(Mutex *mutex) { pthread_mutex_unlock(mutex); }
