#include "runtime/render/cutouts.h"

enum { MOST_LAYERS = 4096 }; // a ray stops at the next surface, however clear

#define FULL_SHADOW 1e-5f // a shadow ray that carries less is blocked

// The rays that are still on their way, each from the last surface that it passed.
typedef struct {
    size_t count;
    uint32_t source[BATCH]; // which of the caller's rays
    Float3s origins, directions;
    Floats reach, moments;
    Floats travelled; // to the origin
    Hit hits[BATCH];
} Legs;

static Float3 vector_at(const float *const columns[3], size_t i) {
    return (Float3){columns[0][i], columns[1][i], columns[2][i]};
}

static Rays rays_of(const Legs *legs, const Rays *whole) {
    return (Rays){COLUMNS(legs->origins), COLUMNS(legs->directions), whole->reach ? legs->reach.at : NULL,
                  whole->moment ? legs->moments.at : NULL};
}

static void add_leg(Legs *legs, const Rays *rays, uint32_t source, Float3 origin, float travelled) {
    size_t leg = legs->count++;
    legs->source[leg] = source;
    set3(&legs->origins, leg, origin);
    set3(&legs->directions, leg, vector_at(rays->direction, source));
    legs->travelled.at[leg] = travelled;
    if (rays->reach) legs->reach.at[leg] = greater(rays->reach[source] - travelled, 0);
    if (rays->moment) legs->moments.at[leg] = rays->moment[source];
}

static bool has_arrived(Caster caster, const Hit *hit) {
    return hit->look == NO_HIT || (caster.goal && hits_same_part(hit, caster.goal));
}

static bool is_cutout(Caster caster, const Hit *hit) {
    return !has_arrived(caster, hit) && material_is_cutout(material_of(caster.snapshot, hit->look));
}

// Finds the opacity where legs ended on cut-outs. Lists those legs, in the order of the caster's points.
static size_t shade_cutouts(Caster caster, const Legs *legs, const Rays *rays, uint32_t *order) {
    size_t count = 0;
    for (uint32_t leg = 0; leg < legs->count; leg++) {
        if (!is_cutout(caster, &legs->hits[leg])) continue;
        set3(&caster.points->view, count, float3_scale(get3(&legs->directions, leg), -1));
        order[count++] = leg;
    }
    if (count == 0) return 0;
    Rays traced = rays_of(legs, rays);
    points_locate(caster.points, caster.snapshot, &traced, legs->hits, order, count);
    points_shade_opacity(caster.points, caster.shaders);
    return count;
}

// Keeps the legs that get through the surface that they ended on, and starts them behind it.
static void cross_surfaces(Caster caster, Legs *legs, const Rays *rays, const float *thresholds, float *shares) {
    uint32_t order[BATCH];
    size_t count = shade_cutouts(caster, legs, rays, order);
    legs->count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t leg = order[i], source = legs->source[leg];
        float share = shares[source] * (1 - caster.points->channels[CHANNEL_OPACITY].at[i]);
        if (!(share > thresholds[source])) continue;
        shares[source] = share;
        add_leg(legs, rays, source, points_behind(caster.points, i),
                legs->travelled.at[leg] + legs->hits[leg].distance);
    }
}

static void trace_legs(Caster caster, Legs *legs, const Rays *rays, Hit *hits) {
    Rays onward = rays_of(legs, rays);
    world_intersect(&caster.snapshot->world, &onward, legs->count, false, legs->hits);
    *caster.rays += legs->count;
    for (size_t leg = 0; leg < legs->count; leg++) {
        Hit *hit = &hits[legs->source[leg]];
        *hit = legs->hits[leg];
        if (hit->look != NO_HIT) hit->distance += legs->travelled.at[leg];
    }
}

void cutouts_pass(Caster caster, const Rays *rays, const float *thresholds, size_t count, Hit *hits, float *shares) {
    Legs legs;
    legs.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        shares[i] = 1;
        if (!is_cutout(caster, &hits[i])) continue;
        legs.hits[legs.count] = hits[i];
        add_leg(&legs, rays, i, vector_at(rays->origin, i), 0);
    }
    for (int layer = 0; layer < MOST_LAYERS; layer++) {
        cross_surfaces(caster, &legs, rays, thresholds, shares);
        if (legs.count == 0) return;
        trace_legs(caster, &legs, rays, hits);
    }
}

void cutouts_transmittance(Caster caster, const Rays *rays, size_t count, float *shares) {
    Hit hits[BATCH];
    float thresholds[BATCH];
    world_intersect(&caster.snapshot->world, rays, count, false, hits);
    *caster.rays += count;
    for (size_t i = 0; i < BATCH; i++) thresholds[i] = FULL_SHADOW;
    cutouts_pass(caster, rays, thresholds, count, hits, shares);
    for (size_t i = 0; i < count; i++) shares[i] = has_arrived(caster, &hits[i]) ? shares[i] : 0;
}
