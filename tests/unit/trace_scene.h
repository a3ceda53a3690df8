// For the tests of tracing: a world of one shape, which can be made to go each way that a layer has of holding it.
#pragma once

#include "lang/base/hash.h"
#include "lang/base/memory.h"
#include "runtime/geometry/primitives.h"
#include "runtime/trace/rays.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

typedef enum { FORM_BOX, FORM_RECT, FORM_CYLINDER, FORM_SPHERE, FORM_PLANE, FORM_COUNT } Form;

// Alone, a small shape is swept. Among many uses that are scaled away it is instanced, and in a crowd of other shapes
// that no ray meets it is merged into Embree's hierarchy.
typedef enum { WAY_ALONE, WAY_CROWDED, WAY_REPEATED, WAY_COUNT } Way;

enum { FIRST_LOOK = 7, CROWD = 70, FILLER_PARTS = 16, REPEATS = 130 };

typedef struct {
    Mesh *mesh, *filler_mesh;
    Prototype *prototype, *filler;
    Instance instances[REPEATS];
    Layer *layer;
    World world;
} Scene;

typedef struct {
    bool is_hit;
    Hit hit;
    Float3 world, facet, normal, pos, deformed, color;
    Float2 uv;
    float clearance, edge;
} Sample;

static inline int start_tracer(void **state) {
    *state = tracer_create(1);
    return 0;
}

static inline int stop_tracer(void **state) {
    tracer_destroy(*state);
    return 0;
}

// In -1..1.
static inline double draw(uint64_t *seed) { return (double)((*seed = hash_mix(*seed, 0)) >> 11) * 0x1p-52 - 1; }

static inline Vec3 draw_direction(uint64_t *seed) {
    double y = draw(seed), angle = PI * draw(seed), level = sqrt(1 - y * y);
    return (Vec3){level * cos(angle), y, level * sin(angle)};
}

static inline Affine draw_rotation(uint64_t *seed) {
    Vec3 x = draw_direction(seed), y = vec3_normalize(vec3_cross(x, draw_direction(seed)));
    return (Affine){x, y, vec3_cross(x, y), {0, 0, 0}};
}

static inline Affine scaled_at(Vec3 scale, Vec3 origin) {
    return (Affine){{scale.x, 0, 0}, {0, scale.y, 0}, {0, 0, scale.z}, origin};
}

static inline Mesh *form_mesh(Form form) {
    return form == FORM_BOX        ? mesh_box()
           : form == FORM_RECT     ? mesh_rect()
           : form == FORM_CYLINDER ? mesh_primitive(&(Primitive){PRIMITIVE_CYLINDER, {1, 1}, false, {1, 1}})
                                   : NULL;
}

// Takes the mesh, which is NULL for a sphere or a plane.
static inline Scene *scene_of(Tracer *tracer, ShapeType type, Mesh *mesh, Way way, Affine transform) {
    static const Affine away = {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}, {0, 0, 0}};
    Scene *scene = mem_zeroed(1, sizeof *scene);
    scene->mesh = mesh;
    Part parts[1 + FILLER_PARTS] = {{{type, .mesh = mesh}, AFFINE_IDENTITY}};
    scene->filler_mesh = mesh_rect();
    for (int i = 1; i <= FILLER_PARTS; i++) parts[i] = (Part){{SHAPE_MESH, .mesh = scene->filler_mesh}, away};
    scene->prototype = prototype_create(parts, way == WAY_REPEATED ? COUNT_OF(parts) : 1);
    Affine speck = scaled_at((Vec3){1e-3, 1e-3, 1e-3}, (Vec3){0, 0, 0});
    scene->filler =
        prototype_create((Part[]){{{SHAPE_SPHERE, .mesh = NULL}, speck}, {parts[1].shape, AFFINE_IDENTITY}}, 2);

    size_t count = way == WAY_REPEATED ? REPEATS : way == WAY_CROWDED ? CROWD : 1;
    Instance other = {scene->prototype, away, .first_look = 100};
    if (way == WAY_CROWDED)
        other = (Instance){scene->filler, scaled_at((Vec3){1, 1, 1}, (Vec3){3e6, 5e6, 7e6}), .first_look = 100};
    for (size_t i = 0; i < count; i++)
        scene->instances[i] = i ? other : (Instance){scene->prototype, transform, .first_look = FIRST_LOOK};
    scene->layer = layer_create(tracer, scene->instances, count);
    assert_non_null(scene->layer);
    scene->world = (World){{scene->layer}, 1};
    return scene;
}

static inline Scene *scene_create(Tracer *tracer, Form form, Way way, Affine transform) {
    ShapeType type = form == FORM_SPHERE ? SHAPE_SPHERE : form == FORM_PLANE ? SHAPE_PLANE : SHAPE_MESH;
    return scene_of(tracer, type, form_mesh(form), way, transform);
}

static inline void scene_destroy(Scene *scene) {
    layer_destroy(scene->layer);
    prototype_destroy(scene->prototype);
    prototype_destroy(scene->filler);
    mesh_destroy(scene->mesh);
    mesh_destroy(scene->filler_mesh);
    free(scene);
}

#define COMPONENTS(v)                                                                                                  \
    { &(v).x, &(v).y, &(v).z }

static inline Sample describe(const World *world, const Rays *rays, Hit hit, Inputs wanted) {
    Sample s = {.is_hit = true, .hit = hit};
    Surfaces out = {.world = COMPONENTS(s.world),
                    .facet = COMPONENTS(s.facet),
                    .normal = COMPONENTS(s.normal),
                    .clearance = &s.clearance,
                    .pos = COMPONENTS(s.pos),
                    .deformed = COMPONENTS(s.deformed),
                    .uv = {&s.uv.x, &s.uv.y},
                    .color = COMPONENTS(s.color),
                    .edge = &s.edge};
    world_surfaces(world, rays, &hit, &(uint32_t){0}, 1, wanted, &out);
    return s;
}

// Also checks that a shadow ray agrees.
static inline Sample trace_reading(const World *world, Vec3 from, Vec3 along, float reach, Inputs wanted) {
    Float3 origin = to_float3(from), direction = to_float3(vec3_normalize(along));
    Rays rays = {COMPONENTS(origin), COMPONENTS(direction), &reach, NULL};
    Hit hit;
    bool blocked;
    world_intersect(world, &rays, 1, false, &hit);
    world_occluded(world, &rays, 1, false, &blocked);
    assert_int_equal(blocked, hit.look != NO_HIT);
    return blocked ? describe(world, &rays, hit, wanted) : (Sample){0};
}

static inline Sample trace(const World *world, Vec3 from, Vec3 along) {
    return trace_reading(world, from, along, INFINITY, ~(Inputs)0);
}

#define assert_near(vector, expected_x, expected_y, expected_z, tolerance)                                             \
    assert_true(vec3_length(vec3_sub(to_vec3(vector), (Vec3){expected_x, expected_y, expected_z})) <= (tolerance))
