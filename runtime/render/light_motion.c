#include "runtime/render/light_motion.h"

void light_place_triangle(LightShape *shape, const Float3 corners[3], const Affine *transform) {
    Vec3 origin = affine_point(transform, to_vec3(corners[0]));
    Vec3 first = vec3_sub(affine_point(transform, to_vec3(corners[1])), origin);
    Vec3 second = vec3_sub(affine_point(transform, to_vec3(corners[2])), origin);
    Vec3 normal = vec3_scale(vec3_normalize(vec3_cross(first, second)), affine_determinant(transform) < 0 ? -1 : 1);
    shape->origin = to_float3(origin);
    shape->axes = (Basis){to_float3(first), to_float3(second), to_float3(normal)};
}

void light_place_sphere(LightShape *shape, const Affine *transform) {
    shape->origin = to_float3(transform->origin);
    shape->axes = (Basis){to_float3(transform->x), to_float3(transform->y), to_float3(transform->z)};
}

Hit light_hit(const Lights *lights, const Light *light, Float3 spot, float moment) {
    Hit hit = world_point(&lights->snapshot->world, light->layer, light->instance, light->part, light->triangle, spot.x,
                          spot.y, spot);
    if (light->moves) hit_retime(&hit, moment);
    return hit;
}

LightShape light_shape_at(const Light *light, const Hit *hit) {
    LightShape shape = light->shape;
    Stance stance = hit_stance(hit);
    if (light->type == LIGHT_SPHERE)
        light_place_sphere(&shape, &stance.transform);
    else
        light_place_triangle(&shape, stance.corners, &stance.transform);
    return shape;
}
