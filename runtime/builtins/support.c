#include "runtime/builtins/support.h"

bool mismatch_error(Vm *vm, Value a, Value b) {
    return vm_error(vm, "cannot combine %s with %s", described(a).text, described(b).text);
}

bool argument_error(Vm *vm, size_t index, const char *subject, Types wanted, Value found) {
    return vm_type_error(vm, vm_argument_span(vm, index), subject, wanted, found);
}

bool read_count(Vm *vm, const Value *args, size_t index, const char *name, Limit limit, size_t *count) {
    double number = args[index].number;
    if (!(number >= 0) || number != floor(number))
        return vm_error_at(vm, vm_argument_span(vm, index), "`%s` must be a whole number, 0 or more, not %.14g", name,
                           number);
    if (!vm_check_limit(vm, limit, number)) return false;
    *count = (size_t)fmin(number, 0x1p63);
    return true;
}

bool walk_enter(Vm *vm, Walk *walk, size_t count) {
    walk->items += count;
    if (!vm_check_limit(vm, LIMIT_NESTING, (double)walk->depth + 1)) return false;
    if (!vm_check_limit(vm, LIMIT_LIST, (double)walk->items)) return false;
    walk->depth++;
    return true;
}
