// Finds the local lights of a snapshot, and builds their tree.
#include "runtime/render/lights.h"

#include "lang/base/hash.h"
#include "runtime/render/light_motion.h"

enum {
    TEXTURE_SAMPLES = 1 << 15,   // shared among the textured lights, to measure how bright each is
    MOTION_SURVEYS = 8,          // moments at which a moving light is looked at, for its place in the tree
    MOST_TEXTURE_SAMPLES = 1024, // for one light
};

// A textured light counts as at least this share of their mean, in case its samples missed its bright parts.
#define TEXTURE_FLOOR 0.05f

uint64_t light_part_key(uint32_t layer, uint32_t instance, uint32_t part) {
    return hash_mix(layer, (uint64_t)instance << 32 | part);
}

static void add_lamp(Lights *lights, const Lamp *lamp) {
    if (!(largest(lamp->intensity) > 0 && lamp->cone > 0)) return;
    float half_angle = lamp->cone / 2;
    LampForm form = {lamp->radius, cosf(half_angle), cosf(half_angle * (1 - lamp->softness))};
    if (half_angle >= PI_F * (1 - 1e-6f)) form.cos_outer = form.cos_inner = -2;
    array_push(&lights->all, (Light){.shape = {lamp->position, lamp_axes(form, lamp->direction), lamp->intensity},
                                     .type = LIGHT_LAMP});
    lights->has_ball_lamp |= lamp->radius > 0;
}

static void add_triangles(Lights *lights, Light light, const Mesh *mesh, const Affine *transform) {
    light.type = LIGHT_TRIANGLE;
    for (light.triangle = 0; light.triangle < mesh->triangle_count; light.triangle++) {
        const uint32_t *corners = mesh->triangles[light.triangle].corners;
        Float3 points[3] = {mesh->points[corners[0]], mesh->points[corners[1]], mesh->points[corners[2]]};
        light_place_triangle(&light.shape, points, transform);
        array_push(&lights->all, light);
    }
}

static void add_part(Lights *lights, Light light, Shape shape, const Affine *transform) {
    size_t count = shape.type == SHAPE_MESH ? shape.mesh->triangle_count : shape.curves ? shape.curves->knot_count : 1;
    if (shape.type == SHAPE_PLANE || shape.type == SHAPE_CURVES || lights->all.count + count > MAX_EMITTERS) return;
    map_insert(&lights->first_of_part, light_part_key(light.layer, light.instance, light.part))->number =
        lights->all.count;
    if (shape.type == SHAPE_MESH) {
        add_triangles(lights, light, shape.mesh, transform);
        return;
    }
    light.type = LIGHT_SPHERE;
    for (light.triangle = 0; light.triangle < count; light.triangle++) {
        Affine ball = shape.curves ? ball_transform(transform, shape.curves->knots[light.triangle]) : *transform;
        light_place_sphere(&light.shape, &ball);
        array_push(&lights->all, light);
    }
}

// False if the instance has no part that can be sampled as a light.
static bool add_instance(Lights *lights, Light light, const Instance *instance) {
    size_t before = lights->all.count;
    size_t count;
    const Part *parts = prototype_parts(instance->prototype, &count);
    for (light.part = 0; light.part < count; light.part++) {
        const Material *material = material_of(lights->snapshot, instance->first_look + light.part);
        if (!material_emits(material)) continue;
        light.textured = material->emission.tape || material_is_cutout(material);
        light.shape.emission = light.textured ? grey(1) : material_constant_emission(material);
        Affine transform = affine_mul(&instance->transform, &parts[light.part].transform);
        add_part(lights, light, parts[light.part].shape, &transform);
    }
    return lights->all.count > before;
}

static void add_emitters(Lights *lights) {
    const Snapshot *snapshot = lights->snapshot;
    bool any = false;
    for (size_t i = 0; i < snapshot->material_count && !any; i++) any = material_emits(&snapshot->materials[i]);
    if (!any) return;
    // Copies share their looks, so one that gives no light speaks for the rest, however many parts they have.
    const Prototype **dark = mem_zeroed(snapshot->look_count, sizeof(const Prototype *));
    for (int layer = 0; layer < snapshot->world.layer_count; layer++) {
        bool moves = layer_moves(snapshot->world.layers[layer]);
        size_t count;
        const Instance *instances = layer_instances(snapshot->world.layers[layer], &count);
        for (uint32_t i = 0; i < count; i++) {
            const Instance *instance = &instances[i];
            Light light = {.moves = moves, .layer = (uint32_t)layer, .instance = i};
            if (dark[instance->first_look] != instance->prototype && !add_instance(lights, light, instance))
                dark[instance->first_look] = instance->prototype;
        }
    }
    free(dark);
}

static Bounds box_about(Vec3 centre, Vec3 half_size) {
    return (Bounds){vec3_sub(centre, half_size), vec3_add(centre, half_size)};
}

// The leaf's intensity is for an emission of 1.
static LightLeaf triangle_leaf(const LightShape *shape) {
    Vec3 corner = to_vec3(shape->origin);
    LightLeaf leaf = {.box = {corner, corner}, .bounds = {.axis = shape->axes.z, .cos_spread = 1}};
    bounds_include(&leaf.box, vec3_add(corner, to_vec3(shape->axes.x)));
    bounds_include(&leaf.box, vec3_add(corner, to_vec3(shape->axes.y)));
    leaf.bounds.intensity = fabsf(basis_volume(shape->axes)) / 2;
    return leaf;
}

static LightLeaf sphere_leaf(const LightShape *shape) {
    Basis axes = shape->axes;
    Affine transform = {to_vec3(axes.x), to_vec3(axes.y), to_vec3(axes.z), to_vec3(shape->origin)};
    return (LightLeaf){.box = shape_bounds((Shape){.type = SHAPE_SPHERE}, &transform),
                       .bounds = {.axis = {0, 1, 0}, .cos_spread = -1, .intensity = sphere_outline(*shape)}};
}

static LightLeaf lamp_leaf(const LightShape *shape) {
    LampForm form = lamp_form(*shape);
    return (LightLeaf){
        .box = box_about(to_vec3(shape->origin), to_vec3(grey(form.radius))),
        .bounds = {.axis = shape->axes.z,
                   .cos_spread = greater(form.cos_outer, -1),
                   .cos_falloff = 0.999f,
                   .intensity = 1},
        .phantom = form.radius > 0,
    };
}

static LightLeaf leaf_of(const Light *light) {
    LightLeaf leaf = light->type == LIGHT_TRIANGLE ? triangle_leaf(&light->shape)
                     : light->type == LIGHT_SPHERE ? sphere_leaf(&light->shape)
                                                   : lamp_leaf(&light->shape);
    leaf.bounds.intensity = lesser(greater(leaf.bounds.intensity * average(light->shape.emission), 0), BRIGHTEST);
    return leaf;
}

// Covers where a light goes and which ways it faces. What this misses is still found by the rays that hit it.
static LightLeaf moving_leaf(const Lights *lights, const Light *light) {
    LightLeaf leaf = leaf_of(light);
    for (int i = 0; i < MOTION_SURVEYS; i++) {
        Hit hit = light_hit(lights, light, grey(0), (float)i / (MOTION_SURVEYS - 1));
        Light then = {light_shape_at(light, &hit), .type = light->type};
        LightLeaf other = leaf_of(&then);
        bounds_merge(&leaf.box, &other.box);
        leaf.bounds.intensity = greater(other.bounds.intensity, leaf.bounds.intensity);
        float cos_turn = greater(float3_dot(other.bounds.axis, leaf.bounds.axis), -1);
        leaf.bounds.cos_spread = lesser(cos_turn, leaf.bounds.cos_spread);
    }
    return leaf;
}

Float3 light_survey_spot(const Light *light, size_t index, size_t count, Float3 *view) {
    Float2 u = spread_point(index, count);
    if (light->type == LIGHT_SPHERE) {
        Float3 spot = warp_cone(u, 2);
        *view = float3_normalize(basis_to_world(light->shape.axes, spot));
        return spot;
    }
    Float2 weights = warp_triangle(u);
    *view = light->shape.axes.z;
    return (Float3){weights.x, weights.y, 0};
}

// Adds the mean radiance of each listed light to brightness[light], and returns the mean of those.
static float survey_textures(const Lights *lights, LightShading shading, const uint32_t *textured, size_t count,
                             float *brightness) {
    size_t each =
        TEXTURE_SAMPLES / count + 1 < MOST_TEXTURE_SAMPLES ? TEXTURE_SAMPLES / count + 1 : MOST_TEXTURE_SAMPLES;
    double sum = 0;
    for (size_t done = 0, total = count * each; done < total;) {
        uint32_t which[BATCH];
        Float3 spots[BATCH], radiance[BATCH], view;
        size_t lanes = 0;
        for (; lanes < BATCH && done < total; lanes++, done++) {
            which[lanes] = textured[done / each];
            spots[lanes] = light_survey_spot(&lights->all.items[which[lanes]], done % each, each, &view);
            set3(&shading.points->view, lanes, view);
        }
        lights_shade(lights, shading, which, spots, lanes, radiance);
        for (size_t i = 0; i < lanes; i++) {
            brightness[which[i]] += average(radiance[i]) / (float)each;
            sum += average(radiance[i]);
        }
    }
    return (float)(sum / (double)(count * each));
}

static void weigh_textures(const Lights *lights, LightShading shading, LightLeaf *leaves) {
    ARRAY(uint32_t) textured = {0};
    for (uint32_t i = 0; i < lights->all.count; i++)
        if (lights->all.items[i].textured) array_push(&textured, i);
    if (textured.count == 0) return;
    float *brightness = mem_zeroed(lights->all.count, sizeof *brightness);
    float least = TEXTURE_FLOOR * survey_textures(lights, shading, textured.items, textured.count, brightness);
    for (size_t i = 0; i < textured.count; i++)
        leaves[textured.items[i]].bounds.intensity *= greater(brightness[textured.items[i]], least);
    free(brightness);
    array_free(&textured);
}

Lights lights_create(const Snapshot *snapshot, LightShading shading) {
    Lights lights = {.snapshot = snapshot};
    for (size_t i = 0; i < snapshot->lamp_count; i++) add_lamp(&lights, &snapshot->lamps[i]);
    add_emitters(&lights);
    if (lights.all.count == 0) return lights;

    LightLeaf *leaves = mem_alloc(lights.all.count, sizeof *leaves);
    for (uint32_t i = 0; i < lights.all.count; i++) {
        const Light *light = &lights.all.items[i];
        leaves[i] = light->moves ? moving_leaf(&lights, light) : leaf_of(light);
        leaves[i].light = i;
    }
    weigh_textures(&lights, shading, leaves);
    lights.tree = light_tree_build(leaves, lights.all.count);
    free(leaves);
    return lights;
}

void lights_free(Lights *lights) {
    array_free(&lights->all);
    light_tree_free(&lights->tree);
    map_free(&lights->first_of_part);
}
