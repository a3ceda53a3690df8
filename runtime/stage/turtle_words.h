// The words that Turtles draw, as assets: each is derived once for its system, seed and number of steps.
// A function that gives NULL or false has failed the pass.
#pragma once

#include "runtime/lsystem/moves.h"
#include "runtime/stage/context.h"

typedef struct Generation {
    Asset asset;
    uint64_t digest;
    size_t steps;
    Value word, drawn;      // before and after the drawing rules
    uint32_t *drawn_starts; // from `word` to `drawn`
    uint32_t *next_starts;  // from `word` to the next step's; NULL until it has grown
    Value drawn_before;     // the step before, once that has grown into this one; or nil
    Map size_ratios;        // by pair of placed nodes, that step's and this one's
} Generation;

// The Turtle's word after `steps`.
Generation *generation_of(const Context *context, const Node *turtle, size_t steps);
// Fills empty `moves`, for the caller to free in any case. The pen's `identify` and `owner` are set here.
bool generation_moves(const Context *context, const Node *turtle, const Generation *generation, Pen pen, Moves *moves);
// The same, `share` of the way to the step after. Gives that step, whose nodes the moves borrow too.
Generation *generation_grow(const Context *context, const Node *turtle, Generation *generation, Pen pen, double share,
                            Moves *moves);
