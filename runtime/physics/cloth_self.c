// Points against triangles. The points are sorted into a grid that wraps round, and each triangle looks in the cells
// that it passes through.
#include "runtime/physics/cloth_contacts.h"

#include "runtime/math/lanes.h"

#include <string.h>

#define CELL_SPACINGS 1.5 // a cell's width, in strands
#define OVERHANG 0.15     // how far past its edges a triangle repels, in barycentric units, to close the gaps at folds
#define SURPRISE 1.0      // m/s: the change of speed within a step that the search allows for
#define ESCAPE_SPEED 0.25 // m/s, of layers that begin a step too close

enum { RUN = 512, MOST_CELLS = 32, MOST_PAIRS = 16 }; // triangles in a task; cells on an axis; pairs of a triangle

typedef struct {
    uint32_t point;
    Triangle triangle;
    double side; // 1 if the point belongs in front, or -1
    double gap;
} Pair;

typedef ARRAY(Pair) Pairs;

// A point halfway through the step, relative to the cloth's corner and mean motion.
typedef struct {
    Float3 at;
    Float3 half; // of its way through the step, in strands
    uint32_t point;
} Entry;

struct SelfContacts {
    const Sheet *sheet;
    Pairs *runs;
    size_t run_count;
    Entry *entries, *sorted;
    uint32_t *cell_starts; // in `sorted`; one more than there are cells
    uint32_t cell_mask;
    float per_cell, reach;
    double gap, friction, seconds;
};

// Where a point is over a triangle.
typedef struct {
    Vec3 normal; // not of unit length
    double shares[3];
    double height, squared; // along the normal; the normal's length squared
} Footing;

SelfContacts *self_contacts_create(const Sheet *sheet) {
    SelfContacts *contacts = mem_zeroed(1, sizeof *contacts);
    size_t count = sheet->fabric.point_count, cells = 4096;
    while (cells < 4 * count) cells *= 2;
    contacts->sheet = sheet;
    contacts->run_count = (sheet->fabric.triangles.count + RUN - 1) / RUN;
    contacts->runs = mem_zeroed(contacts->run_count, sizeof *contacts->runs);
    contacts->entries = mem_alloc(count, sizeof(Entry));
    contacts->sorted = mem_alloc(count, sizeof(Entry));
    contacts->cell_starts = mem_alloc(cells + 1, sizeof *contacts->cell_starts);
    contacts->cell_mask = (uint32_t)cells - 1;
    contacts->per_cell = (float)(1 / (CELL_SPACINGS * sheet->fabric.spacing));
    return contacts;
}

void self_contacts_destroy(SelfContacts *contacts) {
    if (!contacts) return;
    for (size_t i = 0; i < contacts->run_count; i++) array_free(&contacts->runs[i]);
    free(contacts->runs);
    free(contacts->entries);
    free(contacts->sorted);
    free(contacts->cell_starts);
    free(contacts);
}

static inline uint32_t cell_along(const SelfContacts *contacts, float offset) {
    float cell = offset * contacts->per_cell;
    return cell > 0 ? (uint32_t)(cell < 1e9f ? cell : 1e9f) : 0;
}

// Cells that follow along x follow in the table, so a row of them is one run of entries.
static inline uint32_t cell_index(const SelfContacts *contacts, uint32_t x, uint32_t y, uint32_t z) {
    return (x + y * 73856093u + z * 19349663u) & contacts->cell_mask;
}

static uint32_t cell_of(const SelfContacts *contacts, Float3 at) {
    return cell_index(contacts, cell_along(contacts, at.x), cell_along(contacts, at.y), cell_along(contacts, at.z));
}

// Gives the furthest that a point goes in half of the step, apart from the mean.
static double sort_points(SelfContacts *contacts) {
    const Sheet *sheet = contacts->sheet;
    size_t count = sheet->fabric.point_count, cells = (size_t)contacts->cell_mask + 1;
    Vec3 corner = sheet->starts[0], mean = {0, 0, 0};
    for (size_t i = 0; i < count; i++) {
        corner = vec3_min(corner, sheet->starts[i]);
        mean = vec3_step(mean, sheet->velocities[i], 1 / (double)count);
    }
    double furthest = 0;
    uint32_t *starts = contacts->cell_starts;
    memset(starts, 0, (cells + 1) * sizeof *starts);
    for (uint32_t i = 0; i < count; i++) {
        Vec3 half = vec3_scale(vec3_sub(sheet->velocities[i], mean), contacts->seconds / 2);
        furthest = vec3_dot(half, half) > furthest ? vec3_dot(half, half) : furthest;
        contacts->entries[i] = (Entry){to_float3(vec3_add(vec3_sub(sheet->starts[i], corner), half)),
                                       to_float3(vec3_scale(half, 1 / sheet->fabric.spacing)), i};
        starts[cell_of(contacts, contacts->entries[i].at)]++;
    }
    for (size_t i = 0; i < cells; i++) starts[i + 1] += starts[i];
    for (size_t i = count; i-- > 0;)
        contacts->sorted[--starts[cell_of(contacts, contacts->entries[i].at)]] = contacts->entries[i];
    return sqrt(furthest);
}

LANE_FUNCTION Footing footing_on(const Vec3 *points, uint32_t point, const Triangle *triangle) {
    Vec3 origin = points[triangle->corners[0]], out = vec3_sub(points[point], origin);
    Vec3 u = vec3_sub(points[triangle->corners[1]], origin), v = vec3_sub(points[triangle->corners[2]], origin);
    Vec3 normal = vec3_cross(u, v), across = vec3_cross(out, normal);
    double squared = vec3_dot(normal, normal), scale = 1 / squared;
    double b = -vec3_dot(across, v) * scale, c = vec3_dot(across, u) * scale;
    return (Footing){normal, {1 - b - c, b, c}, vec3_dot(out, normal), squared};
}

// False for the NaNs of a collapsed triangle.
static inline bool is_over(const Footing *footing, double overhang) {
    return (footing->shares[0] >= -overhang) & (footing->shares[1] >= -overhang) & (footing->shares[2] >= -overhang);
}

static void consider(const SelfContacts *contacts, uint32_t point, const Triangle *triangle, Pairs *pairs) {
    const Sheet *sheet = contacts->sheet;
    const uint32_t *at = triangle->corners;
    Footing footing = footing_on(sheet->starts, point, triangle);
    Vec3 motion = vec3_scale(vec3_sub(sheet->velocities[point], sheet->velocities[at[0]]), contacts->seconds);
    if (!is_over(&footing, 2 * OVERHANG + vec3_length(motion) / sheet->fabric.spacing)) return;
    double length = sqrt(footing.squared), height = fabs(footing.height) / length, side = footing.height < 0 ? -1 : 1;
    Vec3 beneath = {0, 0, 0}, rest = {0, 0, 0};
    for (int k = 0; k < 3; k++) {
        beneath = vec3_step(beneath, sheet->velocities[at[k]], footing.shares[k]);
        rest = vec3_step(rest, sheet->fabric.rest[at[k]], 1.0 / 3);
    }
    double closing = side * vec3_dot(vec3_sub(beneath, sheet->velocities[point]), footing.normal) / length;
    if (height > contacts->gap + (fmax(closing, 0) + SURPRISE) * contacts->seconds) return;
    // Near neighbours in the weave cannot be a whole thickness apart.
    double gap = fmin(contacts->gap, vec3_length(vec3_sub(sheet->fabric.rest[point], rest)) / 2);
    if (is_over(&footing, OVERHANG)) gap = fmin(gap, height + ESCAPE_SPEED * contacts->seconds);
    array_push(pairs, (Pair){point, *triangle, side, gap});
}

// A triangle halfway through the step, ready to turn away at little cost the many points that are only beside it.
typedef struct {
    Entry origin;
    Float3 second, third; // gradients of those corners' shares
} Prism;

static inline Prism prism_of(Entry origin, Float3 b, Float3 c) {
    Float3 u = float3_sub(b, origin.at), v = float3_sub(c, origin.at), normal = float3_cross(u, v);
    normal = float3_scale(normal, 1 / float3_dot(normal, normal));
    return (Prism){origin, float3_cross(v, normal), float3_cross(normal, u)};
}

static inline bool may_enter(const Prism *prism, const Entry *entry) {
    Float3 out = float3_sub(entry->at, prism->origin.at), half = float3_sub(entry->half, prism->origin.half);
    float b = float3_dot(out, prism->second), c = float3_dot(out, prism->third);
    float least = -2 * (float)OVERHANG - fabsf(half.x) - fabsf(half.y) - fabsf(half.z);
    return (b >= least) & (c >= least) & (1 - b - c >= least);
}

static void find_for_triangle(const SelfContacts *contacts, const Triangle *triangle, Pairs *pairs) {
    const uint32_t *at = triangle->corners;
    Float3 a = contacts->entries[at[0]].at, b = contacts->entries[at[1]].at, c = contacts->entries[at[2]].at;
    Float3 margin = {contacts->reach, contacts->reach, contacts->reach};
    Float3 low = float3_sub(float3_min(a, float3_min(b, c)), margin);
    Float3 high = float3_add(float3_max(a, float3_max(b, c)), margin);
    uint32_t x = cell_along(contacts, low.x), y0 = cell_along(contacts, low.y), z0 = cell_along(contacts, low.z);
    uint32_t width = cell_along(contacts, high.x) - x + 1;
    uint32_t y1 = cell_along(contacts, high.y), z1 = cell_along(contacts, high.z);
    if (width > MOST_CELLS || y1 - y0 >= MOST_CELLS || z1 - z0 >= MOST_CELLS) return;
    Prism prism = prism_of(contacts->entries[at[0]], b, c);
    size_t most = pairs->count + (size_t)MOST_PAIRS * width;
    for (uint32_t z = z0; z <= z1; z++) {
        for (uint32_t y = y0; y <= y1; y++) {
            for (uint32_t done = 0, cells; done < width; done += cells) { // twice if the row wraps round
                uint32_t first = cell_index(contacts, x + done, y, z), room = contacts->cell_mask + 1 - first;
                cells = width - done < room ? width - done : room;
                for (uint32_t i = contacts->cell_starts[first]; i < contacts->cell_starts[first + cells]; i++) {
                    const Entry *entry = &contacts->sorted[i];
                    uint32_t point = entry->point;
                    if (!(may_enter(&prism, entry) & (point != at[0]) & (point != at[1]) & (point != at[2]))) continue;
                    Float3 inset = float3_min(float3_sub(entry->at, low), float3_sub(high, entry->at));
                    if (inset.x >= 0 && inset.y >= 0 && inset.z >= 0 && pairs->count < most)
                        consider(contacts, point, triangle, pairs);
                }
            }
        }
    }
}

static void find_run(void *context, size_t run, int thread) {
    (void)thread;
    const SelfContacts *contacts = context;
    const Fabric *fabric = &contacts->sheet->fabric;
    Pairs pairs = contacts->runs[run];
    pairs.count = 0;
    for (size_t i = run * RUN; i < (run + 1) * RUN && i < fabric->triangles.count; i++)
        find_for_triangle(contacts, &fabric->triangles.items[i], &pairs);
    contacts->runs[run] = pairs;
}

void self_contacts_find(SelfContacts *contacts, const ClothSettings *settings, const Surroundings *around) {
    double spacing = contacts->sheet->fabric.spacing;
    contacts->seconds = around->seconds;
    contacts->friction = settings->friction;
    contacts->gap = fmin(settings->thickness, spacing);
    double motion = fmin(2 * sort_points(contacts), spacing);
    contacts->reach = (float)fmax(contacts->gap + SURPRISE * around->seconds / 4, motion);
    pool_run(around->pool, contacts->run_count, find_run, contacts);
}

static void resolve_pair(const Sheet *sheet, Pair *pair, double friction) {
    const uint32_t *at = pair->triangle.corners;
    Footing footing = footing_on(sheet->points, pair->point, &pair->triangle);
    if (!is_over(&footing, OVERHANG)) { // beside the triangle, it is free to change sides
        pair->side = footing.height < 0 ? -1 : 1;
        return;
    }
    double scale = pair->side / sqrt(footing.squared), depth = pair->gap - footing.height * scale;
    if (depth <= 0) return;
    Vec3 normal = vec3_scale(footing.normal, scale);
    Vec3 slip = vec3_sub(sheet->points[pair->point], sheet->previous[pair->point]);
    double mobility = sheet->mobility[pair->point];
    for (int k = 0; k < 3; k++) {
        slip = vec3_step(slip, vec3_sub(sheet->points[at[k]], sheet->previous[at[k]]), -footing.shares[k]);
        mobility += sheet->mobility[at[k]] * footing.shares[k] * footing.shares[k];
    }
    if (sheet->mobility[pair->point] == 0 && mobility < 0.1 / sheet->fabric.areas[at[0]]) return; // pin against pin
    // A point that slides in from the side is eased out, not shot out.
    double most = fmax(-vec3_dot(slip, normal), 0) + pair->gap * 0.01;
    depth = depth < most ? depth : most;
    Vec3 push = vec3_sub(vec3_scale(normal, depth), slip_held(slip, normal, friction * depth));
    push = vec3_scale(push, 1 / mobility);
    sheet->points[pair->point] = vec3_step(sheet->points[pair->point], push, sheet->mobility[pair->point]);
    for (int k = 0; k < 3; k++)
        sheet->points[at[k]] = vec3_step(sheet->points[at[k]], push, -sheet->mobility[at[k]] * footing.shares[k]);
}

void self_contacts_resolve(SelfContacts *contacts) {
    for (size_t run = 0; run < contacts->run_count; run++)
        for (size_t i = 0; i < contacts->runs[run].count; i++)
            resolve_pair(contacts->sheet, &contacts->runs[run].items[i], contacts->friction);
}
