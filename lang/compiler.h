// What the parts of the compiler share. It makes one pass over the tree, and takes registers like a stack: a name or a
// temporary takes the next, and whatever a construct took is given back at its end. After an error it goes on, to find
// more, and the code is thrown away.
#pragma once

#include "lang/compile.h"

typedef uint32_t Register;
typedef struct Local Local;

// A routine that is being compiled.
typedef struct Unit {
    Routine *routine;
    struct Unit *outer;
    Register next_register;
    ARRAY(Local *) captures;
    Map capture_indexes; // by Local
} Unit;

// A name that is not top-level.
struct Local {
    AstName name;
    Unit *unit;
    Register home;
    bool is_self; // a function's own name, inside it
    bool is_rand; // the last parameter of a formula in an L-system
    bool is_used;
    uint32_t scope_depth;
    Local *shadowed;
};

typedef struct {
    Program *program;
    const Linker *linker;
    Diags *diags;
    size_t error_count;
    Arena scratch;
    Unit *unit;
    Names locals; // the innermost Local of each name
    ARRAY(Local *) local_stack;
    uint32_t scope_depth;     // 0 at the top level
    Names strings;            // of the index of each string constant
    ARRAY(const Ast *) links; // chains that are being compiled
} Compiler;

// Where the items of a body go.
typedef struct {
    Destination destination;
    Register target;  // for a value, a list or a record
    bool returns;     // a value that is the routine's result
    bool keeps_nil;   // a list, for the last item of a loop: earlier ones may be there only to print or assert
    bool skips_nodes; // a library's own body
} Sink;

static inline Sink value_sink(Register target) { return (Sink){.destination = DESTINATION_VALUE, .target = target}; }

// compile_emit.c

// Records an error and gives true, unless there are too many already.
bool compile_error(Compiler *compiler, Span span, const char *format, ...) PRINTF_LIKE(3);
// A copy that lives as long as the program.
const char *compile_keep(Compiler *compiler, const char *text);
Register registers_take(Compiler *compiler, uint32_t count);
// Gives the instruction's position.
size_t emit_instruction(Compiler *compiler, Span span, Instruction instruction);
#define EMIT(compiler, span, name, ...)                                                                                \
    emit_instruction(compiler, span, (Instruction){.opcode = OPCODE_##name, __VA_ARGS__})
// Adds to the latest instruction.
void emit_part(Compiler *compiler, Written part);
void emit_move(Compiler *compiler, Span span, Register to, Register from);
// Aims the instruction at `position` at the next one to be emitted.
void emit_landing(Compiler *compiler, size_t position);
uint32_t constant_add(Compiler *compiler, Constant constant);
uint32_t constant_string(Compiler *compiler, const char *string);

// compile_scope.c

typedef struct {
    enum { MEANS_NOTHING, MEANS_LOCAL, MEANS_SLOT, MEANS_TIME, MEANS_MODULE } kind; // nothing after an error
    union {
        Local *local;
        uint32_t slot;
        const Program *module;
    };
} Meaning;

typedef struct {
    size_t local_count;
    Register next_register;
} Scope;

Scope scope_open(Compiler *compiler);
void scope_close(Compiler *compiler, Scope scope);
Local *scope_declare(Compiler *compiler, AstName name, Register home);
// Adds a top-level name: that of a module, if one is given, and otherwise one with a new slot.
Definition *scope_define(Compiler *compiler, AstName name, const Program *module);
// Whether the script gives the name a meaning of its own here, or imports one.
bool scope_has(Compiler *compiler, AstName name);
Meaning scope_resolve(Compiler *compiler, AstName name);
Meaning scope_resolve_member(Compiler *compiler, const Program *module, AstName name);
void compile_load(Compiler *compiler, Meaning meaning, Span span, Register target);

// compile_expression.c

void compile_expression(Compiler *compiler, const Ast *expression, Register target);
// The register of a local name, or a new one that the value is put in.
Register compile_operand(Compiler *compiler, const Ast *expression);
// Emits the IF for a condition and gives its position.
size_t compile_condition(Compiler *compiler, const Ast *condition);

// compile_body.c

// The items of a body, in the current scope.
void compile_items(Compiler *compiler, const Ast *body, Sink sink);
// An expression or a body.
void compile_into(Compiler *compiler, const Ast *expression, Sink sink);
// Gathers the items of a node's body, for a MAKE instruction.
void compile_node_body(Compiler *compiler, const Ast *body, Span span);
void compile_keys(Compiler *compiler, const Ast *keys, Register target);

// compile.c

// A function or a kind, with or without a name.
void compile_closure(Compiler *compiler, const Ast *function, Register target);
// `let`, `param`, `import`, `fn` or `node`.
void compile_declaration(Compiler *compiler, const Ast *item);
// A formula of an L-system, as ruleset.h describes it. `parameters` have different names.
RuleFormula compile_formula(Compiler *compiler, const Ast *formula, const AstName *parameters, uint32_t count,
                            Register target);

// compile_rules.c

void compile_lsystem(Compiler *compiler, const Ast *lsystem, Register target);
