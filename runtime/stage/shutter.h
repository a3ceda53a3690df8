// Motion blur: how the shapes of a frame move while the shutter is open. The tree is walked again at other times, as
// often as it takes for straight steps to follow every curve, within a budget that depends on the frame alone.
#pragma once

#include "runtime/stage/arrangement.h"

// Moves the instances that do not stay still from `moving` to `blurred`, which is empty, and builds its layer.
// `moving` is what WALK_MOVING gave from `root`, and is not built yet. `open` is in seconds.
void shutter_blur(Arrangement *moving, Arrangement *blurred, const Context *root, const Node *scene, const Map *uses,
                  double open);
