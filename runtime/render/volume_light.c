// Takes the wave's rays through the volumes, between their origins and the surfaces that they hit.
#include "runtime/render/marching.h"
#include "runtime/render/whitted.h"

// The voxels between two samples of emission: where the camera sees it, and where it only lights something else.
#define SEEN_STRIDE 3.0f
#define LIGHTING_STRIDE 8.0f

// Collisions that wait for a batch to fill.
typedef struct {
    size_t count;
    uint32_t paths[BATCH];
    Collision collisions[BATCH];
} Queue;

static Segment segment_of(const Wavefront *wavefront, size_t path) {
    const Hit *hit = &wavefront->hits[path];
    return (Segment){paths_vector(wavefront->paths->origin, path), paths_vector(wavefront->paths->direction, path),
                     hit->look == NO_HIT ? INFINITY : hit->distance, wavefront->paths->moment[path]};
}

static void load_motes(Wavefront *wavefront, const Queue *queue) {
    Motes *motes = &wavefront->motes;
    Receivers *receivers = &wavefront->scatterers.receivers;
    paths_load(wavefront->paths, queue->paths, queue->count, &wavefront->travellers, &motes->heading);
    receivers->count = queue->count;
    wavefront->scatterers.sheer = false;
    for (size_t i = 0; i < queue->count; i++) {
        const Collision *collision = &queue->collisions[i];
        Float3 origin = paths_vector(wavefront->paths->origin, queue->paths[i]);
        set3(&receivers->position, i, float3_step(origin, get3(&motes->heading, i), collision->distance));
        set3(&receivers->normal, i, grey(0));
        set3(&motes->albedo, i, collision->albedo);
        motes->anisotropy.at[i] = collision->anisotropy;
        wavefront->travellers.flags.at[i] = 0;
    }
}

// Lights the collisions, sends their paths on if the renderer follows them, and empties the queue.
static void scatter_queue(Wavefront *wavefront, Queue *queue) {
    if (queue->count == 0) return;
    load_motes(wavefront, queue);
    if (wavefront_is_whitted(wavefront)) {
        whitted_light_motes(wavefront);
    } else {
        wavefront->in_volume = true;
        add_direct_light(wavefront);
        wavefront->in_volume = false;
        Float2s u;
        sampler_draw(&wavefront->travellers.sampler, DECISION_SCATTER, queue->count, &u);
        motes_sample(&wavefront->motes, &u, queue->count, &wavefront->scattered);
        keep_survivors(wavefront, queue->count);
    }
    queue->count = 0;
}

static void enqueue(Wavefront *wavefront, Queue *queue, size_t path, Collision collision) {
    const Paths *paths = wavefront->paths;
    if (paths->depth[path] >= (uint32_t)wavefront->tile.film->bounces || largest(collision.albedo) == 0) return;
    queue->paths[queue->count] = (uint32_t)path;
    queue->collisions[queue->count++] = collision;
    if (queue->count == BATCH) scatter_queue(wavefront, queue);
}

static void guide_by_volume(Wavefront *wavefront, size_t path, Float3 albedo) {
    const Paths *paths = wavefront->paths;
    if (!(paths->flags[path] & PATH_GUIDING)) return;
    tile_guide(&wavefront->tile, paths->pixel[path], float3_mul(albedo, paths_vector(paths->throughput, path)),
               grey(0));
}

// The denoiser keeps any noise that its guides have. So against the sky, where a volume's outline matters most, they
// take its exact opacity in place of the paths' random collisions.
static void guide_by_outlines(Wavefront *wavefront, size_t first, size_t count) {
    const Snapshot *snapshot = wavefront->setting->snapshot;
    Paths *paths = wavefront->paths;
    uint32_t order[BATCH];
    float clear[BATCH];
    size_t veiled = 0;
    for (size_t path = first; path < first + count; path++) {
        if (!(paths->flags[path] & PATH_GUIDING) || wavefront->hits[path].look != NO_HIT) continue;
        Segment segment = segment_of(wavefront, path);
        clear[veiled] = march_transmittance(&snapshot->medium, &segment);
        set3(&wavefront->escaping, veiled, segment.direction);
        order[veiled] = (uint32_t)path;
        veiled += clear[veiled] < 1;
    }
    if (veiled == 0) return;
    Float3s seen;
    sky_radiance(&snapshot->sky, wavefront->shaders, &wavefront->escaping, veiled, &seen);
    for (size_t i = 0; i < veiled; i++) set3(&seen, i, float3_lerp(grey(1), get3(&seen, i), clear[i]));
    guide_by_sky(wavefront, order, &seen, veiled);
    for (size_t i = 0; i < veiled; i++) paths->flags[order[i]] &= ~(uint32_t)PATH_GUIDING;
}

static void track_path(Wavefront *wavefront, Queue *queue, size_t path, Float2 u, float jitter) {
    const Medium *medium = &wavefront->setting->snapshot->medium;
    const Paths *paths = wavefront->paths;
    Segment segment = segment_of(wavefront, path);
    Collision collision;
    if (track_collision(medium, &segment, u, &collision)) {
        segment.reach = collision.distance;
        wavefront->hits[path] = (Hit){.look = STOPPED, .distance = collision.distance};
        wavefront->tile.pixels[paths->pixel[path]].scattered = true;
        guide_by_volume(wavefront, path, collision.albedo);
        enqueue(wavefront, queue, path, collision);
    }
    Float3 glow =
        track_emission(medium, &segment, paths->flags[path] & PATH_IMAGING ? SEEN_STRIDE : LIGHTING_STRIDE, jitter);
    if (largest(glow) > 0) add_found(wavefront, path, glow);
}

static void track_batch(Wavefront *wavefront, Queue *queue, size_t first, size_t count) {
    Sampler *sampler = &wavefront->travellers.sampler;
    Float2s u, jitter;
    if (wavefront->tile.film->denoise) guide_by_outlines(wavefront, first, count);
    paths_samplers(wavefront->paths, first, count, sampler);
    sampler_draw(sampler, DECISION_COLLISION, count, &u);
    sampler_draw(sampler, DECISION_GLOW, count, &jitter);
    for (size_t i = 0; i < count; i++) track_path(wavefront, queue, first + i, get2(&u, i), jitter.x.at[i]);
}

static void march_path(Wavefront *wavefront, Queue *queue, size_t path) {
    const Medium *medium = &wavefront->setting->snapshot->medium;
    Segment segment = segment_of(wavefront, path);
    for (size_t i = 0; i < medium->count; i++) {
        March march;
        if (!march_volume(medium, &medium->volumes[i], &segment, &march)) continue;
        add_found(wavefront, path, march.emission);
        for (size_t stop = 0; stop < march.stop_count; stop++) {
            guide_by_volume(wavefront, path, march.stops[stop].albedo);
            enqueue(wavefront, queue, path, march.stops[stop]);
        }
    }
}

static void dim_path(Wavefront *wavefront, size_t path) {
    Segment segment = segment_of(wavefront, path);
    float share = march_transmittance(&wavefront->setting->snapshot->medium, &segment);
    for (int channel = 0; channel < 3; channel++) wavefront->paths->throughput[channel][path] *= share;
}

void cross_volumes(Wavefront *wavefront) {
    size_t count = wavefront->paths->count;
    Queue queue;
    queue.count = 0;
    if (!wavefront_is_whitted(wavefront)) {
        for (size_t first = 0; first < count; first += BATCH)
            track_batch(wavefront, &queue, first, next_batch(count - first));
        scatter_queue(wavefront, &queue);
    } else {
        for (size_t path = 0; path < count; path++) march_path(wavefront, &queue, path);
        scatter_queue(wavefront, &queue);
        for (size_t path = 0; path < count; path++) dim_path(wavefront, path);
    }
}

void shadow_by_volumes(Wavefront *wavefront, const uint32_t *lanes, size_t count) {
    const Medium *medium = &wavefront->setting->snapshot->medium;
    const Receivers *receivers = &wavefront->scatterers.receivers;
    LightSamples *samples = &wavefront->light_samples;
    bool is_tracked = !wavefront_is_whitted(wavefront);
    Float2s u;
    sampler_draw(&wavefront->travellers.sampler, DECISION_SHADOW, receivers->count, &u);
    for (size_t i = 0; i < count; i++) {
        size_t lane = lanes[i];
        Segment segment = {get3(&receivers->position, lane), get3(&samples->direction, lane), samples->reach.at[lane],
                           wavefront->travellers.moment.at[lane]};
        float share =
            is_tracked ? track_transmittance(medium, &segment, get2(&u, lane)) : march_transmittance(medium, &segment);
        set3(&samples->weight, lane, float3_scale(get3(&samples->weight, lane), share));
    }
}
