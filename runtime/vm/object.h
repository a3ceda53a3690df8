// How objects are laid out and counted, for the files that implement values. Others need only value.h.
#pragma once

#include "lang/base/map.h"
#include "runtime/vm/collections.h"
#include "runtime/vm/vm.h"

// A quat, a transform or a signal.
typedef struct {
    Object object;
    Type type;           // of what it gives
    Inputs inputs;       // none unless it is a signal
    Scalar components[]; // followed by a Span for each input: its origin
} Numeric;

typedef struct {
    String *name;
    Value value;
} RecordField;

struct Record {
    Object object;
    uint32_t inline_capacity;
    size_t count, capacity;
    RecordField *fields; // inline_fields until they are outgrown
    Map positions;       // of the fields by the hashes of their names; empty in a small record
    RecordField inline_fields[];
};

// With one reference, counted in vm->bytes, and otherwise not initialised.
void *object_create(Vm *vm, Type type, size_t size);

// Each releases what an object holds and gives the bytes that it was counted as, for object_destroy.
size_t numeric_clear(Vm *vm, Numeric *numeric);
size_t list_clear(Vm *vm, List *list);
size_t record_clear(Vm *vm, Record *record);

// What goes before the name of a type in a message: "a ", "an " or nothing.
const char *type_article(const char *noun);
