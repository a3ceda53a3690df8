// A Resolver over the workspace's documents, for the length of one request.
#pragma once

#include "editors/lsp/resolve.h"
#include "editors/lsp/workspace.h"

// Stays where navigator_open made it.
typedef struct {
    Resolver resolver;
    Workspace *workspace;
    Map documents; // by Source
    Map stand_ins; // Sources, by Document
} Navigator;

typedef ARRAY(const Document *) DocumentList;

void navigator_open(Navigator *navigator, Workspace *workspace);
void navigator_close(Navigator *navigator);
// Has another text, which is borrowed, read in the place of a document's. Call it before anything is read.
void navigator_stand_in(Navigator *navigator, const Document *document, const Source *source);
// Never NULL.
const Script *navigator_read(Navigator *navigator, const Document *document);
const Document *navigator_document(const Navigator *navigator, const Script *script);
// Where a symbol may be mentioned, each once: its own file and, if it can be reached from outside, the open documents
// and the scripts in the workspace's folders and beside that file. Release the result with array_free.
DocumentList navigator_reach(Navigator *navigator, const Symbol *symbol);
