// Writes to registers, which own their values. These are the interpreter's innermost steps, so they work through
// pointers and move a value piece by piece: a processor stalls when it loads in one piece what it has just stored in
// several.
#pragma once

#include "runtime/vm/value.h"

// `*to = *from`.
static inline void value_assign(Value *to, const Value *from) {
    const volatile double *pieces = from->vector; // volatile keeps the compiler from joining the loads
    Type type = from->type;
    to->type = type;
    to->vector[0] = pieces[0];
    if (type != TYPE_VEC2 && type != TYPE_VEC3) return;
    to->vector[1] = pieces[1];
    to->vector[2] = pieces[2];
}

// Releases what a register holds, before it is overwritten.
static inline void register_vacate(Vm *vm, const Value *place) {
    if (__builtin_expect(place->type >= TYPE_QUAT, false) && --place->object->references == 0)
        object_destroy(vm, place->object);
}

// Takes the value.
static inline void register_take(Vm *vm, Value *place, const Value *value) {
    register_vacate(vm, place);
    value_assign(place, value);
}

// The value must not be kept alive by the register alone.
static inline void register_copy(Vm *vm, Value *place, const Value *value) {
    if (value->type >= TYPE_QUAT) value->object->references++;
    register_take(vm, place, value);
}

static inline void register_set_bool(Vm *vm, Value *place, bool boolean) {
    register_vacate(vm, place);
    *place = value_bool(boolean);
}

static inline void register_set_number(Vm *vm, Value *place, double number) {
    register_vacate(vm, place);
    place->type = TYPE_NUMBER;
    place->number = number;
}

static inline void register_set_vec2(Vm *vm, Value *place, double x, double y) {
    register_vacate(vm, place);
    place->type = TYPE_VEC2;
    place->vector[0] = x;
    place->vector[1] = y;
    place->vector[2] = 0;
}

static inline void register_set_vec3(Vm *vm, Value *place, double x, double y, double z) {
    register_vacate(vm, place);
    place->type = TYPE_VEC3;
    place->vector[0] = x;
    place->vector[1] = y;
    place->vector[2] = z;
}
