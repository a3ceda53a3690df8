#include "runtime/vm/entries.h"

#include "runtime/vm/interpreter.h"

#include <string.h>

Entries *entries_create(Vm *vm) {
    Entries *entries = mem_zeroed(1, sizeof *entries);
    entries->vm = vm;
    vm->interpreter->main = &entries->scope;
    // What happens between entries differs from run to run, so the order of making identifies nothing in the cache.
    vm->script_opaques = 1;
    return entries;
}

void entries_destroy(Entries *entries) {
    if (!entries) return;
    entries->vm->interpreter->main = NULL;
    names_free(&entries->scope.definitions);
    array_free(&entries->scope.imports);
    array_free(&entries->uses);
    free(entries);
}

void entries_note_use(void *context, Span span, const Definition *definition) {
    Entries *entries = ((Vm *)context)->interpreter->entries;
    array_push(&entries->uses, (NameUse){span, definition});
}

// A file that is imported again takes the place of its earlier self.
static void add_import(Program *scope, Import import) {
    for (size_t i = 0; i < scope->imports.count; i++) {
        Import *earlier = &scope->imports.items[i];
        if (earlier->is_open != import.is_open) continue;
        if (strcmp(earlier->program->source->path, import.program->source->path) != 0) continue;
        *earlier = import;
        return;
    }
    array_push(&scope->imports, import);
}

const Program *entries_run(Entries *entries, const Source *source, Role role, Value *result) {
    Vm *vm = entries->vm;
    size_t use_count = entries->uses.count;
    vm->interpreter->entries = entries;
    Module *module = module_load(vm, source, role);
    vm->interpreter->entries = NULL;
    if (!module || !module_run(vm, module, result)) {
        entries->uses.count = use_count;
        return NULL;
    }
    const Program *program = module->program;
    for (size_t i = 0; i < program->imports.count; i++) add_import(&entries->scope, program->imports.items[i]);
    for (size_t i = 0; i < program->definitions.entries.count; i++) {
        NameEntry entry = program->definitions.entries.items[i];
        names_set(&entries->scope.definitions, entry.name, entry.value);
    }
    return program;
}

const Definition *entries_bind(Entries *entries, const char *name, Value value) {
    Interpreter *interpreter = entries->vm->interpreter;
    Definition *definition = arena_alloc(&interpreter->arena, 1, sizeof *definition);
    *definition = (Definition){.name = name, .slot = (uint32_t)interpreter->slots.count, .is_reached = true};
    array_push(&interpreter->slots, (Slot){.value = value_retain(value), .name = name});
    names_set(&entries->scope.definitions, name, definition);
    return definition;
}

const Definition *entries_find(const Entries *entries, const char *name) {
    const Program *scope = &entries->scope, *prelude = entries->vm->interpreter->prelude;
    const Definition *found = names_find(&scope->definitions, name);
    for (size_t i = 0; !found && i < scope->imports.count; i++)
        if (scope->imports.items[i].is_open) found = program_export(scope->imports.items[i].program, name);
    return found || !prelude ? found : program_export(prelude, name);
}

Value entries_value(const Entries *entries, const Definition *definition) {
    return definition->module ? value_nil() : entries->vm->interpreter->slots.items[definition->slot].value;
}

const Program *entries_prelude(Entries *entries) {
    return module_run_prelude(entries->vm) ? entries->vm->interpreter->prelude : NULL;
}
