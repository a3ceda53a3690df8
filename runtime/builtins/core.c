// Printing, checking and inspecting values, and repeating a function.
#include "runtime/builtins/support.h"
#include "runtime/builtins/text.h"
#include "runtime/vm/collections.h"
#include "runtime/vm/fold.h"
#include "runtime/vm/lsystem.h"
#include "runtime/vm/operators.h"

#include <string.h>

enum { LONGEST_MESSAGE = 2000 };

// Both sides of a signal condition run, whichever is chosen later, so neither may have an effect.
static bool check_unconditional(Vm *vm, const char *name) {
    Span condition;
    if (!vm_under_signal(vm, &condition)) return true;
    vm_error_at(vm, condition, "`%s` cannot depend on a condition that is a signal", name);
    diag_note(vm->host.diags, vm_span(vm), "`%s` is called here", name);
    return diag_hint(vm->host.diags, "both sides of such a condition run once; move `%s` out of it", name);
}

static bool builtin_print(Vm *vm, const Value *args, Value *result) {
    Text line = {0};
    bool ok = check_unconditional(vm, "print");
    for (size_t i = 0; ok && i < list_count(args[0].list); i++) {
        if (i) text_add(&line, " ");
        ok = write_value(vm, list_get(args[0].list, i), &line);
    }
    if (ok) vm->host.print(vm->host.context, text_chars(&line), line.length);
    text_free(&line);
    return ok && give(result, value_nil());
}

static bool builtin_assert(Vm *vm, const Value *args, Value *result) {
    if (!check_unconditional(vm, "assert")) return false;
    if (args[0].boolean) return give(result, value_nil());
    if (args[1].type == TYPE_NIL) return vm_error(vm, "assertion failed");
    Text message = {0};
    value_print(vm, args[1], LONGEST_MESSAGE, &message);
    vm_error(vm, "assertion failed: %s", text_chars(&message));
    text_free(&message);
    return false;
}

typedef struct {
    Walk walk;
    Scalar tolerance, is_near;
} Comparison;

static bool compare(Vm *vm, Comparison *comparison, Value a, Value b);

static bool compare_lists(Vm *vm, Comparison *comparison, const List *a, const List *b) {
    if (list_count(a) != list_count(b)) {
        comparison->is_near = scalar(false);
        return true;
    }
    if (!walk_enter(vm, &comparison->walk, list_count(a))) return false;
    bool ok = true;
    for (size_t i = 0; ok && i < list_count(a); i++) ok = compare(vm, comparison, list_get(a, i), list_get(b, i));
    walk_leave(&comparison->walk);
    return ok;
}

static bool compare(Vm *vm, Comparison *comparison, Value a, Value b) {
    if (value_type(a) != value_type(b)) return mismatch_error(vm, a, b);
    if (a.type == TYPE_LIST) return compare_lists(vm, comparison, a.list, b.list);
    Scalar x[MAX_WIDTH], y[MAX_WIDTH];
    int width = value_scalars(vm, a, x);
    if (!width)
        return argument_error(vm, 0, "a", IS(NUMBER) | IS(VEC2) | IS(VEC3) | IS(QUAT) | IS(TRANSFORM) | IS(LIST), a);
    value_scalars(vm, b, y);
    Graph *g = vm->graph;
    for (int i = 0; i < width; i++) {
        Scalar is_near = s_less_equal(g, s_abs(g, s_sub(g, x[i], y[i])), comparison->tolerance);
        comparison->is_near = s_and(g, comparison->is_near, is_near);
    }
    return true;
}

static bool builtin_near(Vm *vm, const Value *args, Value *result) {
    Comparison comparison = {.tolerance = read_scalar(vm, &args[2]), .is_near = scalar(true)};
    return compare(vm, &comparison, args[0], args[1]) &&
           give(result, value_from_scalars(vm, TYPE_BOOL, &comparison.is_near));
}

static bool builtin_type(Vm *vm, const Value *args, Value *result) {
    const char *name = args[0].type == TYPE_OPAQUE ? args[0].opaque->class->name : type_name(value_type(args[0]));
    return give(result, value_string(vm, name, strlen(name)));
}

static bool builtin_is_signal(Vm *vm, const Value *args, Value *result) {
    (void)vm;
    return give(result, value_bool(args[0].type == TYPE_SIGNAL));
}

static bool builtin_len(Vm *vm, const Value *args, Value *result) {
    (void)vm;
    if (value_is_word(args[0])) return give(result, value_number((double)word_modules(args[0])->module_count));
    size_t count = args[0].type == TYPE_LIST     ? list_count(args[0].list)
                   : args[0].type == TYPE_RECORD ? record_count(args[0].record)
                                                 : count_characters(args[0].string->chars, args[0].string->length);
    return give(result, value_number((double)count));
}

static bool builtin_fields(Vm *vm, const Value *args, Value *result) {
    const Record *record = args[0].record;
    Value names = list_create(vm, record_count(record));
    bool ok = true;
    for (size_t i = 0; ok && i < record_count(record); i++)
        ok = list_push(vm, names.list, value_retain(value_of(&record_name(record, i)->object)));
    return give_if(vm, ok, result, names);
}

static bool list_has(Vm *vm, const List *list, Value item, Value *result) {
    if (!vm_check_limit(vm, LIMIT_STEPS, (double)list_count(list))) return false;
    Scalar found = scalar(false);
    for (size_t i = 0; i < list_count(list) && found.number != 1; i++) {
        Value is_equal;
        if (!value_binary(vm, OPERATOR_EQUAL, list_get(list, i), item, &is_equal)) return false;
        found = s_or(vm->graph, found, read_scalar(vm, &is_equal));
        value_release(vm, is_equal);
    }
    return give(result, value_from_scalars(vm, TYPE_BOOL, &found));
}

static bool builtin_has(Vm *vm, const Value *args, Value *result) {
    if (args[0].type == TYPE_LIST) return list_has(vm, args[0].list, args[1], result);
    if (args[1].type != TYPE_STRING) return argument_error(vm, 1, "part", IS(STRING), args[1]);
    const String *part = args[1].string;
    if (args[0].type == TYPE_RECORD) return give(result, value_bool(record_find(args[0].record, part) != NULL));
    return give(result, value_bool(strstr(args[0].string->chars, part->chars) != NULL));
}

static bool builtin_iterate(Vm *vm, const Value *args, Value *result) {
    size_t count;
    if (!read_count(vm, args, 0, "n", LIMIT_STEPS, &count)) return false;
    return vm_fold(vm, args[2], args[1], NULL, count, result);
}

static bool builtin_orbit(Vm *vm, const Value *args, Value *result) {
    size_t count;
    if (!read_count(vm, args, 0, "n", LIMIT_LIST, &count) || !list_check_size(vm, (double)count)) return false;
    Value orbit = list_create(vm, count), f = args[2];
    bool ok = !count || list_push(vm, orbit.list, value_retain(args[1]));
    for (size_t i = 1; ok && i < count; i++) {
        Value last = list_get(orbit.list, i - 1), next;
        ok = vm_call(vm, f, &last, 1, &next) && list_push(vm, orbit.list, next);
    }
    return give_if(vm, ok, result, orbit);
}

static const Builtin rows[] = {
#include "runtime/builtins/core.def"
};
const BuiltinGroup core_builtins = {"core", rows, COUNT_OF(rows)};
