// Built-in functions and kinds as values, and the checking of calls against a signature.
#include "runtime/vm/natives.h"

#include "runtime/vm/collections.h"
#include "runtime/vm/object.h"

#include <assert.h>
#include <string.h>

enum { SPARE_REST_CAPACITY = 4 };

static void destroy_native(Vm *vm, Opaque *self) {
    Native *native = (Native *)self;
    signature_free(vm, &native->signature);
    value_release(vm, native->spare_rest);
}

static void describe_native(const Opaque *self, Text *out) {
    text_format(out, "fn %s", ((const Native *)self)->row->name);
}

static void destroy_native_kind(Vm *vm, Opaque *self) { (void)vm, (void)self; }
static void describe_native_kind(const Opaque *self, Text *out) {
    text_format(out, "node %s", ((const NativeKind *)self)->name);
}

const OpaqueClass native_class = {.name = "function", .destroy = destroy_native, .describe = describe_native};
const OpaqueClass native_kind_class = {
    .name = "kind", .destroy = destroy_native_kind, .describe = describe_native_kind};

Value native_create(Vm *vm, const Builtin *row) {
    Native *native = opaque_create(vm, TYPE_FUNCTION, &native_class, sizeof *native);
    native->row = row;
    bool is_well_formed = signature_parse(vm, row->signature, &native->signature);
    assert(is_well_formed);
    (void)is_well_formed;
    return value_of(&native->opaque.object);
}

Value native_kind_create(Vm *vm, const Kind *kind) {
    NativeKind *native = opaque_create(vm, TYPE_KIND, &native_kind_class, sizeof *native);
    native->kind = kind;
    native->name = vm->host.nodes->kind_name(kind);
    return value_of(&native->opaque.object);
}

static Span parameter_span(const Vm *vm, const Native *native, const Arguments *arguments, size_t index) {
    if (index >= native->signature.count) return vm_span(vm);
    size_t position = arguments->positional_count;
    if (index < position) return arguments_span(vm, arguments, index);
    const char *name = native->signature.parameters[index].name;
    while (position < arguments->count && strcmp(arguments_parts(arguments)[position].name, name) != 0) position++;
    return arguments_span(vm, arguments, position);
}

Span vm_argument_span(const Vm *vm, size_t index) {
    const NativeCall *call = vm->interpreter->native_call;
    return call ? parameter_span(vm, call->native, call->arguments, index) : vm_span(vm);
}

static bool refuse_argument(Vm *vm, const Native *native, size_t index, Value value, Span span) {
    const Admission *admission = &native->signature.admissions[index];
    const char *name = native->signature.parameters[index].name;
    Text text = {0};
    if (value.type == TYPE_SIGNAL && (admission->types >> value_type(value) & 1)) {
        text_format(&text, "`%s` of `%s`", name, native->row->name);
        vm_signal_error(vm, span, text_chars(&text), value);
    } else if (admission->class_name && !admission->types) {
        text_format(&text, "%s%s, not ", type_article(admission->class_name), admission->class_name);
        value_describe_type(value, &text);
        vm_error_at(vm, span, "`%s` must be %s", name, text_chars(&text));
    } else {
        vm_type_error(vm, span, name, admission->types, value);
        diag_hint(vm->host.diags, "the function is %s%s", native->row->name, native->row->signature);
    }
    text_free(&text);
    return false;
}

static bool check_rest(Vm *vm, const Native *native, const Arguments *arguments, size_t position) {
    size_t index = native->signature.count;
    const Value *value = &arguments->values[position];
    return admission_allows(&native->signature.admissions[index], value) ||
           refuse_argument(vm, native, index, *value, arguments_span(vm, arguments, position));
}

static bool gather_positional(Vm *vm, Native *native, const Arguments *arguments, Value *rest) {
    *rest = native->spare_rest.type == TYPE_LIST ? native->spare_rest : list_create(vm, SPARE_REST_CAPACITY);
    native->spare_rest.type = TYPE_NIL;
    for (size_t i = native->signature.count; i < arguments->positional_count; i++)
        if (!check_rest(vm, native, arguments, i) || !list_push(vm, rest->list, value_retain(arguments->values[i])))
            return false;
    return true;
}

static bool gather_named(Vm *vm, const Native *native, const Arguments *arguments, Value *rest) {
    const Signature *signature = &native->signature;
    *rest = record_create(vm, arguments->count - arguments->positional_count);
    for (size_t i = arguments->positional_count; i < arguments->count; i++) {
        const Written *part = &arguments_parts(arguments)[i];
        if (parameter_find(signature->parameters, signature->count, part->name) < signature->count) continue;
        if (!check_rest(vm, native, arguments, i)) return false;
        size_t field_count = record_count(rest->record);
        record_set_chars(vm, rest->record, part->name, value_retain(arguments->values[i]));
        if (record_count(rest->record) == field_count)
            return vm_error_at(vm, part->name_span, "`%s` is given twice", part->name);
    }
    return true;
}

// A small list that the built-in did not keep is emptied for the next call, so `min` and `max` allocate nothing.
static void release_rest(Vm *vm, Native *native, const Value *rest) {
    if (rest->type != TYPE_LIST || rest->object->references > 1 || rest->list->capacity > SPARE_REST_CAPACITY ||
        native->spare_rest.type == TYPE_LIST) {
        value_release(vm, *rest);
        return;
    }
    while (rest->list->count) register_vacate(vm, &rest->list->items[--rest->list->count]);
    native->spare_rest = *rest;
}

static bool gather_and_invoke(Vm *vm, Native *native, const Arguments *arguments, Value *args, Value *result) {
    const Signature *signature = &native->signature;
    if (!native_gathers(native)) return native_invoke(vm, native, arguments, args, result);
    Value *rest = &args[signature->count];
    bool succeeded = signature->gathers_named ? gather_named(vm, native, arguments, rest)
                                              : gather_positional(vm, native, arguments, rest);
    succeeded = succeeded && native_invoke(vm, native, arguments, args, result);
    release_rest(vm, native, rest);
    return succeeded;
}

static Value fallback_input(Vm *vm, Input input) {
    size_t mark = graph_mark(vm->graph);
    Value signal = value_input(vm, input, vm_span(vm));
    graph_sweep(vm->graph, mark);
    return signal;
}

// For arguments that fit exactly, and so leave nothing to gather.
__attribute__((noinline)) static bool invoke_with_empty_rest(Vm *vm, Native *native, const Arguments *arguments,
                                                             Value *args, Value *result) {
    for (size_t i = 0; i < arguments->count; i++) value_assign(&args[i], &arguments->values[i]);
    return gather_and_invoke(vm, native, arguments, args, result);
}

// Any call. Out of line, to keep the usual ones short.
__attribute__((noinline)) static bool match_and_invoke(Vm *vm, Native *native, const Arguments *arguments, Value *args,
                                                       Value *result) {
    const Signature *signature = &native->signature;
    size_t count = signature->count;
    Callee callee = {native->row->name, signature->parameters, count, signature->gathers_positional,
                     signature->gathers_named};
    if (!arguments_match(vm, &callee, arguments, args)) return false;
    unsigned inputs = 0; // a bit for each parameter that falls back on an input; the other values are borrowed
    for (size_t i = 0; i < count; i++) {
        const Admission *admission = &signature->admissions[i];
        if (value_is_unset(&args[i])) {
            args[i] = admission->fallback;
            inputs |= (unsigned)(admission->fallback_input != INPUT_COUNT) << i;
        } else if (!admission_allows(admission, &args[i])) {
            return refuse_argument(vm, native, i, args[i], parameter_span(vm, native, arguments, i));
        }
    }
    for (size_t i = 0; inputs >> i; i++)
        if (inputs >> i & 1) args[i] = fallback_input(vm, signature->admissions[i].fallback_input);
    bool succeeded = gather_and_invoke(vm, native, arguments, args, result);
    for (size_t i = 0; inputs >> i; i++)
        if (inputs >> i & 1) value_release(vm, args[i]);
    return succeeded;
}

// Fills `args` for a call that is right, names nothing, and leaves out only what has a constant to fall back on.
static bool complete_positional(const Native *native, const Arguments *arguments, Value *args) {
    const Signature *signature = &native->signature;
    size_t given = arguments->count;
    if (given != arguments->positional_count || given >= signature->count || native_gathers(native)) return false;
    for (size_t i = 0; i < given; i++) {
        if (!admission_allows(&signature->admissions[i], &arguments->values[i])) return false;
        value_assign(&args[i], &arguments->values[i]);
    }
    for (size_t i = given; i < signature->count; i++) {
        if (signature->parameters[i].is_required || signature->admissions[i].fallback_input != INPUT_COUNT)
            return false;
        args[i] = signature->admissions[i].fallback;
    }
    return true;
}

bool native_call(Vm *vm, Native *native, const Arguments *arguments, Value *result) {
    if (!guard_step(vm)) return false;
    Value args[MAX_BUILTIN_PARAMETERS];
    if (complete_positional(native, arguments, args)) return native_invoke(vm, native, arguments, args, result);
    if (arguments->positional_count != arguments->count || !native_fits(native, arguments->values, arguments->count))
        return match_and_invoke(vm, native, arguments, args, result);
    if (native_gathers(native)) return invoke_with_empty_rest(vm, native, arguments, args, result);
    return native_invoke(vm, native, arguments, arguments->values, result);
}
