// Draws a few nodes many times over, each copy with its own transform, badge and clock.
//
// A node that makes copies fills in a Copies and calls walk_copies. That sorts them into a Crowd, in which all copies
// of one pose are alike, so a visitor walks each pose once, however many copies it has.
#pragma once

#include "runtime/stage/walk.h"
#include "runtime/trace/placement.h"

enum { MANY_SHAPES = 100000 }; // more are not spelled out lightly

// All is borrowed. In a sample, the count, variants and delays must be those of the frame's own time.
typedef struct {
    const Node *owner; // for errors
    Node *const *variants;
    size_t variant_count, count;
    // By copy:
    const Placement *transforms;       // into the owner's space; finite
    const uint32_t *variant_of;        // or NULL for the first
    const Badge *badges;               // or NULL, and then @index is the copy's place in these arrays
    const float *delays;               // seconds by which its variant's clock lags; or NULL
    size_t phases;                     // with delays: the most poses that a variant has
    bool is_tinted;                    // the badges' tints replace @color
    const Placement *frame_transforms; // in a sample, those of the frame's own time, for a Lod to choose by; or NULL
} Copies;

// One variant at one delay, and with one choice at each Lod in it.
typedef struct {
    const Node *node;
    double delay;
    // The node and its only descendants, this many in all, are placed by the copies' transforms, not by themselves.
    int carried;
    double uses, shapes; // its copies, and the shapes in each
    Eye eye;             // in the space of one of its copies, if it holds a Lod
} Pose;

typedef struct Crowd {
    const Copies *copies;
    ARRAY(Pose) poses;           // each has a use
    uint32_t *pose_of;           // by copy
    const Placement *transforms; // by copy, in place of those of `copies`
    double shapes;               // with every copy spelled out
    double placements;           // the instances that it takes, at the least
    bool is_nested;              // the poses are too large to become prototypes, so each copy is walked
} Crowd;

// `context` is the owner's. Offers the crowd to Visitor.crowd, or else visits every shape of every copy, in order.
void walk_copies(const Context *context, const Copies *copies, Visitor *visitor);
// Visits the shapes of one pose in the space of a copy. They are painted to take their badge from an instance.
void walk_pose(const Context *context, const Crowd *crowd, const Pose *pose, Visitor *visitor);

// For what has no surface, such as lights: visits the variant of each copy that has one of `traits`, at its own delay.
void copies_visit(const Context *context, const Copies *copies, uint32_t traits, NodeVisit *visit, void *state);

static inline Badge copies_badge(const Copies *copies, size_t copy) {
    return copies->badges ? copies->badges[copy] : (Badge){.index = (float)copy};
}

// From the space of a copy to the one where the walk began.
static inline Affine crowd_transform(const Context *context, const Crowd *crowd, size_t copy) {
    Affine own = placement_affine(&crowd->transforms[copy]);
    return affine_mul(&context->transform, &own);
}
