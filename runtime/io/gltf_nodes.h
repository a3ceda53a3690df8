// glTF's tree of nodes, at rest.
#pragma once

#include "runtime/io/gltf_json.h"

typedef struct {
    int parent;    // or MODEL_NONE
    bool is_shown; // in the default scene
    bool is_joint; // of any skin
    int position;  // in GltfTree.order, which is its index in the model
} GltfNode;

typedef struct {
    int count;
    GltfNode *nodes; // by the file's index
    int *order;      // every index, with parents before their children
} GltfTree;

// Checks that the nodes form trees. Free the result after failure too.
bool gltf_tree_read(Gltf *gltf, GltfTree *tree);
void gltf_tree_free(GltfTree *tree);
// Sets a model node's transform.
void gltf_read_transform(GltfObject node, ModelNode *target);
// Adds a bone to the model for each joint of a skin.
bool gltf_read_skin(GltfObject skin, const GltfTree *tree);
