// The camera for a scene that has none.
#pragma once

#include "runtime/render/snapshot.h"
#include "runtime/stage/arrangement.h"

// One camera that keeps the whole scene in view for the whole film: from the front, a little to the right and above, or
// face on if the scene is flat. False with an error if the scene has one.
// `still` has the scene's still shapes, which spares a walk, or is NULL.
bool frame_scene(Vm *vm, const Node *scene, const Arrangement *still, const Film *film, Camera *camera);
