// Compiles files, links them to each other and to the built-ins, and runs each once.
#include "lang/parse.h"
#include "runtime/vm/interpreter.h"

#include <string.h>

static uint32_t add_slot(void *context, const char *name, Span span) {
    Interpreter *interpreter = ((Vm *)context)->interpreter;
    Slot slot = {.name = arena_string(&interpreter->arena, name, strlen(name)), .span = span};
    value_mark_unset(&slot.value);
    array_push(&interpreter->slots, slot);
    return (uint32_t)interpreter->slots.count - 1;
}

static bool make_builtin(Vm *vm, const char *name, Value *out) {
    const Kind *kind = vm->host.nodes->find_kind(name);
    if (kind) {
        *out = native_kind_create(vm, kind);
        return true;
    }
    for (size_t i = 0; i < vm->host.builtin_group_count; i++) {
        const BuiltinGroup *group = vm->host.builtins[i];
        for (const Builtin *row = group->rows; row < group->rows + group->count; row++) {
            if (strcmp(row->name, name) != 0) continue;
            if (row->signature[0] != '(') return row->function(vm, NULL, out);
            *out = native_create(vm, row);
            return true;
        }
    }
    return false;
}

// A built-in gets its slot, and has its signature read, only when a file first names it.
static bool find_builtin(void *context, const char *name, uint32_t *slot) {
    Vm *vm = context;
    Interpreter *interpreter = vm->interpreter;
    uint32_t *known = names_find(&interpreter->builtin_slots, name);
    if (!known) {
        Value value;
        if (!make_builtin(vm, name, &value)) return false;
        known = arena_alloc(&interpreter->arena, 1, sizeof *known);
        *known = add_slot(vm, name, (Span){0});
        array_last(&interpreter->slots).value = value;
        names_set(&interpreter->builtin_slots, array_last(&interpreter->slots).name, known);
    }
    *slot = *known;
    return true;
}

static void suggest_builtin(void *context, Suggestion *suggestion) {
    const Host *host = &((Vm *)context)->host;
    host->nodes->suggest_kind(suggestion);
    for (size_t i = 0; i < host->builtin_group_count; i++)
        for (size_t row = 0; row < host->builtins[i]->count; row++)
            suggest_offer(suggestion, host->builtins[i]->rows[row].name);
}

static Module *find_module(const Vm *vm, const Source *source) {
    const MapEntry *entry = map_find(&vm->interpreter->modules_by_source, (uintptr_t)source);
    return entry ? entry->pointer : NULL;
}

static Module *module_compile(Vm *vm, const Source *source, Role role);

static const Program *import(void *context, const Source *importer, const char *name, Span span) {
    Vm *vm = context;
    const Host *host = &vm->host;
    const Source *source = host->load(host->context, importer, name, span);
    if (!source) return NULL;
    const Module *module = find_module(vm, source);
    if (module && !module->program) {
        diag_error(host->diags, span, "this import makes a cycle: %s is itself waiting for this file", source->path);
        diag_hint(host->diags, "move what the files share into one that imports none of them");
        return NULL;
    }
    if (!module && limit_check(host->limits, LIMIT_NESTING, (double)vm->interpreter->import_depth, host->diags, span))
        module = module_compile(vm, source, ROLE_LIBRARY);
    return module ? module->program : NULL;
}

static const Source *find_extension(void *context, const Source *importer, const char *name, Span span) {
    const Host *host = &((Vm *)context)->host;
    if (host->run_extension) return host->load(host->context, importer, name, span);
    diag_error(host->diags, span, "Lua extensions cannot be imported here");
    return NULL;
}

static Value *make_constants(Vm *vm, const Program *program) {
    Value *values = arena_alloc(&vm->interpreter->arena, program->constants.count, sizeof *values);
    for (size_t i = 0; i < program->constants.count; i++) {
        const Constant *constant = &program->constants.items[i];
        const double *v = constant->vector;
        if (constant->string) {
            values[i] = value_string(vm, constant->string, strlen(constant->string));
            values[i].string->origin = program->source->base;
        } else {
            values[i] = constant->width == 2 ? value_vec2(v[0], v[1]) : value_vec3(v[0], v[1], v[2]);
        }
    }
    return values;
}

static Module *module_compile(Vm *vm, const Source *source, Role role) {
    Interpreter *interpreter = vm->interpreter;
    Linker linker = {.enclosing = role != ROLE_LIBRARY ? interpreter->main : NULL,
                     .prelude = interpreter->prelude,
                     .context = vm,
                     .add_slot = add_slot,
                     .find_builtin = find_builtin,
                     .suggest_builtin = suggest_builtin,
                     .note_use = interpreter->entries && role != ROLE_LIBRARY ? entries_note_use : NULL,
                     .import = import,
                     .find_extension = find_extension};
    Module *module = arena_alloc(&interpreter->arena, 1, sizeof *module);
    map_insert(&interpreter->modules_by_source, (uintptr_t)source)->pointer = module;

    Arena tree = {0};
    const Ast *file = parse(&tree, source, vm->host.limits, vm->host.diags);
    interpreter->import_depth++;
    if (file) module->program = program_create(file, source, role, &linker, vm->host.diags);
    interpreter->import_depth--;
    arena_release(&tree);

    if (!module->program) {
        map_remove(&interpreter->modules_by_source, (uintptr_t)source);
        return NULL;
    }
    module->constants = make_constants(vm, module->program);
    array_push(&interpreter->modules, module);
    return module;
}

static bool run_once(Vm *vm, const Program *program) {
    Module *module = find_module(vm, program->source);
    Value ignored;
    if (module->has_run) return true;
    if (!module_run(vm, module, &ignored)) return false;
    value_release(vm, ignored);
    return true;
}

bool module_run(Vm *vm, Module *module, Value *result) {
    for (size_t i = 0; i < module->program->imports.count; i++)
        if (!run_once(vm, module->program->imports.items[i].program)) return false;
    for (size_t i = 0; i < module->program->extensions.count; i++) {
        const ExtensionImport *extension = &module->program->extensions.items[i];
        Value value;
        if (!vm->host.run_extension(vm->host.context, extension->source, extension->span, &value)) return false;
        value_replace(vm, &vm->interpreter->slots.items[extension->slot].value, value);
    }
    Value file = closure_create(vm, module, 0, NULL);
    module->has_run = vm_call(vm, file, NULL, 0, result);
    value_release(vm, file);
    return module->has_run;
}

bool module_run_prelude(Vm *vm) {
    if (vm->interpreter->prelude) return true;
    const Source *source = vm->host.load(vm->host.context, NULL, "prelude", (Span){0});
    const Module *module = source ? module_compile(vm, source, ROLE_LIBRARY) : NULL;
    if (!module || !run_once(vm, module->program)) return false;
    vm->interpreter->prelude = module->program;
    return true;
}

Module *module_load(Vm *vm, const Source *source, Role role) {
    return module_run_prelude(vm) ? module_compile(vm, source, role) : NULL;
}

bool vm_find_global(Vm *vm, const char *name, Value *result) {
    if (!module_run_prelude(vm)) return false;
    const Definition *definition = program_export(vm->interpreter->prelude, name);
    uint32_t slot = definition ? definition->slot : 0;
    if (!definition && !find_builtin(vm, name, &slot)) return false;
    *result = value_retain(vm->interpreter->slots.items[slot].value);
    return true;
}

void vm_suggest_global(Vm *vm, Suggestion *suggestion) {
    const Interpreter *interpreter = vm->interpreter;
    suggest_builtin(vm, suggestion);
    for (size_t i = 0; interpreter->prelude && i < interpreter->slots.count; i++) {
        const char *name = interpreter->slots.items[i].name;
        if (program_export(interpreter->prelude, name)) suggest_offer(suggestion, name);
    }
}

void modules_destroy(Vm *vm) {
    Interpreter *interpreter = vm->interpreter;
    // Closures point into the programs, so they go first.
    for (size_t i = 0; i < interpreter->slots.count; i++) value_release(vm, interpreter->slots.items[i].value);
    for (size_t i = 0; i < interpreter->modules.count; i++) {
        const Module *module = interpreter->modules.items[i];
        for (size_t k = 0; k < module->program->constants.count; k++) value_release(vm, module->constants[k]);
        program_destroy(module->program);
    }
    array_free(&interpreter->slots);
    array_free(&interpreter->modules);
    map_free(&interpreter->modules_by_source);
    names_free(&interpreter->builtin_slots);
    arena_release(&interpreter->arena);
}
