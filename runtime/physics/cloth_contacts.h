// What a cloth's points run into during a step: obstacles, and the cloth's own triangles. Contacts are found once a
// step, on all threads, and resolved in a fixed order at each substep.
#pragma once

#include "runtime/physics/cloth.h"
#include "runtime/physics/fabric.h"

// A cloth in motion. The arrays are by welded point.
typedef struct {
    Fabric fabric;
    Vec3 *points, *velocities;
    Vec3 *starts;     // where the points were when the step began
    Vec3 *previous;   // and when the substep did
    double *mobility; // 1 / area, or 0 for a point that is pinned or in no triangle
} Sheet;

typedef struct ObstacleContacts ObstacleContacts;

ObstacleContacts *obstacle_contacts_create(const Sheet *sheet);
void obstacle_contacts_destroy(ObstacleContacts *contacts);
void obstacle_contacts_find(ObstacleContacts *contacts, const ClothSettings *settings, const Surroundings *around);
// At the end of a substep of `seconds`, when `remaining` seconds of the step are left.
void obstacle_contacts_resolve(const ObstacleContacts *contacts, double seconds, double remaining);
// After the last substep: puts back the points that have met something unforeseen.
void obstacle_contacts_finish(ObstacleContacts *contacts);

typedef struct SelfContacts SelfContacts;

SelfContacts *self_contacts_create(const Sheet *sheet);
void self_contacts_destroy(SelfContacts *contacts);
void self_contacts_find(SelfContacts *contacts, const ClothSettings *settings, const Surroundings *around);
void self_contacts_resolve(SelfContacts *contacts);

// The part of a contact's slip along its surface that friction undoes, if it can undo `grip` metres.
static inline Vec3 slip_held(Vec3 slip, Vec3 normal, double grip) {
    Vec3 along = vec3_step(slip, normal, -vec3_dot(slip, normal));
    double squared = vec3_dot(along, along);
    return squared > grip * grip ? vec3_scale(along, grip / sqrt(squared)) : along;
}
