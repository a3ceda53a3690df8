#include "runtime/scene/validate.h"

#include "runtime/scene/property.h"
#include "runtime/vm/collections.h"
#include "runtime/vm/vm.h"

#include <float.h>
#include <stdio.h>
#include <string.h>

#define WHOLE_VALUE SIZE_MAX

// The value under test: a property, or one item of it.
typedef struct {
    const PropertySpec *spec;
    size_t item;
    Span span;
    char name[80];
} Subject;

static const char *subject_name(Subject *subject) {
    if (subject->item == WHOLE_VALUE) return subject->spec->name;
    snprintf(subject->name, sizeof subject->name, "%s[%zu]", subject->spec->name, subject->item);
    return subject->name;
}

static void list_inputs(Inputs inputs, Text *out) {
    for (Input input = 0; input < INPUT_COUNT; input++) {
        if (!(inputs >> input & 1)) continue;
        text_format(out, "%s%s", !out->length ? "" : inputs >> input >> 1 ? ", " : " and ", input_name(input));
    }
}

static bool check_inputs(Vm *vm, Subject *subject, Value value) {
    Inputs allowed = subject->spec->inputs, others = value_inputs(value) & ~allowed;
    if (!others) return true;
    Input input = (Input)__builtin_ctz(others);
    Text names = {0};
    list_inputs(allowed, &names);
    if (allowed)
        vm_error_at(vm, subject->span, "`%s` can vary with %s, not with %s", subject_name(subject), names.chars,
                    input_name(input));
    else
        vm_error_at(vm, subject->span, "`%s` cannot vary, but this reads %s", subject_name(subject), input_name(input));
    text_free(&names);
    Span origin = value_origin(value, input);
    if (origin.start && (origin.start < subject->span.start || origin.start >= subject->span.end))
        diag_note(vm->host.diags, origin, "%s came in here", input_name(input));
    return false;
}

static inline bool admits(const PropertySpec *spec, double number) {
    return isfinite(number) && (!spec->is_whole || number == floor(number)) &&
           (spec->least == spec->most || (number >= spec->least && number <= spec->most));
}

static bool check_number(Vm *vm, Subject *subject, double number) {
    const PropertySpec *spec = subject->spec;
    if (admits(spec, number)) return true;
    if (!isfinite(number)) {
        vm_error_at(vm, subject->span, "`%s` is %s", subject_name(subject), isnan(number) ? "NaN" : "infinite");
        return diag_hint(vm->host.diags, "look for a division by zero, or the root or logarithm of a negative number");
    }
    if (spec->is_whole && number != floor(number))
        return vm_error_at(vm, subject->span, "`%s` must be a whole number, not %.14g", subject_name(subject), number);
    if (spec->most == DBL_MAX)
        return vm_error_at(vm, subject->span, "`%s` must be at least %.14g, not %.14g", subject_name(subject),
                           spec->least, number);
    return vm_error_at(vm, subject->span, "`%s` must be between %.14g and %.14g, not %.14g", subject_name(subject),
                       spec->least, spec->most, number);
}

static bool check_choice(Vm *vm, const Subject *subject, const String *word) {
    const char *const *choices = subject->spec->choices;
    for (size_t i = 0; choices[i]; i++)
        if (strcmp(choices[i], word->chars) == 0) return true;
    Text list = {0};
    for (size_t i = 0; choices[i]; i++)
        text_format(&list, "%s\"%s\"", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    vm_error_at(vm, subject->span, "`%s` must be %s, not \"%.80s\"", subject->spec->name, list.chars, word->chars);
    text_free(&list);
    return false;
}

static bool check_node_kind(Vm *vm, Subject *subject, const Node *node) {
    KindId wanted = subject->spec->node_kind;
    if (wanted == KIND_Group ? node->kind->is_placed : node->kind->id == wanted) return true;
    if (wanted == KIND_Reach && node->kind->id == KIND_Aim) return true;
    const char *name = wanted == KIND_Group ? "shape" : wanted == KIND_Reach ? "Reach or an Aim" : kinds[wanted].name;
    return vm_error_at(vm, subject->span, "`%s` must be a %s, not a %s", subject_name(subject), name,
                       node_kind_name(node));
}

static bool check_value(Vm *vm, Subject *subject, Types types, Value value) {
    if (!(types >> value_type(value) & 1)) return vm_type_error(vm, subject->span, subject_name(subject), types, value);
    if (value.type == TYPE_NODE) return check_node_kind(vm, subject, value.node);
    if (value.type == TYPE_STRING) return !subject->spec->choices || check_choice(vm, subject, value.string);
    if (value.type == TYPE_SIGNAL && !check_inputs(vm, subject, value)) return false;
    Scalar parts[MAX_WIDTH];
    int width = value_scalars(vm, value, parts);
    for (int i = 0; i < width; i++)
        if (scalar_is_plain(parts[i]) && !check_number(vm, subject, parts[i].number)) return false;
    return true;
}

// Settles the commonest case, a number or a vector that is right, without preparing for a message.
static bool is_plainly_valid(const PropertySpec *spec, const Value *value) {
    if (!(spec->types >> value->type & 1)) return false;
    if (value->type == TYPE_NUMBER) return admits(spec, value->number);
    return value->type == TYPE_VEC3 && admits(spec, value->vector[0]) && admits(spec, value->vector[1]) &&
           admits(spec, value->vector[2]);
}

bool validate_property(Vm *vm, PropertyId id, Value value, Span span) {
    if (is_plainly_valid(&property_specs[id], &value)) return true;
    Subject subject;
    subject.spec = &property_specs[id];
    subject.item = WHOLE_VALUE;
    subject.span = span;
    if (!check_value(vm, &subject, subject.spec->types, value)) return false;
    if (value.type != TYPE_LIST) return true;
    size_t count = list_count(value.list);
    if (!vm_check_limit(vm, LIMIT_LIST, (double)count)) return false;
    for (subject.item = 0; subject.item < count; subject.item++)
        if (!check_value(vm, &subject, subject.spec->item_types, list_get(value.list, subject.item))) return false;
    return true;
}
