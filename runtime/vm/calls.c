// Closures, and calls of any function from a script or from C.
#include "runtime/vm/collections.h"
#include "runtime/vm/interpreter.h"
#include "runtime/vm/natives.h"

#include <string.h>

static void destroy_closure(Vm *vm, Opaque *self) {
    const Closure *closure = (const Closure *)self;
    for (size_t i = 0; i < closure->routine->capture_count; i++) value_release(vm, closure->captures[i]);
}

static void describe_closure(const Opaque *self, Text *out) {
    const Routine *routine = ((const Closure *)self)->routine;
    text_add(out, routine->is_kind ? "node" : "fn");
    if (routine->name) text_format(out, " %s", routine->name);
}

const OpaqueClass closure_class = {.name = "function", .destroy = destroy_closure, .describe = describe_closure};
const OpaqueClass script_kind_class = {.name = "kind", .destroy = destroy_closure, .describe = describe_closure};

Value closure_create(Vm *vm, const Module *module, uint32_t routine_index, const Value *captures) {
    const Routine *routine = module->program->routines.items[routine_index];
    size_t size = sizeof(Closure) + routine->capture_count * sizeof(Value);
    Closure *closure = routine->is_kind ? opaque_create(vm, TYPE_KIND, &script_kind_class, size)
                                        : opaque_create(vm, TYPE_FUNCTION, &closure_class, size);
    closure->routine = routine;
    closure->module = module;
    for (size_t i = 0; i < routine->capture_count; i++) closure->captures[i] = value_retain(captures[i]);
    return value_of(&closure->opaque.object);
}

bool call_begin_bound(Vm *vm, const Closure *closure, Value *base, Value *result) {
    Interpreter *interpreter = vm->interpreter;
    Frame *frame = frame_push(vm, closure, base, 0, result);
    for (size_t i = 0; i < interpreter->bound.count; i++) {
        if (frame)
            register_take(vm, &frame->registers[i], &interpreter->bound.items[i]);
        else
            value_release(vm, interpreter->bound.items[i]);
    }
    return frame != NULL;
}

static bool begin_closure(Vm *vm, const Closure *closure, const Arguments *arguments, Value *base, Value *result) {
    Interpreter *interpreter = vm->interpreter;
    const Routine *routine = closure->routine;
    Callee callee = {
        .name = routine->name, .parameters = routine->parameters, .parameter_count = routine->parameter_count};
    interpreter->bound.count = routine->parameter_count;
    array_reserve(&interpreter->bound, routine->parameter_count);
    if (!arguments_match(vm, &callee, arguments, interpreter->bound.items)) return false;
    for (size_t i = 0; i < routine->parameter_count; i++) value_retain(interpreter->bound.items[i]);
    return call_begin_bound(vm, closure, base, result);
}

static bool invoke_object(Vm *vm, Opaque *object, const Value *args, size_t count, Value *result) {
    Interpreter *interpreter = vm->interpreter;
    const NativeCall *outer = interpreter->native_call;
    size_t mark = graph_mark(vm->graph);
    interpreter->native_call = NULL;
    bool succeeded = guard_step(vm) && object->class->call(vm, object, args, count, result);
    interpreter->native_call = outer;
    return guard_result(vm, succeeded, mark, result);
}

static bool call_object(Vm *vm, Opaque *object, const Arguments *arguments, Value *result) {
    if (arguments->count == arguments->positional_count)
        return invoke_object(vm, object, arguments->values, arguments->count, result);
    ARRAY(Parameter) parameters = {0};
    const OpaqueClass *class = object->class;
    for (const char *name; class->parameter && (name = class->parameter(object, parameters.count));)
        array_push(&parameters, (Parameter){.name = name});
    Callee callee = {.parameters = parameters.items, .parameter_count = parameters.count};
    Value *args = mem_zeroed(parameters.count + 1, sizeof *args);
    bool succeeded = arguments_match(vm, &callee, arguments, args);
    for (size_t i = 0; i < parameters.count; i++)
        if (value_is_unset(&args[i])) args[i] = value_nil();
    succeeded = succeeded && invoke_object(vm, object, args, parameters.count, result);
    free(args);
    array_free(&parameters);
    return succeeded;
}

bool call_begin(Vm *vm, Value callee, const Arguments *arguments, Value *base, Value *result) {
    if (callee.type != TYPE_FUNCTION) {
        error_about_value(vm, vm_span(vm), "only a function can be called, and this is %s", callee);
        return callee.type == TYPE_KIND &&
               diag_hint(vm->host.diags, "a node is made with braces, as in `Sphere { radius: 2 }`");
    }
    if (callee.opaque->class == &closure_class)
        return begin_closure(vm, (const Closure *)callee.opaque, arguments, base, result);
    Value value;
    bool succeeded = callee.opaque->class->call ? call_object(vm, callee.opaque, arguments, &value)
                                                : native_call(vm, (Native *)callee.opaque, arguments, &value);
    if (!succeeded) return false;
    register_take(vm, result, &value);
    return true;
}

static bool begin_from_c(Vm *vm, const Value *function, const Value *args, size_t count, Value *result) {
    Value *base = vm->interpreter->frame->top;
    const Closure *closure = (const Closure *)function->opaque;
    if (function->type != TYPE_FUNCTION || closure->opaque.class != &closure_class ||
        closure->routine->parameter_count != count)
        return call_begin(vm, *function, &(Arguments){args, count, count, NULL, NULL}, base, result);
    Frame *frame = frame_push(vm, closure, base, 0, result);
    for (size_t i = 0; frame && i < count; i++) register_copy(vm, &frame->registers[i], &args[i]);
    return frame != NULL;
}

// False, with an error, if the C stack has no room for another call. Otherwise finish_from_c must follow.
static inline bool enter_from_c(Vm *vm) {
    Interpreter *interpreter = vm->interpreter;
    if (!interpreter->entry_count) guards_reset(interpreter);
    if ((uintptr_t)__builtin_frame_address(0) < interpreter->stack_floor) return error_stack_full(vm);
    interpreter->entry_count++;
    return true;
}

// Runs the frame that the call has pushed above `caller`, if any, and moves its value to `result`.
static inline bool finish_from_c(Vm *vm, const Frame *caller, bool has_begun, Value *value, Value *result) {
    bool succeeded = has_begun && (vm->interpreter->frame == caller || interpret(vm));
    vm->interpreter->entry_count--;
    if (succeeded) value_assign(result, value);
    return succeeded;
}

bool vm_call(Vm *vm, Value function, const Value *args, size_t count, Value *result) {
    if (!enter_from_c(vm)) return false;
    const Frame *caller = vm->interpreter->frame;
    Value value = value_nil();
    bool has_begun = begin_from_c(vm, &function, args, count, &value);
    return finish_from_c(vm, caller, has_begun, &value, result);
}

bool vm_call_aside(Vm *vm, Span span, Value function, const Value *args, size_t count, Value *result) {
    Interpreter *interpreter = vm->interpreter;
    uintptr_t floor = interpreter->stack_floor, here = (uintptr_t)__builtin_frame_address(0);
    size_t budget = interpreter->stack_budget;
    bool is_other_stack = here > floor + budget || here + budget < floor;
    if (is_other_stack) interpreter->stack_floor = here - budget;
    Span origins[INPUT_COUNT];
    memcpy(origins, vm->origins, sizeof origins);
    bool succeeded = vm_call(vm, function, args, count, result);
    memcpy(vm->origins, origins, sizeof origins);
    interpreter->stack_floor = floor;
    Diags *diags = vm->host.diags;
    if (!succeeded && diags->list.count && !array_last(&diags->list).span.start) array_last(&diags->list).span = span;
    return succeeded;
}

static bool begin_named(Vm *vm, Value function, const Value *args, size_t count, const Record *named, Value *result) {
    size_t total = count + record_count(named);
    Value *values = mem_zeroed(total + 1, sizeof *values);
    Written *parts = mem_zeroed(total + 1, sizeof *parts);
    for (size_t i = 0; i < total; i++) {
        values[i] = i < count ? args[i] : record_value(named, i - count);
        parts[i] = (Written){i < count ? NULL : record_name(named, i - count)->chars, vm_span(vm), vm_span(vm)};
    }
    Arguments arguments = {values, total, count, NULL, parts};
    bool succeeded = call_begin(vm, function, &arguments, vm->interpreter->frame->top, result);
    free(parts);
    free(values);
    return succeeded;
}

static bool begin_node(Vm *vm, Value kind, const Value *children, size_t count, const Record *named, Value *result) {
    const Body *outer = vm->interpreter->body;
    const Written part = {NULL, vm_span(vm), vm_span(vm)};
    body_begin(vm, part.span);
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < record_count(named); i++)
        succeeded = body_add_property(vm, value_of(&record_name(named, i)->object), record_value(named, i), &part);
    for (size_t i = 0; succeeded && i < count; i++) succeeded = body_add_children(vm, children[i]);
    if (succeeded && kind.opaque->class == &script_kind_class) {
        succeeded = body_call_kind(vm, (const Closure *)kind.opaque, vm->interpreter->frame->top, result);
    } else if (succeeded) {
        size_t mark = graph_mark(vm->graph);
        succeeded = guard_result(vm, body_make_node(vm, ((const NativeKind *)kind.opaque)->kind, result), mark, result);
    }
    if (!succeeded) bodies_unwind(vm, outer);
    return succeeded;
}

bool vm_apply(Vm *vm, Value callee, const Value *args, size_t count, const Record *named, Value *result) {
    if (!enter_from_c(vm)) return false;
    const Frame *caller = vm->interpreter->frame;
    Value value = value_nil();
    bool has_begun = (callee.type == TYPE_KIND ? begin_node : begin_named)(vm, callee, args, count, named, &value);
    return finish_from_c(vm, caller, has_begun, &value, result);
}
