// The store of nodes: sharing, counting references and freeing.
#include "runtime/signal/graph.h"

#include "lang/base/hash.h"

enum { TERMS_PER_SLAB = 512, FIRST_BUCKET_COUNT = 256, OPERANDS_PER_NODE = 8 };

Graph *graph_create(size_t most_nodes) {
    Graph *graph = mem_zeroed(1, sizeof *graph);
    mutex_init_nesting(&graph->lock);
    graph->most_nodes = most_nodes;
    graph->bucket_count = FIRST_BUCKET_COUNT;
    graph->buckets = mem_zeroed(graph->bucket_count, sizeof(Term *));
    graph->last_time_visit = ++graph->visits;
    return graph;
}

bool graph_overflowed(Graph *graph) {
    bool overflowed = graph->overflowed;
    graph->overflowed = false;
    return overflowed;
}

size_t graph_size(const Graph *graph) { return graph->size; }

Inputs scalar_inputs(Scalar s) { return scalar_is_plain(s) ? 0 : term_of(s)->inputs; }

void scalar_retain(Scalar s) {
    if (!scalar_is_plain(s)) term_of(s)->references++;
}

// Nodes whose operands lie close together in memory get buckets that do too, so building or freeing a large formula
// does not miss the cache at every node.
static uint64_t narrow_hash(int kind, const Scalar operands[3]) {
    const uint64_t within_page = 4095;
    uint64_t coarse[3], offset = 0;
    for (int i = 0; i < 3; i++) {
        uint64_t fine = scalar_is_plain(operands[i]) ? 0 : operands[i].bits & within_page;
        coarse[i] = operands[i].bits - fine;
        offset += fine / sizeof(Term) * (uint64_t)(1 + 2 * i);
    }
    return hash_mix(hash_mix(coarse[0], coarse[1]), (coarse[2] ^ (coarse[2] >> 32)) * 64 + (uint64_t)kind) + offset;
}

static uint64_t term_hash(const Term *term) {
    return term_is_wide(term) ? term->wide->hash : narrow_hash(term->kind, term->operands);
}

static Term **bucket(const Graph *graph, uint64_t hash) { return &graph->buckets[hash & (graph->bucket_count - 1)]; }

static void push(Term **list, Term *term) {
    term->next = *list;
    *list = term;
}

static Term *pop(Term **list) {
    Term *term = *list;
    *list = term->next;
    return term;
}

// What a node counts for against the limit.
static size_t weight(size_t operand_count) { return 1 + operand_count / OPERANDS_PER_NODE; }

static void free_wide(WideOperands *wide) {
    const Extern *function = &wide->detail.function;
    if (function->class && function->class->release) function->class->release(function->data);
    free(wide);
}

// Drops a reference. If it was the last, the node leaves its bucket for the list of the dying.
static void drop(Graph *graph, Scalar s, Term **dying) {
    if (scalar_is_plain(s) || --term_of(s)->references) return;
    Term **link = bucket(graph, term_hash(term_of(s)));
    while (*link != term_of(s)) link = &(*link)->next;
    push(dying, pop(link));
}

void scalar_release(Graph *graph, Scalar s) {
    Term *dying = NULL;
    drop(graph, s, &dying);
    while (dying) {
        Term *term = pop(&dying);
        size_t count = term_operand_count(term);
        for (size_t i = 0; i < count; i++) drop(graph, term_operands(term)[i], &dying);
        if (term_is_wide(term)) free_wide(term->wide);
        graph->size -= weight(count);
        push(&graph->free_terms, term);
    }
}

void graph_destroy(Graph *graph) {
    if (!graph) return;
    // An extern may release scalars as it is freed, so every node is pinned before any goes.
    for (size_t i = 0; i < graph->bucket_count; i++)
        for (Term *term = graph->buckets[i]; term; term = term->next) term->references++;
    for (size_t i = 0; i < graph->bucket_count; i++)
        for (Term *term = graph->buckets[i]; term; term = term->next)
            if (term_is_wide(term)) free_wide(term->wide);
    arena_release(&graph->slabs);
    array_free(&graph->temporaries);
    array_free(&graph->frames);
    array_free(&graph->values);
    mutex_destroy(&graph->lock);
    free(graph->buckets);
    free(graph);
}

size_t graph_mark(const Graph *graph) { return graph->temporaries.count; }

void graph_sweep(Graph *graph, size_t mark) {
    while (graph->temporaries.count > mark) scalar_release(graph, scalar_of(array_pop(&graph->temporaries)));
}

Scalar graph_temporary(Graph *graph, Scalar s) {
    if (scalar_is_plain(s)) return s;
    scalar_retain(s);
    array_push(&graph->temporaries, term_of(s));
    return s;
}

static void grow_buckets(Graph *graph) {
    Term **old = graph->buckets;
    size_t old_count = graph->bucket_count;
    graph->bucket_count *= 4;
    graph->buckets = mem_zeroed(graph->bucket_count, sizeof(Term *));
    for (size_t i = 0; i < old_count; i++) {
        while (old[i]) {
            Term *term = pop(&old[i]);
            push(bucket(graph, term_hash(term)), term);
        }
    }
    free(old);
}

// A new node that has retained its operands but does not store them yet, or NULL at the limit.
static Term *add_term(Graph *graph, int kind, uint64_t hash, const Scalar *operands, size_t count) {
    if (graph->size + weight(count) > graph->most_nodes) {
        graph->overflowed = true;
        return NULL;
    }
    graph->size += weight(count);
    if (graph->size > graph->bucket_count) grow_buckets(graph);
    if (!graph->free_terms) {
        Term *slab = arena_alloc(&graph->slabs, TERMS_PER_SLAB, sizeof *slab);
        for (size_t i = TERMS_PER_SLAB; i-- > 0;) push(&graph->free_terms, &slab[i]);
    }
    Inputs inputs = kind == TERM_INPUT ? (Inputs)1 << (int)operands[0].number : 0;
    for (size_t i = 0; i < count; i++) {
        scalar_retain(operands[i]);
        inputs |= scalar_inputs(operands[i]);
    }
    Term *term = pop(&graph->free_terms);
    *term = (Term){.kind = (unsigned)kind, .inputs = inputs};
    push(bucket(graph, hash), term);
    return term;
}

static bool same_scalars(const Scalar *a, const Scalar *b, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (a[i].bits != b[i].bits) return false;
    return true;
}

// Whether an operand is the newest temporary, and held by nothing else. Then no node has it as an operand yet, which
// saves a search of a bucket: most of the cost of building a graph that outgrows the processor's cache.
static bool has_fresh_operand(const Graph *graph, const Scalar operands[3]) {
    if (!graph->temporaries.count) return false;
    Term *newest = array_last(&graph->temporaries);
    uint64_t bits = scalar_of(newest).bits;
    return newest->references == 1 &&
           (operands[0].bits == bits || operands[1].bits == bits || operands[2].bits == bits);
}

Scalar graph_node(Graph *graph, int kind, Scalar a, Scalar b, Scalar c) {
    const Scalar operands[3] = {a, b, c};
    uint64_t hash = narrow_hash(kind, operands);
    Term *term = has_fresh_operand(graph, operands) ? NULL : *bucket(graph, hash);
    while (term && !(term->kind == kind && same_scalars(term->operands, operands, 3))) term = term->next;
    if (!term) {
        term = add_term(graph, kind, hash, operands, 3);
        if (!term) return scalar(NAN);
        memcpy(term->operands, operands, sizeof operands);
    }
    return graph_temporary(graph, scalar_of(term));
}

static bool same_wide(const WideOperands *wide, const WideDetail *detail, const Scalar *operands, size_t count) {
    const Extern *a = &wide->detail.function, *b = &detail->function;
    return wide->detail.stream == detail->stream && a->class == b->class && a->digest == b->digest &&
           a->result_count == b->result_count && wide->count == count && same_scalars(wide->items, operands, count);
}

static WideOperands *wide_create(uint64_t hash, const WideDetail *detail, const Scalar *operands, size_t count) {
    const Extern *function = &detail->function;
    WideOperands *wide = mem_alloc(1, sizeof *wide + (count + (size_t)function->result_count) * sizeof(Scalar));
    *wide = (WideOperands){.hash = hash, .detail = *detail, .count = count};
    memcpy(wide->items, operands, count * sizeof(Scalar));
    if (function->class && function->class->retain) function->class->retain(function->data);
    return wide;
}

Scalar graph_wide_node(Graph *graph, int kind, const WideDetail *detail, const Scalar *operands, size_t count) {
    uint64_t hash = hash_mix(hash_mix((uint64_t)kind, (uint64_t)detail->stream), detail->function.digest);
    hash = hash_bytes(hash, operands, count * sizeof(Scalar));
    Term *term = *bucket(graph, hash);
    while (term && !(term->kind == kind && same_wide(term->wide, detail, operands, count))) term = term->next;
    if (!term) {
        term = add_term(graph, kind, hash, operands, count);
        if (!term) return scalar(NAN);
        term->wide = wide_create(hash, detail, operands, count);
    }
    return graph_temporary(graph, scalar_of(term));
}
