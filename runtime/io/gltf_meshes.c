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

// NULL without an accessor. There is a spare item at the end, as Mesh.points needs.
static Float3 *read_vectors(const GltfAccessor *accessor, const Vertices *vertices) {
    Float3 *vectors = accessor ? mem_zeroed(vertices->used.count + 1, sizeof *vectors) : NULL;
    for (size_t i = 0; accessor && i < vertices->used.count; i++)
        vectors[i] = to_float3(gltf_vec3(accessor, vertices->used.items[i]));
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

static Vec3 offset_at(const GltfAccessor *accessor, size_t vertex) {
    return accessor ? gltf_vec3(accessor, vertex) : (Vec3){0, 0, 0};
}

static void read_shifts(GltfObject primitive, const Vertices *vertices, ModelPart *part) {
    ARRAY(ModelShift) shifts = {0};
    size_t count = gltf_length(primitive, "targets");
    for (uint32_t morph = 0; morph < count && gltf_spend(primitive.gltf, 1); morph++) {
        GltfObject target = gltf_object_at(primitive, "targets", morph);
        const GltfAccessor *offsets = attribute(target, "POSITION", 3, 3, vertices);
        const GltfAccessor *normals = attribute(target, "NORMAL", 3, 3, vertices);
        size_t before = shifts.count;
        for (uint32_t i = 0; (offsets || normals) && i < vertices->used.count; i++) {
            Vec3 offset = offset_at(offsets, vertices->used.items[i]),
                 normal = offset_at(normals, vertices->used.items[i]);
            if (vec3_dot(offset, offset) + vec3_dot(normal, normal) != 0)
                array_push(&shifts, (ModelShift){i, morph, to_float3(offset), to_float3(normal)});
        }
        gltf_spend(primitive.gltf, (double)((shifts.count - before) * sizeof(ModelShift)));
    }
    part->shifts = shifts.items;
    part->shift_count = shifts.count;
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

static void read_influences(GltfObject attributes, const Influences *set, const GltfSkin *skin, size_t vertex,
                            Influence *influences) {
    double joints[JOINTS_PER_SET], weights[JOINTS_PER_SET];
    gltf_element(set->joints, vertex, joints);
    gltf_element(set->weights, vertex, weights);
    for (int i = 0; i < JOINTS_PER_SET; i++) {
        if (weights[i] <= 0) continue;
        if (joints[i] >= (double)skin->count)
            gltf_problem(attributes, "a vertex uses joint %.0f, but its skin has %zu", joints[i], skin->count);
        influences[i] = (Influence){(uint32_t)(skin->first + (size_t)joints[i]), (float)weights[i]};
    }
}

static void read_skin(GltfObject attributes, const GltfSkin *skin, const Vertices *vertices, ModelPart *part) {
    InfluenceSets sets = {0};
    if (find_influences(attributes, vertices, &sets) && sets.count &&
        gltf_spend(attributes.gltf, (double)(vertices->used.count * sets.count * JOINTS_PER_SET))) {
        part->width = sets.count * JOINTS_PER_SET;
        Influence *next = part->influences = mem_zeroed(vertices->used.count * part->width, sizeof(Influence));
        for (size_t i = 0; i < vertices->used.count; i++)
            for (size_t set = 0; set < sets.count; set++, next += JOINTS_PER_SET)
                read_influences(attributes, &sets.items[set], skin, vertices->used.items[i], next);
    }
    array_free(&sets);
}

bool gltf_read_primitive(GltfObject primitive, size_t uv_set, const GltfSkin *skin, ModelPart *part) {
    Gltf *gltf = primitive.gltf;
    GltfObject attributes = gltf_object(primitive, "attributes");
    const GltfAccessor *positions = positions_of(primitive);
    if (!positions) return false;
    Vertices vertices = {.file_count = positions->count};
    Mesh *mesh = part->mesh = mesh_create(0, gltf_triangle_count(primitive));
    if (read_triangles(primitive, vertices.file_count, mesh) && keep_used_vertices(gltf, mesh, &vertices))
        read_attributes(attributes, uv_set, &vertices, mesh);
    if (!gltf->failed) read_shifts(primitive, &vertices, part);
    if (!gltf->failed && skin) read_skin(attributes, skin, &vertices, part);
    for (size_t i = 0; mesh->normals && i < mesh->point_count; i++)
        mesh->normals[i] = float3_normalize(mesh->normals[i]);
    array_free(&vertices.used);
    return !gltf->failed;
}
