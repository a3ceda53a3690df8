// Files, functions, kinds and the declarations that name them.
#include "lang/compiler.h"

#include <string.h>

// Gives the routine's index.
static uint32_t unit_open(Compiler *compiler, Unit *unit, const char *name, Span span) {
    Program *program = compiler->program;
    Routine *routine = arena_alloc(&program->arena, 1, sizeof *routine);
    routine->name = compile_keep(compiler, name);
    routine->span = span;
    array_push(&program->routines, routine);
    *unit = (Unit){.routine = routine, .outer = compiler->unit};
    compiler->unit = unit;
    return (uint32_t)program->routines.count - 1;
}

// Ends the routine by returning `result`, and loads what it captured into new registers of the routine around it.
static void unit_close(Compiler *compiler, Unit *unit, Register result) {
    Routine *routine = unit->routine;
    if (!routine->code.count || array_last(&routine->code).opcode != OPCODE_RETURN)
        EMIT(compiler, routine->span, RETURN, .a = result);
    routine->capture_count = (uint32_t)unit->captures.count;
    compiler->unit = unit->outer;
    for (size_t i = 0; i < unit->captures.count; i++) {
        Meaning captured = {.kind = MEANS_LOCAL, .local = unit->captures.items[i]};
        compile_load(compiler, captured, routine->span, registers_take(compiler, 1));
    }
    array_free(&unit->captures);
    map_free(&unit->capture_indexes);
}

// A default is worked out in each call that needs it, and sees the parameters before it.
static void compile_parameters(Compiler *compiler, AstList parameters) {
    Routine *routine = compiler->unit->routine;
    routine->parameters = arena_alloc(&compiler->program->arena, parameters.count, sizeof *routine->parameters);
    for (const Ast *parameter = parameters.first; parameter; parameter = parameter->next) {
        Register home = routine->parameter_count++;
        const Ast *fallback = parameter->binding.value;
        routine->parameters[home] = (Parameter){compile_keep(compiler, parameter->binding.name.text), !fallback};
        if (fallback) {
            size_t skip = EMIT(compiler, parameter->span, SKIP_DEFAULT, .a = home);
            compile_expression(compiler, fallback, home);
            emit_landing(compiler, skip);
        }
        scope_declare(compiler, parameter->binding.name, home);
    }
}

static Register compile_function(Compiler *compiler, const Ast *function) {
    registers_take(compiler, function->function.parameters.count);
    compile_parameters(compiler, function->function.parameters);
    Sink sink = value_sink(registers_take(compiler, 1));
    sink.returns = true;
    compile_into(compiler, function->function.body, sink);
    return sink.target;
}

static Register compile_kind(Compiler *compiler, const Ast *kind) {
    Routine *routine = compiler->unit->routine;
    Span span = kind->function.name.span;
    registers_take(compiler, kind->function.parameters.count);
    const Local *children = scope_declare(compiler, (AstName){"children", span}, registers_take(compiler, 1));
    Scope scope = scope_open(compiler);
    compile_parameters(compiler, kind->function.parameters);
    routine->first_name_constant = constant_add(compiler, (Constant){.string = routine->name});
    for (size_t i = 0; i < routine->parameter_count; i++)
        constant_add(compiler, (Constant){.string = routine->parameters[i].name});
    Register result = registers_take(compiler, 1);
    compile_node_body(compiler, kind->function.body, span);
    EMIT(compiler, span, MAKE_GROUP, .a = result);
    EMIT(compiler, span, DRESS, .a = result);
    scope_close(compiler, scope);
    routine->is_kind = true;
    routine->uses_children = children->is_used;
    return result;
}

void compile_closure(Compiler *compiler, const Ast *function, Register target) {
    AstName name = function->function.name;
    bool is_local = compiler->scope_depth > 0;
    Register first_capture = compiler->unit->next_register;
    Unit unit;
    uint32_t index = unit_open(compiler, &unit, name.text, name.text ? name.span : function->span);
    Scope own_name = scope_open(compiler);
    if (name.text && is_local) scope_declare(compiler, name, 0)->is_self = true;
    Scope parameters = scope_open(compiler);
    Register result =
        function->kind == AST_NODE_DEF ? compile_kind(compiler, function) : compile_function(compiler, function);
    scope_close(compiler, parameters);
    scope_close(compiler, own_name);
    unit_close(compiler, &unit, result);
    EMIT(compiler, function->span, CLOSURE, .a = target, .b = index, .c = first_capture);
    compiler->unit->next_register = first_capture;
}

RuleFormula compile_formula(Compiler *compiler, const Ast *formula, const AstName *parameters, uint32_t count,
                            Register target) {
    Register first_capture = compiler->unit->next_register;
    Unit unit;
    RuleFormula compiled = {.routine = unit_open(compiler, &unit, NULL, formula->span), .span = formula->span};
    Routine *routine = unit.routine;
    AstName rand = {"rand", formula->span};
    routine->parameter_count = count + 1;
    routine->parameters = arena_alloc(&compiler->program->arena, count + 1, sizeof *routine->parameters);
    Scope scope = scope_open(compiler);
    for (uint32_t i = 0; i < count; i++) {
        routine->parameters[i] = (Parameter){compile_keep(compiler, parameters[i].text), true};
        scope_declare(compiler, parameters[i], registers_take(compiler, 1));
    }
    routine->parameters[count] = (Parameter){rand.text, true};
    Register rand_home = registers_take(compiler, 1);
    Local *draws = scope_has(compiler, rand) ? NULL : scope_declare(compiler, rand, rand_home);
    if (draws) draws->is_rand = true;
    Sink sink = value_sink(registers_take(compiler, 1));
    sink.returns = true;
    compile_into(compiler, formula, sink);
    compiled.uses_rand = draws && draws->is_used;
    scope_close(compiler, scope);
    unit_close(compiler, &unit, sink.target);
    EMIT(compiler, formula->span, CLOSURE, .a = target, .b = compiled.routine, .c = first_capture);
    compiler->unit->next_register = first_capture;
    return compiled;
}

static bool is_routine(const Ast *item) { return item->kind == AST_FN_DEF || item->kind == AST_NODE_DEF; }
static bool is_binding(const Ast *item) { return item->kind == AST_LET || item->kind == AST_PARAM; }
static AstName declared_name(const Ast *item) { return is_routine(item) ? item->function.name : item->binding.name; }

// Puts the value of a `let`, `param`, `fn` or `node` in a new register.
static Register compile_declared_value(Compiler *compiler, const Ast *item) {
    Register home = registers_take(compiler, 1);
    if (is_routine(item))
        compile_closure(compiler, item, home);
    else
        compile_expression(compiler, item->binding.value, home);
    return home;
}

static void compile_definition(Compiler *compiler, const Ast *item) {
    AstName name = declared_name(item);
    Definition *definition = names_find(&compiler->program->definitions, name.text);
    Register home = compile_declared_value(compiler, item);
    if (item->kind == AST_PARAM)
        EMIT(compiler, name.span, OVERRIDE, .a = home, .b = constant_string(compiler, name.text));
    EMIT(compiler, name.span, STORE_SLOT, .a = home, .b = definition->slot);
    definition->is_reached = true;
    compiler->unit->next_register = home;
}

void compile_declaration(Compiler *compiler, const Ast *item) {
    if (compiler->scope_depth == 0) {
        if (is_binding(item)) compile_definition(compiler, item); // the others come before the first item
        return;
    }
    if (item->kind == AST_PARAM || item->kind == AST_IMPORT)
        compile_error(compiler, item->span, "`%s` belongs at the top level of a file",
                      item->kind == AST_PARAM ? "param" : "import");
    if (item->kind != AST_IMPORT) scope_declare(compiler, declared_name(item), compile_declared_value(compiler, item));
}

static bool link_extension(Compiler *compiler, AstName path, AstName alias) {
    if (!alias.text) {
        if (compile_error(compiler, path.span, "a Lua extension needs a name"))
            diag_hint(compiler->diags, "write `import \"%s\" as NAME`", path.text);
        return false;
    }
    const Linker *linker = compiler->linker;
    const Source *source = linker->find_extension(linker->context, compiler->program->source, path.text, path.span);
    if (!source) return false;
    Definition *definition = scope_define(compiler, alias, NULL);
    definition->is_reached = true;
    array_push(&compiler->program->extensions, (ExtensionImport){source, path.span, definition->slot});
    return true;
}

static bool link_import(Compiler *compiler, const Ast *item) {
    const Linker *linker = compiler->linker;
    Program *program = compiler->program;
    AstName path = item->import.path, alias = item->import.alias;
    const char *ending = strrchr(path.text, '.');
    if (ending && strcasecmp(ending, ".lua") == 0 && linker->find_extension)
        return link_extension(compiler, path, alias);
    const Program *module = linker->import(linker->context, program->source, path.text, path.span);
    if (!module) return false;
    array_push(&program->imports, (Import){module, .is_open = !alias.text});
    if (alias.text) scope_define(compiler, alias, module)->is_reached = true;
    return true;
}

// False if an import fails, since every name that it should have brought would then be reported too.
static bool define_top_level(Compiler *compiler, const Ast *file) {
    for (const Ast *item = file->items.first; item; item = item->next) {
        if (item->kind == AST_IMPORT && !link_import(compiler, item)) return false;
        if (!is_routine(item) && !is_binding(item)) continue;
        Definition *definition = scope_define(compiler, declared_name(item), NULL);
        definition->is_param = item->kind == AST_PARAM;
        definition->is_reached = is_routine(item);
    }
    return true;
}

static void compile_file(Compiler *compiler, const Ast *file, Role role) {
    Unit unit;
    unit_open(compiler, &unit, NULL, file->span);
    Register result = registers_take(compiler, 1);
    for (const Ast *item = file->items.first; item; item = item->next)
        if (is_routine(item)) compile_definition(compiler, item);
    if (role == ROLE_BLOCK) {
        compile_items(compiler, file, value_sink(result));
    } else {
        EMIT(compiler, file->span, BEGIN_BODY, .a = 0);
        compile_items(compiler, file, (Sink){.destination = DESTINATION_NODE, .skips_nodes = role == ROLE_LIBRARY});
        EMIT(compiler, file->span, MAKE_GROUP, .a = result);
    }
    unit_close(compiler, &unit, result);
}

static int compare_places(const void *a, const void *b) {
    uint32_t first = ((const Diag *)a)->span.start, second = ((const Diag *)b)->span.start;
    return (first > second) - (first < second);
}

Program *program_create(const Ast *file, const Source *source, Role role, const Linker *linker, Diags *diags) {
    Program *program = mem_zeroed(1, sizeof *program);
    program->source = source;
    Compiler compiler = {.program = program, .linker = linker, .diags = diags};
    size_t first_diag = diags->list.count;
    bool is_linked = define_top_level(&compiler, file);
    if (is_linked) compile_file(&compiler, file, role);

    names_free(&compiler.locals);
    names_free(&compiler.strings);
    array_free(&compiler.local_stack);
    array_free(&compiler.links);
    arena_release(&compiler.scratch);
    if (is_linked && !compiler.error_count) return program;
    // Functions are compiled first, but their errors are read in the order of the file.
    if (is_linked) qsort(diags->list.items + first_diag, diags->list.count - first_diag, sizeof(Diag), compare_places);
    program_destroy(program);
    return NULL;
}
