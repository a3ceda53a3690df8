// The paths in flight on one thread, as a structure of arrays. Each is about to follow a ray.
#pragma once

#include "runtime/render/light_samples.h"
#include "runtime/render/sampler.h"

enum {
    WAVE = 4 * BATCH,     // the most paths in flight
    WAVE_ROOM = WAVE + 16 // so that one path's numbers do not all fall in one set of the cache
};

typedef enum {
    PATH_IMAGING = 1, // it has met only mirrors and glass, so the camera sees a picture of what it finds
    PATH_GUIDING = 2, // it has yet to give the denoiser its guides
} PathFlag;

typedef struct {
    size_t count;
    bool timed; // the shutter is open; otherwise moments mean nothing
    float origin[3][WAVE_ROOM], direction[3][WAVE_ROOM];
    float throughput[3][WAVE_ROOM];                 // the share of light along the ray that reaches the pixel
    float normal[3][WAVE_ROOM], density[WAVE_ROOM]; // as in a Probe
    uint32_t pixel[WAVE_ROOM], key[WAVE_ROOM], sample[WAVE_ROOM], depth[WAVE_ROOM];
    uint32_t flags[WAVE_ROOM]; // of PathFlag
    float moment[WAVE_ROOM];   // as in Rays
} Paths;

// What a batch of paths carries from one ray to the next.
typedef struct {
    Words pixel; // in the tile
    Sampler sampler;
    Float3s throughput;
    Words flags;
    Floats moment;
} Travellers;

// One ray of the tree that Whitted's method follows.
typedef struct {
    Float3 origin, direction, throughput;
    float moment;
    uint32_t pixel, key, sample, depth, flags;
} Branch;

// Adds the listed lanes, which leave their receivers along the scattered directions.
void paths_append(Paths *paths, const Travellers *travellers, const Receivers *from, const Scattered *along,
                  const uint32_t *lanes, size_t count);
// Adds paths that start at the camera, with these PathFlags.
void paths_start(Paths *paths, const Travellers *travellers, const Float3s *origins, const Float3s *directions,
                 uint32_t flags, size_t count);
void paths_add_branch(Paths *paths, const Branch *branch);
// Puts path order[i] in lane i, with the direction of its ray.
void paths_load(const Paths *paths, const uint32_t *order, size_t count, Travellers *travellers, Float3s *directions);
// The samplers of up to BATCH paths from `first` on.
void paths_samplers(const Paths *paths, size_t first, size_t count, Sampler *sampler);
// The rays of the paths from `first` on.
Rays paths_rays(const Paths *paths, size_t first);

static inline Float3 paths_vector(const float columns[3][WAVE_ROOM], size_t path) {
    return (Float3){columns[0][path], columns[1][path], columns[2][path]};
}

static inline Probe paths_probe(const Paths *paths, size_t path) {
    return (Probe){paths_vector(paths->origin, path), paths_vector(paths->normal, path),
                   paths_vector(paths->direction, path), paths->density[path]};
}
