#include "editors/lsp/document.h"

#include "lang/base/utf8.h"
#include "lang/lexer.h"
#include "lang/parse.h"

Document *document_create(const char *uri, const char *path, const char *text, size_t length, bool is_library,
                          const Limits *limits) {
    Document *document = mem_zeroed(1, sizeof *document);
    document->uri = mem_string(uri);
    document->path = path ? mem_string(path) : NULL;
    const char *label = path ? path : "untitled";
    document->source = sources_add(&document->sources, label, text, length, is_library);
    if (!document->source) document->source = sources_add(&document->sources, label, "", 0, is_library);
    document->tokens = lex(document->source);
    document->tree = parse_unfinished(&document->arena, document->source, limits, &document->syntax);
    return document;
}

void document_destroy(Document *document) {
    if (!document) return;
    arena_release(&document->arena);
    diags_free(&document->syntax);
    array_free(&document->tokens);
    sources_free(&document->sources);
    free(document->path);
    free(document->uri);
    free(document);
}

static int utf16_units(Utf8Char character) { return character.code > 0xffff ? 2 : 1; }

bool source_offset(const Source *source, const json_t *position, uint32_t *offset) {
    json_int_t line, units;
    if (json_unpack((json_t *)position, "{sIsI}", "line", &line, "character", &units) || line < 0 || units < 0)
        return false;
    uint32_t at = (size_t)line < source->line_starts.count ? source->line_starts.items[line] : source->length;
    while (at < source->length && source->text[at] != '\n') {
        Utf8Char character = utf8_decode(source->text + at);
        units -= utf16_units(character);
        if (units < 0) break;
        at += character.length;
    }
    *offset = source->base + at;
    return true;
}

static json_t *source_position(const Source *source, uint32_t offset) {
    if (!source_holds(source, offset)) offset = source->base + (offset < source->base ? 0 : source->length);
    Source *only = (Source *)source;
    uint32_t line = sources_locate(&(Sources){.files = {&only, 1, 1}}, offset).line - 1;
    json_int_t units = 0;
    for (uint32_t at = source->line_starts.items[line]; at < offset - source->base;) {
        Utf8Char character = utf8_decode(source->text + at);
        units += utf16_units(character);
        at += character.length;
    }
    return json_pack("{sIsI}", "line", (json_int_t)line, "character", units);
}

json_t *source_range(const Source *source, Span span) {
    return json_pack("{soso}", "start", source_position(source, span.start), "end", source_position(source, span.end));
}

json_t *document_range(const Document *document, Span span) { return source_range(document->source, span); }

json_t *document_location(const Document *document, Span span) {
    return json_pack("{ssso}", "uri", document->uri, "range", document_range(document, span));
}

json_t *lsp_string(const char *bytes, size_t length) {
    json_t *string = json_stringn(bytes, length);
    if (string) return string;
    Text given = {0}, mended = {0};
    text_add_bytes(&given, bytes, length);
    for (size_t at = 0; at < length;) {
        Utf8Char character = utf8_decode(given.chars + at);
        utf8_append(&mended, character.code);
        at += character.length;
    }
    string = json_stringn(text_chars(&mended), mended.length);
    text_free(&given);
    text_free(&mended);
    return string;
}
