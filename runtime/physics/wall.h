// A short cut for many sweeps through one region, where all that there is to meet is one flat surface that is still.
#pragma once

#include "runtime/physics/obstacles.h"

typedef struct {
    Vec3 normal;   // unit
    double offset; // of the surface from the origin, along the normal
    bool has_two_sides;
    const Obstacle *obstacle;
} Wall;

// False unless the obstacle is still, and is a plane or a flat mesh of few triangles whose rim is clear of the box.
bool wall_from(const Obstacle *obstacle, const Bounds *box, Wall *wall);

// As obstacles_sweep, for a flight within the box.
static inline bool wall_sweep(const Wall *wall, Vec3 from, Vec3 to, double radius, Touch *touch) {
    double first = vec3_dot(wall->normal, from) - wall->offset, side = wall->has_two_sides && first < 0 ? -1 : 1;
    double last = side * (vec3_dot(wall->normal, to) - wall->offset);
    first *= side;
    if (last >= radius || last >= first) return false;
    double share = first > radius ? (first - radius) / (first - last) : 0, height = first + share * (last - first);
    Vec3 normal = vec3_scale(wall->normal, side);
    *touch = (Touch){.point = vec3_step(vec3_lerp(from, to, share), normal, -height),
                     .normal = normal,
                     .distance = height,
                     .share = share,
                     .obstacle = wall->obstacle};
    return true;
}
