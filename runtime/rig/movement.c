#include "runtime/rig/movement.h"

#include <string.h>

void *movement_create(const MovementClass *class, size_t size, const Skeleton *skeleton) {
    Movement *movement = mem_zeroed(1, size);
    *movement = (Movement){.class = class, .references = 1, .skeleton = skeleton_retain(skeleton)};
    return movement;
}

Movement *movement_retain(const Movement *movement) {
    Movement *shared = (Movement *)movement;
    if (shared) shared->references++;
    return shared;
}

void movement_release(Movement *movement) {
    if (!movement || --movement->references) return;
    movement->class->destroy(movement);
    skeleton_release(movement->skeleton);
    for (size_t i = 0; i < movement->names.count; i++) free(movement->names.items[i]);
    array_free(&movement->names);
    free(movement);
}

void movement_add_name(Movement *movement, const char *name) {
    for (size_t i = 0; i < movement->names.count; i++)
        if (!strcmp(movement->names.items[i], name)) return;
    array_push(&movement->names, mem_string(name));
}

void movement_pose(const Movement *movement, const Skeleton *skeleton, double time, Trs *pose) {
    for (size_t i = 0; i < skeleton->joints.count; i++) pose[i] = skeleton->joints.items[i].rest;
    if (movement) movement->class->pose(movement, skeleton, time, pose);
}
