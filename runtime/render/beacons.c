#include "runtime/render/beacons.h"

enum { SKY_DIRECTIONS = 64 * BATCH }; // to measure the ambient term

// Sums over the lights of one shape.
typedef struct {
    Vec3 flux;         // radiance times area
    Vec3 centre, face; // positions and normals, each times the mean of its flux
} Glow;

static Float3 mean_radiance(const Lights *lights, LightShading shading, uint32_t index, size_t count) {
    const Light *light = &lights->all.items[index];
    if (!light->textured || count == 0) return light->shape.emission;
    uint32_t which[BATCH];
    Float3 spots[BATCH], radiance[BATCH], view, mean = grey(0);
    for (size_t i = 0; i < count; i++) {
        which[i] = index;
        spots[i] = light_survey_spot(light, i, count, &view);
        set3(&shading.points->view, i, view);
    }
    lights_shade(lights, shading, which, spots, count, radiance);
    for (size_t i = 0; i < count; i++) mean = float3_step(mean, radiance[i], 1 / (float)count);
    return mean;
}

static void add_glow(Glow *glow, const Light *light, Float3 radiance) {
    Basis axes = light->shape.axes;
    bool flat = light->type == LIGHT_TRIANGLE;
    double area = flat ? fabsf(basis_volume(axes)) / 2 : 4 * sphere_outline(light->shape);
    Float3 centre = float3_step(light->shape.origin, float3_add(axes.x, axes.y), flat ? 1.0f / 3 : 0);
    double weight = area * average(radiance);
    if (!(weight > 0)) return;
    glow->flux = vec3_add(glow->flux, vec3_scale(to_vec3(radiance), area));
    glow->centre = vec3_add(glow->centre, vec3_scale(to_vec3(centre), weight));
    if (flat) glow->face = vec3_add(glow->face, vec3_scale(to_vec3(axes.z), weight));
}

static Beacon shape_beacon(const Lights *lights, LightShading shading, uint32_t first, uint32_t end) {
    Glow glow = {0};
    size_t spots = (BATCH - 1) / (end - first) + 1;
    float brightest = 0;
    for (uint32_t i = first; i < end; i++) {
        Float3 radiance = mean_radiance(lights, shading, i, spots);
        brightest = greater(average(radiance), brightest);
        add_glow(&glow, &lights->all.items[i], radiance);
    }
    double flux = average(to_float3(glow.flux)), area = flux / brightest;
    if (!(flux > 0)) return (Beacon){0};
    Vec3 face = vec3_scale(glow.face, 1.0 / brightest);
    return (Beacon){.light = &lights->all.items[first],
                    .position = to_float3(vec3_scale(glow.centre, 1 / flux)),
                    .emission = to_float3(vec3_scale(glow.flux, 1 / area)),
                    .face = to_float3(face),
                    .round = (float)fmax(area - vec3_length(face), 0) / 4,
                    .strength = (float)flux / 4};
}

static Beacon lamp_beacon(const Light *lamp) {
    return (Beacon){.light = lamp,
                    .position = lamp->shape.origin,
                    .emission = lamp->shape.emission,
                    .strength = average(lamp->shape.emission)};
}

static bool same_shape(const Light *a, const Light *b) {
    return a->type == LIGHT_TRIANGLE && b->type == LIGHT_TRIANGLE && a->layer == b->layer &&
           a->instance == b->instance && a->part == b->part;
}

static int stronger_first(const void *left, const void *right) {
    const Beacon *a = left, *b = right;
    if (a->strength != b->strength) return a->strength > b->strength ? -1 : 1;
    return (a->light > b->light) - (a->light < b->light);
}

static void add_to_ambient(Ambient *ambient, const Sky *sky, const SkyTable *table, Shaders *shaders,
                           const Float3s *directions) {
    Float3s radiance;
    sky_radiance(sky, shaders, directions, BATCH, &radiance);
    for (size_t i = 0; i < BATCH; i++) {
        Float3 d = get3(directions, i);
        float crowding = table->sampled ? 1 + 4 * PI_F * sky_density(table, d) : 1;
        Float3 light = float3_scale(get3(&radiance, i), 1 / (crowding * SKY_DIRECTIONS));
        ambient->mean = float3_add(ambient->mean, light);
        ambient->slope[0] = float3_step(ambient->slope[0], light, 2 * d.x);
        ambient->slope[1] = float3_step(ambient->slope[1], light, 2 * d.y);
        ambient->slope[2] = float3_step(ambient->slope[2], light, 2 * d.z);
    }
}

// Projects the sky on the first two bands of spherical harmonics. Even directions would miss a small sun, so as many
// again come from the table.
static Ambient measure_ambient(const Sky *sky, const SkyTable *table, Shaders *shaders) {
    if (!sky->shader.tape) return (Ambient){.mean = sky->color};
    Ambient ambient = {0};
    Float3s directions = {0};
    Float2s spots;
    LightSamples bright;
    for (size_t first = 0; first < SKY_DIRECTIONS; first += BATCH) {
        for (size_t i = 0; i < BATCH; i++) {
            Float2 spot = spread_point(first + i, SKY_DIRECTIONS);
            set3(&directions, i, warp_cone(spot, 2));
            spots.x.at[i] = spot.x, spots.y.at[i] = spot.y;
        }
        add_to_ambient(&ambient, sky, table, shaders, &directions);
        if (!table->sampled) continue;
        sky_sample(table, sky, shaders, &spots, BATCH, &bright);
        add_to_ambient(&ambient, sky, table, shaders, &bright.direction);
    }
    return ambient;
}

void beacons_prepare(Beacons *beacons, const Lights *lights, const SkyTable *sky, LightShading shading) {
    const Light *all = lights->all.items;
    beacons->all.count = 0;
    for (uint32_t first = 0, end; first < lights->all.count; first = end) {
        for (end = first + 1; end < lights->all.count && same_shape(&all[first], &all[end]);) end++;
        Beacon beacon =
            all[first].type == LIGHT_LAMP ? lamp_beacon(&all[first]) : shape_beacon(lights, shading, first, end);
        if (beacon.strength > 0) array_push(&beacons->all, beacon);
    }
    beacons->is_partial = beacons->all.count > MOST_BEACONS;
    if (beacons->is_partial) {
        qsort(beacons->all.items, beacons->all.count, sizeof(Beacon), stronger_first);
        beacons->all.count = MOST_BEACONS;
    }
    beacons->ambient = measure_ambient(&lights->snapshot->sky, sky, shading.shaders);
}

// Short of the centre, which may lie in the ceiling that the light is fixed to.
LANE_FUNCTION void set_aim(LightSamples *out, size_t i, Float3 direction, float distance, Float3 irradiance) {
    set3(&out->direction, i, direction);
    set3(&out->weight, i, irradiance);
    out->reach.at[i] = distance * 0.9999f;
}

VECTORISED static void aim_at_lamp(LightShape lamp, const Float3s *positions, size_t count, LightSamples *out) {
    FOR_LANES(i, count) {
        LampView view = lamp_view(lamp, get3(positions, i));
        set_aim(out, i, view.towards, view.distance, float3_scale(lamp.emission, view.spread));
    }
}

// A flat shape falls off as a disc does along its axis, so it does not burn what is close to its centre.
VECTORISED static void aim_at_shape(Beacon beacon, const Float3s *positions, size_t count, LightSamples *out) {
    float radius_squared = float3_length(beacon.face) / PI_F;
    FOR_LANES(i, count) {
        Float3 offset = float3_sub(beacon.position, get3(positions, i)), direction = float3_normalize(offset);
        float outline = greater(-float3_dot(beacon.face, direction), 0) + beacon.round;
        float solid_angle = lesser(ratio(outline, length_squared(offset) + radius_squared), PI_F);
        set_aim(out, i, direction, float3_length(offset), float3_scale(beacon.emission, solid_angle));
    }
}

void beacon_aim(const Beacon *beacon, const Float3s *positions, size_t count, LightSamples *out) {
    if (beacon->light->type != LIGHT_LAMP) {
        aim_at_shape(*beacon, positions, count, out);
        return;
    }
    LightShape lamp = beacon->light->shape;
    LampForm form = lamp_form(lamp);
    form.radius = 0;
    lamp.axes = lamp_axes(form, lamp.axes.z);
    aim_at_lamp(lamp, positions, count, out);
}
