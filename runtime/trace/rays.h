// Batches of rays against a world, and the surfaces where they hit. Safe on any thread. A ray's result does not depend
// on the rest of its batch. A ray that is not finite, or is out of reach, hits nothing.
#pragma once

#include "lang/inputs.h"
#include "runtime/trace/world.h"

// Structure of arrays: [0] holds every x. Directions have unit length.
typedef struct {
    const float *origin[3], *direction[3];
    const float *reach;  // how far each ray goes, or NULL for endless
    const float *moment; // when each ray is cast, from 0 as the shutter opens to 1 as it closes; or NULL for 0.5
} Rays;

#define NO_HIT UINT32_MAX

typedef struct {
    uint32_t
        look; // the instance's first_look plus the part; NO_HIT if the ray left the scene, and then nothing else is set
    uint32_t layer, instance, part;
    uint32_t triangle; // in the part's mesh; or its segment, or its ball
    float u, v;        // the weights of the triangle's second and third corners
    float distance;
    // Private to this folder:
    Float3 facing; // where a sphere was hit, from its centre
    float moment;  // the ray's if it hit something that moves, when `copy` starts a Mover; or else 0
    const struct Piece *piece;
    const struct Copy *copy; // NULL for what is not instanced
} Hit;

// Arrays for the caller to provide. Normals have unit length and point outward, whichever side was hit.
typedef struct {
    float *world[3];  // the point, put back on the surface
    float *facet[3];  // the true normal
    float *normal[3]; // the shading normal
    float *clearance; // a ray that starts this far along either side of `facet` misses the surface that it leaves
    // Written only when wanted:
    float *pos[3];      // READS(POS): in the shape's own space, at rest
    float *deformed[3]; // READS(DEFORMED): the same after deformation
    float *uv[2];       // READS(UV)
    float *color[3];    // READS(COLOR): the mesh's, or white
    float *edge;        // READS(EDGE): in the world; large on a surface with no facets
} Surfaces;

// `coherent` is a hint that neighbouring rays are alike, as camera rays are. It changes no result. Embree gets single
// rays either way, since its packets could break a tie between two triangles by the company that a ray keeps.
void world_intersect(const World *world, const Rays *rays, size_t count, bool coherent, Hit *hits);
void world_occluded(const World *world, const Rays *rays, size_t count, bool coherent, bool *blocked);

// Describes the hit of ray order[i] in place i of `out`, for i below count. None of them is a miss.
void world_surfaces(const World *world, const Rays *rays, const Hit *hits, const uint32_t *order, size_t count,
                    Inputs wanted, const Surfaces *out);

// Overwrites what a ball of a cloud has of its own: its vitals, or failing those its place in the cloud as the index.
void hit_vitals(const Hit *hit, Vitals *vitals);

// A hit that no ray made, for sampling lights: the point (u, v) of a triangle, or the point `on_sphere` of the unit
// sphere or of a cloud's ball. world_surfaces describes such hits when its `rays` is NULL. Planes and curves have no
// such points. In a layer that moves, the hit is at the middle of the shutter.
Hit world_point(const World *world, uint32_t layer, uint32_t instance, uint32_t part, uint32_t triangle, float u,
                float v, Float3 on_sphere);
// Takes a hit from world_point in a layer that moves to another moment.
void hit_retime(Hit *hit, float moment);

// Where the shape of a hit in a layer that moves is, at the hit's moment.
typedef struct {
    Affine transform;  // from the shape's own space; in a cloud, from the unit sphere to the hit's ball
    Float3 corners[3]; // of the hit's triangle, in that space
} Stance;

Stance hit_stance(const Hit *hit);

// From the unit sphere to a ball of a cloud that `transform` places.
static inline Affine ball_transform(const Affine *transform, Knot ball) {
    Affine placed = affine_scaled(transform, (Vec3){ball.radius, ball.radius, ball.radius});
    placed.origin = affine_point(transform, knot_centre(ball));
    return placed;
}
