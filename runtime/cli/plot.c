#include "runtime/cli/command.h"
#include "runtime/cli/figure.h"
#include "runtime/vm/collections.h"

#include <string.h>

enum { DEFAULT_WIDTH = 1600, DEFAULT_HEIGHT = 900 };

// Fills a record with the value of each expression, under its own text.
static bool evaluate_curves(Session *session, const Options *options, Record *curves) {
    for (size_t i = 1; i < options->operands.count; i++) {
        const char *expression = options->operands.items[i];
        const Source *source = loader_add_text(&session->loader, "<plot>", expression);
        Value value;
        if (!source || !vm_eval(session->vm, source, &value)) return false;
        record_set_chars(session->vm, curves, expression, value);
    }
    return true;
}

static bool draw_plot(Session *session, const Options *options, Image *image) {
    Vm *vm = session->vm;
    Value curves = record_create(vm, options->operands.count - 1);
    if (!evaluate_curves(session, options, curves.record)) {
        value_release(vm, curves);
        return false;
    }
    int width = options->width ? options->width : DEFAULT_WIDTH;
    int height = options->width ? options->height : DEFAULT_HEIGHT;
    Value arguments[] = {
        curves,
        value_vec2(width, height),
        value_number(stage_film(session->stage)->duration),
        options->has_from ? value_number(options->from) : value_nil(),
        options->has_to ? value_number(options->to) : value_nil(),
        options->title ? value_string(vm, options->title, strlen(options->title)) : value_nil(),
    };
    return figure_lay_out(session, "plot_figure", arguments, COUNT_OF(arguments), width, height, image);
}

static bool plot(const Options *options) {
    Session *session = session_create(options);
    Image image = {0};
    char *path = figure_path(session, options, "plot");
    bool done = path && session_stage(session, options->operands.items[0]) && draw_plot(session, options, &image) &&
                figure_save(session, &image, path);
    image_free(&image);
    free(path);
    session_destroy(session);
    return done;
}

const Command plot_command = {
    .name = "plot",
    .summary = "draw the curves of signals over time",
    .details = "Draws each expression, which sees the script's names, over the length of the film, with axes, a\n"
               "legend and a ring at each key. Unless -o names another PNG, NAME.anim gives NAME_plot.png.",
    .syntax = {.operand = "FILE EXPR",
               .repeats = true,
               .is_expression = true,
               .flags = FLAGS_SOURCE | FLAGS_SCRIPT | FLAGS_PLOT},
    .run = plot,
};
