// Bakes a shape's paint: to numbers if it is even, to textures where the uvs allow, and otherwise to vertex colours.
#include "runtime/geometry/field.h"
#include "runtime/geometry/refine.h"
#include "runtime/io/png.h"
#include "runtime/math/srgb.h"
#include "runtime/stage/export_take.h"
#include "runtime/stage/export_texels.h"

// The first patterns get the most room, and later ones less, so that thousands of them still make a file that opens.
enum { LARGEST_TEXTURE = 1024, SMALLEST_TEXTURE = 32, TEXELS_PER_HALVING = 6 << 20 };
enum { FINEST_MESH = 60000, COARSE_MESH = 2000, TRIANGLES_PER_HALVING = 300000 };

#define WORLD_INPUTS (READS(WORLD) | READS(NORMAL) | READS(VIEW))
#define SPATIAL_INPUTS (READS(POS) | READS(DEFORMED) | READS(UV) | WORLD_INPUTS)
#define BADGE_INPUTS (READS(INDEX) | READS(AGE) | READS(LIFE) | READS(VELOCITY))

static const uint32_t COLOR_CHANNELS = 7 << CHANNEL_COLOR;
static const uint32_t FINISH_CHANNELS = 1 << CHANNEL_ROUGHNESS | 1 << CHANNEL_METALLIC;

typedef struct {
    Take *take;
    Pool *pool;
    const Material *material;
    Inputs inputs; // that its shaders read
    const Placed *placed;
    const Affine *to_world;
    Affine to_own;
    Badge badge;
    const Curves *cloud; // whose balls have badges of their own, or NULL
    Mesh *mesh;
    const Spot *spots; // where it is being sampled
    size_t count;
    float *rows[CHANNEL_COUNT]; // the samples of each channel that varies
} Baker;

static Vec3 value_at(const Float3 *values, const uint32_t *corners, Spot spot) {
    Vec3 sum = vec3_scale(to_vec3(values[corners[0]]), 1.0 - spot.b - spot.c);
    return vec3_step(vec3_step(sum, to_vec3(values[corners[1]]), spot.b), to_vec3(values[corners[2]]), spot.c);
}

static Vec3 normal_at(const Mesh *mesh, const uint32_t *corners, Spot spot) {
    if (mesh->normals) return value_at(mesh->normals, corners, spot);
    Vec3 a = to_vec3(mesh->points[corners[0]]), b = to_vec3(mesh->points[corners[1]]);
    return vec3_cross(vec3_sub(b, a), vec3_sub(to_vec3(mesh->points[corners[2]]), a));
}

static Float3 uv_at(const Mesh *mesh, const uint32_t *corners, Spot spot, Vec3 normal, Float3 pos) {
    Float3 uvs[3];
    for (int i = 0; i < 3; i++) {
        Float2 uv = mesh->uvs ? mesh->uvs[corners[i]] : projected_uv(normal, pos);
        uvs[i] = (Float3){uv.x, uv.y, 0};
    }
    return to_float3(value_at(uvs, (const uint32_t[]){0, 1, 2}, spot));
}

static void fill_badge(const Baker *baker, uint32_t point, size_t lane, FieldBatch *batch) {
    Vitals vitals = {baker->badge.index, baker->badge.age, baker->badge.life, baker->badge.velocity};
    if (baker->cloud) vitals = baker->cloud->vitals[point / (baker->mesh->point_count / baker->cloud->knot_count)];
    batch->rows[INPUT_INDEX][0][lane] = vitals.index;
    batch->rows[INPUT_AGE][0][lane] = vitals.age;
    batch->rows[INPUT_LIFE][0][lane] = vitals.life;
    field_set(batch, INPUT_VELOCITY, lane, vitals.velocity);
}

static void fill_inputs(const void *context, size_t first, size_t count, FieldBatch *batch) {
    const float far_from_edges = 1e6f;
    const Baker *baker = context;
    const Mesh *mesh = baker->mesh;
    for (size_t i = 0; i < count; i++) {
        Spot spot = baker->spots[first + i];
        const uint32_t *corners = mesh->triangles[spot.triangle].corners;
        Vec3 point = value_at(mesh->points, corners, spot), normal = normal_at(mesh, corners, spot);
        Float3 pos = to_float3(vec3_mul(value_at(mesh_rest(mesh), corners, spot), baker->placed->size));
        field_set(batch, INPUT_POS, i, pos);
        field_set(batch, INPUT_DEFORMED, i, to_float3(affine_point(&baker->to_own, point)));
        field_set(batch, INPUT_UV, i, uv_at(mesh, corners, spot, normal, pos));
        if (baker->inputs & WORLD_INPUTS) {
            Float3 outward = to_float3(affine_normal(baker->to_world, normal));
            field_set(batch, INPUT_WORLD, i, to_float3(affine_point(baker->to_world, point)));
            field_set(batch, INPUT_NORMAL, i, outward);
            field_set(batch, INPUT_VIEW, i, outward);
        }
        Float3 color = mesh->colors ? to_float3(value_at(mesh->colors, corners, spot)) : (Float3){1, 1, 1};
        field_set(batch, INPUT_COLOR, i, float3_mul(color, baker->badge.tint));
        batch->rows[INPUT_FRONT][0][i] = 1;
        batch->rows[INPUT_EDGE][0][i] = far_from_edges;
        fill_badge(baker, corners[0], i, batch);
    }
}

// Fills the rows of those of `channels` that vary.
static void run_shader(Baker *baker, Shader shader, uint32_t channels) {
    if (!shader.tape) return;
    channels &= baker->material->varying;
    size_t width = (size_t)__builtin_popcount(channels), output = 0;
    float *results = mem_alloc(baker->count * width, sizeof *results);
    field_run(baker->pool, shader, &(FieldPoints){baker->count, .fill = fill_inputs, .context = baker}, (int)width,
              results);
    for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (!(channels >> channel & 1)) continue;
        Range range = channel_range((Channel)channel);
        float *row = baker->rows[channel] = mem_alloc(baker->count, sizeof(float));
        for (size_t i = 0; i < baker->count; i++) {
            float value = results[i * width + output];
            row[i] = fminf(fmaxf(isfinite(value) ? value : 0, range.least), range.most);
        }
        output++;
    }
    free(results);
}

static void sample(Baker *baker, const Spot *spots, size_t count) {
    baker->spots = spots;
    baker->count = count;
    run_shader(baker, baker->material->surface, SURFACE_CHANNELS);
    run_shader(baker, baker->material->emission, EMISSION_CHANNELS);
    run_shader(baker, baker->material->opacity, OPACITY_CHANNELS);
    baker->spots = NULL;
}

static float channel_at(const Baker *baker, int channel, size_t i) {
    return baker->rows[channel] ? baker->rows[channel][i] : baker->material->constant[channel];
}

static Float3 color_at(const Baker *baker, int first, size_t i) {
    return (Float3){channel_at(baker, first, i), channel_at(baker, first + 1, i), channel_at(baker, first + 2, i)};
}

// A bit for each channel whose samples differ.
static uint32_t uneven_channels(const Baker *baker) {
    uint32_t uneven = 0;
    for (int channel = 0; channel < CHANNEL_COUNT; channel++)
        for (size_t i = 1; baker->rows[channel] && i < baker->count && !(uneven >> channel & 1); i++)
            if (fabsf(baker->rows[channel][i] - baker->rows[channel][0]) > 1e-4f) uneven |= 1u << channel;
    return uneven;
}

static ModelMaterial mean_material(const Baker *baker) {
    float means[CHANNEL_COUNT];
    for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
        double sum = 0;
        for (size_t i = 0; baker->rows[channel] && i < baker->count; i++) sum += baker->rows[channel][i];
        means[channel] =
            baker->rows[channel] ? (float)(sum / (double)baker->count) : baker->material->constant[channel];
    }
    ModelMaterial material = model_material();
    material.color = (Float3){means[CHANNEL_COLOR], means[CHANNEL_COLOR + 1], means[CHANNEL_COLOR + 2]};
    material.emission = (Float3){means[CHANNEL_EMISSION], means[CHANNEL_EMISSION + 1], means[CHANNEL_EMISSION + 2]};
    material.opacity = means[CHANNEL_OPACITY];
    material.roughness = means[CHANNEL_ROUGHNESS];
    material.metallic = means[CHANNEL_METALLIC];
    material.specular = means[CHANNEL_SPECULAR];
    material.transmission = means[CHANNEL_TRANSMISSION];
    material.ior = means[CHANNEL_IOR];
    material.is_unlit = baker->material->unlit;
    return material;
}

// An image of three or four channels, the first three of them divided by `peak` and perhaps encoded as sRGB.
static ModelMap add_map(const Baker *baker, int size, const int *channels, int count, float peak, bool is_srgb) {
    Bitmap bitmap = bitmap_create(size, size, count, 8);
    for (size_t i = 0; i < baker->count; i++)
        for (int j = 0; j < count; j++) {
            double value = channel_at(baker, channels[j], i) / peak;
            bitmap.bytes[i * (size_t)count + (size_t)j] =
                (uint8_t)lround(255 * (is_srgb && j < 3 ? srgb_from_linear(value) : value));
        }
    char *bytes = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&bytes, &length);
    bool ok = stream && png_save(&bitmap, stream);
    if (stream) ok &= fclose(stream) == 0;
    bitmap_free(&bitmap);
    if (!ok) {
        free(bytes);
        baker->take->losses[LOSS_AVERAGED] = true;
        return (ModelMap){0};
    }
    Model *model = baker->take->model;
    array_push(&model->images, (ModelImage){.bytes = (uint8_t *)bytes, .length = length});
    ModelMap map = model_map((int)model->images.count - 1);
    map.wrap_u = map.wrap_v = MODEL_CLAMP;
    return map;
}

static void add_maps(const Baker *baker, int size, ModelMaterial *material) {
    uint32_t uneven = uneven_channels(baker);
    if (uneven & (COLOR_CHANNELS | OPACITY_CHANNELS)) {
        const int channels[] = {CHANNEL_COLOR, CHANNEL_COLOR + 1, CHANNEL_COLOR + 2, CHANNEL_OPACITY};
        material->color_map = add_map(baker, size, channels, uneven & OPACITY_CHANNELS ? 4 : 3, 1, true);
        material->uses_alpha = material->color_map.is_used && (uneven & OPACITY_CHANNELS);
        if (material->color_map.is_used) material->color = (Float3){1, 1, 1};
        if (material->uses_alpha) material->opacity = 1;
    }
    if (uneven & FINISH_CHANNELS) {
        const int channels[] = {CHANNEL_ROUGHNESS, CHANNEL_ROUGHNESS, CHANNEL_METALLIC};
        material->roughness_map = material->metallic_map = add_map(baker, size, channels, 3, 1, false);
        if (material->roughness_map.is_used) material->roughness = material->metallic = 1;
    }
    if (uneven & EMISSION_CHANNELS) {
        const int channels[] = {CHANNEL_EMISSION, CHANNEL_EMISSION + 1, CHANNEL_EMISSION + 2};
        float peak = 0;
        for (size_t i = 0; i < baker->count; i++)
            for (int j = 0; j < 3; j++) peak = fmaxf(peak, channel_at(baker, channels[j], i));
        material->emission_map = add_map(baker, size, channels, 3, peak, true);
        if (material->emission_map.is_used) material->emission = (Float3){peak, peak, peak};
    }
    if (uneven & ~(COLOR_CHANNELS | OPACITY_CHANNELS | FINISH_CHANNELS | EMISSION_CHANNELS))
        baker->take->losses[LOSS_AVERAGED] = true;
}

// False if the uvs do not allow it.
static bool bake_textures(Baker *baker, ModelMaterial *material) {
    Mesh *mesh = baker->mesh;
    int size = (int)fmax(LARGEST_TEXTURE * exp2(-floor(baker->take->texels / TEXELS_PER_HALVING)), SMALLEST_TEXTURE);
    bool only_reads_uv =
        (baker->inputs & SPATIAL_INPUTS) == READS(UV) && !(mesh->colors && baker->inputs & READS(COLOR));
    Float2 *uvs = uvs_fitted(mesh);
    Spot *spots = uvs ? texel_spots(mesh, uvs, size, !only_reads_uv) : NULL;
    if (!spots) {
        free(uvs);
        return false;
    }
    sample(baker, spots, (size_t)size * (size_t)size);
    free(spots);
    // Each size is given to four times as many textures as the one before.
    baker->take->texels += (double)baker->count;
    *material = mean_material(baker);
    add_maps(baker, size, material);
    free(mesh->uvs);
    free(mesh->colors);
    mesh->uvs = uvs;
    mesh->colors = NULL;
    return true;
}

// Cuts the mesh as finely as there is room for. False if that is no finer.
static bool refine(Baker *baker) {
    double most = FINEST_MESH * exp2(-floor(baker->take->refined_triangles / TRIANGLES_PER_HALVING));
    Affine scale = affine_scaled(&AFFINE_IDENTITY, baker->placed->size);
    Bounds box = shape_bounds((Shape){SHAPE_MESH, .mesh = baker->mesh}, &scale);
    double edge = vec3_length(vec3_sub(box.max, box.min)) / 256, count = (double)baker->mesh->triangle_count;
    for (int tries = 0; edge > 0 && count < most && tries < 16; tries++, edge *= sqrt(2)) {
        Gauge gauge = gauge_of(&scale, edge);
        double triangles = mesh_refined_triangles(baker->mesh, &gauge, most);
        if (triangles > most) continue;
        if (triangles <= count) return false;
        Mesh *fine = mesh_refine(baker->mesh, &gauge);
        mesh_destroy(baker->mesh);
        baker->mesh = fine;
        baker->take->refined_triangles += triangles;
        return true;
    }
    return false;
}

static void bake_points(Baker *baker, ModelMaterial *material) {
    Mesh *mesh = baker->mesh;
    Spot *spots = mem_zeroed(mesh->point_count, sizeof *spots);
    for (uint32_t i = 0; i < mesh->triangle_count; i++)
        for (int j = 0; j < 3; j++) spots[mesh->triangles[i].corners[j]] = (Spot){i, j == 1, j == 2};
    sample(baker, spots, mesh->point_count);
    free(spots);
    *material = mean_material(baker);
    uint32_t uneven = uneven_channels(baker);
    if (uneven & ~COLOR_CHANNELS) baker->take->losses[LOSS_AVERAGED] = true;
    free(mesh->colors);
    mesh->colors = NULL;
    if (!(uneven & COLOR_CHANNELS)) return;
    mesh->colors = mem_alloc(mesh->point_count, sizeof(Float3));
    for (size_t i = 0; i < mesh->point_count; i++) mesh->colors[i] = color_at(baker, CHANNEL_COLOR, i);
    material->color = (Float3){1, 1, 1};
}

static void baker_free_rows(Baker *baker) {
    for (int i = 0; i < CHANNEL_COUNT; i++) free(baker->rows[i]);
}

static uint64_t material_digest(const ModelMaterial *m) {
    const float numbers[] = {m->color.x, m->color.y,   m->color.z,  m->emission.x, m->emission.y,   m->emission.z,
                             m->opacity, m->roughness, m->metallic, m->specular,   m->transmission, m->ior};
    uint64_t digest = hash_bytes(m->is_unlit, numbers, sizeof numbers);
    const ModelMap *maps[] = {&m->color_map, &m->roughness_map, &m->emission_map};
    for (size_t i = 0; i < COUNT_OF(maps); i++) digest = hash_mix(digest, maps[i]->is_used ? maps[i]->image + 1u : 0);
    return digest;
}

static int material_index(Take *take, const ModelMaterial *material) {
    MapEntry *entry = map_insert(&take->material_by_digest, material_digest(material));
    if (!entry->number) {
        array_push(&take->model->materials, *material);
        entry->number = take->model->materials.count;
    }
    return (int)entry->number - 1;
}

static int add_dressed(Take *take, Dressed dressed) {
    take->triangles += (double)dressed.mesh->triangle_count;
    array_push(&take->dressed, dressed);
    return (int)take->dressed.count - 1;
}

// For a paint that is the same all over the form.
static int dress_evenly(Baker *baker, int form) {
    Take *take = baker->take;
    sample(baker, &(Spot){0}, 1);
    ModelMaterial even = mean_material(baker);
    int material = material_index(take, &even);
    MapEntry *entry = map_insert(&take->dressed_by_digest, hash_mix((uint64_t)form, (uint64_t)material));
    if (!entry->number) {
        Mesh *mesh = mesh_placed_copy(baker->mesh, &AFFINE_IDENTITY);
        free(mesh->colors);
        mesh->colors = NULL;
        entry->number = (size_t)add_dressed(take, (Dressed){mesh, material, false}) + 1;
    }
    return (int)entry->number - 1;
}

static int dress_in_pattern(Baker *baker, bool may_refine) {
    Take *take = baker->take;
    baker->mesh = mesh_placed_copy(baker->mesh, &AFFINE_IDENTITY);
    ModelMaterial material;
    bool is_spatial = baker->inputs & SPATIAL_INPUTS, is_refined = false;
    if (!is_spatial || take->range.paints_vertices || !bake_textures(baker, &material)) {
        is_refined = is_spatial && may_refine && refine(baker);
        take->losses[LOSS_COARSE_PAINT] |= is_spatial && baker->mesh->triangle_count < COARSE_MESH;
        bake_points(baker, &material);
    }
    return add_dressed(take, (Dressed){baker->mesh, material_index(take, &material), is_refined});
}

static const Material *material_now(Take *take, const Context *context, const Paint *paint) {
    uint64_t digest = paint_digest(paint);
    if (!take->palette.materials.count || digest != take->last_paint) {
        palette_rewind(&take->palette, context->pass->vm, 0);
        palette_add(&take->palette, context, paint);
        palette_update(&take->palette, context->pass->vm, context->pass->time);
        take->last_paint = digest;
    }
    return &take->palette.materials.items[0];
}

static void note_losses(const Baker *baker) {
    bool *losses = baker->take->losses;
    const Paint *paint = baker->placed->paint;
    Inputs inputs = baker->inputs;
    for (int i = 0; i < 3; i++) inputs |= scalar_inputs(paint->color[i]);
    for (uint32_t i = 0; paint->material && i < paint->material->property_count; i++)
        inputs |= value_inputs(paint->material->properties[i].value);
    losses[LOSS_CHANGING_PAINT] |= baker->take->range.frame_count > 1 && (inputs & (READS(TIME) | READS(AGE)));
    losses[LOSS_VIEW] |= (baker->inputs & (READS(VIEW) | READS(FRONT) | READS(EDGE))) != 0;
    losses[LOSS_RELIEF] |= baker->material->bump.tape || material_may_have(baker->material, CHANNEL_TRANSLUCENCY);
}

// Of all that the baked pattern depends on.
static uint64_t pattern_digest(const Baker *baker, int form, bool may_refine) {
    uint64_t digest = hash_mix(hash_mix(baker->take->last_paint, (uint64_t)form), may_refine);
    if (baker->inputs & (READS(POS) | READS(DEFORMED) | READS(UV)))
        digest = hash_bytes(digest, &baker->placed->size, sizeof(Vec3));
    if (baker->inputs & WORLD_INPUTS) digest = hash_bytes(digest, baker->to_world, sizeof(Affine));
    if (baker->inputs & READS(COLOR)) digest = hash_bytes(digest, &baker->badge.tint, sizeof(Float3));
    return baker->inputs & BADGE_INPUTS ? hash_bytes(digest, &baker->badge, sizeof(Badge)) : digest;
}

int take_dressed(Take *take, const Context *context, const Placed *placed, int form, const Affine *to_world,
                 bool may_refine) {
    const Stamp *stamp = &placed->paint->stamp;
    Baker baker = {take,
                   context->pass->studio->pool,
                   material_now(take, context, placed->paint),
                   .placed = placed,
                   .to_world = to_world,
                   .to_own = affine_scaled(&AFFINE_IDENTITY, placed->size),
                   .badge = stamp->badge,
                   .mesh = take->forms.items[form].mesh};
    if (stamp->tinting != TINT_OF_STAMP) baker.badge.tint = (Float3){1, 1, 1};
    if (baker.mesh->to_own) baker.to_own = affine_mul(&baker.to_own, baker.mesh->to_own);
    const Shape *shape = &placed->solid->shape;
    if (shape->type == SHAPE_CLOUD && shape->curves->vitals) baker.cloud = shape->curves;
    const Shader shaders[] = {baker.material->surface, baker.material->emission, baker.material->opacity};
    for (size_t i = 0; i < COUNT_OF(shaders); i++) baker.inputs |= shaders[i].tape ? tape_inputs(shaders[i].tape) : 0;
    note_losses(&baker);

    int dressed;
    if (baker.inputs & (SPATIAL_INPUTS | (baker.mesh->colors ? READS(COLOR) : 0) | (baker.cloud ? BADGE_INPUTS : 0))) {
        may_refine &= take->forms.items[form].can_refine;
        MapEntry *entry = map_insert(&take->dressed_by_paint, pattern_digest(&baker, form, may_refine));
        if (!entry->number) entry->number = (size_t)dress_in_pattern(&baker, may_refine) + 1;
        dressed = (int)entry->number - 1;
    } else {
        dressed = dress_evenly(&baker, form);
    }
    baker_free_rows(&baker);
    return pass_check_limit(context->pass, LIMIT_TRIANGLES, take->triangles, placed->node->span) ? dressed : MODEL_NONE;
}
