// The formatter's last step: lines of code and their comments become text.
#pragma once

#include "lang/base/array.h"
#include "lang/base/text.h"

#include <stdbool.h>

typedef struct {
    size_t indent;
    Text code;           // without the indentation; empty on a line that is only a comment
    size_t width;        // columns up to the end of the code, indentation included
    const char *comment; // borrowed, or NULL
    size_t comment_length;
    bool continues_comment; // it was written straight under the comment that ends the line above
    bool follows_blank;
} FormatLine;

// The columns that a stretch of UTF-8 takes.
size_t format_width(const char *text, size_t length);
// Comments that end neighbouring lines of similar width are put in one column.
void format_write_lines(const FormatLine *lines, size_t count, Text *out);
