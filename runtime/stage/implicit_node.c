#include "runtime/stage/implicit_node.h"

#include "lang/base/hash.h"
#include "runtime/geometry/isosurface.h"
#include "runtime/stage/timed_shader.h"

#include <limits.h>

static const double FEWEST_CELLS = 8;   // across a thin box, so that there is room for a profile
static const double LEAST_SIDE = 1e-20; // of a box that floats can cut into cells

// What the solid depends on at one time, besides the formula and the resolution.
typedef struct {
    Vec3 size;
    double time; // 0 if the formula does not read it
} Moment;

static Moment moment_of(const Context *context, const Node *node) {
    bool varies = value_inputs(node_value(node, Implicit_distance)) & READS(TIME);
    Moment moment = {read_vec3(context, node, Implicit_size), varies ? context->time : 0};
    if (vec3_length(moment.size) > TRACE_REACH)
        pass_error(context->pass, node_span(node, Implicit_size), "`size` is too large: the limit is %g", TRACE_REACH);
    return moment;
}

static bool is_flat(Moment moment) { return fmin(moment.size.x, fmin(moment.size.y, moment.size.z)) < LEAST_SIDE; }

static Probe probe_of(const Pass *pass, const TimedShader *shader, Moment moment) {
    return (Probe){
        .pool = pass->studio->pool, .shader = shader->shader, .half = to_float3(vec3_scale(moment.size, 0.5))};
}

// As near to cubes as whole numbers of them allow. False if there are too many.
static bool choose_cells(Pass *pass, const Node *node, Vec3 size, int cells[3]) {
    const double sides[3] = {size.x, size.y, size.z};
    double resolution = node_value(node, Implicit_resolution).number, longest = fmax(size.x, fmax(size.y, size.z));
    double total = 1;
    for (int axis = 0; axis < 3; axis++) {
        double count = fmax(round(resolution * (sides[axis] / longest)), fmin(resolution, FEWEST_CELLS));
        cells[axis] = (int)fmin(count, INT_MAX);
        total *= count;
    }
    return pass_check_limit(pass, LIMIT_VOXELS, total, node_span(node, Implicit_resolution));
}

// NULL on an error.
static Mesh *build(Pass *pass, const Node *node, Moment moment) {
    int cells[3];
    if (!choose_cells(pass, node, moment.size, cells)) return NULL;
    TimedShader shader = timed_shader_create(pass, node_value(node, Implicit_distance), 1, moment.time);
    Probe probe = probe_of(pass, &shader, moment);
    double triangles;
    Mesh *mesh = isosurface_create(&probe, cells, pass->vm->host.limits->most[LIMIT_TRIANGLES], &triangles);
    timed_shader_destroy(pass, &shader);
    if (probe.saw_nan)
        pass_error(pass, node_span(node, Implicit_distance), "`distance` is NaN where @pos is (%.4g, %.4g, %.4g)",
                   probe.nan_place.x, probe.nan_place.y, probe.nan_place.z);
    pass_check_limit(pass, LIMIT_TRIANGLES, triangles, node_span(node, Implicit_resolution));
    return mesh;
}

// NULL if the formula is NaN on the way.
static Mesh *follow(const Pass *pass, const Node *node, const Mesh *mesh, Moment from, Moment to) {
    Value distance = node_value(node, Implicit_distance);
    TimedShader shaders[2] = {timed_shader_create(pass, distance, 1, from.time),
                              timed_shader_create(pass, distance, 1, to.time)};
    Probe probes[2] = {probe_of(pass, &shaders[0], from), probe_of(pass, &shaders[1], to)};
    Mesh *moved = isosurface_follow(mesh, &probes[0], &probes[1]);
    timed_shader_destroy(pass, &shaders[0]);
    timed_shader_destroy(pass, &shaders[1]);
    if (!probes[0].saw_nan && !probes[1].saw_nan) return moved;
    mesh_destroy(moved);
    return NULL;
}

static Solid *frame_solid(const Context *context, const Node *node, Moment moment) {
    if (context->pass->failed || is_flat(moment)) return NULL;
    Scalar distance;
    value_scalars(context->pass->vm, node_value(node, Implicit_distance), &distance);
    uint64_t digest = hash_mix(KIND_Implicit, scalar(node_value(node, Implicit_resolution).number).bits);
    digest = hash_bytes(hash_mix(digest, distance.bits), &moment, sizeof moment);
    Solid *solid = solid_find(context, digest);
    if (solid) return solid;
    Mesh *mesh = build(context->pass, node, moment);
    return mesh ? solid_add(context, digest, (Shape){SHAPE_MESH, .mesh = mesh}, node) : NULL;
}

Solid *implicit_node_solid(const Context *context, const Node *node) {
    Context frame = context_of_frame(context);
    Moment own = moment_of(&frame, node), now = moment_of(context, node);
    Solid *still = frame_solid(&frame, node, own);
    if (!still || is_flat(now) || (now.time == own.time && vec3_length(vec3_sub(now.size, own.size)) == 0))
        return still;

    uint64_t digest = hash_bytes(still->digest, &now, sizeof now);
    Solid *solid = solid_find(context, digest);
    if (solid) return solid;
    Mesh *moved = follow(context->pass, node, still->shape.mesh, own, now);
    return moved ? solid_add(context, digest, (Shape){SHAPE_MESH, .mesh = moved}, node) : still;
}
