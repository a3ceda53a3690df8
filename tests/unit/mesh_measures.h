// Measures of a whole mesh, in which points at the same place count as one.
#pragma once

#include "lang/base/map.h"
#include "runtime/geometry/mesh.h"
#include "tests/unit/render_support.h"

typedef struct {
    long euler;     // points - edges + triangles
    size_t open;    // directed edges that are not walked as often the other way
    size_t crowded; // directed edges that are walked more than once
    double volume;
} Measures;

static inline uint64_t place_key(Float3 point) {
    point = float3_add(point, (Float3){0, 0, 0}); // so that -0 is 0
    return hash_bytes(0, &point, sizeof point);
}

static inline Measures measure_mesh(const Mesh *mesh) {
    Measures measures = {0};
    Map places = {0}, walks = {0};
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        Vec3 corners[3];
        uint64_t ids[3];
        for (int j = 0; j < 3; j++) {
            Float3 point = mesh->points[mesh->triangles[i].corners[j]];
            MapEntry *place = map_insert(&places, place_key(point));
            if (!place->number) place->number = places.count;
            ids[j] = place->number;
            corners[j] = to_vec3(point);
        }
        measures.volume += vec3_dot(corners[0], vec3_cross(corners[1], corners[2])) / 6;
        // Such a triangle is an edge and no more.
        if (ids[0] == ids[1] || ids[1] == ids[2] || ids[2] == ids[0]) continue;
        measures.euler++;
        for (int j = 0; j < 3; j++) map_insert(&walks, ids[j] << 32 | ids[(j + 1) % 3])->number++;
    }
    for (const MapEntry *walk = walks.entries; walk && walk < walks.entries + walks.capacity; walk++) {
        if (!walk->used) continue;
        uint64_t reverse = walk->key << 32 | walk->key >> 32;
        const MapEntry *back = map_find(&walks, reverse);
        measures.open += !back || back->number != walk->number;
        measures.crowded += walk->number > 1;
        measures.euler -= !back || walk->key < reverse;
    }
    measures.euler += (long)places.count;
    map_free(&places);
    map_free(&walks);
    return measures;
}
