// Samples the local lights, and weighs the rays that find them by scattering.
#include "runtime/render/lights.h"

#include "runtime/render/light_motion.h"
#include "runtime/render/sampler.h"

// The light that each lane chose.
typedef struct {
    struct {
        Float3s origin, x, y, z, emission;
    } shapes;
    Words lights, types;
    Floats chances;
    Floats distances; // to the point that it then aimed at
} Choices;

LANE_FUNCTION LightShape shape_at(const Choices *choices, size_t i) {
    return (LightShape){get3(&choices->shapes.origin, i),
                        {get3(&choices->shapes.x, i), get3(&choices->shapes.y, i), get3(&choices->shapes.z, i)},
                        get3(&choices->shapes.emission, i)};
}

// Stops a ray short of a surface by more than the rounding of the numbers that place it.
LANE_FUNCTION float reach_before(LightAim aim, LightShape shape) {
    float magnitude = taxicab_length(shape.origin) + taxicab_length(shape.axes.x) + taxicab_length(shape.axes.y);
    float margin = (1e-6f * magnitude + 1e-5f * aim.distance) / greater(aim.facing, 1e-3f);
    return greater(aim.distance - margin, aim.distance / 2);
}

// Fills the lanes whose light is of one type.
LANE_FUNCTION void aim_lanes(Choices *choices, LightType type, const Receivers *receivers, const Float2s *u,
                             LightSamples *out) {
    FOR_LANES(i, receivers->count) {
        LightShape shape = shape_at(choices, i);
        Float3 from = get3(&receivers->position, i);
        LightAim aim = type == LIGHT_TRIANGLE ? triangle_aim(shape, from, get2(u, i))
                       : type == LIGHT_SPHERE ? sphere_aim(shape, from, get2(u, i))
                                              : lamp_aim(shape, from, get2(u, i));
        bool mine = choices->types.at[i] == type;
        float chance = choices->chances.at[i];
        Float3 weight = float3_scale(shape.emission, ratio(aim.spread, chance));
        set3(&out->direction, i, choose3(mine, aim.direction, get3(&out->direction, i)));
        set3(&out->weight, i, choose3(mine, weight, get3(&out->weight, i)));
        out->reach.at[i] = choose(mine, reach_before(aim, shape), out->reach.at[i]);
        out->density.at[i] = choose(mine, aim.density * chance, out->density.at[i]);
        choices->distances.at[i] = choose(mine, aim.distance, choices->distances.at[i]);
    }
}

// `types` has a bit for each type that was chosen.
VECTORISED static void aim_at_lights(Choices *choices, unsigned types, const Receivers *receivers, const Float2s *u,
                                     LightSamples *out) {
    if (types >> LIGHT_TRIANGLE & 1) aim_lanes(choices, LIGHT_TRIANGLE, receivers, u, out);
    if (types >> LIGHT_SPHERE & 1) aim_lanes(choices, LIGHT_SPHERE, receivers, u, out);
    if (types >> LIGHT_LAMP & 1) aim_lanes(choices, LIGHT_LAMP, receivers, u, out);
}

static float moment_of(const float *moments, size_t i) { return moments ? moments[i] : 0.5f; }

static void shade_hits(const Lights *lights, LightShading shading, const Hit *hits, size_t count, Float3 *radiance) {
    if (count == 0) return;
    uint32_t order[BATCH];
    for (uint32_t i = 0; i < count; i++) order[i] = i;
    points_locate(shading.points, lights->snapshot, NULL, hits, order, count);
    points_shade_emission(shading.points, shading.shaders);
    // A ray stops at a cut-out as often as its opacity says, so a light sample must be worth that much less.
    points_shade_opacity(shading.points, shading.shaders);
    for (size_t i = 0; i < count; i++)
        radiance[i] = float3_scale(points_channel3(shading.points, CHANNEL_EMISSION, i),
                                   shading.points->channels[CHANNEL_OPACITY].at[i]);
}

void lights_shade(const Lights *lights, LightShading shading, const uint32_t *which, const Float3 *spots, size_t count,
                  Float3 *radiance) {
    Hit hits[BATCH];
    for (size_t i = 0; i < count; i++) hits[i] = light_hit(lights, &lights->all.items[which[i]], spots[i], 0.5f);
    shade_hits(lights, shading, hits, count, radiance);
}

// Where on a light a ray ends, in the form that lights_shade takes.
static Float3 spot_on(LightType type, LightShape shape, Float3 from, Float3 direction, float distance) {
    Float3 offset = float3_step(float3_sub(from, shape.origin), direction, distance);
    Float3 spot = basis_solve(shape.axes, offset);
    return type == LIGHT_SPHERE ? float3_normalize(spot) : (Float3){saturate(spot.x), saturate(spot.y), 0};
}

static void apply_textures(const Lights *lights, LightShading shading, const Choices *choices,
                           const Receivers *receivers, const float *moments, LightSamples *out) {
    uint32_t lanes[BATCH];
    Hit hits[BATCH];
    Float3 radiance[BATCH];
    size_t count = 0;
    for (uint32_t i = 0; i < receivers->count; i++) {
        const Light *light = &lights->all.items[choices->lights.at[i]];
        if (!light->textured || !(out->weight.x.at[i] > 0)) continue;
        Float3 direction = get3(&out->direction, i);
        Float3 spot = spot_on(light->type, shape_at(choices, i), get3(&receivers->position, i), direction,
                              choices->distances.at[i]);
        set3(&shading.points->view, count, float3_scale(direction, -1));
        hits[count] = light_hit(lights, light, spot, moment_of(moments, i));
        lanes[count++] = i;
    }
    shade_hits(lights, shading, hits, count, radiance);
    for (size_t i = 0; i < count; i++)
        set3(&out->weight, lanes[i], float3_mul(get3(&out->weight, lanes[i]), radiance[i]));
}

void lights_sample(const Lights *lights, LightShading shading, const Receivers *receivers, const float *moments,
                   const Float2s *u, LightSamples *out) {
    Choices choices;
    Float2s rest = *u;
    light_tree_choose(&lights->tree, receivers, &rest.x, &choices.lights, &choices.chances);

    const void *shapes[BATCH];
    LightShape moved[BATCH];
    unsigned types = 0;
    bool textured = false;
    for (size_t i = 0; i < receivers->count; i++) {
        const Light *light = &lights->all.items[choices.lights.at[i]];
        shapes[i] = &light->shape;
        if (light->moves) {
            Hit hit = light_hit(lights, light, grey(0), moment_of(moments, i));
            moved[i] = light_shape_at(light, &hit);
            shapes[i] = &moved[i];
        }
        choices.types.at[i] = light->type;
        types |= 1u << light->type;
        textured |= light->textured;
    }
    gather_rows(&choices.shapes, shapes, sizeof(LightShape), receivers->count);
    aim_at_lights(&choices, types, receivers, &rest, out);
    if (textured) apply_textures(lights, shading, &choices, receivers, moments, out);
}

// For a light that gives the probe's direction with `density`, once it is chosen.
static float probe_weight(const Lights *lights, uint32_t light, const Probe *probe, float density) {
    return sample_weight(probe->density,
                         density * light_tree_chance(&lights->tree, light, probe->origin, probe->normal));
}

float lights_hit_weight(const Lights *lights, const Probe *probe, const Hit *hit) {
    if (probe->density == 0) return 1;
    const MapEntry *first = map_find(&lights->first_of_part, light_part_key(hit->layer, hit->instance, hit->part));
    if (!first) return 1;
    uint32_t light = (uint32_t)first->number + hit->triangle;
    const Light *emitter = &lights->all.items[light];
    LightShape shape = emitter->moves ? light_shape_at(emitter, hit) : emitter->shape;
    if (emitter->type == LIGHT_SPHERE) {
        float stretch = 1 / float3_length(basis_solve(shape.axes, probe->direction));
        return probe_weight(lights, light, probe, sphere_density(shape, probe->origin, stretch));
    }
    float facing = -float3_dot(probe->direction, shape.axes.z);
    return probe_weight(lights, light, probe, triangle_density(triangle_view(shape, probe->origin), facing));
}

typedef struct {
    const Lights *lights;
    const Probe *probe;
    float reach;
    Float3 radiance;
} LampSearch;

static void add_lamp(void *context, uint32_t light) {
    LampSearch *search = context;
    const Probe *probe = search->probe;
    LightShape shape = search->lights->all.items[light].shape;
    Float3 offset = float3_sub(shape.origin, probe->origin);
    float radius = lamp_form(shape).radius, along = float3_dot(offset, probe->direction);
    float aside_squared = length_squared(float3_step(offset, probe->direction, -along));
    if (aside_squared >= square(radius)) return;
    float distance = lamp_distance(radius, along, aside_squared);
    if (distance <= 0 || distance >= search->reach) return;
    LampView view = lamp_view(shape, probe->origin);
    float weight = probe_weight(search->lights, light, probe, view.density);
    search->radiance = float3_step(search->radiance, shape.emission, view.spread * view.density * weight);
}

Float3 lights_lamp_radiance(const Lights *lights, const Probe *probe, float reach) {
    LampSearch search = {lights, probe, reach, grey(0)};
    if (lights->has_ball_lamp)
        light_tree_visit(&lights->tree, probe->origin, probe->direction, reach, add_lamp, &search);
    return search.radiance;
}
