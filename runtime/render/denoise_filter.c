// Non-local means, in passes whose taps lie ever further apart.
//
// In a pass, a pixel becomes the mean of those of its taps that face the same way, have a like albedo, and whose
// surroundings differ from its own by no more than noise explains. Each pass lowers the variance, so the next, wider
// one stops at fainter edges. Two pixels weigh each other alike, so a firefly is spread out and its energy is kept.
//
// Albedo and light are filtered apart and multiplied again, so textures stay sharp. The albedo needs only one pass, for
// the noise of defocus, motion and detail finer than a pixel.
#include "runtime/render/denoise_filter.h"

#include "lang/base/aligned.h"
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

#define MOST_LIGHT 1e12f // so that sums of squares stay finite
#define MOST_VARIANCE 1e30f
#define NO_NORMAL 1e3f // in the margin and where alpha is 0: unlike any pixel's

// How fast a tap's weight falls with each squared difference.
#define PATCH_STRICTNESS 0.7f
#define NORMAL_STRICTNESS 16.0f
#define ALBEDO_STRICTNESS 40.0f

// A patch that an edge only grazes differs little on average, so this much of its centre's difference always counts.
#define CENTRE_SHARE 0.4f
// How much of a difference counts where it is part of an even slope.
#define SLOPE_SHARE 0.1f

// Stratified samples are better than their spread suggests. These are the shares of it that count as noise.
#define PATCH_NOISE 0.4f
#define ALBEDO_NOISE 0.5f
#define NORMAL_NOISE 0.1f

// Blotches show long before they are a large error. So noise below this share of the light counts several times over.
#define FAINT 0.025f
#define FAINT_EMPHASIS 8

// A plane has a float for each pixel, and a margin.
typedef struct {
    float *x, *y, *z;
} Planes3;

// What a pass filters: albedo or light.
typedef struct {
    Planes3 mean;
    float *variance; // of one channel
} Estimate;

typedef struct {
    Image *image;
    const Guides *guides;
    ptrdiff_t stride, rows, blocks_across, blocks_down;
    Planes3 albedo, normal; // the reflectance's square root, in which differences look even
    Estimate from, to;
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

// Close to exp(-x), and exactly 0 from 8 on.
LANE_FUNCTION float falloff(float x) { return square(square(square(greater(1 - x * 0.125f, 0)))); }

static ptrdiff_t place(const Filtering *filtering, ptrdiff_t x, ptrdiff_t y) {
    return (y + MARGIN) * filtering->stride + x + MARGIN;
}

static Float3 color_at(const Image *image, ptrdiff_t pixel) {
    const float *rgb = &image->pixels[4 * pixel];
    return (Float3){rgb[0], rgb[1], rgb[2]};
}

// Colour and albedo are filtered straight, so that a pixel that is partly transparent does not pass for a dark one.
static Float3 straight_at(const Filtering *filtering, const Image *image, ptrdiff_t pixel) {
    return float3_max(float3_scale(color_at(image, pixel), ratio(1, filtering->image->pixels[4 * pixel + 3])), grey(0));
}

// What light is divided by. Gloss reflects every colour, even on a black or a pure red surface.
static Float3 reflectance(Float3 albedo) { return float3_add(albedo, grey(0.08f + 0.3f * largest(albedo))); }

static Float3 divide(Float3 a, Float3 b) { return (Float3){a.x / b.x, a.y / b.y, a.z / b.z}; }
static float median(float a, float b, float c) { return greater(lesser(a, b), lesser(greater(a, b), c)); }

// A pixel whose few samples all missed the light seems certain, so its variance is raised to what is usual around it.
// A mean would let a highlight's variance, and then its light, leak into its neighbours.
static float variance_at(const Image *guide, ptrdiff_t x, ptrdiff_t y) {
    ptrdiff_t width = guide->width, left = x > 0 ? -4 : 0, right = x + 1 < width ? 4 : 0;
    const float *own = &guide->pixels[4 * (y * width + x) + 3];
    const float *rows[] = {y > 0 ? own - 4 * width : own, own, y + 1 < guide->height ? own + 4 * width : own};
    float middles[COUNT_OF(rows)];
    for (size_t i = 0; i < COUNT_OF(rows); i++) middles[i] = median(rows[i][left], rows[i][0], rows[i][right]);
    return lesser(greater(2 * median(middles[0], middles[1], middles[2]), *own), square(MOST_LIGHT));
}

// The variance of a channel of light, from that of the colour's luminance, which says little of a deep red or blue.
static float light_variance(float variance, Float3 color, Float3 divisor) {
    Float3 hue = float3_add(float3_min(color, grey(MOST_LIGHT)), grey(0.2f * sqrtf(variance) + 1e-9f));
    hue = float3_scale(hue, 1 / float3_dot(hue, (Float3){0.2126f, 0.7152f, 0.0722f}));
    return variance * length_squared(divide(hue, divisor)) / 3;
}

// Fills the margin with values that no pixel takes anything from.
static void clear_row(void *context, size_t row, int thread) {
    (void)thread;
    const Filtering *filtering = context;
    for (ptrdiff_t at = (ptrdiff_t)row * filtering->stride, end = at + filtering->stride; at < end; at++) {
        filtering->normal.x[at] = NO_NORMAL;
        filtering->from.variance[at] = filtering->to.variance[at] = MOST_VARIANCE;
    }
}

static void load_guides(void *context, size_t row, int thread) {
    (void)thread;
    const Filtering *filtering = context;
    const Guides *guides = filtering->guides;
    for (ptrdiff_t x = 0, y = (ptrdiff_t)row, width = guides->albedo.width; x < width; x++) {
        ptrdiff_t at = place(filtering, x, y), pixel = y * width + x;
        bool is_empty = filtering->image->pixels[4 * pixel + 3] <= 0;
        write3(filtering->normal, at, is_empty ? (Float3){NO_NORMAL, 0, 0} : color_at(&guides->normal, pixel));
        write3(filtering->from.mean, at, straight_at(filtering, &guides->albedo, pixel));
        filtering->from.variance[at] = ALBEDO_NOISE * variance_at(&guides->albedo, x, y);
    }
}

// Keeps the albedo that has been filtered. Light is divided by the unfiltered one, whose noise it shares.
static void load_light(void *context, size_t row, int thread) {
    (void)thread;
    const Filtering *filtering = context;
    const Guides *guides = filtering->guides;
    for (ptrdiff_t x = 0, y = (ptrdiff_t)row, width = guides->albedo.width; x < width; x++) {
        ptrdiff_t at = place(filtering, x, y), pixel = y * width + x;
        Float3 smooth = reflectance(read3(filtering->from.mean, at)),
               color = straight_at(filtering, filtering->image, pixel);
        write3(filtering->albedo, at, (Float3){sqrtf(smooth.x), sqrtf(smooth.y), sqrtf(smooth.z)});
        Float3 divisor = reflectance(straight_at(filtering, &guides->albedo, pixel));
        write3(filtering->from.mean, at, float3_min(divide(color, divisor), grey(MOST_LIGHT)));
        filtering->from.variance[at] = light_variance(variance_at(&guides->normal, x, y), color, divisor);
    }
}

static void store_row(void *context, size_t row, int thread) {
    (void)thread;
    const Filtering *filtering = context;
    for (ptrdiff_t x = 0, y = (ptrdiff_t)row, width = filtering->image->width; x < width; x++) {
        ptrdiff_t at = place(filtering, x, y);
        Float3 root = read3(filtering->albedo, at);
        Float3 color = float3_mul(read3(filtering->from.mean, at), float3_mul(root, root));
        float *out = &filtering->image->pixels[4 * (y * width + x)];
        if (out[3] > 0) out[0] = color.x * out[3], out[1] = color.y * out[3], out[2] = color.z * out[3];
    }
}

// A mean of normals that disagree is short, and uncertain.
LANE_FUNCTION float normal_distance(Float3 a, Float3 b) {
    float noise = NORMAL_NOISE * greater(2 - length_squared(a) - length_squared(b), 0);
    return greater(length_squared(float3_sub(a, b)) - noise, 0);
}

// The squared difference between each pixel of a run and its tap, in units of their noise. A difference that the
// opposite tap cancels is an even slope and hardly counts, or gradients would break into terraces.
LANE_FUNCTION void compare_run(Estimate from, ptrdiff_t start, ptrdiff_t tap, float *restrict distances) {
    INDEPENDENT_LANES for (ptrdiff_t i = 0; i < PATCH_WIDTH; i++) {
        ptrdiff_t at = start + i;
        float noise = from.variance[at] + from.variance[at + tap];
        Float3 own = read3(from.mean, at), ahead = float3_sub(read3(from.mean, at + tap), own);
        Float3 bend = float3_add(ahead, float3_sub(read3(from.mean, at - tap), own));
        float gap = lesser(length_squared(ahead), length_squared(bend) + SLOPE_SHARE * length_squared(ahead));
        distances[i] = gap / (3 * noise + 1e-12f);
    }
}

// Adds one tap to each pixel of a block.
VECTORISED static void gather_tap(const Filtering *filtering, ptrdiff_t corner, ptrdiff_t tap, float share,
                                  RowSums *restrict sums) {
    const Estimate from = filtering->from;
    const Planes3 normal = filtering->normal, albedo = filtering->albedo;
    const ptrdiff_t stride = filtering->stride;
    _Alignas(64) float distances[BLOCK_HEIGHT + 2][PATCH_WIDTH], columns[PATCH_WIDTH];
    for (ptrdiff_t y = 0; y < BLOCK_HEIGHT + 2; y++)
        compare_run(from, corner + (y - 1) * stride - 1, tap, distances[y]);
    for (ptrdiff_t y = 0; y < BLOCK_HEIGHT; y++, sums++) {
        for (int x = 0; x < PATCH_WIDTH; x++) columns[x] = distances[y][x] + distances[y + 1][x] + distances[y + 2][x];
        INDEPENDENT_LANES for (ptrdiff_t x = 0; x < BLOCK_WIDTH; x++) {
            ptrdiff_t at = corner + y * stride + x, other = at + tap;
            float patch = (columns[x] + columns[x + 1] + columns[x + 2]) * (1.0f / 9);
            patch = greater(patch, CENTRE_SHARE * distances[y + 1][x + 1]);
            float weight =
                share *
                falloff(PATCH_STRICTNESS * greater(patch - PATCH_NOISE, 0) +
                        NORMAL_STRICTNESS * normal_distance(read3(normal, at), read3(normal, other)) +
                        ALBEDO_STRICTNESS * length_squared(float3_sub(read3(albedo, at), read3(albedo, other))));
            sums->weight[x] += weight;
            sums->squared_weight[x] += weight * weight;
            sums->variance[x] += weight * weight * from.variance[other];
            sums->red[x] += weight * from.mean.x[other];
            sums->green[x] += weight * from.mean.y[other];
            sums->blue[x] += weight * from.mean.z[other];
        }
    }
}

VECTORISED static void finish_row(const Filtering *filtering, const RowSums *sums, ptrdiff_t start, ptrdiff_t count) {
    const Estimate to = filtering->to;
    bool is_first = filtering->spacing == 1;
    INDEPENDENT_LANES for (ptrdiff_t x = 0; x < count; x++) {
        float scale = 1 / sums->weight[x];
        write3(to.mean, start + x, float3_scale((Float3){sums->red[x], sums->green[x], sums->blue[x]}, scale));
        // After the first pass, neighbouring taps share much of their noise, and count as the square root as many.
        float overlap = choose(is_first, 1, sums->weight[x] / sqrtf(sums->squared_weight[x]));
        float variance = sums->variance[x] * scale * scale * overlap;
        float faint = square(FAINT * average(read3(to.mean, start + x)));
        to.variance[start + x] = greater(variance, lesser(FAINT_EMPHASIS * variance, faint));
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
        for (int across = -REACH; across <= REACH; across++) {
            if (abs(down) == REACH && abs(across) == REACH) continue; // the corners would weigh next to nothing
            ptrdiff_t tap = (down * filtering->stride + across) * filtering->spacing;
            gather_tap(filtering, place(filtering, left, top), tap, shares[down + REACH] * shares[across + REACH],
                       sums);
        }
    ptrdiff_t width = filtering->image->width - left;
    for (ptrdiff_t y = 0; y < BLOCK_HEIGHT && top + y < filtering->image->height; y++)
        finish_row(filtering, &sums[y], place(filtering, left, top + y), width < BLOCK_WIDTH ? width : BLOCK_WIDTH);
}

static void run_passes(Pool *pool, Filtering *filtering, int count) {
    for (int pass = 0; pass < count; pass++) {
        filtering->spacing = 1 << pass;
        pool_run(pool, (size_t)(filtering->blocks_across * filtering->blocks_down), filter_block, filtering);
        Estimate filtered = filtering->to;
        filtering->to = filtering->from;
        filtering->from = filtered;
    }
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
    float *memory = aligned_zeroed(COUNT_OF(planes) * size, sizeof(float));
    for (size_t i = 0; i < COUNT_OF(planes); i++) *planes[i] = memory + i * size;
    return memory;
}

void denoise_filter(Pool *pool, Image *image, const Guides *guides) {
    ptrdiff_t across = (image->width - 1) / BLOCK_WIDTH + 1, down = (image->height - 1) / BLOCK_HEIGHT + 1;
    Filtering filtering = {.image = image,
                           .guides = guides,
                           .stride = MARGIN + across * BLOCK_WIDTH + MARGIN,
                           .rows = MARGIN + down * BLOCK_HEIGHT + MARGIN,
                           .blocks_across = across,
                           .blocks_down = down};
    float *memory = create_planes(&filtering);
    size_t height = (size_t)image->height;
    pool_run(pool, (size_t)filtering.rows, clear_row, &filtering);
    pool_run(pool, height, load_guides, &filtering);
    run_passes(pool, &filtering, 1);
    pool_run(pool, height, load_light, &filtering);
    run_passes(pool, &filtering, PASSES);
    pool_run(pool, height, store_row, &filtering);
    aligned_free(memory);
}
