// Wavefront OBJ and MTL.
#include "runtime/io/model_flat.h"
#include "runtime/io/model_support.h"
#include "runtime/io/model_writers.h"
#include "runtime/math/srgb.h"

typedef struct {
    const Model *model;
    FILE *stream;
    bool has_materials;
    const ModelNode *node;       // the last one written
    size_t points, uvs, normals; // written so far
} Writer;

// A node with no name goes by that of the nearest above it.
static void write_name(const Writer *writer, const ModelNode *node) {
    while (!node->name && node->parent != MODEL_NONE) node = &writer->model->nodes.items[node->parent];
    fputs("o ", writer->stream);
    for (const char *c = node->name && *node->name ? node->name : "shape"; *c; c++)
        fputc((unsigned char)*c < ' ' || *c == '#' || *c == '\\' ? '_' : *c, writer->stream);
    fputc('\n', writer->stream);
}

static double level(float light) { return srgb_from_linear(unit_clamp(light)); }

static void write_vertices(const Mesh *mesh, FILE *stream) {
    for (size_t i = 0; i < mesh->point_count; i++) {
        fprintf(stream, "v %.9g %.9g %.9g", mesh->points[i].x, mesh->points[i].y, mesh->points[i].z);
        if (mesh->colors)
            fprintf(stream, " %.5g %.5g %.5g", level(mesh->colors[i].x), level(mesh->colors[i].y),
                    level(mesh->colors[i].z));
        fputc('\n', stream);
    }
    for (size_t i = 0; mesh->uvs && i < mesh->point_count; i++)
        fprintf(stream, "vt %.7g %.7g\n", mesh->uvs[i].x, mesh->uvs[i].y);
    for (size_t i = 0; mesh->normals && i < mesh->point_count; i++)
        fprintf(stream, "vn %.6f %.6f %.6f\n", mesh->normals[i].x, mesh->normals[i].y, mesh->normals[i].z);
}

static void write_corner(const Writer *writer, const Mesh *mesh, size_t point) {
    fprintf(writer->stream, " %zu", writer->points + point + 1);
    if (mesh->uvs) fprintf(writer->stream, "/%zu", writer->uvs + point + 1);
    if (mesh->normals) fprintf(writer->stream, "%s%zu", mesh->uvs ? "/" : "//", writer->normals + point + 1);
}

static void write_mesh(void *state, const ModelNode *node, const ModelPart *part, const Mesh *mesh) {
    Writer *writer = state;
    FILE *stream = writer->stream;
    if (ferror(stream)) return;
    if (node != writer->node) write_name(writer, node);
    writer->node = node;
    write_vertices(mesh, stream);
    if (writer->has_materials) fprintf(stream, "usemtl material_%d\n", part->material + 1);
    fputs(mesh->normals ? "s 1\n" : "s off\n", stream);
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        fputc('f', stream);
        for (int j = 0; j < 3; j++) write_corner(writer, mesh, mesh->triangles[i].corners[j]);
        fputc('\n', stream);
    }
    writer->points += mesh->point_count;
    if (mesh->uvs) writer->uvs += mesh->point_count;
    if (mesh->normals) writer->normals += mesh->point_count;
}

bool write_obj(const Model *model, const char *mtl_name, FILE *stream) {
    Writer writer = {.model = model, .stream = stream, .has_materials = mtl_name != NULL};
    if (mtl_name) fprintf(stream, "mtllib %s\n", mtl_name);
    return model_flatten(model, write_mesh, &writer) && !ferror(stream);
}

char *mtl_image_name(const Model *model, const char *stem, size_t image) {
    Text name = {0};
    text_format(&name, "%s_%zu.%s", stem, image + 1, model_image_is_jpeg(&model->images.items[image]) ? "jpg" : "png");
    return text_take(&name);
}

static void write_map(const Model *model, const char *stem, const char *keyword, const ModelMap *map, FILE *stream) {
    if (!map->is_used) return;
    const float(*rows)[3] = map->uv_rows;
    fputs(keyword, stream);
    if (rows[0][0] != 1 || rows[1][1] != 1) fprintf(stream, " -s %.7g %.7g 1", rows[0][0], rows[1][1]);
    if (rows[0][2] != 0 || rows[1][2] != 0) fprintf(stream, " -o %.7g %.7g 0", rows[0][2], rows[1][2]);
    if (map->wrap_u == MODEL_CLAMP && map->wrap_v == MODEL_CLAMP) fputs(" -clamp on", stream);
    char *name = mtl_image_name(model, stem, (size_t)map->image);
    fprintf(stream, " %s\n", name);
    free(name);
}

static void write_color(const char *keyword, Float3 color, FILE *stream) {
    fprintf(stream, "%s %.7g %.7g %.7g\n", keyword, color.x, color.y, color.z);
}

static void write_material(const Model *model, const char *stem, const ModelMaterial *material, FILE *stream) {
    bool is_glass = material->transmission > 0, is_unlit = material->is_unlit;
    const ModelMap unused = {0};
    // Half is the usual highlight, and the exponent is for programs that do not know Pr.
    float sheen = is_unlit ? 0 : material->specular / 2, gloss = 1 - material->roughness;
    write_color("Kd", is_unlit ? (Float3){0, 0, 0} : material->color, stream);
    write_color("Ks", (Float3){sheen, sheen, sheen}, stream);
    write_color("Ke", is_unlit ? material->color : material->emission, stream);
    fprintf(stream, "Ns %.7g\nPr %.7g\nPm %.7g\nNi %.7g\nd %.7g\nillum %d\n", 1000 * gloss * gloss, material->roughness,
            material->metallic, material->ior, is_glass ? 1 - material->transmission : material->opacity,
            is_glass ? 7 : 2);
    write_map(model, stem, "map_Kd", is_unlit ? &unused : &material->color_map, stream);
    write_map(model, stem, "map_Ke", is_unlit ? &material->color_map : &material->emission_map, stream);
    write_map(model, stem, "map_d", material->uses_alpha ? &material->color_map : &material->opacity_map, stream);
    write_map(model, stem, "map_Pr", &material->roughness_map, stream);
    write_map(model, stem, "map_Pm", &material->metallic_map, stream);
}

bool write_mtl(const Model *model, const char *stem, FILE *stream) {
    bool has_bare_part = false;
    for (size_t i = 0; i < model->parts.count; i++) has_bare_part |= model->parts.items[i].material == MODEL_NONE;
    for (size_t i = has_bare_part ? 0 : 1; i <= model->materials.count; i++) {
        ModelMaterial material = i ? model->materials.items[i - 1] : model_material();
        fprintf(stream, "newmtl material_%zu\n", i);
        write_material(model, stem, &material, stream);
        fputc('\n', stream);
    }
    return !ferror(stream);
}
