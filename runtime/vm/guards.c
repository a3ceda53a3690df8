// Keeps a running script within its limits.
#include "runtime/signal/reentry.h"
#include "runtime/vm/interpreter.h"

#include <sys/resource.h>

enum { STEPS_BETWEEN_POLLS = 1024, USUAL_STACK_BYTES = 8 << 20 };

// Half of the stack is left for the host, and for built-ins that walk nested values.
size_t stack_budget(void) {
    struct rlimit limit;
    bool is_small = getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < USUAL_STACK_BYTES;
    return (is_small ? limit.rlim_cur : USUAL_STACK_BYTES) / 2;
}

void guards_reset(Interpreter *interpreter) {
    interpreter->stack_floor = (uintptr_t)__builtin_frame_address(0) - interpreter->stack_budget;
    interpreter->steps = interpreter->fuel = 0;
}

bool vm_check_limit(Vm *vm, Limit limit, double amount) {
    if (amount <= vm->host.limits->most[limit]) return true;
    limit_error(vm->host.limits, limit, amount, vm->host.diags, vm_span(vm));
    return error_add_calls(vm);
}

bool guard_steps(Vm *vm, double count) {
    return vm_check_limit(vm, LIMIT_STEPS, vm->interpreter->steps - vm->interpreter->fuel + count);
}

bool guard_memory(Vm *vm) {
    return vm_check_limit(vm, LIMIT_MEMORY, (double)(vm->bytes + vm->interpreter->work_bytes));
}

bool guards_poll(Vm *vm) {
    if (vm->host.interrupted && *vm->host.interrupted) return vm_error(vm, "interrupted");
    if (!guard_steps(vm, 0) || !guard_memory(vm)) return false;
    Interpreter *interpreter = vm->interpreter;
    double taken = interpreter->steps - interpreter->fuel;
    interpreter->fuel = (int32_t)fmin(STEPS_BETWEEN_POLLS, vm->host.limits->most[LIMIT_STEPS] - taken + 1);
    interpreter->steps = taken + interpreter->fuel;
    return true;
}

bool guard_result(Vm *vm, bool succeeded, size_t mark, const Value *result) {
    graph_sweep(vm->graph, mark);
    bool has_overflowed = graph_overflowed(vm->graph), has_failed = graph_failed(vm->graph);
    if (!succeeded) return false;
    if (has_overflowed)
        vm_check_limit(vm, LIMIT_SIGNAL, vm->host.limits->most[LIMIT_SIGNAL] + 1);
    else if (!has_failed && (!value_is_object(*result) || guard_memory(vm)))
        return true;
    value_release(vm, *result);
    return false;
}

// The signal condition that is to blame for a recursion: one that is running inside itself.
static const Branch *find_recurring_branch(const Interpreter *interpreter) {
    if (!interpreter->branches.count) return NULL;
    const Branch *innermost = &array_last(&interpreter->branches);
    for (const Branch *branch = interpreter->branches.items; branch < innermost; branch++)
        if (branch->span.start == innermost->span.start) return innermost;
    return NULL;
}

static bool error_endless_branch(Vm *vm, const Branch *branch) {
    vm_error_at(vm, branch->span,
                "this condition is a signal, so both its sides always run and the recursion never ends");
    return diag_hint(vm->host.diags, "stop the recursion with a plain value, such as a count, or use `per_frame`");
}

bool error_too_many_calls(Vm *vm) {
    const Branch *branch = find_recurring_branch(vm->interpreter);
    if (branch) return error_endless_branch(vm, branch);
    return vm_check_limit(vm, LIMIT_CALLS, (double)vm->interpreter->frame_count);
}

bool error_stack_full(Vm *vm) {
    const Branch *branch = find_recurring_branch(vm->interpreter);
    if (branch) return error_endless_branch(vm, branch);
    vm_error(vm, "recursion through built-in functions is too deep: the stack's limit is reached after %zu levels",
             vm->interpreter->entry_count);
    return diag_hint(vm->host.diags, "if the recursion does end, write it with `for` in place of `map` and its kin");
}
