// Primitives, lathes and tubes against their closed forms.
#include "lang/base/hash.h"
#include "runtime/geometry/lathe.h"
#include "runtime/geometry/primitives.h"
#include "runtime/geometry/tube.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// Flat facets fall short of a curved surface by about a sixth of the square of the angle that each spans.
#define FACET_LOSS 0.02

typedef struct {
    double area, volume, longest_edge;
    double least_agreement; // the cosine between a facet and the normal at one of its corners
    bool is_watertight;     // once points with the same bits are one, each edge is walked once each way
} Survey;

static double draw(uint64_t *seed) { return (double)((*seed = hash_mix(*seed, 0)) >> 11) * 0x1p-53; }

static uint64_t edge_key(const Float3 *from, const Float3 *to) {
    return hash_bytes(hash_bytes(0, from, sizeof *from), to, sizeof *to);
}

static Survey survey(const Mesh *mesh) {
    Survey found = {.least_agreement = 1};
    uint64_t balance = 0;
    for (const Triangle *triangle = mesh->triangles; triangle < mesh->triangles + mesh->triangle_count; triangle++) {
        const uint32_t *corners = triangle->corners;
        Vec3 a = to_vec3(mesh->points[corners[0]]), b = to_vec3(mesh->points[corners[1]]);
        Vec3 normal = vec3_cross(vec3_sub(b, a), vec3_sub(to_vec3(mesh->points[corners[2]]), a));
        found.area += vec3_length(normal) / 2;
        found.volume += vec3_dot(a, normal) / 6;
        for (int i = 0; i < 3; i++) {
            const Float3 *from = &mesh->points[corners[i]], *to = &mesh->points[corners[(i + 1) % 3]];
            balance += edge_key(from, to) - edge_key(to, from);
            found.longest_edge = fmax(found.longest_edge, float3_length(float3_sub(*to, *from)));
            double agreement = mesh->normals ? vec3_dot(vec3_normalize(normal), to_vec3(mesh->normals[corners[i]])) : 1;
            found.least_agreement = fmin(found.least_agreement, agreement);
        }
    }
    found.is_watertight = balance == 0;
    return found;
}

static void assert_near(double found, double expected, double share) {
    assert_float_equal(found, expected, share * fabs(expected) + 1e-6);
}

static Survey exact_survey(const Primitive *primitive) {
    double r = primitive->measures[0], h = primitive->measures[1], z = primitive->measures[2];
    double round = primitive->measures[BOX_ROUNDING], faces = 2 * (r * h + h * z + z * r), edges = r + h + z;
    switch (primitive->type) {
    case PRIMITIVE_SPHERE: return (Survey){4 * PI * r * r, .volume = 4 * PI * r * r * r / 3};
    case PRIMITIVE_DISC: return (Survey){.area = PI * r * r};
    case PRIMITIVE_CYLINDER: return (Survey){2 * PI * r * (r + h), .volume = PI * r * r * h};
    case PRIMITIVE_CONE: return (Survey){PI * r * (r + hypot(r, h)), .volume = PI * r * r * h / 3};
    case PRIMITIVE_CAPSULE: return (Survey){2 * PI * r * (2 * r + h), .volume = PI * r * r * (h + 4 * r / 3)};
    case PRIMITIVE_TORUS: return (Survey){4 * PI * PI * r * h, .volume = 2 * PI * PI * r * h * h};
    case PRIMITIVE_RECT: return (Survey){.area = r * z};
    default: // Steiner's formulas
        return (Survey){faces + 2 * PI * round * (edges + 2 * round),
                        .volume = r * h * z + faces * round + PI * round * round * (edges + 4 * round / 3)};
    }
}

static void check_primitive(const Primitive *primitive) {
    Mesh *mesh = mesh_primitive(primitive);
    Survey found = survey(mesh), exact = exact_survey(primitive);
    assert_near(found.area, exact.area, FACET_LOSS);
    assert_near(found.volume, exact.volume, FACET_LOSS);
    assert_int_equal(found.is_watertight, exact.volume > 0);
    assert_true(found.least_agreement > 0.95);
    if (primitive->is_even) {
        assert_true(found.longest_edge <= sqrt(2) + 1e-5);
        assert_near(primitive_triangles(primitive), (double)mesh->triangle_count, 0.1);
    }
    for (size_t i = 0; i < mesh->point_count; i++) {
        assert_true(fabsf(mesh->uvs[i].x - 0.5f) <= 0.5f && fabsf(mesh->uvs[i].y - 0.5f) <= 0.5f);
        if (mesh->normals) assert_near(float3_length(mesh->normals[i]), 1, 0);
    }
    mesh_destroy(mesh);
}

// Its cells are a metre wide.
static Primitive random_primitive(PrimitiveType type, uint64_t *seed) {
    Primitive primitive = {.type = type, .is_even = draw(seed) < 0.7};
    for (int i = 0; i < 3; i++) primitive.measures[i] = 5 + 8 * draw(seed);
    if (type == PRIMITIVE_TORUS) primitive.measures[0] += primitive.measures[1];
    if (type == PRIMITIVE_RECT) primitive.measures[1] = 0;
    if (type == PRIMITIVE_BOX && draw(seed) < 0.7) primitive.measures[BOX_ROUNDING] = 4 + 4 * draw(seed);
    if ((type == PRIMITIVE_CAPSULE || primitive.measures[BOX_ROUNDING] > 0) && draw(seed) < 0.3)
        primitive.measures[1] = 0;
    for (int i = 0; i < MOST_MEASURES; i++) primitive.cells[i] = ceil(primitive.measures[i]);
    return primitive;
}

static void primitives_match_their_closed_forms(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 96; trial++) {
        Primitive primitive = random_primitive((PrimitiveType)(trial % (PRIMITIVE_BOX + 1)), &seed);
        check_primitive(&primitive);
    }
}

static void topology_does_not_depend_on_the_measures(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (PrimitiveType type = 0; type <= PRIMITIVE_BOX; type++) {
        Primitive primitive = random_primitive(type, &seed), other = primitive;
        for (int i = 0; i < MOST_MEASURES; i++) other.measures[i] *= i * draw(&seed);
        Mesh *a = mesh_primitive(&primitive), *b = mesh_primitive(&other);
        assert_true(mesh_same_topology(a, b));
        mesh_destroy(a);
        mesh_destroy(b);
    }
}

static Survey survey_lathe(const Vec3 *profile, size_t count, bool is_reversed, bool is_even) {
    Vec3 points[8], plan[8];
    Arc arcs[8];
    for (size_t i = 0; i < count; i++) points[i] = plan[i] = profile[is_reversed ? count - 1 - i : i];
    Lathe lathe = {points, plan, count};
    assert_true(lathe_tidy(&lathe));
    lathe_arcs(&lathe, points, 1, arcs);
    Mesh *mesh = mesh_revolve(arcs, (RevolvePlan){arcs, lathe.count - 1, .is_even = is_even});
    Survey found = survey(mesh);
    mesh_destroy(mesh);
    return found;
}

static void lathes_follow_pappus_either_way_round(void **state) {
    (void)state;
    static const Vec3 washer[] = {{6, 0, 0}, {10, 0, 0}, {10, 0, 0}, {10, 3, 0}, {6, 3, 0}, {6, 1e-15, 0}};
    static const Vec3 spindle[] = {{-1e-16, 0, 0}, {9, 4, 0}, {0, 12, 0}, {0, 0, 0}};
    for (int i = 0; i < 4; i++) {
        Survey ring = survey_lathe(washer, COUNT_OF(washer), i & 1, i & 2);
        Survey top = survey_lathe(spindle, COUNT_OF(spindle), i & 1, i & 2);
        assert_near(ring.volume, 2 * PI * 8 * 12, FACET_LOSS);
        assert_near(top.volume, PI * 81 * 12 / 3, FACET_LOSS);
        assert_true(ring.is_watertight && top.is_watertight);
        assert_true(ring.least_agreement > 0.99 && top.least_agreement > 0.95); // so the corners are creased
    }
}

static Survey survey_tube(SweepKnot *given, size_t count, SweepEnds ends, bool is_smooth) {
    SweepKnot *plan = mem_copy(given, count, sizeof *given);
    count = tube_drop_repeats(given, plan, count, ends == SWEEP_CLOSED);
    Tube tube = {{given, plan, count, 48, ends}, .is_smooth = is_smooth};
    size_t total = (size_t)tube_knot_count(&tube);
    SweepKnot *knots = mem_alloc(total, sizeof *knots);
    tube_knots(&tube, given, knots);
    Sweep sweep = {knots, knots, total, 48, ends};
    MeshBuilder builder = {0};
    sweep_build(&builder, &sweep);
    Mesh *mesh = builder_finish(&builder);
    assert_true((double)mesh->triangle_count <= sweep_triangles(&sweep));
    Survey found = survey(mesh);
    assert_true(found.is_watertight);
    mesh_destroy(mesh);
    free(knots);
    free(plan);
    return found;
}

static void straight_tubes_are_capsules_frustums_and_balls(void **state) {
    (void)state;
    SweepKnot rod[] = {{{1, 1, 1}, 1}, {{1, 1, 1}, 1}, {{3, 4, 7}, 1}}, taper[] = {{{0, 0, 0}, 2}, {{0, 0, 3}, 1}};
    Survey capsule = survey_tube(rod, 3, SWEEP_ROUND_ENDS, false),
           frustum = survey_tube(taper, 2, SWEEP_FLAT_ENDS, false);
    assert_near(capsule.volume, PI * (7 + 4.0 / 3), FACET_LOSS);
    assert_near(frustum.volume, 7 * PI, FACET_LOSS);
    assert_true(capsule.least_agreement > 0.99 && frustum.least_agreement > 0.99);
    assert_near(survey_tube(rod, 1, SWEEP_ROUND_ENDS, true).volume, 4 * PI / 3, FACET_LOSS);
}

static void a_smooth_loop_through_a_circle_is_a_torus(void **state) {
    (void)state;
    SweepKnot knots[13];
    for (int i = 0; i < 13; i++) knots[i] = (SweepKnot){{5 * cos(i * PI / 6), 5 * sin(i * PI / 6), 0}, 1};
    Survey found = survey_tube(knots, 13, SWEEP_CLOSED, true);
    assert_near(found.volume, 10 * PI * PI, FACET_LOSS);
    assert_true(found.least_agreement > 0.99);
}

// A twist or a pinch, at the join or anywhere else, would tilt facets and lose volume.
static void a_knotted_loop_does_not_twist(void **state) {
    (void)state;
    enum { COUNT = 200 };
    SweepKnot knots[COUNT];
    double length = 0;
    for (int i = 0; i < COUNT; i++) {
        double t = 2 * PI * i / COUNT;
        knots[i] = (SweepKnot){{sin(t) + 2 * sin(2 * t), cos(t) - 2 * cos(2 * t), -sin(3 * t)}, 0.2};
    }
    for (int i = 0; i < COUNT; i++) length += vec3_length(vec3_sub(knots[(i + 1) % COUNT].point, knots[i].point));
    Survey found = survey_tube(knots, COUNT, SWEEP_CLOSED, false);
    assert_near(found.volume, PI * 0.04 * length, FACET_LOSS / 4);
    assert_true(found.least_agreement > 0.99);
}

// The parts overlap inside each corner, so with what is counted twice the volume is that of the straight tube.
static void sharp_corners_keep_their_thickness(void **state) {
    (void)state;
    uint64_t seed = 3;
    for (int trial = 0; trial < 30; trial++) {
        SweepKnot knots[8];
        double length = 0;
        for (int i = 0; i < 8; i++) {
            knots[i] = (SweepKnot){{floor(3 * draw(&seed)), floor(2 * draw(&seed)), floor(2 * draw(&seed))}, 0.1};
            if (i) length += vec3_length(vec3_sub(knots[i].point, knots[i - 1].point));
        }
        assert_near(survey_tube(knots, 8, SWEEP_FLAT_ENDS, false).volume, PI * 0.01 * length, FACET_LOSS);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(primitives_match_their_closed_forms),
        cmocka_unit_test(topology_does_not_depend_on_the_measures),
        cmocka_unit_test(lathes_follow_pappus_either_way_round),
        cmocka_unit_test(straight_tubes_are_capsules_frustums_and_balls),
        cmocka_unit_test(a_smooth_loop_through_a_circle_is_a_torus),
        cmocka_unit_test(a_knotted_loop_does_not_twist),
        cmocka_unit_test(sharp_corners_keep_their_thickness),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
