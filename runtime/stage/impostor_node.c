#include "runtime/stage/impostor_node.h"

#include "lang/base/hash.h"
#include "runtime/render/cards.h"
#include "runtime/scene/draft.h"
#include "runtime/signal/algebra.h"
#include "runtime/stage/arrangement.h"
#include "runtime/stage/texture.h"

#include <stddef.h>

enum { ALPHA = 3, RGBA };

typedef struct {
    Asset asset;
    Solid *solid; // held; NULL if there is nothing to see
    Value material;
    Value inherited; // the Material that it was baked under, whose address is in its digest; or nil
} Impostor;

// One of the colours of the atlas and its coverage, as signals. `field` is the colour's offset in a CardTexel.
static void sample_atlas(Graph *graph, const Cards *cards, size_t field, Scalar rgba[RGBA]) {
    size_t width = (size_t)cards->width, count = width * (size_t)cards->height;
    float least = 0, most = 0;
    for (size_t i = 0; i < 3 * count; i++) {
        float value = ((const float *)((const char *)&cards->atlas[i / 3] + field))[i % 3];
        least = fminf(least, value);
        most = fmaxf(most, value);
    }
    for (int c = 0; c < RGBA; c++) rgba[c] = scalar(0);
    if (least == most && field != offsetof(CardTexel, own)) return;

    uint16_t *levels = mem_alloc(count, RGBA * sizeof *levels);
    for (size_t i = 0; i < count; i++) {
        const float *color = (const float *)((const char *)&cards->atlas[i] + field);
        uint16_t *to = levels + RGBA * (count - width - i / width * width + i % width);
        for (int c = 0; c < ALPHA; c++)
            to[c] = least == most ? 0 : (uint16_t)lroundf((color[c] - least) / (most - least) * UINT16_MAX);
        to[ALPHA] = (uint16_t)lroundf(cards->atlas[i].coverage * UINT16_MAX);
    }
    Texture *texture = texture_create((Picture){cards->width, cards->height, RGBA, TEXELS_16, levels},
                                      hash_bytes(width, levels, count * RGBA * sizeof *levels));
    Scalar side = s_select(graph, s_input(graph, INPUT_FRONT, 0), scalar(0), scalar(0.5));
    const Scalar uv[2] = {s_add(graph, s_input(graph, INPUT_UV, 0), side), s_input(graph, INPUT_UV, 1)};
    texture_sample(graph, texture, (Sampling){.wrap_u = WRAP_CLAMP, .wrap_v = WRAP_CLAMP}, uv, rgba);
    texture_release(texture);
    for (int c = 0; c < ALPHA; c++)
        rgba[c] = least == most ? scalar(0) : s_add(graph, s_mul(graph, rgba[c], scalar(most - least)), scalar(least));
}

static SVec3 input_vector(Graph *graph, Input input) {
    return (SVec3){s_input(graph, input, 0), s_input(graph, input, 1), s_input(graph, input, 2)};
}

// A slanting ray meets the cards of all three axes, and each shows the same leaves. Weighting their optical depths by
// the cosine makes the sum that of one set, and leaves what is solid opaque. A part whose shading normal is turned
// from the ray stands for surface beyond the outline, and is clear.
static Scalar slanted_opacity(Graph *graph, Scalar coverage) {
    Scalar cosine = svec3_dot(graph, input_vector(graph, INPUT_VIEW), input_vector(graph, INPUT_NORMAL));
    cosine = s_select(graph, s_input(graph, INPUT_FRONT, 0), cosine, s_neg(graph, cosine));
    Scalar clear = s_max(graph, s_sub(graph, scalar(1), coverage), scalar(0));
    return s_sub(graph, scalar(1), s_pow(graph, clear, s_max(graph, cosine, scalar(0))));
}

static bool make_material(Vm *vm, const Cards *cards, Span span, Value *material) {
    static const struct {
        PropertyId id;
        Channel channel;
    } means[] = {{Material_roughness, CHANNEL_ROUGHNESS},
                 {Material_metallic, CHANNEL_METALLIC},
                 {Material_specular, CHANNEL_SPECULAR},
                 {Material_translucency, CHANNEL_TRANSLUCENCY}};
    Graph *graph = vm->graph;
    Scalar color[RGBA], inherited[RGBA], emission[RGBA];
    sample_atlas(graph, cards, offsetof(CardTexel, own), color);
    sample_atlas(graph, cards, offsetof(CardTexel, inherited), inherited);
    sample_atlas(graph, cards, offsetof(CardTexel, emission), emission);
    for (int c = 0; c < ALPHA && !scalar_is_plain(inherited[c]); c++)
        color[c] = s_add(graph, color[c], s_mul(graph, inherited[c], s_input(graph, INPUT_COLOR, c)));
    if (!scalar_is_plain(emission[0]) && !cards->is_unlit)
        diag_warning(vm->host.diags, span, "an Impostor glows only towards +X, +Y and +Z; put what glows beside it");
    Scalar opacity = slanted_opacity(graph, color[ALPHA]);

    Draft draft = {.kind = KIND_Material, .span = span};
    draft_set(&draft, Material_color, value_from_scalars(vm, TYPE_VEC3, color));
    draft_set(&draft, Material_emission, value_from_scalars(vm, TYPE_VEC3, emission));
    draft_set(&draft, Material_opacity, value_from_scalars(vm, TYPE_NUMBER, &opacity));
    draft_set(&draft, Material_unlit, value_bool(cards->is_unlit));
    for (size_t i = 0; i < COUNT_OF(means); i++)
        draft_set(&draft, means[i].id, value_number(fminf(cards->means[means[i].channel], 1)));
    return draft_finish(vm, &draft, material);
}

typedef struct {
    Visitor visitor;
    Bounds bounds;
} Framer;

static void frame_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    if (placed->solid->shape.type == SHAPE_PLANE)
        pass_error(context->pass, placed->node->span, "an endless Plane cannot be in an Impostor: use a Rect");
    solid_extend(placed->solid, &placed->transform, &((Framer *)visitor)->bounds);
}

// Arranges the children under an inherited colour that is one grey.
static void arrange_children(Arrangement *arrangement, Context root, const Node *node, double grey, Wardrobe wardrobe) {
    for (int c = 0; c < 3; c++) root.paint.color[c] = scalar(grey);
    for (uint32_t i = 0; i < node->child_count; i++) arrange(arrangement, &root, node->children[i], WALK_ALL, wardrobe);
}

static Cards bake_children(const Context *root, const Node *node) {
    Pass *pass = root->pass;
    int resolution = (int)node_value(node, Impostor_resolution).number;
    int layers = (int)node_value(node, Impostor_layers).number;
    pass->baked_texels += cards_most_texels(resolution, layers);
    if (!pass_check_limit(pass, LIMIT_PIXELS, pass->baked_texels, node->span)) return (Cards){0};
    Framer framer = {{.shape = frame_shape}, BOUNDS_EMPTY};
    for (uint32_t i = 0; i < node->child_count; i++) walk_node(root, node->children[i], &framer.visitor);
    if (pass->failed || bounds_is_empty(&framer.bounds)) return (Cards){0};

    Palette palette = {0};
    Map uses = {0};
    Arrangement arrangements[2] = {0};
    Looks looks[2] = {0};
    count_uses(node, &uses);
    for (int i = 0; i < 2; i++)
        arrange_children(&arrangements[i], *root, node, i, (Wardrobe){&palette, &looks[i], &uses});
    arrangement_build(&arrangements[0], NULL, pass, node->span);
    Cards cards = {0};
    if (arrangements[0].layer && !pass->failed) {
        palette_update(&palette, pass->vm, 0);
        Snapshot dark = {.world = {{arrangements[0].layer}, 1}, .materials = palette.materials.items}, light = dark;
        dark.looks = looks[0].items;
        light.looks = looks[1].items;
        Sitter sitter = {&dark, &light, framer.bounds, resolution, layers};
        cards = cards_bake(pass->studio->pool, &sitter);
    }
    for (int i = 0; i < 2; i++) {
        arrangement_free(&arrangements[i]);
        array_free(&looks[i]);
    }
    map_free(&uses);
    palette_free(&palette, pass->vm);
    return cards;
}

// Takes the mesh. It is kept under its content, so bakes that differ only in paint share it.
static Solid *solid_of(const Context *context, Mesh *mesh) {
    uint64_t digest = hash_bytes(KIND_Impostor, mesh->points, mesh->point_count * sizeof *mesh->points);
    digest = hash_bytes(digest, mesh->normals, mesh->point_count * sizeof *mesh->normals);
    digest = hash_bytes(digest, mesh->uvs, mesh->point_count * sizeof *mesh->uvs);
    digest = hash_bytes(digest, mesh->triangles, mesh->triangle_count * sizeof *mesh->triangles);
    Solid *solid = solid_find(context, digest);
    if (!solid) return solid_add(context, digest, (Shape){.type = SHAPE_MESH, .mesh = mesh}, NULL);
    mesh_destroy(mesh);
    return solid;
}

static void impostor_destroy(Vm *vm, Asset *asset) {
    Impostor *impostor = (Impostor *)asset;
    if (impostor->solid) impostor->solid->asset.holders--;
    value_release(vm, impostor->material);
    value_release(vm, impostor->inherited);
}

// It has a pass of its own, so nothing of the frame that first needs it gets into the pictures.
static Impostor *impostor_create(const Context *context, const Node *node) {
    Vm *vm = context->pass->vm;
    Pass pass;
    Context root = pass_begin(&pass, vm, 0, 0);
    root.paint.material = context->paint.material;
    pass.baked_texels = context->pass->baked_texels;
    Cards cards = bake_children(&root, node);
    context->pass->baked_texels = pass.baked_texels;
    Value material = value_nil();
    if (cards.mesh && !make_material(vm, &cards, node->span, &material)) pass.failed = true;
    free(cards.atlas);
    Solid *solid = cards.mesh ? solid_of(context, cards.mesh) : NULL;
    if (!pass_end(&pass, node->span)) {
        value_release(vm, material);
        context->pass->failed = true;
        return NULL;
    }
    Impostor impostor = {{.destroy = impostor_destroy,
                          .source = value_of((Object *)&node->object),
                          .bytes = (size_t)cards.width * (size_t)cards.height * 3 * RGBA * sizeof(uint16_t)},
                         solid,
                         material,
                         value_nil()};
    if (solid) solid->asset.holders++;
    if (root.paint.material) impostor.inherited = value_retain(value_of((Object *)&root.paint.material->object));
    return mem_copy(&impostor, 1, sizeof impostor);
}

void walk_impostor(const Context *context, const Node *node, Visitor *visitor) {
    if ((visitor->filter == WALK_MOVING && !context->moves) || context->pass->failed) return;
    Assets *assets = &context->pass->studio->assets;
    uint64_t digest = hash_pointer(hash_pointer(KIND_Impostor, node), context->paint.material);
    Impostor *impostor = assets_find(assets, digest);
    if (!impostor) {
        if (!(impostor = impostor_create(context, node))) return;
        assets_add(assets, digest, &impostor->asset);
    }
    if (!impostor->solid) return;
    Context dressed = *context;
    dressed.paint.material = impostor->material.node;
    walk_solid(&dressed, node, impostor->solid, (Vec3){1, 1, 1}, visitor);
}
