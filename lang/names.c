#include "lang/names.h"

#include "lang/base/hash.h"

// The name's entry, or NULL and the key that it would take. Names with one hash take successive keys.
static NameEntry *find_entry(const Names *names, const char *name, uint64_t *key) {
    *key = hash_bytes(0, name, strlen(name));
    for (const MapEntry *position; (position = map_find(&names->positions, *key)); ++*key) {
        NameEntry *entry = &names->entries.items[position->number];
        if (strcmp(entry->name, name) == 0) return entry;
    }
    return NULL;
}

void *names_find(const Names *names, const char *name) {
    uint64_t key;
    const NameEntry *entry = find_entry(names, name, &key);
    return entry ? entry->value : NULL;
}

void names_set(Names *names, const char *name, void *value) {
    uint64_t key;
    NameEntry *entry = find_entry(names, name, &key);
    if (entry) {
        entry->value = value;
        return;
    }
    map_insert(&names->positions, key)->number = names->entries.count;
    array_push(&names->entries, (NameEntry){name, value});
}

void names_free(Names *names) {
    array_free(&names->entries);
    map_free(&names->positions);
}
