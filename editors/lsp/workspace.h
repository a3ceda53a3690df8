// The scripts that the server knows: those that the editor has open, and those read from disk or from the library.
// A Document from here is valid until the message that is being handled has been answered. Within that time, the same
// file is the same pointer.
#pragma once

#include "editors/catalogue.h"
#include "editors/lsp/document.h"

typedef struct {
    const char *name; // as `import` spells it
    const char *text;
} LibraryScript;

typedef ARRAY(Document *) Documents;

// Set the first three, which are borrowed, and zero the rest.
typedef struct {
    const Limits *limits;
    const LibraryScript *library; // ends with a row whose name is NULL
    const char *library_folder;   // where copies of the library are put for editors to open; may be NULL
    Documents open, read, built_in;
    ARRAY(char *) folders; // the paths of the editor's workspace folders
    json_t *client;        // the client's capabilities, or NULL
    json_t *values;        // by uri and then by name, from the last evaluation that got as far as the name
    Catalogue catalogue;   // for workspace_catalogue
} Workspace;

void workspace_free(Workspace *workspace);

// NULL unless it is open.
const Document *workspace_find(const Workspace *workspace, const char *uri);
const Document *workspace_find_path(const Workspace *workspace, const char *path);
// The file as the editor has it, or else as it is on disk. NULL if it cannot be read.
const Document *workspace_file(Workspace *workspace, const char *path);
// A file of the library, such as "prelude", or NULL. Its uri is that of a read-only copy on disk.
const Document *workspace_library(Workspace *workspace, const char *name);
// What `import "name"` means in `importer`. NULL if there is no such script, as for a Lua extension.
const Document *workspace_import(Workspace *workspace, const Document *importer, const char *name);
// The language and the whole library.
const Catalogue *workspace_catalogue(Workspace *workspace);

// What a top-level `let` or `param` held when the script was last evaluated, which may be some edits ago.
typedef struct {
    const char *type;   // "number", "vec3", "Sphere"
    const char *value;  // as `print` writes it, cut short; "" for a signal
    const char *varies; // "time, @pos"; "" if it is plain
} KnownValue;
// False if nothing is known. The strings last as long as a Document does.
bool workspace_value(const Workspace *workspace, const Document *document, const char *name, KnownValue *out);

// For the server.

// Opens a document, or replaces its text.
const Document *workspace_put(Workspace *workspace, const char *uri, const char *text, size_t length,
                              json_int_t version);
void workspace_close(Workspace *workspace, const char *uri);
// Forgets the files that were read from disk, which may change before the next message.
void workspace_forget_read(Workspace *workspace);

// For free(). NULL unless the uri is that of a local file.
char *uri_to_path(const char *uri);
