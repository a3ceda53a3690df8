// The sampling of light shapes against closed forms, and the chances of the light tree.
#include "runtime/render/light_shapes.h"
#include "runtime/render/light_tree.h"

#include "tests/unit/render_support.h"

enum { SAMPLES = 4181 };

static const Float3 origin = {0, 0, 0};

// Lambert's formula: the irradiance from a triangle of radiance 1 that is wholly above the horizon.
static double triangle_irradiance(const Float3 corners[3], Float3 normal) {
    double sum = 0;
    for (int i = 0; i < 3; i++) {
        Vec3 a = vec3_normalize(to_vec3(corners[i])), b = vec3_normalize(to_vec3(corners[(i + 1) % 3]));
        sum += acos(vec3_dot(a, b)) * vec3_dot(vec3_normalize(vec3_cross(a, b)), to_vec3(normal));
    }
    return fabs(sum) / 2;
}

static void triangles_give_lamberts_irradiance(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 40; trial++) {
        Float3 corners[3];
        for (int i = 0; i < 3; i++) {
            corners[i] = float3_scale(draw_direction(&seed), powf(10, (float)(trial % 4 - 2)));
            corners[i].z = 1 + fabsf(corners[i].z) / 10;
        }
        Float3 first = float3_sub(corners[1], corners[0]), second = float3_sub(corners[2], corners[0]);
        Float3 normal = float3_normalize(float3_cross(first, second));
        normal = float3_scale(normal, -copysignf(1, float3_dot(normal, corners[0])));
        LightShape shape = {corners[0], {first, second, normal}, grey(1)};
        double sum = 0, exact = triangle_irradiance(corners, (Float3){0, 0, 1});
        for (int i = 0; i < SAMPLES; i++) {
            LightAim aim = triangle_aim(shape, origin, lattice_point(i, SAMPLES));
            sum += aim.spread * aim.direction.z / SAMPLES;
        }
        expect_near("a triangle's irradiance", sum / exact, 1, 0.002);
        shape.axes.z = float3_scale(normal, -1);
        assert_true(triangle_aim(shape, origin, (Float2){0.5f, 0.5f}).spread == 0);
    }
}

// A spheroid with radii a, a and b, seen along its axis from d, fills a cone whose tangent is a / sqrt(d^2 - b^2).
static void spheroids_fill_their_cone(void **state) {
    (void)state;
    const float cases[][3] = {{1, 1, 1.01f}, {0.01f, 0.01f, 100}, {2, 0.5f, 1}, {0.2f, -1, 3}};
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        float a = cases[k][0], b = cases[k][1], d = cases[k][2];
        LightShape shape = {{0, 0, d}, {{a, 0, 0}, {0, a, 0}, {0, 0, b}}, grey(1)};
        double sum = 0;
        for (int i = 0; i < SAMPLES; i++) {
            LightAim aim = sphere_aim(shape, origin, lattice_point(i, SAMPLES));
            Float3 end = float3_sub(float3_scale(aim.direction, aim.distance), shape.origin);
            expect_near("the radius at the ray's end", float3_length(basis_solve(shape.axes, end)), 1, 0.005);
            sum += aim.spread * aim.direction.z / SAMPLES;
        }
        expect_near("a spheroid's irradiance", sum / (PI * a * a / (a * a + d * d - b * b)), 1, 0.003);
    }
}

static LightLeaf draw_leaf(uint64_t *seed, uint32_t light) {
    Vec3 place = to_vec3(float3_scale(draw_direction(seed), 5));
    LightLeaf leaf = {.box = {place, place}, .bounds = {.axis = draw_direction(seed), .cos_spread = 1}, .light = light};
    leaf.bounds.intensity = 0.1f + draw_unit(seed);
    return leaf;
}

static void the_tree_can_choose_every_light_that_shines(void **state) {
    (void)state;
    enum { LIGHTS = 300, POINTS = 100 };
    uint64_t seed = 2;
    LightLeaf lights[LIGHTS], leaves[LIGHTS];
    for (uint32_t i = 0; i < LIGHTS; i++) leaves[i] = lights[i] = draw_leaf(&seed, i);
    LightTree tree = light_tree_build(leaves, LIGHTS);
    Receivers receivers = {.count = POINTS};
    Floats u = {0}, chances;
    Words chosen;
    for (size_t i = 0; i < POINTS; i++) {
        set3(&receivers.position, i, float3_scale(draw_direction(&seed), (float)i / 10));
        set3(&receivers.normal, i, draw_direction(&seed));
        u.at[i] = draw_unit(&seed);
    }
    light_tree_choose(&tree, &receivers, &u, &chosen, &chances);

    for (size_t i = 0; i < POINTS; i++) {
        Float3 position = get3(&receivers.position, i), normal = get3(&receivers.normal, i);
        assert_true(chances.at[i] == light_tree_chance(&tree, chosen.at[i], position, normal));
        double total = 0;
        for (uint32_t light = 0; light < LIGHTS; light++) {
            Float3 towards = float3_normalize(float3_sub(to_float3(lights[light].box.min), position));
            float chance = light_tree_chance(&tree, light, position, normal);
            if (float3_dot(towards, normal) > 1e-3f && float3_dot(towards, lights[light].bounds.axis) < -1e-3f)
                assert_true(chance > 0);
            total += chance;
        }
        assert_true(total < 1 + 1e-5);
    }
    light_tree_free(&tree);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(triangles_give_lamberts_irradiance),
        cmocka_unit_test(spheroids_fill_their_cone),
        cmocka_unit_test(the_tree_can_choose_every_light_that_shines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
