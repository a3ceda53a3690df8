#include "runtime/geometry/primitives.h"

#include "runtime/geometry/box.h"
#include "runtime/geometry/revolve.h"

enum { MOST_ARCS = 3 };

static const Vec3 DOWN = {0, -1, 0}, OUT = {1, 0, 0}, UP = {0, 1, 0};

static Arc cap(double radius, double y, Vec3 normal) {
    ArcEnd centre = {{0, y, 0}, normal, 0}, rim = {{radius, y, 0}, normal, 0};
    return normal.y > 0 ? (Arc){rim, centre, .is_cap = true} : (Arc){centre, rim, .is_cap = true};
}

static size_t capsule_profile(double radius, double height, Arc *arcs) {
    double length = PI * radius + height, v = length > 0 ? PI / 2 * radius / length : 0.5;
    ArcEnd bottom = {{0, -height / 2 - radius, 0}, DOWN, 0}, lower = {{radius, -height / 2, 0}, OUT, v};
    ArcEnd upper = {{radius, height / 2, 0}, OUT, 1 - v}, top = {{0, height / 2 + radius, 0}, UP, 1};
    arcs[0] = (Arc){bottom, lower, .turn = PI / 2, .radius = radius};
    arcs[1] = (Arc){lower, upper, .continues = true};
    arcs[2] = (Arc){upper, top, .turn = PI / 2, .radius = radius, .continues = true};
    return 3;
}

// Returns the number of arcs.
static size_t profile_of(PrimitiveType type, const double *measures, Arc arcs[MOST_ARCS]) {
    double radius = measures[0], height = measures[1];
    Vec3 foot = {radius, -height / 2, 0};
    switch (type) {
    case PRIMITIVE_SPHERE:
        arcs[0] = (Arc){{{0, -radius, 0}, DOWN, 0}, {{0, radius, 0}, UP, 1}, .turn = PI, .radius = radius};
        return 1;
    case PRIMITIVE_DISC: arcs[0] = cap(radius, 0, UP); return 1;
    case PRIMITIVE_CYLINDER:
        arcs[0] = cap(radius, -height / 2, DOWN);
        arcs[1] = (Arc){.from = {foot, OUT, 0}, .to = {{radius, height / 2, 0}, OUT, 1}};
        arcs[2] = cap(radius, height / 2, UP);
        return 3;
    case PRIMITIVE_CONE: {
        Vec3 normal = vec3_normalize((Vec3){height, radius, 0});
        arcs[0] = cap(radius, -height / 2, DOWN);
        arcs[1] = (Arc){.from = {foot, normal, 0}, .to = {{0, height / 2, 0}, normal, 1}};
        return 2;
    }
    case PRIMITIVE_CAPSULE: return capsule_profile(radius, height, arcs);
    default: {
        Vec3 inside = {radius - measures[1], 0, 0}, in = {-1, 0, 0};
        arcs[0] = (Arc){{inside, in, 0}, {inside, in, 1}, .turn = 2 * PI, .radius = measures[1]};
        return 1;
    }
    }
}

static RevolvePlan plan_of(const Primitive *primitive, Arc arcs[MOST_ARCS]) {
    bool is_torus = primitive->type == PRIMITIVE_TORUS;
    double cells[] = {primitive->cells[0], primitive->cells[1]};
    if (is_torus) cells[0] = fmax(cells[0], cells[1] + 1); // keeps the plan off the axis, where it would have poles
    return (RevolvePlan){arcs, profile_of(primitive->type, cells, arcs), primitive->is_even, is_torus};
}

static bool is_square(const Primitive *primitive) {
    return primitive->type == PRIMITIVE_RECT || primitive->type == PRIMITIVE_BOX;
}

double primitive_triangles(const Primitive *primitive) {
    Arc planned[MOST_ARCS];
    return is_square(primitive) ? box_triangles(primitive) : revolve_triangles(plan_of(primitive, planned));
}

Mesh *mesh_primitive(const Primitive *primitive) {
    if (is_square(primitive)) return box_mesh(primitive);
    Arc arcs[MOST_ARCS], planned[MOST_ARCS];
    profile_of(primitive->type, primitive->measures, arcs);
    return mesh_revolve(arcs, plan_of(primitive, planned));
}

Mesh *mesh_box(void) { return box_mesh(&(Primitive){PRIMITIVE_BOX, {1, 1, 1}, .cells = {1, 1, 1}}); }

Mesh *mesh_rect(void) { return box_mesh(&(Primitive){PRIMITIVE_RECT, {1, 0, 1}, .cells = {1, 0, 1}}); }
