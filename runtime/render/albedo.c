#include "runtime/render/albedo.h"

#include "runtime/render/material.h"

// (eta - 1) / (eta + 1) at either end of the table.
#define MOST_CONTRAST ((MOST_IOR - 1.0f) / (MOST_IOR + 1))

// Spoils the values.
LANE_FUNCTION float batch_mean(Floats *values) {
    for (size_t half = BATCH / 2; half > 0; half /= 2)
        for (size_t i = 0; i < half; i++) values->at[i] += values->at[i + half];
    return values->at[0] / BATCH;
}

VECTORISED static Albedo integrate_albedo(const Float2s *points, float alpha, float cosine) {
    Float3 view = {safe_root(1 - square(cosine)), 0, cosine};
    Floats reflected, risen;
    FOR_LANES(i, BATCH) {
        Float3 facet = ggx_sample_facet(view, alpha, get2(points, i));
        reflected.at[i] = ggx_unshadowed(view, reflect_about(view, facet), alpha);
        risen.at[i] = reflected.at[i] * fresnel_rise(float3_dot(view, facet));
    }
    float grazing = batch_mean(&risen);
    return (Albedo){batch_mean(&reflected) - grazing, grazing};
}

// The facets that a view sees are the same at every index.
VECTORISED static void integrate_glass(const Float2s *points, float alpha, float cosine, const float *etas,
                                       Shadowed *out) {
    Float3 view = {safe_root(1 - square(cosine)), 0, cosine};
    Float3s facets;
    FOR_LANES(i, BATCH) set3(&facets, i, ggx_sample_facet(view, alpha, get2(points, i)));
    for (int layer = 0; layer < GLASS_ETAS; layer++) {
        Floats reflected, refracted;
        FOR_LANES(i, BATCH) {
            Parting parting = glass_part(view, get3(&facets, i), etas[layer]);
            reflected.at[i] = parting.reflectance * (1 - glass_escape(parting.reflected.z, alpha));
            refracted.at[i] = (1 - parting.reflectance) * (1 - glass_escape(-parting.refracted.z, alpha));
        }
        out[layer] = (Shadowed){batch_mean(&reflected), batch_mean(&refracted)};
    }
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

static float alpha_of(int row, int steps) { return greater(square((float)row / (float)(steps - 1)), 1e-4f); }
static float cosine_of(int column, int steps) { return greater(square((float)column / (float)(steps - 1)), 2e-4f); }

void albedo_table_fill(AlbedoTable *table) {
    Float2s points;
    fill_points(&points);
    for (int row = 0; row < ALBEDO_STEPS; row++)
        for (int column = 0; column < ALBEDO_STEPS; column++)
            table->cells[row][column] =
                integrate_albedo(&points, alpha_of(row, ALBEDO_STEPS), cosine_of(column, ALBEDO_STEPS));
    table->has_glass = false;
}

// Layers are even in the signed square root of the contrast, so they crowd near an eta of 1, where most changes.
void albedo_table_add_glass(AlbedoTable *table) {
    if (table->has_glass) return;
    table->has_glass = true;
    Float2s points;
    fill_points(&points);
    float etas[GLASS_ETAS];
    for (int layer = 0; layer < GLASS_ETAS; layer++) {
        float root = 2 * (float)layer / (GLASS_ETAS - 1) - 1, contrast = MOST_CONTRAST * root * fabsf(root);
        etas[layer] = (1 + contrast) / (1 - contrast);
    }
    for (int row = 0; row < GLASS_STEPS; row++)
        for (int column = 0; column < GLASS_STEPS; column++) {
            Shadowed found[GLASS_ETAS];
            integrate_glass(&points, alpha_of(row, GLASS_STEPS), cosine_of(column, GLASS_STEPS), etas, found);
            for (int layer = 0; layer < GLASS_ETAS; layer++) table->glass[layer][row][column] = found[layer];
        }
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

Shadowed albedo_lookup_glass(const AlbedoTable *table, float roughness, float cosine, float eta) {
    float contrast = (eta - 1) / (eta + 1) / MOST_CONTRAST, root = copysignf(sqrtf(fabsf(contrast)), contrast);
    const float inside = 1 - 1e-6f;
    float places[3] = {saturate((root + 1) / 2) * (GLASS_ETAS - 1) * inside, roughness * (GLASS_STEPS - 1) * inside,
                       sqrtf(cosine) * (GLASS_STEPS - 1) * inside};
    Shadowed sum = {0, 0};
    for (int corner = 0; corner < 8; corner++) {
        int at[3];
        float weight = 1;
        for (int axis = 0; axis < 3; axis++) {
            at[axis] = (int)places[axis] + (corner >> axis & 1);
            weight *= 1 - fabsf(places[axis] - (float)at[axis]);
        }
        Shadowed cell = table->glass[at[0]][at[1]][at[2]];
        sum = (Shadowed){sum.reflected + weight * cell.reflected, sum.refracted + weight * cell.refracted};
    }
    return sum;
}
