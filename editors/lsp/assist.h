// What completion, hover and signature help share: the cursor, and a catalogue entry for any name near it.
#pragma once

#include "editors/cursor.h"
#include "editors/lsp/methods.h"
#include "editors/lsp/navigator.h"

typedef struct {
    const Request *request;
    Cursor cursor;
    Navigator navigator;
    const Script *script;
    const Catalogue *language;
    Catalogue own; // entries and words that are made for this request
} Assist;

// For a request with a position. All that the functions below give lasts until assist_close, and is NULL if unknown.
void assist_open(Assist *assist, const Request *request);
void assist_close(Assist *assist);

const char *assist_word(Assist *assist, const Token *token);
// The script's definition that a name, or the end of `m.name`, refers to.
const Symbol *assist_symbol(Assist *assist, const Token *name);
const Entry *assist_describe(Assist *assist, const Symbol *symbol);
// What a name, a kind, an attribute or a keyword means.
const Entry *assist_entry(Assist *assist, const Token *name);
// The kind or the function whose properties or parameters an enclosure sets.
const Entry *assist_owner(Assist *assist, const Enclosure *enclosure);
// The property or parameter whose value holds the cursor.
const Entry *assist_member(Assist *assist, const Enclosure *enclosure);
// The first token of the value of a `let` or a `param` in this document.
const Token *assist_definition(const Assist *assist, const Symbol *symbol);
// The kind of the node that a name stands for.
const Entry *assist_kind_held(Assist *assist, const Token *name);
// False if the last evaluation tells nothing of it.
bool assist_value(const Assist *assist, const Symbol *symbol, KnownValue *out);

// A new MarkupContent. Leaves the text empty.
json_t *assist_markdown(Text *text);
