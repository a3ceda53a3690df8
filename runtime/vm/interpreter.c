// The loop that runs bytecode. It handles plain numbers, vectors and simple calls itself and hands everything else on.
// It is one function so that its state stays in the processor's registers, and each handler jumps straight to the next.
#include "runtime/vm/interpreter.h"

#include "runtime/vm/collections.h"
#include "runtime/vm/natives.h"

#define A (&registers[instruction->a])
#define B (&registers[instruction->b])
#define C (&registers[instruction->c])
#define LIKELY(condition) __builtin_expect(condition, true)

#define DISPATCH()                                                                                                     \
    do {                                                                                                               \
        instruction = next++;                                                                                          \
        goto *handlers[instruction->opcode];                                                                           \
    } while (0)

// For whatever may fail or call back: both need to know the frame's place.
#define TRY(step)                                                                                                      \
    do {                                                                                                               \
        frame->next = next;                                                                                            \
        if (!LIKELY(step)) goto failed;                                                                                \
    } while (0)

// Goes on in whichever frame is now current.
#define RESUME()                                                                                                       \
    do {                                                                                                               \
        frame = interpreter->frame;                                                                                    \
        registers = frame->registers;                                                                                  \
        next = frame->next;                                                                                            \
        DISPATCH();                                                                                                    \
    } while (0)

// Components are loaded one by one, for the reason that registers.h gives.
#define ARITHMETIC(name, op)                                                                                           \
    name : {                                                                                                           \
        const Value *b = B, *c = C;                                                                                    \
        const volatile double *u = b->vector, *v = c->vector;                                                          \
        if (LIKELY(b->type == TYPE_NUMBER && c->type == TYPE_NUMBER))                                                  \
            register_set_number(vm, A, u[0] op v[0]);                                                                  \
        else if (b->type == TYPE_VEC3 && c->type == TYPE_VEC3)                                                         \
            register_set_vec3(vm, A, u[0] op v[0], u[1] op v[1], u[2] op v[2]);                                        \
        else if (b->type == TYPE_VEC3 && c->type == TYPE_NUMBER)                                                       \
            register_set_vec3(vm, A, u[0] op v[0], u[1] op v[0], u[2] op v[0]);                                        \
        else if (b->type == TYPE_NUMBER && c->type == TYPE_VEC3)                                                       \
            register_set_vec3(vm, A, u[0] op v[0], u[0] op v[1], u[0] op v[2]);                                        \
        else if (b->type == TYPE_VEC2 && c->type == TYPE_VEC2)                                                         \
            register_set_vec2(vm, A, u[0] op v[0], u[1] op v[1]);                                                      \
        else if (b->type == TYPE_VEC2 && c->type == TYPE_NUMBER)                                                       \
            register_set_vec2(vm, A, u[0] op v[0], u[1] op v[0]);                                                      \
        else if (b->type == TYPE_NUMBER && c->type == TYPE_VEC2)                                                       \
            register_set_vec2(vm, A, u[0] op v[0], u[0] op v[1]);                                                      \
        else                                                                                                           \
            goto operate;                                                                                              \
        DISPATCH();                                                                                                    \
    }                                                                                                                  \
    name##_NUMBER : {                                                                                                  \
        const volatile double *u = B->vector;                                                                          \
        const double k = instruction->number;                                                                          \
        if (LIKELY(B->type == TYPE_NUMBER))                                                                            \
            register_set_number(vm, A, u[0] op k);                                                                     \
        else if (B->type == TYPE_VEC3)                                                                                 \
            register_set_vec3(vm, A, u[0] op k, u[1] op k, u[2] op k);                                                 \
        else if (B->type == TYPE_VEC2)                                                                                 \
            register_set_vec2(vm, A, u[0] op k, u[1] op k);                                                            \
        else                                                                                                           \
            goto operate;                                                                                              \
        DISPATCH();                                                                                                    \
    }

#define COMPARISON(name, op)                                                                                           \
    name:                                                                                                              \
    if (!LIKELY(B->type == TYPE_NUMBER && C->type == TYPE_NUMBER)) goto compare_registers;                             \
    if (!(B->number op C->number)) next += instruction->jump;                                                          \
    DISPATCH();                                                                                                        \
    name##_NUMBER : if (!LIKELY(B->type == TYPE_NUMBER)) goto compare_with_number;                                     \
    if (!(B->number op instruction->number)) next += instruction->jump;                                                \
    DISPATCH();

static inline bool apply_to_numbers(Vm *vm, AstOperator op, double a, double b, Value *place) {
    switch (op) {
    case AST_OP_EQUAL: register_set_bool(vm, place, a == b); return true;
    case AST_OP_NOT_EQUAL: register_set_bool(vm, place, a != b); return true;
    case AST_OP_LESS: register_set_bool(vm, place, a < b); return true;
    case AST_OP_LESS_EQUAL: register_set_bool(vm, place, a <= b); return true;
    case AST_OP_GREATER: register_set_bool(vm, place, a > b); return true;
    case AST_OP_GREATER_EQUAL: register_set_bool(vm, place, a >= b); return true;
    case AST_OP_MODULO: register_set_number(vm, place, s_mod(vm->graph, scalar(a), scalar(b)).number); return true;
    case AST_OP_POWER: register_set_number(vm, place, s_pow(vm->graph, scalar(a), scalar(b)).number); return true;
    default: return false;
    }
}

// 0 for all but a plain vector.
static inline unsigned plain_axis_count(const Value *value) {
    return value->type == TYPE_VEC3 ? 3 : value->type == TYPE_VEC2 ? 2 : 0;
}

// The place may hold the last reference to what the part lies in.
static inline void copy_part(Vm *vm, Value *place, const Value *part) {
    Value copy;
    value_assign(&copy, part);
    register_copy(vm, place, &copy);
}

// A record's field, or a swizzle such as `zx` of a plain vector. False, with nothing written, for anything else.
static bool read_plain_field(Vm *vm, const Value *owner, const String *name, Value *place) {
    if (owner->type == TYPE_RECORD) {
        const Value *found = record_find(owner->record, name);
        if (found) copy_part(vm, place, found);
        return found != NULL;
    }
    if (name->length != 2 && name->length != 3) return false;
    unsigned count = plain_axis_count(owner), first = (unsigned)(name->chars[0] - 'x'),
             second = (unsigned)(name->chars[1] - 'x'), last = (unsigned)(name->chars[name->length - 1] - 'x');
    if (first >= count || second >= count || last >= count) return false;
    const double *v = owner->vector;
    if (name->length == 2)
        register_set_vec2(vm, place, v[first], v[second]);
    else
        register_set_vec3(vm, place, v[first], v[second], v[last]);
    return true;
}

// An item of a list or a plain vector, counted from the start. False, with nothing written, for anything else.
static inline bool read_plain_item(Vm *vm, const Value *owner, double index, Value *place) {
    int64_t count = owner->type == TYPE_LIST ? (int64_t)list_count(owner->list) : plain_axis_count(owner);
    if (!(index >= 0 && index < (double)count)) return false;
    int64_t position = (int64_t)index;
    if ((double)position != index) return false;
    if (owner->type != TYPE_LIST)
        register_set_number(vm, place, owner->vector[position]);
    else if (list_is_range(owner->list))
        register_set_number(vm, place, list_get(owner->list, (size_t)position).number);
    else
        copy_part(vm, place, &owner->list->items[position]);
    return true;
}

// Moves the frame to the side that comes first, for a condition of any type.
static bool decide(Vm *vm, const Instruction *instruction, Value condition) {
    Frame *frame = vm->interpreter->frame;
    if (condition.type != TYPE_BOOL) return branch_begin(vm, condition, instruction + instruction->jump);
    if (!condition.boolean) frame->next += instruction->jump;
    return true;
}

static bool compare_and_decide(Vm *vm, const Instruction *instruction, Value right) {
    Value condition;
    if (!operation_compare(vm, instruction, right, &condition)) return false;
    bool succeeded = decide(vm, instruction, condition);
    value_release(vm, condition);
    return succeeded;
}

static bool expect_bool(Vm *vm, AstOperator op, Value value) {
    if (value_type(value) == TYPE_BOOL) return true;
    const char *format = op == AST_OP_AND ? "`and` joins bools, and this is %s" : "`or` joins bools, and this is %s";
    return error_about_value(vm, vm_span(vm), format, value);
}

static bool begin_any_call(Vm *vm, const Value *callee, const Instruction *call) {
    const Frame *frame = vm->interpreter->frame;
    Value *base = &frame->registers[call->c];
    Arguments arguments = {base, call->d, call->d, frame, NULL};
    while (arguments.positional_count && frame_parts(frame)[arguments.positional_count - 1].name)
        arguments.positional_count--;
    return call_begin(vm, *callee, &arguments, base, &frame->registers[call->a]);
}

// NOLINTNEXTLINE(readability-function-cognitive-complexity,readability-function-size)
bool interpret(Vm *vm) {
    static const void *const handlers[] = {
#define OPCODE(name, operands) &&name,
#include "lang/opcodes.def"
#undef OPCODE
    };
    Interpreter *const interpreter = vm->interpreter;
    const Frame *const host_frame = interpreter->frame->caller;
    // A kind's frame ends the body that it is called with.
    const bool is_kind = interpreter->frame->closure->routine->is_kind;
    const Body *const host_body = is_kind ? interpreter->body->outer : interpreter->body;
    const size_t host_branch_count = interpreter->branches.count;
    Frame *frame;
    Value *registers;
    const Instruction *instruction, *next;
    const Value *callee;
    RESUME();

    // clang-format off
MOVE:
    register_copy(vm, A, B);
    DISPATCH();
LOAD_NIL:
    value_replace(vm, A, value_nil());
    DISPATCH();
LOAD_BOOL:
    register_set_bool(vm, A, instruction->b);
    DISPATCH();
LOAD_NUMBER:
    register_set_number(vm, A, instruction->number);
    DISPATCH();
LOAD_CONSTANT:
    register_copy(vm, A, &frame->closure->module->constants[instruction->b]);
    DISPATCH();
LOAD_CAPTURE:
    register_copy(vm, A, &frame->closure->captures[instruction->b]);
    DISPATCH();
LOAD_SELF:
    value_replace(vm, A, value_retain(value_of((Object *)frame->closure)));
    DISPATCH();
LOAD_SLOT: {
    const Slot *slot = &interpreter->slots.items[instruction->b];
    if (value_is_unset(&slot->value)) TRY(error_unset_slot(vm, slot));
    register_copy(vm, A, &slot->value);
    DISPATCH();
}
STORE_SLOT:
    register_copy(vm, &interpreter->slots.items[instruction->b].value, A);
    DISPATCH();
OVERRIDE:
    TRY(override_apply(vm, frame->closure->module->constants[instruction->b].string, A));
    DISPATCH();

ARITHMETIC(ADD, +)
ARITHMETIC(SUBTRACT, -)
ARITHMETIC(MULTIPLY, *)
ARITHMETIC(DIVIDE, /)
BINARY:
    if (B->type != TYPE_NUMBER || C->type != TYPE_NUMBER) goto operate;
    if (!apply_to_numbers(vm, instruction->op, B->number, C->number, A)) goto operate;
    DISPATCH();
NEGATE: {
    const volatile double *u = B->vector;
    if (B->type == TYPE_NUMBER) register_set_number(vm, A, -u[0]);
    else if (B->type == TYPE_VEC3) register_set_vec3(vm, A, -u[0], -u[1], -u[2]);
    else if (B->type == TYPE_VEC2) register_set_vec2(vm, A, -u[0], -u[1]);
    else goto operate;
    DISPATCH();
}
NOT:
    if (B->type != TYPE_BOOL) goto operate;
    register_set_bool(vm, A, !B->boolean);
    DISPATCH();
VECTOR: {
    const Value *c = C;
    if (c[0].type != TYPE_NUMBER || c[1].type != TYPE_NUMBER) goto operate;
    if (instruction->d == 2) register_set_vec2(vm, A, c[0].number, c[1].number);
    else if (c[2].type == TYPE_NUMBER) register_set_vec3(vm, A, c[0].number, c[1].number, c[2].number);
    else goto operate;
    DISPATCH();
}
FIELD: {
    const String *name = frame->closure->module->constants[instruction->b].string;
    unsigned axis = (unsigned)(name->chars[0] - 'x');
    if (LIKELY(name->length == 1 && axis < plain_axis_count(C))) register_set_number(vm, A, C->vector[axis]);
    else if (!read_plain_field(vm, C, name, A)) goto operate;
    DISPATCH();
}
INDEX:
    if (C->type != TYPE_NUMBER || !read_plain_item(vm, B, C->number, A)) goto operate;
    DISPATCH();
LOAD_INPUT:
MAKE_GROUP:
MAKE_KEYS:
DRESS:
LSYSTEM:
operate:
    TRY(operation_apply(vm, instruction));
    DISPATCH();
EXPECT_BOOL:
    if (A->type != TYPE_BOOL) TRY(expect_bool(vm, instruction->op, *A));
    DISPATCH();
EXPECT_NIL:
    if (A->type != TYPE_NIL) TRY(error_unused_value(vm, instruction->b, *A));
    DISPATCH();

IF:
    if (LIKELY(B->type == TYPE_BOOL)) {
        if (!B->boolean) next += instruction->jump;
        DISPATCH();
    }
    TRY(decide(vm, instruction, *B));
    RESUME();
COMPARISON(IF_EQUAL, ==)
COMPARISON(IF_NOT_EQUAL, !=)
COMPARISON(IF_LESS, <)
COMPARISON(IF_LESS_EQUAL, <=)
COMPARISON(IF_GREATER, >)
COMPARISON(IF_GREATER_EQUAL, >=)
compare_registers:
    TRY(compare_and_decide(vm, instruction, *C));
    RESUME();
compare_with_number:
    TRY(compare_and_decide(vm, instruction, value_number(instruction->number)));
    RESUME();
ELSE:
    if (frame->awaited == instruction) TRY(branch_switch_sides(vm));
    else next += instruction->jump;
    DISPATCH();
END_IF:
    if (frame->awaited == instruction) TRY(branch_end(vm));
    DISPATCH();

FOR_RANGE:
    TRY(loop_begin_range(vm, A, *B, *C));
    next += instruction->jump;
    DISPATCH();
FOR_LIST:
    TRY(loop_begin_list(vm, A, *B));
    next += instruction->jump;
    DISPATCH();
NEXT: {
    Value *loop = A;
    double *state = loop[LOOP_STATE].vector, turn = state[LOOP_TURN];
    if (turn >= state[LOOP_TURN_COUNT]) DISPATCH();
    TRY(guard_step(vm));
    state[LOOP_TURN] = turn + 1;
    register_set_number(vm, &loop[LOOP_INDEX], turn);
    if (loop[LOOP_LIST].type == TYPE_LIST)
        value_replace(vm, &loop[LOOP_ITEM], value_retain(list_get(loop[LOOP_LIST].list, (size_t)turn)));
    else
        register_set_number(vm, &loop[LOOP_ITEM], state[LOOP_START] + turn);
    next += instruction->jump;
    DISPATCH();
}

CLOSURE:
    value_replace(vm, A, closure_create(vm, frame->closure->module, instruction->b, C));
    DISPATCH();
CALL:
    callee = B;
    goto call;
CALL_SLOT:
    callee = &interpreter->slots.items[instruction->b].value;
    if (value_is_unset(callee)) TRY(error_unset_slot(vm, &interpreter->slots.items[instruction->b]));
call: {
    if (!LIKELY(callee->type == TYPE_FUNCTION)) goto call_generally;
    if (callee->opaque->class == &native_class) {
        Value value;
        Arguments arguments = {C, instruction->d, instruction->d, frame, NULL};
        Native *native = (Native *)callee->opaque;
        if (LIKELY(!native_gathers(native) && native_fits(native, C, instruction->d)))
            TRY(guard_step(vm) && native_invoke(vm, native, &arguments, C, &value));
        else
            TRY(native_call(vm, native, &arguments, &value));
        register_take(vm, A, &value);
        DISPATCH();
    }
    if (!LIKELY(callee->opaque->class == &closure_class)) goto call_generally;
    const Closure *closure = (const Closure *)callee->opaque;
    if (!LIKELY(instruction->d == closure->routine->parameter_count)) goto call_generally;
    TRY((frame = frame_push(vm, closure, C, instruction->d, A)) != NULL);
    registers = frame->registers;
    next = closure->routine->code.items;
    DISPATCH();
}
CALL_NAMED:
    callee = B;
call_generally:
    TRY(begin_any_call(vm, callee, instruction));
    RESUME();
SKIP_DEFAULT:
    if (!value_is_unset(A)) next += instruction->jump;
    DISPATCH();
RETURN: {
    if (!LIKELY(!frame->awaited)) DISPATCH();
    // The result may replace the last reference to the closure, which is not looked at again.
    Value *value = A;
    register_take(vm, frame->result, value);
    value->type = TYPE_NIL;
    frame_release_registers(vm, frame);
    interpreter->frame = frame = frame->caller;
    if (frame == host_frame) return true;
    registers = frame->registers;
    next = frame->next;
    DISPATCH();
}

NEW_LIST:
    value_replace(vm, A, list_create(vm, instruction->b));
    DISPATCH();
APPEND_SOME:
    if (B->type == TYPE_NIL) DISPATCH();
APPEND:
    TRY(list_push(vm, A->list, value_retain(*B)));
    DISPATCH();
NEW_RECORD:
    value_replace(vm, A, record_create(vm, instruction->b));
    DISPATCH();
SET_FIELD:
    TRY(record_add_field(vm, A->record, *B, *C));
    DISPATCH();

BEGIN_BODY:
    frame->next = next;
    body_begin(vm, frame_site(frame).span);
    DISPATCH();
PROPERTY:
    TRY(body_add_property(vm, *B, *C, frame_parts(frame)));
    DISPATCH();
CHILD:
    TRY(body_add_children(vm, *A));
    DISPATCH();
KEY:
    TRY(body_add_key(vm, C, frame_parts(frame)));
    DISPATCH();
MAKE_NODE:
    if (B->type != TYPE_KIND || B->opaque->class != &script_kind_class) goto operate;
    TRY(body_call_kind(vm, (const Closure *)B->opaque, C, A));
    RESUME();

failed:
    // clang-format on
    error_add_calls(vm);
    branches_unwind(vm, host_branch_count);
    bodies_unwind(vm, host_body);
    frames_unwind(vm, host_frame);
    return false;
}
