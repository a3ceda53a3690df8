// Closures, and calls of any function from a script or from C.
#include "runtime/vm/interpreter.h"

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

bool call_begin(Vm *vm, Value callee, const Arguments *arguments, Value *base, Value *result) {
    if (callee.type != TYPE_FUNCTION) {
        error_about_value(vm, vm_span(vm), "only a function can be called, and this is %s", callee);
        return callee.type == TYPE_KIND &&
               diag_hint(vm->host.diags, "a node is made with braces, as in `Sphere { radius: 2 }`");
    }
    if (callee.opaque->class == &closure_class)
        return begin_closure(vm, (const Closure *)callee.opaque, arguments, base, result);
    Value value;
    if (!native_call(vm, (Native *)callee.opaque, arguments, &value)) return false;
    register_take(vm, result, &value);
    return true;
}

static bool begin_from_c(Vm *vm, const Value *function, const Value *args, size_t count, Value *result) {
    Value *base = vm->interpreter->frame->top;
    const Closure *closure = (const Closure *)function->opaque;
    if (function->type != TYPE_FUNCTION || closure->opaque.class != &closure_class ||
        closure->routine->parameter_count != count)
        return call_begin(vm, *function, &(Arguments){args, count, count, NULL}, base, result);
    Frame *frame = frame_push(vm, closure, base, 0, result);
    for (size_t i = 0; frame && i < count; i++) register_copy(vm, &frame->registers[i], &args[i]);
    return frame != NULL;
}

bool vm_call(Vm *vm, Value function, const Value *args, size_t count, Value *result) {
    Interpreter *interpreter = vm->interpreter;
    if (!interpreter->entry_count) guards_reset(interpreter);
    if ((uintptr_t)__builtin_frame_address(0) < interpreter->stack_floor) return error_stack_full(vm);
    const Frame *caller = interpreter->frame;
    Value value = value_nil();
    interpreter->entry_count++;
    bool succeeded =
        begin_from_c(vm, &function, args, count, &value) && (interpreter->frame == caller || interpret(vm));
    interpreter->entry_count--;
    if (succeeded) value_assign(result, &value);
    return succeeded;
}
