#include "runtime/stage/mesh_node.h"

#include "lang/base/hash.h"
#include "runtime/geometry/subdivide.h"
#include "runtime/vm/collections.h"

static uint64_t digest_of(const Context *context, const Node *node) {
    static const PropertyId lists[] = {Mesh_points, Mesh_faces, Mesh_normals, Mesh_uvs, Mesh_colors};
    uint64_t digest = hash_mix(KIND_Mesh, node_value(node, Mesh_smooth).boolean);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        Value list = node_value(node, lists[i]);
        digest = hash_pointer(digest, list.type == TYPE_LIST ? list.list : NULL);
    }
    return node->traits & TRAIT_OWN_RESHAPING ? hash_mix(digest, scalar(context->time).bits) : digest;
}

// NULL if the node has no such list.
static Float3 *read_vectors(const Context *context, const Node *node, PropertyId id) {
    Value list = node_value(node, id);
    if (list.type != TYPE_LIST) return NULL;
    Float3 *vectors = mem_alloc(list_count(list.list), sizeof *vectors);
    for (size_t i = 0; i < list_count(list.list); i++) {
        Vec3 vector = read_item(context, node, id, list_get(list.list, i));
        if (vec3_length(vector) > TRACE_REACH)
            pass_error(context->pass, node_span(node, id), "`%s[%zu]` is too large: the limit is %g",
                       property_specs[id].name, i, TRACE_REACH);
        vectors[i] = to_float3(vector);
    }
    return vectors;
}

static size_t corner_count(Value face) { return face.type == TYPE_LIST ? list_count(face.list) : 3; }

static Mesh *read_faces(const Context *context, const Node *node, const Float3 *points) {
    const List *faces = node_value(node, Mesh_faces).list;
    size_t face_count = list_count(faces), total = 0;
    for (size_t i = 0; i < face_count; i++) total += corner_count(list_get(faces, i));
    if (!pass_check_limit(context->pass, LIMIT_TRIANGLES, (double)(total - 2 * face_count), node->span)) return NULL;
    uint32_t *sizes = mem_alloc(face_count, sizeof *sizes), *corners = mem_alloc(total, sizeof *corners),
             *next = corners;
    for (size_t i = 0; i < face_count; i++) {
        Value face = list_get(faces, i);
        sizes[i] = (uint32_t)corner_count(face);
        for (size_t j = 0; j < sizes[i]; j++)
            *next++ = (uint32_t)(face.type == TYPE_LIST ? list_get(face.list, j).number : face.vector[j]);
    }
    size_t point_count = list_count(node_value(node, Mesh_points).list);
    Mesh *mesh = mesh_from_faces(points, point_count, (Faces){sizes, corners, face_count});
    free(sizes);
    free(corners);
    return mesh;
}

static void read_attributes(const Context *context, const Node *node, Mesh *mesh) {
    mesh->colors = read_vectors(context, node, Mesh_colors);
    mesh->normals = read_vectors(context, node, Mesh_normals);
    for (size_t i = 0; mesh->normals && i < mesh->point_count; i++)
        mesh->normals[i] = float3_normalize(mesh->normals[i]);
    if (!mesh->normals && node_value(node, Mesh_smooth).boolean) mesh_smooth(mesh);
    Float3 *uvs = read_vectors(context, node, Mesh_uvs);
    if (!uvs) return;
    mesh->uvs = mem_alloc(mesh->point_count, sizeof *mesh->uvs);
    for (size_t i = 0; i < mesh->point_count; i++) mesh->uvs[i] = (Float2){uvs[i].x, uvs[i].y};
    free(uvs);
}

Solid *mesh_node_cage(const Context *context, const Node *node) {
    uint64_t digest = digest_of(context, node);
    Solid *solid = solid_find(context, digest);
    if (solid) return solid;
    Float3 *points = read_vectors(context, node, Mesh_points);
    Mesh *mesh = read_faces(context, node, points);
    free(points);
    if (mesh) read_attributes(context, node, mesh);
    if (!context->pass->failed) return solid_add(context, digest, (Shape){SHAPE_MESH, .mesh = mesh}, node);
    mesh_destroy(mesh);
    return NULL;
}

Solid *mesh_node_subdivide(const Context *context, const Node *node, Solid *cage) {
    int levels = (int)node_value(node, Mesh_subdivide).number;
    if (!cage || !levels) return cage;
    uint64_t digest = hash_mix(hash_mix(cage->digest, Mesh_subdivide), (uint64_t)levels);
    Solid *solid = solid_find(context, digest);
    if (solid) return solid;
    double triangles = mesh_subdivided_triangles(cage->shape.mesh, levels);
    if (!pass_check_limit(context->pass, LIMIT_TRIANGLES, triangles, node_span(node, Mesh_subdivide))) return NULL;
    return solid_add(context, digest, (Shape){SHAPE_MESH, .mesh = mesh_subdivide(cage->shape.mesh, levels)}, node);
}
