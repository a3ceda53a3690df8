// `simulate`, and the function of time that it gives.
#include "lang/base/hash.h"
#include "runtime/builtins/stepper.h"
#include "runtime/builtins/support.h"
#include "runtime/signal/reentry.h"
#include "runtime/signal/wide.h"
#include "runtime/stage/digest.h"
#include "runtime/stage/studio.h"

typedef struct {
    Opaque opaque;
    Stepper stepper;
    uint64_t digest;  // 0 until a signal needs it
    Components first; // of the first state, from then on
} Dynamics;

// What the extern is called with, for one leaf of the state.
enum { LEAF_TIME, LEAF_OFFSET, LEAF_TYPE, LEAF_ARGUMENT_COUNT };

// What a script asks for itself is never held, since it may print or assert it.
static bool is_held(const Vm *vm) {
    return vm->host.studio && vm->host.studio->holds_simulations && !vm_span(vm).start;
}

static bool may_reach(Vm *vm, double steps) {
    Studio *studio = vm->host.studio;
    if (!studio || !studio->bars_simulations || steps <= 1) return true;
    studio->has_barred = true;
    return vm_error(vm, "simulations are not run here");
}

static bool sample_leaf(Stepper *stepper, double time, size_t offset, Type type, double *leaf) {
    double steps;
    if (!stepper_steps(stepper, time, &steps)) return false;
    if (is_held(stepper->vm)) steps = fmin(steps, 1);
    if (!may_reach(stepper->vm, steps)) return false;
    const Components *before = stepper_components(stepper, (size_t)steps);
    if (!before) return false;
    memcpy(leaf, before->items + offset, (size_t)type_width(type) * sizeof *leaf);
    if (steps == floor(steps)) return true;
    const Components *after = stepper_components(stepper, (size_t)steps + 1);
    if (after) leaf_blend(type, leaf, after->items + offset, steps - floor(steps));
    return after != NULL;
}

// After a failure it gives the first state, so that one mistake earns one message. The graph must be locked.
static void sample(Dynamics *dynamics, double time, size_t offset, Type type, double *leaf) {
    Stepper *stepper = &dynamics->stepper;
    Graph *graph = stepper->vm->graph;
    if (!graph_failed(graph) && sample_leaf(stepper, time, offset, type, leaf)) return;
    memcpy(leaf, dynamics->first.items + offset, (size_t)type_width(type) * sizeof *leaf);
    graph_fail(graph);
}

static void sample_plain(void *data, const double *arguments, double *results) {
    Graph *graph = ((Dynamics *)data)->stepper.vm->graph;
    graph_lock(graph);
    sample(data, arguments[LEAF_TIME], (size_t)arguments[LEAF_OFFSET], (Type)arguments[LEAF_TYPE], results);
    graph_unlock(graph);
}

static void sample_batch(void *data, size_t count, const float *const *arguments, float *const *results) {
    Graph *graph = ((Dynamics *)data)->stepper.vm->graph;
    graph_lock(graph);
    for (size_t i = 0; i < count; i++) {
        Type type = (Type)arguments[LEAF_TYPE][i];
        double leaf[MAX_WIDTH];
        sample(data, arguments[LEAF_TIME][i], (size_t)arguments[LEAF_OFFSET][i], type, leaf);
        for (int k = 0; k < type_width(type); k++) results[k][i] = (float)leaf[k];
    }
    graph_unlock(graph);
}

static void retain(void *data) { value_retain(value_of(data)); }
static void release(void *data) { value_release(((Dynamics *)data)->stepper.vm, value_of(data)); }

typedef struct {
    Dynamics *dynamics;
    Scalar clock;
    size_t offset; // of the next leaf's components
} Follow;

static Value follow_leaf(void *context, Type type) {
    static const ExternClass class = {"simulate", sample_plain, sample_batch, retain, release};
    Follow *follow = context;
    Dynamics *dynamics = follow->dynamics;
    Extern function = {.class = &class,
                       .data = dynamics,
                       .digest = hash_mix(dynamics->digest, type),
                       .argument_count = LEAF_ARGUMENT_COUNT,
                       .result_count = type_width(type)};
    Scalar arguments[] = {follow->clock, scalar((double)follow->offset), scalar(type)}, parts[MAX_WIDTH];
    follow->offset += (size_t)type_width(type);
    s_extern(dynamics->stepper.vm->graph, &function, arguments, parts);
    return value_from_scalars(dynamics->stepper.vm, type, parts);
}

static bool give_signals(Vm *vm, Dynamics *dynamics, Value clock, Value *result) {
    Stepper *stepper = &dynamics->stepper;
    Value first = stepper->checkpoints.items[0];
    double steps;
    if (!stepper_steps(stepper, 0, &steps)) return false;
    if (!dynamics->digest) {
        // A trial step shows mistakes at once, and brings the files that it reads into the digest.
        if (!stepper_components(stepper, 1) || !state_flatten(vm, first, first, stepper->span, &dynamics->first))
            return false;
        uint64_t digest = hash_mix(value_digest(vm, first), value_digest(vm, stepper->function));
        dynamics->digest = hash_mix(digest, scalar(stepper->rate).bits);
    }
    Follow follow = {dynamics, read_scalar(vm, &clock), 0};
    return give(result, state_replace_leaves(vm, first, follow_leaf, &follow));
}

static bool give_state(Vm *vm, Stepper *stepper, double time, Value *result) {
    double steps;
    const Value *state =
        stepper_steps(stepper, time, &steps) && may_reach(vm, steps) ? stepper_state(stepper, (size_t)steps) : NULL;
    if (!state) return false;
    Value before = value_retain(*state);
    if (steps == floor(steps)) return give(result, before);
    state = stepper_state(stepper, (size_t)steps + 1);
    if (state) *result = state_blend(vm, before, *state, steps - floor(steps));
    value_release(vm, before);
    return state != NULL;
}

static bool call(Vm *vm, Opaque *self, const Value *args, size_t count, Value *result) {
    Dynamics *dynamics = (Dynamics *)self;
    if (count != 1) return vm_error(vm, "a simulation takes one argument, the time, and is given %zu", count);
    if (value_type(args[0]) != TYPE_NUMBER) return vm_type_error(vm, vm_span(vm), "t", IS(NUMBER), args[0]);
    if (args[0].type == TYPE_SIGNAL) return give_signals(vm, dynamics, args[0], result);
    return give_state(vm, &dynamics->stepper, args[0].number, result);
}

static const char *parameter(const Opaque *self, size_t index) {
    (void)self;
    return index == 0 ? "t" : NULL;
}

static void destroy(Vm *vm, Opaque *self) {
    (void)vm;
    stepper_free(&((Dynamics *)self)->stepper);
    array_free(&((Dynamics *)self)->first);
}

static void describe(const Opaque *self, Text *out) {
    (void)self;
    text_add(out, "fn simulation");
}

static bool builtin_simulate(Vm *vm, const Value *args, Value *result) {
    static const OpaqueClass class = {
        .name = "function", .destroy = destroy, .describe = describe, .call = call, .parameter = parameter};
    double rate = args[2].number;
    if (!(rate >= 1e-6 && rate <= 1e9))
        return vm_error_at(vm, vm_argument_span(vm, 2), "`rate` must be between 1e-06 and 1e+09, not %.14g", rate);
    Stepper stepper;
    if (!stepper_init(&stepper, vm, args[0], args[1], rate)) return false;
    Dynamics *dynamics = opaque_create(vm, TYPE_FUNCTION, &class, sizeof *dynamics);
    dynamics->stepper = stepper;
    return give(result, value_of(&dynamics->opaque.object));
}

static const Builtin rows[] = {
#include "runtime/builtins/simulations.def"
};
const BuiltinGroup simulations_builtins = {"simulations", rows, COUNT_OF(rows)};
