#include "lang/format_lines.h"

#include "lang/base/utf8.h"

enum {
    MOST_PADDING = 32, // further from its code, a comment no longer reads as belonging to it
    PAGE_WIDTH = 120,
};

size_t format_width(const char *text, size_t length) {
    size_t width = 0;
    for (size_t i = 0; i < length;) {
        Utf8Char next = utf8_decode(text + i);
        width += (size_t)utf8_width(next.code);
        i += next.length;
    }
    return width;
}

static bool has_trailing_comment(const FormatLine *line) { return line->code.length && line->comment; }

// How many lines from the first share a column for their comments, and that column.
static size_t aligned_run(const FormatLine *lines, size_t count, size_t *column) {
    size_t narrowest = lines->width, widest = lines->width, longest = 0, run = 0;
    for (; run < count && has_trailing_comment(&lines[run]); run++) {
        const FormatLine *line = &lines[run];
        size_t length = format_width(line->comment, line->comment_length);
        if (line->width < narrowest) narrowest = line->width;
        if (line->width > widest) widest = line->width;
        if (length > longest) longest = length;
        bool fits = widest - narrowest <= MOST_PADDING && widest + 1 + longest <= PAGE_WIDTH;
        if (run > 0 && (line->follows_blank || !fits)) break;
        *column = widest + 1;
    }
    return run;
}

static void add_spaces(Text *out, size_t count) { text_format(out, "%*s", (int)count, ""); }

void format_write_lines(const FormatLine *lines, size_t count, Text *out) {
    size_t column = 0, run_end = 0;
    for (size_t i = 0; i < count; i++) {
        const FormatLine *line = &lines[i];
        if (i >= run_end && has_trailing_comment(line)) run_end = i + aligned_run(line, count - i, &column);
        if (line->follows_blank) text_add(out, "\n");
        add_spaces(out, line->continues_comment ? column : line->indent);
        text_add(out, text_chars(&line->code));
        if (has_trailing_comment(line)) add_spaces(out, column - line->width);
        if (line->comment) text_add_bytes(out, line->comment, line->comment_length);
        text_add(out, "\n");
    }
}
