// A scene's tree at any time, as a snapshot. What does not depend on time is built once.
// A function that gives NULL or false has recorded an error in the VM's diagnostics.
#pragma once

#include "runtime/render/snapshot.h"
#include "runtime/vm/vm.h"

typedef struct Stage Stage;

// Retains the scene, and reads its Film. Builds nothing yet.
Stage *stage_create(Vm *vm, Node *scene);
void stage_destroy(Stage *stage);

// The script's Film, which the caller may change before the first snapshot.
Film *stage_film(Stage *stage);
// 1 for a still.
int stage_frame_count(const Stage *stage);
// The wall-clock time that Embree has spent building for the stage's VM so far.
double stage_embree_seconds(const Stage *stage);

// Finds the mistakes that a snapshot at this time would, without arranging anything for rays.
bool stage_check(Stage *stage, double time);
// Valid until the next call on the stage.
const Snapshot *stage_snapshot(Stage *stage, double time);
