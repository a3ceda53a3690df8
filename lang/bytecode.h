// A compiled file. The machine that it runs on has registers for each call, and one table of slots that holds the
// top-level names of every file and the built-in names in use. Operands are wide, so nothing that fits in a source
// file is too large to compile.
#pragma once

#include "lang/ast.h"
#include "lang/base/arena.h"
#include "lang/names.h"
#include "lang/ruleset.h"

typedef enum {
#define OPCODE(name, operands) OPCODE_##name,
#include "lang/opcodes.def"
#undef OPCODE
} Opcode;

// opcodes.def says what each opcode makes of the operands.
typedef struct {
    uint8_t opcode; // Opcode
    uint8_t op;     // the AstOperator, wherever one is applied
    uint32_t a, b, c;
    int32_t jump; // in instructions, from the next one
    uint32_t d;
    double number;
} Instruction;

// Where the items of a body go.
typedef enum {
    DESTINATION_VALUE,   // the last item of a block
    DESTINATION_NOWHERE, // an earlier one
    DESTINATION_LIST,
    DESTINATION_RECORD,
    DESTINATION_NODE,
    DESTINATION_KEYS,
} Destination;

typedef enum { LOOP_STATE, LOOP_LIST, LOOP_INDEX, LOOP_ITEM, LOOP_REGISTER_COUNT } LoopRegister;

// How an operand was written: an argument of a call, a property, or the time, value or easing of a key.
typedef struct {
    const char *name; // of a named argument; otherwise NULL
    Span name_span, span;
} Written;

// Where an instruction was written.
typedef struct {
    Span span;
    uint32_t first_part; // in its routine's parts
} Site;

typedef struct {
    const char *name;
    bool is_required;
} Parameter;

// The code of a function, a kind or a file. Its parameters are its first registers, and a kind's `children` is the
// next.
typedef struct {
    ARRAY(Instruction) code;
    uint32_t register_count, capture_count;
    uint32_t parameter_count;
    uint32_t first_name_constant; // of a kind: its name, followed by those of its parameters
    Parameter *parameters;
    const char *name; // NULL for a file, and for a function without one
    Span span;
    bool is_kind, uses_children;
    ARRAY(Site) sites; // one for each instruction
    ARRAY(Written) parts;
} Routine;

typedef struct {
    const char *string; // or NULL for a vector
    int width;
    double vector[3];
} Constant;

typedef struct Program Program;

// A top-level name.
typedef struct {
    const char *name;
    Span span;
    uint32_t slot;
    const Program *module; // for the name after `as`, which has no slot
    bool is_param;
    bool is_reached; // the compiler has passed its `let`, or it needs none
} Definition;

typedef struct {
    const Program *program;
    bool is_open; // imported without `as`
} Import;

// `import "name.lua" as m`: the slot of `m` is filled before the file runs.
typedef struct {
    const Source *source;
    Span span;
    uint32_t slot;
} ExtensionImport;

struct Program {
    const Source *source;
    Arena arena;
    ARRAY(Routine *) routines; // the first is the file's own
    ARRAY(Constant) constants;
    ARRAY(const Ruleset *) rulesets;
    ARRAY(Import) imports;
    ARRAY(ExtensionImport) extensions;
    Names definitions; // of Definition
};

void program_destroy(Program *program);

// What a file that imports `program` gets under this name, or NULL.
const Definition *program_export(const Program *program, const char *name);

// As a script writes it.
const char *operator_spelling(AstOperator op);
