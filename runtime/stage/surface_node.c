#include "runtime/stage/surface_node.h"

#include "lang/base/hash.h"
#include "runtime/geometry/surface.h"
#include "runtime/stage/timed_shader.h"

static uint64_t digest_of(const Context *context, const Node *node, const Surface *surface) {
    Value point = node_value(node, Surface_point);
    uint64_t digest = hash_pointer(KIND_Surface, point.type == TYPE_SIGNAL ? (const void *)point.object : node);
    digest = hash_mix(hash_mix(hash_mix(digest, surface->columns), surface->rows), surface->is_smooth);
    return node->traits & TRAIT_OWN_RESHAPING ? hash_mix(digest, scalar(context->time).bits) : digest;
}

Solid *surface_node_solid(const Context *context, const Node *node) {
    Pass *pass = context->pass;
    Vec3 cells = read_vec3(context, node, Surface_divisions);
    if (!pass_check_limit(pass, LIMIT_TRIANGLES, 2 * cells.x * cells.y, node_span(node, Surface_divisions)))
        return NULL;
    Surface surface = {
        .columns = (uint32_t)cells.x, .rows = (uint32_t)cells.y, .is_smooth = node_value(node, Surface_smooth).boolean};
    uint64_t digest = digest_of(context, node, &surface);
    Solid *solid = solid_find(context, digest);
    if (solid) return solid;

    TimedShader point = timed_shader_create(pass, node_value(node, Surface_point), 3, context->time);
    surface.point = point.shader;
    Float2 bad;
    Mesh *mesh = mesh_surface(pass->studio->pool, &surface, &bad);
    timed_shader_destroy(pass, &point);
    if (mesh) return solid_add(context, digest, (Shape){SHAPE_MESH, .mesh = mesh}, node);
    pass_error(pass, node_span(node, Surface_point), "`point` is NaN or infinite where @uv is (%g, %g)", bad.x, bad.y);
    return NULL;
}
