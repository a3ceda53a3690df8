// Prepares a frame, and shares its tiles among threads.
#include "runtime/render/renderer.h"

#include "lang/base/aligned.h"
#include "runtime/render/wavefront.h"

#include <stdatomic.h>
#include <time.h>

struct Renderer {
    Pool *pool;
    Setting setting;
    Shaders *shaders;       // by thread
    Wavefront **wavefronts; // by thread, each made when it is first needed
    Denoiser *denoiser;     // made when it is first needed
};

// One call of renderer_draw.
typedef struct {
    Renderer *renderer;
    Image *image;
    Guides guides; // empty unless the film is to be denoised
    RenderProgress *progress;
    void *context;
    size_t tile_count;
    atomic_size_t next_tile, tiles_done;
    _Atomic uint64_t settled; // samples
    atomic_bool stopped;
} Drawing;

Renderer *renderer_create(Pool *pool) {
    Renderer *renderer = mem_zeroed(1, sizeof *renderer);
    renderer->pool = pool;
    renderer->shaders = aligned_zeroed((size_t)pool_size(pool), sizeof(Shaders));
    renderer->wavefronts = mem_zeroed((size_t)pool_size(pool), sizeof(Wavefront *));
    for (int i = 0; i < pool_size(pool); i++) renderer->shaders[i].scratch = tape_scratch_create();
    return renderer;
}

void renderer_destroy(Renderer *renderer) {
    if (!renderer) return;
    for (int i = 0; i < pool_size(renderer->pool); i++) {
        tape_scratch_destroy(renderer->shaders[i].scratch);
        if (renderer->wavefronts[i]) array_free(&renderer->wavefronts[i]->branches);
        aligned_free(renderer->wavefronts[i]);
    }
    array_free(&renderer->setting.groups.of_material);
    array_free(&renderer->setting.suns);
    array_free(&renderer->setting.beacons.all);
    sky_table_free(&renderer->setting.sky);
    free(renderer->setting.albedo);
    denoiser_destroy(renderer->denoiser);
    aligned_free(renderer->shaders);
    free(renderer->wavefronts);
    free(renderer);
}

Pool *renderer_pool(const Renderer *renderer) { return renderer->pool; }

static Wavefront *wavefront_of(Renderer *renderer, int thread) {
    if (!renderer->wavefronts[thread]) {
        renderer->wavefronts[thread] = aligned_zeroed(1, sizeof(Wavefront));
        renderer->wavefronts[thread]->setting = &renderer->setting;
        renderer->wavefronts[thread]->shaders = &renderer->shaders[thread];
    }
    return renderer->wavefronts[thread];
}

static void prepare(Renderer *renderer, const Snapshot *snapshot) {
    Setting *setting = &renderer->setting;
    setting->snapshot = snapshot;
    groups_prepare(&setting->groups, snapshot);
    suns_prepare(&setting->suns, snapshot);
    sky_table_prepare(&setting->sky, &snapshot->sky, renderer->pool, renderer->shaders);
    LightShading shading = {renderer->shaders, &wavefront_of(renderer, 0)->light_points};
    setting->lights = lights_create(snapshot, shading);
    setting->beacons.is_partial = false;
    if (snapshot->film.method == METHOD_WHITTED)
        beacons_prepare(&setting->beacons, &setting->lights, &setting->sky, shading);
    if (setting->groups.any_glossy && !setting->albedo) {
        setting->albedo = mem_alloc(1, sizeof *setting->albedo);
        albedo_table_fill(setting->albedo);
    }
    for (size_t i = 0; i < snapshot->material_count; i++)
        if (material_may_be_frosted(&snapshot->materials[i])) albedo_table_add_glass(setting->albedo);
}

// Reports progress, if this is the caller's thread. False once the frame is stopped.
static bool carry_on(Drawing *drawing, int thread) {
    if (thread == 0 && drawing->progress && !drawing->stopped) {
        const Film *film = &drawing->renderer->setting.snapshot->film;
        double share = (double)drawing->settled / ((double)film->width * film->height * film->samples);
        if (!drawing->progress(drawing->context, share)) drawing->stopped = true;
    }
    return !drawing->stopped;
}

static void draw_tile(Drawing *drawing, size_t index, int thread) {
    Wavefront *wavefront = wavefront_of(drawing->renderer, thread);
    wavefront_begin(wavefront, index);
    for (bool more = true; more;) {
        if (!carry_on(drawing, thread)) return;
        uint64_t before = wavefront->tile.settled;
        more = wavefront_step(wavefront);
        drawing->settled += wavefront->tile.settled - before;
    }
    tile_write(&wavefront->tile, drawing->image);
    if (wavefront->tile.film->denoise) tile_write_guides(&wavefront->tile, &drawing->guides);
    drawing->tiles_done++;
}

// The last tiles can take minutes, and only the caller's thread may ask whether to stop them. Its naps grow with the
// wait, so that they add little to a short frame.
static void watch_last_tiles(Drawing *drawing) {
    enum { FIRST_NAP = 20000, LONGEST_NAP = 20000000 }; // nanoseconds
    for (long nap = FIRST_NAP; drawing->tiles_done < drawing->tile_count && carry_on(drawing, 0);) {
        nanosleep(&(struct timespec){.tv_nsec = nap}, NULL);
        if (nap < LONGEST_NAP) nap += nap / 16;
    }
}

static void draw_tiles(void *context, size_t task, int thread) {
    (void)task;
    Drawing *drawing = context;
    for (size_t index; !drawing->stopped && (index = drawing->next_tile++) < drawing->tile_count;)
        draw_tile(drawing, index, thread);
    if (thread == 0 && drawing->progress) watch_last_tiles(drawing);
}

// Takes what each thread has noted since the last report.
static RenderReport collect_report(Renderer *renderer) {
    RenderReport report = {0};
    const Span *nan_span = NULL;
    for (int i = 0; i < pool_size(renderer->pool); i++) {
        nan_span = first_span(nan_span, renderer->shaders[i].nan_span);
        renderer->shaders[i].nan_span = NULL;
        if (!renderer->wavefronts[i]) continue;
        report.rays += renderer->wavefronts[i]->rays;
        renderer->wavefronts[i]->rays = 0;
    }
    report.lacks_lights = renderer->setting.beacons.is_partial;
    report.saw_nan = nan_span != NULL;
    if (nan_span) report.nan_span = *nan_span;
    return report;
}

bool renderer_draw(Renderer *renderer, const Snapshot *snapshot, Image *image, RenderReport *report,
                   RenderProgress *progress, void *context) {
    prepare(renderer, snapshot);
    Drawing drawing = {.renderer = renderer,
                       .image = image,
                       .progress = progress,
                       .context = context,
                       .tile_count = tile_count(&snapshot->film)};
    if (snapshot->film.denoise)
        drawing.guides = (Guides){image_create(image->width, image->height), image_create(image->width, image->height)};
    pool_run(renderer->pool, (size_t)pool_size(renderer->pool), draw_tiles, &drawing);
    if (snapshot->film.denoise && !drawing.stopped) {
        if (!renderer->denoiser) renderer->denoiser = denoiser_create(renderer->pool);
        denoise(renderer->denoiser, image, &drawing.guides);
    }
    image_free(&drawing.guides.albedo);
    image_free(&drawing.guides.normal);
    lights_free(&renderer->setting.lights);
    *report = collect_report(renderer);
    return !drawing.stopped;
}
