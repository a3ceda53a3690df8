#include "runtime/physics/particles.h"

#include "runtime/physics/flock.h"

#include <string.h>

typedef ARRAY(Flock *) Flocks;

struct Particles {
    Flocks flocks; // oldest first; none is empty
    uint64_t born; // so far
};

// One flock's share of a step.
typedef struct {
    Flock *flock;         // or NULL if it is to be born...
    const Litter *litter; // ...of this,
    size_t first, count;  // from these members
    uint64_t index;       // of the litter's member 0
    size_t offset;        // in a view
    ParticleFault fault;
} Chore;

typedef struct {
    const ParticleRules *rules;
    const Surroundings *surroundings;
    TapeScratch **scratches; // by thread
    ARRAY(Chore) chores;
    double until;
    Curves *cloud;
} Work;

Particles *particles_create(void) { return mem_zeroed(1, sizeof(Particles)); }

void particles_clear(Particles *particles) {
    for (size_t i = 0; i < particles->flocks.count; i++) free(particles->flocks.items[i]);
    array_free(&particles->flocks);
    particles->born = 0;
}

void particles_destroy(Particles *particles) {
    if (particles) particles_clear(particles);
    free(particles);
}

bool particles_exceed(const Particles *particles, double time, double most) {
    if ((double)particles->flocks.count * TAPE_BATCH <= most) return false;
    double alive = 0;
    for (size_t i = 0; i < particles->flocks.count; i++)
        for (size_t j = 0; j < particles->flocks.items[i]->count; j++)
            alive += !flock_has_died(particles->flocks.items[i], j, time);
    return alive > most;
}

// Gives the number born, with these.
static uint64_t add_births(Work *work, uint64_t born) {
    for (size_t i = 0; i < work->rules->litter_count; i++) {
        const Litter *litter = &work->rules->litters[i];
        for (size_t first = 0; first < litter->count; first += TAPE_BATCH) {
            size_t count = litter->count - first < TAPE_BATCH ? litter->count - first : TAPE_BATCH;
            array_push(&work->chores, (Chore){.litter = litter, .first = first, .count = count, .index = born});
        }
        born += litter->count;
    }
    return born;
}

static Flight flight_on(Work *work, int thread) {
    if (!work->scratches[thread]) work->scratches[thread] = tape_scratch_create();
    return (Flight){work->rules, work->surroundings, work->scratches[thread]};
}

static ParticleFault run_chores(Work *work, PoolTask *task) {
    Pool *pool = work->surroundings->pool;
    work->scratches = mem_zeroed((size_t)pool_size(pool), sizeof(TapeScratch *));
    pool_run(pool, work->chores.count, task, work);
    for (int i = 0; i < pool_size(pool); i++)
        if (work->scratches[i]) tape_scratch_destroy(work->scratches[i]);
    free(work->scratches);
    for (size_t i = 0; i < work->chores.count; i++)
        if (work->chores.items[i].fault.cause) return work->chores.items[i].fault;
    return (ParticleFault){FAULT_NONE, 0};
}

static void step_chore(void *context, size_t index, int thread) {
    Work *work = context;
    Chore *chore = &work->chores.items[index];
    Flight flight = flight_on(work, thread);
    if (chore->litter)
        chore->fault = flock_bear(chore->flock, &flight, chore->litter, chore->first, chore->count, chore->index);
    if (!chore->fault.cause) chore->fault = flock_fly(chore->flock, &flight, work->until);
    if (!chore->fault.cause) flock_plan_naps(chore->flock, &flight);
}

// Frees the flocks that are empty, and joins neighbours that fit in one.
static void tidy(Flocks *flocks) {
    size_t kept = 0;
    for (size_t i = 0; i < flocks->count; i++) {
        Flock *flock = flocks->items[i], *last = kept ? flocks->items[kept - 1] : NULL;
        bool joins = last && last->settled == flock->settled && last->count + flock->count <= TAPE_BATCH;
        if (joins && flock->count) flock_merge(last, flock);
        if (joins || !flock->count)
            free(flock);
        else
            flocks->items[kept++] = flock;
    }
    flocks->count = kept;
}

ParticleFault particles_step(Particles *particles, const ParticleRules *rules, const Surroundings *surroundings) {
    Work work = {rules, surroundings, .until = surroundings->time + surroundings->seconds};
    for (size_t i = 0; i < particles->flocks.count; i++) {
        Flock *flock = particles->flocks.items[i];
        if (flock->naps)
            flock->naps--;
        else
            array_push(&work.chores, (Chore){.flock = flock});
    }
    size_t awake = work.chores.count;
    particles->born = add_births(&work, particles->born);
    for (size_t i = awake; i < work.chores.count; i++) {
        work.chores.items[i].flock = mem_zeroed(1, sizeof(Flock));
        array_push(&particles->flocks, work.chores.items[i].flock);
    }
    ParticleFault fault = run_chores(&work, step_chore);
    if (work.chores.count) tidy(&particles->flocks);
    array_free(&work.chores);
    return fault;
}

static void view_chore(void *context, size_t index, int thread) {
    Work *work = context;
    Chore *chore = &work->chores.items[index];
    Flight flight = flight_on(work, thread);
    Flock flock;
    if (chore->litter)
        chore->fault = flock_bear(&flock, &flight, chore->litter, chore->first, chore->count, chore->index);
    else
        flock = *chore->flock;
    if (!chore->fault.cause) chore->fault = flock_fly(&flock, &flight, work->until);
    if (chore->fault.cause) return;
    chore->fault = flock_show(&flock, &flight, work->cloud->knots + chore->offset, work->cloud->vitals + chore->offset);
    chore->count = flock.count;
}

// Closes the gaps that the dead have left.
static void pack(const Work *work) {
    Curves *cloud = work->cloud;
    cloud->knot_count = 0;
    for (size_t i = 0; i < work->chores.count; i++) {
        const Chore *chore = &work->chores.items[i];
        if (cloud->knot_count != chore->offset) {
            memmove(cloud->knots + cloud->knot_count, cloud->knots + chore->offset, chore->count * sizeof(Knot));
            memmove(cloud->vitals + cloud->knot_count, cloud->vitals + chore->offset, chore->count * sizeof(Vitals));
        }
        cloud->knot_count += chore->count;
    }
}

ParticleFault particles_view(const Particles *particles, const ParticleRules *rules, const Surroundings *surroundings,
                             double time, Curves **cloud) {
    Work work = {rules, surroundings, .until = time};
    for (size_t i = 0; i < particles->flocks.count; i++) {
        Flock *flock = particles->flocks.items[i];
        array_push(&work.chores, (Chore){.flock = flock, .count = flock->count});
    }
    add_births(&work, particles->born);
    size_t room = 0;
    for (size_t i = 0; i < work.chores.count; i++) {
        work.chores.items[i].offset = room;
        room += work.chores.items[i].count;
    }
    work.cloud = cloud_create(room);
    work.cloud->vitals = mem_alloc(room + 1, sizeof(Vitals));
    ParticleFault fault = run_chores(&work, view_chore);
    if (fault.cause)
        curves_destroy(work.cloud);
    else
        pack(&work);
    *cloud = fault.cause ? NULL : work.cloud;
    array_free(&work.chores);
    return fault;
}

void particles_save(const Particles *particles, Bytes *out) {
    array_reserve(out, out->count + sizeof particles->born + particles->flocks.count * sizeof(Flock));
    bytes_append(out, &particles->born, sizeof particles->born);
    for (size_t i = 0; i < particles->flocks.count; i++) bytes_append(out, particles->flocks.items[i], sizeof(Flock));
}

bool particles_restore(Particles *particles, const unsigned char *bytes, size_t length) {
    particles_clear(particles);
    if (length % sizeof(Flock) != sizeof particles->born) return false;
    memcpy(&particles->born, bytes, sizeof particles->born);
    for (size_t at = sizeof particles->born; at < length; at += sizeof(Flock))
        array_push(&particles->flocks, mem_copy(bytes + at, 1, sizeof(Flock)));
    return true;
}
