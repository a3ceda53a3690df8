// Source files and places in them. Every file of a run occupies its own stretch of one range of offsets, so a Span is
// eight bytes and still names its file.
#pragma once

#include "lang/base/array.h"

#include <stdbool.h>
#include <stdint.h>

// The bytes from start up to end. A zeroed Span is nowhere.
typedef struct {
    uint32_t start, end;
} Span;

typedef struct {
    char *path; // as messages show it
    char *text; // UTF-8 with \n line ends, however it was saved; NUL-terminated
    uint32_t length;
    uint32_t base;   // the offset of text[0]; never 0
    bool is_library; // compiled into the program; its frames are folded out of call chains
    ARRAY(uint32_t) line_starts;
} Source;

// A zeroed Sources is empty.
typedef struct {
    ARRAY(Source *) files;
} Sources;

typedef struct {
    const Source *source;  // NULL for nowhere
    uint32_t line, column; // from 1; the column counts characters
} Place;

// Copies a file's bytes, undoing byte-order marks, UTF-16, CRLF and CR. NULL if the offsets are used up.
const Source *sources_add(Sources *sources, const char *path, const char *bytes, size_t length, bool is_library);
Place sources_locate(const Sources *sources, uint32_t offset);
void sources_free(Sources *sources);

static inline bool source_holds(const Source *source, uint32_t offset) {
    return offset >= source->base && offset - source->base <= source->length;
}

static inline Span span_join(Span first, Span last) { return (Span){first.start, last.end}; }
