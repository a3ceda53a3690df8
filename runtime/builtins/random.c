// Random numbers as pure functions of a key.
#include "runtime/builtins/support.h"
#include "runtime/math/vec.h"
#include "runtime/signal/wide.h"
#include "runtime/vm/collections.h"
#include "runtime/vm/operators.h"

// Each function has streams of its own, so that they are independent for one key. Scripts rely on these values.
typedef enum { STREAM_RANDOM, STREAM_X, STREAM_Y, STREAM_Z, STREAM_RADIUS, STREAM_ANGLE, STREAM_PICK } Stream;

// `args` is a key and a seed.
static Scalar draw(Vm *vm, const Value *args, Stream stream) {
    Scalar key[3];
    int width = read_scalars(vm, &args[0], key);
    return s_random(vm->graph, key, width, read_scalar(vm, &args[1]), (int)stream);
}

static bool builtin_random(Vm *vm, const Value *args, Value *result) {
    return give_number(vm, result, draw(vm, args, STREAM_RANDOM));
}

static bool builtin_random3(Vm *vm, const Value *args, Value *result) {
    Scalar key[3], draws[3];
    int width = read_scalars(vm, &args[0], key);
    s_random3(vm->graph, key, width, read_scalar(vm, &args[1]), STREAM_X, draws);
    return give_vector(vm, result, TYPE_VEC3, svec3_load(draws));
}

// The Box-Muller transform. A draw can be 0 but never 1, so the logarithm is of its complement.
static bool builtin_gaussian(Vm *vm, const Value *args, Value *result) {
    Graph *g = vm->graph;
    Scalar radius = s_sqrt(g, s_mul(g, scalar(-2), s_log(g, s_sub(g, scalar(1), draw(vm, args, STREAM_RADIUS)))));
    Scalar angle = s_mul(g, scalar(2 * PI), draw(vm, args, STREAM_ANGLE));
    return give_number(vm, result, s_mul(g, radius, s_cos(g, angle)));
}

static bool builtin_pick(Vm *vm, const Value *args, Value *result) {
    size_t count = list_count(args[0].list);
    if (!count) return vm_error_at(vm, vm_argument_span(vm, 0), "cannot pick from an empty list");
    Scalar place = s_floor(vm->graph, s_mul(vm->graph, draw(vm, args + 1, STREAM_PICK), scalar((double)count)));
    Value index = value_from_scalars(vm, TYPE_NUMBER, &place);
    bool ok = value_index(vm, args[0], index, result);
    value_release(vm, index);
    return ok;
}

static const Builtin rows[] = {
#include "runtime/builtins/random.def"
};
const BuiltinGroup random_builtins = {"random", rows, COUNT_OF(rows)};
