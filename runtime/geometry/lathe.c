#include "runtime/geometry/lathe.h"

#define CREASE_COSINE 0.82 // of 35 degrees: a sharper corner is a crease
#define TOLERANCE 1e-9     // as a share of the profile's reach

static double distance(Vec3 a, Vec3 b) { return vec3_length(vec3_sub(a, b)); }

static void reverse(Vec3 *points, size_t count) {
    for (size_t i = 0; i < count / 2; i++) {
        Vec3 first = points[i];
        points[i] = points[count - 1 - i];
        points[count - 1 - i] = first;
    }
}

// By the sign of the area between the line and the axis. A flat one faces up.
static bool faces_in(const Lathe *lathe) {
    const Vec3 *plan = lathe->plan;
    double area = 0;
    for (size_t i = 1; i < lathe->count; i++) area += (plan[i - 1].x + plan[i].x) * (plan[i].y - plan[i - 1].y);
    return area != 0 ? area < 0 : plan[0].x < plan[lathe->count - 1].x;
}

bool lathe_tidy(Lathe *lathe) {
    Vec3 *points = lathe->points, *plan = lathe->plan;
    double near = 0;
    for (size_t i = 0; i < lathe->count; i++) near = fmax(near, TOLERANCE * vec3_length(plan[i]));
    bool has_left = false, has_right = false;
    size_t kept = 0;
    for (size_t i = 0; i < lathe->count; i++) {
        has_left |= plan[i].x < -near;
        has_right |= plan[i].x > near;
        Vec3 point = {fabs(plan[i].x) > near ? fabs(plan[i].x) : 0, plan[i].y, 0};
        if (kept && distance(point, plan[kept - 1]) <= near) continue;
        points[kept] = (Vec3){point.x > 0 ? fabs(points[i].x) : 0, points[i].y, 0};
        plan[kept++] = point;
    }
    lathe->count = kept;
    if (kept > 1 && distance(plan[0], plan[kept - 1]) <= near) {
        points[kept - 1] = points[0];
        plan[kept - 1] = plan[0];
    }
    if (kept > 1 && faces_in(lathe)) {
        reverse(points, kept);
        reverse(plan, kept);
    }
    return !(has_left && has_right);
}

// Outward from the segment that starts at `index`, and as long as it.
static Vec3 outward(const Vec3 *points, size_t index) {
    Vec3 along = vec3_sub(points[index + 1], points[index]);
    return (Vec3){along.y, -along.x, 0};
}

// The same for what lies past one end of a segment: another segment, its own image across the axis, or nothing.
static Vec3 outward_beyond(const Lathe *lathe, const Vec3 *points, size_t segment, bool is_end) {
    size_t last = lathe->count - 2;
    Vec3 own = outward(points, segment);
    if (lathe->plan[segment + is_end].x == 0) return (Vec3){-own.x, own.y, 0};
    if (segment != (is_end ? last : 0)) return outward(points, is_end ? segment + 1 : segment - 1);
    return distance(lathe->plan[0], lathe->plan[last + 1]) == 0 ? outward(points, is_end ? 0 : last) : own;
}

static bool is_smooth_at(const Lathe *lathe, size_t segment, bool is_end) {
    Vec3 own = outward(lathe->plan, segment), other = outward_beyond(lathe, lathe->plan, segment, is_end);
    return vec3_dot(vec3_normalize(own), vec3_normalize(other)) > CREASE_COSINE;
}

// Segments count by their length, so that a small fillet does not bend the shading of the long wall beside it.
static ArcEnd arc_end(const Lathe *lathe, const Vec3 *given, size_t segment, bool is_end, double scale, double v) {
    Vec3 normal = outward(given, segment);
    if (is_smooth_at(lathe, segment, is_end)) normal = vec3_add(normal, outward_beyond(lathe, given, segment, is_end));
    return (ArcEnd){vec3_scale(given[segment + is_end], scale), vec3_normalize(normal), v};
}

void lathe_arcs(const Lathe *lathe, const Vec3 *given, double scale, Arc *arcs) {
    double length = 0, v = 0;
    for (size_t i = 0; i + 1 < lathe->count; i++) length += distance(given[i], given[i + 1]);
    for (size_t i = 0; i + 1 < lathe->count; i++) {
        double next = length > 0 ? v + distance(given[i], given[i + 1]) / length : 0;
        arcs[i] = (Arc){arc_end(lathe, given, i, false, scale, v), arc_end(lathe, given, i, true, scale, next),
                        .continues = i > 0 && is_smooth_at(lathe, i, false)};
        v = next;
    }
}
