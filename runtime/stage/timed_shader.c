#include "runtime/stage/timed_shader.h"

static TimedShader shader_of(const Pass *pass, const Scalar *outputs, int width, double time) {
    Graph *graph = pass->vm->graph;
    Formula formula = formula_create(pass->studio->tapes, graph, outputs, (size_t)width);
    float *params = mem_alloc(formula.param_count + 1, sizeof *params);
    formula_params(&formula, graph, time, params);
    return (TimedShader){{formula.tape, params}, formula};
}

TimedShader timed_shader_create(const Pass *pass, Value value, int width, double time) {
    Scalar outputs[3];
    value_spread(pass->vm, value, width, outputs);
    return shader_of(pass, outputs, width, time);
}

void timed_shader_destroy(const Pass *pass, TimedShader *shader) {
    free((float *)shader->shader.params);
    formula_destroy(pass->studio->tapes, pass->vm->graph, &shader->formula);
}

size_t run_transforms(const Pass *pass, const SAffine *formula, double time, const FieldPoints *points,
                      Placement *out) {
    enum { WIDTH = sizeof(Placement) / sizeof(float) };
    Scalar outputs[WIDTH];
    saffine_store(formula, outputs);
    TimedShader timed = shader_of(pass, outputs, WIDTH, time);
    size_t fault = field_run(pass->studio->pool, timed.shader, points, WIDTH, (float *)out);
    timed_shader_destroy(pass, &timed);
    return fault;
}
