// Gives each node of a formula a number, operands first. It does not recurse, so a formula may have any depth.
#pragma once

#include "lang/base/map.h"
#include "runtime/signal/graph.h"

// Called once for a node, when all its operands have their numbers.
typedef uint64_t TermNumbering(void *context, const Term *term);

// `numbers` is keyed by the address of a node. Nodes that it already holds are passed over, with all below them.
void postorder_number(Map *numbers, Scalar formula, TermNumbering *number_of, void *context);
