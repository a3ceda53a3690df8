#include "runtime/stage/fixtures.h"

#include "runtime/stage/walk.h"

enum { CAMERA_SEGMENTS = 256 }; // one node is cheap to follow this closely, whatever it does

static const double MOST_LIGHT = 1e18; // leaves floats room for the square of a radiance

// The transform without its scale, shear or mirroring. False if it flattens the line of sight.
static bool make_rigid(const Affine *transform, Affine *rigid) {
    Vec3 z = vec3_normalize(transform->z), x = vec3_normalize(vec3_cross(transform->y, z));
    *rigid = (Affine){x, vec3_cross(z, x), z, transform->origin};
    return vec3_length(x) > 0.5;
}

static bool is_in_reach(const Context *context, const Node *node) {
    return vec3_length(context->transform.origin) <= TRACE_REACH ||
           pass_error(context->pass, node->span, "this %s is too far away (the limit is %g metres)", node->kind->name,
                      TRACE_REACH);
}

static Camera read_camera(const Context *parent, const Context *context, const Node *node) {
    Camera camera = {.fov = radians(read_number(context, node, Camera_fov)),
                     .aperture = read_number(context, node, Camera_aperture)};
    if (!is_in_reach(context, node)) return camera;
    if (!make_rigid(&context->transform, &camera.transform))
        pass_error(context->pass, node->span, "this Camera is scaled to nothing");
    if (node_property(node, Camera_ortho)) camera.ortho = read_number(context, node, Camera_ortho);
    Vec3 subject = {0, 0, 0};
    if (node_has_common(node, Group_look_at))
        subject = affine_point(&parent->transform, read_vec3(parent, node, Group_look_at));
    camera.focus = node_property(node, Camera_focus) ? read_number(context, node, Camera_focus)
                                                     : vec3_length(vec3_sub(subject, camera.transform.origin));
    if (camera.focus == 0) camera.focus = 1;
    return camera;
}

static void add_camera(Fixtures *fixtures, const Context *parent, const Context *context, const Node *node) {
    fixtures->camera = read_camera(parent, context, node);
    fixtures->has_camera = true;
    fixtures->camera_lineage.count = 0;
    for (size_t i = 0; i < fixtures->lineage.count; i++)
        array_push(&fixtures->camera_lineage, fixtures->lineage.items[i]);
}

static Camera sample_camera(const Fixtures *fixtures, const Context *root, double offset) {
    const Lineage *lineage = &fixtures->camera_lineage;
    Pass pass;
    Context context = pass_begin_sample(&pass, root, offset), parent = context;
    for (size_t i = 0; i < lineage->count; i++) {
        parent = context;
        context_enter(&context, lineage->items[i]);
    }
    Camera camera = read_camera(&parent, &context, array_last(lineage));
    if (pass_recover(&pass)) camera = fixtures->camera;
    if (!pass_end(&pass, array_last(lineage)->span)) root->pass->failed = true;
    return camera;
}

static bool is_same_view(const Camera *a, const Camera *b) {
    const Bounds unit = {{-1, -1, -1}, {1, 1, 1}};
    return affine_gap(&a->transform, &b->transform, &unit) == 0 && a->fov == b->fov && a->ortho == b->ortho &&
           a->aperture == b->aperture && a->focus == b->focus;
}

void fixtures_follow_camera(Fixtures *fixtures, const Context *context, double open) {
    if (!(open > 0) || !fixtures->has_camera) return;
    bool changes = false;
    fixtures->camera_path.count = 0;
    for (int i = 0; i <= CAMERA_SEGMENTS && !context->pass->failed; i++) {
        Camera camera = sample_camera(fixtures, context, ((double)i / CAMERA_SEGMENTS - 0.5) * open);
        changes |= !is_same_view(&camera, &fixtures->camera);
        array_push(&fixtures->camera_path, camera);
    }
    if (!changes) return;
    fixtures->camera.path = fixtures->camera_path.items;
    fixtures->camera.segments = CAMERA_SEGMENTS;
}

static Float3 light_of(Vec3 radiance) {
    return to_float3(vec3_min(vec3_max(radiance, (Vec3){0, 0, 0}), (Vec3){MOST_LIGHT, MOST_LIGHT, MOST_LIGHT}));
}

static Float3 read_light(const Context *context, const Node *node, PropertyId color, PropertyId intensity) {
    return light_of(vec3_scale(read_vec3(context, node, color), read_number(context, node, intensity)));
}

static void add_sun(Fixtures *fixtures, const Context *context, const Node *node) {
    bool is_aimed = node_has_common(node, Group_look_at) && !node_property(node, Sun_direction);
    Vec3 direction = read_vec3(context, node, is_aimed ? Group_forward : Sun_direction);
    direction = vec3_normalize(affine_vector(&context->transform, direction));
    if (!(vec3_length(direction) > 0.5))
        pass_error(context->pass, node_span(node, Sun_direction), "`direction` points nowhere");
    Sun sun = {to_float3(direction), read_light(context, node, Sun_color, Sun_intensity),
               (float)radians(read_number(context, node, Sun_angle))};
    array_push(&fixtures->suns, sun);
}

static void add_lamp(Fixtures *fixtures, const Context *context, const Node *node) {
    const Affine *transform = &context->transform;
    Vec3 direction = vec3_normalize(affine_vector(transform, read_vec3(context, node, Group_forward)));
    double radius = read_number(context, node, Lamp_radius) * cbrt(fabs(affine_determinant(transform)));
    if (!is_in_reach(context, node) || !(vec3_length(direction) > 0.5)) return;
    Lamp lamp = {.position = to_float3(transform->origin),
                 .direction = to_float3(direction),
                 .intensity = read_light(context, node, Lamp_color, Lamp_intensity),
                 .radius = (float)fmin(radius, TRACE_REACH),
                 .cone = (float)radians(read_number(context, node, Lamp_cone)),
                 .softness = node_property(node, Lamp_cone) ? (float)read_number(context, node, Lamp_softness) : 0};
    array_push(&fixtures->lamps, lamp);
}

// @dir in the sky's own space, so that a turned sky turns its picture.
static void turn_direction(Graph *graph, const Affine *transform, Scalar *direction) {
    const Vec3 axes[3] = {vec3_normalize(transform->x), vec3_normalize(transform->y), vec3_normalize(transform->z)};
    for (int i = 0; i < 3; i++) {
        const double weights[3] = {axes[i].x, axes[i].y, axes[i].z};
        direction[i] = scalar(0);
        for (int j = 0; j < 3; j++)
            direction[i] = s_add(graph, direction[i], s_mul(graph, s_input(graph, INPUT_DIR, j), scalar(weights[j])));
    }
}

static void add_sky(Fixtures *fixtures, const Context *context, const Node *node) {
    Graph *graph = context->pass->vm->graph;
    Value value = node_value(node, Sky_color);
    Scalar color[3], intensity = scalar(read_number(context, node, Sky_intensity));
    if (value_inputs(value) & READS(DIR)) {
        Substitution here = {.inputs = READS(TIME) | READS(DIR), .values[INPUT_TIME] = {scalar(context->time)}};
        turn_direction(graph, &context->transform, here.values[INPUT_DIR]);
        value_spread(context->pass->vm, value, 3, color);
        graph_substitute(graph, &here, color, 3, color);
        fixtures->sky.span = node_span(node, Sky_color);
    } else {
        read_value(context, node, Sky_color, value, 3, color);
    }
    for (int i = 0; i < 3; i++)
        fixtures->sky_sum[i] = s_add(graph, fixtures->sky_sum[i], s_mul(graph, color[i], intensity));
}

static void gather(void *state, const Context *parent, const Node *node) {
    Fixtures *fixtures = state;
    if (!(node->traits & TRAIT_FIXTURE)) return;
    Context context = *parent;
    if (!context_enter(&context, node)) return;
    array_push(&fixtures->lineage, node);
    switch (node->kind->id) {
    case KIND_Camera: add_camera(fixtures, parent, &context, node); break;
    case KIND_Sun: add_sun(fixtures, &context, node); break;
    case KIND_Lamp: add_lamp(fixtures, &context, node); break;
    case KIND_Canvas: canvases_add(&fixtures->canvases, &context, node); break;
    case KIND_Sky: add_sky(fixtures, &context, node); break;
    default: break;
    }
    visit_children(&context, node, TRAIT_FIXTURE, gather, fixtures);
    fixtures->lineage.count--;
}

static void finish_sky(Fixtures *fixtures, const Pass *pass) {
    const Scalar *sum = fixtures->sky_sum;
    Formula old = fixtures->sky_formula, *formula = &fixtures->sky_formula;
    if (scalar_inputs(sum[0]) | scalar_inputs(sum[1]) | scalar_inputs(sum[2])) {
        *formula = formula_create(pass->studio->tapes, pass->vm->graph, sum, 3);
        array_reserve(&fixtures->sky_params, formula->param_count + 1);
        formula_params(formula, pass->vm->graph, pass->time, fixtures->sky_params.items);
        fixtures->sky.shader = (Shader){formula->tape, fixtures->sky_params.items};
        fixtures->sky.param_count = formula->param_count;
    } else {
        *formula = (Formula){0};
        fixtures->sky.color = light_of((Vec3){sum[0].number, sum[1].number, sum[2].number});
    }
    formula_destroy(pass->studio->tapes, pass->vm->graph, &old);
}

void fixtures_gather(Fixtures *fixtures, const Context *context, const Node *const *trees, size_t count) {
    fixtures->has_camera = false;
    fixtures->suns.count = fixtures->lamps.count = 0;
    fixtures->sky = (Sky){0};
    canvases_rewind(&fixtures->canvases);
    for (int i = 0; i < 3; i++) fixtures->sky_sum[i] = scalar(0);
    for (size_t i = 0; i < count; i++) gather(fixtures, context, trees[i]);
    finish_sky(fixtures, context->pass);
}

void fixtures_free(Fixtures *fixtures, Vm *vm) {
    formula_destroy(vm->host.studio->tapes, vm->graph, &fixtures->sky_formula);
    canvases_free(&fixtures->canvases, vm);
    array_free(&fixtures->camera_lineage);
    array_free(&fixtures->lineage);
    array_free(&fixtures->camera_path);
    array_free(&fixtures->suns);
    array_free(&fixtures->lamps);
    array_free(&fixtures->sky_params);
}
