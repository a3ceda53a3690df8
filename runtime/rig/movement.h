// What scripts call a motion: a pure function from time to the pose of whichever joints of a skeleton it names.
// A movement does not change once it is shared. Count its references on one thread; sample it on any.
#pragma once

#include "runtime/rig/skeleton.h"

typedef struct Movement Movement;

typedef struct {
    // `pose` holds the skeleton's rest pose. Changes the joints that the movement names and the skeleton has.
    void (*pose)(const Movement *self, const Skeleton *skeleton, double time, Trs *pose);
    // Releases what it holds beyond its Movement; the block itself is freed for it.
    void (*destroy)(Movement *self);
} MovementClass;

// The start of every movement's struct.
struct Movement {
    const MovementClass *class;
    size_t references;
    uint64_t digest;     // the same for movements that are the same, in any run
    double duration;     // in seconds, and outside it a movement holds; infinite for one that has no end
    double rate;         // the samples a second that lose nothing of it; 0 if that is not known
    Skeleton *skeleton;  // retained: the one that it came with, or NULL
    ARRAY(char *) names; // of the joints that it moves, each once
    size_t depth;        // of the movements inside it
    double cost;         // how many samples of those a sample of it takes
};

// `size` zeroed bytes that start with a Movement of one reference. Retains the skeleton, which may be NULL.
void *movement_create(const MovementClass *class, size_t size, const Skeleton *skeleton);
Movement *movement_retain(const Movement *movement);
// Accepts NULL.
void movement_release(Movement *movement);
// Copies a name, unless it has it.
void movement_add_name(Movement *movement, const char *name);
// Writes the whole pose. `movement` may be NULL, for the rest pose.
void movement_pose(const Movement *movement, const Skeleton *skeleton, double time, Trs *pose);
