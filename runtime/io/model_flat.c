#include "runtime/io/model_flat.h"

#include <errno.h>

// For free().
static Affine *place_nodes(const Model *model) {
    Affine *places = mem_alloc(model->nodes.count, sizeof *places);
    for (size_t i = 0; i < model->nodes.count; i++) {
        const ModelNode *node = &model->nodes.items[i];
        places[i] = node->parent == MODEL_NONE ? node->transform : affine_mul(&places[node->parent], &node->transform);
    }
    return places;
}

static bool is_shown(const ModelPart *part, const Affine *place) {
    return part->mesh->triangle_count && (part->influences || affine_stretch(place) != 0);
}

FlatSize model_flat_size(const Model *model) {
    FlatSize size = {0};
    Affine *places = place_nodes(model);
    for (size_t i = 0; i < model->nodes.count; i++)
        for (size_t j = 0; j < model->nodes.items[i].part_count; j++) {
            const ModelPart *part = &model->parts.items[model->nodes.items[i].first_part + j];
            if (!is_shown(part, &places[i])) continue;
            size.points += part->mesh->point_count;
            size.triangles += part->mesh->triangle_count;
            size.has_normals |= part->mesh->normals != NULL;
            size.has_uvs |= part->mesh->uvs != NULL;
        }
    free(places);
    return size;
}

static void morph(const Model *model, const ModelNode *node, const ModelPart *part, Mesh *mesh) {
    for (size_t i = 0; i < part->shift_count; i++) {
        const ModelShift *shift = &part->shifts[i];
        if (shift->morph >= node->morph_count) continue;
        float weight = (float)model->morphs.items[node->first_morph + shift->morph].weight;
        uint32_t at = shift->point;
        mesh->points[at] = float3_step(mesh->points[at], shift->offset, weight);
        if (mesh->normals) mesh->normals[at] = float3_step(mesh->normals[at], shift->normal_offset, weight);
    }
}

static Affine blend_bones(const Affine *carries, const Influence *influences, size_t width) {
    Affine blend = AFFINE_IDENTITY;
    double sum = 0;
    for (size_t i = 0; i < width; i++) {
        if (!(influences[i].weight > 0)) continue;
        sum += influences[i].weight;
        blend = affine_lerp(&blend, &carries[influences[i].joint], influences[i].weight / sum);
    }
    return blend;
}

static bool place_mesh(const ModelPart *part, const Affine *carries, Affine place, Mesh *mesh) {
    for (size_t i = 0; i < mesh->point_count; i++) {
        if (part->influences) place = blend_bones(carries, part->influences + i * part->width, part->width);
        mesh->points[i] = to_float3(affine_point(&place, to_vec3(mesh->points[i])));
        if (!float3_is_finite(mesh->points[i])) return false;
        if (mesh->normals) mesh->normals[i] = to_float3(affine_normal(&place, to_vec3(mesh->normals[i])));
    }
    if (affine_determinant(&place) >= 0) return true;
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        const uint32_t *corners = part->mesh->triangles[i].corners;
        mesh->triangles[i] = (Triangle){{corners[0], corners[2], corners[1]}};
    }
    return true;
}

bool model_flatten(const Model *model, FlatVisit *visit, void *state) {
    Affine *places = place_nodes(model), *carries = mem_alloc(model->bones.count, sizeof *carries);
    for (size_t i = 0; i < model->bones.count; i++)
        carries[i] = affine_mul(&places[model->bones.items[i].node], &model->bones.items[i].inverse_bind);
    bool ok = true;
    for (size_t i = 0; i < model->nodes.count; i++) {
        const ModelNode *node = &model->nodes.items[i];
        for (size_t j = 0; ok && j < node->part_count; j++) {
            const ModelPart *part = &model->parts.items[node->first_part + j];
            if (!is_shown(part, &places[i])) continue;
            Mesh mesh = *part->mesh;
            mesh.points = mem_copy(mesh.points, mesh.point_count, sizeof *mesh.points);
            mesh.triangles = mem_copy(mesh.triangles, mesh.triangle_count, sizeof *mesh.triangles);
            if (mesh.normals) mesh.normals = mem_copy(mesh.normals, mesh.point_count, sizeof *mesh.normals);
            morph(model, node, part, &mesh);
            ok = place_mesh(part, carries, places[i], &mesh);
            if (ok) visit(state, node, part, &mesh);
            free(mesh.points);
            free(mesh.triangles);
            free(mesh.normals);
        }
    }
    free(places);
    free(carries);
    if (!ok) errno = ERANGE;
    return ok;
}
