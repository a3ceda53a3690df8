// Questions about nodes.
#include "runtime/stage/queries.h"
#include "runtime/builtins/support.h"
#include "runtime/scene/subtree.h"
#include "runtime/vm/collections.h"

static Value vector_value(Vec3 v) { return value_vec3(v.x, v.y, v.z); }

static bool answer_bounds(Vm *vm, const Node *node, const Value *args, Value *result) {
    (void)args;
    Bounds box;
    if (!query_bounds(vm, node, &box)) return false;
    if (bounds_is_empty(&box)) {
        vm_error_at(vm, vm_argument_span(vm, 0), "this has no bounds");
        return diag_hint(vm->host.diags, "hidden shapes, planes, lights and cameras do not count");
    }
    *result = record_create(vm, 2);
    record_set_chars(vm, result->record, "min", vector_value(box.min));
    record_set_chars(vm, result->record, "max", vector_value(box.max));
    return true;
}

static bool answer_locate(Vm *vm, const Node *node, const Value *args, Value *result) {
    SAffine transform;
    if (!query_locate(vm, node, args[1].string, &transform)) return false;
    Scalar parts[MAX_WIDTH];
    saffine_store(&transform, parts);
    return give(result, value_from_scalars(vm, TYPE_TRANSFORM, parts));
}

typedef bool Answer(Vm *vm, const Node *node, const Value *args, Value *result);

static bool ask(Vm *vm, Answer *answer, const Value *args, Value *result) {
    Value subject;
    if (!subtree_of(vm, args[0], vm_argument_span(vm, 0), &subject)) return false;
    bool ok = answer(vm, subject.node, args, result);
    value_release(vm, subject);
    return ok;
}

static bool builtin_bounds(Vm *vm, const Value *args, Value *result) { return ask(vm, answer_bounds, args, result); }
static bool builtin_locate(Vm *vm, const Value *args, Value *result) { return ask(vm, answer_locate, args, result); }

static const Builtin rows[] = {
#include "runtime/builtins/queries.def"
};
const BuiltinGroup queries_builtins = {"queries", rows, COUNT_OF(rows)};
