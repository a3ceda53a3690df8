// Reading the properties of a node that has been validated.
#pragma once

#include "runtime/scene/kinds.h"

static inline bool node_has_common(const Node *node, PropertyId id) { return node->present >> id & 1; }

// NULL if the script did not set it.
static inline const Property *node_property(const Node *node, PropertyId id) {
    for (uint32_t i = 0; i < node->property_count; i++)
        if (node->properties[i].id == id) return &node->properties[i];
    return NULL;
}

// What was set, or else the default, or else nil. Borrowed. Not for a choice.
static inline Value node_value(const Node *node, PropertyId id) {
    const Property *property = node_property(node, id);
    return property ? property->value : property_specs[id].initial;
}

// Where the property was written, or else the node.
static inline Span node_span(const Node *node, PropertyId id) {
    const Property *property = node_property(node, id);
    return property ? property->span : node->span;
}

// The place of a string property's value among its choices.
int node_choice(const Node *node, PropertyId id);
// The kind's name as the script wrote it.
const char *node_kind_name(const Node *node);
// Whether the value, or an item of it, reads time.
bool value_is_animated(Value value);

// node.name in a script, and the node as `print` writes it.
bool node_field(Vm *vm, const Node *node, const String *name, Value *out);
void node_describe(Vm *vm, const Node *node, size_t most, Text *out);
// Gives the latest diagnostic a hint for a property name that the kind lacks. `arguments` is a record or nil.
bool hint_property(Vm *vm, const Kind *kind, Value arguments, const char *name);
