#include "runtime/geometry/sweep.h"

#define MOST_MITRED_TURN (PI / 9)
#define MOST_SMOOTH_FLARE (PI / 5) // where the radius changes its slope by more, the wall is creased

// Where the circle is, and which way it faces.
typedef struct {
    Vec3 centre, ahead, across; // the last two are unit and at right angles
    double radius, v;
    double slope; // of the radius along the line
    Vec3 mitre;   // the circle is stretched by this vector's square along it
} Section;

typedef struct {
    MeshBuilder *builder;
    const Sweep *sweep;
    Float2 *circle; // by side, with the first again at the end
    uint32_t last_ring;
    bool has_ring;
} Sweeper;

// The turn from one unit vector to another.
typedef struct {
    Vec3 axis;
    double angle;
} Turn;

static Vec3 perpendicular(Vec3 v) {
    Vec3 other = fabs(v.z) < 0.9 ? (Vec3){0, 0, -1} : (Vec3){0, -1, 0};
    return vec3_normalize(vec3_step(other, v, -vec3_dot(other, v)));
}

static Turn turn_between(Vec3 from, Vec3 to) {
    Vec3 axis = vec3_cross(from, to);
    double sine = vec3_length(axis);
    return (Turn){sine > 1e-9 ? vec3_scale(axis, 1 / sine) : perpendicular(from), atan2(sine, vec3_dot(from, to))};
}

static Vec3 rotated(Vec3 v, Vec3 axis, double angle) {
    Vec3 along = vec3_scale(axis, vec3_dot(v, axis));
    return vec3_step(vec3_step(along, vec3_sub(v, along), cos(angle)), vec3_cross(axis, v), sin(angle));
}

static Section section_turned(Section section, Turn turn, double share) {
    section.ahead = rotated(section.ahead, turn.axis, turn.angle * share);
    section.across = rotated(section.across, turn.axis, turn.angle * share);
    return section;
}

static size_t span_count(const Sweep *sweep) { return sweep->count - (sweep->ends != SWEEP_CLOSED); }

// From knot `span` to the next.
static Vec3 span_of(const Sweep *sweep, const SweepKnot *knots, size_t span) {
    return vec3_sub(knots[(span + 1) % sweep->count].point, knots[span % sweep->count].point);
}

static Vec3 heading_of(const Sweep *sweep, size_t span, Vec3 otherwise) {
    Vec3 heading = vec3_normalize(span_of(sweep, sweep->knots, span));
    return vec3_dot(heading, heading) > 0 ? heading : otherwise;
}

static double slope_of(const Sweep *sweep, const SweepKnot *knots, size_t span) {
    double length = vec3_length(span_of(sweep, knots, span));
    double rise = knots[(span + 1) % sweep->count].radius - knots[span % sweep->count].radius;
    return length > 0 ? rise / length : 0;
}

static bool has_crease_after(const Sweep *sweep, size_t span) {
    double in = slope_of(sweep, sweep->plan, span), out = slope_of(sweep, sweep->plan, span + 1);
    return fabs(atan(out) - atan(in)) > MOST_SMOOTH_FLARE;
}

// The steps in which the corner at the end of a span is rounded; 0 for a mitre.
static uint32_t corner_steps(const Sweep *sweep, size_t span) {
    Vec3 in = span_of(sweep, sweep->plan, span), out = span_of(sweep, sweep->plan, span + 1);
    double angle = turn_between(vec3_normalize(in), vec3_normalize(out)).angle;
    return angle > MOST_MITRED_TURN ? (uint32_t)ceil(angle / (2 * PI) * sweep->sides - 1e-9) : 0;
}

static bool has_corner_after(const Sweep *sweep, size_t span) {
    return sweep->ends == SWEEP_CLOSED || span + 2 < sweep->count;
}

static uint32_t dome_steps(const Sweep *sweep) { return (sweep->sides + 3) / 4; }

double sweep_triangles(const Sweep *sweep) {
    double strips = (double)span_count(sweep) + 2 * dome_steps(sweep);
    for (size_t i = 0; i < span_count(sweep); i++)
        if (has_corner_after(sweep, i)) strips += corner_steps(sweep, i);
    return 2 * strips * sweep->sides;
}

static Vec3 radial_of(const Sweeper *sweeper, const Section *section, uint32_t side) {
    Float2 at = sweeper->circle[side];
    return vec3_step(vec3_scale(section->across, at.x), vec3_cross(section->ahead, section->across), at.y);
}

static void add_points(Sweeper *sweeper, const Section *section) {
    uint32_t sides = sweeper->sweep->sides;
    for (uint32_t i = 0; i <= sides; i++) {
        Vec3 out = radial_of(sweeper, section, i);
        Vec3 offset = vec3_step(out, section->mitre, vec3_dot(out, section->mitre));
        builder_point(sweeper->builder, vec3_step(section->centre, offset, section->radius),
                      vec3_normalize(vec3_step(out, section->ahead, -section->slope)), (double)i / sides, section->v);
    }
}

static void add_ring(Sweeper *sweeper, const Section *section) {
    uint32_t first = builder_next(sweeper->builder);
    add_points(sweeper, section);
    if (sweeper->has_ring) builder_strip(sweeper->builder, sweeper->last_ring, first, sweeper->sweep->sides);
    sweeper->last_ring = first;
    sweeper->has_ring = true;
}

// Closes a ring with triangles that meet at `tip`. `way` is 1 at the end of the line and -1 at its start.
static void add_fan(Sweeper *sweeper, uint32_t ring, Vec3 tip, const Section *section, int way) {
    uint32_t centre = builder_next(sweeper->builder);
    builder_point(sweeper->builder, tip, vec3_scale(section->ahead, way), 0.5, section->v);
    for (uint32_t i = 0; i < sweeper->sweep->sides; i++)
        builder_triangle(sweeper->builder, ring + i + (way < 0), ring + i + (way > 0), centre);
}

static void add_flat_end(Sweeper *sweeper, const Section *section, int way) {
    MeshBuilder *builder = sweeper->builder;
    uint32_t ring = builder_next(builder);
    add_points(sweeper, section);
    for (uint32_t i = ring; i < builder_next(builder); i++)
        builder->normals.items[i] = to_float3(vec3_scale(section->ahead, way));
    add_fan(sweeper, ring, section->centre, section, way);
}

// Closes the last ring, which is the section's.
static void add_end(Sweeper *sweeper, const Section *section, int way) {
    if (sweeper->sweep->ends == SWEEP_FLAT_ENDS) {
        add_flat_end(sweeper, section, way);
        return;
    }
    uint32_t steps = dome_steps(sweeper->sweep), ring = sweeper->last_ring;
    for (uint32_t i = 1; i < steps; i++) {
        double latitude = way * PI / 2 * i / steps;
        Section circle = *section;
        circle.centre = vec3_step(section->centre, section->ahead, section->radius * sin(latitude));
        circle.radius *= cos(latitude);
        circle.slope = -tan(latitude);
        uint32_t next = builder_next(sweeper->builder);
        add_points(sweeper, &circle);
        builder_strip(sweeper->builder, way > 0 ? ring : next, way > 0 ? next : ring, sweeper->sweep->sides);
        ring = next;
    }
    add_fan(sweeper, ring, vec3_step(section->centre, section->ahead, way * section->radius), section, way);
}

static void add_corner(Sweeper *sweeper, Section section, Turn turn, size_t span) {
    uint32_t steps = corner_steps(sweeper->sweep, span);
    double slope_in = section.slope, slope_out = slope_of(sweeper->sweep, sweeper->sweep->knots, span + 1);
    for (uint32_t i = 0; i <= steps; i++) {
        double share = steps ? (double)i / steps : 0.5;
        Section turned = section_turned(section, turn, share);
        turned.slope = slope_in + (slope_out - slope_in) * share;
        if (!steps) {
            double stretch = 1 / cos(fmin(turn.angle, PI / 2) / 2) - 1;
            turned.mitre = vec3_scale(vec3_cross(turn.axis, turned.ahead), sqrt(stretch));
        }
        if (!steps && has_crease_after(sweeper->sweep, span)) {
            turned.slope = slope_in;
            add_ring(sweeper, &turned);
            sweeper->has_ring = false;
            turned.slope = slope_out;
        }
        add_ring(sweeper, &turned);
    }
}

static Section first_section(const Sweep *sweep) {
    Vec3 ahead = {0, 1, 0};
    for (size_t i = span_count(sweep); i-- > 0;) ahead = heading_of(sweep, i, ahead);
    return (Section){sweep->knots[0].point, ahead, perpendicular(ahead), sweep->knots[0].radius,
                     .slope = span_count(sweep) ? slope_of(sweep, sweep->knots, 0) : 0};
}

// A circle that is carried round a loop comes back turned. This is the roll that makes up for it.
static double closing_roll(const Sweep *sweep, Section start) {
    Section section = start;
    for (size_t i = 1; i <= sweep->count; i++)
        section = section_turned(section, turn_between(section.ahead, heading_of(sweep, i, section.ahead)), 1);
    return atan2(vec3_dot(vec3_cross(section.across, start.across), start.ahead),
                 vec3_dot(section.across, start.across));
}

// From the section at the first knot, which gets no ring, to the one at the last, which is returned.
static Section add_spans(Sweeper *sweeper, Section section, double roll) {
    const Sweep *sweep = sweeper->sweep;
    double length = 0;
    for (size_t i = 0; i < span_count(sweep); i++) length += vec3_length(span_of(sweep, sweep->knots, i));
    for (size_t i = 0; i < span_count(sweep); i++) {
        double share = length > 0 ? vec3_length(span_of(sweep, sweep->knots, i)) / length : 0;
        const SweepKnot *knot = &sweep->knots[(i + 1) % sweep->count];
        section = (Section){knot->point,  section.ahead,     rotated(section.across, section.ahead, roll * share),
                            knot->radius, section.v + share, .slope = slope_of(sweep, sweep->knots, i)};
        if (!has_corner_after(sweep, i)) {
            add_ring(sweeper, &section);
            break;
        }
        Turn turn = turn_between(section.ahead, heading_of(sweep, i + 1, section.ahead));
        add_corner(sweeper, section, turn, i);
        section = section_turned(section, turn, 1);
    }
    return section;
}

// The first ring is a copy of the last in all but its uvs.
static void close_loop(Sweeper *sweeper, uint32_t first) {
    MeshBuilder *builder = sweeper->builder;
    for (uint32_t i = 0; i <= sweeper->sweep->sides; i++) {
        builder->points.items[first + i] = builder->points.items[sweeper->last_ring + i];
        builder->normals.items[first + i] = builder->normals.items[sweeper->last_ring + i];
    }
}

void sweep_build(MeshBuilder *builder, const Sweep *sweep) {
    Sweeper sweeper = {builder, sweep, .circle = mem_alloc(sweep->sides + 1, sizeof(Float2))};
    for (uint32_t i = 0; i <= sweep->sides; i++) {
        double angle = 2 * PI * (i % sweep->sides) / sweep->sides;
        sweeper.circle[i] = (Float2){(float)cos(angle), (float)sin(angle)};
    }
    Section start = first_section(sweep);
    uint32_t first = builder_next(builder);
    add_ring(&sweeper, &start);
    if (sweep->ends == SWEEP_CLOSED) {
        add_spans(&sweeper, start, closing_roll(sweep, start));
        close_loop(&sweeper, first);
    } else {
        add_end(&sweeper, &start, -1);
        Section end = add_spans(&sweeper, start, 0);
        add_end(&sweeper, &end, 1);
    }
    free(sweeper.circle);
}
