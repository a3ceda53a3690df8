// A model's meshes, with their skins and morph targets, in a GLB whose first nodes are the model's.
#pragma once

#include "runtime/io/glb_file.h"

// Gives each node its mesh. `top` is a node that stays still above all the others; it matters only to skins.
void glb_add_meshes(Glb *glb, int top);
