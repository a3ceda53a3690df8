#include "lang/bytecode.h"

void program_destroy(Program *program) {
    if (!program) return;
    for (size_t i = 0; i < program->routines.count; i++) {
        Routine *routine = program->routines.items[i];
        array_free(&routine->code);
        array_free(&routine->sites);
        array_free(&routine->parts);
    }
    array_free(&program->routines);
    array_free(&program->constants);
    array_free(&program->rulesets);
    array_free(&program->imports);
    array_free(&program->extensions);
    names_free(&program->definitions);
    arena_release(&program->arena);
    free(program);
}

const Definition *program_export(const Program *program, const char *name) {
    const Definition *definition = names_find(&program->definitions, name);
    return definition && !definition->module && name[0] != '_' ? definition : NULL;
}

const char *operator_spelling(AstOperator op) {
    static const char *const spellings[] = {
        [AST_OP_OR] = "or",    [AST_OP_AND] = "and",       [AST_OP_EQUAL] = "==",   [AST_OP_NOT_EQUAL] = "!=",
        [AST_OP_LESS] = "<",   [AST_OP_LESS_EQUAL] = "<=", [AST_OP_GREATER] = ">",  [AST_OP_GREATER_EQUAL] = ">=",
        [AST_OP_RANGE] = "..", [AST_OP_ADD] = "+",         [AST_OP_SUBTRACT] = "-", [AST_OP_MULTIPLY] = "*",
        [AST_OP_DIVIDE] = "/", [AST_OP_MODULO] = "%",      [AST_OP_POWER] = "^",
    };
    return spellings[op];
}
