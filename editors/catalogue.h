// Every documented name in one list, for help, completion and the reference. The language's own names come from the
// tables that define them, and a script's from its syntax tree and comments.
#pragma once

#include "lang/base/arena.h"
#include "lang/base/limits.h"
#include "lang/base/suggest.h"
#include "lang/inputs.h"

typedef enum {
    ENTRY_KEYWORD,
    ENTRY_ATTRIBUTE, // its name starts with @
    ENTRY_FUNCTION,
    ENTRY_CONSTANT, // a built-in value, a `let` or a `param`
    ENTRY_KIND,
    ENTRY_PROPERTY,  // only as a member: of a kind, built in or written with `node`
    ENTRY_PARAMETER, // only as a member: of a function
} EntrySort;

// No text is NULL: what is unknown or absent is "".
typedef struct Entry Entry;
struct Entry {
    EntrySort sort;
    const char *name;
    const char *group;   // "keywords", "attributes", "kinds", a group of built-ins such as "noise", or a script's name
    const char *help;    // sentences, with code in `backticks`
    const char *type;    // of its value, or of a function's result: "number|vec3"
    const char *initial; // its default, or a constant's short definition, as a script writes it
    const char *constraint; // "at least 0"; the choices of a string
    Inputs inputs;          // what a built-in property may vary with
    bool is_required;       // of a member
    bool is_common;         // a property that its kind has only because every placed kind does
    bool needs_import;      // it is in scope only after `import "GROUP"`
    const char *owner;      // a member's kind or function
    const Entry *members;   // parameters in order; properties with the kind's own first
    size_t member_count;
    const char *path;      // of the script that defines it
    uint32_t line, column; // of its name there, from 1; 0 for a built-in
};

// A zeroed Catalogue is empty. Entries stay where they are until catalogue_free, and borrow nothing from a Source.
typedef struct {
    ARRAY(const Entry *) entries; // in the order they were added; no members
    Arena arena;
} Catalogue;

// Keywords, attributes, built-ins by group, and kinds.
void catalogue_add_language(Catalogue *catalogue);
// The top-level functions, kinds and constants of a script, but for names that start with `_`. Nothing is run. False,
// with nothing added, if it does not parse.
bool catalogue_add_source(Catalogue *catalogue, const Source *source, const char *group, bool needs_import,
                          const Limits *limits);
// The same for a file of the standard library, whose names need an import unless it is "prelude".
bool catalogue_add_library(Catalogue *catalogue, const char *name, const char *text);
void catalogue_free(Catalogue *catalogue);

// By `name`, `Kind.property`, `function.parameter` or `group.name`; NULL if there is none. Of entries with one name, a
// later one wins, but one that needs an import only wins over another such.
const Entry *catalogue_find(const Catalogue *catalogue, const char *name);
// NULL if there is none.
const Entry *entry_member(const Entry *entry, const char *name);
// Adds the name that was probably meant, spelled for catalogue_find. False if none is near.
bool catalogue_suggest(const Catalogue *catalogue, const char *name, Text *out);

// One line, without a line break: `fbm(p: number|vec3, octaves: number = 6) -> number`, `Sphere.radius: number = 1`.
void entry_signature(const Entry *entry, Text *out);
// The whole entry with its members, in lines wrapped to `columns`.
void entry_text(const Entry *entry, int columns, Text *out);
// The same as Markdown, without a heading.
void entry_markdown(const Entry *entry, Text *out);
// Answers a request for help in plain text: the entry of that name, the names in a group, or for "" the groups. If
// there is no such thing, adds a one-line message with any near name instead, without a line break, and gives false.
bool catalogue_explain(const Catalogue *catalogue, const char *name, int columns, Text *out);
