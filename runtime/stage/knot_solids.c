#include "runtime/stage/knot_solids.h"

#include "lang/base/hash.h"
#include "runtime/render/snapshot.h"

Solid *tubes_solid(const Context *context, const Placed *curves, double detail) {
    const Solid *source = curves->solid;
    uint64_t digest = hash_mix(hash_mix(source->digest, SHAPE_CURVES), scalar(detail).bits);
    Solid *solid = solid_find(context, digest);
    if (solid) return solid;
    double triangles = curves_triangles(source->shape.curves, detail);
    if (!pass_check_limit(context->pass, LIMIT_TRIANGLES, triangles, curves->node->span)) return NULL;
    solid =
        solid_add(context, digest, (Shape){SHAPE_MESH, .mesh = mesh_from_curves(source->shape.curves, detail)}, NULL);
    solid->asset.source = value_retain(source->asset.source);
    solid->is_tessellated = detail > 0;
    return solid;
}

bool paint_glows(const Paint *paint) {
    if (!paint->material || !node_property(paint->material, Material_emission)) return false;
    Value emission = node_value(paint->material, Material_emission);
    return emission.type != TYPE_NUMBER || emission.number != 0;
}

Solid *traced_solid(const Context *context, const Placed *placed) {
    Shape shape = placed->solid->shape;
    if (shape.type != SHAPE_CURVES || !paint_glows(placed->paint)) return placed->solid;
    // More would not be sampled anyway: rays that hit the curves find their light.
    double most = fmin(MAX_EMITTERS, context->pass->vm->host.limits->most[LIMIT_TRIANGLES]);
    return curves_triangles(shape.curves, 0) <= most ? tubes_solid(context, placed, 0) : placed->solid;
}

Affine cloud_space(const Affine *transform) {
    double stretch = affine_stretch(transform);
    bool is_solid = fabs(affine_determinant(transform)) > 1e-6 * stretch * stretch * stretch;
    return is_solid ? (Affine){transform->x, transform->y, transform->z, {0, 0, 0}} : AFFINE_IDENTITY;
}

Curves *cloud_like(const Curves *cloud) {
    Curves *copy = cloud_create(cloud->knot_count);
    if (cloud->colors) copy->colors = mem_copy(cloud->colors, cloud->knot_count, sizeof *cloud->colors);
    if (cloud->vitals) copy->vitals = mem_copy(cloud->vitals, cloud->knot_count, sizeof *cloud->vitals);
    return copy;
}
