#include "runtime/vm/fold.h"

#include "runtime/vm/collections.h"
#include "runtime/vm/interpreter.h"

// Each of these two replaces `x`, which holds a value even after a failure.

static bool fold_any(Vm *vm, Value function, const List *items, size_t count, Value *x) {
    for (size_t i = 0; i < count; i++) {
        Value args[2] = {*x, items ? list_get(items, i) : value_nil()}, next;
        if (!vm_call(vm, function, args, items ? 2 : 1, &next)) return false;
        register_take(vm, x, &next);
    }
    return true;
}

// Writes the arguments straight into the closure's registers.
static bool fold_closure(Vm *vm, const Closure *closure, const List *items, size_t count, Value *x) {
    Value *base = vm->interpreter->frame->top;
    for (size_t i = 0; i < count; i++) {
        const Frame *frame = frame_push(vm, closure, base, 0, x);
        if (!frame) return false;
        Value *registers = frame->registers;
        register_take(vm, &registers[0], x);
        x->type = TYPE_NIL;
        if (items && list_is_range(items))
            register_set_number(vm, &registers[1], list_get(items, i).number);
        else if (items)
            register_copy(vm, &registers[1], &items->items[i]);
        if (!interpret(vm)) return false;
    }
    return true;
}

bool vm_fold(Vm *vm, Value function, Value start, const List *items, size_t count, Value *result) {
    Interpreter *interpreter = vm->interpreter;
    const Closure *closure = (const Closure *)function.opaque;
    bool is_direct = function.type == TYPE_FUNCTION && closure->opaque.class == &closure_class &&
                     closure->routine->parameter_count == (items ? 2 : 1);
    if ((uintptr_t)__builtin_frame_address(0) < interpreter->stack_floor) return error_stack_full(vm);
    Value x = value_retain(start);
    interpreter->entry_count += is_direct;
    bool succeeded = is_direct ? fold_closure(vm, closure, items, count, &x) : fold_any(vm, function, items, count, &x);
    interpreter->entry_count -= is_direct;
    if (succeeded)
        value_assign(result, &x);
    else
        value_release(vm, x);
    return succeeded;
}
