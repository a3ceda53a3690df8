// Grids, tracking, marching and the phase function, against closed forms and plain quadrature.
#include "runtime/render/marching.h"
#include "runtime/render/phase.h"
#include "tests/unit/render_support.h"

enum { DRAWS = 8000 };

typedef float Formula3(Float3 place, uint64_t *seed);

static Grid grid_from(int x_voxels, int y_voxels, int z_voxels, Formula3 *formula, float scale) {
    Grid grid = grid_create((int[]){x_voxels, y_voxels, z_voxels}, 1);
    uint64_t seed = 7;
    for (int z = 0; z <= z_voxels; z++)
        for (int y = 0; y <= y_voxels; y++)
            for (int x = 0; x <= x_voxels; x++) {
                Float3 place = {(float)x / (float)x_voxels, (float)y / (float)y_voxels, (float)z / (float)z_voxels};
                grid_row(&grid, y, z)[x] = scale * formula(place, &seed);
            }
    Pool *pool = pool_create(1);
    grid_measure(&grid, pool);
    pool_destroy(pool);
    return grid;
}

static float product(Float3 place, uint64_t *seed) {
    (void)seed;
    return place.x * place.y * place.z;
}

// Empty below y = 0.4, and rare spikes above.
static float specks(Float3 place, uint64_t *seed) {
    return place.y > 0.4f && draw_unit(seed) < 0.02f ? draw_unit(seed) : 0;
}

static float lumps(Float3 place, uint64_t *seed) { return place.x < 0.5f ? draw_unit(seed) : 0.5f + draw_unit(seed); }

// Fills the cube from 0 to 1.
static Volume volume_of(Grid density) {
    return (Volume){.inward = AFFINE_IDENTITY, .density = density, .albedo.constant = {1, 1, 1}};
}

// Passes through the cube, or starts in it.
static Segment draw_segment(uint64_t *seed) {
    Float2 across = draw_square(seed);
    Float3 through = {across.x, across.y, draw_unit(seed)}, direction = draw_direction(seed);
    return (Segment){float3_step(through, direction, -draw_unit(seed)), direction, INFINITY, 0};
}

static double depth_by_quadrature(const Grid *grid, const Segment *segment, double reach) {
    enum { STEPS = 20000 };
    double sum = 0;
    for (int i = 0; i < STEPS; i++) {
        Float3 p = float3_step(segment->origin, segment->direction, (float)((i + 0.5) * reach / STEPS));
        if (largest(p) <= 1 && largest(float3_scale(p, -1)) <= 0) sum += grid_number(grid, p);
    }
    return sum * reach / STEPS;
}

static void a_trilinear_grid_is_exact(void **state) {
    (void)state;
    Volume volume = volume_of(grid_from(11, 5, 20, product, 1));
    expect_near("a value", grid_number(&volume.density, (Float3){0.3f, 0.7f, 0.9f}), 0.3 * 0.7 * 0.9, 1e-6);
    expect_near("a value outside", grid_number(&volume.density, (Float3){2, 1, 0.5f}), 0.5, 1e-6);
    Segment diagonal = {grey(-1), float3_normalize(grey(1)), INFINITY, 0};
    expect_near("the diagonal", march_transmittance(&(Medium){&volume, 1}, &diagonal), exp(-sqrt(3) / 4), 1e-5);
    grid_free(&volume.density);
}

static void expect_beer(const Medium *medium, const Segment *segment, float near_reach) {
    double depth = 0, near_depth = 0, through = 0, missed = 0, missed_near = 0;
    for (size_t i = 0; i < medium->count; i++) {
        depth += depth_by_quadrature(&medium->volumes[i].density, segment, 3);
        near_depth += depth_by_quadrature(&medium->volumes[i].density, segment, near_reach);
    }
    for (int i = 0; i < DRAWS; i++) {
        Collision collision = {.distance = INFINITY};
        through += track_transmittance(medium, segment, lattice_point(i, DRAWS));
        missed += !track_collision(medium, segment, lattice_point(i, DRAWS), &collision);
        missed_near += collision.distance > near_reach;
    }
    double tolerance = 4 * 0.5 / sqrt(DRAWS); // four deviations of a coin toss
    expect_near("the marched transmittance", march_transmittance(medium, segment), exp(-depth), 1e-3);
    expect_near("the tracked transmittance", through / DRAWS, exp(-depth), tolerance);
    expect_near("the share with no collision", missed / DRAWS, exp(-depth), tolerance);
    expect_near("the share with none nearby", missed_near / DRAWS, exp(-near_depth), tolerance);
}

// The specks are steep enough to be integrated by voxels, and the lumps are tracked.
static void overlapping_grids_obey_beer(void **state) {
    (void)state;
    Volume volumes[] = {volume_of(grid_from(21, 30, 9, lumps, 1.5f)), volume_of(grid_from(24, 24, 24, specks, 150)),
                        volume_of((Grid){.constant = grey(0.3f)})};
    uint64_t seed = 1;
    for (int i = 0; i < 12; i++) {
        Segment segment = draw_segment(&seed);
        expect_beer(&(Medium){volumes + i % 2, 1}, &segment, 0.7f);
        expect_beer(&(Medium){volumes, 3}, &segment, 0.7f);
    }
    grid_free(&volumes[0].density);
    grid_free(&volumes[1].density);
}

static void an_enormous_density_is_quick(void **state) {
    (void)state;
    Volume volume = volume_of(grid_from(24, 24, 24, specks, 1e12f));
    Medium medium = {&volume, 1};
    uint64_t seed = 2;
    for (int i = 0; i < 200; i++) {
        Segment segment = draw_segment(&seed);
        Collision collision;
        float exact = march_transmittance(&medium, &segment);
        if (exact > 0.001f && exact < 0.999f) continue;
        expect_near("the transmittance", track_transmittance(&medium, &segment, (Float2){0.5f, 0.5f}), exact, 0.001);
        assert_int_equal(track_collision(&medium, &segment, (Float2){0.5f, 0.5f}, &collision), exact < 0.5f);
    }
    grid_free(&volume.density);
}

// Along the edge where the emission is 3 z and the density 2, the light is the integral of 3 z exp(-2 z).
static void emission_is_its_integral(void **state) {
    (void)state;
    Volume volume = volume_of((Grid){.constant = grey(2)});
    volume.emission = grid_from(4, 4, 37, product, 3);
    Medium medium = {&volume, 1};
    double exact = 0.75 * (1 - 3 * exp(-2)), sum = 0;
    Segment segment = {{1, 1, -5}, {0, 0, 1}, INFINITY, 0};
    uint64_t seed = 3;
    for (int i = 0; i < DRAWS; i++) {
        Collision collision = {.distance = INFINITY};
        track_collision(&medium, &segment, lattice_point(i, DRAWS), &collision);
        sum += track_emission(&medium, &(Segment){segment.origin, segment.direction, collision.distance, 0}, 8,
                              draw_unit(&seed))
                   .y;
    }
    expect_near("the tracked emission", sum / DRAWS, exact, 0.005);

    March march;
    assert_true(march_volume(&medium, &volume, &segment, &march));
    expect_near("the marched emission", march.emission.y, exact, 0.001);
    for (size_t i = 0; i < march.stop_count; i++) {
        double share = (1 - exp(-2)) / (double)march.stop_count;
        expect_near("a stop's share", march.stops[i].albedo.x, share, 1e-5);
        expect_near("a stop's distance", march.stops[i].distance, 5 - log(1 - ((double)i + 0.5) * share) / 2, 1e-4);
    }
    grid_free(&volume.emission);
}

enum { BANDS = 16, SECTORS = 4 };

static double band_chance(float g, int band) {
    enum { STEPS = 2000 };
    double sum = 0;
    for (int i = 0; i < STEPS; i++) sum += phase_density(g, (float)((band + (i + 0.5) / STEPS) * 2 / BANDS - 1));
    return sum / STEPS * 4 * PI / BANDS;
}

static void the_phase_function_is_sampled_by_its_density(void **state) {
    (void)state;
    enum { SAMPLES = 100000 };
    const float anisotropies[] = {-0.7f, 0, 1e-6f, 0.3f, 0.85f};
    uint64_t seed = 4;
    for (size_t k = 0; k < COUNT_OF(anisotropies); k++) {
        float g = anisotropies[k];
        double counts[BANDS][SECTORS] = {{0}}, cosines = 0, chi_square = 0, total = 0;
        for (int i = 0; i < SAMPLES; i++) {
            Float3 direction = phase_sample(g, draw_square(&seed));
            expect_near("a direction's length", float3_length(direction), 1, 1e-5);
            counts[(int)lesser((direction.z + 1) * BANDS / 2, BANDS - 1)][(direction.x > 0) + 2 * (direction.y > 0)]++;
            cosines += direction.z;
        }
        for (int band = 0; band < BANDS; band++) {
            double chance = band_chance(g, band), expected = chance * SAMPLES / SECTORS;
            total += chance;
            for (int sector = 0; sector < SECTORS; sector++)
                chi_square += pow(counts[band][sector] - expected, 2) / expected;
        }
        expect_near("the integral", total, 1, 1e-3);
        expect_near("the mean cosine", cosines / SAMPLES, g, 0.008);
        assert_true(chi_square < 114); // passed by chance once in 10,000 times, at 63 degrees of freedom
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trilinear_grid_is_exact),
        cmocka_unit_test(overlapping_grids_obey_beer),
        cmocka_unit_test(an_enormous_density_is_quick),
        cmocka_unit_test(emission_is_its_integral),
        cmocka_unit_test(the_phase_function_is_sampled_by_its_density),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
