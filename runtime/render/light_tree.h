// Chooses among many lights, each about in proportion to what it gives a point: a binary tree whose nodes bound the
// places, directions and intensity of the lights beneath (Conty Estevez and Kulla, 2018).
#pragma once

#include "runtime/render/scatter.h"

typedef struct {
    Float3 centre;
    float radius;
    Float3 axis;
    float cos_spread;  // every light faces within this angle of the axis...
    float cos_falloff; // ...and shines at most this angle, up to a right one, from the way it faces
    float intensity;   // the sum of the most that each sends per steradian
} LightBounds;

// What the tree is built from.
typedef struct {
    Bounds box;
    LightBounds bounds; // its centre and radius are not read
    uint32_t light;     // the caller's number for it, below the count of leaves
    bool phantom;       // rays find it through light_tree_visit, as it is not in the world
} LightLeaf;

typedef struct LightFork LightFork;

// A zeroed one is empty.
typedef struct {
    LightFork *forks;
    uint32_t *ranks; // by light: its place among the leaves, from the left
    uint32_t root;
} LightTree;

// Reorders the leaves, of which there is at least one.
LightTree light_tree_build(LightLeaf *leaves, size_t count);
void light_tree_free(LightTree *tree);

// A light for each receiver, and the chance of that choice, which is 0 where no light can reach. Leaves `u` uniform.
void light_tree_choose(const LightTree *tree, const Receivers *receivers, Floats *u, Words *lights, Floats *chances);
float light_tree_chance(const LightTree *tree, uint32_t light, Float3 position, Float3 normal);

// Calls `visit` for every phantom light that the ray may meet within `reach`.
typedef void LightVisitor(void *context, uint32_t light);
void light_tree_visit(const LightTree *tree, Float3 origin, Float3 direction, float reach, LightVisitor *visit,
                      void *context);
