// Matches a call's arguments with the callee's parameters, the same way for scripts and built-ins.
#include "runtime/vm/interpreter.h"

#include <string.h>

size_t parameter_find(const Parameter *parameters, size_t count, const char *name) {
    size_t index = 0;
    while (index < count && strcmp(parameters[index].name, name) != 0) index++;
    return index;
}

Span arguments_span(const Vm *vm, const Arguments *arguments, size_t index) {
    return arguments->caller && index < arguments->count ? arguments_parts(arguments)[index].span : vm_span(vm);
}

// Records "CALLEE problem", and then unless a name is suggested, a hint that lists the parameters.
PRINTF_LIKE(5)
static bool error_in_call(Vm *vm, const Callee *callee, Span span, const char *mistyped, const char *format, ...) {
    Text text = {0};
    text_format(&text, callee->name ? "`%s` " : "this function ", callee->name);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    vm_error_at(vm, span, "%s", text_chars(&text));
    text_free(&text);

    Suggestion suggestion = {.word = mistyped};
    for (size_t i = 0; i < callee->parameter_count; i++) {
        text_format(&text, "%s%s", i ? ", " : "", callee->parameters[i].name);
        if (mistyped) suggest_offer(&suggestion, callee->parameters[i].name);
    }
    if (suggestion.best)
        suggest_hint(&suggestion, vm->host.diags);
    else if (text.length)
        diag_hint(vm->host.diags, "it takes (%s)", text_chars(&text));
    text_free(&text);
    return false;
}

static bool match_named(Vm *vm, const Callee *callee, const Written *part, Value value, Value *matched) {
    size_t index = parameter_find(callee->parameters, callee->parameter_count, part->name);
    if (index == callee->parameter_count)
        return callee->gathers_named ||
               error_in_call(vm, callee, part->name_span, part->name, "has no parameter `%s`", part->name);
    if (!value_is_unset(&matched[index])) return vm_error_at(vm, part->name_span, "`%s` is given twice", part->name);
    matched[index] = value;
    return true;
}

bool arguments_match(Vm *vm, const Callee *callee, const Arguments *arguments, Value *matched) {
    size_t count = callee->parameter_count, positional_count = arguments->positional_count;
    if (positional_count > count && !callee->gathers_positional)
        return error_in_call(vm, callee, arguments_span(vm, arguments, count), NULL, "takes %s%zu argument%s, not %zu",
                             count && !callee->parameters[count - 1].is_required ? "at most " : "", count,
                             count == 1 ? "" : "s", positional_count);
    for (size_t i = 0; i < count; i++) {
        if (i < positional_count)
            value_assign(&matched[i], &arguments->values[i]);
        else
            value_mark_unset(&matched[i]);
    }
    for (size_t i = positional_count; i < arguments->count; i++)
        if (!match_named(vm, callee, &arguments_parts(arguments)[i], arguments->values[i], matched)) return false;
    for (size_t i = positional_count; i < count; i++) {
        const Parameter *parameter = &callee->parameters[i];
        if (parameter->is_required && value_is_unset(&matched[i]))
            return error_in_call(vm, callee, vm_span(vm), NULL, "needs a value for `%s`", parameter->name);
    }
    return true;
}
