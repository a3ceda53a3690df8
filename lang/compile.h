// Syntax tree to bytecode. Every name is resolved here, so an unknown one is an error before anything runs.
#pragma once

#include "lang/base/suggest.h"
#include "lang/bytecode.h"

// What a file can see beyond itself, from whoever will run it.
typedef struct {
    const Program *enclosing; // optional: all of its names are in scope, and those that it imports
    const Program *prelude;   // optional
    void *context;
    // A new slot for a top-level name.
    uint32_t (*add_slot)(void *context, const char *name, Span span);
    // The slot of a built-in name or kind; false if there is none.
    bool (*find_builtin)(void *context, const char *name, uint32_t *slot);
    void (*suggest_builtin)(void *context, Suggestion *suggestion);
    // The compiled file for `import "name"`, or NULL with an error.
    const Program *(*import)(void *context, const Source *importer, const char *name, Span span);
    // The source for `import "name.lua"`, or NULL with an error.
    const Source *(*find_extension)(void *context, const Source *importer, const char *name, Span span);
    // Optional: told of each name that is used and is not local. `definition` is NULL for `time` and the built-ins.
    void (*note_use)(void *context, Span span, const Definition *definition);
} Linker;

// What running a file gives.
typedef enum {
    ROLE_SCENE,   // a Group of its standing nodes
    ROLE_LIBRARY, // nothing of use; its standing nodes are left out
    ROLE_BLOCK,   // the value of its last item
} Role;

// NULL with the reasons in `diags`, or a program for program_destroy, which does not point into the tree.
Program *program_create(const Ast *file, const Source *source, Role role, const Linker *linker, Diags *diags);
