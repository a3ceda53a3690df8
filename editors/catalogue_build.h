// For the files that fill a catalogue. Others need only catalogue.h.
#pragma once

#include "editors/catalogue.h"
#include "lang/ast.h"

typedef ARRAY(Entry) Members;

// With every text but these two empty. Borrows both.
Entry entry_blank(EntrySort sort, const char *name, const char *group);
// Adds a copy of the entry and of its `count` members, which get their owner and group from it. The texts must live as
// long as the catalogue.
void catalogue_add(Catalogue *catalogue, Entry entry, const Entry *members, size_t count);
// Moves a text into the catalogue, and leaves it empty.
const char *catalogue_keep(Catalogue *catalogue, Text *text);
// Adds the properties that every placed kind has, but for those that the members hide.
void catalogue_add_common_properties(Catalogue *catalogue, Members *members);
// Adds one `let`, `param`, `fn` or `node`, at any depth, and borrows the source's path.
void catalogue_add_definition(Catalogue *catalogue, const Source *source, const Ast *item);
