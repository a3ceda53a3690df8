// A number, vector or signal of the language as a Shader at one time, ready for field_run.
#pragma once

#include "runtime/geometry/field.h"
#include "runtime/signal/algebra.h"
#include "runtime/stage/context.h"
#include "runtime/trace/placement.h"

typedef struct {
    Shader shader;
    Formula formula;
} TimedShader;

// It has `width` outputs, at most three; a number stands for each of them.
TimedShader timed_shader_create(const Pass *pass, Value value, int width, double time);
void timed_shader_destroy(const Pass *pass, TimedShader *shader);
// As field_run, for a formula of a transform.
size_t run_transforms(const Pass *pass, const SAffine *formula, double time, const FieldPoints *points, Placement *out);
