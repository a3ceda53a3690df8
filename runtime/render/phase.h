// The Henyey-Greenstein phase function. `g` is its mean cosine, and cosines are between the directions of travel before
// and after scattering, so a positive g scatters forwards.
#pragma once

#include "runtime/render/warp.h"

// By solid angle. It is both the function's value and the density of phase_sample.
LANE_FUNCTION float phase_density(float g, float cosine) {
    // 1 + g^2 - 2 g cos, in a form that stays positive at a sharp peak.
    float spread = square(1 - fabsf(g)) + 2 * greater(fabsf(g) - g * cosine, 0);
    return (1 - g * g) / (4 * PI_F * spread * sqrtf(spread));
}

// For travel along +Z. The usual inverse is multiplied out, so that it does not divide by g.
LANE_FUNCTION Float3 phase_sample(float g, Float2 u) {
    float even = 2 * u.x - 1, bent = (even + g) / (1 + g * even);
    float cosine = lesser(greater(bent + g * (1 - bent * bent) / 2, -1), 1), sine = safe_root(1 - square(cosine));
    Float2 turn = twice_the_angle(twice_the_angle(on_circle((u.y - 0.5f) * (PI_F / 2))));
    return (Float3){sine * turn.x, sine * turn.y, cosine};
}
