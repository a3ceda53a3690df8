// Nodes that the runtime puts together itself, with the checks that a script's get.
#pragma once

#include "lang/base/array.h"
#include "runtime/scene/kinds.h"

// Set `kind` and `span`, and zero the rest.
typedef struct {
    KindId kind;
    Span span;
    ARRAY(Property) properties;
    ARRAY(Node *) children; // borrowed
} Draft;

// Takes the value. The property may be one that scripts cannot name.
void draft_set(Draft *draft, PropertyId id, Value value);
// Makes the node, and frees the draft whether or not that succeeds.
bool draft_finish(Vm *vm, Draft *draft, Value *out);
void draft_free(Vm *vm, Draft *draft);
