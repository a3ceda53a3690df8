// Curves and clouds against their closed forms, in each way that a layer has of holding them.
#include "runtime/trace/tangents.h"
#include "tests/unit/trace_scene.h"

typedef enum { HELD_ALONE, HELD_AS_PART, HELD_MOVING, HELD_COUNT } Holding;

typedef struct {
    Mesh *rect;
    Prototype *prototype;
    Instance instance;
    World world;
} Stand;

static Curves *line_of(const Knot *knots, size_t count) {
    Curves *curves = curves_create(count, count - 1);
    curves->colors = mem_alloc(count, sizeof(Float3));
    for (uint32_t i = 0; i < count; i++) {
        curves->knots[i] = knots[i];
        curves->distances[i] = 10 + 2 * (float)i;
        curves->colors[i] = (Float3){(float)i, 1, 0};
        if (i + 1 < count) curves->segments[i] = i;
    }
    return curves;
}

// `forms` is NULL, or what the curves are as the shutter opens and closes.
static void stand_up(Stand *stand, Tracer *tracer, const Curves *curves, Holding holding, Affine m,
                     const Curves *const *forms) {
    Shape shape = {curves->segment_count ? SHAPE_CURVES : SHAPE_CLOUD, .curves = curves};
    bool is_part = holding == HELD_AS_PART;
    stand->rect = mesh_rect();
    Part parts[] = {{shape, is_part ? m : AFFINE_IDENTITY},
                    {{SHAPE_MESH, .mesh = stand->rect}, scaled_at((Vec3){1, 1, 1}, (Vec3){300, 500, 700})}};
    stand->prototype = prototype_create(parts, is_part ? 2 : 1);
    stand->instance = (Instance){.prototype = stand->prototype, .transform = is_part ? AFFINE_IDENTITY : m};
    Motion motion = {1, (Affine[]){m, m}, .curve_forms = forms};
    stand->world =
        (World){{layer_create_moving(tracer, &stand->instance, holding == HELD_MOVING ? &motion : NULL, 1)}, 1};
    assert_non_null(stand->world.layers[0]);
}

static void stand_down(Stand *stand) {
    layer_destroy((Layer *)stand->world.layers[0]);
    prototype_destroy(stand->prototype);
    mesh_destroy(stand->rect);
}

// The signed distance to the union of all the balls along the segments, and the direction in which it rises.
static double distance_to(const Curves *curves, Vec3 point, Vec3 *normal) {
    double least = INFINITY;
    for (size_t i = 0; i < curves->segment_count; i++) {
        const Knot *ends = &curves->knots[curves->segments[i]];
        Vec3 run = vec3_sub(knot_centre(ends[1]), knot_centre(ends[0])), from = vec3_sub(point, knot_centre(ends[0]));
        double length = vec3_length(run), growth = ends[1].radius - ends[0].radius,
               along = vec3_dot(from, run) / length;
        double aside = vec3_length(vec3_cross(from, run)) / length;
        double share = fmin(fmax((along + aside * tan(asin(growth / length))) / length, 0), 1);
        Vec3 out = vec3_step(from, run, -share);
        double distance = vec3_length(out) - ends[0].radius - share * growth;
        if (distance < least) least = distance, *normal = vec3_normalize(out);
    }
    return least;
}

static const Knot bent[] = {{0, -1, 0, 0.4f}, {0, 1, 0, 0.2f}, {1, 1.5f, 0.5f, 0.3f}};

static void hits_lie_on_the_hull_under_any_transform(void **state) {
    Curves *curves = line_of(bent, COUNT_OF(bent));
    uint64_t seed = 1;
    for (int trial = 0; trial < 30; trial++) {
        Affine turn = draw_rotation(&seed),
               m = affine_scaled(&turn, (Vec3){trial % 2 ? -2 : 1, 1.5 + draw(&seed), 0.7});
        m.origin = vec3_scale(draw_direction(&seed), 5);
        Affine back = affine_inverse(&m);
        Stand stand;
        stand_up(&stand, *state, curves, (Holding)(trial % HELD_COUNT), m, NULL);
        for (int i = 0; i < 100; i++) {
            Vec3 inside = affine_point(&m, (Vec3){0.1 * draw(&seed), draw(&seed), 0}), away = draw_direction(&seed),
                 normal;
            Sample s = trace(&stand.world, vec3_step(inside, away, 20), vec3_scale(away, -1));
            assert_true(s.is_hit);
            Vec3 own = affine_point(&back, to_vec3(s.world)), end = vec3_step(inside, away, 20 - s.hit.distance);
            assert_true(fabs(distance_to(curves, own, &normal)) < 1e-4);
            normal = affine_normal(&m, normal);
            assert_near(s.normal, normal.x, normal.y, normal.z, 1e-3);
            assert_near(s.pos, own.x, own.y, own.z, 1e-4);
            assert_near(s.world, end.x, end.y, end.z, 1e-3);
            Tangents tangents = world_tangents(&stand.world, &s.hit, READS(UV));
            Vec3 across = vec3_normalize(vec3_cross(tangents.along[0].world, tangents.along[1].world));
            assert_true(fabs(vec3_dot(across, normal)) > 0.999);
        }
        stand_down(&stand);
    }
    curves_destroy(curves);
}

// A segment is convex, so whatever leaves it outward meets nothing.
static void rays_that_leave_do_not_hit_again(void **state) {
    uint64_t seed = 2;
    for (int trial = 0; trial < 60; trial++) {
        double size = pow(10, 2 * draw(&seed)), radius = size * pow(10, 1.5 * draw(&seed) - 2);
        Vec3 from = vec3_scale(draw_direction(&seed), 10 * size), to = vec3_step(from, draw_direction(&seed), size);
        Curves *curves = line_of((Knot[]){knot_at(from, radius), knot_at(to, trial % 4 ? radius : radius / 4)}, 2);
        Affine turn = draw_rotation(&seed), m = affine_scaled(&turn, (Vec3){1, trial % 2 ? 3 : 1, 1});
        Stand stand;
        stand_up(&stand, *state, curves, (Holding)(trial % HELD_COUNT), m, NULL);
        for (int i = 0; i < 200; i++) {
            Vec3 inside = affine_point(&m, vec3_lerp(from, to, 0.5 + draw(&seed) / 2)), away = draw_direction(&seed);
            Sample s = trace(&stand.world, vec3_step(inside, away, 8 * size), vec3_scale(away, -1));
            if (!s.is_hit) continue;
            Vec3 facet = to_vec3(s.facet), onward = draw_direction(&seed);
            onward = vec3_scale(onward, copysign(1, vec3_dot(onward, facet)));
            assert_false(trace(&stand.world, vec3_step(to_vec3(s.world), facet, s.clearance), onward).is_hit);
        }
        stand_down(&stand);
        curves_destroy(curves);
    }
}

static void uv_and_color_follow_the_segment(void **state) {
    Curves *curves = line_of((Knot[]){{0, 0, 0, 0.5f}, {0, 2, 0, 0.5f}, {0, 4, 0, 0.5f}}, 3);
    Stand stand;
    stand_up(&stand, *state, curves, HELD_ALONE, AFFINE_IDENTITY, NULL);
    Sample s = trace(&stand.world, (Vec3){3, 2.5, 0}, (Vec3){-1, 0, 0});
    assert_near(((Float3){s.uv.x, s.uv.y, s.hit.distance}), 0.75, 12.5, 2.5, 1e-5);
    assert_near(s.color, 1.25, 1, 0, 1e-5);
    Tangents tangents = world_tangents(&stand.world, &s.hit, READS(UV));
    assert_float_equal(tangents.along[0].uv.x / tangents.along[0].world.z, -1 / PI, 1e-3);
    assert_float_equal(tangents.along[1].uv.y / tangents.along[1].world.y, 1, 1e-3);
    assert_near(trace(&stand.world, (Vec3){0.3, 9, 0}, (Vec3){0, -1, 0}).world, 0.3, 4.4, 0, 1e-5);
    assert_near(trace(&stand.world, (Vec3){0.3, -9, 0}, (Vec3){0, 1, 0}).normal, 0.6, -0.8, 0, 1e-5);
    // From inside, as in glass, the joint is not in the way.
    s = trace(&stand.world, (Vec3){0, 1, 0}, (Vec3){0, 1, 0});
    assert_near(s.world, 0, 4.5, 0, 1e-5);
    assert_near(trace(&stand.world, (Vec3){0, 1, 0}, (Vec3){1, 0, 0}).normal, 1, 0, 0, 1e-5);
    stand_down(&stand);
    curves_destroy(curves);
}

static void forms_are_blended_at_the_rays_moment(void **state) {
    for (size_t segments = 0; segments < 2; segments++) {
        Curves *open = line_of((Knot[]){{0, 0, 0, 0.2f}, {0, 2, 0, 0.2f}}, 2);
        Curves *shut = line_of((Knot[]){{0, 0, 4, 0.6f}, {0, 2, 4, 0.6f}}, 2);
        open->segment_count = shut->segment_count = segments;
        Stand stand;
        stand_up(&stand, *state, open, HELD_MOVING, AFFINE_IDENTITY, (const Curves *[]){open, shut});
        Float3 origin = {0, segments ? 1 : 2, 10}, direction = {0, 0, -1};
        Rays rays = {COMPONENTS(origin), COMPONENTS(direction), NULL, &(float){0.25f}};
        Hit hit;
        world_intersect(&stand.world, &rays, 1, false, &hit);
        assert_float_equal(hit.distance, 8.7, 1e-5);
        Sample s = describe(&stand.world, &rays, hit, ~(Inputs)0);
        assert_near(s.world, 0, origin.y, 1.3, 1e-5);
        assert_near(s.color, origin.y / 2, 1, 0, 1e-5);
        open->vitals = mem_copy((Vitals[]){{.age = 3}, {.age = 5}}, 2, sizeof(Vitals));
        Vitals vitals = {0};
        hit_vitals(&hit, &vitals);
        assert_float_equal(vitals.age, segments ? 0 : 5, 0);
        stand_down(&stand);
        curves_destroy(open);
        curves_destroy(shut);
    }
}

static void tubes_lie_on_the_hull_and_face_outward(void **state) {
    (void)state;
    Curves *curves = line_of(bent, 2);
    Mesh *mesh = mesh_from_curves(curves, 0.3);
    assert_int_equal(mesh->triangle_count, curves_triangles(curves, 0.3));
    for (size_t i = 0; i < mesh->point_count; i++) {
        Vec3 normal = {0, 0, 0};
        assert_true(fabs(distance_to(curves, to_vec3(mesh->points[i]), &normal)) < 1e-6);
        assert_near(mesh->normals[i], normal.x, normal.y, normal.z, 1e-5);
        assert_float_equal(mesh->uvs[i].y, 10 + 2 * mesh->colors[i].x, 1e-5);
        if (normal.x > 0.9) assert_float_equal(mesh->uvs[i].x, 0.75, 1e-6);
    }
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        const uint32_t *corners = mesh->triangles[i].corners;
        Vec3 a = to_vec3(mesh->points[corners[0]]), b = to_vec3(mesh->points[corners[1]]),
             c = to_vec3(mesh->points[corners[2]]);
        assert_true(vec3_dot(vec3_cross(vec3_sub(b, a), vec3_sub(c, a)), to_vec3(mesh->normals[corners[0]])) > 0);
    }
    mesh_destroy(mesh);
    curves_destroy(curves);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hits_lie_on_the_hull_under_any_transform),
        cmocka_unit_test(rays_that_leave_do_not_hit_again),
        cmocka_unit_test(uv_and_color_follow_the_segment),
        cmocka_unit_test(forms_are_blended_at_the_rays_moment),
        cmocka_unit_test(tubes_lie_on_the_hull_and_face_outward),
    };
    return cmocka_run_group_tests(tests, start_tracer, stop_tracer);
}
