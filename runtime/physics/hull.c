#include "runtime/physics/hull.h"

typedef ARRAY(Vec3) Points;

typedef struct {
    size_t corners[3];
    Vec3 normal;
    double offset, height; // of the point that is highest above it
    size_t highest;
} Facet;

typedef ARRAY(Facet) Facets;

typedef struct {
    size_t from, to;
} Edge;

// The point furthest from the point, line or plane through the first `rank` of the seeds.
static double furthest(const Points *cloud, size_t seeds[4], int rank, Vec3 axes[3]) {
    double most = -1;
    for (size_t i = 0; i < cloud->count; i++) {
        Vec3 rest = vec3_sub(cloud->items[i], cloud->items[seeds[0]]);
        for (int k = 0; k + 1 < rank; k++) rest = vec3_step(rest, axes[k], -vec3_dot(rest, axes[k]));
        double length = vec3_length(rest);
        if (length <= most) continue;
        most = length;
        seeds[rank] = i;
        axes[rank - 1] = vec3_normalize(rest);
    }
    return most;
}

static void thicken(Points *cloud, Vec3 offset) {
    for (size_t i = 0, count = cloud->count; i < count; i++) {
        array_push(cloud, vec3_add(cloud->items[i], offset));
        cloud->items[i] = vec3_sub(cloud->items[i], offset);
    }
}

// Finds a large tetrahedron, and gives the cloud's width.
static double seed(Points *cloud, size_t seeds[4]) {
    Vec3 axes[3] = {{0, 0, 0}};
    furthest(cloud, seeds, 1, axes);
    seeds[0] = seeds[1];
    double width = furthest(cloud, seeds, 1, axes);
    if (!(width > 1e-9 && width < 1e9)) return 0;
    for (int rank = 2; rank < 4; rank++) {
        if (furthest(cloud, seeds, rank, axes) > 1e-4 * width) continue;
        Vec3 other = rank == 3 ? axes[1] : fabs(axes[0].x) < 0.5 ? (Vec3){1, 0, 0} : (Vec3){0, 1, 0};
        thicken(cloud, vec3_scale(vec3_normalize(vec3_cross(axes[0], other)), 1e-3 * width));
        return seed(cloud, seeds);
    }
    return width;
}

static void add_facet(Facets *facets, const Points *cloud, size_t a, size_t b, size_t c) {
    const Vec3 *p = cloud->items;
    Vec3 normal = vec3_normalize(vec3_cross(vec3_sub(p[b], p[a]), vec3_sub(p[c], p[a])));
    Facet facet = {{a, b, c}, normal, vec3_dot(normal, p[a]), 0, a};
    for (size_t i = 0; i < cloud->count; i++) {
        double height = vec3_dot(normal, p[i]) - facet.offset;
        if (height > facet.height) facet.height = height, facet.highest = i;
    }
    array_push(facets, facet);
}

// Replaces the facets that a point sees by a cone from their rim to it.
static void add_point(Facets *facets, const Points *cloud, size_t point, double tolerance) {
    ARRAY(Edge) rim = {0};
    size_t kept = 0;
    for (size_t i = 0; i < facets->count; i++) {
        Facet facet = facets->items[i];
        if (vec3_dot(facet.normal, cloud->items[point]) - facet.offset <= tolerance) {
            facets->items[kept++] = facet;
            continue;
        }
        for (int k = 0; k < 3; k++) {
            Edge edge = {facet.corners[k], facet.corners[(k + 1) % 3]};
            size_t twin = 0;
            while (twin < rim.count && (rim.items[twin].from != edge.to || rim.items[twin].to != edge.from)) twin++;
            if (twin < rim.count)
                rim.items[twin] = array_pop(&rim);
            else
                array_push(&rim, edge);
        }
    }
    facets->count = kept;
    for (size_t i = 0; i < rim.count; i++) add_facet(facets, cloud, rim.items[i].from, rim.items[i].to, point);
    array_free(&rim);
}

static void weigh(Hull *hull, const Facets *facets, const Points *cloud) {
    Vec3 apex = hull->points.items[0], sum = {0, 0, 0};
    for (size_t i = 0; i < facets->count; i++) {
        Vec3 p[3];
        for (int k = 0; k < 3; k++) p[k] = vec3_sub(cloud->items[facets->items[i].corners[k]], apex);
        double volume = vec3_dot(p[0], vec3_cross(p[1], p[2])) / 6;
        Vec3 total = vec3_add(p[0], vec3_add(p[1], p[2]));
        hull->volume += volume;
        sum = vec3_step(sum, total, volume / 4);
        moments_add(&hull->moments, total, volume / 20);
        for (int k = 0; k < 3; k++) moments_add(&hull->moments, p[k], volume / 20);
    }
    sum = vec3_scale(sum, 1 / hull->volume);
    moments_add(&hull->moments, sum, -hull->volume);
    hull->centre = vec3_add(apex, sum);
    for (size_t i = 0; i < hull->points.count; i++)
        hull->points.items[i] = vec3_sub(hull->points.items[i], hull->centre);
}

typedef struct {
    double angle;
    Vec3 point;
} Corner;

static int by_angle(const void *a, const void *b) {
    double first = ((const Corner *)a)->angle, second = ((const Corner *)b)->angle;
    return (first > second) - (first < second);
}

static void add_face(Hull *hull, const Facet *facet, double tolerance) {
    for (size_t i = 0; i < hull->faces.count; i++)
        if (vec3_dot(hull->faces.items[i].normal, facet->normal) > 1 - 1e-8) return;
    HullFace face = {facet->normal, facet->offset - vec3_dot(facet->normal, hull->centre), hull->corners.count, 0};
    Corner corners[HULL_MOST_POINTS];
    size_t count = 0;
    Vec3 middle = {0, 0, 0};
    for (size_t i = 0; i < hull->points.count; i++) {
        if (vec3_dot(face.normal, hull->points.items[i]) < face.offset - tolerance) continue;
        corners[count++].point = hull->points.items[i];
        middle = vec3_add(middle, hull->points.items[i]);
    }
    if (count < 3 || vec3_length(face.normal) == 0) return;
    middle = vec3_scale(middle, 1.0 / (double)count);
    Vec3 u = vec3_sub(corners[0].point, middle), v = vec3_cross(face.normal, u);
    for (size_t i = 0; i < count; i++) {
        Vec3 arm = vec3_sub(corners[i].point, middle);
        corners[i].angle = atan2(vec3_dot(arm, v), vec3_dot(arm, u));
    }
    qsort(corners, count, sizeof *corners, by_angle);
    face.count = count < FACE_MOST_CORNERS ? count : FACE_MOST_CORNERS;
    for (size_t i = 0; i < face.count; i++) array_push(&hull->corners, corners[i * count / face.count].point);
    array_push(&hull->faces, face);
}

static Hull *wrap(const Points *cloud, const size_t s[4], double width) {
    Hull *hull = mem_zeroed(1, sizeof *hull);
    const Vec3 *p = cloud->items;
    Vec3 normal = vec3_cross(vec3_sub(p[s[1]], p[s[0]]), vec3_sub(p[s[2]], p[s[0]]));
    bool flip = vec3_dot(normal, vec3_sub(p[s[3]], p[s[0]])) > 0;
    size_t base[3] = {s[0], s[flip ? 2 : 1], s[flip ? 1 : 2]};
    Facets facets = {0};
    add_facet(&facets, cloud, base[0], base[1], base[2]);
    for (int k = 0; k < 3; k++) add_facet(&facets, cloud, base[(k + 1) % 3], base[k], s[3]);
    for (int k = 0; k < 4; k++) array_push(&hull->points, p[s[k]]);
    while (hull->points.count < HULL_MOST_POINTS) {
        Facet top = {0};
        for (size_t i = 0; i < facets.count; i++)
            if (facets.items[i].height > top.height) top = facets.items[i];
        if (top.height < 1e-5 * width) break;
        array_push(&hull->points, p[top.highest]);
        add_point(&facets, cloud, top.highest, 1e-11 * width);
    }
    weigh(hull, &facets, cloud);
    for (size_t i = 0; i < facets.count; i++) add_face(hull, &facets.items[i], 1e-5 * width);
    array_free(&facets);
    return hull;
}

Hull *hull_create(const Mesh *mesh, Vec3 scale) {
    Points cloud = {0};
    bool is_sound = mesh->point_count > 0;
    for (size_t i = 0; i < mesh->point_count; i++) {
        array_push(&cloud, vec3_mul(to_vec3(mesh->points[i]), scale));
        is_sound = is_sound && vec3_is_finite(array_last(&cloud));
    }
    size_t seeds[4] = {0};
    double width = is_sound ? seed(&cloud, seeds) : 0;
    Hull *hull = width > 0 ? wrap(&cloud, seeds, width) : NULL;
    array_free(&cloud);
    return hull;
}

void hull_destroy(Hull *hull) {
    if (!hull) return;
    array_free(&hull->points);
    array_free(&hull->corners);
    array_free(&hull->faces);
    free(hull);
}
