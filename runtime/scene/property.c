#include "runtime/scene/property.h"

#include "runtime/vm/collections.h"
#include "runtime/vm/vm.h"

#include <string.h>

int node_choice(const Node *node, PropertyId id) {
    const Property *property = node_property(node, id);
    int choice = 0;
    while (property && strcmp(property_specs[id].choices[choice], property->value.string->chars) != 0) choice++;
    return choice;
}

const char *node_kind_name(const Node *node) {
    while (node->kind->id == KIND_Retimed) node = node->children[0];
    if (node->kind->id == KIND_PerFrame) return "per_frame";
    return node->kind->id == KIND_Custom ? node_value(node, Custom_label).string->chars : node->kind->name;
}

bool value_is_animated(Value value) {
    if (value.type != TYPE_LIST) return value_inputs(value) & READS(TIME);
    for (size_t i = 0, count = list_count(value.list); i < count; i++)
        if (value_inputs(list_get(value.list, i)) & READS(TIME)) return true;
    return false;
}

bool hint_property(Vm *vm, const Kind *kind, Value arguments, const char *name) {
    PropertyId ids[PROPERTY_COUNT];
    size_t count = kind_properties(kind, ids);
    Suggestion suggestion = {.word = name};
    Text own = {0};
    for (size_t i = 0; arguments.type == TYPE_RECORD && i < record_count(arguments.record); i++) {
        suggest_offer(&suggestion, record_name(arguments.record, i)->chars);
        text_format(&own, "%s%s", own.length ? ", " : "", record_name(arguments.record, i)->chars);
    }
    for (size_t i = 0; i < count; i++) {
        suggest_offer(&suggestion, property_specs[ids[i]].name);
        if (property_specs[ids[i]].kind == kind->id)
            text_format(&own, "%s%s", own.length ? ", " : "", property_specs[ids[i]].name);
    }
    if (suggestion.best)
        suggest_hint(&suggestion, vm->host.diags);
    else if (kind->is_placed && kind_find_property(&kinds[KIND_Material], name) != PROPERTY_COUNT)
        diag_hint(vm->host.diags, "it belongs to a material: write `material: Material { %s: ... }`", name);
    else if (kind->is_placed && (strcmp(name, "position") == 0 || strcmp(name, "location") == 0))
        diag_hint(vm->host.diags, "a node is placed with `translate`");
    else if (own.length)
        diag_hint(vm->host.diags, "it has %s%s", own.chars,
                  kind->is_placed && kind->id != KIND_Group ? ", and the common ones such as translate" : "");
    text_free(&own);
    return false;
}

// A Model's first child is its file's contents, and a Rig's is what rides on its joints.
static uint32_t first_written_child(const Node *node) {
    return node->kind->id == KIND_Model || node->kind->id == KIND_Rig;
}

static Value children_of(Vm *vm, const Node *node) {
    Value list = list_create(vm, node->child_count);
    for (uint32_t i = first_written_child(node); i < node->child_count; i++)
        list_push(vm, list.list, value_retain(value_of(&node->children[i]->object)));
    return list;
}

static Value value_or_default(Vm *vm, const Node *node, PropertyId id) {
    const PropertySpec *spec = &property_specs[id];
    if (!node_property(node, id)) {
        if (spec->choices) return value_string(vm, spec->choices[0], strlen(spec->choices[0]));
        if (spec->follows_color) return value_input(vm, INPUT_COLOR, vm_span(vm));
    }
    return value_retain(node_value(node, id));
}

// A property or the children of a retimed node, on the clock of its parent.
static bool retime_value(Vm *vm, Value value, Value time, Value *out) {
    if (value.type == TYPE_NODE && value.node->kind->is_placed) return scene_nodes.retime(vm, value.node, time, out);
    if (value.type == TYPE_SIGNAL) {
        Substitution clock = {.inputs = READS(TIME)};
        Scalar parts[MAX_WIDTH];
        value_scalars(vm, time, clock.values[INPUT_TIME]);
        graph_substitute(vm->graph, &clock, parts, (size_t)value_scalars(vm, value, parts), parts);
        *out = value_from_scalars(vm, value_type(value), parts);
        return true;
    }
    if (value.type != TYPE_LIST) {
        *out = value_retain(value);
        return true;
    }
    Value list = list_create(vm, list_count(value.list));
    for (size_t i = 0; i < list_count(value.list); i++) {
        Value item = list_get(value.list, i);
        if (item.type == TYPE_LIST) value_retain(item);
        if ((item.type != TYPE_LIST && !retime_value(vm, item, time, &item)) || !list_push(vm, list.list, item)) {
            value_release(vm, list);
            return false;
        }
    }
    *out = list;
    return true;
}

bool node_field(Vm *vm, const Node *node, const String *name, Value *out) {
    if (node->kind->id == KIND_Retimed) {
        Value inner;
        if (!node_field(vm, node->children[0], name, &inner)) return false;
        bool ok = retime_value(vm, inner, node_value(node, Retimed_time), out);
        value_release(vm, inner);
        return ok;
    }
    bool is_custom = node->kind->id == KIND_Custom;
    Value arguments = is_custom ? node_value(node, Custom_arguments) : value_nil();
    const Value *argument = is_custom ? record_find(arguments.record, name) : NULL;
    PropertyId id = kind_find_property(node->kind, name->chars);
    const Node *body = is_custom ? node->children[0] : node;
    if (argument) {
        *out = value_retain(*argument);
    } else if (id != PROPERTY_COUNT) {
        *out = value_or_default(vm, node_property(node, id) ? node : body, id);
    } else if (strcmp(name->chars, "children") == 0) {
        *out = children_of(vm, body);
    } else {
        vm_error(vm, "`%s` has no property `%s`", node_kind_name(node), name->chars);
        return hint_property(vm, node->kind, arguments, name->chars);
    }
    return true;
}

static void describe_item(Vm *vm, const char *name, Value value, size_t *count, size_t most, Text *out) {
    text_format(out, "%s %s%s", (*count)++ ? "," : "", name ? name : "", name ? ": " : "");
    if (value.type == TYPE_STRING) text_add(out, "\"");
    value_print(vm, value, most, out);
    if (value.type == TYPE_STRING) text_add(out, "\"");
}

void node_describe(Vm *vm, const Node *node, size_t most, Text *out) {
    if (node->kind->id == KIND_Retimed) {
        text_add(out, "at(");
        node_describe(vm, node->children[0], most, out);
        text_add(out, ", ");
        value_print(vm, node_value(node, Retimed_time), most, out);
        text_add(out, ")");
        return;
    }
    size_t count = 0;
    bool is_custom = node->kind->id == KIND_Custom;
    text_format(out, "%s {", node_kind_name(node));
    const Record *arguments = is_custom ? node_value(node, Custom_arguments).record : NULL;
    for (size_t i = 0; arguments && i < record_count(arguments) && out->length <= most; i++)
        describe_item(vm, record_name(arguments, i)->chars, record_value(arguments, i), &count, most, out);
    for (uint32_t i = 0; i < node->property_count && out->length <= most; i++) {
        const PropertySpec *spec = &property_specs[node->properties[i].id];
        if (spec->kind != KIND_Custom) describe_item(vm, spec->name, node->properties[i].value, &count, most, out);
    }
    for (uint32_t i = first_written_child(node); !is_custom && i < node->child_count && out->length <= most; i++)
        describe_item(vm, NULL, value_of(&node->children[i]->object), &count, most, out);
    text_add(out, count ? " }" : "}");
}
