// A box of something that absorbs, scatters and emits light. Lengths are metres of the world, whatever its scale.
// Volumes that overlap add up.
#pragma once

#include "runtime/math/affine.h"
#include "runtime/render/grid.h"

enum { VOLUME_SEGMENTS = 32 };

// It borrows the values of its grids.
typedef struct {
    Affine inward; // from the world to the box, which runs from 0 to 1; not finite if the box is flat
    // NULL, or if it moves, `inward` at both ends of each of VOLUME_SEGMENTS equal parts of the shutter.
    const Affine *path;
    Grid density;     // extinction per metre
    Grid albedo;      // the share of the extinction that is scattering, 0..1
    Grid emission;    // radiance added per metre
    float anisotropy; // the mean cosine of scattering, short of -1 and 1
} Volume;

typedef struct {
    const Volume *volumes;
    size_t count;
} Medium;

static inline bool volume_emits(const Volume *volume) {
    Float3 constant = volume->emission.constant;
    return volume->emission.values || constant.x + constant.y + constant.z > 0;
}
