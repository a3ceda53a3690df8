#include "runtime/signal/reentry.h"

#include "runtime/signal/graph.h"

void graph_lock(Graph *graph) { mutex_lock(&graph->lock); }
void graph_unlock(Graph *graph) { mutex_unlock(&graph->lock); }
void graph_fail(Graph *graph) { graph->failed = true; }

bool graph_failed(Graph *graph) {
    bool failed = graph->failed;
    graph->failed = false;
    return failed;
}

bool graph_is_settled(const Graph *graph, size_t mark) {
    return graph->temporaries.count <= mark && !graph->overflowed && !graph->failed;
}

bool graph_is_failing(Graph *graph) {
    graph_lock(graph);
    bool failed = graph->failed;
    graph_unlock(graph);
    return failed;
}
