#include "runtime/geometry/primitives.h"

#include "lang/base/memory.h"

enum { CYLINDER_SIDES = 128 };

// A unit square as seen from outside.
typedef struct {
    Float3 center, right, up;
} Square;

static Mesh *mesh_of_squares(const Square *squares, size_t count) {
    enum { MOST = 6 };
    static const Float2 square_uvs[4] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}};
    Float3 points[4 * MOST];
    Float2 uvs[4 * MOST];
    uint32_t sizes[MOST], corners[4 * MOST];
    for (uint32_t i = 0; i < 4 * count; i++) {
        const Square *square = &squares[i / 4];
        uvs[i] = square_uvs[i % 4];
        points[i] =
            float3_step(float3_step(square->center, square->right, uvs[i].x - 0.5f), square->up, uvs[i].y - 0.5f);
        corners[i] = i;
        sizes[i / 4] = 4;
    }
    Mesh *mesh = mesh_from_faces(points, 4 * count, (Faces){sizes, corners, count});
    mesh->uvs = mem_copy(uvs, 4 * count, sizeof *uvs);
    return mesh;
}

Mesh *mesh_box(void) {
    static const Square sides[] = {
        {{0, 0, 0.5f}, {1, 0, 0}, {0, 1, 0}},  {{0, 0, -0.5f}, {-1, 0, 0}, {0, 1, 0}},
        {{0.5f, 0, 0}, {0, 0, -1}, {0, 1, 0}}, {{-0.5f, 0, 0}, {0, 0, 1}, {0, 1, 0}},
        {{0, 0.5f, 0}, {1, 0, 0}, {0, 0, -1}}, {{0, -0.5f, 0}, {1, 0, 0}, {0, 0, 1}},
    };
    return mesh_of_squares(sides, COUNT_OF(sides));
}

Mesh *mesh_rect(void) { return mesh_of_squares(&(Square){{0, 0, 0}, {1, 0, 0}, {0, 0, -1}}, 1); }

// Anticlockwise from above, starting at the back, so that the seam of a texture faces away from +Z.
static Float3 rim_direction(uint32_t step) {
    double angle = 2 * PI * (step % CYLINDER_SIDES) / CYLINDER_SIDES;
    return (Float3){(float)-sin(angle), 0, (float)-cos(angle)};
}

Mesh *mesh_cylinder(void) {
    // Four rings of points: the wall's bottom and top, then each cap's. A ring ends with a copy of its first point.
    enum { RING = CYLINDER_SIDES + 1, POINTS = 4 * RING, FACES = CYLINDER_SIDES + 2 };
    Float3 points[POINTS], normals[POINTS];
    Float2 uvs[POINTS];
    for (uint32_t i = 0; i < POINTS; i++) {
        uint32_t ring = i / RING, step = i % RING;
        float up = ring % 2 ? 1 : -1;
        bool on_wall = ring < 2;
        Float3 out = rim_direction(step);
        points[i] = (Float3){out.x, up / 2, out.z};
        normals[i] = on_wall ? out : (Float3){0, up, 0};
        uvs[i] = on_wall ? (Float2){(float)step / CYLINDER_SIDES, (1 + up) / 2}
                         : (Float2){(1 + out.x) / 2, (1 - up * out.z) / 2};
    }

    uint32_t sizes[FACES], corners[6 * CYLINDER_SIDES], *next = corners;
    for (uint32_t i = 0; i < FACES; i++) sizes[i] = i < CYLINDER_SIDES ? 4 : CYLINDER_SIDES;
    for (uint32_t i = 0; i < CYLINDER_SIDES; i++) {
        *next++ = i;
        *next++ = i + 1;
        *next++ = RING + i + 1;
        *next++ = RING + i;
    }
    for (uint32_t i = 0; i < CYLINDER_SIDES; i++) *next++ = 2 * RING + CYLINDER_SIDES - i;
    for (uint32_t i = 0; i < CYLINDER_SIDES; i++) *next++ = 3 * RING + i;

    Mesh *mesh = mesh_from_faces(points, POINTS, (Faces){sizes, corners, FACES});
    mesh->normals = mem_copy(normals, POINTS, sizeof *normals);
    mesh->uvs = mem_copy(uvs, POINTS, sizeof *uvs);
    return mesh;
}
