// Diagnostics as text for a terminal:
//
//     arm.anim:2:3: error: `Sphere` has no property `raduis`
//         2 |   raduis: 2
//           |   ^~~~~~
//       hint: did you mean `radius`?
//       in `joint`, called at arm.anim:9:1
#include "lang/base/diag.h"

#include "lang/base/hash.h"
#include "lang/base/map.h"
#include "lang/base/utf8.h"

#include <inttypes.h>

enum {
    EXCERPT_CHARS = 120, // of a source line; a longer one is clipped around the span
    LEAD_IN_CHARS = 50,  // kept before the span when clipping
    TAB_CELLS = 4,
    CALLS_AT_EACH_END = 5, // of a long call chain
};

static const char PLAIN[] = "\x1b[0m", BOLD[] = "\x1b[1m", FAINT[] = "\x1b[2m";
static const char RED[] = "\x1b[1;31m", GREEN[] = "\x1b[1;32m", YELLOW[] = "\x1b[1;33m", CYAN[] = "\x1b[1;36m";

typedef struct {
    const Sources *sources;
    bool use_color;
    Text *out;
} Printer;

static void set_style(const Printer *printer, const char *style) {
    if (printer->use_color) text_add(printer->out, style);
}

// Controls could drive the terminal, and direction marks could reorder what it shows.
static bool is_unsafe(uint32_t code) {
    return code < ' ' || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

// Returns the cells that it took.
static int add_char(Text *out, uint32_t code) {
    if (code == '\t') {
        text_format(out, "%*s", TAB_CELLS, "");
        return TAB_CELLS;
    }
    utf8_append(out, is_unsafe(code) ? UTF8_INVALID : code);
    return utf8_width(code);
}

static void add_styled(const Printer *printer, const char *style, const char *words) {
    set_style(printer, style);
    while (*words) {
        Utf8Char next = utf8_decode(words);
        if (next.code == '\n')
            text_add(printer->out, "\n  ");
        else
            add_char(printer->out, next.code);
        words += next.length;
    }
    set_style(printer, PLAIN);
}

static void add_place(const Printer *printer, const char *style, Place place) {
    Text words = {0};
    text_format(&words, "%s:%" PRIu32 ":%" PRIu32, place.source->path, place.line, place.column);
    add_styled(printer, style, text_chars(&words));
    text_free(&words);
}

typedef struct {
    int indent, width; // in cells
} Underline;

static uint32_t line_end(const Source *source, uint32_t line) {
    return line < source->line_starts.count ? source->line_starts.items[line] - 1 : source->length;
}

static Underline add_source_line(Text *out, Place place, Span span) {
    const Source *source = place.source;
    uint32_t index = source->line_starts.items[place.line - 1], end = line_end(source, place.line);
    Underline underline = {0};
    if (place.column > EXCERPT_CHARS - LEAD_IN_CHARS && end - index > EXCERPT_CHARS) {
        for (uint32_t i = 1; i < place.column - LEAD_IN_CHARS; i++) index += utf8_decode(source->text + index).length;
        text_add(out, "...");
        underline.indent = 3;
    }
    for (int shown = 0; index < end && shown < EXCERPT_CHARS; shown++) {
        Utf8Char next = utf8_decode(source->text + index);
        int cells = add_char(out, next.code);
        if (source->base + index < span.start)
            underline.indent += cells;
        else if (source->base + index < span.end)
            underline.width += cells;
        index += next.length;
    }
    text_add(out, index < end ? "...\n" : "\n");
    return underline;
}

static void add_excerpt(const Printer *printer, Place place, Span span, const char *style) {
    Text *out = printer->out;
    int digits = 5;
    for (uint32_t rest = place.line / 100000; rest; rest /= 10) digits++;
    set_style(printer, FAINT);
    text_format(out, "%*" PRIu32 " | ", digits, place.line);
    set_style(printer, PLAIN);
    Underline underline = add_source_line(out, place, span);
    set_style(printer, FAINT);
    text_format(out, "%*s | ", digits, "");
    set_style(printer, PLAIN);
    set_style(printer, style);
    text_format(out, "%*s^", underline.indent, "");
    for (int i = 1; i < underline.width; i++) text_add(out, "~");
    set_style(printer, PLAIN);
    text_add(out, "\n");
}

static void add_message(const Printer *printer, Span span, const char *style, const char *label, const char *message) {
    Place place = sources_locate(printer->sources, span.start);
    if (place.source) {
        add_place(printer, BOLD, place);
        text_add(printer->out, ": ");
    }
    add_styled(printer, style, label);
    add_styled(printer, BOLD, message);
    text_add(printer->out, "\n");
    if (place.source) add_excerpt(printer, place, span, style);
}

static bool is_users(const Sources *sources, Span span) {
    for (size_t i = 0; i < sources->files.count; i++) {
        const Source *source = sources->files.items[i];
        if (source_holds(source, span.start)) return !source->is_library;
    }
    return false;
}

// Successive calls from one place.
typedef struct {
    const DiagCall *call;
    size_t times;
} CallRun;

static void add_call_run(const Printer *printer, CallRun run) {
    text_add(printer->out, "  in `");
    add_styled(printer, BOLD, run.call->callee);
    text_add(printer->out, "`, called at ");
    add_place(printer, PLAIN, sources_locate(printer->sources, run.call->span.start));
    if (run.times > 1) text_format(printer->out, " (%zu times)", run.times);
    text_add(printer->out, "\n");
}

static void add_calls(const Printer *printer, const Diag *diag) {
    ARRAY(CallRun) runs = {0};
    for (size_t i = 0; i < diag->calls.count; i++) {
        const DiagCall *call = &diag->calls.items[i];
        if (!is_users(printer->sources, call->span)) continue;
        Span previous = runs.count ? array_last(&runs).call->span : (Span){0};
        if (previous.start == call->span.start && previous.end == call->span.end)
            array_last(&runs).times++;
        else
            array_push(&runs, (CallRun){call, 1});
    }
    size_t left_out = 0;
    for (size_t i = 0; i < runs.count; i++) {
        if (i >= CALLS_AT_EACH_END && i + CALLS_AT_EACH_END < runs.count && runs.count > 2 * CALLS_AT_EACH_END + 1) {
            left_out += runs.items[i].times;
            continue;
        }
        if (left_out) text_format(printer->out, "  ... %zu more calls ...\n", left_out);
        left_out = 0;
        add_call_run(printer, runs.items[i]);
    }
    array_free(&runs);
}

Span diag_shown_span(const Diag *diag, const Sources *sources) {
    if (is_users(sources, diag->span)) return diag->span;
    for (size_t i = 0; i < diag->calls.count; i++)
        if (is_users(sources, diag->calls.items[i].span)) return diag->calls.items[i].span;
    return diag->span;
}

static void add_diag(const Printer *printer, const Diag *diag, Span span) {
    bool is_error = diag->severity == SEVERITY_ERROR;
    add_message(printer, span, is_error ? RED : YELLOW, is_error ? "error: " : "warning: ", diag->message);
    if (diag->hint) {
        add_styled(printer, GREEN, "  hint: ");
        add_styled(printer, PLAIN, diag->hint);
        text_add(printer->out, "\n");
    }
    add_calls(printer, diag);
    for (size_t i = 0; i < diag->notes.count; i++)
        add_message(printer, diag->notes.items[i].span, CYAN, "note: ", diag->notes.items[i].message);
}

static bool is_repeat(Map *seen, Span span, const char *message) {
    return map_insert(seen, hash_bytes(span.start, message, strlen(message)))->number++ > 0;
}

void diags_format(const Diags *diags, const Sources *sources, bool use_color, Text *out) {
    Printer printer = {sources, use_color, out};
    Map warnings = {0};
    for (size_t i = 0; i < diags->list.count; i++) {
        const Diag *diag = &diags->list.items[i];
        Span span = diag_shown_span(diag, sources);
        if (diag->severity == SEVERITY_ERROR || !is_repeat(&warnings, span, diag->message))
            add_diag(&printer, diag, span);
    }
    map_free(&warnings);
}
