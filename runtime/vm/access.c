// Fields and indexes.
#include "runtime/signal/algebra.h"
#include "runtime/signal/wide.h"
#include "runtime/vm/collections.h"
#include "runtime/vm/operators.h"
#include "runtime/vm/vm.h"

#include <string.h>

enum { MOST_NAMES_SHOWN = 8 };

static bool no_field(Vm *vm, Value a, const String *name) {
    return vm_error(vm, "%s has no field `%.80s`", described(a).text, name->chars);
}

// Picks the components that a name such as "xz" spells, given a letter for each. False if it spells none.
static bool swizzle(Vm *vm, Value a, const char *letters, const String *name, Value *out) {
    Scalar components[MAX_WIDTH], picked[3];
    size_t width = (size_t)value_scalars(vm, a, components);
    if (name->length < 1 || name->length > COUNT_OF(picked)) return false;
    for (size_t i = 0; i < name->length; i++) {
        const char *letter = memchr(letters, name->chars[i], width);
        if (!letter) return false;
        picked[i] = components[letter - letters];
    }
    *out = value_from_scalars(vm, type_of_vector((int)name->length), picked);
    return true;
}

static bool vector_field(Vm *vm, Value a, const String *name, Value *out) {
    if (swizzle(vm, a, "xyz", name, out) || swizzle(vm, a, "rgb", name, out)) return true;
    no_field(vm, a, name);
    return diag_hint(vm->host.diags, "it has %s, and up to three of them together, such as `yx`",
                     value_type(a) == TYPE_VEC2 ? "`x` and `y`" : "`x`, `y` and `z`, or `r`, `g` and `b`");
}

static bool quat_field(Vm *vm, Value a, const String *name, Value *out) {
    if (swizzle(vm, a, "wxyz", name, out)) return true;
    no_field(vm, a, name);
    return diag_hint(vm->host.diags, "it has `w`, `x`, `y` and `z`");
}

static bool transform_field(Vm *vm, Value a, const String *name, Value *out) {
    bool is_translate = strcmp(name->chars, "translate") == 0, is_rotate = strcmp(name->chars, "rotate") == 0;
    if (!is_translate && !is_rotate && strcmp(name->chars, "scale") != 0) {
        no_field(vm, a, name);
        return diag_hint(vm->host.diags, "it has `translate`, `rotate` and `scale`");
    }
    Scalar components[MAX_WIDTH];
    value_scalars(vm, a, components);
    SAffine m = saffine_load(components);
    if (is_rotate)
        squat_store(saffine_rotation(vm->graph, &m), components);
    else
        svec3_store(is_translate ? m.origin : saffine_scale(vm->graph, &m), components);
    *out = value_from_scalars(vm, is_rotate ? TYPE_QUAT : TYPE_VEC3, components);
    return true;
}

static bool hint_at_fields(Vm *vm, const Record *record, const String *name) {
    size_t count = record_count(record);
    Suggestion suggestion = {.word = name->chars};
    for (size_t i = 0; i < count; i++) suggest_offer(&suggestion, record_name(record, i)->chars);
    if (suggestion.best) return suggest_hint(&suggestion, vm->host.diags);
    Text names = {0};
    for (size_t i = 0; i < count && i < MOST_NAMES_SHOWN; i++)
        text_format(&names, "%s`%.80s`", i ? ", " : "", record_name(record, i)->chars);
    if (count > MOST_NAMES_SHOWN) text_format(&names, " and %zu more", count - MOST_NAMES_SHOWN);
    diag_hint(vm->host.diags, "it has %s", count ? text_chars(&names) : "no fields");
    text_free(&names);
    return false;
}

static bool record_field(Vm *vm, const Record *record, const String *name, Value *out) {
    const Value *found = record_find(record, name);
    if (!found) {
        vm_error(vm, "this record has no field `%.80s`", name->chars);
        return hint_at_fields(vm, record, name);
    }
    *out = value_retain(*found);
    return true;
}

bool value_field(Vm *vm, Value a, const String *name, Value *out) {
    switch (value_type(a)) {
    case TYPE_VEC2:
    case TYPE_VEC3: return vector_field(vm, a, name, out);
    case TYPE_QUAT: return quat_field(vm, a, name, out);
    case TYPE_TRANSFORM: return transform_field(vm, a, name, out);
    case TYPE_RECORD: return record_field(vm, a.record, name, out);
    case TYPE_NODE: return vm->host.nodes->field(vm, a.node, name, out);
    case TYPE_STRING:
    case TYPE_LIST: no_field(vm, a, name); return diag_hint(vm->host.diags, "`len(x)` gives its length");
    case TYPE_FUNCTION:
    case TYPE_KIND:
    case TYPE_OPAQUE:
        return a.opaque->class->field ? a.opaque->class->field(vm, a.opaque, name, out) : no_field(vm, a, name);
    default: return no_field(vm, a, name);
    }
}

// Where a plain index points among the `count` parts of `a`, counting back from the end if it is negative.
static bool resolve_index(Vm *vm, Value a, size_t count, double index, size_t *position) {
    if (isnan(index)) return vm_error(vm, "an index must be a whole number, not nan");
    if (index != floor(index)) {
        vm_error(vm, "an index must be a whole number, not %.16g", index);
        return diag_hint(vm->host.diags, "`floor` and `round` give one");
    }
    double from_start = index < 0 ? index + (double)count : index;
    if (from_start < 0 || from_start >= (double)count) {
        vm_error(vm, "index %.14g is out of range for %s of %zu %s%s", index + 0, described(a).text, count,
                 a.type == TYPE_LIST ? "item" : "component", count == 1 ? "" : "s");
        return count && diag_hint(vm->host.diags, "the first is at 0, and the last at %zu or -1", count - 1);
    }
    *position = (size_t)from_start;
    return true;
}

static bool index_vector(Vm *vm, Value a, Value index, Value *out) {
    Scalar components[MAX_WIDTH], at, picked;
    size_t width = (size_t)value_scalars(vm, a, components), position = 0;
    if (index.type == TYPE_SIGNAL) {
        value_scalars(vm, index, &at);
        s_lookup(vm->graph, components, width, 1, at, &picked);
    } else {
        if (!resolve_index(vm, a, width, index.number, &position)) return false;
        picked = components[position];
    }
    *out = value_from_scalars(vm, TYPE_NUMBER, &picked);
    return true;
}

// A range needs no table.
static Value index_range_by_signal(Vm *vm, const List *range, Value index) {
    Graph *graph = vm->graph;
    Scalar at;
    value_scalars(vm, index, &at);
    Scalar below_end = s_min(graph, s_floor(graph, at), scalar((double)list_count(range) - 1));
    Scalar position = s_select(graph, s_less(graph, scalar(0), at), below_end, scalar(0));
    Scalar item = s_add(graph, scalar(range->start), s_mul(graph, scalar(range->step), position));
    return value_from_scalars(vm, TYPE_NUMBER, &item);
}

static bool check_table(Vm *vm, const List *list, Value index) {
    Value first = list_get(list, 0);
    if (!type_width(value_type(first))) {
        vm_signal_error(vm, vm_span(vm), "an index into this list", index);
        return diag_note(vm->host.diags, vm_span(vm),
                         "a signal can index a list of numbers, vectors or quats, and this one holds %s",
                         described(first).text);
    }
    for (size_t i = 1; i < list_count(list); i++)
        if (value_type(list_get(list, i)) != value_type(first))
            return vm_error(vm, "a list that a signal indexes must hold one type, but item 0 is %s and item %zu is %s",
                            described(first).text, i, described(list_get(list, i)).text);
    double cells = (double)list_count(list) * type_width(value_type(first));
    return vm_check_limit(vm, LIMIT_MEMORY, (double)vm->bytes + cells * sizeof(Scalar));
}

static bool index_list_by_signal(Vm *vm, const List *list, Value index, Value *out) {
    size_t count = list_count(list);
    if (!count) return vm_error(vm, "cannot index an empty list");
    if (list_is_range(list)) {
        *out = index_range_by_signal(vm, list, index);
        return true;
    }
    if (!check_table(vm, list, index)) return false;
    Type type = value_type(list_get(list, 0));
    size_t width = (size_t)type_width(type);
    Scalar *cells = mem_alloc(count, width * sizeof *cells), at, row[MAX_WIDTH];
    for (size_t i = 0; i < count; i++) value_scalars(vm, list_get(list, i), cells + i * width);
    value_scalars(vm, index, &at);
    s_lookup(vm->graph, cells, count, (int)width, at, row);
    free(cells);
    *out = value_from_scalars(vm, type, row);
    return true;
}

static bool index_list(Vm *vm, Value a, Value index, Value *out) {
    if (index.type == TYPE_SIGNAL) return index_list_by_signal(vm, a.list, index, out);
    size_t position = 0;
    if (!resolve_index(vm, a, list_count(a.list), index.number, &position)) return false;
    *out = value_retain(list_get(a.list, position));
    return true;
}

bool value_index(Vm *vm, Value a, Value index, Value *out) {
    Type type = value_type(a), wanted = type == TYPE_RECORD ? TYPE_STRING : TYPE_NUMBER;
    if (!value_is_collection(a) && type != TYPE_VEC2 && type != TYPE_VEC3)
        return vm_error(vm, "cannot index %s", described(a).text);
    if (value_type(index) != wanted)
        return vm_error(vm, "the index of %s must be a %s, not %s", described(a).text, type_name(wanted),
                        described(index).text);
    if (type == TYPE_RECORD) return record_field(vm, a.record, index.string, out);
    return type == TYPE_LIST ? index_list(vm, a, index, out) : index_vector(vm, a, index, out);
}
