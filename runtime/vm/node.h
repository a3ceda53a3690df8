// The one node that the VM knows. What its kinds and properties mean is the business of the host's NodeApi.
#pragma once

#include "lang/base/suggest.h"
#include "runtime/vm/value.h"

typedef struct Kind Kind;

typedef struct {
    Value value;
    Span span;
    int id; // the host's
} Property;

struct Node {
    Object object;
    const Kind *kind;
    Span span;
    uint32_t property_count, child_count;
    Property *properties;
    Node **children;
    // The host's summary of the subtree, made with the node:
    uint64_t present; // a bit for each common property that is set
    double weight;    // nodes beneath, each counted as often as it is used
    uint32_t depth, traits;
};

// With room for zeroed properties and children, for the caller to fill with references that the node then owns.
Node *node_create(Vm *vm, const Kind *kind, Span span, size_t property_count, size_t child_count);

// What a node's body gave. All borrowed.
typedef struct {
    Span span; // of the kind's name
    const Field *fields;
    Node *const *children;
    size_t field_count, child_count;
} NodeBody;

// Functions that give a bool record an error when they fail.
typedef struct {
    const Kind *group;
    // NULL if there is none.
    const Kind *(*find_kind)(const char *name);
    void (*suggest_kind)(Suggestion *suggestion);
    const char *(*kind_name)(const Kind *kind);
    // Checks the properties, repeated ones too, and makes a node.
    bool (*make)(Vm *vm, const Kind *kind, const NodeBody *body, Value *out);
    // Finishes a use of a script's own kind. `inner` is the Group that its body made, `arguments` the record of its
    // parameters, and `outer` has the caller's other properties and no children.
    bool (*dress)(Vm *vm, String *kind_name, Node *inner, Value arguments, const NodeBody *outer, Value *out);
    // A node that shows the body's children while a bool signal holds. body->span is the condition's.
    bool (*show_while)(Vm *vm, Value condition, const NodeBody *body, Value *out);
    // A node with another clock: `time` is a number or a signal.
    bool (*retime)(Vm *vm, Node *node, Value time, Value *out);
    // node.name, with defaults and `children`.
    bool (*field)(Vm *vm, const Node *node, const String *name, Value *out);
    void (*describe)(Vm *vm, const Node *node, size_t most, Text *out);
} NodeApi;
