#include "runtime/geometry/isosurface.h"

#include "lang/base/map.h"
#include "runtime/geometry/creases.h"

static const float SAME_SIDE_COSINE = 0.94f; // 20 degrees between normals

// A triangle (crease, a, b) whose side ab cuts across the crease.
typedef struct {
    size_t triangle, loop;
    uint32_t other_copy; // of the crease's point: the one for b's side
} Straddle;

typedef struct {
    Contour *contour; // the points that are not crossings are added to its crossings
    ARRAY(Triangle) triangles;
    ARRAY(Straddle) straddles;
    Map straddle_by_side;
    Map joined_loops;
} Builder;

static uint64_t pair_key(uint64_t a, uint64_t b) { return a << 32 | b; }

static const Crossing *crossing_at(const Builder *builder, uint32_t index) {
    return &builder->contour->crossings.items[index];
}

static uint32_t add_point(Builder *builder, Float3 point, Float3 normal) {
    array_push(&builder->contour->crossings, (Crossing){.point = point, .normal = normal});
    return (uint32_t)builder->contour->crossings.count - 1;
}

// A loop of more than five corners may cross one face of its cube twice, and a diagonal in that face could be made by
// the next cube too. So it is a fan round a new point, halfway from its middle to its tangent planes, as on a ball.
static void add_large_loop(Builder *builder, const uint32_t *corners, size_t count) {
    Float3 middle = to_float3(crossings_middle(builder->contour, corners, count)), normal = {0, 0, 0};
    float rise = 0;
    for (size_t i = 0; i < count; i++) {
        const Crossing *crossing = crossing_at(builder, corners[i]);
        normal = float3_add(normal, crossing->normal);
        rise += float3_dot(crossing->normal, float3_sub(crossing->point, middle));
    }
    Float3 point = float3_step(middle, normal, 0.5f * rise / (float)(count * count));
    normal = float3_dot(normal, normal) > 0 ? float3_normalize(normal) : crossing_at(builder, corners[0])->normal;
    uint32_t hub = add_point(builder, point, normal);
    for (size_t i = 0; i < count; i++)
        array_push(&builder->triangles, (Triangle){{hub, corners[i], corners[(i + 1) % count]}});
}

static float square_gap(const Builder *builder, uint32_t a, uint32_t b) {
    Float3 gap = float3_sub(crossing_at(builder, a)->point, crossing_at(builder, b)->point);
    return float3_dot(gap, gap);
}

static void add_small_loop(Builder *builder, const uint32_t *corners, size_t count) {
    size_t hub =
        count == 4 && square_gap(builder, corners[1], corners[3]) < square_gap(builder, corners[0], corners[2]);
    for (size_t i = hub + 1; i + 1 < hub + count; i++)
        array_push(&builder->triangles, (Triangle){{corners[hub], corners[i], corners[i + 1 < count ? i + 1 : 0]}});
}

// Two triangles that share a side across a crease become two that share the crease, unless it is an edge already.
static void join_straddles(Builder *builder, Straddle first, Straddle second) {
    MapEntry *joined = map_insert(&builder->joined_loops, pair_key(first.loop, second.loop));
    if (joined->number++) return;
    builder->triangles.items[first.triangle].corners[2] = second.other_copy;
    builder->triangles.items[second.triangle].corners[2] = first.other_copy;
}

static void add_straddle(Builder *builder, Straddle straddle, uint32_t a, uint32_t b) {
    const MapEntry *twin = map_find(&builder->straddle_by_side, pair_key(b, a));
    if (twin) {
        join_straddles(builder, builder->straddles.items[twin->number], straddle);
        return;
    }
    map_insert(&builder->straddle_by_side, pair_key(a, b))->number = builder->straddles.count;
    array_push(&builder->straddles, straddle);
}

// Gives each corner the copy of the crease's point that has the mean normal of its side.
static void add_copies(Builder *builder, const uint32_t *corners, size_t count, Float3 point, uint32_t *copies) {
    size_t first_copy = builder->contour->crossings.count;
    for (size_t i = 0; i < count; i++) {
        Float3 normal = crossing_at(builder, corners[i])->normal;
        size_t like = 0;
        while (like < i && float3_dot(normal, crossing_at(builder, corners[like])->normal) < SAME_SIDE_COSINE) like++;
        copies[i] = like < i ? copies[like] : add_point(builder, point, (Float3){0, 0, 0});
        Float3 *sum = &builder->contour->crossings.items[copies[i]].normal;
        *sum = float3_add(*sum, normal);
    }
    for (size_t i = first_copy; i < builder->contour->crossings.count; i++)
        builder->contour->crossings.items[i].normal = float3_normalize(builder->contour->crossings.items[i].normal);
}

static void add_creased_loop(Builder *builder, const uint32_t *corners, size_t count, const Crease *crease) {
    uint32_t copies[LOOP_MOST_CORNERS];
    add_copies(builder, corners, count, crease->point, copies);
    for (size_t i = 0; i < count; i++) {
        size_t next = (i + 1) % count;
        Straddle straddle = {builder->triangles.count, crease->loop, copies[next]};
        array_push(&builder->triangles, (Triangle){{copies[i], corners[i], corners[next]}});
        if (copies[i] != copies[next]) add_straddle(builder, straddle, corners[i], corners[next]);
    }
}

static void add_loops(Builder *builder, const Creases *creases) {
    const Contour *contour = builder->contour;
    const uint32_t *corners = contour->corners.items;
    for (size_t loop = 0, next = 0; loop < contour->sizes.count; corners += contour->sizes.items[loop++]) {
        size_t count = contour->sizes.items[loop];
        if (next < creases->count && creases->items[next].loop == loop)
            add_creased_loop(builder, corners, count, &creases->items[next++]);
        else if (count > 5)
            add_large_loop(builder, corners, count);
        else
            add_small_loop(builder, corners, count);
    }
}

static Mesh *mesh_of(const Builder *builder, const Probe *probe) {
    Mesh *mesh = mesh_create(builder->contour->crossings.count, builder->triangles.count);
    mesh->normals = mem_alloc(mesh->point_count, sizeof *mesh->normals);
    for (uint32_t i = 0; i < mesh->point_count; i++) {
        mesh->points[i] = probe_clamp(probe, crossing_at(builder, i)->point);
        mesh->normals[i] = crossing_at(builder, i)->normal;
    }
    for (size_t i = 0; i < mesh->triangle_count; i++) mesh->triangles[i] = builder->triangles.items[i];
    return mesh;
}

Mesh *isosurface_create(Probe *probe, const int cells[3], double most_triangles, double *triangles) {
    // A closed mesh has about two triangles for each point.
    Contour contour = {0};
    *triangles = 2 * (double)contour_trace(&contour, probe, cells, most_triangles / 2);
    if (probe->saw_nan || *triangles > most_triangles) return NULL;

    Float3 half = probe->half;
    float cell = 2 * fmaxf(half.x / (float)cells[0], fmaxf(half.y / (float)cells[1], half.z / (float)cells[2]));
    Creases creases = creases_find(&contour, probe, cell);
    Builder builder = {.contour = &contour};
    add_loops(&builder, &creases);
    *triangles = (double)builder.triangles.count;
    Mesh *mesh = probe->saw_nan || *triangles > most_triangles ? NULL : mesh_of(&builder, probe);
    array_free(&creases);
    array_free(&builder.triangles);
    array_free(&builder.straddles);
    map_free(&builder.straddle_by_side);
    map_free(&builder.joined_loops);
    contour_free(&contour);
    return mesh;
}

enum { FOLLOW_STEPS = 3 };

// 0 along each axis on whose wall the point lies, and otherwise 1.
static Float3 freedom_of(Float3 point, Float3 half) {
    return (Float3){fabsf(point.x) < half.x, fabsf(point.y) < half.y, fabsf(point.z) < half.z};
}

// A step of Newton's method towards a value that is `excess` lower. A flat field sends the point no further than
// `most`.
static Float3 step_down(Vec3 gradient, double excess, double most) {
    double slope = vec3_length(gradient);
    if (!(slope > 0)) return (Float3){0, 0, 0};
    return to_float3(vec3_scale(gradient, -fmin(fmax(excess / slope, -most), most) / slope));
}

Mesh *isosurface_follow(const Mesh *mesh, Probe *from, Probe *to) {
    size_t count = mesh->point_count;
    Mesh *moved = mesh_create(count, mesh->triangle_count);
    moved->normals = mem_copy(mesh->normals, count, sizeof *mesh->normals);
    for (size_t i = 0; i < mesh->triangle_count; i++) moved->triangles[i] = mesh->triangles[i];
    // A point keeps the value that it had, which is below 0 on a wall. There it moves with the wall, and along it.
    float *levels = mem_alloc(count, sizeof *levels), *values = mem_alloc(count, sizeof *values);
    Vec3 *gradients = mem_alloc(count, sizeof *gradients);
    probe_values(from, mesh->points, count, levels);
    Float3 growth = {to->half.x / from->half.x, to->half.y / from->half.y, to->half.z / from->half.z};
    for (size_t i = 0; i < count; i++) {
        Float3 point = mesh->points[i], on_walls = float3_mul(point, growth);
        Float3 way_back = float3_mul(float3_sub(point, on_walls), freedom_of(point, from->half));
        moved->points[i] = probe_clamp(to, float3_add(on_walls, way_back));
    }
    double most = float3_length(to->half) / 8;
    for (int step = 0; step < FOLLOW_STEPS; step++) {
        probe_values(to, moved->points, count, values);
        probe_gradients(to, moved->points, count, gradients);
        for (size_t i = 0; i < count; i++) {
            Float3 way = step_down(gradients[i], (double)values[i] - levels[i], most);
            way = float3_mul(way, freedom_of(mesh->points[i], from->half));
            moved->points[i] = probe_clamp(to, float3_add(moved->points[i], way));
        }
    }
    free(levels);
    free(values);
    free(gradients);
    return moved;
}
