#include "runtime/stage/swept_nodes.h"

#include "lang/base/hash.h"
#include "runtime/geometry/lathe.h"
#include "runtime/geometry/outline.h"
#include "runtime/geometry/tube.h"
#include "runtime/stage/fineness.h"
#include "runtime/vm/collections.h"

// Of a list by its address, and by the times that its points and its topology are read at if it changes.
static uint64_t digest_list(uint64_t digest, const Context *context, const Node *node, PropertyId id) {
    Value list = node_value(node, id);
    digest = hash_pointer(digest, list.type == TYPE_LIST ? list.list : NULL);
    if (!(node->traits & TRAIT_OWN_RESHAPING) || !value_is_animated(list)) return digest;
    return hash_mix(hash_mix(digest, scalar(context->time).bits), scalar(context->frame_time).bits);
}

static size_t count_of(const Node *node, PropertyId id) { return list_count(node_value(node, id).list); }

static Vec3 read_point(const Context *context, const Node *node, PropertyId id, const List *list, size_t index) {
    Vec3 point = read_item(context, node, id, list_get(list, index));
    if (vec3_length(point) <= TRACE_REACH) return point;
    pass_error(context->pass, node_span(node, id), "a point in `%s` is too far away: the limit is %g",
               property_specs[id].name, TRACE_REACH);
    return (Vec3){0, 0, 0};
}

static Vec3 *read_points(const Context *context, const Node *node, PropertyId id) {
    Vec3 *points = mem_alloc(count_of(node, id), sizeof *points);
    for (size_t i = 0; i < count_of(node, id); i++)
        points[i] = read_point(context, node, id, node_value(node, id).list, i);
    return points;
}

// The box of the points at the frame's time.
static Bounds frame_bounds(const Context *context, const Node *node, PropertyId id) {
    Context frame = context_of_frame(context);
    Bounds box = BOUNDS_EMPTY;
    for (size_t i = 0; i < count_of(node, id); i++)
        bounds_include(&box, read_point(&frame, node, id, node_value(node, id).list, i));
    return box;
}

static SweepKnot *read_knots(const Context *context, const Node *node) {
    Value points = node_value(node, Tube_points), radii = node_value(node, Tube_radius);
    SweepKnot *knots = mem_alloc(list_count(points.list), sizeof *knots);
    for (size_t i = 0; i < list_count(points.list); i++) {
        Value radius = radii.type == TYPE_LIST ? list_get(radii.list, i) : radii;
        knots[i] = (SweepKnot){read_point(context, node, Tube_points, points.list, i),
                               read_item(context, node, Tube_radius, radius).x};
        if (knots[i].radius <= TRACE_REACH) continue;
        pass_error(context->pass, node_span(node, Tube_radius), "`radius` is too large: the limit is %g", TRACE_REACH);
        knots[i].radius = 0;
    }
    return knots;
}

static Mesh *sweep_tube(Pass *pass, const Tube *tube, Span span) {
    double count = tube_knot_count(tube);
    if (!pass_check_limit(pass, LIMIT_TRIANGLES, 2 * count * tube->sweep.sides, span)) return NULL;
    SweepKnot *knots = mem_alloc(2 * (size_t)count, sizeof *knots), *plan = knots + (size_t)count;
    tube_knots(tube, tube->sweep.knots, knots);
    tube_knots(tube, tube->sweep.plan, plan);
    Sweep sweep = {knots, plan, (size_t)count, tube->sweep.sides, tube->sweep.ends};
    MeshBuilder builder = {0};
    if (pass_check_limit(pass, LIMIT_TRIANGLES, sweep_triangles(&sweep), span)) sweep_build(&builder, &sweep);
    free(knots);
    return pass->failed ? NULL : builder_finish(&builder);
}

// All but the knots.
static Tube read_tube(const Context *context, const Node *node) {
    SweepEnds ends = node_value(node, Tube_closed).boolean ? SWEEP_CLOSED : (SweepEnds)node_choice(node, Tube_ends);
    Tube tube = {{.sides = (uint32_t)node_value(node, Tube_sides).number, .ends = ends},
                 .is_smooth = node_value(node, Tube_smooth).boolean};
    if (!context->is_pliant) return tube;
    Bounds box = frame_bounds(context, node, Tube_points);
    Fineness fineness = fineness_of(context, node, vec3_sub(box.max, box.min), SHEET_CELLS);
    tube.density = fineness_uniform(&fineness, 0);
    return tube;
}

Solid *tube_node_solid(const Context *context, const Node *node) {
    size_t count = count_of(node, Tube_points);
    if (count == 0) return NULL;
    Tube tube = read_tube(context, node);
    bool has_radii = node_value(node, Tube_radius).type == TYPE_LIST;
    const double settings[] = {tube.sweep.sides, tube.sweep.ends, tube.is_smooth, tube.density,
                               has_radii ? 0 : read_number(context, node, Tube_radius)};
    uint64_t digest = digest_list(hash_bytes(KIND_Tube, settings, sizeof settings), context, node, Tube_points);
    if (has_radii) digest = digest_list(digest, context, node, Tube_radius);
    Solid *solid = solid_find(context, digest);
    if (solid || !pass_check_limit(context->pass, LIMIT_TRIANGLES, 2.0 * tube.sweep.sides * (double)count, node->span))
        return solid;

    Context frame = context_of_frame(context);
    SweepKnot *knots = read_knots(context, node), *plan = read_knots(&frame, node);
    tube.sweep.knots = knots;
    tube.sweep.plan = plan;
    tube.sweep.count = tube_drop_repeats(knots, plan, count, tube.sweep.ends == SWEEP_CLOSED);
    if (tube.sweep.ends == SWEEP_CLOSED && tube.sweep.count < 3) tube.sweep.ends = SWEEP_ROUND_ENDS;
    Mesh *mesh = sweep_tube(context->pass, &tube, node->span);
    free(knots);
    free(plan);
    return mesh ? solid_add(context, digest, (Shape){SHAPE_MESH, .mesh = mesh}, node) : NULL;
}

// Cells to a metre, or 0 unless it is pliant.
static double lathe_density(const Context *context, const Node *node) {
    if (!context->is_pliant) return 0;
    Bounds box = frame_bounds(context, node, Lathe_profile);
    double radius = fmax(box.max.x, -box.min.x);
    Fineness fineness = fineness_of(context, node, (Vec3){2 * radius, box.max.y - box.min.y, 2 * radius}, SOLID_CELLS);
    return fineness_uniform(&fineness, radius > 0 ? LEAST_RADIUS_CELLS / radius : 0);
}

static Mesh *revolve_lathe(Pass *pass, const Lathe *lathe, double density, Span span) {
    size_t count = lathe->count - 1;
    Arc *arcs = mem_alloc(2 * count, sizeof *arcs), *planned = arcs + count;
    lathe_arcs(lathe, lathe->points, 1, arcs);
    lathe_arcs(lathe, lathe->plan, density > 0 ? density : 1, planned);
    RevolvePlan plan = {planned, count, .is_even = density > 0};
    bool fits = pass_check_limit(pass, LIMIT_TRIANGLES, round(revolve_triangles(plan)), span);
    Mesh *mesh = fits ? mesh_revolve(arcs, plan) : NULL;
    free(arcs);
    return mesh;
}

Solid *lathe_node_solid(const Context *context, const Node *node) {
    double density = lathe_density(context, node);
    uint64_t digest = digest_list(hash_mix(KIND_Lathe, scalar(density).bits), context, node, Lathe_profile);
    Solid *solid = solid_find(context, digest);
    size_t count = count_of(node, Lathe_profile);
    if (solid ||
        !pass_check_limit(context->pass, LIMIT_TRIANGLES, revolve_least_triangles(count - 1, density > 0), node->span))
        return solid;

    Context frame = context_of_frame(context);
    Lathe lathe = {read_points(context, node, Lathe_profile), read_points(&frame, node, Lathe_profile), count};
    if (!lathe_tidy(&lathe))
        pass_error(context->pass, node_span(node, Lathe_profile),
                   "`profile` crosses the axis: keep every x at 0 or more");
    Mesh *mesh = revolve_lathe(context->pass, &lathe, density, node->span);
    free(lathe.points);
    free(lathe.plan);
    if (!mesh) return NULL;
    solid = solid_add(context, digest, (Shape){SHAPE_MESH, .mesh = mesh}, node);
    solid->is_tessellated = density > 0;
    return solid;
}

// Adds a contour as it looks from above, turning anticlockwise for `way` 1 and clockwise for -1.
static void add_contour(const Context *context, const Node *node, PropertyId id, const List *list, int way,
                        Outline *outline) {
    size_t count = list_count(list);
    Vec3 *points = mem_alloc(count, sizeof *points);
    for (size_t i = 0; i < count; i++) points[i] = read_point(context, node, id, list, i);
    double area = 0;
    for (size_t i = 2; i < count; i++)
        area -= vec3_cross(vec3_sub(points[i - 1], points[0]), vec3_sub(points[i], points[0])).z;
    for (size_t i = 0; i < count; i++) {
        Vec3 point = points[area * way < 0 ? count - 1 - i : i];
        array_push(&outline->points, (Float2){(float)point.x, (float)-point.y});
    }
    outline_close(outline);
    free(points);
}

// From facing +Z to facing +Y.
static void lay_flat(Float3 *vectors, size_t count) {
    for (size_t i = 0; vectors && i < count; i++) vectors[i] = (Float3){vectors[i].x, vectors[i].z, 0 - vectors[i].y};
}

static Mesh *extrude(const Context *context, const Node *node, double height) {
    Pass *pass = context->pass;
    Outline outline = {0};
    add_contour(context, node, Extrude_profile, node_value(node, Extrude_profile).list, 1, &outline);
    Value holes = node_value(node, Extrude_holes);
    for (size_t i = 0; holes.type == TYPE_LIST && i < list_count(holes.list); i++)
        add_contour(context, node, Extrude_holes, list_get(holes.list, i).list, -1, &outline);
    outline.cutters = outline.ends.count - 1;
    double most = pass->vm->host.limits->most[LIMIT_TRIANGLES];
    Mesh *mesh = pass->failed ? NULL : outline_mesh(&outline, height, most);
    outline_free(&outline);
    if (!mesh) {
        pass_check_limit(pass, LIMIT_TRIANGLES, most + 1, node->span);
        return NULL;
    }
    lay_flat(mesh->points, mesh->point_count);
    lay_flat(mesh->normals, mesh->point_count);
    return mesh;
}

Solid *extrude_node_solid(const Context *context, const Node *node, Vec3 *size) {
    Context frame = context_of_frame(context);
    bool is_flat = read_number(&frame, node, Extrude_height) == 0;
    *size = (Vec3){1, is_flat ? 1 : read_number(context, node, Extrude_height), 1};
    uint64_t digest = digest_list(hash_mix(KIND_Extrude, is_flat), context, node, Extrude_profile);
    digest = digest_list(digest, context, node, Extrude_holes);
    Solid *solid = solid_find(context, digest);
    Mesh *mesh = solid ? NULL : extrude(context, node, is_flat ? 0 : 1);
    return mesh ? solid_add(context, digest, (Shape){SHAPE_MESH, .mesh = mesh}, node) : solid;
}
