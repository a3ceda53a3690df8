// Particles: balls that feel forces and obstacles, but not each other. The results are the same at any thread count.
//
// Each obeys dv/dt = gravity + force / mass + drag * (wind - v), which is solved in closed form with the terms held at
// their values in the middle of a step. So a path is exact while they are constant, and of second order otherwise.
#pragma once

#include "runtime/physics/emitter.h"
#include "runtime/physics/history.h"
#include "runtime/physics/surroundings.h"

typedef enum { COLLIDE_BOUNCE, COLLIDE_DIE, COLLIDE_NONE } Collide;

// Particles that are born at even intervals within one step.
typedef struct {
    size_t count;
    double first_time, last_time;
    const Emitter *first, *last; // at those times
    Shader velocity, life, mass; // of @index, @pos and @normal
    uint64_t seed;
} Litter;

// What holds through one step.
typedef struct {
    Shader force, drag, radius; // of @index, @age, @life, @pos and @velocity
    Collide collide;
    double bounce, friction;
    bool is_steady; // neither these nor gravity nor the wind ever change with time, and no still obstacle comes or goes
    const Litter *litters;
    size_t litter_count;
} ParticleRules;

typedef enum {
    FAULT_NONE,
    FAULT_VELOCITY, // this and the following are NaN or infinite
    FAULT_LIFE,
    FAULT_MASS, // or not above 0
    FAULT_FORCE,
    FAULT_DRAG,
    FAULT_RADIUS,
    FAULT_WIND,
    FAULT_BLOWN_UP,
} FaultCause;

// Of the earliest particle that has one.
typedef struct {
    FaultCause cause;
    double index;
} ParticleFault;

typedef struct Particles Particles;

Particles *particles_create(void);
void particles_destroy(Particles *particles);
// Back to the state of step 0, in which there are none.
void particles_clear(Particles *particles);
// Whether more than `most` are alive at a time, which is that of the state.
bool particles_exceed(const Particles *particles, double time, double most);
// After a fault the state is of no use.
ParticleFault particles_step(Particles *particles, const ParticleRules *rules, const Surroundings *surroundings);
// Those that are alive at a time within the next step, oldest first, as a new cloud with vitals. The state stays as it
// is. On a fault the cloud is NULL.
ParticleFault particles_view(const Particles *particles, const ParticleRules *rules, const Surroundings *surroundings,
                             double time, Curves **cloud);
void particles_save(const Particles *particles, Bytes *out);
bool particles_restore(Particles *particles, const unsigned char *bytes, size_t length);
