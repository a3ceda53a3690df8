#include "runtime/rig/dial.h"

#include "lang/base/memory.h"
#include "runtime/signal/replica.h"
#include "runtime/system/thread.h"

struct Dial {
    Replica *replica;
    Mutex mutex;
};

Dial *dial_create(const Scalar *formulas, size_t count) {
    Dial *dial = mem_alloc(1, sizeof *dial);
    dial->replica = replica_create(formulas, count);
    mutex_init(&dial->mutex);
    return dial;
}

void dial_destroy(Dial *dial) {
    if (!dial) return;
    replica_destroy(dial->replica);
    mutex_destroy(&dial->mutex);
    free(dial);
}

uint64_t dial_digest(const Dial *dial) { return replica_digest(dial->replica); }

void dial_read(Dial *dial, double time, double *values) {
    mutex_lock(&dial->mutex);
    replica_at(dial->replica, time, values);
    mutex_unlock(&dial->mutex);
}
