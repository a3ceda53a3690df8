// Positions are differentiated exactly. The other inputs are compared with those of two points nearby, so that their
// meanings stay in one place.
#include "runtime/trace/tangents.h"

#include "runtime/trace/knots.h"

#define COMPARED (READS(NORMAL) | READS(UV) | READS(COLOR) | READS(EDGE))

// How far those points are, in radians or as a share of a triangle. Only the distance to an edge turns sharply in one.
#define FINE_STEP 0x1p-9f
#define COARSE_STEP 0x1p-3f

typedef struct {
    Hit hits[3]; // the hit, then one along each tangent
    double step; // how far along
} Neighbours;

static Vec3 triangle_edge(const Float3 *points, const Hit *hit, int side) {
    const uint32_t *corners = hit->piece->mesh->triangles[hit->triangle].corners;
    return vec3_sub(to_vec3(points[corners[side + 1]]), to_vec3(points[corners[0]]));
}

// The point of the unit sphere.
static Vec3 sphere_point(const Hit *hit, const Affine *placement) {
    Affine inverse = hit->piece->type == PIECE_BALL ? affine_inverse(placement) : AFFINE_IDENTITY;
    return vec3_normalize(affine_vector(&inverse, to_vec3(hit->facing)));
}

static void allow_for_deformation(const Hit *hit, Tangents *tangents) {
    const Mesh *mesh = hit->piece->mesh;
    const Affine *to_own = mesh->to_own ? mesh->to_own : &AFFINE_IDENTITY;
    Tangent *along = tangents->along;
    for (int side = 0; side < 2; side++)
        along[side].deformed = affine_vector(to_own, triangle_edge(mesh->points, hit, side));
    double growth = vec3_length(vec3_cross(along[0].deformed, along[1].deformed)) /
                    vec3_length(vec3_cross(along[0].pos, along[1].pos));
    tangents->volume *= growth * sqrt(growth) / fabs(affine_determinant(to_own));
}

// Of a hit that stands still. `shaped` is as in Frozen.
static Tangents differentiate(const Hit *hit, const Hit *shaped) {
    const Piece *piece = hit->piece;
    Affine placement = placement_affine(&piece->placement);
    Affine outward = hit->copy ? placement_affine(&hit->copy->placement) : AFFINE_IDENTITY;
    Tangents tangents = {.volume = fabs(affine_determinant(&placement) * affine_determinant(&outward))};
    for (int side = 0; side < 2; side++) {
        Tangent *tangent = &tangents.along[side];
        Hit unused;
        if (piece->type == PIECE_MESH) {
            tangent->pos = triangle_edge(mesh_rest(piece->mesh), hit, side);
        } else if (piece_has_knots(piece)) {
            tangent->pos = knots_tangent(hit, side, 0, &unused);
        } else if (piece->type == PIECE_PLANE) {
            tangent->pos = (Vec3){1 - side, 0, -side};
            tangent->uv = (Vec3){1 - side, side, 0};
        } else {
            tangent->pos = sphere_tangent(sphere_point(hit, &placement), side);
        }
        tangent->deformed = tangent->pos;
        Vec3 own = piece_has_knots(piece) ? knots_tangent(shaped, side, 0, &unused) : tangent->pos;
        Vec3 placed = piece->type == PIECE_MESH ? triangle_edge(shaped->piece->points, shaped, side)
                                                : affine_vector(&placement, own);
        tangent->world = affine_vector(&outward, placed);
    }
    if (piece->type == PIECE_MESH && piece->mesh->rest) allow_for_deformation(hit, &tangents);
    return tangents;
}

// All three stay inside the triangle.
static Neighbours triangle_neighbours(Hit hit, float step) {
    float room = fminf((1 - step) / (hit.u + hit.v), 1);
    hit.u *= room, hit.v *= room;
    Neighbours near = {{hit, hit, hit}, step};
    near.hits[1].u += step;
    near.hits[2].v += step;
    return near;
}

static Neighbours sphere_neighbours(Hit hit, const Tangents *tangents) {
    Affine placement = placement_affine(&hit.piece->placement);
    Affine to_facing = hit.piece->type == PIECE_BALL ? placement : AFFINE_IDENTITY;
    Vec3 point = sphere_point(&hit, &placement);
    Neighbours near = {{hit, hit, hit}, FINE_STEP};
    for (int side = 0; side < 2; side++)
        near.hits[side + 1].facing =
            to_float3(affine_vector(&to_facing, vec3_step(point, tangents->along[side].pos, FINE_STEP)));
    return near;
}

static Neighbours knot_neighbours(const Hit *hit) {
    Neighbours near = {{*hit}, FINE_STEP};
    for (int side = 0; side < 2; side++) knots_tangent(hit, side, FINE_STEP, &near.hits[side + 1]);
    return near;
}

// `values` is by component, then by neighbour.
static Vec3 change(float values[3][3], int side) {
    return (Vec3){values[0][side + 1] - values[0][0], values[1][side + 1] - values[1][0],
                  values[2][side + 1] - values[2][0]};
}

static void compare_neighbours(const World *world, const Hit *hit, Inputs wanted, Tangents *tangents) {
    bool is_mesh = hit->piece->type == PIECE_MESH;
    Neighbours near = is_mesh ? triangle_neighbours(*hit, wanted & READS(EDGE) ? FINE_STEP : COARSE_STEP)
                      : piece_has_knots(hit->piece) ? knot_neighbours(hit)
                                                    : sphere_neighbours(*hit, tangents);
    float unused[3], normal[3][3], uv[3][3] = {0}, color[3][3] = {0}, edge[3][3] = {0};
    Surfaces surfaces = {.world = {unused, unused, unused},
                         .facet = {unused, unused, unused},
                         .normal = {normal[0], normal[1], normal[2]},
                         .clearance = unused,
                         .uv = {uv[0], uv[1]},
                         .color = {color[0], color[1], color[2]},
                         .edge = edge[0]};
    world_surfaces(world, NULL, near.hits, (const uint32_t[]){0, 1, 2}, 3, wanted, &surfaces);
    for (int side = 0; side < 2; side++) {
        Tangent *tangent = &tangents->along[side];
        Vec3 across = change(uv, side);
        if (!is_mesh) across.x -= round(across.x); // over the seam
        tangent->uv = vec3_scale(across, 1 / near.step);
        tangent->normal = vec3_scale(change(normal, side), 1 / near.step);
        tangent->color = vec3_scale(change(color, side), 1 / near.step);
        tangent->edge = vec3_scale(change(edge, side), 1 / near.step);
    }
}

Tangents world_tangents(const World *world, const Hit *hit, Inputs wanted) {
    if (hit->piece->type == PIECE_NOTHING) return (Tangents){0};
    Frozen frozen;
    if (hit_moves(hit)) hit_freeze(hit, &frozen);
    Tangents tangents = hit_moves(hit) ? differentiate(&frozen.hit, &frozen.shaped) : differentiate(hit, hit);
    if (wanted & COMPARED && hit->piece->type != PIECE_PLANE)
        compare_neighbours(world, hit, wanted & COMPARED, &tangents);
    return tangents;
}
