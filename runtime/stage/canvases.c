#include "runtime/stage/canvases.h"

enum { OPACITY = 3, OUTPUT_COUNT };

typedef struct Sheet {
    Formula formula;
    ARRAY(float) params;
} Sheet;

void canvases_rewind(Canvases *canvases) {
    canvases->shown.count = 0;
    canvases->is_opaque = false;
    canvases->lasting_cover = NULL;
}

// The old formula goes after the new one is made, so that a tape which they share is compiled once.
static Shader compile_sheet(Sheet *sheet, const Pass *pass, const Scalar *outputs) {
    Graph *graph = pass->vm->graph;
    Formula old = sheet->formula;
    sheet->formula = formula_create(pass->studio->tapes, graph, outputs, OUTPUT_COUNT);
    formula_destroy(pass->studio->tapes, graph, &old);
    array_reserve(&sheet->params, sheet->formula.param_count + 1);
    formula_params(&sheet->formula, graph, pass->time, sheet->params.items);
    return (Shader){sheet->formula.tape, sheet->params.items};
}

void canvases_add(Canvases *canvases, const Context *context, const Node *node) {
    if (read_number(context, node, Canvas_visible) == 0) return;
    Vm *vm = context->pass->vm;
    Value color = node_value(node, Canvas_color), opacity = node_value(node, Canvas_opacity);
    Scalar outputs[OUTPUT_COUNT];
    value_spread(vm, color, 3, outputs);
    value_spread(vm, opacity, 1, &outputs[OPACITY]);
    context_retime(context, outputs, OUTPUT_COUNT);

    size_t index = canvases->shown.count;
    if (index == canvases->sheets.count) array_push(&canvases->sheets, (Sheet){0});
    Canvas canvas = {compile_sheet(&canvases->sheets.items[index], context->pass, outputs),
                     node_span(node, value_inputs(color) || !value_inputs(opacity) ? Canvas_color : Canvas_opacity)};
    array_push(&canvases->shown, canvas);

    if (opacity.type != TYPE_NUMBER || opacity.number < 1) return;
    canvases->is_opaque = true;
    if (!context->moves && !value_inputs(node_value(node, Canvas_visible))) canvases->lasting_cover = node;
}

void canvases_show(const Canvases *canvases, Vm *vm, const Node *scene, Snapshot *snapshot) {
    snapshot->canvases = canvases->shown.items;
    snapshot->canvas_count = canvases->shown.count;
    bool has_world = scene->traits & (TRAIT_GEOMETRY | TRAIT_LIGHT);
    snapshot->is_flat = canvases->shown.count > 0 && (canvases->is_opaque || !has_world);
    if (!canvases->lasting_cover || !(scene->traits & TRAIT_GEOMETRY)) return;
    diag_warning(vm->host.diags, canvases->lasting_cover->span, "this Canvas hides the scene's shapes");
    diag_hint(vm->host.diags, "it lies over the picture: give it an `opacity`, or use a Sky for a background");
}

void canvases_free(Canvases *canvases, Vm *vm) {
    for (size_t i = 0; i < canvases->sheets.count; i++) {
        formula_destroy(vm->host.studio->tapes, vm->graph, &canvases->sheets.items[i].formula);
        array_free(&canvases->sheets.items[i].params);
    }
    array_free(&canvases->sheets);
    array_free(&canvases->shown);
}
