// A hash map from 64-bit keys (addresses, numbers or digests) to a pointer or a number. A zeroed Map is empty.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key;
    union {
        void *pointer;
        size_t number;
    };
    bool used;
} MapEntry;

// To visit everything, look at each of the `capacity` entries that is `used`. Their order means nothing.
typedef struct {
    MapEntry *entries;
    size_t count, capacity;
} Map;

// The key's entry, or NULL. An entry stays where it is until the next insertion or removal.
MapEntry *map_find(const Map *map, uint64_t key);
// The key's entry, added with a zero value if it is new.
MapEntry *map_insert(Map *map, uint64_t key);
void map_remove(Map *map, uint64_t key);
// Leaves the map empty.
void map_free(Map *map);
