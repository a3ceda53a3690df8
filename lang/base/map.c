#include "lang/base/map.h"

#include "lang/base/hash.h"
#include "lang/base/memory.h"

static size_t home(const Map *map, uint64_t key) { return hash_mix(0, key) & (map->capacity - 1); }

// The key's entry, or the free one where it would go.
static MapEntry *probe(const Map *map, uint64_t key) {
    size_t i = home(map, key);
    while (map->entries[i].used && map->entries[i].key != key) i = (i + 1) & (map->capacity - 1);
    return &map->entries[i];
}

static void grow(Map *map) {
    Map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->entries = mem_zeroed(map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].used) *probe(map, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

MapEntry *map_find(const Map *map, uint64_t key) {
    if (!map->count) return NULL;
    MapEntry *entry = probe(map, key);
    return entry->used ? entry : NULL;
}

MapEntry *map_insert(Map *map, uint64_t key) {
    if (4 * (map->count + 1) > 3 * map->capacity) grow(map);
    MapEntry *entry = probe(map, key);
    if (!entry->used) {
        *entry = (MapEntry){.key = key, .used = true};
        map->count++;
    }
    return entry;
}

void map_remove(Map *map, uint64_t key) {
    MapEntry *entry = map_find(map, key);
    if (!entry) return;
    // Later entries of the run move back over the hole, so that no probe stops short.
    size_t mask = map->capacity - 1, hole = (size_t)(entry - map->entries);
    for (size_t i = (hole + 1) & mask; map->entries[i].used; i = (i + 1) & mask) {
        if (((i - home(map, map->entries[i].key)) & mask) < ((i - hole) & mask)) continue;
        map->entries[hole] = map->entries[i];
        hole = i;
    }
    map->entries[hole].used = false;
    map->count--;
}

void map_free(Map *map) {
    free(map->entries);
    *map = (Map){0};
}
