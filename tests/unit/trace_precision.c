// Seeded properties that rounding threatens: no surface shadows itself, no closed shape leaks, and ways agree.
#include "tests/unit/trace_scene.h"

enum { TRIALS = 24, RAYS = 60 };

// From millimetres to kilometres; level or turned; perhaps stretched, mirrored or thousands of its sizes from the
// origin.
static Affine draw_transform(uint64_t *seed, int trial) {
    double size = pow(10, 3 * draw(seed));
    Vec3 scale = {trial & 1 ? -size : size, size, size};
    if (trial & 2) scale = vec3_mul(scale, (Vec3){pow(10, draw(seed)), pow(10, draw(seed)), pow(10, draw(seed))});
    Affine turn = trial & 4 ? draw_rotation(seed) : AFFINE_IDENTITY, m = affine_scaled(&turn, scale);
    m.origin = vec3_scale(draw_direction(seed), size * (trial % 3 == 0 ? 0 : trial % 3 == 1 ? 2 : 1000));
    return m;
}

static Sample hit_from_outside(const Scene *scene, const Affine *m, uint64_t *seed, double distance, Vec3 *from) {
    Vec3 aim = {0.4 * draw(seed), 0, 0.4 * draw(seed)};
    *from = affine_point(m, vec3_scale(draw_direction(seed), distance));
    return trace_reading(&scene->world, *from, vec3_sub(affine_point(m, aim), *from), INFINITY, 0);
}

static Vec3 lifted(const Sample *s, int side) {
    return to_vec3(float3_step(s->world, s->facet, (float)side * s->clearance));
}

// Half of them graze the surface.
static Vec3 draw_leaving(uint64_t *seed, const Sample *s, int side) {
    Vec3 normal = to_vec3(s->facet), along = vec3_normalize(vec3_cross(normal, draw_direction(seed)));
    return vec3_step(along, normal, side * (draw(seed) > 0 ? 0.01 : 1));
}

static bool leaves_cleanly(const World *world, const Sample *s, bool is_solid, uint64_t *seed) {
    if (trace_reading(world, lifted(s, 1), draw_leaving(seed, s, 1), INFINITY, 0).is_hit) return false;
    Vec3 inward = draw_leaving(seed, s, -1);
    Sample next = trace_reading(world, lifted(s, -1), inward, INFINITY, 0);
    return is_solid ? next.is_hit && vec3_dot(to_vec3(next.facet), inward) > 0 : !next.is_hit;
}

// Embree's triangles let a few rays in 100,000 slip between them at these extremes, which no picture shows.
static void no_surface_shadows_itself_or_leaks(void **state) {
    uint64_t seed = 1;
    for (Form form = 0; form < FORM_COUNT; form++)
        for (Way way = 0; way < WAY_COUNT; way++) {
            bool is_solid = form != FORM_RECT && form != FORM_PLANE;
            int strays = 0;
            for (int trial = 0; trial < TRIALS; trial++) {
                Affine m = draw_transform(&seed, trial);
                Scene *scene = scene_create(*state, form, way, m);
                for (int i = 0; i < RAYS; i++) {
                    Vec3 from;
                    Sample s = hit_from_outside(scene, &m, &seed, i % 2 ? 3 : 1000, &from);
                    bool faces_out = !is_solid || vec3_dot(to_vec3(s.facet), vec3_sub(from, to_vec3(s.world))) > 0;
                    strays += !s.is_hit || !faces_out || !leaves_cleanly(&scene->world, &s, is_solid, &seed);
                }
                scene_destroy(scene);
            }
            assert_in_range(strays, 0, form == FORM_SPHERE ? 0 : 3);
        }
}

static void ways_agree(void **state) {
    uint64_t seed = 2;
    for (int trial = 0; trial < 5 * FORM_COUNT; trial++) {
        Affine turn = draw_rotation(&seed);
        Affine m = affine_scaled(&turn, trial % 2 ? (Vec3){2, 2, 2} : (Vec3){1, -2, 3});
        m.origin = draw_direction(&seed);
        Scene *scenes[WAY_COUNT];
        for (Way way = 0; way < WAY_COUNT; way++) scenes[way] = scene_create(*state, trial % FORM_COUNT, way, m);
        for (int i = 0; i < RAYS; i++) {
            Vec3 from = affine_point(&m, (Vec3){draw(&seed), i % 2 ? 2 : -2, draw(&seed)});
            Vec3 along = vec3_sub(affine_point(&m, (Vec3){draw(&seed), 0, draw(&seed)}), from);
            Sample alone = trace(&scenes[WAY_ALONE]->world, from, along);
            for (Way way = WAY_CROWDED; way < WAY_COUNT; way++) {
                Sample s = trace(&scenes[way]->world, from, along);
                assert_int_equal(s.is_hit, alone.is_hit);
                assert_int_equal(s.hit.triangle, alone.hit.triangle);
                assert_near(s.world, alone.world.x, alone.world.y, alone.world.z, 1e-3);
                assert_near(s.normal, alone.normal.x, alone.normal.y, alone.normal.z, 1e-3);
                assert_near(s.pos, alone.pos.x, alone.pos.y, alone.pos.z, 1e-3);
                assert_float_equal(s.edge, alone.edge, 1e-3);
            }
        }
        for (Way way = 0; way < WAY_COUNT; way++) scene_destroy(scenes[way]);
    }
}

// Whatever its size, ground must take the shadow of something a millimetre high, in the right place.
static void vast_ground_is_fine_near_the_origin(void **state) {
    static const struct {
        Form form;
        Vec3 size, origin;
    } grounds[] = {{FORM_PLANE, {1, 1, 1}, {0, 0, 0}},
                   {FORM_RECT, {1e5, 1, 1e5}, {0, 0, 0}},
                   {FORM_BOX, {1e5, 1, 1e5}, {0, -0.5, 0}},
                   {FORM_SPHERE, {1000, 1000, 1000}, {0, -1000, 0}}};
    for (size_t i = 0; i < COUNT_OF(grounds); i++)
        for (Way way = WAY_ALONE; way <= WAY_CROWDED; way++) {
            Scene *scene = scene_create(*state, grounds[i].form, way, scaled_at(grounds[i].size, grounds[i].origin));
            Sample s = trace(&scene->world, (Vec3){0.0123, 0.1, 0.1}, (Vec3){0, -1, -1});
            assert_near(s.world, 0.0123, 0, 0, 1e-6);
            assert_true(s.clearance < 1e-6);
            scene_destroy(scene);
        }
}

static void a_room_of_separate_walls_keeps_rays_aimed_at_its_edges(void **state) {
    uint64_t seed = 3;
    Mesh *rect = mesh_rect();
    Prototype *wall = prototype_create(&(Part){{SHAPE_MESH, .mesh = rect}, AFFINE_IDENTITY}, 1);
    for (int trial = 0; trial < TRIALS; trial++) {
        Affine room = draw_transform(&seed, trial);
        const Vec3 axes[] = {room.x, room.y, room.z};
        Instance walls[6];
        for (int i = 0; i < 6; i++) {
            Vec3 center = vec3_step(room.origin, axes[i % 3], i < 3 ? 0.5 : -0.5);
            walls[i] = (Instance){wall, .transform = {axes[(i + 1) % 3], axes[i % 3], axes[(i + 2) % 3], center}};
        }
        World world = {{layer_create(*state, walls, 6)}, 1};
        for (int i = 0; i < RAYS; i++) {
            Vec3 from = affine_point(&room, vec3_scale(draw_direction(&seed), 0.3));
            Vec3 along = vec3_sub(affine_point(&room, (Vec3){0.5, i % 2 ? 0.5 : -0.5, 0.4 * draw(&seed)}), from);
            Sample s = trace_reading(&world, from, along, INFINITY, 0);
            assert_true(s.is_hit);
            int side = vec3_dot(to_vec3(s.facet), along) < 0 ? 1 : -1;
            assert_true(trace_reading(&world, lifted(&s, side), draw_leaving(&seed, &s, side), INFINITY, 0).is_hit);
        }
        layer_destroy((Layer *)world.layers[0]);
    }
    prototype_destroy(wall);
    mesh_destroy(rect);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_surface_shadows_itself_or_leaks),
        cmocka_unit_test(ways_agree),
        cmocka_unit_test(vast_ground_is_fine_near_the_origin),
        cmocka_unit_test(a_room_of_separate_walls_keeps_rays_aimed_at_its_edges),
    };
    return cmocka_run_group_tests(tests, start_tracer, stop_tracer);
}
