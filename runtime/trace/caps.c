#include "runtime/trace/caps.h"

#include "lang/base/array.h"

// In radians: below about this, the floats of Embree cannot tell a direction from a segment's.
#define PARALLEL 1e-3

typedef struct {
    uint32_t segment, end; // 0 or 1
} Cap;

typedef struct {
    const Curves *curves;
    unsigned curves_id;
    Cap caps[];
} Caps;

static Vec3 run_of(const Curves *curves, size_t segment) {
    const Knot *ends = &curves->knots[curves->segments[segment]];
    return vec3_sub(knot_centre(ends[1]), knot_centre(ends[0]));
}

static bool is_parallel(Vec3 a, Vec3 b) { return vec3_length(vec3_cross(a, b)) < PARALLEL * fabs(vec3_dot(a, b)); }

static bool needs_caps(const Curves *curves, size_t segment) {
    const Knot *ends = &curves->knots[curves->segments[segment]];
    Vec3 run = run_of(curves, segment);
    return fabsf(ends[1].radius - ends[0].radius) < PARALLEL * vec3_length(run) &&
           (is_parallel(run, (Vec3){1, 0, 0}) || is_parallel(run, (Vec3){0, 1, 0}) ||
            is_parallel(run, (Vec3){0, 0, 1}));
}

// Whether the next segment hides the joint with it.
static bool goes_straight_on(const Curves *curves, size_t segment) {
    if (segment + 1 >= curves->segment_count || curves->segments[segment] + 1 != curves->segments[segment + 1])
        return false;
    Vec3 run = run_of(curves, segment), next = run_of(curves, segment + 1);
    return vec3_dot(run, next) > 0 && is_parallel(run, next) && needs_caps(curves, segment) &&
           needs_caps(curves, segment + 1);
}

static Knot ball_of(const Caps *caps, Cap cap) {
    return caps->curves->knots[caps->curves->segments[cap.segment] + cap.end];
}

static void bound(const struct RTCBoundsFunctionArguments *arguments) {
    const Caps *caps = arguments->geometryUserPtr;
    Knot ball = ball_of(caps, caps->caps[arguments->primID]);
    Vec3 half = {ball.radius, ball.radius, ball.radius};
    *arguments->bounds_o =
        embree_bounds(&(Bounds){vec3_sub(knot_centre(ball), half), vec3_add(knot_centre(ball), half)});
}

// Shortens the ray if it hits the outer half of the ball.
static bool meet(const Caps *caps, Cap cap, struct RTCRay *ray, Vec3 *normal) {
    Vec3 run = run_of(caps->curves, cap.segment), direction = {ray->dir_x, ray->dir_y, ray->dir_z};
    if (!is_parallel(run, direction)) return false;
    Knot ball = ball_of(caps, cap);
    Vec3 origin = vec3_sub((Vec3){ray->org_x, ray->org_y, ray->org_z}, knot_centre(ball));
    double per_square = 1 / vec3_dot(direction, direction), middle = -vec3_dot(origin, direction) * per_square;
    Vec3 nearest = vec3_step(origin, direction, middle);
    double depth = (double)ball.radius * ball.radius - vec3_dot(nearest, nearest);
    if (!(depth > 0)) return false;
    double beyond = copysign(sqrt(depth * per_square), vec3_dot(run, direction) * (cap.end ? 1 : -1));
    float distance = (float)(middle + beyond);
    if (!(distance > 0 && distance < ray->tfar)) return false;
    ray->tfar = distance;
    *normal = vec3_normalize(vec3_step(nearest, direction, beyond));
    return true;
}

static void intersect(const struct RTCIntersectFunctionNArguments *arguments) {
    const Caps *caps = arguments->geometryUserPtr;
    Cap cap = caps->caps[arguments->primID];
    struct RTCRayHit *query = (struct RTCRayHit *)arguments->rayhit;
    Vec3 normal;
    if (!meet(caps, cap, &query->ray, &normal)) return;
    query->hit = (struct RTCHit){.Ng_x = (float)normal.x,
                                 .Ng_y = (float)normal.y,
                                 .Ng_z = (float)normal.z,
                                 .u = (float)cap.end,
                                 .primID = cap.segment,
                                 .geomID = caps->curves_id,
                                 .instID = {RTC_INVALID_GEOMETRY_ID}};
}

static void occlude(const struct RTCOccludedFunctionNArguments *arguments) {
    const Caps *caps = arguments->geometryUserPtr;
    struct RTCRay *ray = (struct RTCRay *)arguments->ray;
    Vec3 normal;
    if (meet(caps, caps->caps[arguments->primID], ray, &normal)) ray->tfar = -INFINITY;
}

RTCGeometry caps_geometry(RTCDevice device, const Curves *curves, unsigned curves_id, Arena *arena) {
    ARRAY(Cap) found = {0};
    for (uint32_t i = 0; i < curves->segment_count; i++) {
        if (!needs_caps(curves, i)) continue;
        if (i == 0 || !goes_straight_on(curves, i - 1)) array_push(&found, (Cap){i, 0});
        if (!goes_straight_on(curves, i)) array_push(&found, (Cap){i, 1});
    }
    size_t count = found.count;
    if (!count) return NULL;
    Caps *caps = arena_alloc(arena, 1, sizeof *caps + count * sizeof(Cap));
    caps->curves = curves;
    caps->curves_id = curves_id;
    for (size_t i = 0; i < count; i++) caps->caps[i] = found.items[i];
    array_free(&found);
    return embree_own_geometry(device, caps, count, bound, intersect, occlude);
}
