#include "runtime/cli/exhibit.h"

#include "runtime/cli/figure.h"
#include "runtime/cli/pixels.h"
#include "runtime/cli/render.h"
#include "runtime/render/composite.h"
#include "runtime/render/develop.h"
#include "runtime/scene/kinds.h"
#include "runtime/signal/reentry.h"
#include "runtime/system/usage.h"
#include "runtime/vm/collections.h"

#include <string.h>

#define ASPECT (16.0 / 9)
#define MOST_FPS 30
#define PATHS_FOR_STILL 9e5 // in all, which keeps a simple picture within a blink
#define PATHS_FOR_FRAME 4e5
enum { SPARE_ROWS = 2, MOST_ROWS = 20, MOST_CELL_ROWS = 36, STILL_HEIGHT = 360, PLAYING_HEIGHT = 240 };
enum { FEWEST_SAMPLES = 4, MOST_SAMPLES = 32 };

// Sets the rows, and gives the size in pixels of the largest picture of this shape that suits the window.
static void fit(Exhibit *exhibit, double aspect, bool playing, int *width, int *height) {
    const Screen *screen = &exhibit->screen;
    bool is_coarse = graphics_is_coarse(screen->graphics);
    double cell_width = is_coarse ? 1 : screen->cell_width, cell_height = is_coarse ? 2 : screen->cell_height;
    double room = fmax(screen->columns - 1, 1) * cell_width;
    double rows = fmin(screen->rows - SPARE_ROWS, is_coarse ? MOST_CELL_ROWS : MOST_ROWS);
    rows = fmax(floor(fmin(rows, room / aspect / cell_height)), 1);
    double tall = fmin(rows * cell_height, playing ? PLAYING_HEIGHT : STILL_HEIGHT);
    if (screen->graphics == GRAPHICS_SIXEL) { // it is not scaled, and comes in bands of six
        tall = fmax(6 * floor(tall / 6), 6);
        rows = ceil(tall / cell_height);
    }
    exhibit->rows = (int)rows;
    *height = (int)tall;
    *width = (int)fmax(fmin(round(tall * aspect), room), 1);
}

static Value string_of(Vm *vm, const char *chars) { return value_string(vm, chars, strlen(chars)); }

static Value view_of(const Exhibit *exhibit, Value value, int width, int height, bool playing) {
    Vm *vm = exhibit->session->vm;
    Value view = record_create(vm, 5), inputs = list_create(vm, INPUT_COUNT);
    for (int i = 0; i < INPUT_COUNT; i++)
        if (value_inputs(value) >> i & 1) list_push(vm, inputs.list, string_of(vm, input_name((Input)i)));
    record_set_chars(vm, view.record, "inputs", inputs);
    record_set_chars(vm, view.record, "kind", string_of(vm, value.type == TYPE_NODE ? value.node->kind->name : ""));
    record_set_chars(vm, view.record, "size", value_vec2(width, height));
    record_set_chars(vm, view.record, "playing", value_bool(playing));
    record_set_chars(vm, view.record, "coarse", value_bool(graphics_is_coarse(exhibit->screen.graphics)));
    return view;
}

// Borrowed, from a record that show.anim made.
static Value field(Value record, const char *name) {
    for (size_t i = 0; i < record_count(record.record); i++)
        if (strcmp(record_name(record.record, i)->chars, name) == 0) return record_value(record.record, i);
    return value_nil();
}

// A function that needs no argument, such as a texture or a material of the library, stands for what it gives.
static Value subject_of(Session *session, Value value) {
    if (value.type != TYPE_FUNCTION) return value_retain(value);
    session_report(session);
    Value result;
    if (vm_call(session->vm, value, NULL, 0, &result)) return result;
    diags_free(&session->diags);
    return value_retain(value);
}

static bool make_picture(Exhibit *exhibit, Value value, int width, int height, bool playing) {
    Session *session = exhibit->session;
    Value picture, subject = subject_of(session, value);
    Value arguments[] = {subject, view_of(exhibit, subject, width, height, playing)};
    bool made = figure_call(session, "picture", arguments, COUNT_OF(arguments), &picture);
    if (made) exhibit->picture = picture;
    value_release(session->vm, arguments[1]);
    value_release(session->vm, subject);
    return made;
}

static void adjust_film(Exhibit *exhibit, Film *film, bool playing) {
    double paths = playing ? PATHS_FOR_FRAME : PATHS_FOR_STILL;
    double affordable = fmin(fmax(paths / film->width / film->height, FEWEST_SAMPLES), MOST_SAMPLES);
    film->samples = (int)fmin(film->samples, affordable);
    film->transparent = false;
    film->depth = 8;
    if (!playing) return;
    film->fps = fmin(film->fps, MOST_FPS);
    if (film->duration == 0) film->duration = fmin(fmax(field(exhibit->picture, "duration").number, 0), 3600);
    exhibit->id = 1 + (unsigned)fmod(clock_seconds() * 1000, 1 << 24);
}

bool exhibit_open(Exhibit *exhibit, Session *session, Value value, bool playing) {
    *exhibit = (Exhibit){.session = session};
    if (!screen_detect(&exhibit->screen))
        return diag_error(&session->diags, (Span){0}, "ANIM_GRAPHICS must be " SCREEN_CHOICES);
    int width, height;
    fit(exhibit, ASPECT, playing, &width, &height);
    if (!make_picture(exhibit, value, width, height, playing)) return false;
    Node *scene = field(exhibit->picture, "scene").node;
    exhibit->stage = stage_create(session->vm, scene);
    if (!exhibit->stage) return false;

    Film *film = stage_film(exhibit->stage);
    if (scene->traits & TRAIT_FILM) fit(exhibit, (double)film->width / film->height, playing, &width, &height);
    film->width = width;
    film->height = height;
    adjust_film(exhibit, film, playing);
    exhibit->renderer = renderer_create(session->pool);
    exhibit->image = image_create(width, height);
    return true;
}

// The labels are placed as in an Overlay.
static void add_cells(const Exhibit *exhibit, const Bitmap *bitmap, Text *out) {
    const List *labels = field(exhibit->picture, "labels").list;
    ARRAY(Caption) captions = {0};
    for (size_t i = 0; i < list_count(labels); i++) {
        Value label = list_get(labels, i), place = field(label, "place");
        const String *text = field(label, "text").string;
        const char *align = field(label, "align").string->chars;
        double before = strcmp(align, "left") == 0 ? 0 : strcmp(align, "right") == 0 ? 1 : 0.5;
        double x = (bitmap->width + place.vector[0] * bitmap->height) / 2 - before * (double)text->length;
        double y = (1 - place.vector[1]) * bitmap->height / 2;
        array_push(&captions, (Caption){(int)lround(x), (int)floor(y / 2), text->chars});
    }
    pixels_as_cells(bitmap, exhibit->screen.graphics, captions.items, captions.count, out);
    array_free(&captions);
}

// Terminals differ in where a picture leaves the cursor, so this scrolls first to make room, and then moves it itself.
static bool add_pixels(const Exhibit *exhibit, const Bitmap *bitmap, Text *out) {
    for (int row = 0; row < exhibit->rows; row++) text_add(out, "\n");
    text_format(out, "\033[%dA\0337", exhibit->rows);
    bool added = true;
    switch (exhibit->screen.graphics) {
    case GRAPHICS_KITTY: added = pixels_as_kitty(bitmap, exhibit->rows, exhibit->id, out); break;
    case GRAPHICS_ITERM: added = pixels_as_iterm(bitmap, exhibit->rows, out); break;
    default: pixels_as_sixel(bitmap, out);
    }
    text_format(out, "\0338\033[%dB", exhibit->rows);
    return added || diag_error(&exhibit->session->diags, (Span){0}, "there is no memory for the picture");
}

bool exhibit_draw(Exhibit *exhibit, int frame, RenderProgress *progress, void *context, Text *out) {
    const Film *film = stage_film(exhibit->stage);
    const Snapshot *snapshot = stage_snapshot(exhibit->stage, frame / film->fps);
    RenderReport report = {0};
    if (!snapshot || !composite_draw(exhibit->renderer, snapshot, true, &exhibit->image, &report, progress, context) ||
        graph_failed(exhibit->session->vm->graph))
        return false;
    render_warn(exhibit->session, &report);
    Bitmap bitmap = develop(&exhibit->image, film, composite_has_tones(snapshot));
    bool added = true;
    if (graphics_is_coarse(exhibit->screen.graphics))
        add_cells(exhibit, &bitmap, out);
    else
        added = add_pixels(exhibit, &bitmap, out);
    bitmap_free(&bitmap);
    return added;
}

void exhibit_close(Exhibit *exhibit) {
    image_free(&exhibit->image);
    if (exhibit->renderer) renderer_destroy(exhibit->renderer);
    stage_destroy(exhibit->stage);
    value_release(exhibit->session->vm, exhibit->picture);
}
