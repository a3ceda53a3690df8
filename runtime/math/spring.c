#include "runtime/math/spring.h"

#include "runtime/math/vec.h"

#include <math.h>

static double angular_frequency(Spring spring) { return 2 * PI * spring.frequency; }

double spring_decay_time(Spring spring) {
    double ratio = spring.damping;
    if (ratio == 0) return INFINITY;
    return (ratio < 1 ? 1 / ratio : ratio + sqrt(ratio * ratio - 1)) / angular_frequency(spring);
}

// The two free motions: `even` starts at 1, and `odd` starts at 0 with a speed of 1.
static void free_motions(Spring spring, double seconds, double *even, double *odd) {
    double fade = exp(-seconds / spring_decay_time(spring));
    double rate = angular_frequency(spring) * sqrt(fabs(1 - spring.damping * spring.damping));
    if (spring.damping < 1) {
        *even = fade * cos(rate * seconds);
        *odd = fade * sin(rate * seconds) / rate;
    } else {
        // cosh and sinh, with their growth taken into the fade so that neither overflows.
        double half_lost = -expm1(-2 * rate * seconds) / 2;
        *even = fade * (1 - half_lost);
        *odd = fade * (rate > 0 ? half_lost / rate : seconds);
    }
}

SpringStep spring_step(Spring spring, double seconds) {
    double omega = angular_frequency(spring), even, odd;
    free_motions(spring, seconds, &even, &odd);
    double drag = spring.damping * omega * odd, closed = 1 - (even + drag);
    double lag = 2 * spring.damping / omega; // the seconds by which the mass ends up trailing the anchor
    return (SpringStep){.per_gap = {closed, omega * omega * odd},
                        .per_velocity = {odd, even - drag},
                        .per_anchor_speed = {seconds - odd - lag * closed, closed}};
}
