// Rebuilds formulas with other inputs, depth first on the graph's own stacks. Evaluating is the case in which every
// input becomes a number.
#include "runtime/signal/graph.h"

// The next_operand of a node whose value is simply that of the one operand it chose.
#define CHOSEN SIZE_MAX

typedef struct {
    Graph *graph;
    Inputs inputs;                           // those to replace...
    const Scalar (*values)[MAX_INPUT_WIDTH]; // ...with these, or if NULL...
    Scalar time;                             // ...all with this
    uint64_t visit;
} Walk;

// Pushes a scalar's new value if that is known. Otherwise it pushes a frame to work the value out, and returns false.
static inline bool enter(const Walk *walk, Scalar s) {
    Graph *graph = walk->graph;
    Term *term = term_of(s);
    if (!scalar_is_plain(s) && (term->inputs & walk->inputs)) {
        if (term->visit == walk->visit) {
            s = term->memo;
        } else if (term->kind == TERM_INPUT) {
            s = walk->values ? walk->values[(int)term->operands[0].number][(int)term->operands[1].number] : walk->time;
        } else {
            array_push(&graph->frames, (WalkFrame){term, 0});
            return false;
        }
    }
    array_push(&graph->values, s);
    return true;
}

// Pops the node's new operands, and gives its new value.
static Scalar rebuild(Graph *graph, Term *term, size_t count) {
    graph->values.count -= count;
    const Scalar *operands = graph->values.items + graph->values.count;
    if (term->kind >= SCALAR_OP_COUNT) return wide_rebuild(graph, term, operands);
    return graph_apply(graph, term->kind, operands[0], count > 1 ? operands[1] : scalar(0),
                       count > 2 ? operands[2] : scalar(0));
}

// The operand that a select or a lookup takes, given its first. The others are never visited, since they may be costly.
static Scalar choice(const Term *term, double first) {
    if (term->kind == OP_SELECT) return term->operands[first != 0 ? 1 : 2];
    const WideOperands *table = term_of(term->operands[1])->wide;
    return table->items[table_row(first, table->count)];
}

// Goes on with the innermost frame until it is done, or has to wait for an operand.
static inline void resume(const Walk *walk) {
    Graph *graph = walk->graph;
    WalkFrame *frame = &array_last(&graph->frames);
    Term *term = frame->term;
    size_t count = term_operand_count(term);
    const Scalar *operands = term_operands(term);
    bool chooses = term->kind == OP_SELECT || term->kind == TERM_LOOKUP;
    while (frame->next_operand < count) {
        Scalar operand = operands[frame->next_operand++];
        if (chooses && frame->next_operand == 2 && scalar_is_plain(array_last(&graph->values))) {
            frame->next_operand = CHOSEN;
            operand = choice(term, array_pop(&graph->values).number);
        }
        if (!enter(walk, operand)) return;
    }
    bool has_chosen = array_pop(&graph->frames).next_operand == CHOSEN;
    Scalar value = has_chosen ? array_pop(&graph->values) : rebuild(graph, term, count);
    term->visit = walk->visit;
    term->memo = value;
    array_push(&graph->values, value);
}

static Scalar substitute(const Walk *walk, Scalar s) {
    Graph *graph = walk->graph;
    size_t base = graph->frames.count;
    enter(walk, s);
    while (graph->frames.count > base) resume(walk);
    return array_pop(&graph->values);
}

void graph_substitute(Graph *graph, const Substitution *substitution, const Scalar *in, size_t count, Scalar *out) {
    Walk walk = {graph, substitution->inputs, substitution->values, scalar(0), ++graph->visits};
    for (size_t i = 0; i < count; i++) out[i] = graph_temporary(graph, substitute(&walk, in[i]));
}

double scalar_at(Graph *graph, Scalar s, double time) {
    if (scalar_is_plain(s)) return s.number;
    if (graph->last_time.bits != scalar(time).bits) {
        graph->last_time = scalar(time);
        graph->last_time_visit = ++graph->visits;
    }
    Walk walk = {graph, ~(Inputs)0, NULL, graph->last_time, graph->last_time_visit};
    return substitute(&walk, s).number;
}
