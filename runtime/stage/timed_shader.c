#include "runtime/stage/timed_shader.h"

TimedShader timed_shader_create(const Pass *pass, Value value, int width, double time) {
    Graph *graph = pass->vm->graph;
    Scalar outputs[3];
    value_spread(pass->vm, value, width, outputs);
    Formula formula = formula_create(pass->studio->tapes, graph, outputs, (size_t)width);
    float *params = mem_alloc(formula.param_count + 1, sizeof *params);
    formula_params(&formula, graph, time, params);
    return (TimedShader){{formula.tape, params}, formula};
}

void timed_shader_destroy(const Pass *pass, TimedShader *shader) {
    free((float *)shader->shader.params);
    formula_destroy(pass->studio->tapes, pass->vm->graph, &shader->formula);
}
