// The words of L-systems.
#include "runtime/builtins/support.h"
#include "runtime/vm/lsystem.h"

static bool builtin_derive(Vm *vm, const Value *args, Value *result) {
    double steps = args[1].number;
    if (steps < 0 || !isfinite(steps) || steps != floor(steps))
        return vm_error_at(vm, vm_argument_span(vm, 1), "`steps` must be a whole number, 0 or more, not %.14g",
                           scalar(steps).number);
    return vm_check_limit(vm, LIMIT_STEPS, steps) &&
           lsystem_derive(vm, args[0], (size_t)fmin(steps, 0x1p62), args[2].number, vm_span(vm), result);
}

static const Builtin rows[] = {
#include "runtime/builtins/lsystems.def"
};
const BuiltinGroup lsystems_builtins = {"lsystems", rows, COUNT_OF(rows)};
