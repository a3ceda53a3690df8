#include "runtime/physics/convex.h"

enum { CLIP_MOST = 2 * FACE_MOST_CORNERS + 2 };

// A face, an edge or a point.
typedef struct {
    Vec3 normal, corners[CLIP_MOST];
    size_t count;
} Feature;

static Vec3 negated(Vec3 v) { return (Vec3){-v.x, -v.y, -v.z}; }
static inline Vec3 own_vector(const Affine *m, Vec3 v) {
    return (Vec3){vec3_dot(m->x, v), vec3_dot(m->y, v), vec3_dot(m->z, v)};
}
static bool is_triangle(const Convex *s) { return s->form == FIGURE_MESH && !s->hull; }

// Spheres and capsules are a point and a line, grown by this.
static double rounding(const Convex *s) {
    return s->form == FIGURE_SPHERE || s->form == FIGURE_CAPSULE ? s->size.x : 0;
}

static Vec3 triangle_normal(const Affine *m) {
    return vec3_normalize(vec3_cross(vec3_sub(m->y, m->x), vec3_sub(m->z, m->x)));
}

// The furthest point in a direction, without the rounding.
static Vec3 support(const Convex *s, Vec3 direction) {
    const Affine *m = &s->place;
    Vec3 d = own_vector(m, direction), p = {0, 0, 0};
    if (is_triangle(s)) return d.x >= d.y && d.x >= d.z ? m->x : d.y >= d.z ? m->y : m->z;
    if (s->form == FIGURE_BOX) p = (Vec3){copysign(s->size.x, d.x), copysign(s->size.y, d.y), copysign(s->size.z, d.z)};
    if (s->form == FIGURE_CYLINDER) p = vec3_scale(vec3_normalize((Vec3){d.x, 0, d.z}), s->size.x);
    if (s->form == FIGURE_CYLINDER || s->form == FIGURE_CAPSULE) p.y = copysign(s->size.y, d.y);
    double most = -INFINITY;
    for (size_t i = 0; s->hull && i < s->hull->points.count; i++) {
        double reach = vec3_dot(d, s->hull->points.items[i]);
        if (reach > most) most = reach, p = s->hull->points.items[i];
    }
    return affine_point(m, p);
}

Bounds convex_bounds(const Convex *shape) {
    if (shape->form == FIGURE_BOX) {
        Affine sizes = affine_abs(&shape->place);
        Vec3 half = affine_vector(&sizes, shape->size);
        return (Bounds){vec3_sub(shape->place.origin, half), vec3_add(shape->place.origin, half)};
    }
    double r = rounding(shape);
    Bounds box = BOUNDS_EMPTY;
    for (int i = 0; i < 6; i++) {
        Vec3 axis = vec3_scale((Vec3){i % 3 == 0, i % 3 == 1, i % 3 == 2}, i < 3 ? 1 : -1);
        bounds_include(&box, vec3_step(support(shape, axis), axis, r));
    }
    return box;
}

static void own_feature(const Convex *s, Vec3 d, Feature *f) {
    if (s->hull) {
        const HullFace *best = s->hull->faces.items;
        for (size_t i = 1; i < s->hull->faces.count; i++)
            if (vec3_dot(s->hull->faces.items[i].normal, d) > vec3_dot(best->normal, d))
                best = &s->hull->faces.items[i];
        f->normal = best->normal;
        for (size_t i = 0; i < best->count; i++) f->corners[f->count++] = s->hull->corners.items[best->first + i];
    } else if (s->form == FIGURE_BOX) {
        if (fabs(d.x) >= fabs(d.y) && fabs(d.x) >= fabs(d.z))
            f->normal.x = copysign(1, d.x);
        else if (fabs(d.y) >= fabs(d.z))
            f->normal.y = copysign(1, d.y);
        else
            f->normal.z = copysign(1, d.z);
        Vec3 u = {f->normal.z, f->normal.x, f->normal.y}, v = vec3_cross(f->normal, u);
        for (int i = 0; i < 4; i++) {
            Vec3 corner = vec3_step(vec3_step(f->normal, u, i == 0 || i == 3 ? 1 : -1), v, i < 2 ? 1 : -1);
            f->corners[f->count++] = vec3_mul(corner, s->size);
        }
    } else if (s->form == FIGURE_CYLINDER && fabs(d.y) > 0.7) {
        f->normal.y = copysign(1, d.y);
        Vec3 u = fabs(d.y) > 0.9999 ? (Vec3){1, 0, 0} : vec3_normalize((Vec3){d.x, 0, d.z}),
             v = vec3_cross(f->normal, u);
        for (int i = 0; i < 16; i++) {
            Vec3 rim = vec3_step(vec3_scale(u, cos(i * PI / 8)), v, sin(i * PI / 8));
            f->corners[f->count++] = vec3_step(vec3_scale(f->normal, s->size.y), rim, s->size.x);
        }
    } else if (s->form == FIGURE_SPHERE) {
        f->corners[f->count++] = (Vec3){0, 0, 0};
    } else {
        Vec3 side = vec3_scale(vec3_normalize((Vec3){d.x, 0, d.z}), s->size.x - rounding(s));
        for (int i = -1; i <= 1; i += 2) f->corners[f->count++] = (Vec3){side.x, i * s->size.y, side.z};
    }
}

// What faces most nearly in a direction, anticlockwise about its normal. Only a face has a normal.
static void feature(const Convex *s, Vec3 direction, Feature *f) {
    const Affine *m = &s->place;
    f->count = 0;
    f->normal = (Vec3){0, 0, 0};
    if (is_triangle(s)) {
        Vec3 normal = triangle_normal(m);
        bool is_front = vec3_dot(normal, direction) > 0;
        f->normal = is_front ? normal : negated(normal);
        f->corners[f->count++] = m->x;
        f->corners[f->count++] = is_front ? m->y : m->z;
        f->corners[f->count++] = is_front ? m->z : m->y;
        return;
    }
    own_feature(s, own_vector(m, direction), f);
    f->normal = affine_vector(m, f->normal);
    for (size_t i = 0; i < f->count; i++) f->corners[i] = affine_point(m, f->corners[i]);
}

// Distance, by the method of Gilbert, Johnson and Keerthi

typedef struct {
    Vec3 between, on_a;
} Vertex;

// The weights of the point nearest the origin on the flat through some vertices. False if it lies outside them.
static bool project(const Vertex *v, int count, double w[4]) {
    Vec3 o = negated(v[0].between), e[3] = {{0, 0, 0}};
    for (int i = 1; i < count; i++) e[i - 1] = vec3_add(v[i].between, o);
    w[1] = w[2] = w[3] = 0;
    if (count == 2) w[1] = vec3_dot(o, e[0]) / vec3_dot(e[0], e[0]);
    if (count > 2) {
        Vec3 n = vec3_cross(e[0], e[1]), third = count == 4 ? e[2] : n;
        double volume = vec3_dot(n, third);
        if (volume * volume <= 1e-20 * vec3_dot(n, n) * vec3_dot(third, third)) return false;
        w[1] = vec3_dot(o, vec3_cross(e[1], third)) / volume;
        w[2] = vec3_dot(o, vec3_cross(third, e[0])) / volume;
        if (count == 4) w[3] = vec3_dot(o, n) / volume;
    }
    w[0] = 1 - w[1] - w[2] - w[3];
    return w[0] >= 0 && w[1] >= 0 && w[2] >= 0 && w[3] >= 0;
}

// Adds a vertex to the simplex, and keeps the part nearest the origin. False if that is no nearer.
static bool advance(Vertex simplex[4], int *count, Vertex added, Vertex *nearest) {
    Vertex old[3] = {simplex[0], simplex[1], simplex[2]};
    double least = *count ? vec3_dot(nearest->between, nearest->between) : INFINITY;
    bool is_nearer = false;
    for (int mask = 0, end = 1 << *count; mask < end; mask++) {
        Vertex part[4] = {added}, mean = {{0, 0, 0}, {0, 0, 0}};
        int size = 1;
        for (int i = 0; i < 3; i++)
            if (mask >> i & 1) part[size++] = old[i];
        double w[4];
        if (!project(part, size, w)) continue;
        for (int i = 0; i < size; i++)
            mean = (Vertex){vec3_step(mean.between, part[i].between, w[i]), vec3_step(mean.on_a, part[i].on_a, w[i])};
        double square = vec3_dot(mean.between, mean.between);
        if (square >= least) continue;
        least = square, *nearest = mean, *count = size, is_nearer = true;
        for (int i = 0; i < size; i++) simplex[i] = part[i];
    }
    return is_nearer;
}

// From `b` to `a`, which is shifted and then swept along `travel`. False if they meet.
static bool distance(const Convex *a, const Convex *b, Vec3 shift, Vec3 travel, Vertex *nearest) {
    Vertex simplex[4] = {0};
    int count = 0;
    *nearest = (Vertex){vec3_add(vec3_sub(a->place.origin, b->place.origin), shift), a->place.origin};
    for (int turn = 0; turn < 40; turn++) {
        Vec3 v = nearest->between, on_a = support(a, negated(v));
        Vec3 w = vec3_step(vec3_add(vec3_sub(on_a, support(b, v)), shift), travel, vec3_dot(travel, v) < 0);
        if (count && vec3_dot(v, w) >= (1 - 1e-8) * vec3_dot(v, v)) break;
        if (!advance(simplex, &count, (Vertex){w, on_a}, nearest)) break;
        if (count == 4 || vec3_dot(nearest->between, nearest->between) < 1e-14) return false;
    }
    return true;
}

// Separation along an axis, without the rounding

typedef struct {
    Vec3 normal;
    double gap;
} Axis;

static void try_axis(const Convex *a, const Convex *b, Vec3 normal, Axis *best) {
    if (vec3_dot(normal, normal) < 0.5) return;
    double gap = vec3_dot(normal, vec3_sub(support(a, negated(normal)), support(b, normal)));
    if (gap > best->gap) *best = (Axis){normal, gap};
}

// The faces of `b` if `side` is 1, and of `a` if it is -1.
static void try_faces(const Convex *a, const Convex *b, double side, Axis *best) {
    const Convex *own = side > 0 ? b : a, *other = side > 0 ? a : b;
    if (own->hull) {
        Vec3 centre = own_vector(&own->place, vec3_sub(other->place.origin, own->place.origin));
        for (size_t i = 0; i < own->hull->faces.count; i++) {
            const HullFace *face = &own->hull->faces.items[i];
            if (vec3_dot(face->normal, centre) - face->offset <= best->gap) continue;
            try_axis(a, b, vec3_scale(affine_vector(&own->place, face->normal), side), best);
        }
        return;
    }
    Vec3 axes[3] = {own->place.x, own->place.y, own->place.z};
    if (is_triangle(own)) axes[0] = triangle_normal(&own->place);
    for (int i = 0; i < (is_triangle(own) ? 2 : 6); i++) try_axis(a, b, vec3_scale(axes[i / 2], i % 2 ? -1 : 1), best);
}

// Shapes that overlap are drawn apart along the best axis so far, and the way between them is then a better one.
static Axis separate(const Convex *a, const Convex *b, Vec3 *on_a) {
    Vec3 zero = {0, 0, 0};
    Vertex nearest;
    Axis best = {{0, 1, 0}, -INFINITY};
    bool is_apart = distance(a, b, zero, zero, &nearest);
    *on_a = nearest.on_a;
    if (is_apart) {
        try_axis(a, b, vec3_normalize(nearest.between), &best);
        if (best.gap > 0.9 * vec3_length(nearest.between)) return best;
    }
    try_axis(a, b, vec3_normalize(vec3_sub(a->place.origin, b->place.origin)), &best);
    try_faces(a, b, 1, &best);
    try_faces(a, b, -1, &best);
    for (int turn = 0; turn < 6; turn++) {
        double before = best.gap;
        if (!distance(a, b, vec3_scale(best.normal, 1e-3 - best.gap), zero, &nearest)) break;
        *on_a = nearest.on_a;
        try_axis(a, b, vec3_normalize(nearest.between), &best);
        if (best.gap < before + 1e-6) break;
    }
    return best;
}

// The fifteen axes of two boxes, until one shows a gap wider than `enough`. Faces are preferred to edges. Each box's
// reach along any of them follows from the cosines between the boxes' own axes.
static Axis separate_boxes(const Convex *a, const Convex *b, double enough) {
    const Vec3 of_a[3] = {a->place.x, a->place.y, a->place.z}, of_b[3] = {b->place.x, b->place.y, b->place.z};
    const double size_a[3] = {a->size.x, a->size.y, a->size.z}, size_b[3] = {b->size.x, b->size.y, b->size.z};
    Vec3 between = vec3_sub(a->place.origin, b->place.origin);
    double cosines[3][3];
    for (int i = 0; i < 9; i++) cosines[i / 3][i % 3] = fabs(vec3_dot(of_a[i / 3], of_b[i % 3]));
    Axis best = {{0, 1, 0}, -INFINITY};
    for (int i = 0; i < 6 && best.gap <= enough; i++) {
        Vec3 axis = i < 3 ? of_a[i] : of_b[i - 3];
        double along = vec3_dot(axis, between), gap = fabs(along) - (i < 3 ? size_a[i] : size_b[i - 3]);
        for (int k = 0; k < 3; k++) gap -= i < 3 ? size_b[k] * cosines[i][k] : size_a[k] * cosines[k][i - 3];
        if (gap > best.gap + 1e-6) best = (Axis){along < 0 ? negated(axis) : axis, gap};
    }
    static const int next[4] = {1, 2, 0, 1};
    for (int j = 0; j < 3 && best.gap <= enough; j++)
        for (int i = 0; i < 3; i++) {
            double square = 1 - cosines[i][j] * cosines[i][j];
            if (square < 1e-4) continue;
            Vec3 axis = vec3_cross(of_a[i], of_b[j]);
            double along = vec3_dot(axis, between), length = sqrt(square);
            double gap = fabs(along) - size_a[next[i]] * cosines[next[i + 1]][j] -
                         size_a[next[i + 1]] * cosines[next[i]][j] - size_b[next[j]] * cosines[i][next[j + 1]] -
                         size_b[next[j + 1]] * cosines[i][next[j]];
            if (gap > (best.gap + 1e-4) * length)
                best = (Axis){vec3_scale(axis, copysign(1, along) / length), gap / length};
        }
    return best;
}

// Patches

// Keeps what is on the side of a plane that `inward` points to.
static void clip(Feature *f, Vec3 origin, Vec3 inward) {
    Vec3 kept[CLIP_MOST];
    double depths[CLIP_MOST];
    size_t count = 0, inside = 0;
    for (size_t i = 0; i < f->count; i++) {
        depths[i] = vec3_dot(vec3_sub(f->corners[i], origin), inward);
        inside += depths[i] >= 0;
    }
    if (inside == f->count) return;
    for (size_t i = 0; i < f->count && count + 2 <= CLIP_MOST; i++) {
        size_t following = i + 1 < f->count ? i + 1 : 0;
        Vec3 p = f->corners[i], q = f->corners[following];
        double here = depths[i], next = depths[following];
        if (here >= 0) kept[count++] = p;
        if ((here >= 0) != (next >= 0) && (f->count > 2 || i == 0))
            kept[count++] = vec3_lerp(p, q, here / (here - next));
    }
    for (f->count = 0; f->count < count; f->count++) f->corners[f->count] = kept[f->count];
}

// Where the facing features lie over each other, seen along the normal, which may be squared up to a face.
static size_t overlay(const Convex *a, const Convex *b, Vec3 *normal, PatchPoint *points) {
    if (a->form == FIGURE_SPHERE || b->form == FIGURE_SPHERE) return 0;
    Feature of_a, of_b;
    feature(a, negated(*normal), &of_a);
    feature(b, *normal, &of_b);
    bool on_b = vec3_dot(of_b.normal, *normal) >= -vec3_dot(of_a.normal, *normal) - 1e-9;
    Feature *base = on_b ? &of_b : &of_a, *other = on_b ? &of_a : &of_b;
    Vec3 out = on_b ? *normal : negated(*normal);
    if (base->count == 2 && other->count == 2) {
        Vec3 along = vec3_normalize(vec3_sub(base->corners[1], base->corners[0]));
        if (fabs(vec3_dot(along, vec3_normalize(vec3_sub(other->corners[1], other->corners[0])))) < 0.999) return 0;
        base->normal = vec3_normalize(vec3_step(out, along, -vec3_dot(out, along)));
        clip(other, base->corners[0], along);
        clip(other, base->corners[1], negated(along));
    }
    double facing = vec3_dot(base->normal, out);
    if (facing < 0.5) return 0;
    if (facing > 0.99999) out = base->normal, facing = 1, *normal = on_b ? out : negated(out);
    for (size_t i = 0; base->count > 2 && i < base->count; i++)
        clip(other, base->corners[i],
             vec3_cross(out, vec3_sub(base->corners[(i + 1) % base->count], base->corners[i])));
    for (size_t i = 0; i < other->count; i++) {
        double gap = vec3_dot(vec3_sub(other->corners[i], base->corners[0]), base->normal) / facing;
        points[i] = (PatchPoint){vec3_step(other->corners[i], out, on_b ? 0 : -gap), gap};
    }
    return other->count;
}

static bool reaches(const PatchPoint *points, size_t count, double gap) {
    for (size_t i = 0; i < count; i++)
        if (points[i].gap < gap + 2e-4) return true;
    return false;
}

void patch_choose(Patch *patch, const PatchPoint *points, size_t count) {
    patch->count = 0;
    if (count == 0) return;
    size_t picks[PATCH_POINTS] = {0};
    for (size_t i = 1; i < count; i++)
        if (points[i].gap < points[picks[0]].gap) picks[0] = i;
    patch->gap = points[picks[0]].gap;
    patch->points[patch->count++] = points[picks[0]];
    // The next is the furthest from the first. Each other adds the most area outside an edge of those before.
    while (patch->count < PATCH_POINTS) {
        const PatchPoint *chosen = patch->points;
        double most = 1e-10;
        size_t pick = count;
        Vec3 edge = vec3_sub(points[picks[1]].point, chosen[0].point);
        Vec3 up = vec3_normalize(vec3_cross(edge, vec3_sub(points[picks[2]].point, chosen[0].point)));
        for (size_t i = 0; i < count; i++) {
            Vec3 arm = vec3_sub(points[i].point, chosen[0].point);
            double gain = patch->count == 1   ? vec3_dot(arm, arm)
                          : patch->count == 2 ? vec3_length(vec3_cross(edge, arm))
                                              : 0;
            for (int k = 0; patch->count == 3 && k < 3; k++) {
                Vec3 side = vec3_sub(chosen[(k + 1) % 3].point, chosen[k].point);
                gain = fmax(gain, vec3_dot(up, vec3_cross(vec3_sub(points[i].point, chosen[k].point), side)));
            }
            if (gain > most) most = gain, pick = i;
        }
        if (pick == count) break;
        picks[patch->count] = pick;
        patch->points[patch->count++] = points[pick];
    }
}

static size_t over_plane(const Convex *a, const Affine *plane, PatchPoint *points) {
    Feature low;
    feature(a, negated(plane->y), &low);
    for (size_t i = 0; i < low.count; i++)
        points[i] = (PatchPoint){low.corners[i], vec3_dot(vec3_sub(low.corners[i], plane->origin), plane->y)};
    return low.count;
}

bool convex_patch(const Convex *a, const Convex *b, Vec3 travel, double margin, Patch *patch) {
    double round = rounding(a) + rounding(b), length = vec3_length(travel), enough = round + margin + length;
    PatchPoint points[CLIP_MOST + 1];
    size_t count = 0, kept = 0;
    Axis axis = {b->place.y, 0};
    Vec3 on_a = {0, 0, 0};
    bool are_boxes = a->form == FIGURE_BOX && b->form == FIGURE_BOX;
    if (b->form == FIGURE_PLANE) {
        on_a = support(a, negated(axis.normal));
        axis.gap = vec3_dot(vec3_sub(on_a, b->place.origin), axis.normal);
    } else {
        axis = are_boxes ? separate_boxes(a, b, enough) : separate(a, b, &on_a);
    }
    double reach = round + margin + fmax(0, -vec3_dot(travel, axis.normal));
    if (!(axis.gap <= reach)) return false;
    if (b->form == FIGURE_PLANE) {
        count = over_plane(a, &b->place, points);
    } else {
        // What flies close by a corner closes on it at first, and yet misses.
        Vertex swept;
        if (axis.gap > round + margin && distance(a, b, (Vec3){0, 0, 0}, travel, &swept) &&
            vec3_length(swept.between) > round + margin)
            return false;
        count = overlay(a, b, &axis.normal, points);
        if (are_boxes && !reaches(points, count, axis.gap)) {
            axis = separate(a, b, &on_a);
            count = overlay(a, b, &axis.normal, points);
        }
    }
    if (!reaches(points, count, axis.gap)) points[count++] = (PatchPoint){on_a, axis.gap};
    for (size_t i = 0; i < count; i++)
        if (points[i].gap <= reach)
            points[kept++] = (PatchPoint){vec3_step(points[i].point, axis.normal, -rounding(a)), points[i].gap - round};
    patch->normal = axis.normal;
    patch_choose(patch, points, kept);
    return patch->count > 0;
}
