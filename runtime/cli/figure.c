#include "runtime/cli/figure.h"

#include "runtime/cli/interrupt.h"
#include "runtime/cli/pattern.h"
#include "runtime/cli/render.h"
#include "runtime/cli/save.h"
#include "runtime/io/png.h"
#include "runtime/render/composite.h"
#include "runtime/render/develop.h"
#include "runtime/signal/reentry.h"
#include "runtime/system/path.h"

#include <string.h>
#include <strings.h>

// An error that lies wholly in the library is about the value, so the library's lines would only distract.
static void forget_library_places(Session *session) {
    static const char prefix[] = "assertion failed: ";
    for (size_t i = 0; i < session->diags.list.count; i++) {
        Diag *diag = &session->diags.list.items[i];
        bool is_users = false;
        for (size_t j = 0; j <= diag->calls.count; j++) {
            Span span = j ? diag->calls.items[j - 1].span : diag->span;
            const Source *source = sources_locate(&session->sources, span.start).source;
            is_users |= source && !source->is_library;
        }
        if (is_users) continue;
        diag->span = (Span){0};
        for (size_t j = 0; j < diag->calls.count; j++) free(diag->calls.items[j].callee);
        diag->calls.count = 0;
        const char *rest = diag->message + (strncmp(diag->message, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0);
        memmove(diag->message, rest, strlen(rest) + 1);
    }
}

bool figure_call(Session *session, const char *name, const Value *arguments, size_t count, Value *result) {
    Vm *vm = session->vm;
    Text text = {0};
    text_format(&text, "import \"show\" as library\nlibrary.%s", name);
    // As part of the library, it imports no file of the user's by mistake.
    const Source *source = sources_add(&session->sources, "<library>/show", text.chars, text.length, true);
    text_free(&text);
    if (!source) {
        vm_error(vm, "the scripts together are too large");
        return false;
    }
    Value function;
    if (!vm_eval(vm, source, &function)) return false;
    bool called = vm_call(vm, function, arguments, count, result);
    if (!called) forget_library_places(session);
    value_release(vm, function);
    return called;
}

typedef struct {
    Session *session;
    size_t done;
} Drawing;

static bool on_progress(void *context, double share) {
    const Drawing *drawing = context;
    progress_update(&drawing->session->progress, drawing->done, share);
    return !interrupt_signal && !graph_is_failing(drawing->session->vm->graph);
}

bool figure_draw(Session *session, Renderer *renderer, const Snapshot *snapshot, size_t done, Image *image) {
    RenderReport report = {0};
    *image = image_create(snapshot->film.width, snapshot->film.height);
    bool drawn = composite_draw(renderer, snapshot, true, image, &report, on_progress, &(Drawing){session, done});
    if (graph_failed(session->vm->graph) || !drawn) return false;
    render_warn(session, &report);
    if (!composite_has_tones(snapshot)) develop_tones(image, &snapshot->film);
    return true;
}

static bool draw_scene(Session *session, Node *scene, int width, int height, Image *image) {
    Stage *stage = stage_create(session->vm, scene);
    if (!stage) return false;
    stage_film(stage)->width = width;
    stage_film(stage)->height = height;
    const Snapshot *snapshot = stage_snapshot(stage, 0);
    Renderer *renderer = renderer_create(session->pool);
    bool drawn = snapshot && figure_draw(session, renderer, snapshot, 0, image);
    renderer_destroy(renderer);
    stage_destroy(stage);
    return drawn;
}

bool figure_lay_out(Session *session, const char *name, Value *arguments, size_t count, int width, int height,
                    Image *image) {
    Value scene;
    bool made = limit_check(session->loader.limits, LIMIT_PIXELS, (double)width * height, &session->diags, (Span){0}) &&
                figure_call(session, name, arguments, count, &scene);
    for (size_t i = 0; i < count; i++) value_release(session->vm, arguments[i]);
    if (!made) return false;
    bool drawn = draw_scene(session, scene.node, width, height, image);
    value_release(session->vm, scene);
    return drawn;
}

char *figure_path(Session *session, const Options *options, const char *suffix) {
    Text path = {0};
    if (options->output) {
        text_add(&path, options->output);
    } else {
        Pattern still = pattern_default(options->operands.items[0], false);
        text_format(&path, "%.*s_%s.png", (int)(path_extension(still.text) - still.text), still.text, suffix);
        pattern_free(&still);
    }
    bool piping = save_is_standard_output(path.chars);
    if (piping) session->printed = stderr;
    if (!piping && strcasecmp(path_extension(path.chars), ".png") != 0)
        diag_error(&session->diags, (Span){0}, "cannot write `%s`: the name must end in .png", path.chars);
    else if (save_check(path.chars, &session->diags))
        return text_take(&path);
    text_free(&path);
    return NULL;
}

static bool encode(const void *bitmap, FILE *stream) { return png_save(bitmap, stream); }

bool figure_save(Session *session, const Image *image, const char *path) {
    progress_hide(&session->progress);
    if (interrupt_signal || !session_may_overwrite(session, path)) return false;
    Bitmap bitmap = develop(image, &(Film){.depth = 8}, true);
    int error = save_file(path, encode, &bitmap);
    bitmap_free(&bitmap);
    if (error) return save_error(path, error, &session->diags);
    if (!save_is_standard_output(path)) puts(path);
    return true;
}
