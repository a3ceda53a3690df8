#include "runtime/physics/flock.h"

#include "runtime/physics/wall.h"

#include <string.h>

enum {
    MOST_BOUNCES = 4, // in one step
    NAP_STEPS = 24,
    LONG_NAP_STEPS = 96, // where there is nothing to meet
};

static const double FARTHEST = 1e18; // metres, or metres a second: beyond it, squares do not fit in floats

typedef float Row[TAPE_BATCH];

// What the tapes read.
typedef struct {
    Row index, age, life, position[3], velocity[3], normal[3];
} Readings;

// What acts on each particle of a flock through one stretch of time.
typedef struct {
    double seconds[TAPE_BATCH];
    double push[3][TAPE_BATCH]; // the acceleration at rest
    Row drag, radius;
} Forces;

// How an acceleration that fades by drag adds up over a time: into velocity, and into distance.
typedef struct {
    double once, twice;
} Integrals;

static const ParticleFault NO_FAULT = {FAULT_NONE, 0};

static inline Integrals integrals_of(double drag, double seconds) {
    double x = drag * seconds;
    if (x > 0.01) {
        double once = -expm1(-x) / drag;
        return (Integrals){once, (seconds - once) / drag};
    }
    if (x == 0) return (Integrals){seconds, seconds * seconds * 0.5};
    double series = 0.5 - x * (1.0 / 6 - x * (1.0 / 24 - x * (1.0 / 120 - x * (1.0 / 720))));
    return (Integrals){seconds * (1 - x * series), seconds * seconds * series};
}

static Vec3 column(const double rows[3][TAPE_BATCH], size_t i) { return (Vec3){rows[0][i], rows[1][i], rows[2][i]}; }

static void set_column(double rows[3][TAPE_BATCH], size_t i, Vec3 value) {
    rows[0][i] = value.x;
    rows[1][i] = value.y;
    rows[2][i] = value.z;
}

static bool varies_in_flight(Shader shader) {
    return shader.tape && (tape_inputs(shader.tape) & (READS(AGE) | READS(POS) | READS(VELOCITY)));
}

static bool reads_anything(Shader shader) { return shader.tape && tape_inputs(shader.tape); }

// A tape may read the padding after the last particle.
static void clear_padding(Readings *readings, size_t count) {
    size_t spare = (TAPE_PADDING - count % TAPE_PADDING) % TAPE_PADDING;
    Row *rows = (Row *)readings;
    for (size_t row = 0; spare && row < sizeof *readings / sizeof(Row); row++)
        memset(rows[row] + count, 0, spare * sizeof(float));
}

// Runs a shader, and blames `cause` on the first particle for which it is not finite.
static ParticleFault evaluate(const Flock *flock, const Flight *flight, Shader shader, const Readings *readings,
                              int width, Row *out, FaultCause cause) {
    TapeBatch batch = {.count = flock->count, .params = shader.params};
    batch.inputs[INPUT_INDEX][0] = readings->index;
    batch.inputs[INPUT_AGE][0] = readings->age;
    batch.inputs[INPUT_LIFE][0] = readings->life;
    float *outputs[3] = {0};
    for (int c = 0; c < 3; c++) {
        batch.inputs[INPUT_POS][c] = readings->position[c];
        batch.inputs[INPUT_VELOCITY][c] = readings->velocity[c];
        batch.inputs[INPUT_NORMAL][c] = readings->normal[c];
        if (c < width) outputs[c] = out[c];
    }
    tape_run(shader.tape, flight->scratch, &batch, outputs);
    int faults = 0;
    for (int c = 0; c < width; c++)
        for (size_t i = 0; i < flock->count; i++) faults |= !(fabsf(out[c][i]) < INFINITY);
    for (size_t i = 0; faults && i < flock->count; i++)
        for (int c = 0; c < width; c++)
            if (!isfinite(out[c][i])) return (ParticleFault){cause, flock->index[i]};
    return NO_FAULT;
}

ParticleFault flock_bear(Flock *flock, const Flight *flight, const Litter *litter, size_t first, size_t count,
                         uint64_t index) {
    Readings readings;
    flock->count = count;
    flock->settled = flight->surroundings->time;
    flock->naps = 0;
    for (size_t i = 0; i < count; i++) {
        double share = litter->count > 1 ? (double)(first + i) / (double)(litter->count - 1) : 0;
        Birthplace place = emitter_place(litter->first, litter->last, share, litter->seed, index + first + i);
        flock->born[i] = litter->first_time + share * (litter->last_time - litter->first_time);
        flock->index[i] = readings.index[i] = (float)(index + first + i);
        set_column(flock->position, i, place.position);
        const double normal[3] = {place.normal.x, place.normal.y, place.normal.z};
        for (int c = 0; c < 3; c++) {
            readings.position[c][i] = (float)flock->position[c][i];
            readings.normal[c][i] = (float)normal[c];
        }
    }
    clear_padding(&readings, count);
    Row velocity[3];
    ParticleFault fault = evaluate(flock, flight, litter->velocity, &readings, 3, velocity, FAULT_VELOCITY);
    if (!fault.cause) fault = evaluate(flock, flight, litter->life, &readings, 1, &flock->life, FAULT_LIFE);
    if (!fault.cause) fault = evaluate(flock, flight, litter->mass, &readings, 1, &flock->mass, FAULT_MASS);
    for (size_t i = 0; !fault.cause && i < count; i++) {
        if (!(flock->mass[i] > 0)) fault = (ParticleFault){FAULT_MASS, flock->index[i]};
        for (int c = 0; c < 3; c++) flock->velocity[c][i] = velocity[c][i];
    }
    return fault;
}

// The particles as they will be, roughly, halfway through their `seconds`.
static void read_midway(const Flock *flock, const double *seconds, Readings *readings) {
    for (size_t i = 0; i < flock->count; i++) {
        double age = flock->settled - flock->born[i];
        readings->age[i] = (float)((age > 0 ? age : 0) + 0.5 * seconds[i]);
    }
    memcpy(readings->index, flock->index, flock->count * sizeof(float));
    memcpy(readings->life, flock->life, flock->count * sizeof(float));
    for (int c = 0; c < 3; c++) {
        for (size_t i = 0; i < flock->count; i++) {
            readings->position[c][i] = (float)(flock->position[c][i] + 0.5 * seconds[i] * flock->velocity[c][i]);
            readings->velocity[c][i] = (float)flock->velocity[c][i];
        }
    }
    clear_padding(readings, flock->count);
}

static ParticleFault find_push(const Flock *flock, const Flight *flight, const Readings *readings, Forces *forces) {
    const Surroundings *around = flight->surroundings;
    Row force[3], wind[3];
    ParticleFault fault = evaluate(flock, flight, flight->rules->force, readings, 3, force, FAULT_FORCE);
    if (!fault.cause) fault = evaluate(flock, flight, flight->rules->drag, readings, 1, &forces->drag, FAULT_DRAG);
    if (fault.cause) return fault;
    int drags = 0;
    for (size_t i = 0; i < flock->count; i++) {
        forces->drag[i] = forces->drag[i] > 0 ? forces->drag[i] : 0;
        drags |= forces->drag[i] > 0;
    }
    bool has_gusts = drags && around->wind_shader.tape;
    if (has_gusts) fault = evaluate(flock, flight, around->wind_shader, readings, 3, wind, FAULT_WIND);
    const double gravity[3] = {around->gravity.x, around->gravity.y, around->gravity.z};
    const double breeze[3] = {around->wind.x, around->wind.y, around->wind.z};
    for (int c = 0; c < 3; c++) {
        double *push = forces->push[c];
        for (size_t i = 0; i < flock->count; i++) push[i] = gravity[c] + force[c][i] / flock->mass[i];
        if (has_gusts)
            for (size_t i = 0; i < flock->count; i++) push[i] += (double)forces->drag[i] * wind[c][i];
        else if (drags)
            for (size_t i = 0; i < flock->count; i++) push[i] += forces->drag[i] * breeze[c];
    }
    return fault;
}

static bool may_collide(const Flight *flight) {
    size_t count = 0;
    if (flight->surroundings->obstacles) obstacles_list(flight->surroundings->obstacles, &count);
    return count && flight->rules->collide != COLLIDE_NONE;
}

// For the stretch from `settled` to `until`. The radii are found only if they may be needed.
static ParticleFault find_forces(const Flock *flock, const Flight *flight, double until, Forces *forces) {
    const ParticleRules *rules = flight->rules;
    for (size_t i = 0; i < flock->count; i++) {
        double seconds = until - (flock->born[i] > flock->settled ? flock->born[i] : flock->settled);
        forces->seconds[i] = seconds > 0 ? seconds : 0;
    }
    Readings readings;
    bool needs_radii = may_collide(flight);
    if (reads_anything(rules->force) || reads_anything(rules->drag) ||
        reads_anything(flight->surroundings->wind_shader) || (needs_radii && reads_anything(rules->radius)))
        read_midway(flock, forces->seconds, &readings);
    ParticleFault fault = find_push(flock, flight, &readings, forces);
    if (!fault.cause && ((tape_inputs(rules->force.tape) | tape_inputs(rules->drag.tape)) & READS(VELOCITY))) {
        for (size_t i = 0; i < flock->count; i++) {
            double once = integrals_of(forces->drag[i], forces->seconds[i] / 2).once;
            for (int c = 0; c < 3; c++)
                readings.velocity[c][i] +=
                    (float)(once * (forces->push[c][i] - forces->drag[i] * flock->velocity[c][i]));
        }
        fault = find_push(flock, flight, &readings, forces);
    }
    if (fault.cause || !needs_radii) return fault;
    fault = evaluate(flock, flight, rules->radius, &readings, 1, &forces->radius, FAULT_RADIUS);
    for (size_t i = 0; i < flock->count; i++) forces->radius[i] = forces->radius[i] > 0 ? forces->radius[i] : 0;
    return fault;
}

// Free flight.
static void coast(Flock *flock, const Forces *forces) {
    double once[TAPE_BATCH], twice[TAPE_BATCH];
    Integrals integrals = {0};
    for (size_t i = 0; i < flock->count; i++) {
        if (!i || forces->drag[i] != forces->drag[i - 1] || forces->seconds[i] != forces->seconds[i - 1])
            integrals = integrals_of(forces->drag[i], forces->seconds[i]);
        once[i] = integrals.once;
        twice[i] = integrals.twice;
    }
    for (int c = 0; c < 3; c++) {
        for (size_t i = 0; i < flock->count; i++) {
            double velocity = flock->velocity[c][i], acceleration = forces->push[c][i] - forces->drag[i] * velocity;
            flock->position[c][i] += velocity * forces->seconds[i] + acceleration * twice[i];
            flock->velocity[c][i] = velocity + acceleration * once[i];
        }
    }
}

// One particle on its way.
typedef struct {
    Vec3 position, velocity, push;
    double drag, radius;
} Ball;

static inline Ball ball_after(Ball ball, double seconds) {
    Integrals integrals = integrals_of(ball.drag, seconds);
    Vec3 acceleration = vec3_step(ball.push, ball.velocity, -ball.drag);
    ball.position = vec3_step(vec3_step(ball.position, ball.velocity, seconds), acceleration, integrals.twice);
    ball.velocity = vec3_step(ball.velocity, acceleration, integrals.once);
    return ball;
}

// Turns back what of a vector goes into the surface, and takes Coulomb's share of that from what goes along it.
static inline Vec3 deflect(Vec3 vector, Vec3 normal, double bounce, double friction) {
    double into = -vec3_dot(vector, normal);
    if (into <= 0) return vector;
    Vec3 along = vec3_step(vector, normal, into);
    if (friction == 0) return vec3_step(along, normal, bounce * into);
    double length = vec3_length(along), kept = length - friction * (1 + bounce) * into;
    return vec3_step(vec3_scale(along, kept > 0 ? kept / length : 0), normal, bounce * into);
}

// Takes a ball from `start` to `end`, which is where free flight leaves it, `lag` seconds before the step's end. After
// a touch the sweep goes on as seen from that surface, since the obstacles always move through the whole step. False if
// the ball dies. `wall` is NULL, or else all that it can meet.
static bool collide(const Flight *flight, const Wall *wall, Ball start, Ball *end, double seconds, double lag) {
    const Surroundings *around = flight->surroundings;
    Vec3 from = start.position, carried = {0, 0, 0}, anchor = from, travel = vec3_sub(end->position, from);
    for (int bounces = 0; seconds > 0; bounces++) {
        Touch touch;
        double stretch = 1 + lag / seconds;
        Vec3 to = vec3_step(anchor, travel, stretch);
        bool meets = wall ? wall_sweep(wall, from, to, start.radius, &touch)
                          : obstacles_sweep(around->obstacles, from, to, start.radius, &touch);
        if (!meets || touch.share * stretch > 1) break;
        if (flight->rules->collide == COLLIDE_DIE) return false;
        double before = touch.share * stretch * seconds;
        double bounce = flight->rules->bounce > touch.obstacle->bounce ? flight->rules->bounce : touch.obstacle->bounce;
        double friction = sqrt(flight->rules->friction * touch.obstacle->friction);
        // Meshes are in floats.
        double clearance = 1e-6 * (1 + vec3_length(touch.point));
        carried = touch.velocity;
        anchor = vec3_step(touch.point, touch.normal, start.radius + clearance);
        from = vec3_step(anchor, carried, -around->seconds);
        Vec3 arriving = vec3_sub(ball_after(start, before).velocity, carried);
        // What one step of falling gives is rest, not a bounce.
        if (-vec3_dot(arriving, touch.normal) < 2 * around->seconds * -vec3_dot(start.push, touch.normal)) bounce = 0;
        start.velocity = vec3_add(carried, deflect(arriving, touch.normal, bounce, friction));
        seconds = bounces + 1 < MOST_BOUNCES ? seconds - before : 0;
        Ball next = ball_after(start, seconds);
        travel = vec3_step(vec3_sub(next.position, start.position), carried, -seconds);
        travel = deflect(travel, touch.normal, 0, friction);
        end->velocity = vec3_add(carried, deflect(vec3_sub(next.velocity, carried), touch.normal, 0, friction));
        end->position = vec3_add(vec3_step(anchor, carried, -lag), travel);
    }
    return true;
}

// Around all the balls, in free flight to where `later` has them.
static Bounds flight_bounds(const Flock *flock, const Forces *forces, const Flock *later) {
    double low[3], high[3], radius = 0;
    for (size_t i = 0; i < flock->count; i++) radius = forces->radius[i] > radius ? forces->radius[i] : radius;
    for (int c = 0; c < 3; c++) {
        double least = INFINITY, most = -INFINITY;
        for (size_t i = 0; i < flock->count; i++) {
            // Along an axis the velocity only rises or only falls, so the path lies within these.
            double a = flock->position[c][i], b = later->position[c][i];
            double ahead = a + flock->velocity[c][i] * forces->seconds[i];
            double lower = a < b ? a : b, upper = a > b ? a : b;
            lower = ahead < lower ? ahead : lower;
            upper = ahead > upper ? ahead : upper;
            least = lower < least ? lower : least;
            most = upper > most ? upper : most;
        }
        low[c] = least - radius;
        high[c] = most + radius;
    }
    return (Bounds){{low[0], low[1], low[2]}, {high[0], high[1], high[2]}};
}

// Whether one wall is all that they can meet, wherever a bounce sends them.
static bool find_wall(const Flock *flock, const Flight *flight, const Forces *forces, Bounds box, Wall *wall) {
    double seconds = flight->surroundings->seconds, fastest = 0;
    for (size_t i = 0; i < flock->count; i++) {
        double speed = 0;
        for (int c = 0; c < 3; c++) speed += fabs(flock->velocity[c][i]) + fabs(forces->push[c][i]) * seconds;
        fastest = speed > fastest ? speed : fastest;
    }
    Vec3 reach = vec3_scale((Vec3){1, 1, 1}, fastest * seconds);
    box = (Bounds){vec3_sub(box.min, reach), vec3_add(box.max, reach)};
    const Obstacle *only = obstacles_only(flight->surroundings->obstacles, &box);
    return only && wall_from(only, &box, wall);
}

static ParticleFault check_sanity(const Flock *flock) {
    for (size_t i = 0; i < flock->count; i++) {
        double sum = 0;
        for (int c = 0; c < 3; c++) sum += fabs(flock->position[c][i]) + fabs(flock->velocity[c][i]);
        if (!(sum < FARTHEST)) return (ParticleFault){FAULT_BLOWN_UP, flock->index[i]};
    }
    return NO_FAULT;
}

static void collide_all(const Flock *before, Flock *after, const Flight *flight, const Forces *forces, double until) {
    Bounds box = flight_bounds(before, forces, after);
    if (!obstacles_near(flight->surroundings->obstacles, &box)) return;
    Wall found;
    const Wall *wall = find_wall(before, flight, forces, box, &found) ? &found : NULL;
    double lag = fmax(0, flight->surroundings->time + flight->surroundings->seconds - until);
    const Flock *free_flown = after;
    for (size_t i = 0; i < before->count; i++) {
        Touch touch;
        if (wall &&
            !wall_sweep(wall, column(before->position, i), column(free_flown->position, i), forces->radius[i], &touch))
            continue;
        Ball start = {column(before->position, i), column(before->velocity, i), column(forces->push, i),
                      forces->drag[i], forces->radius[i]};
        Ball end = {.position = column(free_flown->position, i), .velocity = column(free_flown->velocity, i)};
        if (!collide(flight, wall, start, &end, forces->seconds[i], lag)) after->life[i] = -1;
        set_column(after->position, i, end.position);
        set_column(after->velocity, i, end.velocity);
    }
}

static void copy_particle(Flock *to, size_t slot, const Flock *from, size_t i) {
    set_column(to->position, slot, column(from->position, i));
    set_column(to->velocity, slot, column(from->velocity, i));
    to->born[slot] = from->born[i];
    to->index[slot] = from->index[i];
    to->life[slot] = from->life[i];
    to->mass[slot] = from->mass[i];
}

// Keeps those that are alive at `time` and born by `latest`.
static void cull(Flock *flock, double time, double latest) {
    size_t kept = 0;
    for (size_t i = 0; i < flock->count; i++) {
        if (flock_has_died(flock, i, time) || flock->born[i] > latest + SAME_MOMENT) continue;
        if (kept != i) copy_particle(flock, kept, flock, i);
        kept++;
    }
    flock->count = kept;
}

ParticleFault flock_fly(Flock *flock, const Flight *flight, double until) {
    Forces forces;
    double start = flight->surroundings->time;
    bool collides = may_collide(flight);
    if (collides && flock->settled < start - SAME_MOMENT) {
        ParticleFault fault = find_forces(flock, flight, start, &forces);
        if (fault.cause) return fault;
        coast(flock, &forces);
        flock->settled = start;
    }
    // Before the forces, which need make no sense past the end of a life.
    cull(flock, until, until);
    ParticleFault fault = flock->count ? find_forces(flock, flight, until, &forces) : NO_FAULT;
    if (fault.cause || !flock->count) return fault;
    Flock before;
    if (collides) before = *flock;
    coast(flock, &forces);
    flock->settled = until;
    fault = check_sanity(flock);
    if (fault.cause || !collides) return fault;
    collide_all(&before, flock, flight, &forces, until);
    if (flight->rules->collide == COLLIDE_DIE) cull(flock, until, until);
    return NO_FAULT;
}

static bool obstacles_are_still(const Obstacles *obstacles) {
    size_t count;
    const Obstacle *list = obstacles_list(obstacles, &count);
    for (size_t i = 0; i < count; i++)
        if (!list[i].is_still) return false;
    return true;
}

void flock_plan_naps(Flock *flock, const Flight *flight) {
    const ParticleRules *rules = flight->rules;
    const Surroundings *around = flight->surroundings;
    if (!flock->count || !rules->is_steady || varies_in_flight(rules->force) || varies_in_flight(rules->drag) ||
        varies_in_flight(around->wind_shader))
        return;
    if (!may_collide(flight)) {
        flock->naps = LONG_NAP_STEPS - 1 - (int)(llabs(llround(around->time / around->seconds)) % LONG_NAP_STEPS);
        return;
    }
    // All flocks wake at the same steps, so that they can merge. One that is near an obstacle seldom tries in vain.
    long long phase = llabs(llround(around->time / around->seconds)) % NAP_STEPS;
    if (phase % (NAP_STEPS / 3) || varies_in_flight(rules->radius) || !obstacles_are_still(around->obstacles)) return;
    int naps = NAP_STEPS - 1 - (int)phase;
    Forces forces;
    if (find_forces(flock, flight, flock->settled + naps * around->seconds, &forces).cause) return;
    Flock later = *flock;
    coast(&later, &forces);
    Bounds box = flight_bounds(flock, &forces, &later);
    if (!obstacles_near(around->obstacles, &box)) flock->naps = naps;
}

ParticleFault flock_show(const Flock *flock, const Flight *flight, Knot *knots, Vitals *vitals) {
    static const double no_time[TAPE_BATCH];
    if (!flock->count) return NO_FAULT;
    Readings readings;
    read_midway(flock, no_time, &readings);
    Row radius;
    ParticleFault fault = evaluate(flock, flight, flight->rules->radius, &readings, 1, &radius, FAULT_RADIUS);
    for (size_t i = 0; i < flock->count; i++) {
        knots[i] = knot_at(column(flock->position, i), radius[i] > 0 ? radius[i] : 0);
        vitals[i] = (Vitals){flock->index[i], readings.age[i], flock->life[i], to_float3(column(flock->velocity, i))};
    }
    return fault;
}

void flock_merge(Flock *to, const Flock *from) {
    for (size_t i = 0; i < from->count; i++) copy_particle(to, to->count++, from, i);
    if (from->naps < to->naps) to->naps = from->naps;
}
