// Movements made from others. Each function borrows its movements, takes its dials, and gives a new reference.
// Times are seconds. A movement of formulas has no end, but does not lengthen one that it is mixed with: it goes on
// acting past that one's duration.
#pragma once

#include "runtime/rig/dial.h"
#include "runtime/rig/movement.h"

enum { FORMULAS_PER_JOINT = 10 }; // translate, rotate (w first) and scale

// Each named joint is its rest pose times its formulas in `dial`. The names all differ.
Movement *movement_of_formulas(const char *const *names, size_t count, Dial *dial);
// Each joint is its rest pose times what `offsets` makes of a joint that rests at the identity.
Movement *movement_from_rest(const Movement *offsets);

// How much of a blend a joint takes, and the joints below it that have no share of their own.
typedef struct {
    const char *joint;
    double share;
} Share;

// From a at weight 0 to b at 1. With `shares`, which may be NULL, joints outside them stay as in a.
Movement *movement_blend(const Movement *a, const Movement *b, Dial *weight, const Share *shares, size_t count);
// `base`, and on top of it, in each joint's own space, whatever takes `offsets` away from the rest pose.
Movement *movement_layer(const Movement *base, const Movement *offsets);
Movement *movement_retime(const Movement *source, Dial *clock);
// from <= to, which may be infinite.
Movement *movement_trim(const Movement *source, double from, double to);
// Of a finite movement. Over the last `blend` seconds of each turn it is bent to meet its start. With `travels`, each
// turn starts from where the last one got to.
Movement *movement_loop(const Movement *source, double blend, bool travels);
// Averaged under a raised cosine that is `seconds` wide at half its height.
Movement *movement_smooth(const Movement *source, double seconds);

// How many samples of joints movement_reduce takes.
double movement_reduce_size(const Movement *source);
// A finite movement as few keys. No sample of a joint turns by more than `angle` radians from the source's, or shifts
// by more than such a turn moves the end of a bone of average length. `key_count` may be NULL.
Movement *movement_reduce(const Movement *source, double angle, size_t *key_count);
