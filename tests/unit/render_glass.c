// Glass and leaves: closed forms, samples against their density, and the energy of white materials.
#include "runtime/render/sheer.h"

#include "tests/unit/render_support.h"

static AlbedoTable table;

static Float3 view_at(float cosine) { return (Float3){safe_root(1 - square(cosine)), 0, cosine}; }

static Sheer white_sheer(float roughness, float metallic, Clarity clarity, float cosine) {
    return sheer_create((Finish){{1, 1, 1}, roughness, metallic, 1, 1.5f}, clarity, view_at(cosine),
                        albedo_lookup(&table, roughness, cosine),
                        albedo_lookup_glass(&table, roughness, cosine, clarity.eta));
}

static void fresnel_has_its_closed_forms(void **state) {
    (void)state;
    expect_near("head on", fresnel_reflectance(1, 1.5f), 0.04, 1e-6);
    expect_near("head on from inside", fresnel_reflectance(1, 1 / 1.5f), 0.04, 1e-6);
    // At Brewster's angle only one polarisation reflects, by ((n^2 - 1) / (n^2 + 1))^2.
    expect_near("at Brewster's angle", fresnel_reflectance(cosf(atanf(1.5f)), 1.5f), pow(1.25 / 3.25, 2) / 2, 1e-6);
    expect_near("at grazing", fresnel_reflectance(0, 1.5f), 1, 1e-6);
    expect_near("with no boundary", fresnel_reflectance(0.3f, 1), 0, 1e-9);
    float critical = cosf(asinf(1 / 1.5f));
    assert_true(fresnel_reflectance(critical - 1e-3f, 1 / 1.5f) == 1);
    assert_true(fresnel_reflectance(critical + 1e-2f, 1 / 1.5f) < 0.7f);
}

static void smooth_glass_obeys_snell(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 1000; i++) {
        float eta = 0.4f + 2 * draw_unit(&seed), cosine = 0.01f + 0.99f * draw_unit(&seed);
        Sheer sheer = white_sheer(0, 0, (Clarity){1, 0, eta}, cosine);
        Float2 u = draw_square(&seed);
        BsdfSample sample = sheer_sample(sheer, u);
        bool refracted = sample.direction.z < 0;
        assert_true(refracted == (u.x >= fresnel_reflectance(cosine, eta)) && sample.density == 0);
        expect_near("the sine", -sample.direction.x * (refracted ? eta : 1), view_at(cosine).x, 1e-5);
        expect_near("the length", float3_length(sample.direction), 1, 1e-5);
        expect_near("the weight", sample.weight.x, 1, 1e-6);
    }
}

// Bins of equal solid angle over the sphere.
enum { RINGS = 12, SECTORS = 12, BINS = RINGS * SECTORS, CHI_SAMPLES = 20000, POINTS_PER_BIN = 987 };

static int bin_of(Float3 direction) {
    double turn = atan2(direction.y, direction.x) / (2 * PI) + 0.5;
    return (int)((direction.z + 1) / 2 * 0.999999 * RINGS) * SECTORS + (int)(turn * SECTORS) % SECTORS;
}

static double bin_chance(Sheer sheer, int bin) {
    double sum = 0;
    for (int i = 0, ring = bin / SECTORS; i < POINTS_PER_BIN; i++) {
        Float2 u = lattice_point(i, POINTS_PER_BIN);
        float z = 2 * ((float)ring + u.y) / RINGS - 1, radius = sqrtf(1 - z * z);
        float angle = (((float)(bin % SECTORS) + u.x) / SECTORS - 0.5f) * 2 * PI_F;
        sum += sheer_evaluate(sheer, (Float3){radius * cosf(angle), radius * sinf(angle), z}).density;
    }
    return sum * 4 * PI / (BINS * POINTS_PER_BIN);
}

static void expect_chi_square(Sheer sheer) {
    int counts[BINS] = {0};
    uint64_t seed = 2;
    for (int i = 0; i < CHI_SAMPLES; i++) {
        BsdfSample sample = sheer_sample(sheer, draw_square(&seed));
        counts[bin_of(sample.direction)] += sample.density > 0;
    }
    // Bins that expect too few samples for the test are pooled with the samples that were lost.
    double chi_square = 0, pool_expected = CHI_SAMPLES, pool_count = CHI_SAMPLES, freedom = 0;
    for (int bin = 0; bin < BINS; bin++) {
        double expected = CHI_SAMPLES * bin_chance(sheer, bin);
        if (expected < 5) continue;
        chi_square += pow(counts[bin] - expected, 2) / expected;
        pool_expected -= expected, pool_count -= counts[bin], freedom++;
    }
    // The table leaves the sum of the density off by a little, which all lands in the pool.
    expect_near("the pooled share", pool_count / CHI_SAMPLES, pool_expected / CHI_SAMPLES, 0.01);
    expect_near("chi-square", chi_square, freedom, 4 * sqrt(2 * freedom));
}

static void samples_follow_the_density(void **state) {
    (void)state;
    const Clarity clarities[] = {{1, 0, 1.5f}, {1, 0, 1 / 1.5f}, {0, 0.4f, 1.5f}, {0.5f, 0.5f, 2.4f}};
    for (size_t i = 0; i < COUNT_OF(clarities); i++) {
        expect_chi_square(white_sheer(0.55f, 0, clarities[i], 0.85f));
        expect_chi_square(white_sheer(1, 0.2f, clarities[i], 0.3f));
    }
}

// The tolerance is that of the albedo table.
static void white_keeps_everything(void **state) {
    (void)state;
    enum { SAMPLES = 4181 };
    const float roughnesses[] = {0, 0.05f, 0.3f, 0.6f, 1}, cosines[] = {0.05f, 0.5f, 1};
    const Clarity clarities[] = {{1, 0, 1.5f}, {1, 0, 0.4f}, {1, 0, 1}, {0, 1, 1.5f}, {0.4f, 0.5f, 1.33f}};
    for (size_t r = 0; r < COUNT_OF(roughnesses); r++)
        for (size_t c = 0; c < COUNT_OF(cosines); c++)
            for (size_t k = 0; k < COUNT_OF(clarities); k++) {
                Sheer sheer = white_sheer(roughnesses[r], 0, clarities[k], cosines[c]);
                double sum = 0;
                for (int i = 0; i < SAMPLES; i++) sum += sheer_sample(sheer, lattice_point(i, SAMPLES)).weight.y;
                expect_near("the albedo of white", sum / SAMPLES, 1, 0.008);
            }
}

int main(void) {
    albedo_table_fill(&table);
    albedo_table_add_glass(&table);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fresnel_has_its_closed_forms),
        cmocka_unit_test(smooth_glass_obeys_snell),
        cmocka_unit_test(samples_follow_the_density),
        cmocka_unit_test(white_keeps_everything),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
