// Non-local means, in passes whose taps lie ever further apart.
//
// Albedo is divided out first, so that only light is blurred and textures stay sharp. In a pass, a pixel becomes the
// mean of those of its 5 x 5 taps that face the same way, have a like albedo, and whose surroundings differ from its
// own by no more than noise explains. Each pass lowers the variance, so the next, wider one is stricter and stops at
// fainter edges. Two pixels weigh each other alike, so a firefly is spread out and its energy is kept.
#include "runtime/render/denoise_filter.h"

#include "lang/base/memory.h"
#include "runtime/render/batch.h"

enum {
    PASSES = 4,
    REACH = 2,                             // taps on each side of the centre
    MARGIN = (REACH << (PASSES - 1)) + 16, // around each plane, so that no tap needs a test
    BLOCK_WIDTH = 64,
    BLOCK_HEIGHT = 16,
    PATCH_WIDTH = BLOCK_WIDTH + TAPE_PADDING, // a block and the pixels beside it, in whole vectors
};

#define ALBEDO_FLOOR 0.04f // what even a black surface reflects
#define MOST_LIGHT 1e12f   // so that sums of squares stay finite
#define MOST_VARIANCE 1e30f
#define NO_NORMAL 1e3f // in the margin: unlike any pixel's
#define LIGHT_STRICTNESS 0.5f
#define NORMAL_STRICTNESS 16.0f
#define ALBEDO_STRICTNESS 16.0f

// A plane has a float for each pixel, and a margin.
typedef struct {
    float *x, *y, *z;
} Planes3;

typedef struct {
    Planes3 mean;
    float *variance;
} Light;

typedef struct {
    Image *image;
    const Guides *guides;
    ptrdiff_t stride, rows, blocks_across;
    Planes3 albedo, normal; // the albedo's square root, in which differences look even
    Light from, to;
    int spacing; // of this pass's taps
} Filtering;

typedef struct {
    _Alignas(64) float weight[BLOCK_WIDTH], squared_weight[BLOCK_WIDTH], variance[BLOCK_WIDTH];
    float red[BLOCK_WIDTH], green[BLOCK_WIDTH], blue[BLOCK_WIDTH];
} RowSums;

LANE_FUNCTION Float3 read3(Planes3 planes, ptrdiff_t at) { return (Float3){planes.x[at], planes.y[at], planes.z[at]}; }
LANE_FUNCTION void write3(Planes3 planes, ptrdiff_t at, Float3 v) {
    planes.x[at] = v.x, planes.y[at] = v.y, planes.z[at] = v.z;
}
LANE_FUNCTION float squared_gap(Planes3 planes, ptrdiff_t a, ptrdiff_t b) {
    return length_squared(float3_sub(read3(planes, a), read3(planes, b)));
}

// Close to exp(-x), and exactly 0 from 8 on.
LANE_FUNCTION float falloff(float x) { return square(square(square(greater(1 - x * 0.125f, 0)))); }

static ptrdiff_t place(const Filtering *filtering, ptrdiff_t x, ptrdiff_t y) {
    return (y + MARGIN) * filtering->stride + x + MARGIN;
}

static Float3 color_at(const Image *image, size_t pixel) {
    const float *rgb = &image->pixels[4 * pixel];
    return (Float3){rgb[0], rgb[1], rgb[2]};
}

static Float3 reflectance_at(const Guides *guides, size_t pixel) {
    return float3_add(float3_max(color_at(&guides->albedo, pixel), grey(0)), grey(ALBEDO_FLOOR));
}

static void load_row(void *context, size_t row, int thread) {
    (void)thread;
    const Filtering *filtering = context;
    const Image *image = filtering->image;
    for (ptrdiff_t at = (ptrdiff_t)row * filtering->stride, end = at + filtering->stride; at < end; at++) {
        filtering->normal.x[at] = NO_NORMAL;
        filtering->from.variance[at] = filtering->to.variance[at] = MOST_VARIANCE;
    }
    ptrdiff_t y = (ptrdiff_t)row - MARGIN;
    if (y < 0 || y >= image->height) return;
    for (ptrdiff_t x = 0; x < image->width; x++) {
        size_t pixel = (size_t)(y * image->width + x);
        ptrdiff_t at = place(filtering, x, y);
        Float3 albedo = reflectance_at(filtering->guides, pixel), color = color_at(image, pixel);
        Float3 light = {color.x / albedo.x, color.y / albedo.y, color.z / albedo.z};
        float variance = filtering->guides->normal.pixels[4 * pixel + 3] / square(average(albedo));
        write3(filtering->from.mean, at, float3_min(light, grey(MOST_LIGHT)));
        filtering->from.variance[at] = lesser(greater(variance, 0), square(MOST_LIGHT));
        write3(filtering->albedo, at, (Float3){sqrtf(albedo.x), sqrtf(albedo.y), sqrtf(albedo.z)});
        write3(filtering->normal, at, color_at(&filtering->guides->normal, pixel));
    }
}

static void store_row(void *context, size_t y, int thread) {
    (void)thread;
    const Filtering *filtering = context;
    Image *image = filtering->image;
    for (ptrdiff_t x = 0; x < image->width; x++) {
        size_t pixel = y * (size_t)image->width + (size_t)x;
        Float3 light = read3(filtering->from.mean, place(filtering, x, (ptrdiff_t)y));
        Float3 color = float3_mul(light, reflectance_at(filtering->guides, pixel));
        float *out = &image->pixels[4 * pixel];
        if (out[3] > 0) out[0] = color.x, out[1] = color.y, out[2] = color.z;
    }
}

// The squared difference between each pixel of a run and its tap, in units of their noise.
LANE_FUNCTION void compare_run(Light light, ptrdiff_t start, ptrdiff_t tap, float *restrict distances) {
    INDEPENDENT_LANES for (ptrdiff_t i = 0; i < PATCH_WIDTH; i++) {
        ptrdiff_t at = start + i;
        float noise = light.variance[at] + light.variance[at + tap];
        distances[i] = squared_gap(light.mean, at, at + tap) / (3 * noise + 1e-12f);
    }
}

// Adds one tap to each pixel of a block.
VECTORISED static void gather_tap(const Filtering *filtering, ptrdiff_t corner, ptrdiff_t tap, float share,
                                  RowSums *restrict sums) {
    const Light light = filtering->from;
    const Planes3 normal = filtering->normal, albedo = filtering->albedo;
    const ptrdiff_t stride = filtering->stride;
    _Alignas(64) float distances[BLOCK_HEIGHT + 2][PATCH_WIDTH], columns[PATCH_WIDTH];
    for (ptrdiff_t y = 0; y < BLOCK_HEIGHT + 2; y++)
        compare_run(light, corner + (y - 1) * stride - 1, tap, distances[y]);
    for (ptrdiff_t y = 0; y < BLOCK_HEIGHT; y++, sums++) {
        for (int x = 0; x < PATCH_WIDTH; x++) columns[x] = distances[y][x] + distances[y + 1][x] + distances[y + 2][x];
        INDEPENDENT_LANES for (ptrdiff_t x = 0; x < BLOCK_WIDTH; x++) {
            ptrdiff_t at = corner + y * stride + x, other = at + tap;
            float patch = (columns[x] + columns[x + 1] + columns[x + 2]) * (1.0f / 9);
            float weight = share * falloff(LIGHT_STRICTNESS * greater(patch - 1, 0) +
                                           NORMAL_STRICTNESS * squared_gap(normal, at, other) +
                                           ALBEDO_STRICTNESS * squared_gap(albedo, at, other));
            sums->weight[x] += weight;
            sums->squared_weight[x] += weight * weight;
            sums->variance[x] += weight * weight * light.variance[other];
            sums->red[x] += weight * light.mean.x[other];
            sums->green[x] += weight * light.mean.y[other];
            sums->blue[x] += weight * light.mean.z[other];
        }
    }
}

VECTORISED static void finish_row(const Filtering *filtering, const RowSums *sums, ptrdiff_t start, ptrdiff_t count) {
    const Light to = filtering->to;
    bool is_first = filtering->spacing == 1;
    INDEPENDENT_LANES for (ptrdiff_t x = 0; x < count; x++) {
        float scale = 1 / sums->weight[x];
        write3(to.mean, start + x, float3_scale((Float3){sums->red[x], sums->green[x], sums->blue[x]}, scale));
        // After the first pass, neighbouring taps share much of their noise, and count as the square root as many.
        float overlap = choose(is_first, 1, sums->weight[x] / sqrtf(sums->squared_weight[x]));
        to.variance[start + x] = sums->variance[x] * scale * scale * overlap;
    }
}

static void filter_block(void *context, size_t index, int thread) {
    (void)thread;
    static const float shares[2 * REACH + 1] = {0.3f, 0.75f, 1, 0.75f, 0.3f};
    const Filtering *filtering = context;
    ptrdiff_t left = (ptrdiff_t)index % filtering->blocks_across * BLOCK_WIDTH;
    ptrdiff_t top = (ptrdiff_t)index / filtering->blocks_across * BLOCK_HEIGHT;
    RowSums sums[BLOCK_HEIGHT] = {0};
    for (int down = -REACH; down <= REACH; down++)
        for (int across = -REACH; across <= REACH; across++)
            gather_tap(filtering, place(filtering, left, top), (down * filtering->stride + across) * filtering->spacing,
                       shares[down + REACH] * shares[across + REACH], sums);
    ptrdiff_t width = filtering->image->width - left;
    for (ptrdiff_t y = 0; y < BLOCK_HEIGHT && top + y < filtering->image->height; y++)
        finish_row(filtering, &sums[y], place(filtering, left, top + y), width < BLOCK_WIDTH ? width : BLOCK_WIDTH);
}

// Gives the one block of memory that holds them all.
static float *create_planes(Filtering *filtering) {
    float **planes[] = {&filtering->albedo.x,    &filtering->albedo.y,     &filtering->albedo.z,
                        &filtering->normal.x,    &filtering->normal.y,     &filtering->normal.z,
                        &filtering->from.mean.x, &filtering->from.mean.y,  &filtering->from.mean.z,
                        &filtering->to.mean.x,   &filtering->to.mean.y,    &filtering->to.mean.z,
                        &filtering->to.variance, &filtering->from.variance};
    // The odd cache line keeps one pixel's planes out of each other's way in the cache.
    size_t size = (size_t)(filtering->stride * filtering->rows) + 5 * (size_t)TAPE_PADDING;
    float *memory = mem_aligned(COUNT_OF(planes) * size, sizeof(float));
    for (size_t i = 0; i < COUNT_OF(planes); i++) *planes[i] = memory + i * size;
    return memory;
}

void denoise_filter(Pool *pool, Image *image, const Guides *guides) {
    ptrdiff_t across = (image->width - 1) / BLOCK_WIDTH + 1, down = (image->height - 1) / BLOCK_HEIGHT + 1;
    Filtering filtering = {.image = image,
                           .guides = guides,
                           .stride = MARGIN + across * BLOCK_WIDTH + MARGIN,
                           .rows = MARGIN + down * BLOCK_HEIGHT + MARGIN,
                           .blocks_across = across};
    float *memory = create_planes(&filtering);
    pool_run(pool, (size_t)filtering.rows, load_row, &filtering);
    for (int pass = 0; pass < PASSES; pass++) {
        filtering.spacing = 1 << pass;
        pool_run(pool, (size_t)(across * down), filter_block, &filtering);
        Light filtered = filtering.to;
        filtering.to = filtering.from;
        filtering.from = filtered;
    }
    pool_run(pool, (size_t)image->height, store_row, &filtering);
    free(memory);
}
