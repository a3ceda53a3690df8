// Built-in functions and kinds as values, and the checking of calls against a signature.
#include "runtime/vm/collections.h"
#include "runtime/vm/interpreter.h"

#include <assert.h>
#include <string.h>

static void destroy_native(Vm *vm, Opaque *self) { signature_free(vm, &((Native *)self)->signature); }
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

static Span parameter_span(const Vm *vm, const Native *native, Arguments arguments, size_t index) {
    if (index >= native->signature.count) return vm_span(vm);
    size_t position = arguments_positional_count(arguments);
    if (index < position) return arguments_span(vm, arguments, index);
    const char *name = native->signature.parameters[index].name;
    while (position < arguments.count && strcmp(arguments.parts[position].name, name) != 0) position++;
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
    } else if (admission->class_name) {
        text_format(&text, "%s, not ", admission->class_name);
        value_describe_type(value, &text);
        vm_error_at(vm, span, "`%s` must be a %s", name, text_chars(&text));
    } else {
        vm_type_error(vm, span, name, admission->types, value);
        diag_hint(vm->host.diags, "the function is %s%s", native->row->name, native->row->signature);
    }
    text_free(&text);
    return false;
}

static bool invoke(Vm *vm, const Native *native, Arguments arguments, const Value *args, Value *result) {
    Interpreter *interpreter = vm->interpreter;
    const NativeCall call = {native, arguments}, *outer = interpreter->native_call;
    size_t mark = graph_mark(vm->graph);
    interpreter->native_call = &call;
    bool succeeded = native->row->function(vm, args, result);
    interpreter->native_call = outer;
    return guard_result(vm, succeeded, mark, result);
}

// Adds the arguments that match no parameter to `rest`, a list or a record.
static bool gather_rest(Vm *vm, const Native *native, Arguments arguments, Value rest) {
    const Signature *signature = &native->signature;
    size_t count = signature->count, positional_count = arguments_positional_count(arguments);
    size_t first = signature->gathers_named ? positional_count : count;
    size_t end = signature->gathers_named ? arguments.count : positional_count;
    for (size_t i = first; i < end; i++) {
        const Part *part = signature->gathers_named ? &arguments.parts[i] : NULL;
        if (part && parameter_find(signature->parameters, count, part->name) < count) continue;
        Value value = arguments.values[i];
        if (!admission_allows(&signature->admissions[count], value))
            return refuse_argument(vm, native, count, value, arguments_span(vm, arguments, i));
        if (!part) {
            if (!list_push(vm, rest.list, value_retain(value))) return false;
            continue;
        }
        size_t field_count = record_count(rest.record);
        record_set_chars(vm, rest.record, part->name, value_retain(value));
        if (record_count(rest.record) == field_count)
            return vm_error_at(vm, part->name_span, "`%s` is given twice", part->name);
    }
    return true;
}

static Value fallback_value(Vm *vm, const Admission *admission) {
    if (admission->fallback_input == INPUT_COUNT) return value_retain(admission->fallback);
    size_t mark = graph_mark(vm->graph);
    Value input = value_input(vm, admission->fallback_input, vm_span(vm));
    graph_sweep(vm->graph, mark);
    return input;
}

// Any call. Out of line, so that the usual one does not pay for this one's buffer.
__attribute__((noinline)) static bool match_and_invoke(Vm *vm, const Native *native, Arguments arguments,
                                                       Value *result) {
    const Signature *signature = &native->signature;
    size_t count = signature->count;
    Callee callee = {native->row->name, signature->parameters, count, signature->gathers_positional,
                     signature->gathers_named};
    Value args[MAX_BUILTIN_PARAMETERS];
    if (!arguments_match(vm, &callee, arguments, args)) return false;
    for (size_t i = 0; i < count; i++)
        if (!value_is_unset(&args[i]) && !admission_allows(&signature->admissions[i], args[i]))
            return refuse_argument(vm, native, i, args[i], parameter_span(vm, native, arguments, i));
    for (size_t i = 0; i < count; i++)
        args[i] = value_is_unset(&args[i]) ? fallback_value(vm, &signature->admissions[i]) : value_retain(args[i]);

    bool succeeded = true;
    if (signature->gathers_positional || signature->gathers_named) {
        args[count] = signature->gathers_named ? record_create(vm, arguments.count) : list_create(vm, arguments.count);
        succeeded = gather_rest(vm, native, arguments, args[count++]);
    }
    succeeded = succeeded && invoke(vm, native, arguments, args, result);
    for (size_t i = 0; i < count; i++) value_release(vm, args[i]);
    return succeeded;
}

// Whether the arguments can be passed just as they lie.
static bool fits_exactly(const Signature *signature, Arguments arguments) {
    size_t count = arguments.count;
    if (count != signature->count || signature->gathers_positional || signature->gathers_named) return false;
    for (size_t i = 0; i < count; i++)
        if (!(signature->admissions[i].types >> arguments.values[i].type & 1)) return false;
    return !count || !arguments.parts || !arguments.parts[count - 1].name;
}

bool native_call(Vm *vm, const Native *native, Arguments arguments, Value *result) {
    if (!guard_step(vm)) return false;
    if (fits_exactly(&native->signature, arguments)) return invoke(vm, native, arguments, arguments.values, result);
    return match_and_invoke(vm, native, arguments, result);
}
