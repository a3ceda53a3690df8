// Literals, operators and calls.
#include "lang/compiler.h"

#include <math.h>

// A value that a chain has reached. A name stays unloaded for as long as it can, since a local is already in a
// register, a slot can be called where it is, and a module has no value.
typedef struct {
    bool is_name;
    Meaning meaning;
    Register home; // if it is no name
    Span span;
} Reached;

static bool is_literal_number(const Ast *expression, double *number) {
    bool is_negated = expression->kind == AST_NEGATE;
    if (is_negated) expression = expression->operand;
    if (expression->kind != AST_NUMBER) return false;
    *number = is_negated ? -expression->number : expression->number;
    return true;
}

static Reached reach_name(Meaning meaning, Span span) {
    return (Reached){.is_name = true, .meaning = meaning, .span = span};
}

static bool is_in_register(const Compiler *compiler, Reached value, Register *home) {
    *home = value.home;
    if (!value.is_name) return true;
    if (value.meaning.kind != MEANS_LOCAL) return false;
    const Local *local = value.meaning.local;
    *home = local->home;
    return local->unit == compiler->unit && !local->is_self;
}

// The value's register, which is `spare` if it had none.
static Register settle(Compiler *compiler, Reached value, Register spare) {
    Register home;
    if (is_in_register(compiler, value, &home)) return home;
    compile_load(compiler, value.meaning, value.span, spare);
    return spare;
}

static void put(Compiler *compiler, Reached value, Register target) {
    emit_move(compiler, value.span, target, settle(compiler, value, target));
}

static bool is_module(Reached value) { return value.is_name && value.meaning.kind == MEANS_MODULE; }

static Reached reach(Compiler *compiler, const Ast *expression, Register target);

static void compile_logic(Compiler *compiler, const Ast *link, Register left, Register target) {
    // `a and b` is `if a { b } else { false }`, and `a or b` is `if a { true } else { b }`.
    AstOperator op = link->binary.op;
    const Ast *right = link->binary.right;
    size_t position = EMIT(compiler, link->left->span, IF, .b = left);
    for (int side = 0; side < 2; side++) {
        if (side == 1) {
            size_t test = position;
            position = EMIT(compiler, link->left->span, ELSE, .a = target, .b = DESTINATION_VALUE);
            emit_landing(compiler, test);
        }
        if (side == (op == AST_OP_OR)) {
            compile_expression(compiler, right, target);
            EMIT(compiler, right->span, EXPECT_BOOL, .op = op, .a = target);
        } else {
            EMIT(compiler, link->span, LOAD_BOOL, .a = target, .b = op == AST_OP_OR);
        }
    }
    EMIT(compiler, link->span, END_IF, .a = 0);
    emit_landing(compiler, position);
}

// The instructions that an operator has to itself, or 0: for two registers, and for a register and a number.
typedef struct {
    Opcode registers, number;
} Forms;

static const Forms arithmetic_forms[AST_OP_POWER + 1] = {
    [AST_OP_ADD] = {OPCODE_ADD, OPCODE_ADD_NUMBER},
    [AST_OP_SUBTRACT] = {OPCODE_SUBTRACT, OPCODE_SUBTRACT_NUMBER},
    [AST_OP_MULTIPLY] = {OPCODE_MULTIPLY, OPCODE_MULTIPLY_NUMBER},
    [AST_OP_DIVIDE] = {OPCODE_DIVIDE, OPCODE_DIVIDE_NUMBER},
};

static const Forms test_forms[AST_OP_POWER + 1] = {
    [AST_OP_EQUAL] = {OPCODE_IF_EQUAL, OPCODE_IF_EQUAL_NUMBER},
    [AST_OP_NOT_EQUAL] = {OPCODE_IF_NOT_EQUAL, OPCODE_IF_NOT_EQUAL_NUMBER},
    [AST_OP_LESS] = {OPCODE_IF_LESS, OPCODE_IF_LESS_NUMBER},
    [AST_OP_LESS_EQUAL] = {OPCODE_IF_LESS_EQUAL, OPCODE_IF_LESS_EQUAL_NUMBER},
    [AST_OP_GREATER] = {OPCODE_IF_GREATER, OPCODE_IF_GREATER_NUMBER},
    [AST_OP_GREATER_EQUAL] = {OPCODE_IF_GREATER_EQUAL, OPCODE_IF_GREATER_EQUAL_NUMBER},
};

static size_t emit_operator(Compiler *compiler, const Ast *link, Forms forms, Register left, Register target) {
    Instruction instruction = {.op = link->binary.op, .a = target, .b = left};
    if (forms.number && is_literal_number(link->binary.right, &instruction.number)) {
        instruction.opcode = forms.number;
    } else {
        instruction.opcode = forms.registers ? forms.registers : OPCODE_BINARY;
        instruction.c = compile_operand(compiler, link->binary.right);
    }
    return emit_instruction(compiler, link->binary.op_span, instruction);
}

size_t compile_condition(Compiler *compiler, const Ast *condition) {
    Register first_free = compiler->unit->next_register;
    size_t position;
    if (condition->kind == AST_BINARY && test_forms[condition->binary.op].registers) {
        Register left = compile_operand(compiler, condition->left);
        position = emit_operator(compiler, condition, test_forms[condition->binary.op], left, 0);
    } else {
        Register value = compile_operand(compiler, condition);
        position = EMIT(compiler, condition->span, IF, .b = value);
    }
    compiler->unit->next_register = first_free;
    return position;
}

// Whether any argument has a name.
static bool check_argument_order(Compiler *compiler, AstList arguments) {
    bool has_names = false;
    for (const Ast *argument = arguments.first; argument; argument = argument->next) {
        if (argument->binding.name.text)
            has_names = true;
        else if (has_names)
            compile_error(compiler, argument->span, "an argument without a name cannot follow one with a name");
    }
    return has_names;
}

// `piped` is the first argument of a pipe, or NULL. The callee is put in `spare` if it needs a register.
static void compile_call(Compiler *compiler, const Ast *link, Reached callee, const Reached *piped, Register spare,
                         Register target) {
    AstList arguments = link->call.arguments;
    Instruction call = {.a = target, .d = arguments.count + (piped != NULL)};
    bool has_names = check_argument_order(compiler, arguments);
    if (!has_names && callee.is_name && callee.meaning.kind == MEANS_SLOT) {
        call.opcode = OPCODE_CALL_SLOT;
        call.b = callee.meaning.slot;
    } else {
        call.opcode = has_names ? OPCODE_CALL_NAMED : OPCODE_CALL;
        call.b = settle(compiler, callee, spare);
    }
    call.c = compiler->unit->next_register;
    if (piped) put(compiler, *piped, registers_take(compiler, 1));
    for (const Ast *argument = arguments.first; argument; argument = argument->next)
        compile_expression(compiler, argument->binding.value, registers_take(compiler, 1));

    emit_instruction(compiler, span_join(callee.span, link->span), call);
    if (piped) emit_part(compiler, (Written){.span = piped->span});
    for (const Ast *argument = arguments.first; argument; argument = argument->next) {
        AstName name = argument->binding.name;
        emit_part(compiler, (Written){name.text, name.span, argument->binding.value->span});
    }
}

static void compile_binary(Compiler *compiler, const Ast *link, Register left, Register target) {
    if (link->binary.op == AST_OP_AND || link->binary.op == AST_OP_OR)
        compile_logic(compiler, link, left, target);
    else
        emit_operator(compiler, link, arithmetic_forms[link->binary.op], left, target);
}

static Reached reach_field(Compiler *compiler, Reached owner, AstName name, Span span, Register target) {
    if (is_module(owner)) return reach_name(scope_resolve_member(compiler, owner.meaning.module, name), span);
    Register home = settle(compiler, owner, target);
    EMIT(compiler, name.span, FIELD, .a = target, .b = constant_string(compiler, name.text), .c = home);
    return (Reached){.home = target, .span = span};
}

// Applies a link to `left`, which is a name or lies in `target`.
static Reached reach_link(Compiler *compiler, const Ast *link, Reached left, Register target) {
    if (link->kind == AST_FIELD) return reach_field(compiler, left, link->name, link->span, target);
    Register first_free = compiler->unit->next_register;
    if (link->kind == AST_CALL) {
        compile_call(compiler, link, left, NULL, target, target);
    } else if (link->kind == AST_PIPE) {
        Register spare = registers_take(compiler, 1);
        compile_call(compiler, link, reach(compiler, link->call.callee, spare), &left, spare, target);
    } else if (link->kind == AST_INDEX) {
        Register list = settle(compiler, left, target), index = compile_operand(compiler, link->operand);
        EMIT(compiler, link->operand->span, INDEX, .a = target, .b = list, .c = index);
    } else {
        compile_binary(compiler, link, settle(compiler, left, target), target);
    }
    compiler->unit->next_register = first_free;
    return (Reached){.home = target, .span = link->span};
}

static void compile_vector(Compiler *compiler, const Ast *vector, Register target) {
    Constant constant = {0};
    const Ast *item = vector->items.first;
    for (; item && is_literal_number(item, &constant.vector[constant.width]); item = item->next) constant.width++;
    if (!item) {
        EMIT(compiler, vector->span, LOAD_CONSTANT, .a = target, .b = constant_add(compiler, constant));
        return;
    }
    Register first = compiler->unit->next_register;
    for (item = vector->items.first; item; item = item->next)
        compile_expression(compiler, item, registers_take(compiler, 1));
    EMIT(compiler, vector->span, VECTOR, .a = target, .c = first, .d = vector->items.count);
}

static void compile_color(Compiler *compiler, const Ast *color, Register target) {
    Constant constant = {.width = 3};
    for (int i = 0; i < 3; i++) {
        double encoded = color->color[i] / 255.0;
        constant.vector[i] = encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4);
    }
    EMIT(compiler, color->span, LOAD_CONSTANT, .a = target, .b = constant_add(compiler, constant));
}

static void compile_list(Compiler *compiler, const Ast *list, Register target) {
    Register first_free = compiler->unit->next_register;
    EMIT(compiler, list->span, NEW_LIST, .a = target, .b = list->items.count);
    for (const Ast *item = list->items.first; item; item = item->next) {
        Register value = compile_operand(compiler, item);
        EMIT(compiler, item->span, APPEND, .a = target, .b = value);
        compiler->unit->next_register = first_free;
    }
}

static void compile_node(Compiler *compiler, const Ast *node, Register target) {
    AstName name = node->node.kind;
    Reached kind = node->node.module
                       ? reach_field(compiler, reach(compiler, node->node.module, target), name, name.span, target)
                       : reach_name(scope_resolve(compiler, name), name.span);
    Register home = settle(compiler, kind, target);
    compile_node_body(compiler, node->node.body, name.span);
    EMIT(compiler, name.span, MAKE_NODE, .a = target, .b = home, .c = compiler->unit->next_register);
}

static void compile_unary(Compiler *compiler, const Ast *unary, Opcode opcode, Register target) {
    Register operand = settle(compiler, reach(compiler, unary->operand, target), target);
    emit_instruction(compiler, unary->span, (Instruction){.opcode = opcode, .a = target, .b = operand});
}

// Any expression but a name or a link.
static void compile_primary(Compiler *compiler, const Ast *expression, Register target) {
    Span span = expression->span;
    double number;
    if (is_literal_number(expression, &number)) {
        EMIT(compiler, span, LOAD_NUMBER, .a = target, .number = number);
        return;
    }
    switch (expression->kind) {
    case AST_NIL: EMIT(compiler, span, LOAD_NIL, .a = target); break;
    case AST_BOOL: EMIT(compiler, span, LOAD_BOOL, .a = target, .b = expression->boolean); break;
    case AST_STRING:
        EMIT(compiler, span, LOAD_CONSTANT, .a = target, .b = constant_string(compiler, expression->string.chars));
        break;
    case AST_COLOR: compile_color(compiler, expression, target); break;
    case AST_ATTRIBUTE: EMIT(compiler, span, LOAD_INPUT, .a = target, .b = expression->input); break;
    case AST_VECTOR: compile_vector(compiler, expression, target); break;
    case AST_LIST: compile_list(compiler, expression, target); break;
    case AST_NODE: compile_node(compiler, expression, target); break;
    case AST_FUNCTION: compile_closure(compiler, expression, target); break;
    case AST_KEYS: compile_keys(compiler, expression, target); break;
    case AST_LSYSTEM: compile_lsystem(compiler, expression, target); break;
    case AST_NEGATE: compile_unary(compiler, expression, OPCODE_NEGATE, target); break;
    case AST_NOT: compile_unary(compiler, expression, OPCODE_NOT, target); break;
    default: compile_into(compiler, expression, value_sink(target)); break; // a body, `if` or `for`
    }
}

// Leaves the value in `target`, unless it is a name. Nothing that the expression reads lies in `target`, because
// names never change, so the steps of a chain can all use it.
static Reached reach(Compiler *compiler, const Ast *expression, Register target) {
    size_t first_link = compiler->links.count;
    for (; ast_is_link(expression); expression = expression->left) array_push(&compiler->links, expression);
    Reached value = {.home = target, .span = expression->span};
    if (expression->kind == AST_NAME) {
        value = reach_name(scope_resolve(compiler, expression->name), expression->span);
    } else {
        Register first_free = compiler->unit->next_register;
        compile_primary(compiler, expression, target);
        compiler->unit->next_register = first_free;
    }
    while (compiler->links.count > first_link) value = reach_link(compiler, array_pop(&compiler->links), value, target);
    return value;
}

void compile_expression(Compiler *compiler, const Ast *expression, Register target) {
    put(compiler, reach(compiler, expression, target), target);
}

Register compile_operand(Compiler *compiler, const Ast *expression) {
    Register home;
    if (expression->kind != AST_NAME) {
        home = registers_take(compiler, 1);
        compile_expression(compiler, expression, home);
        return home;
    }
    Reached name = reach_name(scope_resolve(compiler, expression->name), expression->span);
    return is_in_register(compiler, name, &home) ? home : settle(compiler, name, registers_take(compiler, 1));
}
