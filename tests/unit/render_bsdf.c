// Each lobe's samples against its density, and the energy of white materials.
#include "runtime/render/bsdf.h"

#include "tests/unit/render_support.h"

static AlbedoTable table;

static Bsdf bsdf_for(Finish finish, float cosine) {
    Float3 view = {safe_root(1 - square(cosine)), 0, cosine};
    return bsdf_create(finish, view, albedo_lookup(&table, finish.roughness, cosine));
}

// Bins of equal solid angle over the upper hemisphere, and one more for directions below it.
enum { RINGS = 8, SECTORS = 16, BINS = RINGS * SECTORS, CHI_SAMPLES = 50000, POINTS_PER_BIN = 610 };

static int bin_of(Float3 direction) {
    if (direction.z <= 0) return BINS;
    double turn = atan2(direction.y, direction.x) / (2 * PI) + 0.5;
    return (int)(direction.z * 0.999999 * RINGS) * SECTORS + (int)(turn * SECTORS) % SECTORS;
}

static double bin_chance(Bsdf bsdf, int bin) {
    double sum = 0;
    for (int i = 0, ring = bin / SECTORS; i < POINTS_PER_BIN; i++) {
        Float2 u = lattice_point(i, POINTS_PER_BIN);
        float z = ((float)ring + u.y) / RINGS, angle = (((float)(bin % SECTORS) + u.x) / SECTORS - 0.5f) * 2 * PI_F;
        sum += bsdf_evaluate(bsdf, (Float3){sqrtf(1 - z * z) * cosf(angle), sqrtf(1 - z * z) * sinf(angle), z}).density;
    }
    return sum * 2 * PI / (BINS * POINTS_PER_BIN);
}

static void expect_chi_square(Bsdf bsdf) {
    int counts[BINS + 1] = {0};
    uint64_t seed = 1;
    for (int i = 0; i < CHI_SAMPLES; i++) counts[bin_of(bsdf_sample(bsdf, draw_square(&seed)).direction)]++;
    // Bins that expect too few samples for the test are pooled with those below the horizon.
    double chi_square = 0, pool_expected = CHI_SAMPLES, pool_count = CHI_SAMPLES, freedom = 0;
    for (int bin = 0; bin < BINS; bin++) {
        double expected = CHI_SAMPLES * bin_chance(bsdf, bin);
        if (expected < 5) continue;
        chi_square += pow(counts[bin] - expected, 2) / expected;
        pool_expected -= expected, pool_count -= counts[bin], freedom++;
    }
    chi_square += pow(pool_count - pool_expected, 2) / fmax(pool_expected, 25);
    expect_near("chi-square", chi_square, freedom, 4 * sqrt(2 * freedom));
}

static void samples_follow_the_density(void **state) {
    (void)state;
    const Finish finishes[] = {{{0.5f, 0.5f, 0.5f}, 0.5f, 0, 0, 1.5f},
                               {{1, 0.8f, 0.3f}, 0.5f, 1, 1, 1.5f},
                               {{1, 1, 1}, 1, 1, 1, 1.5f},
                               {{0.1f, 0.2f, 0.1f}, 0.6f, 0, 1, 1.5f}};
    for (size_t i = 0; i < COUNT_OF(finishes); i++) {
        expect_chi_square(bsdf_for(finishes[i], 0.9f));
        expect_chi_square(bsdf_for(finishes[i], 0.3f));
    }
}

static double reflected(Bsdf bsdf) {
    enum { SAMPLES = 6765 };
    double sum = 0;
    for (int i = 0; i < SAMPLES; i++) sum += bsdf_sample(bsdf, lattice_point(i, SAMPLES)).weight.y;
    return sum / SAMPLES;
}

// The tolerance is that of the albedo table.
static void white_reflects_everything(void **state) {
    (void)state;
    const float roughnesses[] = {0, 0.05f, 0.15f, 0.3f, 0.55f, 0.8f, 1}, cosines[] = {0.05f, 0.3f, 0.7f, 1};
    for (size_t r = 0; r < COUNT_OF(roughnesses); r++)
        for (size_t c = 0; c < COUNT_OF(cosines); c++)
            for (int halves = 0; halves <= 2; halves++) {
                Finish white = {{1, 1, 1}, roughnesses[r], (float)halves / 2, 1, 1.5f};
                expect_near("the albedo of white", reflected(bsdf_for(white, cosines[c])), 1, 0.006);
            }
}

// At alpha 1 and normal incidence the integral is 1 - ln 2.
static void the_table_has_the_closed_form(void **state) {
    (void)state;
    Albedo albedo = albedo_lookup(&table, 1, 1);
    expect_near("the albedo of the roughest GGX", albedo.head_on + albedo.grazing, 1 - log(2), 0.001);
}

static void no_specular_is_lambertian(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int i = 0; i < 1000; i++) {
        Bsdf bsdf =
            bsdf_for((Finish){{0.2f, 0.5f, 0.9f}, draw_unit(&seed), 0, 0, 1.5f}, 0.01f + 0.99f * (float)i / 1000);
        Float3 light = draw_direction(&seed);
        expect_near("the value", bsdf_evaluate(bsdf, light).value.z, 0.9 * fmax(light.z, 0) / PI, 1e-6);
    }
}

static void roughness_zero_is_a_mirror(void **state) {
    (void)state;
    Bsdf metal = bsdf_for((Finish){{0.8f, 0.8f, 0.8f}, 0, 1, 1, 1.5f}, 0.6f);
    BsdfSample sample = bsdf_sample(metal, (Float2){0.3f, 0.9f});
    expect_near("the error of the direction", float3_length(float3_sub(sample.direction, (Float3){-0.8f, 0, 0.6f})), 0,
                1e-6);
    expect_near("the weight", sample.weight.x, 0.8 + 0.2 * pow(0.4, 5), 1e-6);
    assert_true(sample.density == 0 && bsdf_evaluate(metal, sample.direction).value.x == 0);
    expect_near("black glaze head on", reflected(bsdf_for((Finish){{0, 0, 0}, 0, 0, 1, 1.5f}, 1)), 0.04, 1e-6);
}

int main(void) {
    albedo_table_fill(&table);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_follow_the_density),    cmocka_unit_test(white_reflects_everything),
        cmocka_unit_test(the_table_has_the_closed_form), cmocka_unit_test(no_specular_is_lambertian),
        cmocka_unit_test(roughness_zero_is_a_mirror),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
