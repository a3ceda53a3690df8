#include "runtime/geometry/isosurface.h"

#include "runtime/signal/algebra.h"
#include "runtime/signal/wide.h"
#include "tests/unit/mesh_measures.h"

// A field of a point and one number, in a box from -1 to 1.
typedef Scalar Shape(Graph *graph, SVec3 p, double number);

static Scalar ball(Graph *graph, SVec3 p, double radius) {
    return s_sub(graph, svec3_length(graph, p), scalar(radius));
}

// The same ball, but far from a distance.
static Scalar steep_ball(Graph *graph, SVec3 p, double radius) {
    Scalar square = svec3_dot(graph, p, p);
    return s_sub(graph, scalar(1 / pow(radius, 4)), s_div(graph, scalar(1), s_mul(graph, square, square)));
}

static Scalar ring(Graph *graph, SVec3 p, double thickness) {
    Scalar across = ball(graph, (SVec3){p.x, scalar(0), p.z}, 0.6);
    return ball(graph, (SVec3){across, p.y, scalar(0)}, thickness);
}

// A unit cube, turned at random.
static Scalar cube(Graph *graph, SVec3 p, double number) {
    uint64_t seed = (uint64_t)number;
    Vec3 x = to_vec3(draw_direction(&seed)), y = vec3_normalize(vec3_cross(x, to_vec3(draw_direction(&seed))));
    const Vec3 axes[3] = {x, y, vec3_cross(x, y)};
    Scalar most = scalar(0);
    for (int i = 0; i < 3; i++)
        most = s_max(graph, most, s_abs(graph, svec3_dot(graph, p, svec3(axes[i].x, axes[i].y, axes[i].z))));
    return s_sub(graph, most, scalar(0.5));
}

// Noise as fine as the cells, which gives every case of a cube.
static Scalar rubble(Graph *graph, SVec3 p, double seed) {
    Scalar place[3];
    svec3_store(svec3_scale(graph, p, scalar(2.1 + seed)), place);
    return s_noise(graph, place, 3, scalar(seed));
}

typedef struct {
    Graph *graph;
    Tapes *tapes;
    Formula formula;
    Probe probe;
} Bench;

static Bench bench_create(Shape *shape, double number, int threads) {
    Bench bench = {graph_create(1 << 20), tapes_create(), .probe = {.pool = pool_create(threads), .half = {1, 1, 1}}};
    Graph *graph = bench.graph;
    SVec3 p = {s_input(graph, INPUT_POS, 0), s_input(graph, INPUT_POS, 1), s_input(graph, INPUT_POS, 2)};
    Scalar distance = shape(graph, p, number);
    bench.formula = formula_create(bench.tapes, graph, &distance, 1);
    float *params = mem_alloc(bench.formula.param_count + 1, sizeof *params);
    formula_params(&bench.formula, graph, 0, params);
    bench.probe.shader = (Shader){bench.formula.tape, params};
    return bench;
}

static void bench_destroy(Bench *bench) {
    free((float *)bench->probe.shader.params);
    formula_destroy(bench->tapes, bench->graph, &bench->formula);
    tapes_destroy(bench->tapes);
    graph_destroy(bench->graph);
    pool_destroy(bench->probe.pool);
}

static Mesh *surface_of(Shape *shape, double number, int cells, int threads) {
    Bench bench = bench_create(shape, number, threads);
    double triangles;
    Mesh *mesh = isosurface_create(&bench.probe, (int[]){cells, cells + 1, cells + 2}, 1e9, &triangles);
    bench_destroy(&bench);
    assert_true(triangles == (double)mesh->triangle_count);
    return mesh;
}

// Frees the mesh.
static void expect_solid(Mesh *mesh, long euler, double volume, double share) {
    Measures measures = measure_mesh(mesh);
    assert_int_equal(measures.open + measures.crowded, 0);
    assert_int_equal(measures.euler, euler);
    expect_near("volume", measures.volume, volume, share * volume);
    mesh_destroy(mesh);
}

static void expect_ball(Mesh *mesh, double radius) {
    for (size_t i = 0; i < mesh->point_count; i++) {
        expect_near("radius", float3_length(mesh->points[i]), radius, 5e-4);
        expect_near("normal", float3_dot(mesh->normals[i], float3_normalize(mesh->points[i])), 1, 1e-4);
    }
    // Chords of about a cell lose a share of the order of (cell / radius)^2.
    expect_solid(mesh, 2, 4 * PI / 3 * pow(radius, 3), 0.004);
}

static void smooth_solids_have_their_volume_and_genus(void **state) {
    (void)state;
    expect_ball(surface_of(ball, 0.8, 40, 1), 0.8);
    expect_ball(surface_of(steep_ball, 0.8, 41, 1), 0.8);
    expect_solid(surface_of(ring, 0.3, 60, 1), 0, 2 * PI * PI * 0.6 * 0.3 * 0.3, 0.004);
}

static void the_box_closes_a_solid(void **state) {
    (void)state;
    for (int cells = 1; cells < 14; cells++) expect_solid(surface_of(ball, 5, cells, 1), 2, 8, 1e-5);
    double cap = PI * 0.2 * 0.2 * (3 * 1.2 - 0.2) / 3;
    expect_solid(surface_of(ball, 1.2, 40, 1), 2, 4 * PI / 3 * pow(1.2, 3) - 6 * cap, 0.002);
    expect_solid(surface_of(ball, -1, 8, 1), 0, 0, 0);
}

// Marching cubes alone cuts about 2% off at this resolution.
static void edges_are_sharp(void **state) {
    (void)state;
    for (int seed = 0; seed < 20; seed++) {
        Mesh *mesh = surface_of(cube, seed, 20, 1);
        Measures measures = measure_mesh(mesh);
        assert_int_equal(measures.open, 0);
        expect_near("volume", measures.volume, 1, 1e-3);
        mesh_destroy(mesh);
    }
}

static void any_field_is_watertight_at_any_thread_count(void **state) {
    (void)state;
    for (int seed = 0; seed < 12; seed++) {
        Mesh *mesh = surface_of(rubble, seed, 5 + 2 * seed, 1), *again = surface_of(rubble, seed, 5 + 2 * seed, 3);
        Measures measures = measure_mesh(mesh);
        assert_int_equal(measures.open, 0);
        assert_int_equal(measures.crowded, 0);
        assert_int_equal(again->triangle_count, mesh->triangle_count);
        assert_memory_equal(again->triangles, mesh->triangles, mesh->triangle_count * sizeof(Triangle));
        assert_memory_equal(again->points, mesh->points, mesh->point_count * sizeof(Float3));
        assert_memory_equal(again->normals, mesh->normals, mesh->point_count * sizeof(Float3));
        mesh_destroy(mesh);
        mesh_destroy(again);
    }
}

static void points_follow_a_growing_ball(void **state) {
    (void)state;
    Bench before = bench_create(steep_ball, 0.8, 1), after = bench_create(steep_ball, 0.9, 1);
    Mesh *mesh = surface_of(steep_ball, 0.8, 40, 1);
    expect_ball(isosurface_follow(mesh, &before.probe, &after.probe), 0.9);
    mesh_destroy(mesh);
    bench_destroy(&before);
    bench_destroy(&after);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(smooth_solids_have_their_volume_and_genus),
        cmocka_unit_test(the_box_closes_a_solid),
        cmocka_unit_test(edges_are_sharp),
        cmocka_unit_test(any_field_is_watertight_at_any_thread_count),
        cmocka_unit_test(points_follow_a_growing_ball),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
