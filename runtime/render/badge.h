// What tells the copies of one thing apart in its materials, so that they can share those.
#pragma once

#include "runtime/math/vec.h"

// What one copy's shaders read.
typedef struct Badge {
    Float3 tint; // @color, where a Stamp asks for it
    float index, age, life;
    Float3 velocity;
} Badge;

// Copies that are not particles have no life, and take it from the particle that they are in.
static inline Badge badge_within(Badge inner, const Badge *outer) {
    return inner.life > 0 ? inner : (Badge){inner.tint, inner.index, outer->age, outer->life, outer->velocity};
}

typedef enum { TINT_NONE, TINT_OF_STAMP, TINT_OF_INSTANCE } Tinting;

// Where a part finds its badge: in its instance, unless it is an inner copy (a leaf) of what is instanced (a tree).
// A zeroed Stamp has no tint, and takes the rest from the instance.
typedef struct {
    Badge badge;
    bool has_badge; // all of `badge` but its tint is in force
    Tinting tinting;
} Stamp;

// What a part reads, but for the tint, in an instance that has this badge.
static inline Badge stamp_badge(const Stamp *stamp, Badge instance) {
    return stamp->has_badge ? badge_within(stamp->badge, &instance) : badge_within(instance, &stamp->badge);
}
