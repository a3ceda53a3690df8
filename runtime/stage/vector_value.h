// Between the engines' vectors and the language's.
#pragma once

#include "runtime/math/vec.h"
#include "runtime/vm/value.h"

static inline Value value_of_vec3(Vec3 v) { return value_vec3(v.x, v.y, v.z); }
// The value is a plain vec3, not a signal.
static inline Vec3 vec3_of(Value value) { return (Vec3){value.vector[0], value.vector[1], value.vector[2]}; }
