#include "runtime/stage/figures.h"

#include "runtime/geometry/primitives.h"
#include "runtime/scene/draft.h"
#include "runtime/stage/knot_solids.h"
#include "runtime/stage/primitive_node.h"

#define SLACK 1e-5            // in lengths and right angles: the transforms of copies are floats
#define SLIGHT_ROUNDING 0.125 // of a box's shortest side, up to which it counts as sharp

enum { ELLIPSOID_CELLS = 8 };

// A subtree made again without `visible: false`.
typedef struct {
    Asset asset;
    Value shown;
} Unhidden;

static void destroy_unhidden(Vm *vm, Asset *asset) { value_release(vm, ((Unhidden *)asset)->shown); }

// Lasts as a solid does. On an error it is the node itself.
static const Node *unhidden(Pass *pass, const Node *node) {
    if (!(node->traits & TRAIT_HIDDEN) || pass->failed) return node;
    uint64_t digest = hash_pointer(Group_visible, node);
    Unhidden *known = assets_find(&pass->studio->assets, digest);
    if (known) return known->shown.node;
    Draft draft = {.kind = node->kind->id, .span = node->span};
    for (uint32_t i = 0; i < node->property_count; i++) {
        Property property = node->properties[i];
        if (property.id == Group_visible && property.value.type == TYPE_BOOL) continue;
        value_retain(property.value);
        array_push(&draft.properties, property);
    }
    for (uint32_t i = 0; i < node->child_count; i++)
        array_push(&draft.children, (Node *)unhidden(pass, node->children[i]));
    Value shown;
    if (!draft_finish(pass->vm, &draft, &shown)) {
        pass->failed = true;
        return node;
    }
    known = mem_alloc(1, sizeof *known);
    *known = (Unhidden){{.destroy = destroy_unhidden, .source = value_of((Object *)&node->object)}, shown};
    assets_add(&pass->studio->assets, digest, &known->asset);
    return shown.node;
}

// A transform as a scale, then a rigid move.
typedef struct {
    Affine place;
    Vec3 scale;     // positive: a mirror is left out
    bool is_square; // false if it shears or flattens, and then the rest means nothing
} Split;

static Split split(const Affine *m) {
    Vec3 scale = {vec3_length(m->x), vec3_length(m->y), vec3_length(m->z)};
    if (!isnormal(affine_determinant(m))) return (Split){0};
    Vec3 x = vec3_normalize(m->x), y = vec3_normalize(m->y), z = vec3_normalize(m->z);
    double shear = fabs(vec3_dot(x, y)) + fabs(vec3_dot(y, z)) + fabs(vec3_dot(z, x));
    x = vec3_normalize(vec3_cross(y, z));
    return (Split){{x, y, vec3_cross(x, y), m->origin}, scale, shear < SLACK};
}

static bool is_same(double a, double b) { return fabs(a - b) <= SLACK * fmax(a, b); }

static bool is_uniform(Vec3 scale) { return is_same(scale.x, scale.y) && is_same(scale.x, scale.z); }

static void add(Figures *figures, const Node *node, Figure figure) {
    array_push(&figures->list, figure);
    array_push(&figures->nodes, node);
}

// A copy of a mesh with a shear or a mirror worked into its points.
static Solid *reshaped(const Context *context, Solid *solid, Affine linear) {
    linear.origin = (Vec3){0, 0, 0};
    uint64_t digest = hash_bytes(hash_mix(solid->digest, KIND_Collider), &linear, sizeof linear);
    Solid *copy = solid_find(context, digest);
    if (copy) return copy;
    const Mesh *from = solid->shape.mesh;
    Mesh *mesh = mesh_create(from->point_count, from->triangle_count);
    for (size_t i = 0; i < from->point_count; i++)
        mesh->points[i] = to_float3(affine_point(&linear, to_vec3(from->points[i])));
    bool mirrors = affine_determinant(&linear) < 0;
    for (size_t i = 0; i < from->triangle_count; i++) {
        const uint32_t *corners = from->triangles[i].corners;
        mesh->triangles[i] = mirrors ? (Triangle){{corners[0], corners[2], corners[1]}} : from->triangles[i];
    }
    copy = solid_add(context, digest, (Shape){SHAPE_MESH, .mesh = mesh}, NULL);
    copy->asset.source = value_retain(solid->asset.source);
    return copy;
}

static void add_mesh(Figures *figures, const Context *context, const Node *node, Solid *solid, Affine transform) {
    if (!solid || !solid_triangles(solid) || affine_stretch(&transform) == 0) return;
    Split parts = split(&transform);
    if (!parts.is_square || affine_determinant(&transform) < 0) {
        solid = reshaped(context, solid, transform);
        parts = (Split){AFFINE_IDENTITY, {1, 1, 1}, true};
        parts.place.origin = transform.origin;
    }
    holds_add(&figures->holds, &solid->asset);
    add(figures, node, (Figure){FIGURE_MESH, parts.scale, solid->shape.mesh, solid->digest, parts.place});
}

static Solid *ball_mesh(const Context *context) {
    uint64_t digest = hash_mix(KIND_Collider, PRIMITIVE_SPHERE);
    Solid *solid = solid_find(context, digest);
    if (solid) return solid;
    Primitive ball = {PRIMITIVE_SPHERE, .measures = {1}, .cells = {ELLIPSOID_CELLS}, .is_even = true};
    return solid_add(context, digest, (Shape){SHAPE_MESH, .mesh = mesh_primitive(&ball)}, NULL);
}

// `transform` places a ball of radius 1.
static void add_ball(Figures *figures, const Context *context, const Node *node, Affine transform) {
    Split parts = split(&transform);
    if (parts.is_square && is_uniform(parts.scale))
        add(figures, node, (Figure){FIGURE_SPHERE, parts.scale, .place = parts.place});
    else
        add_mesh(figures, context, node, ball_mesh(context), transform);
}

static void add_cloud(Figures *figures, const Context *context, const Placed *placed) {
    const Curves *cloud = placed->solid->shape.curves;
    for (size_t i = 0; i < cloud->knot_count; i++) {
        double radius = cloud->knots[i].radius;
        Affine ball = affine_scaled(&placed->transform, (Vec3){radius, radius, radius});
        ball.origin = affine_point(&placed->transform, knot_centre(cloud->knots[i]));
        add_ball(figures, context, placed->node, ball);
    }
}

static void add_plane(Figures *figures, const Placed *placed) {
    const Affine *m = &placed->transform;
    if (!isnormal(affine_determinant(m))) return;
    Vec3 x = vec3_normalize(m->x), y = affine_normal(m, (Vec3){0, 1, 0});
    add(figures, placed->node, (Figure){FIGURE_PLANE, {1, 1, 1}, .place = {x, y, vec3_cross(x, y), m->origin}});
}

// False if the shape has no exact form, as after it has been bent.
static bool find_exact_form(const Context *context, const Placed *placed, Figure *figure) {
    const Node *node = placed->node;
    KindId kind = node->kind->id;
    if (kind != KIND_Box && kind != KIND_Cylinder && kind != KIND_Capsule) return false;
    Split parts = split(&context->transform);
    Vec3 size, scale = parts.scale;
    if (!parts.is_square || primitive_node_solid(context, node, &size) != placed->solid) return false;
    *figure = (Figure){.place = parts.place};
    if (kind == KIND_Box) {
        size = read_vec3(context, node, Box_size);
        figure->form = FIGURE_BOX;
        figure->size = vec3_scale(vec3_mul(size, scale), 0.5);
        double shortest = fmin(size.x, fmin(size.y, size.z));
        return shortest > 0 && read_number(context, node, Box_round) <= SLIGHT_ROUNDING * shortest;
    }
    bool is_capsule = kind == KIND_Capsule;
    double radius = read_number(context, node, is_capsule ? Capsule_radius : Cylinder_radius) * scale.x;
    double height = read_number(context, node, is_capsule ? Capsule_height : Cylinder_height) * scale.y;
    figure->form = is_capsule ? FIGURE_CAPSULE : FIGURE_CYLINDER;
    figure->size = (Vec3){radius, height / 2, radius};
    return radius > 0 && (is_capsule ? is_uniform(scale) : height > 0 && is_same(scale.x, scale.z));
}

typedef struct {
    Visitor visitor;
    Figures *figures;
} Lowering;

static void lower(Visitor *visitor, const Context *context, const Placed *placed) {
    Figures *figures = ((Lowering *)visitor)->figures;
    const Node *node = placed->node;
    Figure figure;
    switch (placed->solid->shape.type) {
    case SHAPE_SPHERE: add_ball(figures, context, node, placed->transform); break;
    case SHAPE_PLANE: add_plane(figures, placed); break;
    case SHAPE_CLOUD: add_cloud(figures, context, placed); break;
    case SHAPE_CURVES: add_mesh(figures, context, node, tubes_solid(context, placed, 0), placed->transform); break;
    case SHAPE_MESH:
        if (find_exact_form(context, placed, &figure))
            add(figures, node, figure);
        else
            add_mesh(figures, context, node, placed->solid, placed->transform);
    }
}

void figures_add(Figures *figures, const Context *context, const Node *node) {
    Lowering lowering = {{.filter = WALK_ALL, .shape = lower}, figures};
    const Node *shown = unhidden(context->pass, node);
    if (!context->pass->failed) walk_contents(context, shown, &lowering.visitor);
}

bool figures_move(const Context *context, const Node *node) {
    return unhidden(context->pass, node)->traits & TRAIT_MOTION;
}

void figures_free(Figures *figures) {
    array_free(&figures->list);
    array_free(&figures->nodes);
    holds_release(&figures->holds);
}
