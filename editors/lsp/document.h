// One version of a script, with its tokens and syntax tree. It never changes: an edit makes a new Document.
// Offsets are those of Spans, so text[0] is at `source->base`. The protocol counts lines from 0, and UTF-16 units.
#pragma once

#include "lang/ast.h"
#include "lang/base/arena.h"
#include "lang/base/limits.h"
#include "lang/token.h"

#include <jansson.h>

typedef struct {
    char *uri;
    char *path; // NULL if it is no file
    json_int_t version;
    const Source *source; // `is_library` for a file of the built-in library
    Tokens tokens;        // the lexer's, with comments and line breaks
    const Ast *tree;      // an AST_BODY, never NULL; an item with a syntax error is an AST_NIL that is nowhere
    Diags syntax;         // those errors
    Sources sources;      // holds `source` alone
    Arena arena;
} Document;

// Copies its arguments. `path` may be NULL.
Document *document_create(const char *uri, const char *path, const char *text, size_t length, bool is_library,
                          const Limits *limits);
void document_destroy(Document *document);

// The text from an offset to the end of the file.
static inline const char *document_text(const Document *document, uint32_t offset) {
    return document->source->text + (offset - document->source->base);
}

// False if it is not a {line, character}. One that is past the end of its line, or of the file, is moved back to there.
bool source_offset(const Source *source, const json_t *position, uint32_t *offset);
static inline bool document_offset(const Document *document, const json_t *position, uint32_t *offset) {
    return source_offset(document->source, position, offset);
}

// These give new references: {start, end} and {uri, range}.
json_t *source_range(const Source *source, Span span);
json_t *document_range(const Document *document, Span span);
json_t *document_location(const Document *document, Span span);
// A JSON string of any bytes: those that are not UTF-8 become U+FFFD.
json_t *lsp_string(const char *bytes, size_t length);
