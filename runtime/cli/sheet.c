#include "runtime/cli/command.h"
#include "runtime/cli/figure.h"
#include "runtime/cli/interrupt.h"
#include "runtime/cli/render.h"
#include "runtime/render/ghost.h"
#include "runtime/render/overlay.h"
#include "runtime/signal/reentry.h"
#include "runtime/vm/collections.h"

#include <math.h>
#include <string.h>

enum { DEFAULT_CELLS = 12, DEFAULT_POSES = 8, MOST_CELLS = 1024, RGBA = 4 };
enum { DEFAULT_WIDTH = 1920, NARROWEST_CELL = 160, SMALLEST_TEXT = 11 }; // pixels

typedef struct {
    const Options *options;
    Session *session;
    Film *film;
    Renderer *renderer;
    ARRAY(int) frames;
} Sheet;

// In pixels. Each cell has its label beneath it.
typedef struct {
    int width, height, columns, rows;
    int cell_width, cell_height, text, gap, label, heading;
} Layout;

static bool choose_frames(Sheet *sheet) {
    const Options *options = sheet->options;
    Diags *diags = &sheet->session->diags;
    Frames all = {0};
    bool chosen = render_choose_frames(sheet->session, options, &all);
    size_t total = frames_total(&all), most = options->ghost ? MOST_EXPOSURES : MOST_CELLS;
    size_t count = options->frames.count ? total : options->ghost ? DEFAULT_POSES : DEFAULT_CELLS;
    if (options->count) count = (size_t)options->count;
    if (count > total) count = total;
    if (chosen && count > most) {
        diag_error(diags, (Span){0}, "this sheet has room for %zu frames, not %zu", most, count);
        chosen = diag_hint(diags, "`--count N` takes N of them, evenly spread");
    }
    for (size_t i = 0; chosen && i < count; i++) {
        double place = count > 1 ? (double)i * (double)(total - 1) / (double)(count - 1) : 0;
        array_push(&sheet->frames, frames_at(&all, (size_t)llround(place)));
    }
    array_free(&all);
    return chosen;
}

static const Snapshot *snapshot_of(const Sheet *sheet, size_t index) {
    if (interrupt_signal) return NULL;
    const Snapshot *snapshot = stage_snapshot(sheet->session->stage, sheet->frames.items[index] / sheet->film->fps);
    session_report(sheet->session);
    return snapshot;
}

static void start_progress(const Sheet *sheet) {
    if (!sheet->options->quiet) sheet->session->progress = progress_start(sheet->frames.count);
}

// What a transparent film leaves clear shows the paper.
static void lay_on_white(Image *image) {
    float *pixel = image->pixels;
    for (size_t left = (size_t)image->width * (size_t)image->height; left > 0; left--, pixel += RGBA) {
        float clear = 1 - pixel[3];
        for (int c = 0; c < RGBA; c++) pixel[c] += clear;
    }
}

static Layout layout_for(const Sheet *sheet, int columns, double cell_width) {
    Layout layout = {.columns = columns, .rows = ((int)sheet->frames.count + columns - 1) / columns};
    layout.cell_width = (int)cell_width;
    layout.cell_height = (int)fmin(fmax(round(cell_width * sheet->film->height / sheet->film->width), 1), 1e6);
    layout.text = (int)fmax(round(fmin(cell_width / 17, layout.cell_height / 6.0)), SMALLEST_TEXT);
    layout.gap = 2 * layout.text / 3;
    layout.label = 3 * layout.text / 2;
    layout.heading = sheet->options->title && *sheet->options->title ? 3 * layout.text : 0;
    layout.width = columns * (layout.cell_width + layout.gap) + layout.gap;
    layout.height = layout.heading + layout.rows * (layout.cell_height + layout.label + layout.gap) + layout.gap;
    return layout;
}

// The layout with the widest cells that fits. They have no width if none does.
static Layout fit_layout(const Sheet *sheet, int columns, int width, int height) {
    int fits = 0, too_wide = (int)fmin((double)width / columns, 1e6) + 1;
    while (too_wide - fits > 1) {
        int middle = (fits + too_wide) / 2;
        Layout layout = layout_for(sheet, columns, middle);
        *(layout.width <= width && layout.height <= height ? &fits : &too_wide) = middle;
    }
    return layout_for(sheet, columns, fits);
}

// The columns that make the cells largest in a picture of this size, with a leaning towards full rows.
static int best_columns(const Sheet *sheet, int width, int height) {
    int count = (int)sheet->frames.count, best = 1;
    if (sheet->options->columns) return sheet->options->columns < count ? sheet->options->columns : count;
    double best_score = 0;
    for (int columns = 1; columns <= count; columns++) {
        double score = fit_layout(sheet, columns, width, height).cell_width * (count % columns ? 0.85 : 1);
        if (score >= best_score) best = columns, best_score = score;
    }
    return best;
}

static Layout choose_layout(const Sheet *sheet) {
    int width = sheet->options->width, height = sheet->options->height;
    if (width) return fit_layout(sheet, best_columns(sheet, width, height), width, height);
    int columns = best_columns(sheet, DEFAULT_WIDTH, DEFAULT_WIDTH * 9 / 16);
    int widest = fit_layout(sheet, columns, DEFAULT_WIDTH, 2 * DEFAULT_WIDTH).cell_width;
    return layout_for(sheet, columns, fmax(fmin(widest, sheet->film->width), NARROWEST_CELL));
}

static void paste(const Image *cell, Image *page, int left, int top) {
    size_t row = (size_t)cell->width * RGBA;
    for (size_t y = 0; y < (size_t)cell->height; y++)
        memcpy(&page->pixels[(((size_t)top + y) * (size_t)page->width + (size_t)left) * RGBA], &cell->pixels[y * row],
               row * sizeof(float));
}

// The top left corner of a cell, when the layout is centred on a page of this size.
static void place_cell(const Layout *layout, int width, int height, size_t index, int *left, int *top) {
    int column = (int)index % layout->columns, row = (int)index / layout->columns;
    *left = (width - layout->width) / 2 + layout->gap + column * (layout->cell_width + layout->gap);
    *top = (height - layout->height) / 2 + layout->heading + layout->gap +
           row * (layout->cell_height + layout->label + layout->gap);
}

static bool draw_page(const Sheet *sheet, const Layout *layout, Image *page) {
    Vm *vm = sheet->session->vm;
    const Options *options = sheet->options;
    int width = options->width ? options->width : layout->width;
    int height = options->width ? options->height : layout->height;
    Value cells = list_create(vm, sheet->frames.count);
    for (size_t i = 0; i < sheet->frames.count; i++) {
        int left, top;
        place_cell(layout, width, height, i, &left, &top);
        list_push(vm, cells.list, value_vec3(left, top, sheet->frames.items[i]));
    }
    const char *title = options->title ? options->title : "";
    Value arguments[] = {cells,
                         value_vec2(layout->cell_width, layout->cell_height),
                         value_vec2(width, height),
                         value_number(layout->text),
                         value_number(sheet->film->fps),
                         value_string(vm, title, strlen(title))};
    return figure_lay_out(sheet->session, "sheet_page", arguments, COUNT_OF(arguments), width, height, page);
}

static bool draw_contacts(Sheet *sheet, Image *page) {
    Layout layout = choose_layout(sheet);
    if (layout.cell_width < 1)
        return diag_error(&sheet->session->diags, (Span){0}, "`--size` is too small for %zu frames and their labels",
                          sheet->frames.count);
    sheet->film->width = layout.cell_width;
    sheet->film->height = layout.cell_height;
    bool drawn = draw_page(sheet, &layout, page);
    start_progress(sheet);
    for (size_t i = 0; drawn && i < sheet->frames.count; i++) {
        const Snapshot *snapshot = snapshot_of(sheet, i);
        Image cell = {0};
        drawn = snapshot && figure_draw(sheet->session, sheet->renderer, snapshot, i, &cell);
        if (drawn) {
            int left, top;
            place_cell(&layout, page->width, page->height, i, &left, &top);
            lay_on_white(&cell);
            paste(&cell, page, left, top);
        }
        image_free(&cell);
    }
    return drawn;
}

// Gives the overlays of the last frame, which are left out of the exposures unless they are all that there is.
static bool expose_poses(const Sheet *sheet, Exposure *exposures, Snapshot *titles) {
    const Snapshot *snapshot = snapshot_of(sheet, sheet->frames.count / 2);
    if (!snapshot) return false;
    Camera camera = snapshot->camera;
    camera.path = NULL;
    camera.segments = 0;
    for (size_t i = 0; i < sheet->frames.count; i++) {
        snapshot = snapshot_of(sheet, i);
        if (!snapshot) return false;
        Snapshot pose = *snapshot;
        *titles = *snapshot;
        pose.camera = camera;
        pose.time = 0; // it keys only the noise, which must be the same wherever nothing moves
        (pose.is_flat ? titles : &pose)->overlay_count = 0;
        if (!figure_draw(sheet->session, sheet->renderer, &pose, i, &exposures[i].image)) return false;
        lay_on_white(&exposures[i].image);
        exposures[i].depths = ghost_depths(sheet->session->pool, &pose);
    }
    return true;
}

static bool draw_ghosts(Sheet *sheet, Image *image) {
    Session *session = sheet->session;
    Film *film = sheet->film;
    size_t count = sheet->frames.count;
    double held = (double)film->width * film->height * (double)count;
    if (!limit_check(&sheet->options->limits, LIMIT_PIXELS, held, &session->diags, (Span){0})) return false;
    film->shutter = 0;
    start_progress(sheet);
    Exposure *exposures = mem_zeroed(count, sizeof *exposures);
    Snapshot titles = {0};
    bool drawn = expose_poses(sheet, exposures, &titles);
    if (drawn) {
        *image = image_create(film->width, film->height);
        ghost_blend(session->pool, exposures, count, image);
        if (titles.overlay_count) overlay_draw(session->pool, &titles, image, &(RenderReport){0}, NULL, NULL);
    }
    for (size_t i = 0; i < count; i++) {
        image_free(&exposures[i].image);
        free(exposures[i].depths);
    }
    free(exposures);
    return drawn && !graph_failed(session->vm->graph);
}

static bool draw_sheet(Session *session, const Options *options, Image *image) {
    Sheet sheet = {.options = options, .session = session, .film = stage_film(session->stage)};
    Options for_film = *options;
    if (!options->ghost) for_film.width = 0; // the size is the page's, and the cells keep the film's shape
    sheet.renderer = renderer_create(session->pool);
    bool drawn = render_adjust_film(session, &for_film) && choose_frames(&sheet) &&
                 (options->ghost ? draw_ghosts : draw_contacts)(&sheet, image);
    renderer_destroy(sheet.renderer);
    array_free(&sheet.frames);
    return drawn;
}

static bool sheet(const Options *options) {
    Session *session = session_create(options);
    Image image = {0};
    char *path = figure_path(session, options, options->ghost ? "ghost" : "sheet");
    bool done = path && session_stage(session, options->operands.items[0]) && draw_sheet(session, options, &image) &&
                figure_save(session, &image, path);
    image_free(&image);
    free(path);
    session_destroy(session);
    return done;
}

const Command sheet_command = {
    .name = "sheet",
    .summary = "show an animation in one picture: a contact sheet, or ghosted poses",
    .details = "Lays out frames from across the film, each with its number and time. --size is that of the whole\n"
               "picture. Unless -o names another PNG, NAME.anim gives NAME_sheet.png, or NAME_ghost.png with --ghost.",
    .syntax = {.operand = "FILE", .flags = FLAGS_SOURCE | FLAGS_SCRIPT | FLAGS_PROGRESS | FLAGS_SHEET},
    .run = sheet,
};
