// The camera, the lights, the sky and the canvases of one frame.
#pragma once

#include "runtime/render/snapshot.h"
#include "runtime/stage/canvases.h"

typedef ARRAY(const Node *) Lineage; // from a root down to a node

// A zeroed Fixtures is empty.
typedef struct {
    bool has_camera;
    Camera camera;
    Lineage camera_lineage, lineage; // the second only while gathering
    ARRAY(Camera) camera_path;
    ARRAY(Sun) suns;
    ARRAY(Lamp) lamps;
    Sky sky;
    Scalar sky_sum[3]; // while gathering
    Formula sky_formula;
    ARRAY(float) sky_params;
    Canvases canvases;
} Fixtures;

// Replaces the fixtures by those of the trees. `context` is their parent's.
void fixtures_gather(Fixtures *fixtures, const Context *context, const Node *const *trees, size_t count);
// Gives the gathered camera a path, if it changes while the shutter is open for `open` seconds.
void fixtures_follow_camera(Fixtures *fixtures, const Context *context, double open);
void fixtures_free(Fixtures *fixtures, Vm *vm);
