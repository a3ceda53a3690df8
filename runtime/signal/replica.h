// A copy of formulas of time that stands apart from their graph, so that another thread can evaluate it in doubles.
// One thread at a time may use it.
#pragma once

#include "runtime/signal/wide.h"

typedef struct Replica Replica;

// The formulas read nothing but time. The externs that they call are retained, so a replica is made and destroyed on
// the graph's thread.
Replica *replica_create(const Scalar *formulas, size_t count);
void replica_destroy(Replica *replica);

// The same for the same formulas, in any run.
uint64_t replica_digest(const Replica *replica);
// The externs that it calls, by an index from 0; NULL past the last.
const Extern *replica_extern(const Replica *replica, size_t index);
// Writes a value for each formula: what scalar_at gives.
void replica_at(Replica *replica, double time, double *values);
