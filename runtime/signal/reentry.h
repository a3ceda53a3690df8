// For an extern that needs the graph itself to work out its results, and that may fail.
//
// While tapes run on a pool, the graph's thread is among them and the graph is idle. So an extern may use it on any
// thread, as long as it shuts out the others.
#pragma once

#include "runtime/signal/scalar.h"

// These nest.
void graph_lock(Graph *graph);
void graph_unlock(Graph *graph);
// Says that an extern has recorded an error, and given results that mean nothing. The graph must be locked.
void graph_fail(Graph *graph);
// Whether one has, and graph_failed is yet to tell of it. On any thread.
bool graph_is_failing(Graph *graph);
// Whether one has since this was last asked.
bool graph_failed(Graph *graph);
// Whether graph_sweep has nothing to drop, and graph_overflowed and graph_failed nothing to tell.
bool graph_is_settled(const Graph *graph, size_t mark);
