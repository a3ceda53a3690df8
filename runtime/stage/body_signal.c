#include "runtime/stage/body_signal.h"

#include "runtime/signal/reentry.h"
#include "runtime/signal/wide.h"
#include "runtime/stage/bodies.h"

#include <fenv.h>
#include <string.h>

// It holds the node and not the lab, since a signal may outlive the studio.
typedef struct {
    size_t references;
    Vm *vm;
    Value physics;
    Pool *alone; // of one thread: the studio's others may be waiting for the graph
} Tracker;

static bool place_body(const Tracker *tracker, size_t member, double time, Affine *place) {
    Lab *lab = lab_of(tracker->vm, tracker->physics.node);
    Pool *pool = lab->workshop.pool;
    lab->workshop.pool = tracker->alone;
    // A pool's threads flush denormals, and the history must not depend on who asks first.
    fenv_t environment;
    fegetenv(&environment);
    fesetenv(FE_DFL_ENV);
    bool ok = bodies_place(lab, &lab->members.items[member], time, place);
    fesetenv(&environment);
    lab->workshop.pool = pool;
    return ok;
}

// The arguments are the time and the member. After a failure the results are harmless, so that it earns one message.
static void track(void *data, const double *arguments, double *results) {
    const Tracker *tracker = data;
    Graph *graph = tracker->vm->graph;
    graph_lock(graph);
    Affine place;
    if (graph_failed(graph) || !place_body(tracker, (size_t)arguments[1], arguments[0], &place)) {
        graph_fail(graph);
        place = AFFINE_IDENTITY;
    }
    graph_unlock(graph);
    memcpy(results, &place, sizeof place);
    for (int i = 0; isnan(arguments[0]) && i < MAX_WIDTH; i++) results[i] = NAN;
}

static void retain(void *data) { ((Tracker *)data)->references++; }

static void release(void *data) {
    Tracker *tracker = data;
    if (--tracker->references) return;
    value_release(tracker->vm, tracker->physics);
    pool_destroy(tracker->alone);
    free(tracker);
}

bool body_signal(Lab *lab, const Member *member, Scalar clock, SAffine *transform) {
    static const ExternClass class = {"body", track, NULL, retain, release};
    Extern function = {.class = &class, .argument_count = 2, .result_count = MAX_WIDTH};
    if (!bodies_prepare(lab, &function.digest)) return false;
    Tracker *tracker = function.data = mem_alloc(1, sizeof *tracker);
    *tracker = (Tracker){1, lab->vm, value_retain(lab->asset.source), pool_create(1)};
    Scalar parts[MAX_WIDTH];
    s_extern(lab->vm->graph, &function, (Scalar[]){clock, scalar((double)member->index)}, parts);
    release(tracker);
    *transform = saffine_load(parts);
    return true;
}
