#include "runtime/geometry/surface.h"

#include "lang/base/memory.h"
#include "runtime/geometry/builder.h"

#include <float.h>

// Points are one if they are within this share of the outline's size, which a formula's rounding stays inside.
#define SEAM_TOLERANCE 1e-5

typedef struct {
    Mesh *mesh;
    size_t columns, rows;
} Sheet;

// One of the four sides of the grid.
typedef struct {
    ptrdiff_t first, stride, count;
} Side;

static size_t index_of(const Sheet *sheet, size_t column, size_t row) { return row * (sheet->columns + 1) + column; }

static Vec3 point_at(const Sheet *sheet, size_t column, size_t row) {
    return to_vec3(sheet->mesh->points[index_of(sheet, column, row)]);
}

static void lay_out_row(void *context, size_t row, int thread) {
    (void)thread;
    const Sheet *sheet = context;
    Mesh *mesh = sheet->mesh;
    uint32_t first = (uint32_t)index_of(sheet, 0, row), above = (uint32_t)index_of(sheet, 0, row + 1);
    for (size_t i = 0; i <= sheet->columns; i++)
        mesh->uvs[first + i] = (Float2){(float)i / (float)sheet->columns, (float)row / (float)sheet->rows};
    for (uint32_t i = 0; row < sheet->rows && i < sheet->columns; i++) {
        size_t triangle = 2 * (row * sheet->columns + i);
        quad_triangulate((uint32_t[]){first + i, above + i, above + i + 1, first + i + 1}, &mesh->triangles[triangle],
                         &mesh->inner_edges[triangle]);
    }
}

// The sum of the area vectors of the cells around a point.
static Vec3 area_around(const Sheet *sheet, size_t column, size_t row) {
    Vec3 sum = {0, 0, 0};
    for (size_t j = row - (row > 0); j <= row && j < sheet->rows; j++)
        for (size_t i = column - (column > 0); i <= column && i < sheet->columns; i++)
            sum = vec3_add(sum, vec3_cross(vec3_sub(point_at(sheet, i, j + 1), point_at(sheet, i + 1, j)),
                                           vec3_sub(point_at(sheet, i + 1, j + 1), point_at(sheet, i, j))));
    return sum;
}

static void shade_row(void *context, size_t row, int thread) {
    (void)thread;
    const Sheet *sheet = context;
    for (size_t i = 0; i <= sheet->columns; i++) {
        Vec3 normal = {0, 0, 0};
        if (i > 0 && i < sheet->columns && row > 0 && row < sheet->rows)
            normal = vec3_cross(vec3_sub(point_at(sheet, i, row + 1), point_at(sheet, i, row - 1)),
                                vec3_sub(point_at(sheet, i + 1, row), point_at(sheet, i - 1, row)));
        if (vec3_dot(normal, normal) == 0) normal = area_around(sheet, i, row);
        sheet->mesh->normals[index_of(sheet, i, row)] = to_float3(vec3_normalize(normal));
    }
}

static ptrdiff_t side_at(Side side, ptrdiff_t i) { return side.first + i * side.stride; }
static Side side_reversed(Side side) { return (Side){side_at(side, side.count - 1), -side.stride, side.count}; }
static Side side_collapsed(Side side) { return (Side){side.first, 0, side.count}; }

static double seam_tolerance(const Mesh *mesh, const Side sides[4]) {
    Bounds box = BOUNDS_EMPTY;
    for (int i = 0; i < 4; i++)
        for (ptrdiff_t j = 0; j < sides[i].count; j++)
            bounds_include(&box, to_vec3(mesh->points[side_at(sides[i], j)]));
    return SEAM_TOLERANCE * vec3_length(vec3_sub(box.max, box.min)) + 2 * FLT_EPSILON * vec3_length(box.max);
}

// Moves `side` onto `target`, if it is all but there.
static bool snap_side(Mesh *mesh, Side side, Side target, double tolerance) {
    for (ptrdiff_t i = 0; i < side.count; i++)
        if (float3_length(float3_sub(mesh->points[side_at(side, i)], mesh->points[side_at(target, i)])) > tolerance)
            return false;
    for (ptrdiff_t i = 0; i < side.count; i++) mesh->points[side_at(side, i)] = mesh->points[side_at(target, i)];
    return true;
}

static void join_pole(Mesh *mesh, Side side, double tolerance) {
    if (!snap_side(mesh, side, side_collapsed(side), tolerance) || !mesh->normals) return;
    Vec3 sum = {0, 0, 0};
    for (ptrdiff_t i = 0; i < side.count; i++) {
        double cells = i == 0 || i == side.count - 1 ? 1 : 2;
        sum = vec3_step(sum, to_vec3(mesh->normals[side_at(side, i)]), cells);
    }
    for (ptrdiff_t i = 0; i < side.count; i++) mesh->normals[side_at(side, i)] = to_float3(vec3_normalize(sum));
}

static void join_seam(Mesh *mesh, Side side, Side target, double tolerance) {
    if (!snap_side(mesh, side, target, tolerance)) {
        target = side_reversed(target);
        if (!snap_side(mesh, side, target, tolerance)) return;
    }
    for (ptrdiff_t i = 0; mesh->normals && i < side.count; i++) {
        Float3 *a = &mesh->normals[side_at(side, i)], *b = &mesh->normals[side_at(target, i)];
        // They disagree at a knife's edge, and where a one-sided surface meets its own back.
        if (float3_dot(*a, *b) > 0) *a = *b = float3_normalize(float3_add(*a, *b));
    }
}

static void join_sides(const Sheet *sheet) {
    ptrdiff_t width = (ptrdiff_t)sheet->columns + 1, height = (ptrdiff_t)sheet->rows + 1;
    const Side sides[4] = {
        {0, width, height}, {width - 1, width, height}, {0, 1, width}, {width * (height - 1), 1, width}};
    double tolerance = seam_tolerance(sheet->mesh, sides);
    for (int i = 0; i < 4; i++) join_pole(sheet->mesh, sides[i], tolerance);
    join_seam(sheet->mesh, sides[1], sides[0], tolerance);
    join_seam(sheet->mesh, sides[3], sides[2], tolerance);
}

Mesh *mesh_surface(Pool *pool, const Surface *surface, Float2 *bad_uv) {
    Sheet sheet = {.columns = surface->columns, .rows = surface->rows};
    Mesh *mesh = sheet.mesh = mesh_create((sheet.columns + 1) * (sheet.rows + 1), 2 * sheet.columns * sheet.rows);
    mesh->uvs = mem_alloc(mesh->point_count, sizeof *mesh->uvs);
    mesh->inner_edges = mem_alloc(mesh->triangle_count, sizeof *mesh->inner_edges);
    pool_run(pool, sheet.rows + 1, lay_out_row, &sheet);
    size_t bad = field_run3(pool, surface->point, &(FieldPoints){mesh->point_count, .uvs = mesh->uvs}, mesh->points);
    if (bad < mesh->point_count) {
        *bad_uv = mesh->uvs[bad];
        mesh_destroy(mesh);
        return NULL;
    }
    if (surface->is_smooth) {
        mesh->normals = mem_alloc(mesh->point_count, sizeof *mesh->normals);
        pool_run(pool, sheet.rows + 1, shade_row, &sheet);
    }
    join_sides(&sheet);
    return mesh;
}
