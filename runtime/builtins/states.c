#include "runtime/builtins/states.h"

#include "runtime/builtins/support.h"
#include "runtime/vm/collections.h"

// The way from a state down to one of its parts.
typedef struct Trail {
    const struct Trail *outer;
    Value collection;
    size_t index;
} Trail;

static void trail_print(const Trail *trail, Text *out) {
    if (!trail) {
        text_add(out, "state");
        return;
    }
    trail_print(trail->outer, out);
    if (trail->collection.type == TYPE_LIST)
        text_format(out, "[%zu]", trail->index);
    else
        text_format(out, ".%s", record_name(trail->collection.record, trail->index)->chars);
}

static int read_leaf(Vm *vm, Value value, double *out) {
    Scalar parts[MAX_WIDTH];
    int width = read_scalars(vm, &value, parts);
    for (int i = 0; i < width; i++) out[i] = parts[i].number;
    return width;
}

static bool refuse_part(Vm *vm, Value part, const Trail *trail, Span span) {
    Text name = {0};
    trail_print(trail, &name);
    bool is_signal = part.type == TYPE_SIGNAL;
    vm_error_at(vm, span, "`%s` of this simulation %s", text_chars(&name),
                is_signal ? "must be a plain value, not a signal" : "is not a number (NaN)");
    text_free(&name);
    return diag_hint(vm->host.diags, is_signal ? "in the step, read a signal with `at(x, t)`"
                                               : "look for 0 / 0, or raise `rate` if the numbers grow without bound");
}

static bool check_part(Vm *vm, Value part, const Trail *trail, Span span, Walk *walk) {
    if (part.type == TYPE_SIGNAL) return refuse_part(vm, part, trail, span);
    if (!value_is_collection(part)) {
        double leaf[MAX_WIDTH];
        for (int i = 0, width = read_leaf(vm, part, leaf); i < width; i++)
            if (isnan(leaf[i])) return refuse_part(vm, part, trail, span);
        return true;
    }
    if (!walk_enter(vm, walk, collection_count(part))) return false;
    for (size_t i = 0; i < collection_count(part); i++)
        if (!check_part(vm, collection_get(part, i), &(Trail){trail, part, i}, span, walk)) return false;
    walk_leave(walk);
    return true;
}

bool state_check(Vm *vm, Value state, Span span, size_t *weight) {
    Walk walk = {0};
    bool ok = check_part(vm, state, NULL, span, &walk);
    *weight = walk.items + 1;
    return ok;
}

// Lua has one empty table for both an empty list and an empty record.
static bool have_same_items(Value a, Value b) {
    if (!value_is_collection(b) || collection_count(a) != collection_count(b)) return false;
    if (a.type != b.type) return collection_count(a) == 0;
    for (size_t i = 0; a.type == TYPE_RECORD && i < record_count(a.record); i++)
        if (!record_find(b.record, record_name(a.record, i))) return false;
    return true;
}

// Without looking inside their items.
static bool are_alike(Value a, Value b) {
    if (value_is_collection(a)) return have_same_items(a, b);
    if (a.type != b.type) return false;
    if (a.type == TYPE_STRING) return string_equal(a.string, b.string);
    return a.type < TYPE_STRING || a.object == b.object;
}

// The item of `b` that matches an item of `a`.
static Value counterpart(Value a, Value b, size_t index) {
    return a.type == TYPE_LIST ? list_get(b.list, index) : *record_find(b.record, record_name(a.record, index));
}

static void describe_shape(Vm *vm, Value part, Text *out) {
    if (part.type == TYPE_LIST) {
        text_format(out, "a list of %zu", list_count(part.list));
    } else if (part.type == TYPE_RECORD) {
        text_add(out, "a record {");
        for (size_t i = 0; i < record_count(part.record); i++)
            text_format(out, "%s %s", i ? "," : "", record_name(part.record, i)->chars);
        text_add(out, " }");
    } else if (part.type == TYPE_STRING) {
        text_add(out, "\"");
        value_print(vm, part, out->length + 40, out);
        text_add(out, "\"");
    } else {
        value_describe_type(part, out);
    }
}

static bool refuse_change(Vm *vm, Value model, Value part, const Trail *trail, Span span) {
    Text change = {0};
    trail_print(trail, &change);
    text_add(&change, "` changes from ");
    describe_shape(vm, model, &change);
    text_add(&change, " to ");
    describe_shape(vm, part, &change);
    vm_error_at(vm, span, "`%s, which a signal cannot follow", text_chars(&change));
    text_free(&change);
    return diag_hint(vm->host.diags, "ask for the state at a plain time, inside `per_frame(fn(t) { ... })`");
}

static bool flatten_part(Vm *vm, Value model, Value part, const Trail *trail, Span span, Components *out) {
    if (!are_alike(model, part)) return refuse_change(vm, model, part, trail, span);
    if (!value_is_collection(model)) {
        double leaf[MAX_WIDTH];
        for (int i = 0, width = read_leaf(vm, part, leaf); i < width; i++) array_push(out, leaf[i]);
        return true;
    }
    for (size_t i = 0; i < collection_count(model); i++)
        if (!flatten_part(vm, collection_get(model, i), counterpart(model, part, i), &(Trail){trail, model, i}, span,
                          out))
            return false;
    return true;
}

bool state_flatten(Vm *vm, Value model, Value state, Span span, Components *out) {
    return flatten_part(vm, model, state, NULL, span, out);
}

static double quat_size(const double *q) { return hypot(hypot(q[0], q[1]), hypot(q[2], q[3])); }

static void blend_quat(double *q, const double *to, double u) {
    double side = q[0] * to[0] + q[1] * to[1] + q[2] * to[2] + q[3] * to[3] < 0 ? -1 : 1;
    double wanted = quat_size(q) + (quat_size(to) - quat_size(q)) * u;
    for (int i = 0; i < 4; i++) q[i] += (side * to[i] - q[i]) * u;
    double size = quat_size(q);
    for (int i = 0; size > 0 && i < 4; i++) q[i] *= wanted / size;
}

void leaf_blend(Type type, double *leaf, const double *to, double u) {
    if (type == TYPE_QUAT) blend_quat(leaf, to, u);
    if (type == TYPE_QUAT || type == TYPE_BOOL) return;
    for (int i = 0; i < type_width(type); i++)
        if (isfinite(to[i] - leaf[i])) leaf[i] += (to[i] - leaf[i]) * u;
}

static Value collection_like(Vm *vm, Value model) {
    size_t count = collection_count(model);
    return model.type == TYPE_LIST ? list_create(vm, count) : record_create(vm, count);
}

// Takes the item. The copy has room for it.
static void copy_item(Vm *vm, Value copy, Value model, size_t index, Value item) {
    if (copy.type == TYPE_LIST)
        list_push(vm, copy.list, item);
    else
        record_set(vm, copy.record, record_name(model.record, index), item);
}

Value state_blend(Vm *vm, Value from, Value to, double u) {
    if (!are_alike(from, to) || (value_is_object(from) && from.object == to.object)) return value_retain(from);
    if (value_is_collection(from)) {
        Value copy = collection_like(vm, from);
        for (size_t i = 0; i < collection_count(from); i++)
            copy_item(vm, copy, from, i, state_blend(vm, collection_get(from, i), counterpart(from, to, i), u));
        return copy;
    }
    double leaf[MAX_WIDTH] = {0}, target[MAX_WIDTH] = {0};
    if (!read_leaf(vm, from, leaf)) return value_retain(from);
    read_leaf(vm, to, target);
    leaf_blend(from.type, leaf, target, u);
    Scalar parts[MAX_WIDTH];
    for (int i = 0; i < MAX_WIDTH; i++) parts[i] = scalar(leaf[i]);
    return value_from_scalars(vm, from.type, parts);
}

Value state_replace_leaves(Vm *vm, Value state, Value (*replace)(void *context, Type type), void *context) {
    if (!value_is_collection(state)) return type_width(state.type) ? replace(context, state.type) : value_retain(state);
    Value copy = collection_like(vm, state);
    for (size_t i = 0; i < collection_count(state); i++)
        copy_item(vm, copy, state, i, state_replace_leaves(vm, collection_get(state, i), replace, context));
    return copy;
}
