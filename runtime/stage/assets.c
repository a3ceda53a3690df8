#include "runtime/stage/assets.h"

void *assets_find(Assets *assets, uint64_t digest) {
    MapEntry *entry = map_find(&assets->by_digest, digest);
    if (!entry) return NULL;
    ((Asset *)entry->pointer)->is_recent = true;
    return entry->pointer;
}

void assets_add(Assets *assets, uint64_t digest, Asset *asset) {
    value_retain(asset->source);
    asset->is_recent = true;
    assets->bytes_since_trim += asset->bytes;
    map_insert(&assets->by_digest, digest)->pointer = asset;
}

void assets_trim(Assets *assets, Vm *vm) {
    ARRAY(uint64_t) unused = {0};
    for (size_t i = 0; i < assets->by_digest.capacity; i++) {
        const MapEntry *entry = &assets->by_digest.entries[i];
        if (!entry->used) continue;
        Asset *asset = entry->pointer;
        if (!asset->holders && !asset->is_recent) array_push(&unused, entry->key);
        asset->is_recent = false;
    }
    for (size_t i = 0; i < unused.count; i++) {
        Asset *asset = map_find(&assets->by_digest, unused.items[i])->pointer;
        map_remove(&assets->by_digest, unused.items[i]);
        asset->destroy(vm, asset);
        value_release(vm, asset->source);
        free(asset);
    }
    array_free(&unused);
    assets->bytes_since_trim = 0;
}

void assets_free(Assets *assets, Vm *vm) {
    while (assets->by_digest.count) assets_trim(assets, vm);
    map_free(&assets->by_digest);
}

bool holds_add(Holds *holds, Asset *asset) {
    MapEntry *entry = map_insert(&holds->by_address, (uintptr_t)asset);
    if (entry->pointer) return false;
    entry->pointer = asset;
    asset->holders++;
    return true;
}

void holds_release(Holds *holds) {
    for (size_t i = 0; i < holds->by_address.capacity; i++)
        if (holds->by_address.entries[i].used) ((Asset *)holds->by_address.entries[i].pointer)->holders--;
    map_free(&holds->by_address);
}
