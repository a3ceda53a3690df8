#include "runtime/io/gltf_nodes.h"

#include "runtime/io/gltf_accessors.h"

static Affine from_columns(const double m[16]) {
    return (Affine){{m[0], m[1], m[2]}, {m[4], m[5], m[6]}, {m[8], m[9], m[10]}, {m[12], m[13], m[14]}};
}

void gltf_read_transform(GltfObject node, ModelNode *target) {
    target->has_trs = !gltf_has(node, "matrix");
    if (!target->has_trs) {
        double matrix[16] = {0};
        gltf_numbers(node, "matrix", matrix, 16);
        target->transform = from_columns(matrix);
        return;
    }
    double move[] = {0, 0, 0}, turn[] = {0, 0, 0, 1}, scale[] = {1, 1, 1};
    gltf_numbers(node, "translation", move, 3);
    gltf_numbers(node, "rotation", turn, 4);
    gltf_numbers(node, "scale", scale, 3);
    target->trs = (Trs){{move[0], move[1], move[2]},
                        quat_normalize((Quat){turn[3], turn[0], turn[1], turn[2]}),
                        {scale[0], scale[1], scale[2]}};
    target->transform = trs_to_affine(&target->trs);
}

static bool find_parents(Gltf *gltf, GltfTree *tree) {
    for (int i = 0; i < tree->count; i++) tree->nodes[i].parent = MODEL_NONE;
    for (int i = 0; i < tree->count; i++) {
        GltfObject node = gltf_item(gltf, "nodes", i);
        for (size_t j = 0, count = gltf_length(node, "children"); j < count; j++) {
            int child = gltf_index_at(node, "children", j, "nodes");
            if (gltf->failed) return false;
            if (tree->nodes[child].parent != MODEL_NONE)
                return gltf_problem(node, "its child nodes[%d] has a parent already", child);
            tree->nodes[child].parent = i;
        }
    }
    return !gltf->failed;
}

// Depth first, which is the order that editors list nodes in. No node has two parents, so those that are never reached
// are in a cycle or beneath one.
static bool find_order(Gltf *gltf, GltfTree *tree) {
    ARRAY(int) waiting = {0};
    for (int i = tree->count; i-- > 0;)
        if (tree->nodes[i].parent == MODEL_NONE) array_push(&waiting, i);
    int reached = 0;
    while (waiting.count) {
        GltfObject node = gltf_item(gltf, "nodes", array_pop(&waiting));
        tree->order[reached++] = node.index;
        for (size_t i = gltf_length(node, "children"); i-- > 0;)
            array_push(&waiting, gltf_index_at(node, "children", i, "nodes"));
    }
    array_free(&waiting);
    return reached == tree->count || gltf_problem(gltf_root(gltf), "a node is its own ancestor");
}

// A file with no scene shows all of its nodes.
static void mark_scene(Gltf *gltf, GltfTree *tree) {
    int index = gltf_index(gltf_root(gltf), "scene", "scenes");
    bool has_scenes = gltf_count(gltf, "scenes") > 0;
    GltfObject scene = gltf_item(gltf, "scenes", index == MODEL_NONE && has_scenes ? 0 : index);
    for (int i = 0; i < tree->count; i++) tree->nodes[i].is_shown = !has_scenes;
    for (size_t i = 0, count = gltf_length(scene, "nodes"); i < count; i++) {
        int root = gltf_index_at(scene, "nodes", i, "nodes");
        if (root != MODEL_NONE) tree->nodes[root].is_shown = true;
    }
}

static void mark_joints(Gltf *gltf, GltfTree *tree) {
    for (int i = 0; i < gltf_count(gltf, "skins"); i++) {
        GltfObject skin = gltf_item(gltf, "skins", i);
        for (size_t j = 0, count = gltf_length(skin, "joints"); j < count; j++) {
            int joint = gltf_index_at(skin, "joints", j, "nodes");
            if (joint != MODEL_NONE) tree->nodes[joint].is_joint = true;
        }
    }
}

bool gltf_tree_read(Gltf *gltf, GltfTree *tree) {
    tree->count = gltf_count(gltf, "nodes");
    tree->nodes = mem_zeroed((size_t)tree->count, sizeof *tree->nodes);
    tree->order = mem_zeroed((size_t)tree->count, sizeof *tree->order);
    if (!find_parents(gltf, tree) || !find_order(gltf, tree)) return false;
    mark_scene(gltf, tree);
    mark_joints(gltf, tree);
    for (int i = 0; i < tree->count; i++) {
        GltfNode *node = &tree->nodes[tree->order[i]];
        node->position = i;
        if (node->parent != MODEL_NONE) node->is_shown |= tree->nodes[node->parent].is_shown;
    }
    return !gltf->failed;
}

void gltf_tree_free(GltfTree *tree) {
    free(tree->nodes);
    free(tree->order);
}

bool gltf_read_skin(GltfObject skin, const GltfTree *tree) {
    const GltfAccessor *inverse_binds = gltf_accessor(skin, "inverseBindMatrices", 16, 16);
    size_t count = gltf_require(skin, "joints") ? gltf_length(skin, "joints") : 0;
    if (inverse_binds && inverse_binds->count < count)
        gltf_problem(skin, "it has %zu joints, but %zu inverse bind matrices", count, inverse_binds->count);
    for (size_t i = 0; i < count; i++) {
        int node = gltf_index_at(skin, "joints", i, "nodes");
        if (!gltf_spend(skin.gltf, sizeof(ModelBone))) break;
        ModelBone bone = {tree->nodes[node].position, AFFINE_IDENTITY};
        if (inverse_binds) {
            double matrix[16];
            gltf_element(inverse_binds, i, matrix);
            bone.inverse_bind = from_columns(matrix);
        }
        array_push(&skin.gltf->reading->model.bones, bone);
    }
    return !skin.gltf->failed;
}
