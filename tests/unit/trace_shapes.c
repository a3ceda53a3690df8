// Hits and surfaces against closed forms, for each way that a layer holds a shape.
#include "tests/unit/trace_scene.h"

static const Vec3 down = {0, -1, 0}, ahead = {0, 0, -1};

static void each_way_is_taken(void **state) {
    for (Form form = 0; form < FORM_PLANE; form++)
        for (Way way = 0; way < WAY_COUNT; way++) {
            Scene *scene = scene_create(*state, form, way, AFFINE_IDENTITY);
            Sample s = trace(&scene->world, (Vec3){0.1, 5, 0.2}, down);
            assert_int_equal(s.hit.look, FIRST_LOOK);
            assert_int_equal(s.hit.copy != NULL, way == WAY_REPEATED);
            scene_destroy(scene);
        }
}

static void spheres_and_ellipsoids_are_exact(void **state) {
    for (Way way = 0; way < WAY_COUNT; way++)
        for (int width = 2; width <= 4; width += 2) {
            Scene *scene = scene_create(*state, FORM_SPHERE, way, scaled_at((Vec3){width, 2, 2}, (Vec3){1, 0, 0}));
            Sample s = trace(&scene->world, (Vec3){1 + 0.6 * width, 0, 10}, ahead);
            Vec3 normal = vec3_normalize((Vec3){0.6 / width, 0, 0.4});
            assert_float_equal(s.hit.distance, 8.4, 1e-5);
            assert_near(s.world, 1 + 0.6 * width, 0, 1.6, 1e-5);
            assert_near(s.normal, normal.x, 0, normal.z, 1e-5);
            assert_near(s.pos, 0.6, 0, 0.8, 1e-5);
            assert_float_equal(s.uv.x, 0.5 + atan(0.75) / (2 * PI), 1e-5);
            assert_true(s.edge > 1e6);
            Sample inside = trace(&scene->world, (Vec3){1, 0, 0}, down);
            assert_near(inside.facet, 0, -1, 0, 1e-5);
            assert_float_equal(inside.uv.y, 0, 1e-3);
            assert_false(trace_reading(&scene->world, (Vec3){1, 0, 0}, down, 1.99f, 0).is_hit);
            scene_destroy(scene);
        }
}

static void pictures_are_upright_on_boxes_and_rects(void **state) {
    static const Affine facing_z = {{4, 0, 0}, {0, 0, 1}, {0, -2, 0}, {0, 0, 0}};
    for (Way way = 0; way < WAY_COUNT; way++) {
        Scene *rect = scene_create(*state, FORM_RECT, way, facing_z);
        Sample s = trace(&rect->world, (Vec3){1, 0.8, 3}, ahead);
        assert_near(((Float3){s.uv.x, s.uv.y, s.edge}), 0.75, 0.9, 0.2, 1e-5);
        assert_near(s.facet, 0, 0, 1, 1e-6);
        // Just below the diagonal, the nearest edge belongs to the other triangle.
        assert_float_equal(trace(&rect->world, (Vec3){1.6, 0.7, 3}, ahead).edge, 0.3, 1e-5);
        assert_float_equal(trace(&rect->world, (Vec3){0, 0, 3}, ahead).edge, 1, 1e-5);
        scene_destroy(rect);

        Scene *box = scene_create(*state, FORM_BOX, way, AFFINE_IDENTITY);
        for (int side = 0; side < 4; side++) {
            Vec3 out = {sin(side * PI / 2), 0, cos(side * PI / 2)}, right = {out.z, 0, -out.x};
            s = trace(&box->world, vec3_step(vec3_step((Vec3){0, -0.3, 0}, out, 2), right, 0.1), vec3_scale(out, -1));
            assert_near(((Float3){s.uv.x, s.uv.y, s.hit.distance}), 0.6, 0.2, 1.5, 1e-5);
            assert_near(s.facet, out.x, 0, out.z, 1e-6);
        }
        scene_destroy(box);
    }
}

static void planes_are_endless(void **state) {
    for (Way way = 0; way < WAY_COUNT; way++) {
        Scene *scene = scene_create(*state, FORM_PLANE, way, scaled_at((Vec3){1, 1, 1}, (Vec3){0, -1, 0}));
        Sample s = trace(&scene->world, (Vec3){3, 0, 0}, (Vec3){0, -1e-6, -1});
        assert_true(s.world.y == -1);
        assert_near(((Float3){s.uv.x, s.uv.y / 1e6f, s.facet.y}), 3, 1, 1, 1e-5);
        assert_false(trace(&scene->world, (Vec3){0, 0, 0}, ahead).is_hit);
        scene_destroy(scene);
    }
}

static void meshes_blend_their_corners(void **state) {
    for (Way way = 0; way < WAY_COUNT; way++) {
        Float3 points[] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, colors[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
        Mesh *mesh = mesh_from_faces(points, 3, (Faces){&(uint32_t){3}, (uint32_t[]){0, 1, 2}, 1});
        mesh->colors = mem_copy(colors, 3, sizeof *colors);
        mesh->normals = mem_copy((Float3[]){{0, 0, 1}, {0.6f, 0, 0.8f}, {0, 0, 1}}, 3, sizeof(Float3));
        Scene *scene = scene_of(*state, SHAPE_MESH, mesh, way, scaled_at((Vec3){-2, 1, 1}, (Vec3){0, 0, 0}));
        Sample s = trace(&scene->world, (Vec3){-1, 0.2, 1}, ahead);
        Vec3 normal = vec3_normalize((Vec3){0.3 / -2, 0, 0.9});
        assert_near(s.color, 0.3, 0.5, 0.2, 1e-6);
        assert_near(s.normal, normal.x, 0, normal.z, 1e-6);
        assert_near(((Float3){s.uv.x, s.uv.y, s.edge}), 0.5, 0.2, 0.2, 1e-6);
        assert_false(trace(&scene->world, (Vec3){-1.5, 0.5, 1}, ahead).is_hit);
        scene_destroy(scene);
    }
}

static void flattened_shapes_are_seen_from_both_sides(void **state) {
    uint64_t seed = 1;
    for (Form form = 0; form < FORM_COUNT; form++)
        for (Way way = 0; way < WAY_COUNT; way++) {
            Affine flatten = scaled_at((Vec3){1, 0, 1}, (Vec3){0, 0, 0}), turn = draw_rotation(&seed);
            bool is_solid = form != FORM_RECT && form != FORM_PLANE;
            Scene *scene = scene_create(*state, form, way, is_solid ? affine_mul(&flatten, &turn) : flatten);
            for (int side = -1; side <= 1; side += 2) {
                Sample s = trace(&scene->world, (Vec3){0.1, side, 0.05}, (Vec3){0, -side, 0});
                assert_near(s.world, 0.1, 0, 0.05, 5e-3); // a copy's inverse magnifies rounding 10,000 times
                assert_near(s.facet, 0, is_solid ? side : 1, 0, 1e-2);
            }
            scene_destroy(scene);
        }
}

static void what_is_scaled_away_or_out_of_reach_is_not_seen(void **state) {
    static const Vec3 scales[] = {
        {0, 0, 0}, {1, 0, 0}, {1e-30, 1e-30, 1e-30}, {1e30, 1e30, 1e30}, {1e300, 1e300, 1e300}};
    for (Form form = 0; form < FORM_PLANE; form++)
        for (Way way = 0; way < WAY_COUNT; way++)
            for (size_t i = 0; i < COUNT_OF(scales); i++) {
                Scene *scene = scene_create(*state, form, way, scaled_at(scales[i], (Vec3){0, 0, 0}));
                assert_false(trace(&scene->world, (Vec3){0, 1, 0}, down).is_hit);
                Hit point = world_point(&scene->world, 0, 0, 0, 0, 0.2f, 0.2f, (Float3){1, 0, 0});
                assert_true(float3_is_finite(describe(&scene->world, NULL, point, ~(Inputs)0).world));
                scene_destroy(scene);
            }
}

static void wild_rays_hit_nothing(void **state) {
    for (Form form = 0; form < FORM_COUNT; form++)
        for (Way way = 0; way < WAY_COUNT; way++) {
            Scene *scene = scene_create(*state, form, way, scaled_at((Vec3){1e-9, 1e-9, 1e-9}, (Vec3){0, 0, 0}));
            assert_false(trace(&scene->world, (Vec3){0, NAN, 0}, down).is_hit);
            assert_false(trace(&scene->world, (Vec3){0, 1e19, 0}, down).is_hit);
            assert_false(trace(&scene->world, (Vec3){0, 1, 0}, (Vec3){0, 0, 0}).is_hit);
            assert_false(trace(&scene->world, (Vec3){0, 1, 0}, (Vec3){0, -INFINITY, 0}).is_hit);
            assert_false(trace_reading(&scene->world, (Vec3){0, 1, 0}, down, NAN, 0).is_hit);
            assert_false(trace_reading(&scene->world, (Vec3){0, 1, 0}, down, -1, 0).is_hit);
            // In the space of so small a copy, this ray starts beyond what Embree takes.
            if (way == WAY_REPEATED && form != FORM_PLANE)
                assert_false(trace(&scene->world, (Vec3){0, 1e11, 0}, down).is_hit);
            scene_destroy(scene);
        }
}

static void chosen_points_are_where_rays_find_them(void **state) {
    uint64_t seed = 2;
    for (Form form = 0; form < FORM_PLANE; form++)
        for (Way way = 0; way < WAY_COUNT; way++) {
            Affine turn = draw_rotation(&seed);
            Scene *scene = scene_create(*state, form, way, affine_scaled(&turn, (Vec3){2, -2, 2}));
            Vec3 from = vec3_scale(draw_direction(&seed), 9);
            Sample found = trace(&scene->world, from, vec3_scale(from, -1));
            Hit point = world_point(&scene->world, 0, 0, 0, found.hit.triangle, found.hit.u, found.hit.v, found.pos);
            Sample chosen = describe(&scene->world, NULL, point, 0);
            assert_int_equal(point.look, FIRST_LOOK);
            assert_near(chosen.world, found.world.x, found.world.y, found.world.z, 1e-5);
            assert_near(chosen.facet, found.facet.x, found.facet.y, found.facet.z, 1e-5);
            scene_destroy(scene);
        }
}

static void a_batch_finds_the_nearer_of_two_layers(void **state) {
    enum { COUNT = 150 };
    float x[COUNT], zero[COUNT] = {0}, five[COUNT], minus_one[COUNT];
    for (int i = 0; i < COUNT; i++) {
        x[i] = (float)i / 50 + 0.01f;
        five[i] = 5;
        minus_one[i] = -1;
    }
    Rays rays = {{x, five, zero}, {zero, minus_one, zero}, NULL, NULL};
    for (int ways = 0; ways < WAY_COUNT * WAY_COUNT; ways++) {
        Scene *slab = scene_create(*state, FORM_BOX, ways / WAY_COUNT, scaled_at((Vec3){4, 1.2, 4}, (Vec3){0, 0, 0}));
        Scene *ball = scene_create(*state, FORM_SPHERE, ways % WAY_COUNT, AFFINE_IDENTITY);
        World world = {{slab->layer, ball->layer}, 2};
        Hit hits[COUNT];
        bool blocked[COUNT];
        world_intersect(&world, &rays, COUNT, true, hits);
        world_occluded(&world, &rays, COUNT, true, blocked);
        for (int i = 0; i < COUNT; i++) {
            assert_int_equal(blocked[i], x[i] < 2);
            assert_int_equal(hits[i].look, x[i] < 2 ? FIRST_LOOK : NO_HIT);
            if (x[i] > 2) continue;
            assert_int_equal(hits[i].layer, x[i] < 0.8f);
            assert_float_equal(hits[i].distance, 5 - (x[i] < 0.8f ? sqrt(1 - x[i] * x[i]) : 0.6), 1e-5);
        }
        scene_destroy(slab);
        scene_destroy(ball);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_way_is_taken),
        cmocka_unit_test(spheres_and_ellipsoids_are_exact),
        cmocka_unit_test(pictures_are_upright_on_boxes_and_rects),
        cmocka_unit_test(planes_are_endless),
        cmocka_unit_test(meshes_blend_their_corners),
        cmocka_unit_test(flattened_shapes_are_seen_from_both_sides),
        cmocka_unit_test(what_is_scaled_away_or_out_of_reach_is_not_seen),
        cmocka_unit_test(wild_rays_hit_nothing),
        cmocka_unit_test(chosen_points_are_where_rays_find_them),
        cmocka_unit_test(a_batch_finds_the_nearer_of_two_layers),
    };
    return cmocka_run_group_tests(tests, start_tracer, stop_tracer);
}
