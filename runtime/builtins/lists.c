// Making, combining and reordering lists. A range may be far longer than any stored list, so each function checks the
// length against a limit before it starts.
#include "runtime/builtins/support.h"
#include "runtime/vm/collections.h"
#include "runtime/vm/fold.h"
#include "runtime/vm/operators.h"

#include <float.h>

static bool builtin_range(Vm *vm, const Value *args, Value *result) {
    bool has_start = args[1].type != TYPE_NIL;
    double from = has_start ? args[0].number : 0, to = args[has_start].number, step = args[2].number;
    if (step == 0 || !isfinite(step))
        return vm_error_at(vm, vm_argument_span(vm, 2), "`step` must be finite and not 0, but it is %.14g", step);
    if (!isfinite(from) || !isfinite(to))
        return vm_error(vm, "a range needs finite ends, not %.14g and %.14g", from, to);
    // Without the allowance for rounding, range(0, 1.1, 0.1) would reach 1.1.
    double allowance = fmin(4 * DBL_EPSILON * fmax(fabs(from), fabs(to)) / fabs(step), 0.5);
    double count = fmax(ceil((to - from) / step - allowance), 0);
    return vm_check_limit(vm, LIMIT_LIST, count) && give(result, list_range(vm, from, step, (size_t)count));
}

// An empty list with room for `count` items.
static bool start_list(Vm *vm, size_t count, Value *list) {
    return list_check_size(vm, (double)count) && give(list, list_create(vm, count));
}

static bool push_copy(Vm *vm, Value list, Value item) { return list_push(vm, list.list, value_retain(item)); }

static bool map(Vm *vm, const List *list, Value f, Value *result) {
    size_t count = list_count(list);
    Value mapped;
    if (!start_list(vm, count, &mapped)) return false;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        Value item = list_get(list, i), image;
        ok = vm_call(vm, f, &item, 1, &image) && list_push(vm, mapped.list, image);
    }
    return give_if(vm, ok, result, mapped);
}

static bool builtin_map(Vm *vm, const Value *args, Value *result) { return map(vm, args[0].list, args[1], result); }

static bool keep_if(Vm *vm, Value f, Value item, Value kept) {
    Value verdict;
    if (!vm_call(vm, f, &item, 1, &verdict)) return false;
    if (verdict.type == TYPE_BOOL) return !verdict.boolean || push_copy(vm, kept, item);
    if (value_type(verdict) == TYPE_BOOL)
        vm_signal_error(vm, vm_argument_span(vm, 1), "the test of `filter`", verdict);
    else
        argument_error(vm, 1, "f(item)", IS(BOOL), verdict);
    value_release(vm, verdict);
    return false;
}

static bool builtin_filter(Vm *vm, const Value *args, Value *result) {
    const List *list = args[0].list;
    size_t count = list_count(list);
    Value kept = list_create(vm, 0), f = args[1];
    bool ok = vm_check_limit(vm, LIMIT_STEPS, (double)count);
    for (size_t i = 0; ok && i < count; i++) ok = keep_if(vm, f, list_get(list, i), kept);
    return give_if(vm, ok, result, kept);
}

static bool builtin_fold(Vm *vm, const Value *args, Value *result) {
    const List *list = args[0].list;
    size_t count = list_count(list);
    if (!vm_check_limit(vm, LIMIT_STEPS, (double)count)) return false;
    return vm_fold(vm, args[2], args[1], list, count, result);
}

static bool check_summable(Vm *vm, Value item) {
    Types summable = IS(NUMBER) | IS(VEC2) | IS(VEC3) | IS(QUAT) | IS(TRANSFORM);
    return (summable >> value_type(item) & 1) || argument_error(vm, 0, "list[i]", summable, item);
}

static bool builtin_sum(Vm *vm, const Value *args, Value *result) {
    const List *list = args[0].list;
    size_t count = list_count(list);
    if (!count) return give(result, value_number(0));
    if (!vm_check_limit(vm, LIMIT_STEPS, (double)count) || !check_summable(vm, list_get(list, 0))) return false;
    Value total = value_retain(list_get(list, 0));
    for (size_t i = 1; i < count; i++) {
        Value item = list_get(list, i), next;
        if (total.type == TYPE_NUMBER && item.type == TYPE_NUMBER) {
            total.number += item.number;
            continue;
        }
        bool ok = check_summable(vm, item) && value_binary(vm, OPERATOR_ADD, total, item, &next);
        value_release(vm, total);
        if (!ok) return false;
        total = next;
    }
    return give(result, total);
}

typedef struct {
    const String *string; // NULL when sorting by number
    double number;
    size_t index;
} SortEntry;

// The index breaks ties, which makes qsort stable.
static int compare_entries(const void *first, const void *second) {
    const SortEntry *a = first, *b = second;
    int order = a->string ? string_compare(a->string, b->string) : (a->number > b->number) - (a->number < b->number);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static bool check_sort_key(Vm *vm, Value key, Value first) {
    if (key.type == TYPE_SIGNAL) return vm_signal_error(vm, vm_span(vm), "sorting", key);
    if (key.type != TYPE_NUMBER && key.type != TYPE_STRING) {
        vm_type_error(vm, vm_span(vm), "key(item)", IS(NUMBER) | IS(STRING), key);
        return diag_hint(vm->host.diags, "say what to sort by, as in `sort(points, fn(p) { p.x })`");
    }
    if (key.type != first.type) return vm_error(vm, "cannot sort numbers and strings together");
    return key.type == TYPE_STRING || !isnan(key.number) || vm_error(vm, "cannot sort by a NaN");
}

static bool sort_by_keys(Vm *vm, const List *list, const List *keys, Value *result) {
    size_t count = list_count(list);
    Value sorted;
    if (!start_list(vm, count, &sorted)) return false;
    SortEntry *entries = mem_alloc(count, sizeof *entries);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        Value key = list_get(keys, i);
        ok = check_sort_key(vm, key, list_get(keys, 0));
        entries[i] = key.type == TYPE_NUMBER ? (SortEntry){NULL, key.number, i} : (SortEntry){key.string, 0, i};
    }
    if (ok && count) qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t i = 0; ok && i < count; i++) ok = push_copy(vm, sorted, list_get(list, entries[i].index));
    free(entries);
    return give_if(vm, ok, result, sorted);
}

static bool builtin_sort(Vm *vm, const Value *args, Value *result) {
    const List *list = args[0].list;
    if (args[1].type == TYPE_NIL) return sort_by_keys(vm, list, list, result);
    Value keys;
    if (!map(vm, list, args[1], &keys)) return false;
    bool ok = sort_by_keys(vm, list, keys.list, result);
    value_release(vm, keys);
    return ok;
}

static bool builtin_reverse(Vm *vm, const Value *args, Value *result) {
    size_t count = list_count(args[0].list);
    Value reversed;
    if (!start_list(vm, count, &reversed)) return false;
    bool ok = true;
    while (ok && count) ok = push_copy(vm, reversed, list_get(args[0].list, --count));
    return give_if(vm, ok, result, reversed);
}

// An end of a slice of args[0], held within the list.
static bool read_slice_end(Vm *vm, const Value *args, size_t index, size_t *end) {
    double count = (double)list_count(args[0].list), place = args[index].type == TYPE_NIL ? count : args[index].number;
    if (place != floor(place))
        return vm_error_at(vm, vm_argument_span(vm, index), "an index must be a whole number, not %.14g", place);
    *end = (size_t)(place < 0 ? fmax(count + place, 0) : fmin(place, count));
    return true;
}

static bool builtin_slice(Vm *vm, const Value *args, Value *result) {
    size_t from = 0, to = 0;
    Value slice;
    if (!read_slice_end(vm, args, 1, &from) || !read_slice_end(vm, args, 2, &to)) return false;
    if (!start_list(vm, to > from ? to - from : 0, &slice)) return false;
    bool ok = true;
    for (size_t i = from; ok && i < to; i++) ok = push_copy(vm, slice, list_get(args[0].list, i));
    return give_if(vm, ok, result, slice);
}

static bool zip_row(Vm *vm, const List *lists, size_t index, Value *result) {
    Value row = list_create(vm, list_count(lists));
    bool ok = true;
    for (size_t i = 0; ok && i < list_count(lists); i++)
        ok = push_copy(vm, row, list_get(list_get(lists, i).list, index));
    return give_if(vm, ok && vm_check_limit(vm, LIMIT_MEMORY, (double)vm->bytes), result, row);
}

static bool builtin_zip(Vm *vm, const Value *args, Value *result) {
    const List *lists = args[0].list;
    size_t shortest = 0;
    for (size_t i = 0; i < list_count(lists); i++) {
        size_t count = list_count(list_get(lists, i).list);
        if (i == 0 || count < shortest) shortest = count;
    }
    Value zipped, row;
    if (!start_list(vm, shortest, &zipped)) return false;
    bool ok = true;
    for (size_t i = 0; ok && i < shortest; i++) ok = zip_row(vm, lists, i, &row) && list_push(vm, zipped.list, row);
    return give_if(vm, ok, result, zipped);
}

static bool flatten(Vm *vm, Walk *walk, Value item, Value flat) {
    if (item.type != TYPE_LIST) return push_copy(vm, flat, item);
    if (!walk_enter(vm, walk, list_count(item.list))) return false;
    bool ok = true;
    for (size_t i = 0; ok && i < list_count(item.list); i++) ok = flatten(vm, walk, list_get(item.list, i), flat);
    walk_leave(walk);
    return ok;
}

static bool builtin_flatten(Vm *vm, const Value *args, Value *result) {
    Value flat = list_create(vm, 0);
    return give_if(vm, flatten(vm, &(Walk){0}, args[0], flat), result, flat);
}

static const Builtin rows[] = {
#include "runtime/builtins/lists.def"
};
const BuiltinGroup lists_builtins = {"lists", rows, COUNT_OF(rows)};
