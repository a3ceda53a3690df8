// What each name in a script refers to, by the compiler's scoping rules, without running anything. Unfinished code is
// repaired first. Offsets and spans are those of the script's Source, so they include its `base`.
#pragma once

#include "lang/ast.h"
#include "lang/base/arena.h"
#include "lang/names.h"

typedef enum {
    SYMBOL_LET,
    SYMBOL_PARAM,
    SYMBOL_FUNCTION,  // `fn name`, or a function of a Lua file
    SYMBOL_KIND,      // `node Name`
    SYMBOL_PARAMETER, // of a function; of a kind, where it is also a property
    SYMBOL_VARIABLE,  // of a `for`, or of a rule's pattern
    SYMBOL_CHILDREN,  // `children` in a kind, whose name's span it has
    SYMBOL_ALIAS,     // the `m` of `import "x" as m`
    SYMBOL_MODULE,    // of an L-system: at its declaration or, for one character, its first rule
    SYMBOL_FILE,      // what an import's string means; its span is the start of that file
} SymbolSort;

typedef struct Script Script;

typedef struct Symbol Symbol;
struct Symbol {
    SymbolSort sort;
    const char *name;
    const Script *script;                // that defines it
    Span span;                           // of its name there
    const Ast *node;                     // that defines it; NULL for a file and in a Lua file
    const Ast *routine;                  // the `fn` or `node` that it stands for, also by way of `let`; or NULL
    const Script *module;                // of an alias; NULL if the file was not found
    const Symbol *parent;                // the named definition that it is written in, or NULL
    Span scope;                          // where a local is visible
    const Symbol *same_as, *instance_of; // the `f` of `let g = f`; the kind of `let a = Arm { }`
    uint32_t index;                      // in its script's `symbols`
    bool is_top_level;
};

// A name where it is written: a use, a definition, a named argument, a property of a script's kind, or an import's
// string.
typedef struct {
    Span span;
    const char *name;
    const Symbol *symbol; // NULL for a built-in or an unknown name
    bool is_definition;
    bool is_member; // a property, a named argument or a field, which is not looked up in scope
} Mention;

struct Script {
    const Source *source;
    const Ast *tree;         // an AST_BODY; NULL for a Lua file or one beyond repair
    bool is_damaged;         // some of its text was left out of the tree
    ARRAY(Symbol *) symbols; // all that it defines
    ARRAY(Mention) mentions; // in the order of the text
    Names top_level;         // of Symbols
    ARRAY(Script *) opened;  // imported without `as`
    ARRAY(Span) routines;    // functions, kinds and rules: these see every top-level name
    Symbol file;
    size_t repeat_count; // of names that are defined twice in one body
};

// Set the first two and zero the rest. Scripts and symbols last until resolver_free, and borrow their Sources.
typedef struct {
    // What `import "name"` reads, or NULL; one file is always the same Source. With no importer, a library file.
    const Source *(*import)(void *context, const Source *importer, const char *name);
    void *context;
    Map scripts; // by Source
    Map symbols; // of parameters, by their Ast
    Script *prelude;
    unsigned depth; // of the imports being read
    Arena arena;
} Resolver;

// The script with all of its names resolved. Never NULL.
const Script *resolver_read(Resolver *resolver, const Source *source);
void resolver_free(Resolver *resolver);

// The name that holds the offset or ends at it; NULL if there is none.
const Mention *script_mention_at(const Script *script, uint32_t offset);
// What a name would mean if it were written at the offset; NULL for a built-in or an unknown name.
const Symbol *resolver_lookup(Resolver *resolver, const Script *script, uint32_t offset, const char *name);

typedef ARRAY(const Symbol *) Symbols;
// Every name in scope, each once, from the inside out: locals, the file's, its imports', the prelude's. Built-ins are
// the catalogue's. Release the result with array_free.
Symbols resolver_visible(Resolver *resolver, const Script *script, uint32_t offset);
// What an importer gets under a name, such as after `m.` from the alias's `module`; or NULL.
const Symbol *script_export(const Script *script, const char *name);
// All of those, for array_free.
Symbols script_exports(const Script *script);
