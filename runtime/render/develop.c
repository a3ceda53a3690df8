#include "runtime/render/develop.h"

#include "runtime/render/batch.h"

// Far past white under every curve, and small enough to square.
#define BRIGHTEST_SHOWN 1e9f

// Khronos PBR Neutral: takes off the 4% that a dielectric reflects, leaves colours as they are up to 0.76, and above
// that compresses the brightest channel and fades towards white.
LANE_FUNCTION Float3 tonemap_neutral(Float3 color) {
    const float reflectance = 0.04f, knee = 0.8f - reflectance, fading = 0.15f;
    float least = lesser(lesser(lesser(color.x, color.y), color.z), 2 * reflectance);
    color = float3_sub(color, grey(least - square(least) * (1 / (4 * reflectance))));
    float peak = largest(color), compressed = 1 - square(1 - knee) / (peak + 1 - 2 * knee);
    Float3 bright =
        float3_lerp(grey(compressed), float3_scale(color, compressed / peak), 1 / (fading * (peak - compressed) + 1));
    return choose3(peak > knee, bright, color);
}

// An S-curve like film's: x^1.5 over itself plus a constant, chosen to leave middle grey, 0.18, where it is.
LANE_FUNCTION float film_response(float x) {
    float density = x * sqrtf(x);
    return density / (density + 0.3479f);
}

// Film's layers each catch a little of the other colours, so that a bright pure colour ends in white.
LANE_FUNCTION Float3 tonemap_filmic(Float3 color) {
    color = float3_lerp(color, grey(average(color)), 0.08f);
    return (Float3){film_response(color.x), film_response(color.y), film_response(color.z)};
}

LANE_FUNCTION float srgb_encode(float linear) {
    linear = lesser(linear, 1);
    float curved = 1.055f * lane_exp(lane_log(greater(linear, 1e-3f)) * (1 / 2.4f)) - 0.055f;
    return choose(linear <= 0.0031308f, 12.92f * linear, curved);
}

// A threshold for rounding that spreads evenly over any patch of pixels: the R2 sequence of Roberts. It stays a little
// inside 0..1, so a colour that is exactly a level, as black and white are, keeps it.
LANE_FUNCTION float dither(uint32_t x, uint32_t y) {
    uint32_t turn = x * 3242174889u + y * 2447445414u;
    return 0.02f + 0.96f * 0x1p-24f * (float)(int32_t)(turn >> 8);
}

// Turns light into levels of 0 to 255 and a fraction to be dropped, for a run of pixels that starts at (x, y).
VECTORISED static void expose(Float3s *colors, size_t count, const Film *film, uint32_t x, uint32_t y) {
    float gain = exp2f(film->exposure);
    FOR_LANES(i, count) {
        Float3 color = float3_max(float3_scale(get3(colors, i), gain), grey(0));
        set3(colors, i, float3_min(color, grey(BRIGHTEST_SHOWN)));
    }
    if (film->tonemap == TONEMAP_NEUTRAL) FOR_LANES(i, count) set3(colors, i, tonemap_neutral(get3(colors, i)));
    if (film->tonemap == TONEMAP_FILMIC) FOR_LANES(i, count) set3(colors, i, tonemap_filmic(get3(colors, i)));
    FOR_LANES(i, count) {
        Float3 color = get3(colors, i), encoded = {srgb_encode(color.x), srgb_encode(color.y), srgb_encode(color.z)};
        set3(colors, i, float3_step(grey(dither(x + (uint32_t)i, y)), encoded, 255));
    }
}

Bitmap develop(const Image *image, const Film *film) {
    Bitmap bitmap = bitmap_create(image->width, image->height, 3);
    const float *in = image->pixels;
    uint8_t *out = bitmap.bytes;
    Float3s colors = {0};
    for (int y = 0; y < image->height; y++)
        for (int x = 0; x < image->width; x += BATCH) {
            size_t count = (size_t)(image->width - x < BATCH ? image->width - x : BATCH);
            for (size_t i = 0; i < count; i++, in += 4) set3(&colors, i, (Float3){in[0], in[1], in[2]});
            expose(&colors, count, film, (uint32_t)x, (uint32_t)y);
            for (size_t i = 0; i < count; i++, out += 3)
                out[0] = (uint8_t)colors.x.at[i], out[1] = (uint8_t)colors.y.at[i], out[2] = (uint8_t)colors.z.at[i];
        }
    return bitmap;
}
