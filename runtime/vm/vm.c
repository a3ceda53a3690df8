// The VM's life, and the ways in which the host runs a source.
#include "lang/disassemble.h"
#include "runtime/vm/interpreter.h"

Vm *vm_create(const Host *host) {
    Vm *vm = mem_zeroed(1, sizeof *vm);
    Interpreter *interpreter = mem_zeroed(1, sizeof *interpreter);
    vm->host = *host;
    vm->graph = graph_create((size_t)fmin(host->limits->most[LIMIT_SIGNAL], UINT32_MAX));
    vm->interpreter = interpreter;
    interpreter->body = &interpreter->root_body;
    interpreter->stack_budget = stack_budget();
    frames_create(interpreter);
    return vm;
}

void vm_destroy(Vm *vm) {
    if (!vm) return;
    Interpreter *interpreter = vm->interpreter;
    modules_destroy(vm);
    frames_destroy(interpreter);
    bodies_destroy(interpreter);
    array_free(&interpreter->branches);
    array_free(&interpreter->bound);
    map_free(&interpreter->warned_kinds);
    graph_destroy(vm->graph);
    slab_release(&interpreter->nodes);
    free(interpreter);
    array_free(&vm->dying);
    free(vm);
}

bool vm_run(Vm *vm, const Source *source, Value *scene) {
    Module *module = module_load(vm, source, ROLE_SCENE);
    if (!module) return false;
    vm->interpreter->main = module->program;
    bool ok = overrides_check(vm, module->program) && module_run(vm, module, scene);
    vm->script_opaques = vm->opaques;
    return ok;
}

bool vm_eval(Vm *vm, const Source *source, Value *result) {
    Module *module = module_load(vm, source, ROLE_BLOCK);
    if (!module) return false;
    bool stands_alone = !vm->interpreter->main;
    return (!stands_alone || overrides_check(vm, module->program)) && module_run(vm, module, result);
}

static const char *slot_name(void *context, uint32_t slot) { return ((Interpreter *)context)->slots.items[slot].name; }

bool vm_disassemble(Vm *vm, const Source *source, Text *out) {
    const Module *module = module_load(vm, source, ROLE_SCENE);
    if (module) program_disassemble(module->program, vm->host.sources, slot_name, vm->interpreter, out);
    return module != NULL;
}

bool vm_main_value(const Vm *vm, const char *name, Value *result) {
    const Program *main = vm->interpreter->main;
    const Definition *definition = main ? names_find(&main->definitions, name) : NULL;
    if (!definition || definition->module) return false;
    *result = vm->interpreter->slots.items[definition->slot].value;
    return !value_is_unset(result);
}

bool vm_prelude_value(Vm *vm, const char *name, Value *result) {
    if (!module_run_prelude(vm)) return false;
    const Definition *definition = names_find(&vm->interpreter->prelude->definitions, name);
    if (!definition || definition->module) return vm_error(vm, "the prelude does not define `%s`", name);
    *result = value_retain(vm->interpreter->slots.items[definition->slot].value);
    return true;
}
