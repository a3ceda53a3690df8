#include "runtime/physics/shell.h"

#include <string.h>

static const double LEAST_RADIUS = 1e-8; // so that a point stays on its own side of a triangle
static const double MOST_LEAK = 1e-5;    // of a closed mesh whose seams differ by rounding

enum { MOST_ADVANCES = 48, MOST_REFITS = 240 };

struct Shell {
    ARRAY(Vec3) points, shifts; // at the step's end, and how far each came; no shifts if the mesh is rigid
    ARRAY(Triangle) triangles;
    BoxTree tree;
    int refits;
    bool is_closed;
};

Shell *shell_create(void) { return mem_zeroed(1, sizeof(Shell)); }

void shell_destroy(Shell *shell) {
    if (!shell) return;
    array_free(&shell->points);
    array_free(&shell->shifts);
    array_free(&shell->triangles);
    array_free(&shell->tree);
    free(shell);
}

Bounds shell_bounds(const Shell *shell) { return shell->tree.count ? shell->tree.items->box : BOUNDS_EMPTY; }

// In a closed mesh every edge is walked once each way, so any antisymmetric function of its ends sums to zero. With a
// smooth function that has no symmetry, seams need no welding, and the rims of holes do not cancel.
static bool find_closed(const Shell *shell) {
    Bounds box = shell_bounds(shell);
    double scale = 1 / vec3_length(vec3_sub(box.max, box.min)), leak = 0;
    for (size_t i = 0; i < shell->triangles.count; i++) {
        double u[3], v[3];
        for (int j = 0; j < 3; j++) {
            Vec3 p = vec3_scale(vec3_sub(shell->points.items[shell->triangles.items[i].corners[j]], box.min), scale);
            u[j] = (1 + 1.37 * p.x + 0.61 * p.y * p.y) * (1 + 2.11 * p.z + 0.29 * p.y);
            v[j] = (1 + 1.73 * p.y + 0.83 * p.z * p.z) * (1 - 2.57 * p.x + 0.47 * p.z);
        }
        leak += (u[1] - u[0]) * (v[2] - v[0]) - (u[2] - u[0]) * (v[1] - v[0]);
    }
    return fabs(leak) < MOST_LEAK;
}

static void set_points(Shell *shell, const Figure *before, const Figure *after) {
    size_t count = after->mesh->point_count;
    bool deforms = false;
    array_reserve(&shell->points, count);
    array_reserve(&shell->shifts, count);
    for (size_t i = 0; i < count; i++) {
        Vec3 point = vec3_mul(to_vec3(after->mesh->points[i]), after->size);
        Vec3 shift = vec3_sub(point, vec3_mul(to_vec3(before->mesh->points[i]), before->size));
        shell->points.items[i] = point;
        shell->shifts.items[i] = shift;
        deforms = deforms || vec3_dot(shift, shift) > 0;
    }
    shell->points.count = count;
    shell->shifts.count = deforms ? count : 0;
}

void shell_set(Shell *shell, const Figure *before, const Figure *after) {
    const Triangle *triangles = after->mesh->triangles;
    size_t count = after->mesh->triangle_count;
    set_points(shell, before, after);
    Bounds *boxes = mem_alloc(count, sizeof *boxes);
    for (size_t i = 0; i < count; i++) {
        boxes[i] = BOUNDS_EMPTY;
        for (int j = 0; j < 3; j++) {
            uint32_t corner = triangles[i].corners[j];
            bounds_include(&boxes[i], shell->points.items[corner]);
            bounds_include(&boxes[i], vec3_sub(shell->points.items[corner], shell->shifts.items[corner]));
        }
    }
    if (count && count == shell->triangles.count && ++shell->refits < MOST_REFITS &&
        !memcmp(triangles, shell->triangles.items, count * sizeof *triangles)) {
        box_tree_refit(&shell->tree, boxes);
    } else {
        array_reserve(&shell->triangles, count);
        if (count) memcpy(shell->triangles.items, triangles, count * sizeof *triangles);
        shell->triangles.count = count;
        shell->refits = 0;
        box_tree_build(&shell->tree, boxes, count);
    }
    free(boxes);
    shell->is_closed = find_closed(shell);
}

typedef struct {
    Vec3 at[3];
} Corners;

static inline Corners gather(const Vec3 *values, Triangle triangle) {
    return (Corners){{values[triangle.corners[0]], values[triangle.corners[1]], values[triangle.corners[2]]}};
}

static inline Corners shifts_of(const Shell *shell, uint32_t triangle) {
    return shell->shifts.count ? gather(shell->shifts.items, shell->triangles.items[triangle]) : (Corners){0};
}

// At a share of the step.
static inline Corners corners_of(const Shell *shell, uint32_t triangle, double time) {
    Corners corners = gather(shell->points.items, shell->triangles.items[triangle]);
    if (!shell->shifts.count || time == 1) return corners;
    Corners shifts = shifts_of(shell, triangle);
    for (int i = 0; i < 3; i++) corners.at[i] = vec3_step(corners.at[i], shifts.at[i], time - 1);
    return corners;
}

static inline Vec3 blend(const Corners *corners, const double weights[3]) {
    return vec3_step(vec3_step(vec3_scale(corners->at[0], weights[0]), corners->at[1], weights[1]), corners->at[2],
                     weights[2]);
}

static inline Vec3 area_vector(const Corners *corners) {
    return vec3_cross(vec3_sub(corners->at[1], corners->at[0]), vec3_sub(corners->at[2], corners->at[0]));
}

// The point of a triangle that is nearest to another.
typedef struct {
    double weights[3];
    Vec3 normal; // towards the other
    double distance;
    double side; // 1 over the front, -1 over the back, and 0 beyond an edge
} Foot;

static Foot foot_on_rim(const Corners *corners, Vec3 point, Vec3 area) {
    Foot foot = {.distance = INFINITY};
    for (int i = 0; i < 3; i++) {
        Vec3 edge = vec3_sub(corners->at[(i + 1) % 3], corners->at[i]), offset = vec3_sub(point, corners->at[i]);
        double along = vec3_dot(offset, edge), length = vec3_dot(edge, edge);
        along = along <= 0 ? 0 : along >= length ? 1 : along / length;
        offset = vec3_step(offset, edge, -along);
        double squared = vec3_dot(offset, offset);
        if (!(squared < foot.distance)) continue;
        foot = (Foot){.normal = offset, .distance = squared};
        foot.weights[i] = 1 - along;
        foot.weights[(i + 1) % 3] = along;
    }
    foot.distance = sqrt(foot.distance);
    if (foot.distance > LEAST_APPROACH)
        foot.normal = vec3_scale(foot.normal, 1 / foot.distance);
    else
        foot.normal = vec3_dot(area, area) > 0 ? vec3_normalize(area) : (Vec3){0, 1, 0};
    return foot;
}

static Foot foot_on(const Corners *corners, Vec3 point) {
    Vec3 first = vec3_sub(corners->at[1], corners->at[0]), second = vec3_sub(corners->at[2], corners->at[0]);
    Vec3 area = vec3_cross(first, second), offset = vec3_sub(point, corners->at[0]), across = vec3_cross(offset, area);
    double squared = vec3_dot(area, area), u = -vec3_dot(across, second), v = vec3_dot(across, first);
    if (!(u >= 0 && v >= 0 && u + v <= squared && squared > 0)) return foot_on_rim(corners, point, area);
    double scale = 1 / sqrt(squared), height = vec3_dot(offset, area) * scale, side = height < 0 ? -1 : 1;
    u *= scale * scale;
    v *= scale * scale;
    return (Foot){{1 - u - v, u, v}, vec3_scale(area, side * scale), fabs(height), side};
}

static Spot spot_at(const Shell *shell, uint32_t triangle, const Foot *foot, double share) {
    Corners corners = corners_of(shell, triangle, 1), shifts = shifts_of(shell, triangle);
    Spot spot = {blend(&corners, foot->weights), foot->normal, blend(&shifts, foot->weights), foot->distance, share};
    Vec3 area = area_vector(&corners);
    if (shell->shifts.count && foot->side != 0 && vec3_dot(area, area) > 0)
        spot.normal = vec3_scale(vec3_normalize(area), foot->side);
    return spot;
}

bool shell_nearest(const Shell *shell, Vec3 point, double reach, Spot *spot) {
    if (!(reach >= 0)) return false;
    double limit = reach * reach;
    uint32_t chosen = UINT32_MAX;
    Foot nearest = {0};
    BoxWalk walk;
    for (box_walk_start(&walk, &shell->tree); box_walk_around(&walk, point, limit);) {
        Corners corners = corners_of(shell, walk.item, 1);
        Foot foot = foot_on(&corners, point);
        // Never less than the box's, even by rounding, or the choice would depend on the order of the walk.
        double squared = fmax(foot.distance * foot.distance, walk.measure);
        if (squared > limit || (squared == limit && walk.item > chosen)) continue;
        limit = squared;
        chosen = walk.item;
        nearest = foot;
    }
    if (chosen == UINT32_MAX) return false;
    *spot = spot_at(shell, chosen, &nearest, 0);
    return true;
}

typedef struct {
    const Shell *shell;
    Flight flight;
    double start, span; // in shares of the step
} Passage;

static Foot foot_during(const Passage *passage, uint32_t triangle, double share, Corners *corners) {
    *corners = corners_of(passage->shell, triangle, passage->start + passage->span * share);
    return foot_on(corners, vec3_step(passage->flight.from, passage->flight.way, share));
}

// A triangle that deforms can turn on a ball that was leaving it.
static bool overtakes(const Passage *passage, uint32_t triangle, const Foot *foot) {
    if (!passage->shell->shifts.count || foot->side == 0) return false;
    Corners corners;
    Foot last = foot_during(passage, triangle, 1, &corners);
    Vec3 offset = vec3_sub(vec3_add(passage->flight.from, passage->flight.way), corners.at[0]);
    return vec3_dot(offset, area_vector(&corners)) * foot->side < 0 && vec3_dot(last.normal, foot->normal) < -0.5;
}

// Advances `share` for as long as the plane through the foot is sure to keep ball and triangle apart.
static bool meet_triangle(const Passage *passage, uint32_t triangle, double *share, Foot *foot) {
    const Flight *flight = &passage->flight;
    Corners corners, shifts = shifts_of(passage->shell, triangle);
    for (int i = 0;; i++) {
        *foot = foot_during(passage, triangle, *share, &corners);
        double own = -vec3_dot(foot->normal, flight->way), gap = foot->distance - flight->radius;
        if (gap <= TOUCHING_GAP || i == MOST_ADVANCES) {
            double approach = own + passage->span * vec3_dot(foot->normal, blend(&shifts, foot->weights));
            return (approach > LEAST_APPROACH && gap <= approach * (1 - *share) + TOUCHING_GAP) ||
                   overtakes(passage, triangle, foot);
        }
        Vec3 centre = vec3_step(flight->from, flight->way, *share);
        double advance = INFINITY;
        for (int j = 0; j < 3; j++) {
            double approach = own + passage->span * vec3_dot(foot->normal, shifts.at[j]);
            double room = vec3_dot(foot->normal, vec3_sub(centre, corners.at[j])) - flight->radius;
            if (approach > 0 && room < advance * approach) advance = room / approach;
        }
        *share += advance > 0 ? advance : 0;
        if (!(*share <= 1)) return false;
    }
}

bool shell_sweep(const Shell *shell, const Flight *flight, double start, double end, Spot *spot) {
    Passage passage = {shell, {flight->from, flight->way, fmax(flight->radius, LEAST_RADIUS)}, start, end - start};
    Flight padded = {flight->from, flight->way, passage.flight.radius + TOUCHING_GAP / 2};
    double limit = 1;
    uint32_t chosen = UINT32_MAX;
    Foot first = {.distance = INFINITY}, foot;
    BoxWalk walk;
    for (box_walk_start(&walk, &shell->tree); box_walk_along(&walk, &padded, limit);) {
        double share = walk.measure;
        if (!meet_triangle(&passage, walk.item, &share, &foot) || share > limit) continue;
        if (share == limit && (foot.distance == first.distance ? walk.item > chosen : foot.distance > first.distance))
            continue;
        limit = share;
        chosen = walk.item;
        first = foot;
    }
    if (chosen == UINT32_MAX) return false;
    *spot = spot_at(shell, chosen, &first, limit);
    return true;
}

// 1 if the ray leaves through the triangle, -1 if it enters, or else 0.
static int crossing(const Corners *corners, const Flight *ray) {
    Vec3 a = vec3_sub(corners->at[0], ray->from), b = vec3_sub(corners->at[1], ray->from),
         c = vec3_sub(corners->at[2], ray->from), bc = vec3_cross(b, c);
    double u = vec3_dot(ray->way, bc), v = vec3_dot(ray->way, vec3_cross(c, a)),
           w = vec3_dot(ray->way, vec3_cross(a, b));
    double volume = vec3_dot(a, bc);
    return (u > 0 && v > 0 && w > 0 && volume > 0) - (u < 0 && v < 0 && w < 0 && volume < 0);
}

bool shell_contains(const Shell *shell, Vec3 point, Vec3 *shift) {
    Bounds box = shell_bounds(shell);
    if (!shell->is_closed || !bounds_overlap(&box, &(Bounds){point, point})) return false;
    // Askew, so that a ray from a grid's point does not run into the edges of a regular mesh.
    Flight ray = {point, {0.1370563891, 1, 0.0719324617}, TOUCHING_GAP};
    int winding = 0;
    BoxWalk walk;
    for (box_walk_start(&walk, &shell->tree); box_walk_along(&walk, &ray, INFINITY);) {
        Corners corners = corners_of(shell, walk.item, 1);
        winding += crossing(&corners, &ray);
    }
    Spot spot = {0};
    if (winding && shell->shifts.count) shell_nearest(shell, point, INFINITY, &spot);
    *shift = spot.shift;
    return winding != 0;
}
