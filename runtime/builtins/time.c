// Time, putting other values in place of a signal's inputs, and what follows time.
#include "runtime/builtins/support.h"
#include "runtime/scene/subtree.h"
#include "runtime/signal/follower.h"
#include "runtime/signal/key_times.h"
#include "runtime/stage/motion_value.h"
#include "runtime/vm/collections.h"

#include <string.h>

static bool builtin_time(Vm *vm, const Value *args, Value *result) {
    (void)args;
    return give(result, value_input(vm, INPUT_TIME, vm_span(vm)));
}

// `at` goes over its value twice: to gather the formulas, and to rebuild it from them once they have been substituted
// together, so that a part that many items share is substituted once.
typedef struct {
    Value replacements[INPUT_COUNT]; // borrowed; those in substitution.inputs are set
    Substitution substitution;
    ARRAY(Scalar) scalars;
    size_t next_scalar;
    Walk walk;
} Rewrite;

static const char *parameter_name(Input input) { return input_name(input) + (input_name(input)[0] == '@'); }

static Type input_type(Input input) { return input == INPUT_FRONT ? TYPE_BOOL : type_of_vector(input_width(input)); }

static bool replace_input(Vm *vm, Rewrite *rewrite, Input input, Value value) {
    Type wanted = input_type(input);
    bool is_grey = input == INPUT_COLOR && value_type(value) == TYPE_NUMBER;
    if (value_type(value) != wanted && !is_grey)
        return vm_type_error(vm, vm_span(vm), parameter_name(input), (Types)1 << wanted, value);
    value_spread(vm, value, input_width(input), rewrite->substitution.values[input]);
    rewrite->substitution.inputs |= (Inputs)1 << input;
    rewrite->replacements[input] = value;
    return true;
}

static bool replace_named_input(Vm *vm, Rewrite *rewrite, const char *name, Value value) {
    for (Input input = 0; input < INPUT_COUNT; input++)
        if (strcmp(name, parameter_name(input)) == 0) return replace_input(vm, rewrite, input, value);
    Suggestion suggestion = {.word = name};
    for (Input input = 0; input < INPUT_COUNT; input++) suggest_offer(&suggestion, parameter_name(input));
    vm_error(vm, "there is no input `%s`", name);
    return suggest_hint(&suggestion, vm->host.diags);
}

static bool gather(Vm *vm, Rewrite *rewrite, Value value) {
    if (value.type == TYPE_SIGNAL) {
        array_reserve(&rewrite->scalars, rewrite->scalars.count + MAX_WIDTH);
        rewrite->scalars.count += (size_t)value_scalars(vm, value, rewrite->scalars.items + rewrite->scalars.count);
    }
    if (!value_is_collection(value)) return true;
    if (!walk_enter(vm, &rewrite->walk, collection_count(value))) return false;
    bool ok = true;
    for (size_t i = 0; ok && i < collection_count(value); i++) ok = gather(vm, rewrite, collection_get(value, i));
    walk_leave(&rewrite->walk);
    return ok;
}

static Value rebuild_signal(Vm *vm, Rewrite *rewrite, Value signal) {
    // Reading the signal and what went into it tells the new signal where each of its inputs came in.
    Scalar unused[MAX_WIDTH];
    int width = value_scalars(vm, signal, unused);
    Inputs replaced = value_inputs(signal) & rewrite->substitution.inputs;
    for (Input input = 0; input < INPUT_COUNT; input++)
        if (replaced >> input & 1) value_scalars(vm, rewrite->replacements[input], unused);
    const Scalar *components = rewrite->scalars.items + rewrite->next_scalar;
    rewrite->next_scalar += (size_t)width;
    return value_from_scalars(vm, value_type(signal), components);
}

static bool retime_node(Vm *vm, const Rewrite *rewrite, Node *node, Value *out) {
    if (rewrite->substitution.inputs != READS(TIME))
        return vm_error(vm, "`at` can give a node another time, but no other input");
    return vm->host.nodes->retime(vm, node, rewrite->replacements[INPUT_TIME], out);
}

static bool rebuild(Vm *vm, Rewrite *rewrite, Value value, Value *out);

static bool rebuild_parts(Vm *vm, Rewrite *rewrite, Value whole, Value *out) {
    size_t count = collection_count(whole);
    Value copy = whole.type == TYPE_LIST ? list_create(vm, count) : record_create(vm, count);
    bool ok = vm_check_limit(vm, LIMIT_MEMORY, (double)vm->bytes);
    for (size_t i = 0; ok && i < count; i++) {
        Value rebuilt;
        if (!rebuild(vm, rewrite, collection_get(whole, i), &rebuilt))
            ok = false;
        else if (whole.type == TYPE_LIST)
            ok = list_push(vm, copy.list, rebuilt);
        else
            record_set(vm, copy.record, record_name(whole.record, i), rebuilt);
    }
    return give_if(vm, ok, out, copy);
}

static bool rebuild(Vm *vm, Rewrite *rewrite, Value value, Value *out) {
    if (value_is_motion(value) && rewrite->substitution.inputs & READS(TIME))
        return motion_retime(vm, value, rewrite->replacements[INPUT_TIME], out);
    switch (value.type) {
    case TYPE_SIGNAL: return give(out, rebuild_signal(vm, rewrite, value));
    case TYPE_NODE: return retime_node(vm, rewrite, value.node, out);
    case TYPE_LIST:
    case TYPE_RECORD: return rebuild_parts(vm, rewrite, value, out);
    default: return give(out, value_retain(value));
    }
}

static bool read_replacements(Vm *vm, Rewrite *rewrite, Value time, const Record *inputs) {
    if (time.type != TYPE_NIL && !replace_input(vm, rewrite, INPUT_TIME, time)) return false;
    for (size_t i = 0; i < record_count(inputs); i++)
        if (!replace_named_input(vm, rewrite, record_name(inputs, i)->chars, record_value(inputs, i))) return false;
    return rewrite->substitution.inputs || vm_error(vm, "`at` needs a time or another input, as in `at(x, 2s)`");
}

static bool builtin_at(Vm *vm, const Value *args, Value *result) {
    if (args[0].type == TYPE_FUNCTION) {
        vm_error_at(vm, vm_argument_span(vm, 0), "`at` cannot reach inside a function");
        return diag_hint(vm->host.diags, "call the function, and give `at` its result");
    }
    Rewrite rewrite = {0};
    bool ok = read_replacements(vm, &rewrite, args[1], args[2].record) && gather(vm, &rewrite, args[0]);
    if (ok && rewrite.scalars.count)
        graph_substitute(vm->graph, &rewrite.substitution, rewrite.scalars.items, rewrite.scalars.count,
                         rewrite.scalars.items);
    ok = ok && rebuild(vm, &rewrite, args[0], result);
    array_free(&rewrite.scalars);
    return ok;
}

static bool check_between(Vm *vm, const Value *args, size_t index, const char *name, double least, double most) {
    double number = args[index].number;
    return (number >= least && number <= most) ||
           vm_error_at(vm, vm_argument_span(vm, index), "`%s` must be between %g and %g, not %.14g", name, least, most,
                       number);
}

static bool builtin_spring(Vm *vm, const Value *args, Value *result) {
    if (!check_between(vm, args, 1, "frequency", 0.001, 10000) || !check_between(vm, args, 2, "damping", 0, 1000))
        return false;
    if (args[0].type != TYPE_SIGNAL) return give(result, value_retain(args[0]));
    Inputs others = value_inputs(args[0]) & ~READS(TIME);
    if (others) {
        vm_error_at(vm, vm_argument_span(vm, 0), "a spring can follow what varies with time, not with %s",
                    input_name((Input)__builtin_ctz(others)));
        return diag_hint(vm->host.diags, "make one spring and vary its time, as in `at(spring(x), time - @pos.x)`");
    }
    Scalar target[MAX_WIDTH], followed[MAX_WIDTH];
    int width = value_scalars(vm, args[0], target);
    size_t depth = s_follow(vm->graph, (Spring){args[1].number, args[2].number}, target, width, followed);
    return vm_check_limit(vm, LIMIT_NESTING, (double)depth) &&
           give(result, value_from_scalars(vm, value_type(args[0]), followed));
}

static bool builtin_per_frame(Vm *vm, const Value *args, Value *result) { return node_per_frame(vm, args[0], result); }

static bool builtin_key_times(Vm *vm, const Value *args, Value *result) {
    Scalar components[MAX_WIDTH];
    KeyTimes times = key_times(vm->graph, components, (size_t)value_scalars(vm, args[0], components));
    Value list = list_create(vm, times.count);
    bool fits = true;
    for (size_t i = 0; fits && i < times.count; i++) fits = list_push(vm, list.list, value_number(times.items[i]));
    array_free(&times);
    if (!fits) value_release(vm, list);
    return fits && give(result, list);
}

static const Builtin rows[] = {
#include "runtime/builtins/time.def"
};
const BuiltinGroup time_builtins = {"time", rows, COUNT_OF(rows)};
