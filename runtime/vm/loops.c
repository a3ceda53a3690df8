// The start of a `for`.
#include "runtime/vm/collections.h"
#include "runtime/vm/interpreter.h"

static bool loop_begin(Vm *vm, Value *loop, Value list, double start, double turn_count) {
    if (!guard_steps(vm, turn_count)) return false;
    value_replace(vm, &loop[LOOP_STATE], value_vec3(0, turn_count, start));
    value_replace(vm, &loop[LOOP_LIST], value_retain(list));
    return true;
}

static bool check_range_end(Vm *vm, Value end) {
    if (end.type == TYPE_SIGNAL) return vm_signal_error(vm, vm_span(vm), "a range", end);
    if (end.type != TYPE_NUMBER)
        return error_about_value(vm, vm_span(vm), "the ends of a range must be numbers, not %s", end);
    return isfinite(end.number) || vm_error(vm, "the ends of a range must be finite");
}

bool loop_begin_range(Vm *vm, Value *loop, Value from, Value to) {
    if (!check_range_end(vm, from) || !check_range_end(vm, to)) return false;
    double count = fmax(0, ceil(to.number - from.number));
    if (count > 0 && from.number + (count - 1) >= to.number) count--; // the difference was rounded up
    return loop_begin(vm, loop, value_nil(), from.number, count);
}

bool loop_begin_list(Vm *vm, Value *loop, Value list) {
    if (list.type == TYPE_LIST) return loop_begin(vm, loop, list, 0, (double)list_count(list.list));
    if (list.type == TYPE_SIGNAL) return vm_signal_error(vm, vm_span(vm), "`for`", list);
    error_about_value(vm, vm_span(vm), "`for` goes through a list or a range, not %s", list);
    if (list.type == TYPE_NUMBER) return diag_hint(vm->host.diags, "to count, write `0..n`");
    return list.type == TYPE_RECORD && diag_hint(vm->host.diags, "`fields` lists a record's names");
}
