// The interpreter's state, and what its parts share. Nothing outside runtime/vm/ needs this.
//
// A call's registers own their values. They start at the caller's arguments, so nothing is copied, and they never move,
// so a built-in can keep pointers to its arguments while it calls back. When a function gives false, whatever it left
// half done is still on one of the stacks here, and the `interpret` that meets the error unwinds it.
#pragma once

#include "lang/base/slab.h"
#include "lang/compile.h"
#include "runtime/vm/keys.h"
#include "runtime/vm/registers.h"
#include "runtime/vm/signature.h"
#include "runtime/vm/vm.h"

typedef struct {
    Program *program; // NULL while it is being compiled
    Value *constants;
    bool has_run;
} Module;

// A script's function or kind.
typedef struct {
    Opaque opaque;
    const Routine *routine;
    const Module *module;
    Value captures[];
} Closure;

// A built-in function.
typedef struct {
    Opaque opaque;
    const Builtin *row;
    Signature signature;
    Value spare_rest; // an empty list to gather the next call's arguments in, or nil
} Native;

typedef struct {
    Opaque opaque;
    const Kind *kind;
    const char *name;
} NativeKind;

extern const OpaqueClass closure_class, script_kind_class, native_class, native_kind_class;

typedef struct Segment {
    struct Segment *next;
    Value *end;
    Value registers[];
} Segment;

// A call in progress. Frames that have been left stay linked, for the next call.
typedef struct Frame {
    const Instruction *next; // the one after the instruction that is running
    Value *registers, *top;
    const Closure *closure; // NULL in the root frame, which stands for the host
    Value *result;
    const Instruction *awaited; // the ELSE or END_IF of this call's innermost signal condition, or NULL
    Segment *segment;
    struct Frame *caller, *callee;
} Frame;

// The items of a node's or a curve's body so far. Like frames, bodies that are finished stay linked.
typedef struct Body {
    Span span;
    ARRAY(Field) fields;
    ARRAY(Node *) children;
    ARRAY(Key) keys;
    struct Body *outer, *inner;
} Body;

// An `if` on a signal, whose sides are running.
typedef struct {
    Value condition;
    Span span;
    Destination destination;
    uint32_t target;
    const Instruction *outer_awaited;
    size_t property_count, child_count; // of the destination, when this side began
    Value list;                         // the destination, while each side fills a list of its own
    Value first_side;
    bool first_side_has_nodes; // in a node's body
} Branch;

// Arguments in the order in which they were written, all borrowed.
typedef struct {
    const Value *values;
    size_t count, positional_count;
    const Frame *caller;  // whose instruction is the call; NULL in a call from C
    const Written *parts; // in a call from C with named arguments: one for each argument
} Arguments;

typedef struct {
    const Native *native;
    const Arguments *arguments;
} NativeCall;

typedef struct {
    Value value; // unset until its `let` has run
    const char *name;
    Span span;
} Slot;

typedef struct Interpreter {
    Frame *frame;
    Body *body;
    const NativeCall *native_call; // of the innermost built-in that is running
    struct Draws *draws;           // of the innermost L-system formula that is running
    ARRAY(Branch) branches;
    ARRAY(Slot) slots;

    int32_t fuel; // steps until the limits are next looked at
    double steps; // taken in this run, counting the fuel
    size_t frame_count;
    size_t work_bytes; // in segments and bodies
    size_t entry_count;
    size_t stack_budget;
    uintptr_t stack_floor; // the C stack grows down, and must stay above this

    Frame root_frame;
    Body root_body;
    ARRAY(Value) bound; // one call's arguments, in the order of its parameters
    Map warned_kinds;   // by Routine
    Slab nodes;

    Arena arena;
    ARRAY(Module *) modules;
    Map modules_by_source;
    size_t import_depth;
    Names builtin_slots;
    const Program *prelude, *main;
    struct Entries *entries; // while one of them is being compiled
} Interpreter;

// A nil that no script can make, for a parameter that was left out and a slot that is not yet filled.
static inline void value_mark_unset(Value *value) {
    value->type = TYPE_NIL;
    value->number = 1;
}

static inline bool value_is_unset(const Value *value) { return value->type == TYPE_NIL && value->number == 1; }

// Takes the value.
static inline void value_replace(Vm *vm, Value *place, Value value) {
    Value old = *place;
    *place = value;
    value_release(vm, old);
}

// interpreter.c

// Runs the current frame until it returns or fails; either way the frame is gone.
bool interpret(Vm *vm);

// frames.c

void frames_create(Interpreter *interpreter);
void frames_destroy(Interpreter *interpreter);
// frame_push, when the fuel, the frames or the segment have run out.
Frame *frame_push_slowly(Vm *vm, const Closure *closure, Value *base, size_t filled, Value *result);
// Leaves every frame above `kept`.
void frames_unwind(Vm *vm, const Frame *kept);

// Of the instruction that a frame is running.
static inline Site frame_site(const Frame *frame) {
    if (!frame->closure) return (Site){0};
    const Routine *routine = frame->closure->routine;
    return routine->sites.items[frame->next - routine->code.items - 1];
}

static inline const Written *frame_parts(const Frame *frame) {
    return &frame->closure->routine->parts.items[frame_site(frame).first_part];
}

static inline const Written *arguments_parts(const Arguments *arguments) {
    return arguments->caller ? frame_parts(arguments->caller) : arguments->parts;
}

static inline void frame_fill(Frame *frame, const Closure *closure, Segment *segment, Value *base, Value *result) {
    frame->next = closure->routine->code.items;
    frame->registers = base;
    frame->top = base + closure->routine->register_count;
    frame->closure = closure;
    frame->result = result;
    frame->segment = segment;
}

// Makes a new frame current, with its registers from `base`, where `filled` arguments lie, if there is room there.
// `result` must hold a value, which returning replaces. NULL at a limit.
static inline Frame *frame_push(Vm *vm, const Closure *closure, Value *base, size_t filled, Value *result) {
    Interpreter *interpreter = vm->interpreter;
    Frame *caller = interpreter->frame, *frame = caller->callee;
    if (interpreter->fuel <= 1 || !frame || caller->segment->end - base < closure->routine->register_count)
        return frame_push_slowly(vm, closure, base, filled, result);
    interpreter->fuel--;
    frame_fill(frame, closure, caller->segment, base, result);
    return interpreter->frame = frame;
}

// A register that no call is using may hold a stale number or vector, but never an object.
static inline void frame_release_registers(Vm *vm, const Frame *frame) {
    for (Value *value = frame->registers, *top = frame->top; value < top; value++) {
        if (!value_is_object(*value)) continue;
        value->type = TYPE_NIL;
        if (--value->object->references == 0) object_destroy(vm, value->object);
    }
}

// guards.c

size_t stack_budget(void);
// Starts the count of steps and marks the C stack, when the host enters the interpreter.
void guards_reset(Interpreter *interpreter);
// Checks the steps, the memory and the host's interruption, and refills the fuel.
bool guards_poll(Vm *vm);
// Whether `count` more steps can be taken.
bool guard_steps(Vm *vm, double count);
bool guard_memory(Vm *vm);
// Ends an operation that wrote `result` if it `succeeded`: sweeps the graph back to `mark` and checks the limits.
bool guard_result(Vm *vm, bool succeeded, size_t mark, const Value *result);
// These two always give false.
bool error_too_many_calls(Vm *vm);
bool error_stack_full(Vm *vm);

static inline bool guard_step(Vm *vm) { return --vm->interpreter->fuel > 0 || guards_poll(vm); }

// errors.c

// Gives the latest diagnostic the chain of calls, unless it has one. Always returns false.
bool error_add_calls(Vm *vm);
// The format has one %s, for the value's type as value_describe_type gives it. Always returns false.
bool error_about_value(Vm *vm, Span span, const char *format, Value value);
bool error_unused_value(Vm *vm, Destination destination, Value value);
bool error_unset_slot(Vm *vm, const Slot *slot);

// calls.c

Value closure_create(Vm *vm, const Module *module, uint32_t routine_index, const Value *captures);
// Makes a closure's frame current, with its registers from `base`, or else calls a built-in. Either replaces `result`.
bool call_begin(Vm *vm, Value callee, const Arguments *arguments, Value *base, Value *result);
// Like call_begin, for the closure's arguments in `bound`, which it takes.
bool call_begin_bound(Vm *vm, const Closure *closure, Value *base, Value *result);

// arguments.c

typedef struct {
    const char *name; // NULL if it has none
    const Parameter *parameters;
    size_t parameter_count;
    bool gathers_positional, gathers_named; // the rest, which matching passes over
} Callee;

// `count` if there is no such parameter.
size_t parameter_find(const Parameter *parameters, size_t count, const char *name);
Span arguments_span(const Vm *vm, const Arguments *arguments, size_t index);
// Writes a borrowed or unset value for each parameter.
bool arguments_match(Vm *vm, const Callee *callee, const Arguments *arguments, Value *matched);

// natives.c

Value native_create(Vm *vm, const Builtin *row);
Value native_kind_create(Vm *vm, const Kind *kind);

// bodies.c

void body_begin(Vm *vm, Span span);
// Drops every body inside `kept`.
void bodies_unwind(Vm *vm, const Body *kept);
void bodies_destroy(Interpreter *interpreter);
bool body_add_property(Vm *vm, Value name, Value value, const Written *part);
bool body_add_children(Vm *vm, Value nodes);
bool body_add_key(Vm *vm, const Value *values, const Written *parts);
// Puts the children from `first` on under one node that shows them while a condition holds.
bool body_show_while(Vm *vm, size_t first, Value condition, Span span);
// Makes one child of two.
bool body_join_last_two(Vm *vm, Span span);
// These three end the current body, and write `out`.
bool body_make_node(Vm *vm, const Kind *kind, Value *out);
bool body_make_keys(Vm *vm, Value *out);
bool body_dress(Vm *vm, Value group, Value *out);
// Moves the kind's arguments out of the current body, and makes the kind's frame current.
bool body_call_kind(Vm *vm, const Closure *kind, Value *base, Value *result);
bool record_add_field(Vm *vm, Record *record, Value name, Value value);

// branches.c

// Starts the first side of the `if` whose ELSE is `middle`. An error unless the condition is a bool signal.
bool branch_begin(Vm *vm, Value condition, const Instruction *middle);
bool branch_switch_sides(Vm *vm);
bool branch_end(Vm *vm);
// Drops all but the outermost `kept`.
void branches_unwind(Vm *vm, size_t kept);

// loops.c

// These fill the registers of LoopRegister. The state is a vector of the turns taken, the turns in all, and for a
// range its start.
enum { LOOP_TURN, LOOP_TURN_COUNT, LOOP_START };
bool loop_begin_range(Vm *vm, Value *loop, Value from, Value to);
bool loop_begin_list(Vm *vm, Value *loop, Value list);

// operations.c

// Any instruction that makes a value in register a from others, for operands of every type.
bool operation_apply(Vm *vm, const Instruction *instruction);
// The comparison of a fused IF; a bool, or a signal that the caller owns.
bool operation_compare(Vm *vm, const Instruction *instruction, Value right, Value *out);

// modules.c

// Compiles a source, with the prelude and whatever it imports. A block sees the names of the main file.
Module *module_load(Vm *vm, const Source *source, Role role);
// Runs the imports that have not run, and then the module.
bool module_run(Vm *vm, Module *module, Value *result);
// Compiles and runs the prelude, the first time.
bool module_run_prelude(Vm *vm);
void modules_destroy(Vm *vm);

// entries.c

// Linker.note_use, for the entry that is being compiled.
void entries_note_use(void *context, Span span, const Definition *definition);

// overrides.c

// False if an override names no `param` of any module.
bool overrides_check(Vm *vm, const Program *program);
// Replaces a param's own value with its override, if it has one.
bool override_apply(Vm *vm, const String *name, Value *value);
