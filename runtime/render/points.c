#include "runtime/render/points.h"

static Inputs inputs_of(const Tape *tape) { return tape ? tape_inputs(tape) : 0; }

static Inputs find_materials(Points *points, const Snapshot *snapshot, const Hit *hits, const uint32_t *order) {
    Inputs wanted = 0;
    const Tape *surface = NULL, *emission = NULL, *opacity = NULL, *bump = NULL;
    points->any_unlit = points->any_bump = false;
    for (size_t i = 0; i < points->count; i++) {
        const Material *material = points->materials[i] = material_of(snapshot, hits[order[i]].look);
        if (material->surface.tape != surface) wanted |= inputs_of(surface = material->surface.tape);
        if (material->emission.tape != emission) wanted |= inputs_of(emission = material->emission.tape);
        if (material->opacity.tape != opacity) wanted |= inputs_of(opacity = material->opacity.tape);
        if (material->bump.tape != bump) {
            wanted |= inputs_of(bump = material->bump.tape) | READS(POS); // which sizes its steps
            points->any_bump = true;
        }
        points->any_unlit |= material->unlit;
    }
    return wanted;
}

// From each solid's space to its shape's own.
static void apply_sizes(Float3s *positions, const Snapshot *snapshot, const Hit *hits, const uint32_t *order,
                        size_t count) {
    for (size_t i = 0; i < count; i++)
        set3(positions, i, float3_mul(get3(positions, i), snapshot->looks[hits[order[i]].look].size));
}

static const Badge *instance_badge(const Snapshot *snapshot, const Hit *hit) {
    static const Badge none = {.tint = {1, 1, 1}};
    size_t count;
    const Badge *badge = layer_instances(snapshot->world.layers[hit->layer], &count)[hit->instance].badge;
    return badge ? badge : &none;
}

static void apply_tints(Points *points, const Snapshot *snapshot, const Hit *hits, const uint32_t *order) {
    for (size_t i = 0; i < points->count; i++) {
        const Hit *hit = &hits[order[i]];
        const Stamp *stamp = snapshot->looks[hit->look].stamp;
        if (!stamp || !stamp->tinting) continue;
        Float3 tint = stamp->tinting == TINT_OF_STAMP ? stamp->badge.tint : instance_badge(snapshot, hit)->tint;
        set3(&points->color, i, float3_mul(get3(&points->color, i), tint));
    }
}

static void read_badges(Points *points, const Snapshot *snapshot, const Hit *hits, const uint32_t *order) {
    for (size_t i = 0; i < points->count; i++) {
        const Hit *hit = &hits[order[i]];
        const Stamp *stamp = snapshot->looks[hit->look].stamp;
        Badge badge = *instance_badge(snapshot, hit);
        if (stamp) badge = stamp_badge(stamp, badge);
        Vitals vitals = {badge.index, badge.age, badge.life, badge.velocity};
        hit_vitals(hit, &vitals);
        points->index.at[i] = vitals.index;
        points->age.at[i] = vitals.age;
        points->life.at[i] = vitals.life;
        set3(&points->velocity, i, vitals.velocity);
    }
}

void points_locate(Points *points, const Snapshot *snapshot, const Rays *rays, const Hit *hits, const uint32_t *order,
                   size_t count) {
    points->count = count;
    Inputs wanted = find_materials(points, snapshot, hits, order);
    Surfaces surfaces = {
        .world = COLUMNS(points->world),
        .facet = COLUMNS(points->facet),
        .normal = COLUMNS(points->normal),
        .clearance = points->clearance.at,
        .pos = COLUMNS(points->pos),
        .deformed = COLUMNS(points->deformed),
        .uv = {points->uv.x.at, points->uv.y.at},
        .color = COLUMNS(points->color),
        .edge = points->edge.at,
    };
    world_surfaces(&snapshot->world, rays, hits, order, count, wanted, &surfaces);
    if (wanted & READS(COLOR)) apply_tints(points, snapshot, hits, order);
    if (wanted & (READS(INDEX) | READS(AGE) | READS(LIFE) | READS(VELOCITY)))
        read_badges(points, snapshot, hits, order);
    if (wanted & READS(POS)) apply_sizes(&points->pos, snapshot, hits, order, count);
    if (wanted & READS(DEFORMED)) apply_sizes(&points->deformed, snapshot, hits, order, count);
}

// What the tapes of the lanes from `first` on may read. Inputs that a surface does not have are 0.
static TapeBatch batch_from(const Points *points, size_t first, size_t count) {
    static const Floats zeros;
    TapeBatch batch = {
        .count = count,
        .inputs = {[INPUT_POS] = COLUMNS(points->pos),
                   [INPUT_DEFORMED] = COLUMNS(points->deformed),
                   [INPUT_WORLD] = COLUMNS(points->world),
                   [INPUT_NORMAL] = COLUMNS(points->normal),
                   [INPUT_UV] = {points->uv.x.at, points->uv.y.at},
                   [INPUT_VIEW] = COLUMNS(points->view),
                   [INPUT_FRONT] = {points->front.at},
                   [INPUT_EDGE] = {points->edge.at},
                   [INPUT_COLOR] = COLUMNS(points->color),
                   [INPUT_INDEX] = {points->index.at},
                   [INPUT_AGE] = {points->age.at},
                   [INPUT_LIFE] = {points->life.at},
                   [INPUT_VELOCITY] = COLUMNS(points->velocity)},
    };
    for (int input = 0; input < INPUT_COUNT; input++)
        for (int axis = 0; axis < MAX_INPUT_WIDTH; axis++)
            batch.inputs[input][axis] = batch.inputs[input][axis] ? batch.inputs[input][axis] + first : zeros.at;
    return batch;
}

static const Shader *shader_for(const Material *material, uint32_t channels) {
    switch (channels) {
    case SURFACE_CHANNELS: return &material->surface;
    case EMISSION_CHANNELS: return &material->emission;
    case OPACITY_CHANNELS: return &material->opacity;
    default: return &material->bump;
    }
}

// The channels that the shader's outputs go to.
static uint32_t outputs_of(const Material *material, uint32_t channels) {
    return channels == SURFACE_CHANNELS ? material->varying & channels : channels;
}

// The lanes all have one tape, with the same outputs.
static void shade_run(Points *points, Shaders *shaders, uint32_t channels, size_t first, size_t count) {
    const Material *const *materials = &points->materials[first];
    const float *params[BATCH];
    for (size_t i = 0; i < count; i++) params[i] = shader_for(materials[i], channels)->params;
    TapeBatch batch = batch_from(points, first, count);
    if (all_same((const void *const *)params, count))
        batch.params = params[0];
    else
        batch.sample_params = params;
    shaders_run(shaders, shader_for(materials[0], channels)->tape, &batch);

    for (int channel = 0, output = 0; channel < CHANNEL_COUNT; channel++) {
        if (!(outputs_of(materials[0], channels) >> channel & 1)) continue;
        size_t fault = shaders_take_within(shaders, output++, count, channel_range((Channel)channel),
                                           points->channels[channel].at + first);
        if (fault < count) shaders->nan_span = first_span(shaders->nan_span, &materials[fault]->span);
    }
}

static void shade_runs(Points *points, Shaders *shaders, uint32_t channels) {
    for (size_t first = 0, end; first < points->count; first = end) {
        const Material *material = points->materials[first];
        const Tape *tape = shader_for(material, channels)->tape;
        for (end = first + 1; end < points->count; end++) {
            const Material *next = points->materials[end];
            if (shader_for(next, channels)->tape != tape ||
                outputs_of(next, channels) != outputs_of(material, channels))
                break;
        }
        if (tape) shade_run(points, shaders, channels, first, end - first);
    }
}

VECTORISED static void find_fronts(Points *points) {
    FOR_LANES(i, points->count)
    points->front.at[i] = float3_dot(get3(&points->view, i), get3(&points->facet, i)) >= 0 ? 1 : 0;
}

void points_shade_emission(Points *points, Shaders *shaders) {
    const void *constants[BATCH];
    for (size_t i = 0; i < points->count; i++) constants[i] = points->materials[i]->constant;
    gather_rows(points->channels, constants, CHANNEL_OPACITY * sizeof(float), points->count);
    find_fronts(points);
    shade_runs(points, shaders, EMISSION_CHANNELS);
    for (size_t i = 0; points->any_unlit && i < points->count; i++)
        for (int c = 0; points->materials[i]->unlit && c < 3; c++) points->channels[CHANNEL_EMISSION + c].at[i] = 0;
}

void points_shade_height(Points *points, Shaders *shaders) { shade_runs(points, shaders, BUMP_CHANNELS); }

void points_shade_opacity(Points *points, Shaders *shaders) {
    for (size_t i = 0; i < points->count; i++)
        points->channels[CHANNEL_OPACITY].at[i] = points->materials[i]->constant[CHANNEL_OPACITY];
    find_fronts(points);
    shade_runs(points, shaders, OPACITY_CHANNELS);
}

void points_shade(Points *points, Shaders *shaders) {
    points_shade_emission(points, shaders);
    shade_runs(points, shaders, SURFACE_CHANNELS);
}
