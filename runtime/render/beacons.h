// A scene's light as Whitted's method takes it: every lamp and emitting shape is a point, and the sky is an ambient
// term.
#pragma once

#include "runtime/render/lights.h"
#include "runtime/render/sky.h"

enum { MOST_BEACONS = 1024 }; // each costs every point a shadow ray, so the dimmest of any more are left out

// A shape's outline, seen from the direction d, is taken to be max(face . d, 0) + round: exact for a ball, and for
// anything flat.
typedef struct {
    const Light *light; // the lamp, or the first of the shape's lights
    Float3 position;
    Float3 emission; // a lamp's intensity, or a shape's radiance where it is brightest
    Float3 face;
    float round;
    float strength; // its mean intensity
} Beacon;

// The sky's cosine-weighted mean radiance about a direction d is near mean + the sum of slope[i] d[i].
typedef struct {
    Float3 mean, slope[3];
} Ambient;

// A zeroed one is empty.
typedef struct {
    ARRAY(Beacon) all;
    bool is_partial; // there were more than MOST_BEACONS
    Ambient ambient;
} Beacons;

// The beacons borrow the lights.
void beacons_prepare(Beacons *beacons, const Lights *lights, const SkyTable *sky, LightShading shading);
// The way from each position to the beacon, with the irradiance as the weight. Leaves the density alone.
void beacon_aim(const Beacon *beacon, const Float3s *positions, size_t count, LightSamples *out);

LANE_FUNCTION Float3 ambient_about(Ambient ambient, Float3 d) {
    Float3 sum = float3_step(ambient.mean, ambient.slope[0], d.x);
    sum = float3_step(float3_step(sum, ambient.slope[1], d.y), ambient.slope[2], d.z);
    return (Float3){greater(sum.x, 0), greater(sum.y, 0), greater(sum.z, 0)};
}
