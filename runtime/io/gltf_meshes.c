#include "runtime/io/gltf_meshes.h"

#include "runtime/io/gltf_accessors.h"

#include <stdio.h>

enum { MODE_TRIANGLES = 4, MODE_STRIP, MODE_FAN };
enum { JOINTS_PER_SET = 4 };

// Which of the file's vertices each point of a mesh is.
typedef struct {
    size_t file_count;
    ARRAY(uint32_t) used;
} Vertices;

static size_t mode_of(GltfObject primitive) {
    size_t mode = gltf_has(primitive, "mode") ? gltf_size(primitive, "mode") : MODE_TRIANGLES;
    if (mode > MODE_FAN) gltf_problem(primitive, "`mode` cannot be %zu", mode);
    return mode;
}

static const GltfAccessor *positions_of(GltfObject primitive) {
    GltfObject attributes = gltf_object(primitive, "attributes");
    return gltf_require(attributes, "POSITION") ? gltf_accessor(attributes, "POSITION", 3, 3) : NULL;
}

size_t gltf_triangle_count(GltfObject primitive) {
    size_t mode = mode_of(primitive);
    if (mode < MODE_TRIANGLES) {
        model_warning(primitive.gltf->reading, "its points and lines are left out");
        return 0;
    }
    const GltfAccessor *positions = positions_of(primitive), *indexes = gltf_accessor(primitive, "indices", 1, 1);
    if (indexes && !gltf_holds_indexes(indexes)) gltf_problem(primitive, "`indices` must be unsigned whole numbers");
    if (!positions || primitive.gltf->failed) return 0;
    size_t corners = indexes ? indexes->count : positions->count;
    if (mode != MODE_TRIANGLES) return corners < 3 ? 0 : corners - 2;
    if (corners % 3 == 0) return corners / 3;
    gltf_problem(primitive, "%zu corners do not make whole triangles", corners);
    return 0;
}

// Places in the primitive's list of corners.
static Triangle corners_of(size_t mode, uint32_t i) {
    if (mode == MODE_STRIP) return (Triangle){{i, i + 1 + i % 2, i + 2 - i % 2}};
    if (mode == MODE_FAN) return (Triangle){{i + 1, i + 2, 0}};
    return (Triangle){{3 * i, 3 * i + 1, 3 * i + 2}};
}

static bool read_triangles(GltfObject primitive, size_t vertex_count, Mesh *mesh) {
    const GltfAccessor *indexes = gltf_accessor(primitive, "indices", 1, 1);
    size_t mode = mode_of(primitive);
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        mesh->triangles[i] = corners_of(mode, (uint32_t)i);
        for (int j = 0; indexes && j < 3; j++) {
            double vertex;
            gltf_element(indexes, mesh->triangles[i].corners[j], &vertex);
            if (vertex >= (double)vertex_count)
                return gltf_problem(primitive, "a face uses vertex %.0f, but there are %zu", vertex, vertex_count);
            mesh->triangles[i].corners[j] = (uint32_t)vertex;
        }
    }
    return true;
}

// Primitives often share one long list of vertices, and each uses a part of it.
static bool keep_used_vertices(Gltf *gltf, Mesh *mesh, Vertices *vertices) {
    uint32_t first = UINT32_MAX, last = 0;
    for (size_t i = 0; i < mesh->triangle_count; i++)
        for (int j = 0; j < 3; j++) {
            uint32_t vertex = mesh->triangles[i].corners[j];
            first = vertex < first ? vertex : first;
            last = vertex > last ? vertex : last;
        }
    size_t range = (size_t)last - first + 1;
    if (!gltf_spend(gltf, (double)range)) return false;
    uint32_t *points = mem_zeroed(range, sizeof *points);
    for (size_t i = 0; i < mesh->triangle_count; i++)
        for (int j = 0; j < 3; j++) points[mesh->triangles[i].corners[j] - first] = 1;
    for (size_t i = 0; i < range; i++) {
        if (!points[i]) continue;
        points[i] = (uint32_t)vertices->used.count;
        array_push(&vertices->used, (uint32_t)(first + i));
    }
    for (size_t i = 0; i < mesh->triangle_count; i++)
        for (int j = 0; j < 3; j++) mesh->triangles[i].corners[j] = points[mesh->triangles[i].corners[j] - first];
    free(points);
    return true;
}

// NULL if it is absent, or after a problem.
static const GltfAccessor *attribute(GltfObject owner, const char *name, int least, int most,
                                     const Vertices *vertices) {
    const GltfAccessor *accessor = gltf_accessor(owner, name, least, most);
    if (accessor && accessor->count != vertices->file_count)
        gltf_problem(owner, "`%s` has %zu elements for %zu vertices", name, accessor->count, vertices->file_count);
    const double effort_per_element = 4;
    return accessor && gltf_spend(owner.gltf, effort_per_element * (double)vertices->used.count) ? accessor : NULL;
}

static const GltfAccessor *numbered_attribute(GltfObject owner, const char *stem, size_t set, int width,
                                              const Vertices *vertices) {
    char name[32];
    snprintf(name, sizeof name, "%s_%zu", stem, set);
    return attribute(owner, name, width, width, vertices);
}

static void add_vectors(const GltfAccessor *accessor, double weight, const Vertices *vertices, Float3 *sums) {
    for (size_t i = 0; accessor && i < vertices->used.count; i++)
        sums[i] = to_float3(vec3_step(to_vec3(sums[i]), gltf_vec3(accessor, vertices->used.items[i]), weight));
}

// NULL without an accessor. There is a spare item at the end, as Mesh.points needs.
static Float3 *read_vectors(const GltfAccessor *accessor, const Vertices *vertices) {
    Float3 *vectors = accessor ? mem_zeroed(vertices->used.count + 1, sizeof *vectors) : NULL;
    add_vectors(accessor, 1, vertices, vectors);
    return vectors;
}

static Float2 *read_uvs(const GltfAccessor *accessor, const Vertices *vertices) {
    Float2 *uvs = accessor ? mem_alloc(vertices->used.count, sizeof *uvs) : NULL;
    for (size_t i = 0; accessor && i < vertices->used.count; i++) {
        Vec3 uv = gltf_vec3(accessor, vertices->used.items[i]);
        uvs[i] = (Float2){(float)uv.x, (float)(1 - uv.y)};
    }
    return uvs;
}

static void read_attributes(GltfObject attributes, size_t uv_set, const Vertices *vertices, Mesh *mesh) {
    free(mesh->points);
    mesh->point_count = vertices->used.count;
    mesh->points = read_vectors(attribute(attributes, "POSITION", 3, 3, vertices), vertices);
    mesh->normals = read_vectors(attribute(attributes, "NORMAL", 3, 3, vertices), vertices);
    mesh->colors = read_vectors(attribute(attributes, "COLOR_0", 3, 4, vertices), vertices);
    mesh->uvs = read_uvs(numbered_attribute(attributes, "TEXCOORD", uv_set, 2, vertices), vertices);
}

static void apply_morphs(GltfObject primitive, const GltfPose *pose, const Vertices *vertices, Mesh *mesh) {
    size_t count = gltf_length(primitive, "targets");
    for (size_t i = 0; i < count && i < pose->weight_count && gltf_spend(primitive.gltf, 1); i++) {
        if (pose->weights[i] == 0) continue;
        GltfObject target = gltf_object_at(primitive, "targets", i);
        add_vectors(attribute(target, "POSITION", 3, 3, vertices), pose->weights[i], vertices, mesh->points);
        if (mesh->normals)
            add_vectors(attribute(target, "NORMAL", 3, 3, vertices), pose->weights[i], vertices, mesh->normals);
    }
}

typedef struct {
    const GltfAccessor *joints, *weights;
} Influences;

typedef ARRAY(Influences) InfluenceSets;

static bool find_influences(GltfObject attributes, const Vertices *vertices, InfluenceSets *sets) {
    for (;;) {
        Influences set = {numbered_attribute(attributes, "JOINTS", sets->count, JOINTS_PER_SET, vertices),
                          numbered_attribute(attributes, "WEIGHTS", sets->count, JOINTS_PER_SET, vertices)};
        if (!set.joints && !set.weights) return !attributes.gltf->failed;
        if (!set.joints || !set.weights) return gltf_problem(attributes, "its JOINTS and WEIGHTS must come in pairs");
        if (!gltf_holds_indexes(set.joints)) return gltf_problem(attributes, "JOINTS must be unsigned whole numbers");
        array_push(sets, set);
    }
}

// The weighted mean of a vertex's joints. A vertex with no weights stays where it is.
static bool blend_joints(GltfObject attributes, const InfluenceSets *sets, const GltfPose *pose, size_t vertex,
                         Affine *blend) {
    double total = 0;
    *blend = AFFINE_IDENTITY;
    for (size_t set = 0; set < sets->count; set++) {
        double joints[JOINTS_PER_SET], weights[JOINTS_PER_SET];
        gltf_element(sets->items[set].joints, vertex, joints);
        gltf_element(sets->items[set].weights, vertex, weights);
        for (int i = 0; i < JOINTS_PER_SET; i++) {
            if (weights[i] <= 0) continue;
            if (joints[i] >= (double)pose->joint_count)
                return gltf_problem(attributes, "a vertex uses joint %.0f, but its skin has %zu", joints[i],
                                    pose->joint_count);
            total += weights[i];
            *blend = affine_lerp(blend, &pose->joints[(size_t)joints[i]], weights[i] / total);
        }
    }
    return true;
}

static void apply_skin(GltfObject attributes, const GltfPose *pose, const Vertices *vertices, Mesh *mesh) {
    InfluenceSets sets = {0};
    bool ok = find_influences(attributes, vertices, &sets);
    for (size_t i = 0; ok && i < mesh->point_count; i++) {
        Affine blend;
        ok = blend_joints(attributes, &sets, pose, vertices->used.items[i], &blend);
        mesh->points[i] = to_float3(affine_point(&blend, to_vec3(mesh->points[i])));
        if (mesh->normals) mesh->normals[i] = to_float3(affine_normal(&blend, to_vec3(mesh->normals[i])));
    }
    array_free(&sets);
}

Mesh *gltf_read_primitive(GltfObject primitive, size_t uv_set, const GltfPose *pose) {
    Gltf *gltf = primitive.gltf;
    GltfObject attributes = gltf_object(primitive, "attributes");
    const GltfAccessor *positions = positions_of(primitive);
    if (!positions) return NULL;
    Vertices vertices = {.file_count = positions->count};
    Mesh *mesh = mesh_create(0, gltf_triangle_count(primitive));
    if (read_triangles(primitive, vertices.file_count, mesh) && keep_used_vertices(gltf, mesh, &vertices))
        read_attributes(attributes, uv_set, &vertices, mesh);
    if (!gltf->failed) apply_morphs(primitive, pose, &vertices, mesh);
    if (!gltf->failed && pose->joints) apply_skin(attributes, pose, &vertices, mesh);
    for (size_t i = 0; mesh->normals && i < mesh->point_count; i++)
        mesh->normals[i] = float3_normalize(mesh->normals[i]);
    array_free(&vertices.used);
    if (!gltf->failed) return mesh;
    mesh_destroy(mesh);
    return NULL;
}
