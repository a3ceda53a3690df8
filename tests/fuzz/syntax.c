// The lexer, the parser and the formatter. A script that parses can be formatted, and a second time changes nothing.
#include "lang/format.h"
#include "lang/parse.h"
#include "tests/fuzz/fuzz.h"

static bool format_bytes(const char *bytes, size_t length, Text *out) {
    Sources sources = {0};
    Diags diags = {0};
    Limits limits = limits_default();
    limits.most[LIMIT_NESTING] = 100;
    Arena tree = {0};
    const Source *source = sources_add(&sources, "input.anim", bytes, length, false);
    bool ok = parse(&tree, source, &limits, &diags) != NULL;
    arena_release(&tree);
    if (ok) assert(format_source(source, &limits, &diags, out));
    assert(ok == (diags.error_count == 0));
    Text shown = {0};
    diags_format(&diags, &sources, false, &shown);
    text_free(&shown);
    diags_free(&diags);
    sources_free(&sources);
    return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Text once = {0}, twice = {0};
    if (format_bytes((const char *)data, size, &once) && once.length) {
        assert(format_bytes(once.chars, once.length, &twice));
        assert(twice.length == once.length && memcmp(once.chars, twice.chars, once.length) == 0);
    }
    text_free(&once);
    text_free(&twice);
    return 0;
}
