#include "runtime/render/tile.h"

enum {
    TILE_PATHS = 16384, // about as many as a tile should hold, so that the last one keeps no thread waiting long
    ENOUGH_TILES = 64,  // to share a small picture among threads
    ROUND = 2 * HALF_RUN,
    NEIGHBOURS = 2, // on each side
};

// Below this brightness on the screen, an error is measured against it and not against the pixel.
#define DARK 0.02

static int tiles_along(int length, int side) { return (length + side - 1) / side; }

static size_t count_with_side(const Film *film, int side) {
    return (size_t)tiles_along(film->width, side) * (size_t)tiles_along(film->height, side);
}

static int tile_side(const Film *film) {
    int side = MAX_TILE_SIDE;
    while (side > 8 && (int64_t)side * side * film->samples > TILE_PATHS) side /= 2;
    while (side > 4 && count_with_side(film, side) < ENOUGH_TILES) side /= 2;
    return side;
}

size_t tile_count(const Film *film) { return count_with_side(film, tile_side(film)); }

static void start_round(Tile *tile, uint32_t length) {
    uint32_t left = (uint32_t)tile->film->samples - tile->end_sample;
    length = (length + ROUND - 1) / ROUND * ROUND;
    tile->next_sample = tile->first_sample = tile->end_sample;
    tile->end_sample += length < left ? length : left;
    tile->next_active = 0;
}

void tile_begin(Tile *tile, const Snapshot *snapshot, size_t index) {
    const Film *film = tile->film = &snapshot->film;
    tile->clamp = film->method == METHOD_PATH ? film->clamp : 0;
    int side = tile_side(film);
    size_t across = (size_t)tiles_along(film->width, side);
    tile->left = (int)(index % across) * side;
    tile->top = (int)(index / across) * side;
    tile->width = film->width - tile->left < side ? film->width - tile->left : side;
    tile->height = film->height - tile->top < side ? film->height - tile->top : side;
    tile->active_count = (uint32_t)(tile->width * tile->height);
    for (int i = 0; i < tile->width * tile->height; i++) {
        int x = tile->left + i % tile->width, y = tile->top + i / tile->width;
        tile->pixels[i] = (TilePixel){.key = sampler_key(film->seed, snapshot->time, x, y)};
        if (film->denoise) tile->guides[i] = (GuidePixel){0};
        tile->active[i] = (uint16_t)i;
    }
    tile->settled = tile->end_sample = 0;
    // Someone who asks for more samples expects rarer light, so they get more before any pixel may stop.
    start_round(tile, (uint32_t)(film->tolerance > 0 ? 2 * sqrt(film->samples) : film->samples));
}

size_t tile_take(Tile *tile, size_t most, Words *pixels, Float2s *places, Sampler *sampler) {
    size_t count = 0;
    while (count < most && tile->next_active < tile->active_count) {
        int pixel = tile->active[tile->next_active], row = pixel / tile->width;
        Float2 place = {(float)(tile->left + pixel % tile->width), (float)(tile->top + row)};
        uint32_t key = tile->pixels[pixel].key, sample = tile->next_sample;
        size_t run = tile->end_sample - sample < most - count ? tile->end_sample - sample : most - count;
        for (size_t end = count + run; count < end; count++, sample++) {
            pixels->at[count] = (uint32_t)pixel;
            set2(places, count, place);
            sampler->key.at[count] = key;
            sampler->sample.at[count] = sample;
            sampler->depth.at[count] = 0;
        }
        tile->next_active += sample == tile->end_sample;
        tile->next_sample = sample == tile->end_sample ? tile->first_sample : sample;
    }
    tile->settled += count;
    return count;
}

// The square of a pixel's relative error. A pixel that has looked for light and found none may just have been unlucky,
// so its error is unknown.
static double squared_error(const TilePixel *pixel, double dark) {
    Vec3 sum = vec3_add(pixel->halves[0], pixel->halves[1]), gap = vec3_sub(pixel->halves[0], pixel->halves[1]);
    double brightness = vec3_dot(sum, sum), least = dark * pixel->taken;
    double alpha_error = (pixel->uncovered[0] - pixel->uncovered[1]) / pixel->taken;
    if (brightness == 0 && pixel->scattered) return INFINITY;
    return vec3_dot(gap, gap) / fmax(brightness, 3 * least * least) + alpha_error * alpha_error;
}

// One pixel's two halves often agree by chance, so it is judged together with its neighbours. That also keeps it
// looking for rare light that one of them has found, which it would otherwise lose.
static bool is_clean(const Tile *tile, const double *errors, int pixel) {
    int column = pixel % tile->width, row = pixel / tile->width, count = 0;
    double sum = 0, allowed = (double)tile->film->tolerance * tile->film->tolerance;
    for (int y = row > NEIGHBOURS ? row - NEIGHBOURS : 0; y <= row + NEIGHBOURS && y < tile->height; y++)
        for (int x = column > NEIGHBOURS ? column - NEIGHBOURS : 0; x <= column + NEIGHBOURS && x < tile->width;
             x++, count++)
            sum += errors[y * tile->width + x];
    return sum < allowed * count;
}

bool tile_next_round(Tile *tile) {
    for (uint32_t i = 0; i < tile->active_count; i++) tile->pixels[tile->active[i]].taken = tile->end_sample;
    uint32_t left = (uint32_t)tile->film->samples - tile->end_sample, kept = 0;
    if (left == 0) return false;

    double errors[MAX_TILE_PIXELS], dark = DARK * exp2(-tile->film->exposure);
    for (int i = 0; i < tile->width * tile->height; i++) errors[i] = squared_error(&tile->pixels[i], dark);
    for (uint32_t i = 0; i < tile->active_count; i++)
        if (!is_clean(tile, errors, tile->active[i])) tile->active[kept++] = tile->active[i];
    tile->settled += (uint64_t)(tile->active_count - kept) * left;
    tile->active_count = kept;
    start_round(tile, tile->end_sample / 2);
    return kept > 0;
}

static void write_pixel(const Tile *tile, int pixel, Vec3 color, double alpha, Image *image) {
    int x = tile->left + pixel % tile->width, y = tile->top + pixel / tile->width;
    float *out = &image->pixels[4 * ((size_t)y * (size_t)image->width + (size_t)x)];
    out[0] = (float)color.x, out[1] = (float)color.y, out[2] = (float)color.z, out[3] = (float)alpha;
}

void tile_write(const Tile *tile, Image *image) {
    for (int i = 0; i < tile->width * tile->height; i++) {
        const TilePixel *pixel = &tile->pixels[i];
        Vec3 mean = vec3_scale(vec3_add(pixel->halves[0], pixel->halves[1]), 1.0 / pixel->taken);
        write_pixel(tile, i, mean, fmax(1 - (pixel->uncovered[0] + pixel->uncovered[1]) / pixel->taken, 0), image);
    }
}

// From the spread of the buckets. A lone sample is taken to be as uncertain as it is bright.
static double variance_of_mean(const GuidePixel *guide, uint32_t taken) {
    uint32_t used = taken < BUCKETS ? taken : BUCKETS;
    double mean = 0, spread = 0;
    for (uint32_t i = 0; i < used; i++) mean += guide->luminance[i] / taken;
    for (uint32_t i = 0; i < used; i++) {
        uint32_t held = (taken - i + BUCKETS - 1) / BUCKETS;
        double gap = guide->luminance[i] / held - mean;
        spread += held * gap * gap;
    }
    return used > 1 ? spread / (used - 1) / taken : mean * mean;
}

void tile_write_guides(const Tile *tile, Guides *guides) {
    for (int i = 0; i < tile->width * tile->height; i++) {
        const GuidePixel *guide = &tile->guides[i];
        uint32_t taken = tile->pixels[i].taken;
        Vec3 albedo = vec3_scale(guide->albedo, 1.0 / taken);
        double spread = fmax(guide->squared_albedo / taken - vec3_dot(albedo, albedo), 0) / 3;
        write_pixel(tile, i, vec3_min(albedo, (Vec3){1, 1, 1}), spread / fmax(taken - 1, 1), &guides->albedo);
        write_pixel(tile, i, vec3_scale(guide->normal, 1.0 / taken), variance_of_mean(guide, taken), &guides->normal);
    }
}
