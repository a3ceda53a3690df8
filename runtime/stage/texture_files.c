#include "runtime/stage/texture_files.h"

#include "lang/base/hash.h"
#include "runtime/vm/files.h"

enum { MOST_IDLE_BYTES = 256 << 20 };

static bool is_idle(const MapEntry *entry) { return entry->used && ((Texture *)entry->pointer)->references == 1; }
static size_t entry_bytes(const MapEntry *entry) { return picture_bytes(&((Texture *)entry->pointer)->picture); }

static void forget_idle_if_many(TextureFiles *files) {
    Map all = files->by_path;
    size_t idle_bytes = 0;
    for (size_t i = 0; i < all.capacity; i++)
        if (is_idle(&all.entries[i])) idle_bytes += entry_bytes(&all.entries[i]);
    if (idle_bytes <= MOST_IDLE_BYTES) return;
    *files = (TextureFiles){.bytes = files->bytes - idle_bytes};
    for (size_t i = 0; i < all.capacity; i++) {
        const MapEntry *entry = &all.entries[i];
        if (is_idle(entry))
            texture_release(entry->pointer);
        else if (entry->used)
            map_insert(&files->by_path, entry->key)->pointer = entry->pointer;
    }
    map_free(&all);
}

Texture *texture_decode(Vm *vm, const uint8_t *bytes, size_t length, const char *subject, Span span) {
    Decoding decoding = {.bytes = bytes, .length = length, .most_pixels = vm->host.limits->most[LIMIT_PIXELS]};
    Texture *texture = NULL;
    if (picture_decode(&decoding))
        texture = texture_create(decoding.picture, hash_bytes(0, bytes, length));
    else
        vm_error_at(vm, span, "cannot read %s: %s", subject, text_chars(&decoding.problem));
    if (decoding.refused_pixels > 0) vm_hint_at_limit(vm, LIMIT_PIXELS, decoding.refused_pixels);
    text_free(&decoding.problem);
    return texture;
}

static Texture *read_texture(Vm *vm, const char *path, Span span) {
    size_t length;
    char *bytes = vm_file_read(vm, path, span, &length);
    if (!bytes) return NULL;
    Text subject = {0};
    text_format(&subject, "`%s`", path);
    Texture *texture = texture_decode(vm, (const uint8_t *)bytes, length, subject.chars, span);
    text_free(&subject);
    free(bytes);
    return texture;
}

Texture *texture_files_load_path(TextureFiles *files, Vm *vm, const char *path, Span span) {
    uint64_t key = hash_bytes(0, path, strlen(path));
    const MapEntry *entry = map_find(&files->by_path, key);
    if (entry) return entry->pointer;
    forget_idle_if_many(files);
    Texture *texture = read_texture(vm, path, span);
    if (!texture) return NULL;
    map_insert(&files->by_path, key)->pointer = texture;
    files->bytes += picture_bytes(&texture->picture);
    return vm_check_limit(vm, LIMIT_MEMORY, (double)(vm->bytes + files->bytes)) ? texture : NULL;
}

Texture *texture_files_load(TextureFiles *files, Vm *vm, const String *name, Span span) {
    char *path = vm_file_path(vm, name);
    Texture *texture = texture_files_load_path(files, vm, path, span);
    free(path);
    return texture;
}

void texture_files_free(TextureFiles *files) {
    for (size_t i = 0; i < files->by_path.capacity; i++)
        if (files->by_path.entries[i].used) texture_release(files->by_path.entries[i].pointer);
    map_free(&files->by_path);
    files->bytes = 0;
}
