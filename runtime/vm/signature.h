// A built-in's signature, as builtin.h writes it, in the form that calls are checked against.
#pragma once

#include "lang/bytecode.h"
#include "runtime/vm/value.h"

enum { MAX_BUILTIN_PARAMETERS = 12 };

// What a parameter admits, and what it is when it is left out.
typedef struct {
    Types types;            // without TYPE_SIGNAL, unless every signal will do
    bool is_plain;          // no signals
    const char *class_name; // of the opaque objects that it admits, or NULL
    Value fallback;
    Input fallback_input; // in place of `fallback`, unless it is INPUT_COUNT
} Admission;

typedef struct {
    size_t count; // of parameters, without one that gathers the rest; that one's entries come next
    bool gathers_positional, gathers_named;
    Parameter parameters[MAX_BUILTIN_PARAMETERS];
    Admission admissions[MAX_BUILTIN_PARAMETERS];
    Arena arena;
} Signature;

// False if the text is malformed. Either way the signature is for signature_free.
bool signature_parse(Vm *vm, const char *text, Signature *signature);
void signature_free(Vm *vm, Signature *signature);

// admission_allows, for a value whose type is not in `types`.
bool admission_allows_otherwise(const Admission *admission, const Value *value);

static inline bool admission_allows(const Admission *admission, const Value *value) {
    return (admission->types >> value->type & 1) || admission_allows_otherwise(admission, value);
}
