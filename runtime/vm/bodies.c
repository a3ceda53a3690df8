// Gathers the items of nodes, curves and records, and makes nodes of built-in kinds and of a script's own.
#include "runtime/vm/collections.h"
#include "runtime/vm/interpreter.h"

// Adds an item to one of a body's arrays, whose growth counts against the limit on memory.
// NOLINTBEGIN(bugprone-sizeof-expression): the items may be pointers
#define body_push(vm, array, ...)                                                                                      \
    (charge_growth(vm, (array)->count, (array)->capacity, sizeof *(array)->items) &&                                   \
     (array_push(array, __VA_ARGS__), true))
// NOLINTEND(bugprone-sizeof-expression)

static bool charge_growth(Vm *vm, size_t count, size_t capacity, size_t item_size) {
    if (count < capacity) return true;
    vm->interpreter->work_bytes += capacity * item_size;
    if (vm_check_limit(vm, LIMIT_LIST, (double)count + 1) && guard_memory(vm)) return true;
    vm->interpreter->work_bytes -= capacity * item_size;
    return false;
}

void body_begin(Vm *vm, Span span) {
    Body *outer = vm->interpreter->body;
    if (!outer->inner) {
        outer->inner = mem_zeroed(1, sizeof(Body));
        outer->inner->outer = outer;
    }
    vm->interpreter->body = outer->inner;
    outer->inner->span = span;
}

static void release_children(Vm *vm, Body *body, size_t kept) {
    while (body->children.count > kept) value_release(vm, value_of(&array_pop(&body->children)->object));
}

static void body_end(Vm *vm) {
    Body *body = vm->interpreter->body;
    while (body->fields.count) {
        const Field *field = &array_pop(&body->fields);
        value_release(vm, value_of(&field->name->object));
        value_release(vm, field->value);
    }
    while (body->keys.count) {
        const Key *key = &array_pop(&body->keys);
        value_release(vm, key->time);
        value_release(vm, key->value);
        value_release(vm, key->easing);
    }
    release_children(vm, body, 0);
    vm->interpreter->body = body->outer;
}

void bodies_unwind(Vm *vm, const Body *kept) {
    while (vm->interpreter->body != kept) body_end(vm);
}

void bodies_destroy(Interpreter *interpreter) {
    for (Body *body = interpreter->root_body.inner, *inner; body; body = inner) {
        inner = body->inner;
        array_free(&body->fields);
        array_free(&body->children);
        array_free(&body->keys);
        free(body);
    }
}

static bool check_name(Vm *vm, Value name) {
    if (name.type == TYPE_STRING) return true;
    error_about_value(vm, vm_span(vm), "the name before `:` must be a word or a string, not %s", name);
    return name.type == TYPE_NUMBER && diag_hint(vm->host.diags, "for values at times, put `keys` before the `{`");
}

bool record_add_field(Vm *vm, Record *record, Value name, Value value) {
    if (!check_name(vm, name)) return false;
    size_t count = record_count(record);
    record_set(vm, record, name.string, value_retain(value));
    return record_count(record) > count || vm_error(vm, "the field `%s` is set twice", name.string->chars);
}

bool body_add_property(Vm *vm, Value name, Value value, const Written *part) {
    Body *body = vm->interpreter->body;
    return check_name(vm, name) &&
           body_push(vm, &body->fields,
                     (Field){value_retain(name).string, value_retain(value), part->name_span, part->span});
}

bool body_add_key(Vm *vm, const Value *values, const Written *parts) {
    Body *body = vm->interpreter->body;
    return body_push(vm, &body->keys,
                     (Key){value_retain(values[0]), value_retain(values[1]), value_retain(values[2]), parts[0].span,
                           parts[1].span, parts[2].span});
}

static bool add_child(Vm *vm, Value child, bool is_in_list) {
    Body *body = vm->interpreter->body;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers
    if (child.type == TYPE_NODE) return body_push(vm, &body->children, value_retain(child).node);
    if (child.type == TYPE_NIL) return true;
    error_about_value(vm, vm_span(vm),
                      is_in_list ? "a list of nodes is expected here, but this one holds %s"
                                 : "a node or a property is expected here, not %s",
                      child);
    return diag_hint(vm->host.diags, "name a value with `let`, or show it with `print`");
}

bool body_add_children(Vm *vm, Value nodes) {
    if (nodes.type != TYPE_LIST) return add_child(vm, nodes, false);
    typedef struct {
        const List *list;
        size_t next;
    } Cursor;
    ARRAY(Cursor) outer = {0};
    Cursor cursor = {nodes.list, 0};
    bool succeeded = true;
    while (succeeded && (outer.count || cursor.next < list_count(cursor.list))) {
        if (cursor.next == list_count(cursor.list)) {
            cursor = array_pop(&outer);
            continue;
        }
        // Lists that share their parts can be vast, so each item counts as a step.
        Value item = list_get(cursor.list, cursor.next++);
        succeeded = guard_step(vm) && (item.type == TYPE_LIST || add_child(vm, item, true));
        if (item.type != TYPE_LIST) continue;
        array_push(&outer, cursor);
        cursor = (Cursor){item.list, 0};
    }
    array_free(&outer);
    return succeeded;
}

bool body_show_while(Vm *vm, size_t first, Value condition, Span span) {
    Body *body = vm->interpreter->body;
    if (body->children.count == first) return true;
    NodeBody shown = {
        .span = span, .children = body->children.items + first, .child_count = body->children.count - first};
    Value node;
    if (!vm->host.nodes->show_while(vm, condition, &shown, &node)) return false;
    release_children(vm, body, first);
    array_push(&body->children, node.node);
    return true;
}

static NodeBody node_body(const Body *body) {
    return (NodeBody){body->span, body->fields.items, body->children.items, body->fields.count, body->children.count};
}

bool body_join_last_two(Vm *vm, Span span) {
    Body *body = vm->interpreter->body;
    size_t first = body->children.count - 2;
    NodeBody both = {.span = span, .children = body->children.items + first, .child_count = 2};
    Value node;
    if (!vm->host.nodes->make(vm, vm->host.nodes->group, &both, &node)) return false;
    release_children(vm, body, first);
    array_push(&body->children, node.node);
    return true;
}

bool body_make_node(Vm *vm, const Kind *kind, Value *out) {
    NodeBody body = node_body(vm->interpreter->body);
    bool succeeded = vm->host.nodes->make(vm, kind, &body, out);
    body_end(vm);
    return succeeded;
}

bool body_make_keys(Vm *vm, Value *out) {
    const Body *body = vm->interpreter->body;
    bool succeeded = keys_make(vm, body->fields.items, body->fields.count, body->keys.items, body->keys.count, out);
    body_end(vm);
    return succeeded;
}

bool body_dress(Vm *vm, Value group, Value *out) {
    const Frame *frame = vm->interpreter->frame;
    const Routine *routine = frame->closure->routine;
    const Value *constants = frame->closure->module->constants + routine->first_name_constant;
    Value arguments = record_create(vm, routine->parameter_count);
    for (size_t i = 0; i < routine->parameter_count; i++)
        record_set(vm, arguments.record, constants[1 + i].string, value_retain(frame->registers[i]));
    NodeBody outer = node_body(vm->interpreter->body);
    bool succeeded = vm->host.nodes->dress(vm, constants[0].string, group.node, arguments, &outer, out);
    value_release(vm, arguments);
    body_end(vm);
    return succeeded;
}

static bool error_missing_argument(Vm *vm, const Routine *routine, const char *name) {
    const Body *body = vm->interpreter->body;
    vm_error(vm, "`%s` needs a value for `%s`", routine->name, name);
    Suggestion suggestion = {.word = name};
    for (size_t i = 0; i < body->fields.count; i++) suggest_offer(&suggestion, body->fields.items[i].name->chars);
    return suggestion.best && diag_hint(vm->host.diags, "is `%s` meant to be `%s`?", suggestion.best, name);
}

// Writes a borrowed or unset value for each parameter.
static bool match_properties(Vm *vm, const Routine *routine, Value *matched) {
    const Body *body = vm->interpreter->body;
    size_t count = routine->parameter_count;
    for (size_t i = 0; i < count; i++) value_mark_unset(&matched[i]);
    for (size_t i = 0; i < body->fields.count; i++) {
        const Field *field = &body->fields.items[i];
        size_t index = parameter_find(routine->parameters, count, field->name->chars);
        if (index == count) continue;
        if (!value_is_unset(&matched[index]))
            return vm_error_at(vm, field->name_span, "`%s` is set twice", field->name->chars);
        matched[index] = field->value;
    }
    for (size_t i = 0; i < count; i++)
        if (routine->parameters[i].is_required && value_is_unset(&matched[i]))
            return error_missing_argument(vm, routine, routine->parameters[i].name);
    return true;
}

// Their values pass to whoever matched them.
static void remove_matched_properties(Vm *vm, const Routine *routine) {
    Body *body = vm->interpreter->body;
    size_t kept = 0, count = routine->parameter_count;
    for (size_t i = 0; i < body->fields.count; i++) {
        Field field = body->fields.items[i];
        if (parameter_find(routine->parameters, count, field.name->chars) == count)
            body->fields.items[kept++] = field;
        else
            value_release(vm, value_of(&field.name->object));
    }
    body->fields.count = kept;
}

static void warn_of_unused_children(Vm *vm, const Routine *routine) {
    MapEntry *warned = map_insert(&vm->interpreter->warned_kinds, (uintptr_t)routine);
    if (warned->number++) return;
    diag_warning(vm->host.diags, vm_span(vm), "the nodes inside this `%s` are left out", routine->name);
    diag_note(vm->host.diags, routine->span, "its definition never uses `children`");
}

bool body_call_kind(Vm *vm, const Closure *kind, Value *base, Value *result) {
    Interpreter *interpreter = vm->interpreter;
    Body *body = interpreter->body;
    const Routine *routine = kind->routine;
    if (!vm_check_limit(vm, LIMIT_LIST, (double)body->children.count)) return false;
    interpreter->bound.count = routine->parameter_count + 1;
    array_reserve(&interpreter->bound, interpreter->bound.count);
    if (!match_properties(vm, routine, interpreter->bound.items)) return false;
    remove_matched_properties(vm, routine);

    if (body->children.count && !routine->uses_children) warn_of_unused_children(vm, routine);
    Value children = list_create(vm, body->children.count);
    for (size_t i = 0; i < body->children.count; i++)
        list_push(vm, children.list, value_of(&body->children.items[i]->object));
    body->children.count = 0;
    array_last(&interpreter->bound) = children;
    return call_begin_bound(vm, kind, base, result);
}
