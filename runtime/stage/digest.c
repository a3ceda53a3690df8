#include "runtime/stage/digest.h"

#include "lang/base/hash.h"
#include "runtime/scene/property.h"
#include "runtime/signal/digest.h"
#include "runtime/stage/studio.h"
#include "runtime/stage/text_node.h"
#include "runtime/system/usage.h"
#include "runtime/vm/collections.h"

#include <unistd.h>

enum { DEEPEST = 4000 };

typedef struct {
    Vm *vm;
    Map objects, terms; // their digests, by address
    Map fonts;          // likewise, by the digest of a path or family
    uint64_t script;    // 0 until it is needed
    int depth;
    bool counts_colors, reads_color;
} Digester;

static uint64_t digest_value(Digester *digester, Value value);

static uint64_t add_text(uint64_t digest, const char *text) { return hash_bytes(digest, text, strlen(text)); }

// For what nothing identifies: it matches no other digest, in this run or another.
static uint64_t unique_digest(void) { return hash_mix((uint64_t)getpid(), scalar(clock_seconds()).bits); }

static uint64_t script_digest(const Vm *vm) {
    const Host *host = &vm->host;
    uint64_t digest = vm->files_digest;
    for (size_t i = 0; i < host->sources->files.count; i++) {
        const Source *source = host->sources->files.items[i];
        digest = hash_bytes(digest, source->text, source->length);
    }
    for (size_t i = 0; i < host->override_count; i++)
        digest = add_text(add_text(digest, host->overrides[i].name), host->overrides[i].value);
    return digest;
}

// One script makes the same objects in the same order. Which are made after it has run depends on the frames.
static uint64_t digest_opaque(Digester *digester, const Opaque *opaque) {
    if (opaque->class->digest) return add_text(opaque->class->digest(opaque), opaque->class->name);
    const Vm *vm = digester->vm;
    if (vm->host.studio) cache_expect_code(vm->host.studio->cache);
    if (vm->script_opaques && opaque->serial >= vm->script_opaques) return unique_digest();
    if (!digester->script) digester->script = script_digest(vm);
    return hash_mix(digester->script, opaque->serial);
}

static bool is_left_out(const Digester *digester, PropertyId id) {
    if (id == Group_color) return !digester->counts_colors;
    if (id == Smoke_density || id == Smoke_albedo || id == Smoke_emission || id == Smoke_anisotropy) return true;
    // A kind's arguments have had their effect on its children.
    return id == Group_material || id == Custom_arguments;
}

static bool is_fixture(const Node *node) {
    uint32_t fixtures = TRAIT_FIXTURE | TRAIT_LIGHT | TRAIT_FILM;
    return (node->traits & fixtures) && !(node->traits & SUBTREE_TRAITS & ~fixtures);
}

static uint64_t digest_font(Digester *digester, const Node *text) {
    Value name = node_value(text, Text_font);
    uint64_t key = name.type == TYPE_STRING ? add_text(name.string->origin, name.string->chars) : 0;
    MapEntry *entry = map_insert(&digester->fonts, key);
    if (!entry->number) entry->number = text_font_digest(digester->vm, text);
    return entry->number;
}

static uint64_t digest_node(Digester *digester, const Node *node) {
    uint64_t digest = hash_mix(TYPE_NODE, node->kind->id);
    for (uint32_t i = 0; i < node->property_count; i++) {
        const Property *property = &node->properties[i];
        if (is_left_out(digester, (PropertyId)property->id)) continue;
        digest = hash_mix(hash_mix(digest, (uint64_t)property->id), digest_value(digester, property->value));
    }
    if (node->kind->id == KIND_Text) digest = hash_mix(digest, digest_font(digester, node));
    // A node that is listed twice may count once, where two that are alike count twice.
    Map places = {0};
    for (uint32_t i = 0; i < node->child_count; i++) {
        Node *child = node->children[i];
        if (is_fixture(child)) continue;
        MapEntry *first = map_insert(&places, (uintptr_t)child);
        if (!first->number) first->number = places.count;
        digest = hash_mix(hash_mix(digest, first->number), digest_value(digester, value_of(&child->object)));
    }
    map_free(&places);
    return digest;
}

static uint64_t digest_collection(Digester *digester, Value collection) {
    uint64_t digest = collection.type;
    for (size_t i = 0; i < collection_count(collection); i++) {
        if (collection.type == TYPE_RECORD) digest = add_text(digest, record_name(collection.record, i)->chars);
        digest = hash_mix(digest, digest_value(digester, collection_get(collection, i)));
    }
    return digest;
}

static uint64_t digest_numeric(Digester *digester, Value value) {
    Scalar parts[MAX_WIDTH];
    int width = value_scalars(digester->vm, value, parts);
    uint64_t digest = hash_mix(0, value_type(value));
    for (int i = 0; i < width; i++) digest = hash_mix(digest, scalar_digest(&digester->terms, parts[i]));
    digester->reads_color |= (value_inputs(value) & READS(COLOR)) != 0;
    return digest;
}

static uint64_t digest_value(Digester *digester, Value value) {
    if (value.type < TYPE_STRING) return digest_numeric(digester, value);
    if (value.type == TYPE_STRING) return hash_bytes(TYPE_STRING, value.string->chars, value.string->length);
    const MapEntry *known = map_find(&digester->objects, (uintptr_t)value.object);
    if (known) return known->number;
    if (digester->depth == DEEPEST) return unique_digest();
    digester->depth++;
    uint64_t digest = value.type == TYPE_NODE      ? digest_node(digester, value.node)
                      : value_is_collection(value) ? digest_collection(digester, value)
                                                   : digest_opaque(digester, value.opaque);
    digester->depth--;
    map_insert(&digester->objects, (uintptr_t)value.object)->number = digest;
    return digest;
}

uint64_t value_digest(Vm *vm, Value value) {
    Digester digester = {.vm = vm};
    uint64_t digest = digest_value(&digester, value);
    if (digester.reads_color) {
        map_free(&digester.objects);
        digester.counts_colors = true;
        digest = digest_value(&digester, value);
    }
    map_free(&digester.objects);
    map_free(&digester.terms);
    map_free(&digester.fonts);
    return digest;
}

uint64_t node_digest(Vm *vm, const Node *node) { return value_digest(vm, value_of((Object *)&node->object)); }
