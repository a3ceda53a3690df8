// `-D name=value`.
#include "runtime/vm/interpreter.h"

#include <string.h>

static bool check_override(Vm *vm, const Program *program, const char *name) {
    const Interpreter *interpreter = vm->interpreter;
    Suggestion suggestion = {.word = name};
    for (size_t i = 0; i < interpreter->modules.count; i++) {
        const Names *definitions = &interpreter->modules.items[i]->program->definitions;
        for (size_t k = 0; k < definitions->entries.count; k++) {
            const Definition *definition = definitions->entries.items[k].value;
            if (!definition->is_param) continue;
            if (strcmp(definition->name, name) == 0) return true;
            suggest_offer(&suggestion, definition->name);
        }
    }
    Diags *diags = vm->host.diags;
    diag_error(diags, (Span){0}, "-D sets `%s`, but the script has no such `param`", name);
    const Definition *namesake = names_find(&program->definitions, name);
    if (namesake) return diag_note(diags, namesake->span, "this would have to be a `param`");
    return suggest_hint(&suggestion, diags);
}

bool overrides_check(Vm *vm, const Program *program) {
    bool are_known = true;
    for (size_t i = 0; i < vm->host.override_count; i++)
        are_known &= check_override(vm, program, vm->host.overrides[i].name);
    return are_known;
}

static bool evaluate(Vm *vm, const Override *override, Value own, Value *out) {
    const char *text = override->value;
    size_t length = strlen(text);
    bool is_quoted = length >= 2 && text[0] == '"' && text[length - 1] == '"';
    if (own.type == TYPE_STRING && !is_quoted) {
        *out = value_string(vm, text, length);
        return true;
    }
    if (!text[strspn(text, " \t")]) return vm_error(vm, "-D gives `%s` no value", override->name);
    Text path = {0};
    text_format(&path, "-D %s", override->name);
    const Source *source = sources_add(vm->host.sources, text_chars(&path), text, length, false);
    text_free(&path);
    return source ? vm_eval(vm, source, out) : vm_error(vm, "there is too much source text to read -D");
}

bool override_apply(Vm *vm, const String *name, Value *value) {
    for (size_t i = vm->host.override_count; i-- > 0;) { // the last one wins
        const Override *override = &vm->host.overrides[i];
        if (strcmp(override->name, name->chars) != 0) continue;
        Value replacement;
        if (!evaluate(vm, override, *value, &replacement)) return false;
        value_replace(vm, value, replacement);
        break;
    }
    return true;
}
