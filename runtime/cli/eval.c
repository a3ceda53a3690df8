#include "runtime/cli/command.h"
#include "runtime/cli/session.h"

static bool print_value(Session *session, Value value) {
    Text text = {0};
    value_print(session->vm, value, (size_t)session->loader.limits->most[LIMIT_STRING], &text);
    bool whole = vm_check_limit(session->vm, LIMIT_STRING, (double)text.length);
    if (whole) puts(text_chars(&text));
    text_free(&text);
    return whole;
}

static bool eval(const Options *options) {
    Session *session = session_create(options);
    const Source *source = loader_add_text(&session->loader, "<eval>", options->operands.items[0]);
    Value value;
    bool done = source && vm_eval(session->vm, source, &value);
    if (done) {
        done = print_value(session, value);
        value_release(session->vm, value);
    }
    session_destroy(session);
    return done;
}

const Command eval_command = {
    .name = "eval",
    .summary = "print the value of an expression",
    .details = "Prints the value of an expression, such as 'rotate_y(90) * (1, 0, 0)'.",
    .syntax = {.operand = "EXPR", .is_expression = true, .flags = FLAGS_SOURCE | FLAGS_SCRIPT},
    .run = eval,
};
