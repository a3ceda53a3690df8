// A scene as a Model, for writing to a file. In what it makes:
// - every node has `trs`, and the same in `transform`; nodes with the same shapes have the same range of parts;
// - every part has triangles and a material, and every image is the bytes of a PNG;
// - maps have the mesh's own uvs, and a material's roughness_map and metallic_map are one image or both unused;
// - a node's parts are all skinned or none is, and then it has no parent and no transform. Their `width` is 4, and each
//   point's weights sum to 1. Model.bones is one skin: its nodes are all different and have an ancestor in common;
// - there is at most one clip, whose tracks are linear or stepped and have rising `times` from 0.
#pragma once

#include "runtime/io/model.h"
#include "runtime/render/snapshot.h"
#include "runtime/vm/vm.h"

typedef struct {
    const Film *film;     // for its frame rate and shape
    double time;          // of the first frame
    int frame_count;      // 1 for a still, which has no clip, skin or morph: its meshes are as they are at `time`
    bool paints_vertices; // bakes every pattern to vertex colours, for a format that has no images
} ExportRange;

// Fills a zeroed model, which is for model_free after failure too. Adds a line to `warnings` for each kind of thing
// that the model cannot carry. False after recording an error in the VM's diagnostics.
bool export_scene(Vm *vm, const Node *scene, ExportRange range, Model *model, Text *warnings);
