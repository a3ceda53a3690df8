#include "runtime/io/model_flat.h"
#include "runtime/io/model_support.h"
#include "runtime/io/model_writers.h"
#include "runtime/math/srgb.h"

#include <errno.h>

typedef struct {
    const Model *model;
    FILE *stream;
    FlatSize size;
    bool has_colors;
    uint32_t first_point; // of the mesh in hand
} Writer;

// If any vertex has a normal, all must; then a mesh of flat facets needs three vertices for each.
static bool is_split(const Writer *writer, const Mesh *mesh) { return writer->size.has_normals && !mesh->normals; }

static size_t vertex_count(const Writer *writer, const Mesh *mesh) {
    return is_split(writer, mesh) ? 3 * mesh->triangle_count : mesh->point_count;
}

static void count_vertices(void *state, const ModelNode *node, const ModelPart *part, const Mesh *mesh) {
    (void)node;
    Writer *writer = state;
    writer->size.points += vertex_count(writer, mesh);
    writer->has_colors |= mesh->colors || part->material != MODEL_NONE;
}

static uint8_t level(float light) { return (uint8_t)lround(255 * srgb_from_linear(unit_clamp(light))); }

static void write_vertex(const Writer *writer, const Mesh *mesh, size_t point, Float3 normal, Float3 tint) {
    fwrite(&mesh->points[point], sizeof(Float3), 1, writer->stream);
    if (writer->size.has_normals) fwrite(&normal, sizeof normal, 1, writer->stream);
    if (writer->size.has_uvs)
        fwrite(mesh->uvs ? &mesh->uvs[point] : &(Float2){0, 0}, sizeof(Float2), 1, writer->stream);
    Float3 color = mesh->colors ? float3_mul(tint, mesh->colors[point]) : tint;
    if (writer->has_colors) fwrite((uint8_t[]){level(color.x), level(color.y), level(color.z)}, 1, 3, writer->stream);
}

static void write_vertices(void *state, const ModelNode *node, const ModelPart *part, const Mesh *mesh) {
    (void)node;
    const Writer *writer = state;
    Float3 tint =
        part->material == MODEL_NONE ? (Float3){1, 1, 1} : writer->model->materials.items[part->material].color;
    if (!is_split(writer, mesh)) {
        for (size_t i = 0; i < mesh->point_count; i++)
            write_vertex(writer, mesh, i, mesh->normals ? mesh->normals[i] : (Float3){0, 0, 0}, tint);
        return;
    }
    for (size_t i = 0; i < mesh->triangle_count; i++)
        for (int j = 0; j < 3; j++)
            write_vertex(writer, mesh, mesh->triangles[i].corners[j], facet_normal(mesh, i), tint);
}

static void write_faces(void *state, const ModelNode *node, const ModelPart *part, const Mesh *mesh) {
    (void)node, (void)part;
    Writer *writer = state;
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        fputc(3, writer->stream);
        for (uint32_t j = 0; j < 3; j++)
            write_uint32(writer->first_point + (is_split(writer, mesh) ? 3 * i + j : mesh->triangles[i].corners[j]),
                         writer->stream);
    }
    writer->first_point += (uint32_t)vertex_count(writer, mesh);
}

static void write_header(const Writer *writer) {
    FILE *stream = writer->stream;
    fprintf(stream, "ply\nformat binary_little_endian 1.0\nelement vertex %zu\n", writer->size.points);
    fputs("property float x\nproperty float y\nproperty float z\n", stream);
    if (writer->size.has_normals) fputs("property float nx\nproperty float ny\nproperty float nz\n", stream);
    if (writer->size.has_uvs) fputs("property float s\nproperty float t\n", stream);
    if (writer->has_colors) fputs("property uchar red\nproperty uchar green\nproperty uchar blue\n", stream);
    fprintf(stream, "element face %zu\nproperty list uchar int vertex_indices\nend_header\n", writer->size.triangles);
}

bool write_ply(const Model *model, FILE *stream) {
    Writer writer = {.model = model, .stream = stream, .size = model_flat_size(model)};
    writer.size.points = 0;
    if (!model_flatten(model, count_vertices, &writer)) return false;
    if (writer.size.points > INT32_MAX) {
        errno = EFBIG;
        return false;
    }
    write_header(&writer);
    return model_flatten(model, write_vertices, &writer) && model_flatten(model, write_faces, &writer) &&
           !ferror(stream);
}
