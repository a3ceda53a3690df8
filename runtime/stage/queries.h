// Questions that a script asks about a node. Answers are in the space of the node's parent.
// Each gives false with an error.
#pragma once

#include "runtime/signal/algebra.h"
#include "runtime/stage/bodies.h"
#include "runtime/stage/walk.h"

typedef ARRAY(Vec3) Vertices;

typedef struct {
    double triangles, segments, instances, particles;
} Census;

typedef struct {
    bool is_hit;
    double distance;
    Vec3 point, normal;
    Float2 uv;
    String *name; // borrowed until the next query; NULL if no node around the shape has one
} Strike;

// Visits what is visible at time 0, as the queries below do.
bool walk_query(Vm *vm, const Node *node, Visitor *visitor);

// Tight, without what is endless. Empty if nothing is left.
bool query_bounds(Vm *vm, const Node *node, Bounds *bounds);
// Adds the points of meshes, of a Sphere as it would be tessellated, and the centres of Points.
bool query_points(Vm *vm, const Node *node, Vertices *vertices);
bool query_count(Vm *vm, const Node *node, Census *census);
// `direction` has unit length. The node is arranged for rays once, however many are cast at it.
bool query_raycast(Vm *vm, const Node *node, Vec3 origin, Vec3 direction, Strike *strike);

// The transform of the first node of that name, hidden or not, as formulas of time.
bool query_locate(Vm *vm, const Node *node, const String *name, SAffine *transform);
// Appends the hits of the named Body of a Physics, in order, up to a time.
bool query_impacts(Vm *vm, const Node *node, const String *name, double until, Impacts *impacts);
