#include "runtime/render/albedo.h"

#include "runtime/render/ggx.h"
#include "runtime/render/sampler.h"

VECTORISED static Albedo integrate_albedo(const Float2s *points, float alpha, float cosine) {
    Float3 view = {safe_root(1 - square(cosine)), 0, cosine};
    Floats reflected, risen;
    FOR_LANES(i, BATCH) {
        Float3 facet = ggx_sample_facet(view, alpha, get2(points, i));
        reflected.at[i] = ggx_unshadowed(view, reflect_about(view, facet), alpha);
        risen.at[i] = reflected.at[i] * fresnel_rise(float3_dot(view, facet));
    }
    for (size_t half = BATCH / 2; half > 0; half /= 2)
        for (size_t i = 0; i < half; i++) reflected.at[i] += reflected.at[i + half], risen.at[i] += risen.at[i + half];
    return (Albedo){(reflected.at[0] - risen.at[0]) / BATCH, risen.at[0] / BATCH};
}

// Facets that tilt far lose most of the light, and they come from the rim of the disc. So the points are laid on a
// sunflower, which steps evenly towards the rim, and taken back to the square.
static void fill_points(Float2s *points) {
    for (size_t i = 0; i < BATCH; i++) {
        float radius = sqrtf(((float)i + 0.5f) / BATCH), around = fmodf((float)i * 0.618034f, 1) * 4;
        float across = radius * (2 * fmodf(around, 1) - 1);
        Float2 p = {radius, across};
        for (int quarter = 0; quarter < (int)around; quarter++) p = (Float2){-p.y, p.x};
        set2(points, i, (Float2){(p.x + 1) / 2, (p.y + 1) / 2});
    }
}

void albedo_table_fill(AlbedoTable *table) {
    Float2s points;
    fill_points(&points);
    for (int row = 0; row < ALBEDO_STEPS; row++)
        for (int column = 0; column < ALBEDO_STEPS; column++)
            table->cells[row][column] =
                integrate_albedo(&points, greater(square((float)row / (ALBEDO_STEPS - 1)), 1e-4f),
                                 greater(square((float)column / (ALBEDO_STEPS - 1)), 2e-4f));
}

static Albedo blend(Albedo a, Albedo b, float t) {
    return (Albedo){mix(a.head_on, b.head_on, t), mix(a.grazing, b.grazing, t)};
}

Albedo albedo_lookup(const AlbedoTable *table, float roughness, float cosine) {
    const float last = (ALBEDO_STEPS - 1) * (1 - 1e-6f);
    float y = roughness * last, x = sqrtf(cosine) * last;
    int row = (int)y, column = (int)x;
    const Albedo *low = &table->cells[row][column], *high = &table->cells[row + 1][column];
    return blend(blend(low[0], low[1], x - (float)column), blend(high[0], high[1], x - (float)column), y - (float)row);
}
