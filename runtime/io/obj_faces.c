#include "runtime/io/obj_faces.h"

#include <string.h>

// Faces on their way to being one mesh. Most points make only one vertex, which is found without hashing.
typedef struct {
    const ObjFaces *faces;
    uint32_t *first_vertex; // by point: one more than the first vertex made of it, or 0
    ARRAY(VertexKey) vertices;
    Welder others;
    Indexes other_vertices; // by number in `others`
    Indexes sizes, corners;
} Gathering;

static uint32_t vertex_for(Gathering *gathering, VertexKey key) {
    uint32_t *first = &gathering->first_vertex[key.words[OBJ_POINT]], fresh = (uint32_t)gathering->vertices.count;
    if (!*first) {
        *first = fresh + 1;
    } else if (!memcmp(&gathering->vertices.items[*first - 1], &key, sizeof key)) {
        return *first - 1;
    } else {
        uint32_t other = welder_number(&gathering->others, key);
        if (other < gathering->other_vertices.count) return gathering->other_vertices.items[other];
        array_push(&gathering->other_vertices, fresh);
    }
    array_push(&gathering->vertices, key);
    return fresh;
}

static void gather_sizes(Gathering *gathering, const ObjRun *run) {
    for (size_t i = 0; i < run->face_count; i++)
        array_push(&gathering->sizes, gathering->faces->sizes.items[run->first_face + i]);
}

static void gather_corner(Gathering *gathering, VertexKey key) {
    uint32_t vertex = vertex_for(gathering, key);
    array_push(&gathering->corners, vertex);
}

static Mesh *gathered_mesh(const Gathering *gathering) {
    size_t count = gathering->vertices.count;
    Float3 *points = mem_alloc(count, sizeof *points);
    for (size_t i = 0; i < count; i++)
        points[i] = gathering->faces->points.items[gathering->vertices.items[i].words[OBJ_POINT]];
    Mesh *mesh = mesh_from_faces(points, count,
                                 (Faces){gathering->sizes.items, gathering->corners.items, gathering->sizes.count});
    free(points);
    return mesh;
}

static void gathering_clear(Gathering *gathering) {
    for (size_t i = 0; i < gathering->vertices.count; i++)
        gathering->first_vertex[gathering->vertices.items[i].words[OBJ_POINT]] = 0;
    array_free(&gathering->vertices);
    welder_free(&gathering->others);
    array_free(&gathering->other_vertices);
    array_free(&gathering->sizes);
    array_free(&gathering->corners);
}

// Works out the normals of all smoothing groups at once, so that they are smooth across materials and uv seams.
static void add_smooth_normals(ObjFaces *faces, Gathering *gathering) {
    for (ObjRun *run = faces->runs.items; run < faces->runs.items + faces->runs.count; run++) {
        if (run->has_normals || !run->smoothing) continue;
        run->has_normals = true;
        gather_sizes(gathering, run);
        for (size_t i = 0; i < run->corner_count; i++) {
            uint32_t *indexes = faces->corners.items[run->first_corner + i].words;
            gather_corner(gathering, (VertexKey){{indexes[OBJ_POINT], run->smoothing}});
            indexes[OBJ_NORMAL] = (uint32_t)faces->normals.count + array_last(&gathering->corners);
        }
    }
    if (!gathering->sizes.count) return;
    Mesh *mesh = gathered_mesh(gathering);
    mesh_smooth(mesh);
    for (size_t i = 0; i < mesh->point_count; i++) array_push(&faces->normals, mesh->normals[i]);
    mesh_destroy(mesh);
    gathering_clear(gathering);
}

static void make_colors_linear(ObjFaces *faces) {
    Float3 *colors = faces->colors.items;
    float highest = 0;
    for (size_t i = 0; i < faces->colors.count; i++) highest = fmaxf(highest, brightest(colors[i]));
    for (size_t i = 0; i < faces->colors.count; i++)
        if (!isnan(colors[i].x)) colors[i] = linear_color(colors[i], highest < 2 ? 1 : 255);
}

static bool has_color(const ObjFaces *faces, uint32_t point) {
    return point < faces->colors.count && !isnan(faces->colors.items[point].x);
}

static void add_attributes(Mesh *mesh, const ObjFaces *faces, const VertexKey *vertices) {
    bool has_uvs = false, has_normals = false, has_colors = false;
    for (size_t i = 0; i < mesh->point_count; i++) {
        has_uvs |= vertices[i].words[OBJ_UV] != OBJ_ABSENT;
        has_normals |= vertices[i].words[OBJ_NORMAL] != OBJ_ABSENT;
        has_colors |= has_color(faces, vertices[i].words[OBJ_POINT]);
    }
    if (has_uvs) mesh->uvs = mem_zeroed(mesh->point_count, sizeof(Float2));
    if (has_normals) mesh->normals = mem_zeroed(mesh->point_count, sizeof(Float3));
    if (has_colors) mesh->colors = mem_alloc(mesh->point_count, sizeof(Float3));
    for (size_t i = 0; i < mesh->point_count; i++) {
        uint32_t point = vertices[i].words[OBJ_POINT], uv = vertices[i].words[OBJ_UV],
                 normal = vertices[i].words[OBJ_NORMAL];
        if (has_uvs && uv != OBJ_ABSENT) mesh->uvs[i] = faces->uvs.items[uv];
        if (has_normals && normal != OBJ_ABSENT) mesh->normals[i] = faces->normals.items[normal];
        if (has_colors) mesh->colors[i] = has_color(faces, point) ? faces->colors.items[point] : (Float3){1, 1, 1};
    }
    mend_normals(mesh);
}

// Zero if the runs belong in one part.
static int compare_parts(const ObjRun *a, const ObjRun *b) {
    if (a->node != b->node) return a->node - b->node;
    return a->material != b->material ? a->material - b->material : a->has_normals - b->has_normals;
}

static int compare_runs(const void *left, const void *right) {
    const ObjRun *a = left, *b = right;
    int order = compare_parts(a, b);
    return order ? order : (a->first_face > b->first_face) - (a->first_face < b->first_face);
}

static void add_part(Model *model, Gathering *gathering, const ObjRun *run) {
    Mesh *mesh = gathered_mesh(gathering);
    add_attributes(mesh, gathering->faces, gathering->vertices.items);
    gathering_clear(gathering);
    ModelNode *node = &model->nodes.items[run->node];
    if (!node->part_count++) node->first_part = model->parts.count;
    array_push(&model->parts, (ModelPart){mesh, .material = run->material});
}

void obj_build_parts(ObjFaces *faces, Model *model) {
    Gathering gathering = {.faces = faces, .first_vertex = mem_zeroed(faces->points.count, sizeof(uint32_t))};
    make_colors_linear(faces);
    add_smooth_normals(faces, &gathering);
    qsort(faces->runs.items, faces->runs.count, sizeof(ObjRun), compare_runs);
    const ObjRun *end = faces->runs.items + faces->runs.count;
    for (const ObjRun *run = faces->runs.items; run < end; run++) {
        gather_sizes(&gathering, run);
        for (size_t i = 0; i < run->corner_count; i++)
            gather_corner(&gathering, faces->corners.items[run->first_corner + i]);
        if (run + 1 == end || compare_parts(run, run + 1)) add_part(model, &gathering, run);
    }
    free(gathering.first_vertex);
}

void obj_faces_free(ObjFaces *faces) {
    array_free(&faces->points);
    array_free(&faces->normals);
    array_free(&faces->colors);
    array_free(&faces->uvs);
    array_free(&faces->sizes);
    array_free(&faces->corners);
    array_free(&faces->runs);
}
