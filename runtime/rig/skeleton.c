#include "runtime/rig/skeleton.h"

#include "lang/base/hash.h"

#include <string.h>

static uint64_t name_key(const char *name) { return hash_bytes(0, name, strlen(name)); }

Skeleton *skeleton_create(void) {
    Skeleton *skeleton = mem_alloc(1, sizeof *skeleton);
    *skeleton = (Skeleton){.references = 1};
    return skeleton;
}

Skeleton *skeleton_retain(const Skeleton *skeleton) {
    Skeleton *shared = (Skeleton *)skeleton;
    if (shared) shared->references++;
    return shared;
}

void skeleton_release(Skeleton *skeleton) {
    if (!skeleton || --skeleton->references) return;
    for (size_t i = 0; i < skeleton->joints.count; i++) free(skeleton->joints.items[i].name);
    array_free(&skeleton->joints);
    map_free(&skeleton->by_name);
    free(skeleton);
}

int skeleton_add(Skeleton *skeleton, const char *name, int parent, Trs rest) {
    Joint joint = {mem_string(name), parent, rest, .least = -INFINITY, .most = INFINITY};
    array_push(&skeleton->joints, joint);
    MapEntry *entry = map_insert(&skeleton->by_name, name_key(name));
    if (!entry->number) entry->number = skeleton->joints.count;
    return (int)skeleton->joints.count - 1;
}

int skeleton_find(const Skeleton *skeleton, const char *name) {
    const MapEntry *entry = map_find(&skeleton->by_name, name_key(name));
    return entry ? (int)entry->number - 1 : NO_JOINT;
}

uint64_t skeleton_digest(const Skeleton *skeleton) {
    uint64_t digest = 0;
    for (size_t i = 0; i < skeleton->joints.count; i++) {
        const Joint *joint = &skeleton->joints.items[i];
        digest = hash_mix(hash_mix(digest, name_key(joint->name)), (uint64_t)joint->parent);
        digest = hash_bytes(digest, &joint->rest, sizeof *joint - offsetof(Joint, rest));
    }
    return digest;
}

Trs *skeleton_rest_pose(const Skeleton *skeleton) {
    Trs *pose = mem_alloc(skeleton->joints.count, sizeof *pose);
    for (size_t i = 0; i < skeleton->joints.count; i++) pose[i] = skeleton->joints.items[i].rest;
    return pose;
}

void skeleton_place(const Skeleton *skeleton, const Trs *pose, Affine *places) {
    for (size_t i = 0; i < skeleton->joints.count; i++) {
        int parent = skeleton->joints.items[i].parent;
        Affine local = trs_to_affine(&pose[i]);
        places[i] = parent == NO_JOINT ? local : affine_mul(&places[parent], &local);
    }
}
