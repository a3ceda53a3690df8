// The shapes of a subtree as the physics sees them: exact where a primitive is not sheared or squashed, else meshes.
#pragma once

#include "runtime/physics/obstacles.h"
#include "runtime/stage/walk.h"

// A zeroed Figures is empty. It holds the meshes.
typedef struct {
    ARRAY(Figure) list;
    ARRAY(const Node *) nodes; // that each came from, for errors
    Holds holds;
} Figures;

// Adds the node's own shape and all beneath it, with its `deform`, in the space where the walk began. `context` is the
// node's own. Shapes with `visible: false` count. Errors go to the pass.
void figures_add(Figures *figures, const Context *context, const Node *node);
// Whether they may be different at another time, in the space of the node's parent.
bool figures_move(const Context *context, const Node *node);
// Leaves it empty.
void figures_free(Figures *figures);
