// Adds instructions, constants and errors to what is being compiled.
#include "lang/compiler.h"

#include <string.h>

enum { MOST_ERRORS = 25 };

bool compile_error(Compiler *compiler, Span span, const char *format, ...) {
    if (++compiler->error_count > MOST_ERRORS) return false;
    va_list arguments;
    va_start(arguments, format);
    diag_vadd(compiler->diags, SEVERITY_ERROR, span, format, arguments);
    va_end(arguments);
    return true;
}

const char *compile_keep(Compiler *compiler, const char *text) {
    return text ? arena_string(&compiler->program->arena, text, strlen(text)) : NULL;
}

Register registers_take(Compiler *compiler, uint32_t count) {
    Unit *unit = compiler->unit;
    Register first = unit->next_register;
    unit->next_register += count;
    if (unit->routine->register_count < unit->next_register) unit->routine->register_count = unit->next_register;
    return first;
}

size_t emit_instruction(Compiler *compiler, Span span, Instruction instruction) {
    Routine *routine = compiler->unit->routine;
    array_push(&routine->code, instruction);
    array_push(&routine->sites, (Site){span, (uint32_t)routine->parts.count});
    return routine->code.count - 1;
}

void emit_part(Compiler *compiler, Written part) {
    part.name = compile_keep(compiler, part.name);
    array_push(&compiler->unit->routine->parts, part);
}

void emit_move(Compiler *compiler, Span span, Register to, Register from) {
    if (to != from) EMIT(compiler, span, MOVE, .a = to, .b = from);
}

void emit_landing(Compiler *compiler, size_t position) {
    Routine *routine = compiler->unit->routine;
    routine->code.items[position].jump = (int32_t)(routine->code.count - position - 1);
}

uint32_t constant_add(Compiler *compiler, Constant constant) {
    array_push(&compiler->program->constants, constant);
    return (uint32_t)compiler->program->constants.count - 1;
}

uint32_t constant_string(Compiler *compiler, const char *string) {
    uint32_t *index = names_find(&compiler->strings, string);
    if (index) return *index;
    const char *kept = compile_keep(compiler, string);
    index = arena_alloc(&compiler->scratch, 1, sizeof *index);
    names_set(&compiler->strings, kept, index);
    return *index = constant_add(compiler, (Constant){.string = kept});
}
