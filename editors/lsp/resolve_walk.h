// What resolve.c, which reads files and answers questions, shares with the walk over one file's tree.
#pragma once

#include "editors/lsp/resolve.h"

Symbol *script_add_symbol(Resolver *resolver, Script *script, SymbolSort sort, AstName name, const Ast *node);
// What `import "name"` means in a script; NULL if there is no such file.
Script *resolver_import(Resolver *resolver, const Source *importer, const char *name);
// What a name that is no local means. Only in a routine can it be a top-level name from further down.
const Symbol *resolver_global(const Resolver *resolver, const Script *script, const char *name, uint32_t offset,
                              bool in_routine);
// Fills in the symbols, imports and mentions of a script that has a tree.
void resolve_tree(Resolver *resolver, Script *script);
