#include "runtime/stage/primitive_node.h"

#include "lang/base/hash.h"
#include "runtime/geometry/primitives.h"
#include "runtime/stage/fineness.h"

enum { ON_X = 1, ON_Y = 2, ON_Z = 4, ON_XZ = ON_X | ON_Z, ON_ALL = ON_XZ | ON_Y };

// The axes along which each measure reaches. One that reaches along several is a radius.
static const int measure_axes[][MOST_MEASURES] = {
    [PRIMITIVE_SPHERE] = {ON_ALL},        [PRIMITIVE_DISC] = {ON_XZ},
    [PRIMITIVE_CYLINDER] = {ON_XZ, ON_Y}, [PRIMITIVE_CONE] = {ON_XZ, ON_Y},
    [PRIMITIVE_CAPSULE] = {ON_ALL, ON_Y}, [PRIMITIVE_TORUS] = {ON_XZ, ON_ALL},
    [PRIMITIVE_RECT] = {ON_X, 0, ON_Z},   [PRIMITIVE_BOX] = {ON_X, ON_Y, ON_Z, ON_ALL},
};

static bool is_radius(int axes) { return (axes & ON_XZ) == ON_XZ; }

// 1 along the axes, and 0 along the rest.
static Vec3 mask_of(int axes) { return (Vec3){!!(axes & ON_X), !!(axes & ON_Y), !!(axes & ON_Z)}; }

static Primitive read_box(const Context *context, const Node *node, PropertyId size_id, double round) {
    Vec3 size = read_vec3(context, node, size_id);
    round = fmin(round, fmin(size.x, fmin(size.y, size.z)) / 2);
    return (Primitive){PRIMITIVE_BOX, .measures = {size.x - 2 * round, size.y - 2 * round, size.z - 2 * round, round}};
}

static Primitive read_round(const Context *context, const Node *node, PrimitiveType type, PropertyId radius,
                            PropertyId other) {
    double second = other == PROPERTY_COUNT ? 0 : read_number(context, node, other);
    return (Primitive){type, .measures = {read_number(context, node, radius), second}};
}

static Primitive read_primitive(const Context *context, const Node *node) {
    switch (node->kind->id) {
    case KIND_Sphere: return read_round(context, node, PRIMITIVE_SPHERE, Sphere_radius, PROPERTY_COUNT);
    case KIND_Disc: return read_round(context, node, PRIMITIVE_DISC, Disc_radius, PROPERTY_COUNT);
    case KIND_Cylinder: return read_round(context, node, PRIMITIVE_CYLINDER, Cylinder_radius, Cylinder_height);
    case KIND_Cone: return read_round(context, node, PRIMITIVE_CONE, Cone_radius, Cone_height);
    case KIND_Capsule: return read_round(context, node, PRIMITIVE_CAPSULE, Capsule_radius, Capsule_height);
    case KIND_Torus: return read_round(context, node, PRIMITIVE_TORUS, Torus_radius, Torus_thickness);
    case KIND_Box: return read_box(context, node, Box_size, read_number(context, node, Box_round));
    case KIND_Smoke: return read_box(context, node, Smoke_size, 0);
    case KIND_Volume: return read_box(context, node, Volume_size, 0);
    default: {
        Vec3 size = read_vec3(context, node, Rect_size);
        return (Primitive){PRIMITIVE_RECT, .measures = {size.x, 0, size.y}};
    }
    }
}

// Whether all shapes like it are one shape, stretched.
static bool is_stretchable(const Primitive *primitive) {
    return primitive->type != PRIMITIVE_CAPSULE && primitive->type != PRIMITIVE_TORUS &&
           primitive->measures[BOX_ROUNDING] == 0;
}

static Vec3 extent_of(const Primitive *primitive) {
    Vec3 extent = {0, 0, 0};
    for (int i = 0; i < MOST_MEASURES; i++) {
        int axes = measure_axes[primitive->type][i];
        extent = vec3_step(extent, mask_of(axes), primitive->measures[i] * (is_radius(axes) ? 2 : 1));
    }
    return extent;
}

// Chooses the topology of `primitive` from `frame`, which is the same shape at the frame's time.
static void choose_cells(const Context *context, const Node *node, const Primitive *frame, Primitive *primitive) {
    bool is_sheet = frame->type == PRIMITIVE_RECT || frame->type == PRIMITIVE_DISC, is_sharp = is_stretchable(frame);
    Fineness fineness = {.is_steady = !(node->traits & TRAIT_OWN_RESHAPING)};
    primitive->is_even = context->is_pliant;
    if (primitive->is_even)
        fineness = fineness_of(context, node, extent_of(frame), is_sheet ? SHEET_CELLS : SOLID_CELLS);
    for (int i = 0; i < (is_sharp ? BOX_ROUNDING : MOST_MEASURES); i++) {
        int axes = measure_axes[frame->type][i];
        bool is_left_out = !is_sharp && !is_radius(axes) && fineness.is_steady && frame->measures[i] == 0;
        if (!axes || is_left_out) continue;
        primitive->cells[i] = 1;
        if (!primitive->is_even) continue;
        Vec3 density = vec3_mul(fineness.density, mask_of(axes));
        double cells = frame->measures[i] * fmax(density.x, fmax(density.y, density.z));
        primitive->cells[i] = fineness_round(&fineness, fmax(cells, is_radius(axes) ? LEAST_RADIUS_CELLS : 1));
    }
}

// Brings the measures to a standard size, and returns the scale that undoes that.
static Vec3 take_size(Primitive *primitive, bool stretches) {
    double *measures = primitive->measures;
    if (!stretches) {
        double largest = fmax(fmax(measures[0], measures[1]), fmax(measures[2], measures[3]));
        for (int i = 0; largest > 0 && i < MOST_MEASURES; i++) measures[i] = (float)(measures[i] / largest);
        return (Vec3){largest, largest, largest};
    }
    Vec3 size = {1, 1, 1};
    for (int i = 0; i < BOX_ROUNDING; i++) {
        int axes = measure_axes[primitive->type][i];
        double length = measures[i] + 2 * measures[BOX_ROUNDING]; // a box that is sharp at the frame's time stays so
        size = (Vec3){axes & ON_X ? length : size.x, axes & ON_Y ? length : size.y, axes & ON_Z ? length : size.z};
        measures[i] = axes != 0;
    }
    measures[BOX_ROUNDING] = 0;
    return size;
}

static Solid *exact_solid(const Context *context, ShapeType type) {
    uint64_t digest = hash_mix(KIND_Plane, type);
    Solid *solid = solid_find(context, digest);
    return solid ? solid : solid_add(context, digest, (Shape){.type = type}, NULL);
}

static Solid *mesh_solid(const Context *context, const Node *node, const Primitive *primitive) {
    uint64_t digest = hash_mix(hash_mix(KIND_Box, primitive->type), primitive->is_even);
    digest = hash_bytes(digest, primitive->measures, sizeof primitive->measures);
    digest = hash_bytes(digest, primitive->cells, sizeof primitive->cells);
    Solid *solid = solid_find(context, digest);
    if (solid) return solid;
    if (!pass_check_limit(context->pass, LIMIT_TRIANGLES, round(primitive_triangles(primitive)), node->span))
        return NULL;
    solid = solid_add(context, digest, (Shape){SHAPE_MESH, .mesh = mesh_primitive(primitive)}, NULL);
    solid->is_tessellated = primitive->is_even;
    return solid;
}

static Solid *plane_solid(const Context *context, const Node *node) {
    if (!context->is_pliant) return exact_solid(context, SHAPE_PLANE);
    pass_error(context->pass, node->span, "a `Plane` is endless, so it cannot be bent: use a large `Rect`");
    return NULL;
}

Solid *primitive_node_solid(const Context *context, const Node *node, Vec3 *size) {
    *size = (Vec3){1, 1, 1};
    if (node->kind->id == KIND_Plane) return plane_solid(context, node);
    if (node->kind->id == KIND_Sphere && !context->is_pliant) {
        *size = read_vec3(context, node, Sphere_radius);
        return exact_solid(context, SHAPE_SPHERE);
    }
    Primitive primitive = read_primitive(context, node), frame = primitive;
    if (context->time != context->frame_time) {
        Context at_frame = context_of_frame(context);
        frame = read_primitive(&at_frame, node);
    }
    choose_cells(context, node, &frame, &primitive);
    *size = take_size(&primitive, is_stretchable(&frame));
    return mesh_solid(context, node, &primitive);
}
