#include "runtime/render/develop.h"

#include "runtime/render/batch.h"

// Far past white under every curve, and small enough to square.
#define BRIGHTEST_SHOWN 1e9f

// Leaves colours as they are up to the knee. Above it, as in Khronos PBR Neutral, the brightest channel is compressed
// and the colour fades towards white.
LANE_FUNCTION Float3 tonemap_neutral(Float3 color) {
    const float knee = 0.76f, fading = 0.15f;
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

// A run of pixels. The colour is straight.
typedef struct {
    Float3s color;
    Floats alpha;
    size_t count;
} PixelRun;

VECTORISED static void read_run(PixelRun *run, const float *restrict pixels) {
    for (size_t i = 0; i < run->count; i++) {
        const float *pixel = &pixels[4 * i];
        Float3 color = float3_scale((Float3){pixel[0], pixel[1], pixel[2]}, ratio(1, pixel[3]));
        set3(&run->color, i, float3_max(color, grey(0)));
        run->alpha.at[i] = saturate(pixel[3]);
    }
}

VECTORISED static void map_tones(PixelRun *run, const Film *film) {
    Float3s *colors = &run->color;
    size_t count = run->count;
    float gain = exp2f(film->exposure);
    FOR_LANES(i, count) set3(colors, i, float3_min(float3_scale(get3(colors, i), gain), grey(BRIGHTEST_SHOWN)));
    switch (film->tonemap) {
    case TONEMAP_NEUTRAL: FOR_LANES(i, count) set3(colors, i, tonemap_neutral(get3(colors, i))); break;
    case TONEMAP_FILMIC: FOR_LANES(i, count) set3(colors, i, tonemap_filmic(get3(colors, i))); break;
    case TONEMAP_NONE: FOR_LANES(i, count) set3(colors, i, float3_min(get3(colors, i), grey(1))); break;
    }
}

// Gives levels, with a fraction to be dropped, for a run that starts at (x, y). 16 bits show no bands without dither.
VECTORISED static void quantise(PixelRun *run, int depth, uint32_t x, uint32_t y) {
    float white = depth == 16 ? 65535 : 255;
    FOR_LANES(i, run->count) {
        Float3 color = get3(&run->color, i),
               encoded = {srgb_encode(color.x), srgb_encode(color.y), srgb_encode(color.z)};
        float threshold = choose(depth == 16, 0.5f, dither(x + (uint32_t)i, y));
        set3(&run->color, i, float3_step(grey(threshold), encoded, white));
        run->alpha.at[i] = run->alpha.at[i] * white + 0.5f;
    }
}

// Gives the end of what it wrote.
static uint8_t *pack_run(const PixelRun *run, const Bitmap *bitmap, uint8_t *out) {
    const float *levels[] = {run->color.x.at, run->color.y.at, run->color.z.at, run->alpha.at};
    size_t level_size = (size_t)bitmap->depth / 8, pixel_size = level_size * (size_t)bitmap->channels;
    for (size_t byte = 0; byte < pixel_size; byte++) {
        const float *from = levels[byte / level_size];
        size_t shift = 8 * (level_size - 1 - byte % level_size);
        for (size_t i = 0, count = run->count; i < count; i++)
            out[i * pixel_size + byte] = (uint8_t)((int)from[i] >> shift);
    }
    return out + run->count * pixel_size;
}

void develop_tones(Image *image, const Film *film) {
    PixelRun run = {0};
    float *pixel = image->pixels;
    for (size_t left = (size_t)image->width * (size_t)image->height; left > 0; left -= run.count) {
        run.count = left < BATCH ? left : BATCH;
        read_run(&run, pixel);
        map_tones(&run, film);
        for (size_t i = 0; i < run.count; i++, pixel += 4) {
            Float3 color = float3_scale(get3(&run.color, i), run.alpha.at[i]);
            pixel[0] = color.x, pixel[1] = color.y, pixel[2] = color.z;
        }
    }
}

Bitmap develop(const Image *image, const Film *film, bool has_tones) {
    Bitmap bitmap = bitmap_create(image->width, image->height, film->transparent ? 4 : 3, film->depth);
    const float *in = image->pixels;
    uint8_t *out = bitmap.bytes;
    PixelRun run = {0};
    for (int y = 0; y < image->height; y++)
        for (int x = 0; x < image->width; x += BATCH, in += 4 * run.count) {
            run.count = (size_t)(image->width - x < BATCH ? image->width - x : BATCH);
            read_run(&run, in);
            if (!has_tones) map_tones(&run, film);
            quantise(&run, bitmap.depth, (uint32_t)x, (uint32_t)y);
            out = pack_run(&run, &bitmap, out);
        }
    return bitmap;
}
