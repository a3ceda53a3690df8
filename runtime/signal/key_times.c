#include "runtime/signal/key_times.h"

#include "lang/base/map.h"
#include "runtime/signal/graph.h"

// A curve finds its stretch by searching a table of its keys' times.
static void add_keys(Graph *graph, const Term *search, KeyTimes *times) {
    Scalar clock = search->operands[0];
    const WideOperands *table = term_of(search->operands[1])->wide;
    if (scalar_inputs(clock) != READS(TIME) || table->count < 2) return;
    double probe = 0.37 * table->items[0].number + 0.63 * table->items[1].number;
    if (!(fabs(scalar_at(graph, clock, probe) - probe) <= 1e-9 * (1 + fabs(probe)))) return;
    for (size_t i = 0; i < table->count; i++) array_push(times, table->items[i].number);
}

static int compare_times(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

KeyTimes key_times(Graph *graph, const Scalar *scalars, size_t count) {
    KeyTimes times = {0};
    Map seen = {0};
    ARRAY(Scalar) waiting = {0};
    for (size_t i = 0; i < count; i++) array_push(&waiting, scalars[i]);
    while (waiting.count) {
        Scalar next = waiting.items[--waiting.count];
        if (scalar_is_plain(next) || map_insert(&seen, next.bits)->number++) continue;
        const Term *term = term_of(next);
        if (term->kind == TERM_SEARCH) add_keys(graph, term, &times);
        for (size_t i = 0; i < term_operand_count(term); i++) array_push(&waiting, term_operands(term)[i]);
    }
    array_free(&waiting);
    map_free(&seen);

    if (!times.count) return times;
    qsort(times.items, times.count, sizeof *times.items, compare_times);
    size_t kept = 1;
    for (size_t i = 1; i < times.count; i++)
        if (times.items[i] != times.items[kept - 1]) times.items[kept++] = times.items[i];
    times.count = kept;
    return times;
}
