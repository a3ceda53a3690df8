#include "runtime/geometry/box.h"

#include "runtime/geometry/builder.h"

enum { X, Y, Z, TOP = 4, FACE_COUNT = 6, ROUND_STEPS = 8 };

// Cells are skewed where three faces meet on a rounded corner, which makes their diagonals this much longer.
#define CORNER_SKEW 1.2

typedef struct {
    int axis, sign;
} Direction;

// As seen from outside.
typedef struct {
    Direction out, right, up;
} Face;

static const Face faces[FACE_COUNT] = {
    {{Z, 1}, {X, 1}, {Y, 1}},  {{Z, -1}, {X, -1}, {Y, 1}}, {{X, 1}, {Z, -1}, {Y, 1}},
    {{X, -1}, {Z, 1}, {Y, 1}}, {{Y, 1}, {X, 1}, {Z, -1}},  {{Y, -1}, {X, 1}, {Z, 1}},
};

// A grid line across one axis. Faces take their points from the same lines, so they meet exactly.
typedef struct {
    double core; // on the box that is left without the rounding
    double lean; // the normal's part along the axis, from -1 to 1, before normalising
} Line;

// On each side of a face, which has half of every rounded edge.
static double round_steps(const Primitive *box) {
    double cells = box->cells[BOX_ROUNDING];
    return box->is_even || cells == 0 ? ceil(cells * (PI / 4) * CORNER_SKEW) : ROUND_STEPS;
}

static double flat_steps(const Primitive *box, int axis) {
    return box->is_even ? box->cells[axis] : box->cells[axis] > 0;
}

static double steps_along(const Primitive *box, int axis) { return flat_steps(box, axis) + 2 * round_steps(box); }

static bool has_face(const Primitive *box, int face) { return box->type == PRIMITIVE_BOX || face == TOP; }

double box_triangles(const Primitive *primitive) {
    double total = 0;
    for (int i = 0; i < FACE_COUNT; i++)
        if (has_face(primitive, i))
            total += 2 * steps_along(primitive, faces[i].right.axis) * steps_along(primitive, faces[i].up.axis);
    return total;
}

// Line `index`, counting the way that the direction points.
static Line line_at(const Primitive *box, Direction direction, double index) {
    double flat = flat_steps(box, direction.axis), round = round_steps(box), half = box->measures[direction.axis] / 2;
    double offset = direction.sign * (index - flat / 2 - round), beyond = fabs(offset) - flat / 2;
    if (beyond <= 0) return (Line){flat > 0 ? half * (2 * offset / flat) : 0, 0};
    return (Line){copysign(half, offset), copysign(beyond == round ? 1 : tan(PI / 4 * beyond / round), offset)};
}

// From 0 to 1 across a face, by distance over the surface.
static double texture_coordinate(const Primitive *box, Direction direction, Line line) {
    double radius = box->measures[BOX_ROUNDING], length = box->measures[direction.axis] + radius * (PI / 2);
    return length > 0 ? 0.5 + direction.sign * (line.core + radius * atan(line.lean)) / length : 0.5;
}

static void add_point(MeshBuilder *builder, const Primitive *box, const Face *face, uint32_t column, uint32_t row) {
    Line lines[3] = {{0}};
    lines[face->out.axis] = (Line){face->out.sign * box->measures[face->out.axis] / 2, face->out.sign};
    lines[face->right.axis] = line_at(box, face->right, column);
    lines[face->up.axis] = line_at(box, face->up, row);
    Vec3 core = {lines[X].core, lines[Y].core, lines[Z].core};
    Vec3 normal = vec3_normalize((Vec3){lines[X].lean, lines[Y].lean, lines[Z].lean});
    builder_point(builder, vec3_step(core, normal, box->measures[BOX_ROUNDING]), normal,
                  texture_coordinate(box, face->right, lines[face->right.axis]),
                  texture_coordinate(box, face->up, lines[face->up.axis]));
}

static void add_face(MeshBuilder *builder, const Primitive *box, const Face *face) {
    uint32_t columns = (uint32_t)steps_along(box, face->right.axis), rows = (uint32_t)steps_along(box, face->up.axis);
    for (uint32_t row = 0; row <= rows; row++) {
        uint32_t first = builder_next(builder);
        for (uint32_t column = 0; column <= columns; column++) add_point(builder, box, face, column, row);
        if (row > 0) builder_strip(builder, first - columns - 1, first, columns);
    }
}

Mesh *box_mesh(const Primitive *primitive) {
    MeshBuilder builder = {0};
    for (int i = 0; i < FACE_COUNT; i++)
        if (has_face(primitive, i)) add_face(&builder, primitive, &faces[i]);
    Mesh *mesh = builder_finish(&builder);
    if (primitive->is_even || round_steps(primitive) > 0) return mesh;
    free(mesh->normals);
    mesh->normals = NULL;
    return mesh;
}
