#include "runtime/stage/solid.h"

#include "runtime/trace/placement.h"

#include <float.h>

enum { BYTES_PER_TRIANGLE = 48, BYTES_PER_KNOT = 80 }; // rough figures, which only decide when the studio is tidied

static void destroy(Vm *vm, Asset *asset) {
    (void)vm;
    Solid *solid = (Solid *)asset;
    prototype_destroy(solid->prototype);
    seams_destroy(solid->seams);
    if (solid->lender) solid->lender->asset.holders--;
    if (!solid->borrows_mesh) mesh_destroy((Mesh *)solid->shape.mesh);
    curves_destroy((Curves *)solid->shape.curves);
}

Solid *solid_find(const Context *context, uint64_t digest) {
    return assets_find(&context->pass->studio->assets, digest);
}

Solid *solid_add(const Context *context, uint64_t digest, Shape shape, const Node *source) {
    Solid *solid = mem_alloc(1, sizeof *solid);
    *solid = (Solid){.asset.destroy = destroy, .shape = shape, .bounds = shape_bounds(shape, &AFFINE_IDENTITY)};
    solid->digest = digest;
    solid->asset.bytes = sizeof *solid + BYTES_PER_TRIANGLE * solid_triangles(solid);
    if (shape.curves) solid->asset.bytes += BYTES_PER_KNOT * shape.curves->knot_count;
    if (source) solid->asset.source = value_of((Object *)&source->object);
    assets_add(&context->pass->studio->assets, digest, &solid->asset);
    return solid;
}

Prototype *solid_prototype(Solid *solid) {
    if (!solid->prototype) solid->prototype = prototype_create(&(Part){solid->shape, AFFINE_IDENTITY}, 1);
    return solid->prototype;
}

const Seams *solid_seams(Solid *solid, Pool *pool) {
    while (solid->lender) solid = solid->lender;
    if (!solid->seams) solid->seams = seams_create(pool, solid->shape.mesh);
    return solid->seams;
}

void solid_borrow(Solid *solid, Solid *lender) {
    solid->lender = lender;
    lender->asset.holders++;
}

size_t solid_triangles(const Solid *solid) { return solid->shape.mesh ? solid->shape.mesh->triangle_count : 0; }

bool bounds_hold(const Bounds *box, const Bounds *inner, const Affine *transform) {
    Affine spread = {vec3_abs(transform->x), vec3_abs(transform->y), vec3_abs(transform->z), {0, 0, 0}};
    Vec3 half = affine_vector(&spread, vec3_scale(vec3_sub(inner->max, inner->min), 0.5));
    Vec3 centre = affine_point(transform, vec3_lerp(inner->min, inner->max, 0.5));
    Vec3 room = vec3_sub(vec3_min(vec3_sub(centre, box->min), vec3_sub(box->max, centre)), half);
    room = vec3_step(room, vec3_add(vec3_abs(centre), half), 8 * DBL_EPSILON);
    return room.x >= 0 && room.y >= 0 && room.z >= 0;
}

void solid_extend(const Solid *solid, const Affine *transform, Bounds *box) {
    if (bounds_is_empty(&solid->bounds)) return;
    // Most solids of a crowd lie inside what is known already, and their points need not be looked at.
    if (bounds_hold(box, &solid->bounds, transform)) return;
    Bounds tight = shape_bounds(solid->shape, transform);
    bounds_merge(box, &tight);
}
