// Errors and warnings as the protocol has them. Both functions give new references.
#pragma once

#include "editors/lsp/workspace.h"

// An array of what came of reading or running `main`, which is one of `sources` and has the document's text. What lies
// in another file is shown at the call that led there, or else at the import.
json_t *diagnostics_json(Workspace *workspace, const Document *document, const Diags *diags, const Sources *sources,
                         const Source *main);
// A remark that is no fault of the script's. Takes the range.
json_t *diagnostic_remark(json_t *range, const char *message);
