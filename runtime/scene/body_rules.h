// The rules that tie together the properties of a Body, and of a Link. Each gives false with an error.
#pragma once

#include "runtime/scene/kinds.h"

// In the order of the choices of `type`.
typedef enum { LINK_BALL, LINK_HINGE, LINK_SLIDER, LINK_FIXED, LINK_SPRING } LinkType;

bool check_body(Vm *vm, const Node *node);
bool check_link(Vm *vm, const Node *node);
