// A table from names to pointers, which keeps the order in which the names came. A zeroed Names is empty.
#pragma once

#include "lang/base/array.h"
#include "lang/base/map.h"

typedef struct {
    const char *name; // borrowed
    void *value;
} NameEntry;

typedef struct {
    ARRAY(NameEntry) entries;
    Map positions;
} Names;

// NULL if the name has no value.
void *names_find(const Names *names, const char *name);
// Replaces any value that the name has.
void names_set(Names *names, const char *name, void *value);
// Leaves the table empty.
void names_free(Names *names);
