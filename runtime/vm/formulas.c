// Runs a formula's bytecode once on cells in place of numbers, taking both sides of each `if` and entering each call.
// Nothing that is translated can fail or have an effect, so the terms give just what the interpreter would.
#include "runtime/vm/formulas.h"

#include "runtime/lsystem/rewrite.h"
#include "runtime/vm/collections.h"

// A longer formula, such as one that recurses, is left to the interpreter.
enum { MOST_INSTRUCTIONS = 400, MOST_REGISTERS = 1024 };

typedef enum { HOLDS_UNKNOWN, HOLDS_NUMBER, HOLDS_BOOL, HOLDS_FUNCTION, HOLDS_RAND } Holding;

// What is known of a register.
typedef struct {
    Holding holds;
    uint32_t cell;          // of a number or a bool
    const Opaque *function; // a Closure or a Native
} Operand;

typedef struct {
    const Vm *vm;
    Arithmetic *out;
    uint32_t zero, one; // cells
    int instruction_count, open_ifs;
    uint32_t draw_count;
    uint64_t numbers; // the parameters that a term reads
    uint32_t parameter_count;
} Translator;

typedef struct {
    const Closure *closure;
    Operand *registers;
    Operand result;
} Call;

static uint32_t add_cell(Translator *t, double number) {
    array_push(&t->out->cells, (WordParameter){.number = scalar(number).number});
    return (uint32_t)t->out->cells.count - 1;
}

static Operand constant(Translator *t, double number) { return (Operand){HOLDS_NUMBER, add_cell(t, number), NULL}; }

static Operand known_value(Translator *t, Value value) {
    if (value.type == TYPE_NUMBER) return constant(t, value.number);
    if (value.type == TYPE_BOOL) return (Operand){HOLDS_BOOL, value.boolean ? t->one : t->zero, NULL};
    return value.type == TYPE_FUNCTION ? (Operand){HOLDS_FUNCTION, 0, value.opaque} : (Operand){0};
}

static Operand slot_value(Translator *t, uint32_t slot) {
    return known_value(t, t->vm->interpreter->slots.items[slot].value);
}

static Operand add_term(Translator *t, Holding holds, uint32_t op, uint32_t a, uint32_t b, uint32_t c) {
    Term term = {op, add_cell(t, 0), {a, b, c}};
    array_push(&t->out->terms, term);
    return (Operand){holds, term.result, NULL};
}

// Unknown unless both operands are of the sort that it takes.
static Operand apply(Translator *t, ScalarOp op, Holding takes, Holding gives, Operand a, Operand b) {
    if (a.holds != takes || b.holds != takes) return (Operand){0};
    if (a.cell < t->parameter_count) t->numbers |= parameter_bit(a.cell);
    if (b.cell < t->parameter_count) t->numbers |= parameter_bit(b.cell);
    return add_term(t, gives, op, a.cell, b.cell, t->zero);
}

static Operand calculate(Translator *t, ScalarOp op, Operand a, Operand b) {
    return apply(t, op, HOLDS_NUMBER, HOLDS_NUMBER, a, b);
}

static Operand compare(Translator *t, ScalarOp op, Operand a, Operand b) {
    return apply(t, op, HOLDS_NUMBER, HOLDS_BOOL, a, b);
}

static Operand deny(Translator *t, Operand a) { return apply(t, OP_NOT, HOLDS_BOOL, HOLDS_BOOL, a, a); }

static Operand operate(Translator *t, AstOperator op, Operand a, Operand b) {
    switch (op) {
    case AST_OP_EQUAL: return compare(t, OP_EQUAL, a, b);
    case AST_OP_NOT_EQUAL: return deny(t, compare(t, OP_EQUAL, a, b));
    case AST_OP_LESS: return compare(t, OP_LESS, a, b);
    case AST_OP_LESS_EQUAL: return compare(t, OP_LESS_EQUAL, a, b);
    case AST_OP_GREATER: return compare(t, OP_LESS, b, a);
    case AST_OP_GREATER_EQUAL: return compare(t, OP_LESS_EQUAL, b, a);
    case AST_OP_ADD: return calculate(t, OP_ADD, a, b);
    case AST_OP_SUBTRACT: return calculate(t, OP_SUB, a, b);
    case AST_OP_MULTIPLY: return calculate(t, OP_MUL, a, b);
    case AST_OP_DIVIDE: return calculate(t, OP_DIV, a, b);
    case AST_OP_MODULO: return calculate(t, OP_MOD, a, b);
    case AST_OP_POWER: return calculate(t, OP_POW, a, b);
    default: return (Operand){0};
    }
}

static Operand call_native(Translator *t, const Native *native, const Operand *args, uint32_t count) {
    static const struct {
        const char *name;
        uint32_t count;
        ScalarOp op;
    } functions[] = {
        {"abs", 1, OP_ABS},     {"sign", 1, OP_SIGN}, {"floor", 1, OP_FLOOR}, {"ceil", 1, OP_CEIL},
        {"round", 1, OP_ROUND}, {"sqrt", 1, OP_SQRT}, {"exp", 1, OP_EXP},     {"log", 1, OP_LOG},
        {"sin", 1, OP_SIN},     {"cos", 1, OP_COS},   {"tan", 1, OP_TAN},     {"asin", 1, OP_ASIN},
        {"acos", 1, OP_ACOS},   {"pow", 2, OP_POW},   {"atan2", 2, OP_ATAN2}, {"min", 2, OP_MIN},
        {"max", 2, OP_MAX},
    };
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (functions[i].count == count && strcmp(functions[i].name, native->row->name) == 0)
            return calculate(t, functions[i].op, args[0], args[count - 1]);
    return (Operand){0};
}

// Draws are numbered as they are made, which is not known beforehand inside an `if`.
static Operand call_rand(Translator *t, const Operand *args, uint32_t count) {
    uint32_t bounds[] = {t->zero, t->one};
    if (t->open_ifs || count > COUNT_OF(bounds)) return (Operand){0};
    for (uint32_t i = 0; i < count; i++) {
        if (args[i].holds != HOLDS_NUMBER) return (Operand){0};
        bounds[i] = args[i].cell;
        if (bounds[i] < t->parameter_count) t->numbers |= parameter_bit(bounds[i]);
    }
    return add_term(t, HOLDS_NUMBER, TERM_RANDOM, bounds[0], bounds[1], t->draw_count++);
}

static bool run(Translator *t, Call *call, const Instruction *next, const Instruction *end);

static Operand call_closure(Translator *t, const Closure *closure, const Operand *args, uint32_t count) {
    const Routine *routine = closure->routine;
    if (count != routine->parameter_count || routine->register_count > MOST_REGISTERS) return (Operand){0};
    Call call = {.closure = closure, .registers = mem_zeroed(routine->register_count, sizeof(Operand))};
    memcpy(call.registers, args, count * sizeof *args);
    bool succeeded = run(t, &call, routine->code.items, routine->code.items + routine->code.count);
    free(call.registers);
    return succeeded ? call.result : (Operand){0};
}

static Operand call_any(Translator *t, Operand callee, const Operand *args, uint32_t count) {
    if (callee.holds == HOLDS_RAND) return call_rand(t, args, count);
    if (callee.holds != HOLDS_FUNCTION) return (Operand){0};
    if (callee.function->class == &native_class) return call_native(t, (const Native *)callee.function, args, count);
    if (callee.function->class != &closure_class) return (Operand){0};
    return call_closure(t, (const Closure *)callee.function, args, count);
}

// What an instruction puts in register a.
static Operand compute(Translator *t, const Call *call, const Instruction *i) {
    const Operand *registers = call->registers;
    switch (i->opcode) {
    case OPCODE_MOVE: return registers[i->b];
    case OPCODE_LOAD_BOOL: return known_value(t, value_bool(i->b));
    case OPCODE_LOAD_NUMBER: return constant(t, i->number);
    case OPCODE_LOAD_CAPTURE: return known_value(t, call->closure->captures[i->b]);
    case OPCODE_LOAD_SLOT: return slot_value(t, i->b);
    case OPCODE_ADD:
    case OPCODE_SUBTRACT:
    case OPCODE_MULTIPLY:
    case OPCODE_DIVIDE:
    case OPCODE_BINARY: return operate(t, i->op, registers[i->b], registers[i->c]);
    case OPCODE_ADD_NUMBER:
    case OPCODE_SUBTRACT_NUMBER:
    case OPCODE_MULTIPLY_NUMBER:
    case OPCODE_DIVIDE_NUMBER: return operate(t, i->op, registers[i->b], constant(t, i->number));
    case OPCODE_NEGATE: return calculate(t, OP_NEG, registers[i->b], registers[i->b]);
    case OPCODE_NOT: return deny(t, registers[i->b]);
    case OPCODE_EXPECT_BOOL: return registers[i->a].holds == HOLDS_BOOL ? registers[i->a] : (Operand){0};
    case OPCODE_SKIP_DEFAULT: return registers[i->a];
    case OPCODE_CALL: return call_any(t, registers[i->b], &registers[i->c], i->d);
    case OPCODE_CALL_SLOT: return call_any(t, slot_value(t, i->b), &registers[i->c], i->d);
    default: return (Operand){0};
    }
}

static Operand condition_of(Translator *t, const Operand *registers, const Instruction *i) {
    if (i->opcode == OPCODE_IF) return registers[i->b];
    Operand right = i->opcode >= OPCODE_IF_EQUAL_NUMBER ? constant(t, i->number) : registers[i->c];
    return operate(t, i->op, registers[i->b], right);
}

static Operand select_between(Translator *t, Operand condition, Operand yes, Operand no) {
    if (yes.holds != no.holds || yes.function != no.function) return (Operand){0};
    if (yes.cell == no.cell) return yes;
    if (yes.cell < t->parameter_count) t->numbers |= parameter_bit(yes.cell);
    if (no.cell < t->parameter_count) t->numbers |= parameter_bit(no.cell);
    return add_term(t, yes.holds, OP_SELECT, condition.cell, yes.cell, no.cell);
}

// Gives the END_IF, or NULL.
static const Instruction *run_if(Translator *t, Call *call, const Instruction *start) {
    Operand condition = condition_of(t, call->registers, start);
    if (condition.holds != HOLDS_BOOL) return NULL;
    const Instruction *middle = start + start->jump, *end = middle + middle->jump;
    uint32_t count = call->closure->routine->register_count;
    Call other = {.closure = call->closure, .registers = mem_copy(call->registers, count, sizeof(Operand))};
    t->open_ifs++;
    bool succeeded = run(t, call, start + 1, middle) && run(t, &other, middle + 1, end);
    t->open_ifs--;
    for (uint32_t i = 0; succeeded && i < count; i++)
        call->registers[i] = select_between(t, condition, call->registers[i], other.registers[i]);
    free(other.registers);
    return succeeded ? end : NULL;
}

// As for a signal condition, a RETURN in a side counts for nothing: another follows the END_IF.
static bool run(Translator *t, Call *call, const Instruction *next, const Instruction *end) {
    for (; next < end; next++) {
        if (++t->instruction_count > MOST_INSTRUCTIONS) return false;
        if (next->opcode == OPCODE_RETURN) {
            call->result = call->registers[next->a];
        } else if (next->opcode >= OPCODE_IF && next->opcode < OPCODE_ELSE) {
            next = run_if(t, call, next);
            if (!next) return false;
        } else {
            Operand result = compute(t, call, next);
            if (result.holds == HOLDS_UNKNOWN) return false;
            call->registers[next->a] = result;
            if (next->opcode == OPCODE_SKIP_DEFAULT) next += next->jump;
        }
    }
    return true;
}

static void translate(Translator *t, const List *closures, uint32_t formula, FormulaRole role) {
    if (formula == NO_FORMULA) return;
    const Closure *closure = (const Closure *)list_get(closures, formula).opaque;
    uint32_t count = closure->routine->parameter_count - 1;
    *t = (Translator){.vm = t->vm, .out = t->out, .zero = t->zero, .one = t->one, .parameter_count = count};
    Operand *args = mem_alloc(count + 1, sizeof *args);
    for (uint32_t i = 0; i < count; i++) args[i] = (Operand){HOLDS_NUMBER, i, NULL};
    args[count] = (Operand){.holds = HOLDS_RAND};
    size_t first_term = t->out->terms.count, first_cell = t->out->cells.count;
    Operand result = call_closure(t, closure, args, count + 1);
    free(args);
    if (result.holds != (role == FORMULA_CONDITION ? HOLDS_BOOL : HOLDS_NUMBER)) {
        t->out->terms.count = first_term;
        t->out->cells.count = first_cell;
        return;
    }
    // An argument that only hands a parameter on can as well hand on a thing.
    if (role == FORMULA_WEIGHT && result.cell < count) t->numbers |= parameter_bit(result.cell);
    t->out->calculations.items[formula] = (Calculation){
        true, (uint32_t)first_term, (uint32_t)(t->out->terms.count - first_term), result.cell, t->numbers};
}

static void translate_arguments(Translator *t, const List *closures, RuleModules modules) {
    for (const RuleModule *module = modules.items; modules.count; modules.count--, module++)
        for (uint32_t i = 0; i < module->count; i++) translate(t, closures, module->first + i, FORMULA_ARGUMENT);
}

Arithmetic formulas_translate(const Vm *vm, const Ruleset *ruleset, const List *closures) {
    Arithmetic arithmetic = {0};
    Translator t = {.vm = vm, .out = &arithmetic};
    for (uint32_t i = 0; i < ruleset->formula_count; i++) array_push(&arithmetic.calculations, (Calculation){0});
    for (uint32_t i = 0; i < ruleset->rule_count; i++)
        while (arithmetic.cells.count < ruleset->rules[i].parameter_count) add_cell(&t, 0);
    t.zero = add_cell(&t, 0);
    t.one = add_cell(&t, 1);
    translate_arguments(&t, closures, ruleset->axiom);
    for (uint32_t i = 0; i < ruleset->rule_count; i++) {
        const RulesetRule *rule = &ruleset->rules[i];
        translate(&t, closures, rule->condition, FORMULA_CONDITION);
        translate(&t, closures, rule->weight, FORMULA_WEIGHT);
        translate_arguments(&t, closures, rule->successor);
    }
    return arithmetic;
}

uint64_t formula_parameters(Value closure) {
    static const char *const spellings[] = {
#define OPCODE(name, operands) operands,
#include "lang/opcodes.def"
#undef OPCODE
    };
    const Routine *routine = ((const Closure *)closure.opaque)->routine;
    uint64_t read = 0;
    for (size_t i = 0; i < routine->code.count; i++) {
        const Instruction *instruction = &routine->code.items[i];
        const uint32_t operands[] = {instruction->a, instruction->b, instruction->c};
        for (int k = 0; k < 3; k++)
            if (operands[k] < routine->parameter_count && strchr(spellings[instruction->opcode], 'A' + k))
                read |= parameter_bit(operands[k]);
    }
    return read;
}
