// The general form of each instruction that computes a value, for when the interpreter has no shortcut.
#include "runtime/vm/interpreter.h"
#include "runtime/vm/operators.h"
#include "runtime/vm/products.h"
#include "runtime/vm/words.h"

static const Operator operators[] = {
    [AST_OP_EQUAL] = OPERATOR_EQUAL,     [AST_OP_NOT_EQUAL] = OPERATOR_NOT_EQUAL,
    [AST_OP_LESS] = OPERATOR_LESS,       [AST_OP_LESS_EQUAL] = OPERATOR_LESS_EQUAL,
    [AST_OP_GREATER] = OPERATOR_GREATER, [AST_OP_GREATER_EQUAL] = OPERATOR_GREATER_EQUAL,
    [AST_OP_RANGE] = OPERATOR_RANGE,     [AST_OP_ADD] = OPERATOR_ADD,
    [AST_OP_SUBTRACT] = OPERATOR_SUB,    [AST_OP_MULTIPLY] = OPERATOR_MUL,
    [AST_OP_DIVIDE] = OPERATOR_DIV,      [AST_OP_MODULO] = OPERATOR_MOD,
    [AST_OP_POWER] = OPERATOR_POW,
};

static bool make_node(Vm *vm, Value kind, Value *out) {
    if (kind.type != TYPE_KIND) return error_about_value(vm, vm_span(vm), "this is %s, not a kind of node", kind);
    return body_make_node(vm, ((const NativeKind *)kind.opaque)->kind, out);
}

static bool compute(Vm *vm, const Instruction *instruction, Value *out) {
    const Frame *frame = vm->interpreter->frame;
    const Value *registers = frame->registers;
    uint32_t b = instruction->b, c = instruction->c;
    Operator op = operators[instruction->op];
    switch ((Opcode)instruction->opcode) {
    case OPCODE_LOAD_INPUT: *out = value_input(vm, (Input)b, vm_span(vm)); return true;
    case OPCODE_ADD_NUMBER:
    case OPCODE_SUBTRACT_NUMBER:
    case OPCODE_MULTIPLY_NUMBER:
    case OPCODE_DIVIDE_NUMBER: return value_binary(vm, op, registers[b], value_number(instruction->number), out);
    case OPCODE_NEGATE: return value_negate(vm, registers[b], out);
    case OPCODE_NOT: return value_not(vm, registers[b], out);
    case OPCODE_VECTOR: return value_vector(vm, &registers[c], (int)instruction->d, out);
    case OPCODE_FIELD: return value_field(vm, registers[c], frame->closure->module->constants[b].string, out);
    case OPCODE_INDEX: return value_index(vm, registers[b], registers[c], out);
    case OPCODE_MAKE_NODE: return make_node(vm, registers[b], out);
    case OPCODE_MAKE_GROUP: return body_make_node(vm, vm->host.nodes->group, out);
    case OPCODE_MAKE_KEYS: return body_make_keys(vm, out);
    case OPCODE_DRESS: return body_dress(vm, registers[instruction->a], out);
    case OPCODE_LSYSTEM:
        return lsystem_create(vm, frame->closure->module->program->rulesets.items[b], registers[c], out);
    default: return value_binary(vm, op, registers[b], registers[c], out);
    }
}

bool operation_apply(Vm *vm, const Instruction *instruction) {
    Value *registers = vm->interpreter->frame->registers;
    if (instruction->opcode == OPCODE_MULTIPLY &&
        multiply_plainly(vm, &registers[instruction->b], &registers[instruction->c], &registers[instruction->a]))
        return true;
    size_t mark = graph_mark(vm->graph);
    Value value;
    if (!guard_result(vm, compute(vm, instruction, &value), mark, &value)) return false;
    register_take(vm, &registers[instruction->a], &value);
    return true;
}

bool operation_compare(Vm *vm, const Instruction *instruction, Value right, Value *out) {
    Value left = vm->interpreter->frame->registers[instruction->b];
    size_t mark = graph_mark(vm->graph);
    return guard_result(vm, value_binary(vm, operators[instruction->op], left, right, out), mark, out);
}
