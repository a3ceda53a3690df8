// Places the errors of running code, and explains the common ones.
#include "runtime/vm/interpreter.h"

Span vm_span(const Vm *vm) { return frame_site(vm->interpreter->frame).span; }

bool error_add_calls(Vm *vm) {
    Diags *diags = vm->host.diags;
    if (!diags->list.count || array_last(&diags->list).calls.count) return false;
    for (const Frame *frame = vm->interpreter->frame; frame->closure; frame = frame->caller) {
        const Routine *routine = frame->closure->routine;
        Span span = frame_site(frame->caller).span;
        bool is_file = routine == frame->closure->module->program->routines.items[0];
        if (span.start && !is_file) diag_call(diags, span, routine->name ? routine->name : "fn");
    }
    return false;
}

bool vm_error(Vm *vm, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diag_vadd(vm->host.diags, SEVERITY_ERROR, vm_span(vm), format, arguments);
    va_end(arguments);
    return error_add_calls(vm);
}

bool vm_error_at(Vm *vm, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diag_vadd(vm->host.diags, SEVERITY_ERROR, span, format, arguments);
    va_end(arguments);
    return error_add_calls(vm);
}

bool error_about_value(Vm *vm, Span span, const char *format, Value value) {
    Text type = {0};
    value_describe_type(value, &type);
    vm_error_at(vm, span, format, text_chars(&type));
    text_free(&type);
    return false;
}

bool vm_type_error(Vm *vm, Span span, const char *subject, Types wanted, Value found) {
    Text types = {0};
    types_describe(wanted, &types);
    text_add(&types, ", not ");
    value_describe_type(found, &types);
    vm_error_at(vm, span, "`%s` must be %s", subject, text_chars(&types));
    text_free(&types);
    return false;
}

bool vm_signal_error(Vm *vm, Span span, const char *need, Value signal) {
    Inputs inputs = value_inputs(signal);
    // An attribute is named in preference to `time`, because `per_frame` cannot remove it.
    Inputs attributes = inputs & ~READS(TIME);
    Input input = attributes ? (Input)__builtin_ctz(attributes) : INPUT_TIME;
    Diags *diags = vm->host.diags;
    vm_error_at(vm, span, "%s needs a plain value, not a signal of %s", need, input_name(input));
    Span origin = value_origin(signal, input);
    if (origin.start) diag_note(diags, origin, "%s came in here", input_name(input));
    if (attributes) return diag_hint(diags, "give it a value with `at(x, %s: ...)`", input_name(input) + 1);
    return diag_hint(diags, "for structure that changes with time use `per_frame(fn(t) { ... })`, or pick one moment "
                            "with `at(x, 1s)`");
}

bool error_unused_value(Vm *vm, Destination destination, Value value) {
    Span span = vm_span(vm);
    if (destination == DESTINATION_KEYS)
        return error_about_value(vm, span, "the items of `keys` are written `time: value`, and this is %s", value);
    if (destination == DESTINATION_RECORD) {
        error_about_value(vm, span, "the items of a record are written `name: value`, and this is %s", value);
        return value.type == TYPE_NODE &&
               diag_hint(vm->host.diags, "to make a node of this body, put `Group` before it");
    }
    error_about_value(vm, span, "this gives %s, which would be dropped: a block has the value of its last item", value);
    return diag_hint(vm->host.diags, value.type == TYPE_NODE ? "to give several nodes, put them in a `Group { ... }`"
                                                             : "name it with `let`, or make it the last item");
}

bool error_unset_slot(Vm *vm, const Slot *slot) {
    vm_error(vm, "`%s` is used before its `let` has run", slot->name);
    return diag_note(vm->host.diags, slot->span, "it is defined here");
}
