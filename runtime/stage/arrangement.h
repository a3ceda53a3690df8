// Turns the still or the moving shapes of a tree into instances, and those into a layer for rays.
// A group that is used in several places becomes one prototype.
#pragma once

#include "lang/base/arena.h"
#include "runtime/stage/palette.h"
#include "runtime/stage/walk.h"

typedef ARRAY(Look) Looks;

// A zeroed Arrangement is empty.
typedef struct {
    ARRAY(Instance) instances;
    ARRAY(const Solid *) solids; // of the instances that are one shape as the walk gave it, in the order of arranging
    Layer *layer;                // NULL until it is built, and when there are no instances
    Holds holds;
    Arena badges; // of its instances, and the stamps of their looks
    double triangles;
} Arrangement;

// What arranging adds to, besides the arrangement.
typedef struct {
    Palette *palette;
    Looks *looks;
    const Map *uses; // from count_uses
} Wardrobe;

// Counts, by address, the parents of each group that has more than one.
void count_uses(const Node *node, Map *uses);

// Fills an empty arrangement. Errors go to the pass.
void arrange(Arrangement *arrangement, const Context *context, const Node *scene, WalkFilter filter, Wardrobe wardrobe);
// Adds all the shapes that a node holds, in order and one instance each. `context` is the node's own.
void arrange_contents(Arrangement *arrangement, const Context *context, const Node *node, Wardrobe wardrobe);
// The bounds, in its own space, of a rigid group that `arrange` makes one instance of; NULL for any other.
const Bounds *merged_group_bounds(const Context *context, const Node *node, const Map *uses);
// Whether rays can reach all of a placed box.
bool is_within_reach(const Affine *transform, const Bounds *bounds);
// Keeps an asset for as long as the arrangement, and counts its triangles against the limit, once.
void arrangement_hold(Arrangement *arrangement, const Context *context, const Node *node, Asset *asset,
                      double triangles);
// Builds the layer, if it has not been built. `motions` has one for each instance, or is NULL.
void arrangement_build(Arrangement *arrangement, const Motion *motions, Pass *pass, Span span);
// Leaves it empty.
void arrangement_free(Arrangement *arrangement);
