// The particle engine's unit of storage and of work: one batch of particles, as a structure of arrays.
#pragma once

#include "runtime/physics/particles.h"

typedef struct {
    size_t count;
    double settled; // the time of `position` and `velocity`, for all that were born before it
    int naps;       // steps that it may yet skip, since its flight is known in closed form and meets nothing
    double position[3][TAPE_BATCH], velocity[3][TAPE_BATCH], born[TAPE_BATCH];
    float index[TAPE_BATCH], life[TAPE_BATCH], mass[TAPE_BATCH];
} Flock;

// What one thread needs to work on flocks.
typedef struct {
    const ParticleRules *rules;
    const Surroundings *surroundings;
    TapeScratch *scratch;
} Flight;

// Keeps a particle whose life ends at the very time that is asked for from being there or not by rounding.
#define SAME_MOMENT 1e-9

static inline bool flock_has_died(const Flock *flock, size_t i, double time) {
    return time - flock->born[i] >= flock->life[i] * (1 - 0x1p-24) - SAME_MOMENT;
}

// Fills an empty flock with `count` of a litter, from its member `first` on. `index` is that of its member 0.
ParticleFault flock_bear(Flock *flock, const Flight *flight, const Litter *litter, size_t first, size_t count,
                         uint64_t index);
// Flies to a time within the step, and drops the dead and those not yet born.
ParticleFault flock_fly(Flock *flock, const Flight *flight, double until);
// Sets `naps`, at the end of a step.
void flock_plan_naps(Flock *flock, const Flight *flight);
// Writes them all as they are at `settled`.
ParticleFault flock_show(const Flock *flock, const Flight *flight, Knot *knots, Vitals *vitals);
// Moves all of `from` to the end of `to`, which has room and is settled at the same time.
void flock_merge(Flock *to, const Flock *from);
