// Every pixel is sampled at the same offsets, so a picture has no noise. They come in pairs on opposite sides of the
// centre: where the colour is flat or an even gradient all pairs have one mean, and the first few are enough.
#include "runtime/render/canvas.h"

#include "lang/base/aligned.h"
#include "runtime/render/camera.h"
#include "runtime/render/shaders.h"

#include <stdatomic.h>

enum { SIDE = 16, FIRST_PAIRS = 4, RGBA = 4 };
_Static_assert((SIDE * SIDE) == BATCH, "a square of pixels is one batch");

#define DARK 0.01f   // below this, a difference is measured against it and not against the pixel
#define BORDER 1e-3f // pixels; samples stay this far inside the picture, outside which a formula may mean nothing

// Premultiplied.
typedef struct {
    Floats channel[RGBA];
} Colors;

// A square of the picture, and the thread that is drawing it.
typedef struct {
    TapeScratch *scratch;
    const Span *nan_span;
    int thread;
    int left, top, width, height;
    size_t count;                  // of the pixels that are being sampled
    uint32_t pixels[BATCH];        // their places in the square, by rows
    Float2s corners;               // their lower left corners, as @pixel
    Float2s pixel, uv;             // the inputs of one sample of each
    Colors outputs, sample, first; // of a tape; of all canvases; the first pair's sum
    Floats unevenness;             // the most that a pair differs from the first, relative to it
    double sums[RGBA][BATCH];
} Easel;

// One call of canvas_draw.
typedef struct {
    const Snapshot *snapshot;
    Image *image;
    Easel *easels; // by thread
    Float2 *offsets;
    size_t pair_count, squares_across, square_count;
    RenderProgress *progress;
    void *context;
    atomic_size_t squares_done;
    atomic_bool stopped;
} Painting;

// One of each pair, from a pixel's lower left corner.
static Float2 *choose_offsets(const Film *film, size_t count) {
    Float2 *offsets = mem_alloc(count, sizeof *offsets);
    Sampler sampler = {0};
    Float2s chosen;
    for (size_t start = 0; start < count; start += BATCH) {
        size_t run = count - start < BATCH ? count - start : BATCH;
        for (size_t i = 0; i < run; i++) {
            sampler.key.at[i] = sampler_key(film->seed, 0, 0, 0);
            sampler.sample.at[i] = (uint32_t)(start + i);
        }
        camera_pixel_offsets(&(Film){.filter = film->filter, .method = METHOD_PATH}, &sampler, run, &chosen);
        for (size_t i = 0; i < run; i++) offsets[start + i] = get2(&chosen, i);
    }
    return offsets;
}

VECTORISED static void place_samples(Easel *easel, const Film *film, Float2 offset) {
    Float2 size = {(float)film->width, (float)film->height};
    FOR_LANES(i, easel->count) {
        float x = lesser(greater(easel->corners.x.at[i] + offset.x, BORDER), size.x - BORDER);
        float y = lesser(greater(easel->corners.y.at[i] + offset.y, BORDER), size.y - BORDER);
        set2(&easel->pixel, i, (Float2){x, y});
        set2(&easel->uv, i, (Float2){x / size.x, y / size.y});
    }
}

// Lays a tape's outputs over the sample. False if one of them is NaN or infinite, which is drawn black.
VECTORISED static bool lay_over(const Floats *restrict outputs, size_t count, Floats *restrict sample) {
    int faults = 0;
    for (size_t i = 0; i < count; i++) {
        float opacity = greater(lesser(outputs[3].at[i], 1), 0);
        Float3 color = {outputs[0].at[i], outputs[1].at[i], outputs[2].at[i]};
        bool finite = taxicab_length(color) + fabsf(outputs[3].at[i]) <= FLT_MAX;
        faults += (finite | (opacity == 0)) ? 0 : 1;
        UNROLLED_FOR(int c = 0; c < 3; c++) {
            float value = lesser(greater(choose(finite, outputs[c].at[i], 0), 0), BRIGHTEST);
            sample[c].at[i] = value * opacity + sample[c].at[i] * (1 - opacity);
        }
        sample[3].at[i] = mix(sample[3].at[i], 1, opacity);
    }
    return faults == 0;
}

static void take_sample(Easel *easel, const Snapshot *snapshot, Float2 offset) {
    place_samples(easel, &snapshot->film, offset);
    TapeBatch batch = {.count = easel->count,
                       .inputs[INPUT_UV] = {easel->uv.x.at, easel->uv.y.at},
                       .inputs[INPUT_PIXEL] = {easel->pixel.x.at, easel->pixel.y.at}};
    float *outputs[RGBA];
    for (int c = 0; c < RGBA; c++) {
        outputs[c] = easel->outputs.channel[c].at;
        memset(easel->sample.channel[c].at, 0, easel->count * sizeof(float));
    }
    for (const Canvas *canvas = snapshot->canvases; canvas < snapshot->canvases + snapshot->canvas_count; canvas++) {
        batch.params = canvas->shader.params;
        tape_run(canvas->shader.tape, easel->scratch, &batch, outputs);
        if (!lay_over(easel->outputs.channel, easel->count, easel->sample.channel))
            easel->nan_span = first_span(easel->nan_span, &canvas->span);
    }
}

VECTORISED static void add_sample(Easel *easel) {
    for (int c = 0; c < RGBA; c++) FOR_LANES(i, easel->count) easel->sums[c][i] += easel->sample.channel[c].at[i];
}

// Compares the mean of the pairs so far with the first.
VECTORISED static void measure_unevenness(Easel *easel, size_t pairs) {
    float taken = (float)pairs;
    for (int c = 0; c < RGBA; c++) FOR_LANES(i, easel->count) {
            float sum = (float)easel->sums[c][i], first = choose(pairs == 1, sum, easel->first.channel[c].at[i]);
            float gap = fabsf(sum - taken * first) / greater(first, 2 * DARK);
            easel->first.channel[c].at[i] = first;
            easel->unevenness.at[i] = greater(gap, easel->unevenness.at[i]);
        }
}

// Reports progress, if this is the caller's thread. False once the picture is stopped.
static bool carry_on(Painting *painting, int thread) {
    if (thread == 0 && painting->progress && !painting->stopped)
        painting->stopped =
            !painting->progress(painting->context, (double)painting->squares_done / (double)painting->square_count);
    return !painting->stopped;
}

static void take_pair(Easel *easel, const Painting *painting, size_t pair) {
    Float2 offset = painting->offsets[pair];
    take_sample(easel, painting->snapshot, offset);
    add_sample(easel);
    take_sample(easel, painting->snapshot, (Float2){1 - offset.x, 1 - offset.y});
    add_sample(easel);
}

static void blend_pixel(const Easel *easel, size_t lane, const float *color, Image *image) {
    size_t x = (size_t)easel->left + easel->pixels[lane] % SIDE, y = (size_t)easel->top + easel->pixels[lane] / SIDE;
    float *out = &image->pixels[RGBA * (y * (size_t)image->width + x)];
    for (int c = 0; c < RGBA; c++) out[c] = color[c] + out[c] * (1 - color[3]);
}

static void blend_mean(const Easel *easel, size_t lane, size_t pairs, Image *image) {
    float color[RGBA];
    for (int c = 0; c < RGBA; c++) color[c] = (float)(easel->sums[c][lane] / (double)(2 * pairs));
    blend_pixel(easel, lane, color, image);
}

// A few samples can miss a thin line, so a pixel is judged together with its neighbours. All pixels still have lanes.
static bool is_even(const Easel *easel, size_t lane, float tolerance) {
    int column = (int)(easel->pixels[lane] % SIDE), row = (int)(easel->pixels[lane] / SIDE);
    for (int y = row > 0 ? row - 1 : 0; y <= row + 1 && y < easel->height; y++)
        for (int x = column > 0 ? column - 1 : 0; x <= column + 1 && x < easel->width; x++)
            if (easel->unevenness.at[y * easel->width + x] >= tolerance) return false;
    return true;
}

static void finish_even_pixels(Easel *easel, const Painting *painting) {
    size_t kept = 0;
    for (size_t i = 0; i < easel->count; i++) {
        if (is_even(easel, i, painting->snapshot->film.tolerance)) {
            blend_mean(easel, i, FIRST_PAIRS, painting->image);
            continue;
        }
        easel->pixels[kept] = easel->pixels[i];
        set2(&easel->corners, kept, get2(&easel->corners, i));
        for (int c = 0; c < RGBA; c++) easel->sums[c][kept] = easel->sums[c][i];
        kept++;
    }
    easel->count = kept;
}

static void draw_antialiased(Easel *easel, Painting *painting) {
    memset(easel->sums, 0, sizeof easel->sums);
    easel->unevenness = (Floats){0};
    for (size_t pair = 0; pair < painting->pair_count && easel->count > 0; pair++) {
        if (pair % BATCH == BATCH - 1 && !carry_on(painting, easel->thread)) return;
        take_pair(easel, painting, pair);
        if (pair < FIRST_PAIRS) measure_unevenness(easel, pair + 1);
        if (pair + 1 == FIRST_PAIRS) finish_even_pixels(easel, painting);
    }
    for (size_t i = 0; i < easel->count; i++) blend_mean(easel, i, painting->pair_count, painting->image);
}

static void draw_centres(Easel *easel, const Painting *painting) {
    take_sample(easel, painting->snapshot, (Float2){0.5f, 0.5f});
    for (size_t i = 0; i < easel->count; i++) {
        float color[RGBA];
        for (int c = 0; c < RGBA; c++) color[c] = easel->sample.channel[c].at[i];
        blend_pixel(easel, i, color, painting->image);
    }
}

static void begin_square(Easel *easel, const Painting *painting, size_t index) {
    const Image *image = painting->image;
    easel->left = (int)(index % painting->squares_across) * SIDE;
    easel->top = (int)(index / painting->squares_across) * SIDE;
    easel->width = image->width - easel->left < SIDE ? image->width - easel->left : SIDE;
    easel->height = image->height - easel->top < SIDE ? image->height - easel->top : SIDE;
    size_t lane = 0;
    for (int y = 0; y < easel->height; y++)
        for (int x = 0; x < easel->width; x++, lane++) {
            easel->pixels[lane] = (uint32_t)(y * SIDE + x);
            set2(&easel->corners, lane,
                 (Float2){(float)(easel->left + x), (float)(image->height - 1 - easel->top - y)});
        }
    easel->count = lane;
}

static void draw_square(void *context, size_t index, int thread) {
    Painting *painting = context;
    if (!carry_on(painting, thread)) return;
    Easel *easel = &painting->easels[thread];
    if (!easel->scratch) easel->scratch = tape_scratch_create();
    easel->thread = thread;
    begin_square(easel, painting, index);
    if (painting->snapshot->film.samples == 1)
        draw_centres(easel, painting);
    else
        draw_antialiased(easel, painting);
    painting->squares_done++;
}

bool canvas_draw(Pool *pool, const Snapshot *snapshot, Image *image, RenderReport *report, RenderProgress *progress,
                 void *context) {
    Painting painting = {.snapshot = snapshot,
                         .image = image,
                         .easels = aligned_zeroed((size_t)pool_size(pool), sizeof(Easel)),
                         .pair_count = ((size_t)snapshot->film.samples + 1) / 2,
                         .squares_across = ((size_t)image->width + SIDE - 1) / SIDE,
                         .progress = progress,
                         .context = context};
    painting.square_count = painting.squares_across * (((size_t)image->height + SIDE - 1) / SIDE);
    painting.offsets = choose_offsets(&snapshot->film, painting.pair_count);
    pool_run(pool, painting.square_count, draw_square, &painting);

    const Span *nan_span = NULL;
    for (int i = 0; i < pool_size(pool); i++) {
        nan_span = first_span(nan_span, painting.easels[i].nan_span);
        if (painting.easels[i].scratch) tape_scratch_destroy(painting.easels[i].scratch);
    }
    if (nan_span && !report->saw_nan) report->saw_nan = true, report->nan_span = *nan_span;
    aligned_free(painting.easels);
    free(painting.offsets);
    return !painting.stopped;
}
