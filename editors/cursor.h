// What is being written at a place in unfinished code, judged by its tokens alone. For the REPL and the language
// server.
#pragma once

#include "lang/token.h"

typedef enum {
    SITE_NONE,   // a comment, a number or an L-system's modules
    SITE_NAMING, // a name that is being defined
    SITE_IMPORT, // the string of an `import`
    SITE_STRING, // any other string
    SITE_FIELD,  // after a `.`
    SITE_ITEM,   // the start of an item or an argument, where `name:` may stand
    SITE_VALUE,  // anywhere else in an expression
} CursorSite;

// A kind's body, or a call's arguments. Zeroed for none.
typedef struct {
    const Token *name;  // the kind, the function or `keys`; `node` for the body of a kind's definition
    const Token *open;  // the bracket
    const Token *label; // the property or named argument whose value holds the cursor, or NULL
    size_t position;    // the unnamed arguments before this one, with one that `|>` supplies
    bool is_innermost;  // no other bracket is open in it, but for the bodies of `if` and `for` items
} Enclosure;

typedef struct {
    const Source *source;
    Tokens tokens; // without comments, and without line breaks that separate nothing
    CursorSite site;
    Span word;         // around the cursor, with any `@`, or what a string holds; may be empty
    const Token *here; // the first token of the word, or else the first after it
    Enclosure node, call;
    bool may_substitute; // inside `at(...)` in that node, where a signal may read any input
} Cursor;

// The offset is one of the source's, which is borrowed.
Cursor cursor_read(const Source *source, uint32_t offset);
void cursor_free(Cursor *cursor);

// The `m` of `m.name`, or NULL.
const Token *cursor_qualifier(const Cursor *cursor, const Token *name);
bool cursor_spells(const Cursor *cursor, const Token *token, const char *word);
// The names before colons directly inside a bracket, but for the word at the cursor. For array_free.
Tokens cursor_labels(const Cursor *cursor, const Token *open);
// What may follow the `.` after a vector, a quat or a transform, by the type's name. Ends with NULL.
const char *const *type_fields(const char *type);
