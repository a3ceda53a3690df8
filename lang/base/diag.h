// Errors and warnings, recorded where they are found and shown by the caller. Not for use from several threads.
#pragma once

#include "lang/base/source.h"
#include "lang/base/text.h"

typedef enum { SEVERITY_ERROR, SEVERITY_WARNING } Severity;

typedef struct {
    Span span;
    char *message;
} DiagNote;

typedef struct {
    Span span;    // of the call
    char *callee; // its name
} DiagCall;

typedef struct {
    Severity severity;
    Span span; // may be nowhere
    char *message;
    char *hint;            // or NULL
    ARRAY(DiagNote) notes; // other places that matter, each shown with its source line
    ARRAY(DiagCall) calls; // innermost first
} Diag;

// A zeroed Diags is empty.
typedef struct {
    ARRAY(Diag) list;
    size_t error_count;
} Diags;

// Messages start in lower case, have no full stop, and put code in `backticks`. Always returns false.
bool diag_error(Diags *diags, Span span, const char *format, ...) PRINTF_LIKE(3);
void diag_warning(Diags *diags, Span span, const char *format, ...) PRINTF_LIKE(3);
void diag_vadd(Diags *diags, Severity severity, Span span, const char *format, va_list arguments);

// These add to the latest diagnostic and return false, so that a failing function can end with one.
bool diag_hint(Diags *diags, const char *format, ...) PRINTF_LIKE(2);
bool diag_note(Diags *diags, Span span, const char *format, ...) PRINTF_LIKE(3);
bool diag_call(Diags *diags, Span span, const char *callee);

// Where to show a diagnostic: its span or, if that is nowhere or in the library, the user's innermost call.
Span diag_shown_span(const Diag *diag, const Sources *sources);
// Writes every diagnostic as `file:line:column: error: message` with its source line, underline, hint, notes and calls.
// Calls made by the library are folded away. A warning that repeats an earlier one is left out.
void diags_format(const Diags *diags, const Sources *sources, bool use_color, Text *out);
// Leaves the list empty.
void diags_free(Diags *diags);
