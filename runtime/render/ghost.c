// A pixel's background comes from the exposures that see farthest there, so that a thing which rests for most of the
// film is still not taken for scenery. The median of those drops the passing shadows too.
#include "runtime/render/ghost.h"

#include "lang/base/array.h"
#include "runtime/render/batch.h"
#include "runtime/trace/rays.h"

enum { PROBES = 4, RGBA = 4 };

#define OLDEST_OPACITY 0.2f
#define YOUNGEST_OPACITY 0.65f // of the ghosts, behind the solid pose
#define SAME_DEPTH 0.999f      // a surface at more than this share of the farthest distance is not in front
#define SLIGHT_CHANGE 0.01f    // in tone: up to this is noise
#define CLEAR_CHANGE 0.05f     // from this on, something has moved

// A rotated grid.
static const Float2 probe_places[PROBES] = {{0.375f, 0.125f}, {0.875f, 0.375f}, {0.125f, 0.625f}, {0.625f, 0.875f}};

typedef struct {
    const Snapshot *snapshot;
    float *depths;
} Sounding;

static void aim_probe(const Snapshot *snapshot, size_t probe, Float3 *origin, Float3 *direction) {
    const Camera *camera = &snapshot->camera;
    size_t pixel = probe / PROBES, width = (size_t)snapshot->film.width, row = pixel / width;
    double height = snapshot->film.height;
    Float2 place = probe_places[probe % PROBES];
    double x = ((double)(pixel % width) + place.x - (double)width / 2) / height;
    double y = 0.5 - ((double)row + place.y) / height;
    double slope = camera->ortho > 0 ? 0 : 2 * tan(camera->fov / 2);
    *origin = to_float3(affine_point(&camera->transform, (Vec3){x * camera->ortho, y * camera->ortho, 0}));
    *direction = to_float3(vec3_normalize(affine_vector(&camera->transform, (Vec3){x * slope, y * slope, -1})));
}

static void sound_probes(void *context, size_t first, size_t end) {
    const Sounding *sounding = context;
    Float3s origins, directions;
    Rays rays = {COLUMNS(origins), COLUMNS(directions), NULL, NULL};
    Hit hits[BATCH];
    for (; first < end; first += BATCH) {
        size_t count = next_batch(end - first);
        for (size_t i = 0; i < count; i++) {
            Float3 origin, direction;
            aim_probe(sounding->snapshot, first + i, &origin, &direction);
            set3(&origins, i, origin);
            set3(&directions, i, direction);
        }
        world_intersect(&sounding->snapshot->world, &rays, count, true, hits);
        for (size_t i = 0; i < count; i++)
            sounding->depths[first + i] = hits[i].look == NO_HIT ? INFINITY : hits[i].distance;
    }
}

float *ghost_depths(Pool *pool, const Snapshot *snapshot) {
    size_t count = (size_t)snapshot->film.width * (size_t)snapshot->film.height * PROBES;
    Sounding sounding = {snapshot, mem_zeroed(count, sizeof(float))};
    if (!snapshot->is_flat) pool_run_ranges(pool, count, sound_probes, &sounding);
    return sounding.depths;
}

typedef struct {
    const Exposure *exposures;
    size_t count;
    Image *image;
} Blending;

// One exposure at one pixel.
typedef struct {
    Float3 tone; // the root of the light, in which a fade looks even
    float cover; // the share of the pixel that is in front of the background
} Glimpse;

static void read_glimpses(const Blending *blending, size_t pixel, Glimpse *glimpses) {
    float farthest[PROBES] = {0};
    for (size_t i = 0; i < blending->count; i++)
        for (size_t p = 0; p < PROBES; p++)
            farthest[p] = greater(farthest[p], blending->exposures[i].depths[pixel * PROBES + p]);
    for (size_t i = 0; i < blending->count; i++) {
        const float *light = &blending->exposures[i].image.pixels[pixel * RGBA];
        glimpses[i] = (Glimpse){{safe_root(light[0]), safe_root(light[1]), safe_root(light[2])}, 0};
        for (size_t p = 0; p < PROBES; p++)
            if (blending->exposures[i].depths[pixel * PROBES + p] < SAME_DEPTH * farthest[p])
                glimpses[i].cover += 1.0f / PROBES;
    }
}

static Float3 background_of(const Glimpse *glimpses, size_t count) {
    float least = 1;
    for (size_t i = 0; i < count; i++) least = lesser(least, glimpses[i].cover);
    Float3 sorted[MOST_EXPOSURES];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (glimpses[i].cover > least) continue;
        size_t place = kept++;
        for (; place > 0 && average(sorted[place - 1]) > average(glimpses[i].tone); place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = glimpses[i].tone;
    }
    return kept ? sorted[kept / 2] : grey(0);
}

static float opacity_of(size_t index, size_t count) {
    if (index + 1 == count) return 1;
    return mix(OLDEST_OPACITY, YOUNGEST_OPACITY, count > 2 ? (float)index / (float)(count - 2) : 0.5f);
}

static Float3 blend_glimpses(const Glimpse *glimpses, size_t count) {
    Float3 background = background_of(glimpses, count), tone = background;
    // Shadows, smoke and all else without depth go first, so that none of it falls on an older pose.
    for (size_t i = 0; i < count; i++) {
        float change = taxicab_length(float3_sub(glimpses[i].tone, background)) / 3;
        float share = saturate((change - SLIGHT_CHANGE) / (CLEAR_CHANGE - SLIGHT_CHANGE)) * (1 - glimpses[i].cover);
        tone = float3_lerp(tone, glimpses[i].tone, share * opacity_of(i, count));
    }
    for (size_t i = 0; i < count; i++)
        tone = float3_lerp(tone, glimpses[i].tone, glimpses[i].cover * opacity_of(i, count));
    return tone;
}

static void blend_pixels(void *context, size_t first, size_t end) {
    const Blending *blending = context;
    Glimpse glimpses[MOST_EXPOSURES];
    for (size_t pixel = first; pixel < end; pixel++) {
        read_glimpses(blending, pixel, glimpses);
        Float3 tone = blend_glimpses(glimpses, blending->count);
        float *out = &blending->image->pixels[pixel * RGBA];
        out[0] = square(tone.x), out[1] = square(tone.y), out[2] = square(tone.z), out[3] = 1;
    }
}

void ghost_blend(Pool *pool, const Exposure *exposures, size_t count, Image *image) {
    Blending blending = {exposures, count, image};
    pool_run_ranges(pool, (size_t)image->width * (size_t)image->height, blend_pixels, &blending);
}
