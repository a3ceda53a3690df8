// The list of entries, and finding things in it.
#include "editors/catalogue_build.h"

#include <string.h>

Entry entry_blank(EntrySort sort, const char *name, const char *group) {
    Entry entry = {.sort = sort, .name = name, .group = group};
    entry.help = entry.type = entry.initial = entry.constraint = entry.owner = entry.path = "";
    return entry;
}

void catalogue_add(Catalogue *catalogue, Entry entry, const Entry *members, size_t count) {
    Entry *kept = arena_alloc(&catalogue->arena, 1 + count, sizeof *kept);
    entry.members = kept + 1;
    entry.member_count = count;
    kept[0] = entry;
    for (size_t i = 0; i < count; i++) {
        kept[1 + i] = members[i];
        kept[1 + i].owner = entry.name;
        kept[1 + i].group = entry.group;
        kept[1 + i].needs_import = entry.needs_import;
    }
    array_push(&catalogue->entries, kept);
}

const char *catalogue_keep(Catalogue *catalogue, Text *text) {
    const char *kept = arena_string(&catalogue->arena, text_chars(text), text->length);
    text_free(text);
    return kept;
}

void catalogue_free(Catalogue *catalogue) {
    array_free(&catalogue->entries);
    arena_release(&catalogue->arena);
}

const Entry *entry_member(const Entry *entry, const char *name) {
    for (size_t i = 0; i < entry->member_count; i++)
        if (strcmp(entry->members[i].name, name) == 0) return &entry->members[i];
    return NULL;
}

static bool spells(const char *word, const char *chars, size_t length) {
    return strncmp(word, chars, length) == 0 && !word[length];
}

// Of the first `length` bytes of `name`, which may be `group.name`.
static const Entry *find_top(const Catalogue *catalogue, const char *name, size_t length) {
    const char *dot = memrchr(name, '.', length), *word = dot ? dot + 1 : name;
    const Entry *best = NULL;
    for (size_t i = 0; i < catalogue->entries.count; i++) {
        const Entry *entry = catalogue->entries.items[i];
        if (!spells(entry->name, word, length - (size_t)(word - name))) continue;
        if (dot && !spells(entry->group, name, (size_t)(dot - name))) continue;
        if (!best || best->needs_import || !entry->needs_import) best = entry;
    }
    return best;
}

const Entry *catalogue_find(const Catalogue *catalogue, const char *name) {
    const Entry *entry = find_top(catalogue, name, strlen(name));
    const char *dot = strrchr(name, '.');
    if (entry || !dot) return entry;
    const Entry *owner = find_top(catalogue, name, (size_t)(dot - name));
    return owner ? entry_member(owner, dot + 1) : NULL;
}

static const Entry *nearest_entry(const Catalogue *catalogue, const char *name) {
    Suggestion suggestion = {.word = name};
    for (size_t i = 0; i < catalogue->entries.count; i++) suggest_offer(&suggestion, catalogue->entries.items[i]->name);
    return suggestion.best ? catalogue_find(catalogue, suggestion.best) : NULL;
}

static const Entry *first_property_named(const Catalogue *catalogue, const char *name) {
    for (size_t i = 0; i < catalogue->entries.count; i++) {
        const Entry *member = entry_member(catalogue->entries.items[i], name);
        if (member && member->sort == ENTRY_PROPERTY && !member->is_common) return member;
    }
    return NULL;
}

// For `before.after`, where either may be mistyped, and `before` may be a group.
static const Entry *nearest_inside(const Catalogue *catalogue, const char *before, const char *after) {
    Suggestion suggestion = {.word = after};
    const Entry *best = NULL;
    for (size_t i = 0; i < catalogue->entries.count; i++) {
        const Entry *entry = catalogue->entries.items[i];
        if (strcmp(entry->group, before) == 0) suggest_offer(&suggestion, entry->name);
        if (suggestion.best == entry->name) best = entry;
    }
    if (best) return best;
    const Entry *owner = catalogue_find(catalogue, before);
    if (!owner) owner = nearest_entry(catalogue, before);
    if (!owner) return NULL;
    if (entry_member(owner, after)) return entry_member(owner, after);
    for (size_t i = 0; i < owner->member_count; i++)
        if (owner->members[i].name[0] != '.') suggest_offer(&suggestion, owner->members[i].name);
    return suggestion.best ? entry_member(owner, suggestion.best) : owner;
}

bool catalogue_suggest(const Catalogue *catalogue, const char *name, Text *out) {
    const char *dot = strrchr(name, '.');
    const Entry *near = NULL;
    Text word = {0};
    if (dot) {
        text_add_bytes(&word, name, (size_t)(dot - name));
        near = nearest_inside(catalogue, text_chars(&word), dot + 1);
    } else {
        text_format(&word, "@%s", name);
        near = catalogue_find(catalogue, word.chars);
        if (!near) near = first_property_named(catalogue, name);
        if (!near) near = nearest_entry(catalogue, name);
    }
    text_free(&word);
    if (near) text_format(out, "%s%s%s", near->owner, near->owner[0] ? "." : "", near->name);
    return near != NULL;
}
