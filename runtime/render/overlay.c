// Titles are mostly flat shapes in one plane, between which a ray could not choose. So each shape is traced by itself,
// and what the shapes leave at a sample is sorted afterwards. Every pixel is sampled at the same offsets.
#include "runtime/render/overlay.h"

#include "lang/base/aligned.h"
#include "lang/base/array.h"
#include "runtime/render/camera.h"
#include "runtime/render/points.h"

#include <stdatomic.h>

enum { SAMPLES = 32, BLOCK_WIDTH = 4, BLOCK_HEIGHT = 2, RGBA = 4 };
_Static_assert((SAMPLES * BLOCK_WIDTH * BLOCK_HEIGHT) == BATCH, "a block of pixels is one batch");

#define FILTER_REACH 1.5 // pixels; no sample is this far outside its pixel
#define SAME_DEPTH 1e-5f // shapes nearer each other than this lie in the order that they were written
#define NONE UINT32_MAX

// What one shape shows at one sample.
typedef struct {
    Float3 color;
    float opacity, z;
    uint32_t beneath; // the next fragment down, or NONE
} Fragment;

// One thread's working memory.
typedef struct {
    Shaders shaders;
    Points points;
    Float3s origins, directions;
    ARRAY(const OverlayFigure *) figures; // those that reach the row of blocks
    ARRAY(Fragment) fragments;
    uint32_t tops[BATCH]; // each sample's nearest fragment
    uint64_t rays;
} Desk;

// One call of overlay_draw.
typedef struct {
    const Snapshot *snapshot;
    Image *image;
    Desk *desks;     // by thread
    Float2s offsets; // from a pixel's top left corner
    RenderProgress *progress;
    void *context;
    size_t row_count;
    atomic_size_t rows_done;
    atomic_bool stopped;
} Tracing;

static double x_of(const Image *image, double column) { return (2 * column - image->width) / image->height; }
static double y_of(const Image *image, double row) { return 1 - 2 * row / image->height; }

static bool reaches_rows(const OverlayFigure *figure, const Image *image, int top) {
    return figure->bounds.min.y <= y_of(image, top - FILTER_REACH) &&
           figure->bounds.max.y >= y_of(image, top + BLOCK_HEIGHT + FILTER_REACH);
}

static bool reaches_columns(const OverlayFigure *figure, const Image *image, int left) {
    return figure->bounds.max.x >= x_of(image, left - FILTER_REACH) &&
           figure->bounds.min.x <= x_of(image, left + BLOCK_WIDTH + FILTER_REACH);
}

static void begin_block(Desk *desk, const Tracing *tracing, int left, int top) {
    desk->fragments.count = 0;
    for (int i = 0; i < BATCH; i++) {
        int pixel = i / SAMPLES, column = left + pixel % BLOCK_WIDTH, row = top + pixel / BLOCK_WIDTH;
        Float2 offset = get2(&tracing->offsets, (size_t)(i % SAMPLES));
        desk->origins.x.at[i] = (float)x_of(tracing->image, column + (double)offset.x);
        desk->origins.y.at[i] = (float)y_of(tracing->image, row + (double)offset.y);
        desk->tops[i] = NONE;
    }
}

static void add_fragment(Desk *desk, uint32_t sample, Fragment fragment) {
    array_push(&desk->fragments, fragment);
    Fragment *all = desk->fragments.items;
    float reach = fragment.z + SAME_DEPTH * (1 + fabsf(fragment.z));
    uint32_t *link = &desk->tops[sample];
    while (*link != NONE && all[*link].z > reach) link = &all[*link].beneath;
    array_last(&desk->fragments).beneath = *link;
    *link = (uint32_t)desk->fragments.count - 1;
}

static void trace_figure(Desk *desk, const Overlay *overlay, const OverlayFigure *figure) {
    Snapshot alone = {.world = {{figure->layer}, 1}, .looks = overlay->looks, .materials = overlay->materials};
    float start = (float)(figure->bounds.max.z + 1 + 1e-3 * fabs(figure->bounds.max.z));
    for (size_t i = 0; i < BATCH; i++) desk->origins.z.at[i] = start;
    Rays rays = {COLUMNS(desk->origins), COLUMNS(desk->directions), NULL, NULL};
    Hit hits[BATCH];
    world_intersect(&alone.world, &rays, BATCH, true, hits);
    desk->rays += BATCH;

    uint32_t landed[BATCH];
    size_t count = 0;
    for (uint32_t i = 0; i < BATCH; i++)
        if (hits[i].look != NO_HIT) landed[count++] = i;
    if (count == 0) return;
    Points *points = &desk->points;
    points_locate(points, &alone, &rays, hits, landed, count);
    points_shade(points, &desk->shaders);
    points_shade_opacity(points, &desk->shaders);
    for (size_t i = 0; i < count; i++) {
        Float3 color =
            float3_add(points_channel3(points, CHANNEL_COLOR, i), points_channel3(points, CHANNEL_EMISSION, i));
        add_fragment(desk, landed[i],
                     (Fragment){color, points->channels[CHANNEL_OPACITY].at[i], points->world.z.at[i], NONE});
    }
}

// `tops` are the pixel's samples.
static void blend_pixel(const Fragment *fragments, const uint32_t *tops, float opacity, float *out) {
    Vec3 sum = {0, 0, 0};
    double cover = 0;
    for (int i = 0; i < SAMPLES; i++) {
        double clear = 1;
        for (uint32_t next = tops[i]; next != NONE && clear > 0; next = fragments[next].beneath) {
            sum = vec3_add(sum, vec3_scale(to_vec3(fragments[next].color), clear * fragments[next].opacity));
            clear *= 1 - fragments[next].opacity;
        }
        cover += 1 - clear;
    }
    const double weight = (double)opacity / SAMPLES, color[RGBA] = {sum.x, sum.y, sum.z, cover};
    for (int c = 0; c < RGBA; c++) out[c] = (float)(color[c] * weight + out[c] * (1 - cover * weight));
}

static void draw_block(Desk *desk, const Tracing *tracing, const Overlay *overlay, int left, int top) {
    Image *image = tracing->image;
    bool has_begun = false;
    for (size_t i = 0; i < desk->figures.count; i++) {
        if (!reaches_columns(desk->figures.items[i], image, left)) continue;
        if (!has_begun) begin_block(desk, tracing, left, top);
        has_begun = true;
        trace_figure(desk, overlay, desk->figures.items[i]);
    }
    if (!has_begun || !desk->fragments.count) return;
    for (int pixel = 0; pixel < BLOCK_WIDTH * BLOCK_HEIGHT; pixel++) {
        int x = left + pixel % BLOCK_WIDTH, y = top + pixel / BLOCK_WIDTH;
        if (x >= image->width || y >= image->height) continue;
        blend_pixel(desk->fragments.items, &desk->tops[(size_t)pixel * SAMPLES], overlay->opacity,
                    &image->pixels[RGBA * ((size_t)y * (size_t)image->width + (size_t)x)]);
    }
}

static void draw_row(void *context, size_t row, int thread) {
    Tracing *tracing = context;
    if (thread == 0 && tracing->progress && !tracing->stopped)
        tracing->stopped =
            !tracing->progress(tracing->context, (double)tracing->rows_done / (double)tracing->row_count);
    Desk *desk = &tracing->desks[thread];
    int top = (int)row * BLOCK_HEIGHT;
    for (size_t i = 0; i < tracing->snapshot->overlay_count && !tracing->stopped; i++) {
        const Overlay *overlay = &tracing->snapshot->overlays[i];
        desk->figures.count = 0;
        for (size_t j = 0; j < overlay->figure_count; j++)
            if (reaches_rows(&overlay->figures[j], tracing->image, top))
                array_push(&desk->figures, &overlay->figures[j]);
        for (int left = 0; desk->figures.count && left < tracing->image->width; left += BLOCK_WIDTH)
            draw_block(desk, tracing, overlay, left, top);
    }
    tracing->rows_done++;
}

static void choose_offsets(const Film *film, Float2s *offsets) {
    Sampler sampler = {0};
    for (uint32_t i = 0; i < SAMPLES; i++) {
        sampler.key.at[i] = sampler_key(0, 0, 0, 0);
        sampler.sample.at[i] = i;
    }
    camera_pixel_offsets(&(Film){.filter = film->filter, .method = METHOD_PATH}, &sampler, SAMPLES, offsets);
}

static void open_desk(Desk *desk) {
    desk->shaders.scratch = tape_scratch_create();
    for (size_t i = 0; i < LANES; i++) desk->directions.z.at[i] = -1, desk->points.view.z.at[i] = 1;
}

static void close_desk(Desk *desk) {
    tape_scratch_destroy(desk->shaders.scratch);
    array_free(&desk->figures);
    array_free(&desk->fragments);
}

bool overlay_draw(Pool *pool, const Snapshot *snapshot, Image *image, RenderReport *report, RenderProgress *progress,
                  void *context) {
    Tracing tracing = {.snapshot = snapshot,
                       .image = image,
                       .desks = aligned_zeroed((size_t)pool_size(pool), sizeof(Desk)),
                       .progress = progress,
                       .context = context,
                       .row_count = ((size_t)image->height + BLOCK_HEIGHT - 1) / BLOCK_HEIGHT};
    choose_offsets(&snapshot->film, &tracing.offsets);
    for (int i = 0; i < pool_size(pool); i++) open_desk(&tracing.desks[i]);
    pool_run(pool, tracing.row_count, draw_row, &tracing);

    const Span *nan_span = NULL;
    for (int i = 0; i < pool_size(pool); i++) {
        nan_span = first_span(nan_span, tracing.desks[i].shaders.nan_span);
        report->rays += tracing.desks[i].rays;
        close_desk(&tracing.desks[i]);
    }
    if (nan_span && !report->saw_nan) report->saw_nan = true, report->nan_span = *nan_span;
    aligned_free(tracing.desks);
    return !tracing.stopped;
}
