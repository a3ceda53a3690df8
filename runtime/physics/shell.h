// The mesh of an obstacle through one step, in its own space, arranged for queries. No answer depends on what the
// shell held before.
#pragma once

#include "runtime/physics/exact_form.h"

typedef struct Shell Shell;

Shell *shell_create(void);
void shell_destroy(Shell *shell);
// Copies what it needs. The two meshes have the same triangles. Cheapest if the shell had those triangles already.
void shell_set(Shell *shell, const Figure *before, const Figure *after);
// Through the whole step.
Bounds shell_bounds(const Shell *shell);
bool shell_nearest(const Shell *shell, Vec3 point, double reach, Spot *spot);
// As exact_form_sweep.
bool shell_sweep(const Shell *shell, const Flight *flight, double start, double end, Spot *spot);
// False unless the mesh is closed. `shift` is that of the nearest spot.
bool shell_contains(const Shell *shell, Vec3 point, Vec3 *shift);
