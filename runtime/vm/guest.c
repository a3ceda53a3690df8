#include "runtime/vm/guest.h"

#include "runtime/vm/interpreter.h"

bool vm_call_from_any_thread(Vm *vm, Value function, const Value *args, size_t count, Value *result) {
    Interpreter *interpreter = vm->interpreter;
    uintptr_t floor = interpreter->stack_floor, here = (uintptr_t)__builtin_frame_address(0);
    // The floor may lie in another thread's stack. One in this stack stays, so that endless recursion still meets it.
    size_t budget = interpreter->stack_budget;
    if (here > floor + budget || here + budget / 8 < floor) interpreter->stack_floor = here - budget / 4;
    bool succeeded = vm_call(vm, function, args, count, result);
    interpreter->stack_floor = floor;
    return succeeded;
}
