// What the three families of light have in common. Each point sends one shadow ray to each family that the scene has:
// one to the local lights (lamps and emitting shapes), one to the suns and one to the sky.
#pragma once

#include "runtime/render/scatter.h"

// A direction from each receiver to a light.
typedef struct {
    Float3s direction;
    Floats reach;   // how far a shadow ray may go without meeting the light itself
    Float3s weight; // radiance over density; black where nothing was found
    Floats density; // by solid angle, with the choice of light; 0 for a light that has no size
} LightSamples;

// A ray that scattering made, as a light needs to know it to weigh it against its own samples.
typedef struct {
    Float3 origin, normal; // the receiver that it left
    Float3 direction;
    float density; // 0 if no light sample could have gone this way
} Probe;
