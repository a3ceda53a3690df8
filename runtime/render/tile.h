// The film, a tile at a time: decides which samples each pixel takes, and sums the light that they find.
//
// One thread draws a tile from start to finish, and how the picture is cut up depends on the film alone. So every sum
// is taken in the same order on any number of threads.
#pragma once

#include "runtime/render/denoise.h"
#include "runtime/render/sampler.h"
#include "runtime/render/snapshot.h"

enum {
    MAX_TILE_SIDE = 32,
    MAX_TILE_PIXELS = MAX_TILE_SIDE * MAX_TILE_SIDE,
    HALF_RUN = 8, // samples go to a pixel's two sums by turns, in stratified runs of this many
    BUCKETS = 8,  // for the denoiser, they also go to this many sums by turns
};

typedef struct {
    Vec3 halves[2];      // their difference measures the noise
    double uncovered[2]; // how many of its samples saw a transparent background, likewise
    uint32_t key;        // for the sampler
    uint32_t taken;      // samples, once the round is over
    bool scattered;      // one of its paths has met a surface
} TilePixel;

// Sums over a pixel's samples, kept only for the denoiser.
typedef struct {
    Vec3 albedo, normal;
    double squared_albedo, luminance[BUCKETS];
} GuidePixel;

// Samples are taken in rounds. Between two rounds, pixels that are clean enough drop out.
typedef struct {
    const Film *film;
    float clamp; // the film's, where there is noise to clamp
    int left, top, width, height;
    TilePixel pixels[MAX_TILE_PIXELS];
    GuidePixel guides[MAX_TILE_PIXELS];
    uint16_t active[MAX_TILE_PIXELS]; // the pixels in this round
    uint32_t active_count;
    uint32_t first_sample, end_sample; // of this round
    uint32_t next_active, next_sample; // the next path to start
    uint64_t settled;                  // samples started or found needless; it ends at pixels times samples
} Tile;

size_t tile_count(const Film *film);
// Starts the first round.
void tile_begin(Tile *tile, const Snapshot *snapshot, size_t index);
// Hands out up to `most` of the round's samples, and returns how many: each one's pixel in the tile, its column and row
// in the picture, and its place in the sampler.
size_t tile_take(Tile *tile, size_t most, Words *pixels, Float2s *places, Sampler *sampler);
// Call when every path of the round has ended. False if the tile is finished.
bool tile_next_round(Tile *tile);
void tile_write(const Tile *tile, Image *image);
// The film is to be denoised.
void tile_write_guides(const Tile *tile, Guides *guides);

static inline uint32_t tile_half(uint32_t sample) { return sample / HALF_RUN % 2; }

// Adds the share of a sample that saw a transparent background.
static inline void tile_uncover(Tile *tile, uint32_t pixel, uint32_t sample, float share) {
    tile->pixels[pixel].uncovered[tile_half(sample)] += share;
}

static inline void tile_guide(Tile *tile, uint32_t pixel, Float3 albedo, Float3 normal) {
    if (!(taxicab_length(albedo) + taxicab_length(normal) < INFINITY)) return;
    GuidePixel *guide = &tile->guides[pixel];
    guide->albedo = vec3_add(guide->albedo, to_vec3(albedo));
    guide->squared_albedo += length_squared(albedo);
    guide->normal = vec3_add(guide->normal, to_vec3(normal));
}

// Adds the light that a path found after scattering `scatterings` times.
static inline void tile_add(Tile *tile, uint32_t pixel, uint32_t sample, uint32_t scatterings, Float3 light) {
    float peak = largest(light), limit = tile->clamp;
    if (!(light.x + light.y + light.z < INFINITY)) return;
    if (limit > 0 && peak > limit && scatterings > 1) light = float3_scale(light, limit / peak);
    Vec3 *sum = &tile->pixels[pixel].halves[tile_half(sample)];
    *sum = vec3_add(*sum, to_vec3(light));
    if (tile->film->denoise)
        tile->guides[pixel].luminance[sample % BUCKETS] += float3_dot(light, (Float3){0.2126f, 0.7152f, 0.0722f});
}
