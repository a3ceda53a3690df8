// Walks two values side by side, for equality and selection. It uses no recursion, so any depth is safe, and remembers
// the pairs of collections that it has entered, so parts that are shared are visited once.
#pragma once

#include "lang/base/map.h"
#include "runtime/vm/collections.h"

// All borrowed. `result` is the caller's: what it is making of the two.
typedef struct {
    Value a, b, result;
    size_t next;
} Pair;

// A zeroed PairWalk is empty.
typedef struct {
    ARRAY(Pair) open;
    ARRAY(Pair) entered;
    Map positions; // in `entered`
} PairWalk;

// Whether two values are the same object, or ranges of the same numbers.
bool pair_is_identical(Value a, Value b);
// Whether two values are lists of one length or records with the same names.
bool pair_has_one_shape(Value a, Value b);

// The result that two collections were entered with, or NULL if they are new.
const Value *pairs_recall(const PairWalk *walk, Value a, Value b);
// Makes the items of two collections of one shape the next to be visited.
void pairs_enter(PairWalk *walk, Value a, Value b, Value result);
// Gives the next two items, and returns the pair that holds them, whose `next` is then past them. NULL at the end.
const Pair *pairs_next(PairWalk *walk, Value *a, Value *b);
void pairs_free(PairWalk *walk);
