#include "runtime/geometry/tube.h"

#define STEP_TURN (PI / 48) // about how far a smooth tube turns from one knot to the next

// A cubic, by its ends and its velocities there.
typedef struct {
    Vec3 from, to, leaving, arriving;
} Stretch;

static double distance(const SweepKnot *a, const SweepKnot *b) { return vec3_length(vec3_sub(a->point, b->point)); }

// Points that differ only by rounding would give the tube a direction at random.
static bool is_repeat(const SweepKnot *a, const SweepKnot *b, double reach) { return distance(a, b) <= 1e-12 * reach; }

size_t tube_drop_repeats(SweepKnot *knots, SweepKnot *plan, size_t count, bool is_closed) {
    double reach = 0;
    for (size_t i = 0; i < count; i++) reach = fmax(reach, vec3_length(plan[i].point));
    size_t kept = count > 0;
    for (size_t i = 1; i < count; i++) {
        if (is_repeat(&plan[kept - 1], &plan[i], reach)) continue;
        knots[kept] = knots[i];
        plan[kept++] = plan[i];
    }
    return kept - (is_closed && kept > 1 && is_repeat(&plan[0], &plan[kept - 1], reach));
}

static bool is_closed(const Tube *tube) { return tube->sweep.ends == SWEEP_CLOSED; }
static size_t span_count(const Tube *tube) { return tube->sweep.count - !is_closed(tube); }

// A chord over the time that a centripetal spline spends on it, which is the root of its length.
static Vec3 pace(Vec3 chord, double duration) { return vec3_scale(chord, duration > 0 ? 1 / duration : 0); }

// The velocity at a knot, on a clock that gives the stretch `own` a unit of time.
static Vec3 velocity(Vec3 own, Vec3 other) {
    double own_time = sqrt(vec3_length(own)), other_time = sqrt(vec3_length(other));
    if (own_time == 0 || other_time == 0) return own;
    Vec3 mean = vec3_lerp(pace(own, own_time), pace(other, other_time), own_time / (own_time + other_time));
    return vec3_scale(mean, own_time);
}

static Stretch stretch_of(const Tube *tube, const SweepKnot *knots, size_t span) {
    size_t count = tube->sweep.count;
    Vec3 from = knots[span].point, to = knots[(span + 1) % count].point, chord = vec3_sub(to, from);
    Stretch stretch = {from, to, chord, chord};
    if (tube->is_smooth && (is_closed(tube) || span > 0))
        stretch.leaving = velocity(chord, vec3_sub(from, knots[(span + count - 1) % count].point));
    if (tube->is_smooth && (is_closed(tube) || span + 2 < count))
        stretch.arriving = velocity(chord, vec3_sub(knots[(span + 2) % count].point, to));
    return stretch;
}

static Vec3 stretch_at(const Stretch *stretch, double t) {
    Vec3 point = vec3_lerp(stretch->from, stretch->to, t * t * (3 - 2 * t));
    return vec3_step(vec3_step(point, stretch->leaving, t * (1 - t) * (1 - t)), stretch->arriving, t * t * (t - 1));
}

static double angle_between(Vec3 a, Vec3 b) { return atan2(vec3_length(vec3_cross(a, b)), vec3_dot(a, b)); }

static double count_steps(const Tube *tube, size_t span) {
    Stretch stretch = stretch_of(tube, tube->sweep.plan, span);
    Vec3 chord = vec3_sub(stretch.to, stretch.from);
    double turn = 2 * fmax(angle_between(stretch.leaving, chord), angle_between(chord, stretch.arriving));
    return fmax(1, ceil(fmax(turn / STEP_TURN, vec3_length(chord) * tube->density) - 1e-9));
}

double tube_knot_count(const Tube *tube) {
    double count = !is_closed(tube);
    for (size_t i = 0; i < span_count(tube); i++) count += count_steps(tube, i);
    return count;
}

// On a smooth tube the slope at a knot is the harmonic mean of those on each side, so the radius never overshoots.
static double radius_at(const Tube *tube, const SweepKnot *knots, size_t span, double t) {
    size_t count = tube->sweep.count;
    double from = knots[span].radius, to = knots[(span + 1) % count].radius, rise = to - from;
    if (!tube->is_smooth) return from + rise * t;
    double before = is_closed(tube) || span > 0 ? from - knots[(span + count - 1) % count].radius : rise;
    double after = is_closed(tube) || span + 2 < count ? knots[(span + 2) % count].radius - to : rise;
    Stretch curve = {{.x = from},
                     {.x = to},
                     {.x = before * rise > 0 ? 2 * before * rise / (before + rise) : 0},
                     {.x = after * rise > 0 ? 2 * after * rise / (after + rise) : 0}};
    return stretch_at(&curve, t).x;
}

void tube_knots(const Tube *tube, const SweepKnot *given, SweepKnot *out) {
    for (size_t span = 0; span < span_count(tube); span++) {
        Stretch stretch = stretch_of(tube, given, span);
        size_t steps = (size_t)count_steps(tube, span);
        for (size_t i = 0; i < steps; i++) {
            double t = (double)i / (double)steps;
            *out++ = (SweepKnot){stretch_at(&stretch, t), radius_at(tube, given, span, t)};
        }
    }
    if (!is_closed(tube)) *out = given[tube->sweep.count - 1];
}
