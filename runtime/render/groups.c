#include "runtime/render/groups.h"

#include "lang/base/hash.h"
#include "lang/base/map.h"

enum { MAX_GROUPS = 256 };

// Groups are numbered as they first appear, so that no order depends on an address.
static uint8_t group_of(Map *numbers, const Material *material) {
    uint64_t code =
        hash_pointer(hash_pointer(material_is_glossy(material), material->surface.tape), material->emission.tape);
    MapEntry *entry = map_insert(numbers, hash_mix(code, material->varying));
    if (entry->number == 0) entry->number = numbers->count;
    return (uint8_t)((entry->number - 1) % MAX_GROUPS);
}

void groups_prepare(Groups *groups, const Snapshot *snapshot) {
    array_reserve(&groups->of_material, snapshot->material_count);
    groups->any_glossy = groups->any_cutout = groups->any_unlit = false;
    Map numbers = {0};
    for (size_t i = 0; i < snapshot->material_count; i++) {
        const Material *material = &snapshot->materials[i];
        bool glossy = material_is_glossy(material);
        bool is_like_last =
            i && !material->varying && !material[-1].varying && glossy == material_is_glossy(material - 1);
        groups->of_material.items[i] = is_like_last ? groups->of_material.items[i - 1] : group_of(&numbers, material);
        groups->any_glossy |= glossy;
        groups->any_cutout |= material_is_cutout(material);
        groups->any_unlit |= material->unlit;
    }
    groups->count = numbers.count < MAX_GROUPS ? (int)numbers.count : MAX_GROUPS;
    map_free(&numbers);
}

static void sort_landed(const Groups *groups, const Snapshot *snapshot, const Hit *hits, Outcomes *out) {
    uint32_t paths[WAVE], starts[MAX_GROUPS + 1] = {0};
    uint8_t group[WAVE];
    for (size_t i = 0; i < out->landed_count; i++) {
        paths[i] = out->landed[i];
        group[i] = groups->of_material.items[snapshot->looks[hits[paths[i]].look].material];
        starts[group[i] + 1]++;
    }
    for (int i = 1; i < groups->count; i++) starts[i] += starts[i - 1];
    for (size_t i = 0; i < out->landed_count; i++) out->landed[starts[group[i]]++] = paths[i];
}

static bool shows_light(const Material *material) {
    return material->unlit || material_emits(material) || material_is_cutout(material);
}

void groups_sort(const Groups *groups, const Snapshot *snapshot, const Paths *paths, const Hit *hits, Outcomes *out) {
    size_t escaped = 0, landed = 0;
    uint32_t bounces = (uint32_t)snapshot->film.bounces;
    for (uint32_t path = 0; path < paths->count; path++) {
        if (hits[path].look == STOPPED) continue;
        bool hit = hits[path].look != NO_HIT;
        if (paths->depth[path] >= bounces && hit && !shows_light(material_of(snapshot, hits[path].look))) continue;
        out->escaped[escaped] = out->landed[landed] = path;
        escaped += !hit;
        landed += hit;
    }
    out->escaped_count = escaped;
    out->landed_count = landed;
    if (groups->count > 1) sort_landed(groups, snapshot, hits, out);
}
