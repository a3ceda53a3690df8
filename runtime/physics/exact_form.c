#include "runtime/physics/exact_form.h"

enum { MOST_ADVANCES = 64 };

static double clamped(double value, double limit) { return value < -limit ? -limit : value > limit ? limit : value; }

static Vec3 half_extents(FigureForm form, Vec3 size) {
    switch (form) {
    case FIGURE_SPHERE: return (Vec3){size.x, size.x, size.x};
    case FIGURE_CAPSULE: return (Vec3){size.x, size.x + size.y, size.x};
    case FIGURE_CYLINDER: return (Vec3){size.x, size.y, size.x};
    default: return size;
    }
}

Bounds exact_form_bounds(const ExactForm *form) {
    Vec3 half = vec3_max(half_extents(form->form, form->before), half_extents(form->form, form->after));
    return (Bounds){vec3_scale(half, -1), half};
}

// These give the signed distance and the outward normal.

static double from_ball(Vec3 offset, double radius, Vec3 *normal) {
    double length = vec3_length(offset);
    *normal = length > 0 ? vec3_scale(offset, 1 / length) : (Vec3){1, 0, 0};
    return length - radius;
}

static double from_box(Vec3 p, Vec3 half, Vec3 *normal) {
    Vec3 out = {fabs(p.x) - half.x, fabs(p.y) - half.y, fabs(p.z) - half.z};
    if ((out.x > 0) + (out.y > 0) + (out.z > 0) > 1)
        return from_ball(vec3_sub(p, (Vec3){clamped(p.x, half.x), clamped(p.y, half.y), clamped(p.z, half.z)}), 0,
                         normal);
    if (out.y >= out.x && out.y >= out.z) {
        *normal = (Vec3){0, copysign(1, p.y), 0};
        return out.y;
    }
    *normal = out.x >= out.z ? (Vec3){copysign(1, p.x), 0, 0} : (Vec3){0, 0, copysign(1, p.z)};
    return out.x >= out.z ? out.x : out.z;
}

static double from_cylinder(Vec3 p, Vec3 size, Vec3 *normal) {
    Vec3 outward, axis = {0, copysign(1, p.y), 0};
    double side = from_ball((Vec3){p.x, 0, p.z}, size.x, &outward), cap = fabs(p.y) - size.y;
    if (side > 0 && cap > 0) return from_ball(vec3_step(vec3_scale(outward, side), axis, cap), 0, normal);
    *normal = side > cap ? outward : axis;
    return side > cap ? side : cap;
}

static inline double from_form(FigureForm form, Vec3 size, Vec3 p, Vec3 *normal) {
    switch (form) {
    case FIGURE_SPHERE: return from_ball(p, size.x, normal);
    case FIGURE_BOX: return from_box(p, size, normal);
    case FIGURE_CAPSULE: return from_ball((Vec3){p.x, p.y - clamped(p.y, size.y), p.z}, size.x, normal);
    case FIGURE_CYLINDER: return from_cylinder(p, size, normal);
    default: *normal = (Vec3){0, 1, 0}; return p.y;
    }
}

// How far the tangent plane with this normal moves outward during the step.
static inline double growth(const ExactForm *form, Vec3 normal) {
    Vec3 change = vec3_sub(form->after, form->before);
    switch (form->form) {
    case FIGURE_SPHERE: return change.x;
    case FIGURE_BOX: return vec3_dot(change, vec3_abs(normal));
    case FIGURE_CAPSULE: return change.x + change.y * fabs(normal.y);
    case FIGURE_CYLINDER: return change.x * sqrt(normal.x * normal.x + normal.z * normal.z) + change.y * fabs(normal.y);
    default: return 0;
    }
}

Spot exact_form_nearest(const ExactForm *form, Vec3 point) {
    Vec3 normal;
    double distance = from_form(form->form, form->after, point, &normal);
    return (Spot){vec3_step(point, normal, -distance), normal, vec3_scale(normal, growth(form, normal)), distance, 0};
}

// The distance to a convex form is convex along the flight. So Newton's method never passes the first meeting, lands
// on a flat face at once, and proves a miss as soon as the tangent plane is out of reach.
bool exact_form_sweep(const ExactForm *form, const Flight *flight, double start, double end, Spot *spot) {
    double share = 0;
    for (int i = 0;; i++) {
        double time = start + (end - start) * share;
        Vec3 normal, centre = vec3_step(flight->from, flight->way, share);
        double distance = from_form(form->form, vec3_lerp(form->before, form->after, time), centre, &normal);
        double gap = distance - flight->radius, grown = growth(form, normal);
        double approach = grown * (end - start) - vec3_dot(normal, flight->way);
        if (!(approach > LEAST_APPROACH && gap <= approach * (1 - share) + TOUCHING_GAP)) return false;
        if (gap <= TOUCHING_GAP || i == MOST_ADVANCES) {
            Vec3 point = vec3_step(centre, normal, grown * (1 - time) - distance);
            *spot = (Spot){point, normal, vec3_scale(normal, grown), distance, share < 1 ? share : 1};
            return true;
        }
        share += gap / approach;
    }
}
