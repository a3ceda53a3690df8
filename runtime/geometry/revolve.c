#include "runtime/geometry/revolve.h"

#include "runtime/geometry/builder.h"

// Steps to a whole turn that look round: about the axis, and along the smaller circles of a profile.
enum { ROUND_SIDES = 128, ROUND_STEPS = 64 };

// A ring ends with a copy of its first point. One on the axis has a point for each triangle that meets there.
typedef struct {
    uint32_t first, sides;
    bool is_pole;
} Ring;

static ArcEnd arc_at(const Arc *arc, double share) {
    if (share <= 0 || share >= 1) return share <= 0 ? arc->from : arc->to;
    ArcEnd at = {vec3_lerp(arc->from.point, arc->to.point, share),
                 vec3_normalize(vec3_lerp(arc->from.normal, arc->to.normal, share)),
                 arc->from.v + (arc->to.v - arc->from.v) * share};
    if (arc->turn == 0) return at;
    double angle = atan2(arc->from.normal.y, arc->from.normal.x) + arc->turn * share;
    at.normal = (Vec3){cos(angle), sin(angle), 0};
    at.point = vec3_step(arc->from.point, vec3_sub(at.normal, arc->from.normal), arc->radius);
    return at;
}

// Counts are even, or multiples of four, so that points lie on the extremes and bounds are exact.
static double round_up(double count, double multiple) { return multiple * ceil(count / multiple - 1e-9); }

static double count_steps(RevolvePlan plan, const Arc *arc) {
    double chord = vec3_length(vec3_sub(arc->to.point, arc->from.point));
    if (arc->turn == 0) return plan.is_even ? round_up(chord, 1) : chord > 0;
    double steps = arc->turn * (plan.is_even ? arc->radius : ROUND_STEPS / (2 * PI));
    return round_up(steps, arc->turn > PI ? 4 : 2);
}

// Enough for a ring one cell further out, which bounds the edges that lead to such a ring.
static double count_sides(RevolvePlan plan, const Arc *arc, double share) {
    if (!plan.is_even) return ROUND_SIDES;
    double radius = plan.is_regular ? fmax(arc->from.point.x, arc_at(arc, 0.5).point.x) : arc_at(arc, share).point.x;
    return round_up(2 * PI * (fabs(radius) + 1), 4);
}

double revolve_least_triangles(size_t arcs, bool is_even) { return (double)arcs * (is_even ? 8 : ROUND_SIDES); }

double revolve_triangles(RevolvePlan plan) {
    double total = 0;
    for (const Arc *arc = plan.arcs; arc < plan.arcs + plan.count; arc++) {
        double mean = (count_sides(plan, arc, 0) + 4 * count_sides(plan, arc, 0.5) + count_sides(plan, arc, 1)) / 6;
        total += 2 * mean * count_steps(plan, arc);
    }
    return total;
}

static Ring add_ring(MeshBuilder *builder, const Arc *arc, double share, uint32_t sides, bool is_pole) {
    Ring ring = {builder_next(builder), sides, is_pole};
    ArcEnd at = arc_at(arc, share);
    double radius = is_pole ? 0 : at.point.x, rim = fmax(arc->from.point.x, arc->to.point.x);
    for (uint32_t i = 0; i < sides + !is_pole; i++) {
        double u = (i + 0.5 * is_pole) / sides, angle = i == sides ? 0 : 2 * PI * u;
        double x = -sin(angle), z = -cos(angle), reach = rim > 0 ? radius / rim : 0;
        builder_point(builder, (Vec3){x * radius, at.point.y, z * radius},
                      (Vec3){x * at.normal.x, at.normal.y, z * at.normal.x}, arc->is_cap ? (1 + x * reach) / 2 : u,
                      arc->is_cap ? (1 - at.normal.y * z * reach) / 2 : at.v);
    }
    return ring;
}

// Steps along whichever ring has the earlier midpoint on its next edge.
static void zip_rings(MeshBuilder *builder, Ring lower, Ring upper) {
    for (uint32_t i = 0, j = 0; i < lower.sides || j < upper.sides;) {
        uint32_t low = lower.first + i, high = upper.first + j;
        bool is_lower = (2 * (uint64_t)i + 1) * upper.sides <= (2 * (uint64_t)j + 1) * lower.sides;
        builder_triangle(builder, low, is_lower ? low + 1 : high + 1, high);
        ++*(is_lower ? &i : &j);
    }
}

static void join_rings(MeshBuilder *builder, Ring lower, Ring upper) {
    if (lower.is_pole || upper.is_pole) {
        for (uint32_t i = 0; i < lower.sides; i++) {
            uint32_t low = lower.first + i, high = upper.first + i;
            builder_triangle(builder, low, lower.is_pole ? high + 1 : low + 1, high);
        }
    } else if (lower.sides == upper.sides) {
        builder_strip(builder, lower.first, upper.first, lower.sides);
    } else {
        zip_rings(builder, lower, upper);
    }
}

static bool is_on_axis(const ArcEnd *end) { return end->point.x == 0; }

// Takes the ring that the arc before ended with, and gives its own last one.
static Ring add_arc(MeshBuilder *builder, const Arc *arc, RevolvePlan plan, const Arc *planned, Ring last) {
    uint32_t steps = (uint32_t)count_steps(plan, planned);
    bool starts_on_axis = is_on_axis(&planned->from), ends_on_axis = is_on_axis(&planned->to);
    if (steps == 0 || (starts_on_axis && ends_on_axis && planned->turn == 0)) return (Ring){0};
    for (uint32_t i = planned->continues && last.sides && !last.is_pole; i <= steps; i++) {
        bool is_pole = (i == 0 && starts_on_axis) || (i == steps && ends_on_axis);
        uint32_t like = !is_pole ? i : i == 0 ? 1 : steps - 1;
        uint32_t sides = (uint32_t)count_sides(plan, planned, (double)like / steps);
        Ring ring = add_ring(builder, arc, (double)i / steps, sides, is_pole);
        if (i > 0) join_rings(builder, last, ring);
        last = ring;
    }
    return last;
}

Mesh *mesh_revolve(const Arc *arcs, RevolvePlan plan) {
    MeshBuilder builder = {0};
    Ring last = {0};
    for (size_t i = 0; i < plan.count; i++) last = add_arc(&builder, &arcs[i], plan, &plan.arcs[i], last);
    return builder_finish(&builder);
}
