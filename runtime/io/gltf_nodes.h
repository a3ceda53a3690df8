// glTF's tree of nodes, at rest.
#pragma once

#include "runtime/io/gltf_json.h"

typedef struct {
    int parent;    // or MODEL_NONE
    bool is_shown; // in the default scene
    Affine local, world;
} GltfNode;

typedef struct {
    int count;
    GltfNode *nodes; // by the file's index
    int *order;      // every index, with parents before their children
} GltfTree;

// Checks that the nodes form trees. Free the result after failure too.
bool gltf_tree_read(Gltf *gltf, GltfTree *tree);
void gltf_tree_free(GltfTree *tree);
// For each joint of a skin, the transform that takes its mesh to the model's space; for free(). NULL after a problem.
Affine *gltf_skin_joints(GltfObject skin, const GltfTree *tree, size_t *count);
