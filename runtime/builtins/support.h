// What the groups of built-ins share. A group is NAME.def, its rows, and NAME.c, with a function builtin_<name> for
// each row and then the group's table. builtins.c lists the groups.
#pragma once

#include "runtime/builtins/builtins.h"
#include "runtime/signal/algebra.h"
#include "runtime/vm/vm.h"

// A row without its function fails to compile.
#define BUILTIN(name, signature, help) {#name, signature, help, builtin_##name},

// Writes a result, which the caller then owns. Always returns true, so that a built-in can end with it.
static inline bool give(Value *result, Value value) {
    *result = value;
    return true;
}

// Hands over a list or record that was being filled if that went well, and otherwise drops it.
static inline bool give_if(Vm *vm, bool ok, Value *result, Value value) {
    if (ok) return give(result, value);
    value_release(vm, value);
    return false;
}

// value_scalars, without a call for plain numbers and vectors.
static inline int read_scalars(Vm *vm, const Value *value, Scalar *out) {
    if (value->type < TYPE_NUMBER || value->type > TYPE_VEC3) return value_scalars(vm, *value, out);
    out[0] = scalar(value->vector[0]);
    if (value->type == TYPE_NUMBER) return 1;
    out[1] = scalar(value->vector[1]);
    if (value->type == TYPE_VEC2) return 2;
    out[2] = scalar(value->vector[2]);
    return 3;
}

// The one component of a number or a bool.
static inline Scalar read_scalar(Vm *vm, const Value *value) {
    if (value->type == TYPE_NUMBER) return scalar(value->number);
    Scalar s;
    value_scalars(vm, *value, &s);
    return s;
}

// A number or a vector, with zeros for the components that it lacks.
static inline SVec3 read_vector(Vm *vm, const Value *value) {
    if (value->type == TYPE_VEC3) return svec3(value->vector[0], value->vector[1], value->vector[2]);
    Scalar v[3] = {scalar(0), scalar(0), scalar(0)};
    read_scalars(vm, value, v);
    return svec3_load(v);
}

static inline SQuat read_quat(Vm *vm, const Value *value) {
    Scalar q[4];
    value_scalars(vm, *value, q);
    return squat_load(q);
}

// value_type, without a call for a plain value.
static inline Type read_type(const Value *value) {
    return value->type == TYPE_SIGNAL ? value_type(*value) : value->type;
}

// Gives a number, a vec2 or a vec3, from as many components as that type has.
static inline bool give_vector(Vm *vm, Value *result, Type type, SVec3 v) {
    if (!scalar_is_plain(v.x) || !scalar_is_plain(v.y) || !scalar_is_plain(v.z))
        return give(result, value_from_scalars(vm, type, (Scalar[]){v.x, v.y, v.z}));
    result->type = type;
    result->vector[0] = v.x.number;
    result->vector[1] = v.y.number;
    result->vector[2] = v.z.number;
    return true;
}

static inline bool give_number(Vm *vm, Value *result, Scalar s) {
    return give_vector(vm, result, TYPE_NUMBER, (SVec3){s, scalar(0), scalar(0)});
}

static inline bool give_quat(Vm *vm, Value *result, SQuat q) {
    return give(result, value_from_scalars(vm, TYPE_QUAT, (Scalar[]){q.w, q.x, q.y, q.z}));
}

// "cannot combine a vec2 with a vec3". Always returns false.
bool mismatch_error(Vm *vm, Value a, Value b);

// Checks that the first two arguments have one type.
static inline bool check_same_type(Vm *vm, const Value *args) {
    return read_type(&args[0]) == read_type(&args[1]) || mismatch_error(vm, args[0], args[1]);
}

// "`subject` must be a number, not a string", at the argument `index`. Always returns false.
bool argument_error(Vm *vm, size_t index, const char *subject, Types wanted, Value found);
// Reads a plain number argument that must be whole and not negative, and checks it against `limit`.
bool read_count(Vm *vm, const Value *args, size_t index, const char *name, Limit limit, size_t *count);

// Bounds a recursive walk over nested lists and records. They can share parts, so a small value may hold a vast number
// of items. Start from a zeroed Walk.
typedef struct {
    size_t depth, items;
} Walk;

// Call before going through `count` items, and if it succeeds, call walk_leave after them.
bool walk_enter(Vm *vm, Walk *walk, size_t count);
static inline void walk_leave(Walk *walk) { walk->depth--; }
