// Instances: its formulas, run over all the copies in batches. `context` is the node's own.
#pragma once

#include "runtime/stage/copies.h"

void lower_instances(const Context *context, const Node *node, Visitor *visitor);
// As copies_visit.
void instances_visit(const Context *context, const Node *node, uint32_t traits, NodeVisit *visit, void *state);
