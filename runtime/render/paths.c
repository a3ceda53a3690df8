#include "runtime/render/paths.h"

#include <string.h>

static inline void put(float columns[3][WAVE_ROOM], size_t path, Float3 v) {
    columns[0][path] = v.x, columns[1][path] = v.y, columns[2][path] = v.z;
}

static inline void put_traveller(Paths *paths, size_t path, const Travellers *travellers, size_t lane) {
    paths->pixel[path] = travellers->pixel.at[lane];
    paths->key[path] = travellers->sampler.key.at[lane];
    paths->sample[path] = travellers->sampler.sample.at[lane];
    paths->moment[path] = travellers->moment.at[lane];
}

void paths_append(Paths *paths, const Travellers *travellers, const Receivers *from, const Scattered *along,
                  const uint32_t *lanes, size_t count) {
    for (size_t i = 0, path = paths->count; i < count; i++, path++) {
        size_t lane = lanes[i];
        put_traveller(paths, path, travellers, lane);
        put(paths->origin, path, get3(&from->position, lane));
        put(paths->normal, path, get3(&from->normal, lane));
        put(paths->direction, path, get3(&along->direction, lane));
        put(paths->throughput, path, get3(&travellers->throughput, lane));
        paths->density[path] = along->density.at[lane];
        paths->depth[path] = travellers->sampler.depth.at[lane] + 1;
        paths->flags[path] = travellers->flags.at[lane];
    }
    paths->count += count;
}

VECTORISED static void start_paths(Paths *paths, const Travellers *travellers, const Float3s *origins,
                                   const Float3s *directions, uint32_t flags, size_t count) {
    size_t first = paths->count;
    FOR_LANES(i, count) {
        put_traveller(paths, first + i, travellers, i);
        put(paths->origin, first + i, get3(origins, i));
        put(paths->direction, first + i, get3(directions, i));
        put(paths->throughput, first + i, grey(1));
        paths->density[first + i] = 0;
        paths->depth[first + i] = 0;
        paths->flags[first + i] = flags;
    }
    paths->count += count;
}

void paths_start(Paths *paths, const Travellers *travellers, const Float3s *origins, const Float3s *directions,
                 uint32_t flags, size_t count) {
    start_paths(paths, travellers, origins, directions, flags, count);
}

void paths_add_branch(Paths *paths, const Branch *branch) {
    size_t path = paths->count++;
    put(paths->origin, path, branch->origin);
    put(paths->direction, path, branch->direction);
    put(paths->throughput, path, branch->throughput);
    paths->density[path] = 0;
    paths->moment[path] = branch->moment;
    paths->pixel[path] = branch->pixel;
    paths->key[path] = branch->key;
    paths->sample[path] = branch->sample;
    paths->depth[path] = branch->depth;
    paths->flags[path] = branch->flags;
}

void paths_load(const Paths *paths, const uint32_t *order, size_t count, Travellers *travellers, Float3s *directions) {
    for (size_t lane = 0; lane < count; lane++) {
        size_t path = order[lane];
        travellers->pixel.at[lane] = paths->pixel[path];
        travellers->sampler.key.at[lane] = paths->key[path];
        travellers->sampler.sample.at[lane] = paths->sample[path];
        travellers->sampler.depth.at[lane] = paths->depth[path];
        travellers->flags.at[lane] = paths->flags[path];
        travellers->moment.at[lane] = paths->moment[path];
        set3(&travellers->throughput, lane, paths_vector(paths->throughput, path));
        set3(directions, lane, paths_vector(paths->direction, path));
    }
}

void paths_samplers(const Paths *paths, size_t first, size_t count, Sampler *sampler) {
    memcpy(sampler->key.at, paths->key + first, count * sizeof *paths->key);
    memcpy(sampler->sample.at, paths->sample + first, count * sizeof *paths->sample);
    memcpy(sampler->depth.at, paths->depth + first, count * sizeof *paths->depth);
}

Rays paths_rays(const Paths *paths, size_t first) {
    Rays rays = {.moment = paths->timed ? paths->moment + first : NULL};
    for (int axis = 0; axis < 3; axis++) {
        rays.origin[axis] = paths->origin[axis] + first;
        rays.direction[axis] = paths->direction[axis] + first;
    }
    return rays;
}
