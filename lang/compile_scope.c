// Finds what a name means. From the inside out: locals, the file's own names, its imports, the enclosing file, the
// prelude, `time`, and the built-ins.
#include "lang/compiler.h"

#include <string.h>

Scope scope_open(Compiler *compiler) {
    compiler->scope_depth++;
    return (Scope){compiler->local_stack.count, compiler->unit->next_register};
}

void scope_close(Compiler *compiler, Scope scope) {
    while (compiler->local_stack.count > scope.local_count) {
        const Local *local = array_pop(&compiler->local_stack);
        names_set(&compiler->locals, local->name.text, local->shadowed);
    }
    compiler->unit->next_register = scope.next_register;
    compiler->scope_depth--;
}

static void report_repeated(Compiler *compiler, AstName name, Span first) {
    if (!compile_error(compiler, name.span, "`%s` is already defined", name.text)) return;
    diag_hint(compiler->diags, "a name is bound once in a body and never changes; choose another");
    diag_note(compiler->diags, first, "it was first defined here");
}

Local *scope_declare(Compiler *compiler, AstName name, Register home) {
    Local *shadowed = names_find(&compiler->locals, name.text);
    if (shadowed && shadowed->scope_depth == compiler->scope_depth)
        report_repeated(compiler, name, shadowed->name.span);
    Local *local = arena_alloc(&compiler->scratch, 1, sizeof *local);
    *local = (Local){
        .name = name, .unit = compiler->unit, .home = home, .scope_depth = compiler->scope_depth, .shadowed = shadowed};
    names_set(&compiler->locals, name.text, local);
    array_push(&compiler->local_stack, local);
    return local;
}

Definition *scope_define(Compiler *compiler, AstName name, const Program *module) {
    Program *program = compiler->program;
    Definition *definition = names_find(&program->definitions, name.text);
    if (definition) {
        report_repeated(compiler, name, definition->span);
        return definition;
    }
    definition = arena_alloc(&program->arena, 1, sizeof *definition);
    *definition = (Definition){.name = compile_keep(compiler, name.text), .span = name.span, .module = module};
    if (!module) definition->slot = compiler->linker->add_slot(compiler->linker->context, name.text, name.span);
    names_set(&program->definitions, definition->name, definition);
    return definition;
}

static Meaning meaning_of(const Definition *definition) {
    if (definition->module) return (Meaning){.kind = MEANS_MODULE, .module = definition->module};
    return (Meaning){.kind = MEANS_SLOT, .slot = definition->slot};
}

static const Definition *find_imported(Compiler *compiler, const Program *importer, AstName name) {
    const Definition *found = NULL;
    for (size_t i = 0; i < importer->imports.count; i++) {
        Import import = importer->imports.items[i];
        const Definition *definition = import.is_open ? program_export(import.program, name.text) : NULL;
        if (!definition || definition == found) continue;
        if (!found) {
            found = definition;
        } else if (compile_error(compiler, name.span, "`%s` is ambiguous: two imports define it", name.text)) {
            diag_hint(compiler->diags, "import one of them with `as`");
            diag_note(compiler->diags, found->span, "one is here");
            diag_note(compiler->diags, definition->span, "the other is here");
            break;
        }
    }
    return found;
}

static const Definition *find_outside(Compiler *compiler, AstName name) {
    const Linker *linker = compiler->linker;
    const Definition *found = find_imported(compiler, compiler->program, name);
    if (!found && linker->enclosing) found = names_find(&linker->enclosing->definitions, name.text);
    if (!found && linker->enclosing) found = find_imported(compiler, linker->enclosing, name);
    if (!found && linker->prelude) found = program_export(linker->prelude, name.text);
    return found;
}

static void suggest_exports(const Program *program, Suggestion *suggestion) {
    for (size_t i = 0; i < program->definitions.entries.count; i++) {
        const char *name = program->definitions.entries.items[i].name;
        if (program_export(program, name)) suggest_offer(suggestion, name);
    }
}

static void suggest_visible(const Program *program, Suggestion *suggestion) {
    for (size_t i = 0; i < program->definitions.entries.count; i++)
        suggest_offer(suggestion, program->definitions.entries.items[i].name);
    for (size_t i = 0; i < program->imports.count; i++)
        if (program->imports.items[i].is_open) suggest_exports(program->imports.items[i].program, suggestion);
}

static void hint_private(Compiler *compiler) {
    diag_hint(compiler->diags, "a name that starts with `_` is private to the file that defines it");
}

// Explains a name that an imported file has, but that is not in scope as written.
static bool hint_imported(Compiler *compiler, const char *name) {
    const Program *program = compiler->program;
    for (size_t i = 0; i < program->definitions.entries.count; i++) {
        const Definition *alias = program->definitions.entries.items[i].value;
        if (!alias->module || !program_export(alias->module, name)) continue;
        diag_hint(compiler->diags, "did you mean `%s.%s`?", alias->name, name);
        return true;
    }
    for (size_t i = 0; name[0] == '_' && i < program->imports.count; i++) {
        if (!names_find(&program->imports.items[i].program->definitions, name)) continue;
        hint_private(compiler);
        return true;
    }
    return false;
}

static const char *word_class(const char *word) {
    word += word[0] == '_';
    return word[0] >= 'A' && word[0] <= 'Z' && word[1] >= 'a' && word[1] <= 'z' ? "kind" : "name";
}

static void report_unknown(Compiler *compiler, AstName name) {
    if (!compile_error(compiler, name.span, "unknown %s `%s`", word_class(name.text), name.text)) return;
    if (hint_imported(compiler, name.text)) return;
    if (strcmp(name.text, "rand") == 0) {
        diag_hint(compiler->diags, "`rand` exists only in the rules of an `lsystem`; elsewhere use `random`");
        return;
    }
    const Linker *linker = compiler->linker;
    Suggestion suggestion = {.word = name.text};
    for (size_t i = compiler->local_stack.count; i-- > 0;)
        suggest_offer(&suggestion, compiler->local_stack.items[i]->name.text);
    suggest_visible(compiler->program, &suggestion);
    if (linker->enclosing) suggest_visible(linker->enclosing, &suggestion);
    if (linker->prelude) suggest_exports(linker->prelude, &suggestion);
    suggest_offer(&suggestion, input_name(INPUT_TIME));
    linker->suggest_builtin(linker->context, &suggestion);
    suggest_hint(&suggestion, compiler->diags);
}

bool scope_has(Compiler *compiler, AstName name) {
    const Local *local = names_find(&compiler->locals, name.text);
    if (local) return !local->is_rand;
    return names_find(&compiler->program->definitions, name.text) || find_outside(compiler, name);
}

static void note_use(const Compiler *compiler, AstName name, const Definition *definition) {
    if (compiler->linker->note_use) compiler->linker->note_use(compiler->linker->context, name.span, definition);
}

Meaning scope_resolve(Compiler *compiler, AstName name) {
    Local *local = names_find(&compiler->locals, name.text);
    if (local) {
        local->is_used = true;
        return (Meaning){.kind = MEANS_LOCAL, .local = local};
    }
    // A function sees every top-level name, since it may be called later. Other code sees only those above it, so
    // `let length = length(v)` calls the built-in.
    const Definition *own = names_find(&compiler->program->definitions, name.text);
    const Definition *found = own && (own->is_reached || compiler->unit->outer) ? own : find_outside(compiler, name);
    note_use(compiler, name, found);
    if (found) return meaning_of(found);
    if (strcmp(name.text, input_name(INPUT_TIME)) == 0) return (Meaning){.kind = MEANS_TIME};
    uint32_t slot;
    if (compiler->linker->find_builtin(compiler->linker->context, name.text, &slot))
        return (Meaning){.kind = MEANS_SLOT, .slot = slot};

    if (!own)
        report_unknown(compiler, name);
    else if (compile_error(compiler, name.span, "`%s` is used before it is defined", name.text))
        diag_note(compiler->diags, own->span, "it is defined here");
    return (Meaning){.kind = MEANS_NOTHING};
}

Meaning scope_resolve_member(Compiler *compiler, const Program *module, AstName name) {
    const Definition *definition = program_export(module, name.text);
    if (definition) return meaning_of(definition);
    if (compile_error(compiler, name.span, "%s has no %s `%s`", module->source->path, word_class(name.text),
                      name.text)) {
        Suggestion suggestion = {.word = name.text};
        suggest_exports(module, &suggestion);
        if (name.text[0] == '_')
            hint_private(compiler);
        else
            suggest_hint(&suggestion, compiler->diags);
    }
    return (Meaning){.kind = MEANS_NOTHING};
}

static uint32_t capture_index(Unit *unit, Local *local) {
    MapEntry *entry = map_insert(&unit->capture_indexes, (uintptr_t)local);
    if (!entry->number) {
        array_push(&unit->captures, local);
        entry->number = unit->captures.count;
    }
    return (uint32_t)entry->number - 1;
}

static void load_local(Compiler *compiler, Local *local, Span span, Register target) {
    if (local->unit != compiler->unit)
        EMIT(compiler, span, LOAD_CAPTURE, .a = target, .b = capture_index(compiler->unit, local));
    else if (local->is_self)
        EMIT(compiler, span, LOAD_SELF, .a = target);
    else
        emit_move(compiler, span, target, local->home);
}

void compile_load(Compiler *compiler, Meaning meaning, Span span, Register target) {
    switch (meaning.kind) {
    case MEANS_NOTHING: break;
    case MEANS_LOCAL: load_local(compiler, meaning.local, span, target); break;
    case MEANS_SLOT: EMIT(compiler, span, LOAD_SLOT, .a = target, .b = meaning.slot); break;
    case MEANS_TIME: EMIT(compiler, span, LOAD_INPUT, .a = target, .b = INPUT_TIME); break;
    case MEANS_MODULE:
        if (compile_error(compiler, span, "an imported file is not a value"))
            diag_hint(compiler->diags, "follow it with a dot and one of its names");
        break;
    }
}
