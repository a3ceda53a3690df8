// Questions about nodes.
#include "runtime/stage/queries.h"
#include "runtime/builtins/support.h"
#include "runtime/scene/subtree.h"
#include "runtime/stage/vector_value.h"
#include "runtime/vm/collections.h"

static bool answer_bounds(Vm *vm, const Node *node, const Value *args, Value *result) {
    (void)args;
    Bounds box;
    if (!query_bounds(vm, node, &box)) return false;
    if (bounds_is_empty(&box)) {
        vm_error_at(vm, vm_argument_span(vm, 0), "this has no bounds");
        return diag_hint(vm->host.diags, "hidden shapes, planes, lights and cameras do not count");
    }
    if (!vec3_is_finite(box.min) || !vec3_is_finite(box.max))
        return vm_error_at(vm, vm_argument_span(vm, 0), "this is too large to measure");
    *result = record_create(vm, 2);
    record_set_chars(vm, result->record, "min", value_of_vec3(box.min));
    record_set_chars(vm, result->record, "max", value_of_vec3(box.max));
    return true;
}

static bool answer_locate(Vm *vm, const Node *node, const Value *args, Value *result) {
    SAffine transform;
    if (!query_locate(vm, node, args[1].string, &transform)) return false;
    Scalar parts[MAX_WIDTH];
    saffine_store(&transform, parts);
    return give(result, value_from_scalars(vm, TYPE_TRANSFORM, parts));
}

static bool answer_points(Vm *vm, const Node *node, const Value *args, Value *result) {
    (void)args;
    Vertices vertices = {0};
    bool ok = query_points(vm, node, &vertices);
    Value list = list_create(vm, ok ? vertices.count : 0);
    for (size_t i = 0; ok && i < vertices.count; i++) ok = list_push(vm, list.list, value_of_vec3(vertices.items[i]));
    array_free(&vertices);
    return give_if(vm, ok, result, list);
}

static bool answer_count(Vm *vm, const Node *node, const Value *args, Value *result) {
    (void)args;
    Census census;
    if (!query_count(vm, node, &census)) return false;
    *result = record_create(vm, 4);
    record_set_chars(vm, result->record, "triangles", value_number(census.triangles));
    record_set_chars(vm, result->record, "segments", value_number(census.segments));
    record_set_chars(vm, result->record, "instances", value_number(census.instances));
    record_set_chars(vm, result->record, "particles", value_number(census.particles));
    return true;
}

static bool answer_raycast(Vm *vm, const Node *node, const Value *args, Value *result) {
    Vec3 origin = vec3_of(args[1]), direction = vec3_normalize(vec3_of(args[2]));
    if (!(vec3_length(origin) <= TRACE_REACH))
        return vm_error_at(vm, vm_argument_span(vm, 1), "`origin` must be a point within %g metres", TRACE_REACH);
    if (!(vec3_length(direction) > 0.5)) return vm_error_at(vm, vm_argument_span(vm, 2), "`direction` points nowhere");
    Strike strike;
    if (!query_raycast(vm, node, origin, direction, &strike)) return false;
    if (!strike.is_hit) return give(result, value_nil());
    *result = record_create(vm, 5);
    record_set_chars(vm, result->record, "distance", value_number(strike.distance));
    record_set_chars(vm, result->record, "point", value_of_vec3(strike.point));
    record_set_chars(vm, result->record, "normal", value_of_vec3(strike.normal));
    record_set_chars(vm, result->record, "uv", value_vec2(strike.uv.x, strike.uv.y));
    record_set_chars(vm, result->record, "name",
                     strike.name ? value_retain(value_of(&strike.name->object)) : value_nil());
    return true;
}

static Value impact_value(Vm *vm, const Impact *impact) {
    Value result = record_create(vm, 5);
    String *other = impact->other->name;
    record_set_chars(vm, result.record, "time", value_number(impact->time));
    record_set_chars(vm, result.record, "point", value_of_vec3(impact->point));
    record_set_chars(vm, result.record, "normal", value_of_vec3(impact->normal));
    record_set_chars(vm, result.record, "speed", value_number(impact->speed));
    record_set_chars(vm, result.record, "other", other ? value_retain(value_of(&other->object)) : value_nil());
    return result;
}

static bool builtin_impacts(Vm *vm, const Value *args, Value *result) {
    if (isnan(args[2].number)) return vm_error_at(vm, vm_argument_span(vm, 2), "`until` is NaN");
    Impacts impacts = {0};
    bool ok = query_impacts(vm, args[0].node, args[1].string, args[2].number, &impacts);
    Value list = list_create(vm, ok ? impacts.count : 0);
    for (size_t i = 0; ok && i < impacts.count; i++) ok = list_push(vm, list.list, impact_value(vm, &impacts.items[i]));
    array_free(&impacts);
    return give_if(vm, ok, result, list);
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
static bool builtin_points(Vm *vm, const Value *args, Value *result) { return ask(vm, answer_points, args, result); }
static bool builtin_count(Vm *vm, const Value *args, Value *result) { return ask(vm, answer_count, args, result); }
static bool builtin_raycast(Vm *vm, const Value *args, Value *result) { return ask(vm, answer_raycast, args, result); }
static bool builtin_locate(Vm *vm, const Value *args, Value *result) { return ask(vm, answer_locate, args, result); }

static const Builtin rows[] = {
#include "runtime/builtins/queries.def"
};
const BuiltinGroup queries_builtins = {"queries", rows, COUNT_OF(rows)};
