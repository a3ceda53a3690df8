#include "runtime/stage/cloth_node.h"

#include "lang/base/hash.h"
#include "runtime/geometry/deformation.h"
#include "runtime/physics/cloth.h"
#include "runtime/signal/reentry.h"
#include "runtime/stage/capture.h"
#include "runtime/stage/deformer.h"
#include "runtime/stage/digest.h"
#include "runtime/stage/environs.h"
#include "runtime/stage/timed_shader.h"

#include <string.h>

#define RECORDS_A_SECOND 120.0 // at least, if there are as many steps; it is drawn straight between them

// A Cloth's simulation. The arrays are by the points of `mesh`.
enum { MOST_CLOTH_TRIANGLES = 1000000 }; // each takes many times the memory of one that is only drawn

typedef struct {
    Lab *lab;
    const Member *member;
    Mesh *mesh; // at the start, in the Physics' space
    Vec3 size;  // as in Placed
    Cloth *cloth;
    Environs *environs;
    History *history;
    size_t stride;
    bool *is_pinned;
    bool has_read_pins, has_pins, pins_move;
    Float3 *targets;
} Drape;

// Notes the first shape of a walk, and how many there are.
typedef struct {
    Visitor visitor;
    Captive first;
    size_t count;
} Finder;

static void note_shape(Visitor *visitor, const Context *context, const Placed *placed) {
    Finder *finder = (Finder *)visitor;
    if (finder->count++) return;
    finder->first = (Captive){*placed, *context};
    finder->first.context.paint = *placed->paint;
    finder->first.placed.paint = NULL;
}

static Finder find_shape(const Context *context, const Node *node) {
    Finder finder = {.visitor = {.filter = WALK_ALL, .shape = note_shape}};
    if (node_is_deformer(node))
        walk_deformed(context, node, &finder.visitor);
    else
        walk_undeformed(context, node, &finder.visitor);
    return finder;
}

// The shape as the script animates it, tessellated, in the Physics' space. False with an error in the pass.
static bool lower_pattern(const Context *root, const Member *member, Captive *pattern) {
    const Node *node = member->node;
    Context context = *root;
    context.is_pliant = true;
    context = lab_parent(&context, member);
    if (!lab_enter(&context, node)) return false;
    Finder finder = find_shape(&context, node);
    *pattern = finder.first;
    if (finder.count != 1) {
        pass_error(root->pass, node->span, "`Cloth` needs one shape, but has %zu", finder.count);
        return false;
    }
    if (root->pass->failed || !captive_refine(pattern)) return false;
    return pattern->placed.solid->shape.mesh ||
           pass_error(root->pass, pattern->placed.node->span, "`%s` has no mesh to make a `Cloth` of",
                      pattern->placed.node->kind->name);
}

// A copy that borrows nothing, and has normals.
static Mesh *smooth_copy(const Mesh *mesh) {
    size_t points = mesh->point_count, triangles = mesh->triangle_count;
    Mesh *copy = mesh_create(points, triangles);
    memcpy(copy->points, mesh->points, points * sizeof(Float3));
    memcpy(copy->triangles, mesh->triangles, triangles * sizeof(Triangle));
    copy->normals = mem_copy_if_any(mesh->normals, points, sizeof(Float3));
    copy->uvs = mem_copy_if_any(mesh->uvs, points, sizeof(Float2));
    copy->colors = mem_copy_if_any(mesh->colors, points, sizeof(Float3));
    copy->rest = mem_copy_if_any(mesh->rest, points, sizeof(Float3));
    copy->inner_edges = mem_copy_if_any(mesh->inner_edges, triangles, 1);
    copy->to_own = mem_copy_if_any(mesh->to_own, 1, sizeof(Affine));
    if (!copy->normals) mesh_smooth(copy);
    return copy;
}

static bool cut_mesh(Drape *drape, const Context *root) {
    Captive pattern;
    if (!lower_pattern(root, drape->member, &pattern)) return false;
    Pool *pool = drape->lab->studio->pool;
    Solid *solid = pattern.placed.solid;
    if (solid->shape.mesh->triangle_count > MOST_CLOTH_TRIANGLES)
        return pass_error(root->pass, pattern.placed.node->span,
                          "too many triangles in a `Cloth`: %zu, and the limit is %d",
                          solid->shape.mesh->triangle_count, MOST_CLOTH_TRIANGLES);
    Mesh *placed = mesh_deform(pool, solid->shape.mesh, solid_seams(solid, pool),
                               &(Deformation){.placement = pattern.placed.transform})
                       .mesh;
    drape->mesh = smooth_copy(placed);
    drape->size = pattern.placed.size;
    mesh_destroy(placed);
    bool is_finite = true;
    for (size_t i = 0; i < drape->mesh->point_count; i++) is_finite &= float3_is_finite(drape->mesh->points[i]);
    drape->cloth = is_finite ? cloth_create(drape->mesh) : NULL;
    return drape->cloth || pass_error(root->pass, pattern.placed.node->span, "the shape of a `Cloth` %s",
                                      is_finite ? "has no area" : "is too large");
}

static void fill_pin_inputs(const void *context, size_t first, size_t count, FieldBatch *batch) {
    const Drape *drape = context;
    const Mesh *mesh = drape->mesh;
    for (size_t i = 0; i < count; i++) {
        Float3 pos = float3_mul(mesh->rest[first + i], to_float3(drape->size));
        Vec3 facing = to_vec3(mesh->normals[first + i]);
        Float2 uv = mesh->uvs ? mesh->uvs[first + i]
                              : projected_uv(mesh->to_own ? affine_normal(mesh->to_own, facing) : facing, pos);
        field_set(batch, INPUT_POS, i, pos);
        field_set(batch, INPUT_UV, i, (Float3){uv.x, uv.y, 0});
    }
}

static void read_pins(Drape *drape, const Context *context) {
    Value pin = node_value(drape->member->node, Cloth_pin);
    if (drape->has_read_pins && !value_is_animated(pin)) return;
    FieldPoints points = {drape->mesh->point_count, .fill = fill_pin_inputs, .context = drape};
    float *truths = mem_alloc(points.count, sizeof *truths);
    TimedShader timed = timed_shader_create(context->pass, pin, 1, context->time);
    field_run(drape->lab->studio->pool, timed.shader, &points, 1, truths);
    timed_shader_destroy(context->pass, &timed);
    drape->has_read_pins = true;
    drape->has_pins = false;
    for (size_t i = 0; i < points.count; i++) drape->has_pins |= drape->is_pinned[i] = truths[i] > 0;
    free(truths);
}

static bool read_settings(Drape *drape, double time, ClothSettings *settings) {
    const Node *node = drape->member->node;
    Pass pass;
    Context root = lab_begin(drape->lab, &pass, time), context = lab_parent(&root, drape->member);
    *settings = (ClothSettings){.stretch = read_number(&context, node, Cloth_stretch),
                                .bend = read_number(&context, node, Cloth_bend),
                                .density = read_number(&context, node, Cloth_density),
                                .drag = read_number(&context, node, Cloth_drag),
                                .thickness = read_number(&context, node, Cloth_thickness),
                                .friction = read_number(&context, node, Cloth_friction),
                                .self_collide = read_number(&context, node, Cloth_self_collide) != 0};
    read_pins(drape, &context);
    return pass_end(&pass, node->span);
}

// The shape is a sample of the start, so that it has the same points at any time.
static bool read_targets(Drape *drape, double time) {
    const Node *node = drape->member->node;
    Pass pass;
    Context root = lab_begin(drape->lab, &pass, drape->lab->start);
    pass.is_sample = true;
    root.time = pass.time = time;
    Captive pattern;
    const Mesh *mesh = lower_pattern(&root, drape->member, &pattern) ? pattern.placed.solid->shape.mesh : NULL;
    bool is_same = mesh && mesh->point_count == drape->mesh->point_count;
    for (size_t i = 0; is_same && i < mesh->point_count; i++)
        drape->targets[i] = to_float3(affine_point(&pattern.placed.transform, to_vec3(mesh->points[i])));
    return (pass_end(&pass, node->span) && is_same) ||
           lab_error(drape->lab, time, node_span(node, Cloth_pin),
                     "the pins cannot follow the shape, whose mesh changes");
}

static bool begin(void *self) {
    Drape *drape = self;
    cloth_destroy(drape->cloth);
    drape->cloth = cloth_create(drape->mesh);
    return true;
}

static bool advance(void *self, size_t step) {
    Drape *drape = self;
    Lab *lab = drape->lab;
    double end = lab_time(lab, step + 1);
    ClothSettings settings;
    if (!read_settings(drape, (lab_time(lab, step) + end) / 2, &settings)) return false;
    if (drape->has_pins && drape->pins_move && !read_targets(drape, end)) return false;
    const Surroundings *surroundings = environs_at(drape->environs, step);
    if (!surroundings) return false;
    ClothOutcome outcome = cloth_step(drape->cloth, &settings, surroundings, drape->is_pinned, drape->targets);
    if (graph_failed(lab->vm->graph)) return false;
    if (outcome == CLOTH_BAD_WIND)
        return lab_error(lab, end, node_span(lab->node, Physics_wind), "`wind` is NaN or infinite on a `Cloth`");
    return outcome == CLOTH_STEPPED ||
           lab_error(lab, end, drape->member->node->span, "this `Cloth` blew up: it is pulled or pushed too hard");
}

static void record(void *self, Bytes *out) {
    const Drape *drape = self;
    Float3 *points = mem_alloc(drape->mesh->point_count, sizeof *points);
    cloth_points(drape->cloth, points);
    bytes_append(out, points, drape->mesh->point_count * sizeof *points);
    free(points);
}

static void save(void *self, Bytes *out) { cloth_save(((const Drape *)self)->cloth, out); }

static bool restore(void *self, const unsigned char *bytes, size_t length, size_t step) {
    (void)step;
    return cloth_restore(((Drape *)self)->cloth, bytes, length);
}

static void destroy_drape(Vm *vm, void *state) {
    (void)vm;
    Drape *drape = state;
    history_destroy(drape->history);
    environs_destroy(drape->environs);
    cloth_destroy(drape->cloth);
    mesh_destroy(drape->mesh);
    free(drape->is_pinned);
    free(drape->targets);
    free(drape);
}

static bool has_moving_shape(const Member *member) {
    const Node *node = member->node;
    bool moves = member->is_carried;
    for (PropertyId id = 0; id < (PropertyId)COMMON_COUNT; id++)
        moves |= !property_specs[id].only_shades && value_is_animated(node_value(node, id));
    for (uint32_t i = 0; i < node->child_count; i++) moves |= (node->children[i]->traits & TRAIT_MOTION) != 0;
    return moves;
}

// NULL with an error.
static Drape *drape_of(Lab *lab, Member *member) {
    static const SimulationClass class = {begin, advance, record, save, restore};
    if (member->slot.state) return member->slot.state;
    Drape *drape = mem_copy(&(Drape){lab, member, .pins_move = has_moving_shape(member)}, 1, sizeof *drape);
    Pass pass;
    Context root = lab_begin(lab, &pass, lab->start);
    bool ok = cut_mesh(drape, &root);
    if (!pass_end(&pass, member->node->span) || !ok) {
        destroy_drape(lab->vm, drape);
        return NULL;
    }
    drape->is_pinned = mem_zeroed(drape->mesh->point_count, sizeof(bool));
    drape->targets = mem_copy(drape->mesh->points, drape->mesh->point_count, sizeof(Float3));
    drape->environs = environs_create(lab, true);
    drape->stride = (size_t)fmax(lab->rate / RECORDS_A_SECOND, 1);
    Simulation simulation = {&class, drape, hash_mix(node_digest(lab->vm, lab->node), member->index), drape->stride,
                             drape->stride * (size_t)RECORDS_A_SECOND};
    drape->history = history_create(lab->studio->cache, &simulation, lab->studio->watcher);
    member->slot = (LabSlot){drape, destroy_drape};
    return drape;
}

// With a spare point at the end, as a Mesh has. NULL if the simulation has failed.
static Float3 *points_after(const Drape *drape, double steps) {
    double position = steps / (double)drape->stride, share = position - floor(position);
    const Bytes *before = history_record(drape->history, (size_t)position);
    const Bytes *after = before && share > 0 ? history_record(drape->history, (size_t)position + 1) : before;
    if (!after) return NULL;
    const Float3 *from = (const void *)before->items, *to = (const void *)after->items;
    Float3 *points = mem_zeroed(drape->mesh->point_count + 1, sizeof *points);
    for (size_t i = 0; i < drape->mesh->point_count; i++) points[i] = float3_lerp(from[i], to[i], (float)share);
    return points;
}

static Solid *draped_solid(const Context *context, const Drape *drape, double steps) {
    const Node *physics = drape->lab->node;
    uint64_t rest_digest = hash_mix(hash_pointer(KIND_Cloth, physics), drape->member->index);
    uint64_t digest = hash_bytes(rest_digest, &steps, sizeof steps);
    Solid *solid = solid_find(context, digest);
    Float3 *points = solid ? NULL : points_after(drape, steps);
    if (!points) return solid;
    Solid *rest = solid_find(context, rest_digest);
    if (!rest) rest = solid_add(context, rest_digest, (Shape){SHAPE_MESH, .mesh = smooth_copy(drape->mesh)}, physics);
    Pool *pool = context->pass->studio->pool;
    Mesh *mesh = mem_copy(rest->shape.mesh, 1, sizeof *mesh);
    mesh->lender = rest->shape.mesh;
    mesh->points = points;
    mesh->to_own = mem_copy_if_any(mesh->to_own, 1, sizeof(Affine));
    mesh->normals = mem_alloc(mesh->point_count, sizeof *mesh->normals);
    seams_normals(solid_seams(rest, pool), pool, points, false, mesh->normals);
    solid = solid_add(context, digest, (Shape){SHAPE_MESH, .mesh = mesh}, physics);
    solid_borrow(solid, rest);
    solid->is_tessellated = true;
    return solid;
}

void walk_cloth(const Context *context, const Node *node, Visitor *visitor) {
    Meeting meeting;
    if (!lab_meet(context, node, &meeting)) return;
    const Drape *drape = drape_of(meeting.lab, meeting.member);
    Solid *solid = drape ? draped_solid(context, drape, lab_steps(meeting.lab, meeting.time)) : NULL;
    if (!solid) {
        lab_fail(context->pass);
        return;
    }
    // The shape is walked for its paint, and for whether it is shown.
    Finder finder = find_shape(context, node);
    if (!finder.count || context->pass->failed) return;
    Context *own = &finder.first.context;
    own->moves |= context->moves;
    visitor->shape(visitor, own, &(Placed){solid, meeting.out, drape->size, &own->paint, finder.first.placed.node, 0});
}
