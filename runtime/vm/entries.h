// Sources that run one after another, as at a prompt. Each sees the names and imports of those that worked before it,
// and may bind a name again. That makes a new binding: what was made with the old one keeps it.
// vm_eval sees the same names.
#pragma once

#include "lang/compile.h"
#include "runtime/vm/vm.h"

// Where a name that is not local was written, and what it meant there: NULL for `time` or a built-in.
typedef struct {
    Span span;
    const Definition *definition;
} NameUse;

typedef struct Entries {
    Vm *vm;
    Program scope;       // only the definitions and imports that are in force
    ARRAY(NameUse) uses; // in the entries that worked
} Entries;

// For a VM that has run no main file. Destroy it before the VM.
Entries *entries_create(Vm *vm);
void entries_destroy(Entries *entries);
// Runs a ROLE_BLOCK or a ROLE_SCENE, and gives its program, which the VM keeps. NULL, with an error, if it fails, and
// then none of its names is bound.
const Program *entries_run(Entries *entries, const Source *source, Role role, Value *result);
// Binds a name, which must outlive the VM, for the entries to come.
const Definition *entries_bind(Entries *entries, const char *name, Value value);
// What the name means among the entries, their imports and the prelude; NULL if nothing.
const Definition *entries_find(const Entries *entries, const char *name);
// Borrowed; nil for the name of an imported file.
Value entries_value(const Entries *entries, const Definition *definition);
// NULL if the prelude fails.
const Program *entries_prelude(Entries *entries);
