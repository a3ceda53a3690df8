// Suns: uniform discs in the sky, or single directions. A point chooses one by how much light it would get from each.
#pragma once

#include "lang/base/array.h"
#include "runtime/render/light_samples.h"

typedef struct {
    Float3 towards;  // unit
    Float3 weight;   // radiance times solid angle
    float versine;   // of its radius; 0 for a single direction
    float rim;       // the sine of its radius
    float intensity; // its mean irradiance
} SunDisc;

// A zeroed one is empty.
typedef ARRAY(SunDisc) Suns;

void suns_prepare(Suns *suns, const Snapshot *snapshot);
// There is at least one sun.
void suns_sample(const Suns *suns, const Receivers *receivers, const Float2s *u, LightSamples *out);
// Lists the lanes whose direction points at a sun's disc, and returns how many there are.
size_t suns_in_sight(const Suns *suns, const Float3s *directions, size_t count, uint32_t *lanes);
// The radiance that a ray which leaves the scene finds, weighed against suns_sample.
Float3 suns_radiance(const Suns *suns, const Probe *probe);
