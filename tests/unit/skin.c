// Skinning and automatic weights, against closed forms.
#include "runtime/rig/skin.h"

#include "runtime/geometry/primitives.h"
#include "tests/unit/mesh_measures.h"

static void expect_point(Float3 got, Vec3 want, double tolerance) {
    if (vec3_length(vec3_sub(to_vec3(got), want)) <= tolerance) return;
    fail_msg("(%g, %g, %g) is not (%g, %g, %g)", got.x, got.y, got.z, want.x, want.y, want.z);
}

static Affine turn_about(Vec3 pivot, Vec3 axis, double angle, Vec3 scale) {
    Affine m = trs_to_affine(&(Trs){{0, 0, 0}, quat_axis_angle(vec3_normalize(axis), angle), scale});
    m.origin = vec3_sub(pivot, affine_vector(&m, pivot));
    return m;
}

// A capsule of radius 0.1 along Y, whose straight part is 2 long.
static Mesh *limb(double around, double along) {
    return mesh_primitive(&(Primitive){PRIMITIVE_CAPSULE, {0.1, 2}, true, {around, along}});
}

static Weights *even_weights(size_t count, size_t joints) {
    Influence *rows = mem_alloc(count * joints, sizeof *rows);
    for (size_t i = 0; i < count * joints; i++) rows[i] = (Influence){(uint32_t)(i % joints), 3};
    Weights *weights = weights_create(rows, count, joints);
    free(rows);
    return weights;
}

// Joints of equal weight must move the whole mesh as `want` does, and leave it right side out.
static void expect_move(Pool *pool, Affine to_rig, const Affine *carries, size_t joints, Skinning how, Affine want) {
    Mesh *rest = limb(2, 4);
    Weights *weights = even_weights(rest->point_count, joints);
    Mesh *posed = skin_mesh(rest, &to_rig, weights, carries, joints, how, pool);
    for (size_t i = 0; i < rest->point_count; i++) {
        expect_point(posed->points[i], affine_point(&want, to_vec3(rest->points[i])), 2e-5);
        expect_point(posed->normals[i], affine_normal(&want, to_vec3(rest->normals[i])), 2e-5);
    }
    assert_true(measure_mesh(posed).volume > 0);
    assert_ptr_equal(posed->rest, rest->points);
    mesh_destroy(posed);
    weights_destroy(weights);
    mesh_destroy(rest);
}

static void a_twist_collapses_only_linear_skin(void **pool) {
    Vec3 pivot = {3, 1, -2}, up = {0, 1, 0}, same = {1, 1, 1};
    for (int angle = -170; angle <= 170; angle += 34) {
        double half = radians(angle) / 2;
        Affine carries[] = {turn_about(pivot, up, 2, same), turn_about(pivot, up, 2 + 2 * half, same)};
        expect_move(*pool, AFFINE_IDENTITY, carries, 2, SKINNING_DUAL, turn_about(pivot, up, 2 + half, same));
        expect_move(*pool, AFFINE_IDENTITY, carries, 2, SKINNING_LINEAR,
                    turn_about(pivot, up, 2 + half, (Vec3){cos(half), 1, cos(half)}));
    }
}

static void dual_skin_blends_scale_about_the_joint(void **pool) {
    Vec3 pivot = {3, 1, -2}, up = {0, 1, 0};
    Affine carries[] = {turn_about(pivot, up, 0, (Vec3){2, 1, 2}), turn_about(pivot, up, 2, (Vec3){2, 3, 2})};
    expect_move(*pool, AFFINE_IDENTITY, carries, 2, SKINNING_DUAL, turn_about(pivot, up, 1, (Vec3){2, 2, 2}));
}

static Affine random_affine(unsigned short seed[3]) {
    Vec3 v[3];
    for (int i = 0; i < 3; i++) v[i] = (Vec3){erand48(seed) + 0.5, erand48(seed) + 0.5, erand48(seed) + 0.5};
    v[2].y *= erand48(seed) < 0.5 ? -1 : 1;
    return turn_about(v[0], v[1], 7 * erand48(seed), v[2]);
}

static void joints_that_agree_move_skin_exactly(void **pool) {
    unsigned short seed[3] = {1, 2, 3};
    for (size_t joints = 1; joints <= 20; joints++) {
        Affine a = random_affine(seed), b = random_affine(seed), to_rig = random_affine(seed), carries[20];
        for (size_t i = 0; i < joints; i++) carries[i] = affine_mul(&a, &b);
        expect_move(*pool, to_rig, carries, joints, SKINNING_LINEAR, affine_mul(carries, &to_rig));
        expect_move(*pool, to_rig, carries, joints, SKINNING_DUAL, affine_mul(carries, &to_rig));
        expect_move(*pool, to_rig, carries, 0, SKINNING_DUAL, to_rig);
    }
}

static int add_joint(Skeleton *skeleton, const char *name, int parent, double x, double y) {
    return skeleton_add(skeleton, name, parent, (Trs){{x, y, 0}, QUAT_IDENTITY, {1, 1, 1}});
}

static double weight_of(const Weights *weights, size_t point, int joint) {
    double sum = 0, found = 0;
    for (size_t i = weights->starts[point]; i < weights->starts[point + 1]; i++) {
        sum += weights->influences[i].weight;
        if (weights->influences[i].joint == (uint32_t)joint) found = weights->influences[i].weight;
    }
    assert_true(fabs(sum - 1) < 1e-5);
    return found;
}

// On a tube of radius r the far bone's share is exp(-2 |y| / r) / 2. Dropping faint weights changes it by 0.01.
static void heat_falls_exponentially_from_a_joint(void **pool) {
    Skeleton *skeleton = skeleton_create();
    int twin = add_joint(skeleton, "twin", add_joint(skeleton, "upper", NO_JOINT, 0, -1), 0, 1);
    int lower = add_joint(skeleton, "lower", twin, 0, 0);
    skeleton->joints.items[lower].tip = (Vec3){0, 1, 0};
    Mesh *mesh = limb(6, 160);
    Pool *alone = pool_create(1);
    Weights *weights = weights_automatic(mesh, &AFFINE_IDENTITY, skeleton, *pool);
    Weights *again = weights_automatic(mesh, &AFFINE_IDENTITY, skeleton, alone);
    for (size_t i = 0; i < mesh->point_count; i++) {
        double y = mesh->points[i].y, far = exp(-20 * fabs(y)) / 2;
        assert_true(fabs(weight_of(weights, i, lower) - (y < 0 ? far : 1 - far)) < 0.02);
        assert_true(weight_of(weights, i, twin) == 0);
        assert_true(weight_of(weights, i, lower) == weight_of(again, i, lower));
    }
    weights_destroy(weights);
    weights_destroy(again);
    pool_destroy(alone);
    mesh_destroy(mesh);
    skeleton_release(skeleton);
}

// The right leg is so much thicker that its inner side is nearer to the left leg's bone than to its own.
static void one_leg_does_not_pull_the_other(void **pool) {
    Skeleton *skeleton = skeleton_create();
    int legs[] = {add_joint(skeleton, "left", NO_JOINT, 0, 1), add_joint(skeleton, "right", NO_JOINT, 0.42, 1)};
    for (int i = 0; i < 2; i++) skeleton->joints.items[i].tip = (Vec3){0, -2, 0};
    Mesh *leg = limb(4, 30);
    size_t points = leg->point_count, triangles = leg->triangle_count;
    Mesh *mesh = mesh_create(2 * points + 1, 2 * triangles); // the last point is in no triangle
    for (size_t i = 0; i < points; i++) {
        mesh->points[i] = leg->points[i];
        mesh->points[points + i] = (Float3){0.42f + 3 * leg->points[i].x, leg->points[i].y, 3 * leg->points[i].z};
    }
    for (size_t i = 0; i < triangles; i++) {
        mesh->triangles[i] = leg->triangles[i];
        for (int j = 0; j < 3; j++) // inside out
            mesh->triangles[triangles + i].corners[2 - j] = leg->triangles[i].corners[j] + (uint32_t)points;
    }
    for (size_t holes = 0; holes <= 3; holes += 3) {
        mesh->triangle_count -= holes;
        Weights *weights = weights_automatic(mesh, &AFFINE_IDENTITY, skeleton, *pool);
        for (size_t i = 0; i < mesh->point_count; i++) assert_true(weight_of(weights, i, legs[i / points % 2]) == 1);
        weights_destroy(weights);
    }
    mesh_destroy(mesh);
    mesh_destroy(leg);
    skeleton_release(skeleton);
}

// In a ring, a bone across the hole is behind the outer wall's points, but hidden from them by the inner wall.
static void a_wall_hides_a_bone(void **pool) {
    Skeleton *skeleton = skeleton_create();
    add_joint(skeleton, "in_hole", NO_JOINT, 0, 0);
    int inside = add_joint(skeleton, "in_tube", NO_JOINT, 1, 0);
    Mesh *mesh = mesh_primitive(&(Primitive){PRIMITIVE_TORUS, {1, 0.3}, true, {12, 4}});
    Weights *weights = weights_automatic(mesh, &AFFINE_IDENTITY, skeleton, *pool);
    for (size_t i = 0; i < mesh->point_count; i++) assert_true(weight_of(weights, i, inside) == 1);
    weights_destroy(weights);
    mesh_destroy(mesh);
    skeleton_release(skeleton);
}

static int start_pool(void **pool) {
    *pool = pool_create(3);
    return 0;
}

static int stop_pool(void **pool) {
    pool_destroy(*pool);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_twist_collapses_only_linear_skin),  cmocka_unit_test(dual_skin_blends_scale_about_the_joint),
        cmocka_unit_test(joints_that_agree_move_skin_exactly), cmocka_unit_test(heat_falls_exponentially_from_a_joint),
        cmocka_unit_test(one_leg_does_not_pull_the_other),     cmocka_unit_test(a_wall_hides_a_bone),
    };
    return cmocka_run_group_tests(tests, start_pool, stop_pool);
}
