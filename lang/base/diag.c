#include "lang/base/diag.h"

#include <assert.h>

static char *formatted(const char *format, va_list arguments) {
    Text text = {0};
    text_vformat(&text, format, arguments);
    return text_take(&text);
}

static Diag *latest(Diags *diags) {
    assert(diags->list.count > 0);
    return &array_last(&diags->list);
}

void diag_vadd(Diags *diags, Severity severity, Span span, const char *format, va_list arguments) {
    array_push(&diags->list, (Diag){.severity = severity, .span = span, .message = formatted(format, arguments)});
    if (severity == SEVERITY_ERROR) diags->error_count++;
}

bool diag_error(Diags *diags, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diag_vadd(diags, SEVERITY_ERROR, span, format, arguments);
    va_end(arguments);
    return false;
}

void diag_warning(Diags *diags, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diag_vadd(diags, SEVERITY_WARNING, span, format, arguments);
    va_end(arguments);
}

bool diag_hint(Diags *diags, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *hint = formatted(format, arguments);
    va_end(arguments);
    free(latest(diags)->hint);
    latest(diags)->hint = hint;
    return false;
}

bool diag_note(Diags *diags, Span span, const char *format, ...) {
    Diag *diag = latest(diags);
    va_list arguments;
    va_start(arguments, format);
    array_push(&diag->notes, (DiagNote){span, formatted(format, arguments)});
    va_end(arguments);
    return false;
}

bool diag_call(Diags *diags, Span span, const char *callee) {
    Diag *diag = latest(diags);
    array_push(&diag->calls, (DiagCall){span, mem_string(callee)});
    return false;
}

void diags_free(Diags *diags) {
    for (size_t i = 0; i < diags->list.count; i++) {
        Diag *diag = &diags->list.items[i];
        for (size_t j = 0; j < diag->notes.count; j++) free(diag->notes.items[j].message);
        for (size_t j = 0; j < diag->calls.count; j++) free(diag->calls.items[j].callee);
        array_free(&diag->notes);
        array_free(&diag->calls);
        free(diag->message);
        free(diag->hint);
    }
    array_free(&diags->list);
    diags->error_count = 0;
}
