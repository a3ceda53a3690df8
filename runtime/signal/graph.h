// The inside of a Graph, for this folder alone.
#pragma once

#include "lang/base/arena.h"
#include "lang/base/array.h"
#include "runtime/signal/wide.h"
#include "runtime/system/thread.h"

// What a node does: a ScalarOp, or one of these. The comments give the operands.
enum {
    TERM_INPUT = SCALAR_OP_COUNT,  // none, but the first two slots hold the input and its component
    TERM_PERLIN,                   // x, y, z
    TERM_LOOKUP,                   // index, table
    TERM_SEARCH,                   // x, table
    TERM_RESULT,                   // call, the plain number of the result
    FIRST_WIDE_TERM,               // from here on, the operands are in a WideOperands
    TERM_RANDOM = FIRST_WIDE_TERM, // keys, seed
    TERM_NOISE,                    // coordinates, seed
    TERM_TABLE,                    // cells; only ever an operand, and the one node that may read no input
    TERM_CALL,                     // arguments; only ever an operand of its results
};

// What sets a wide node apart, besides its kind and operands.
typedef struct {
    int stream;      // of TERM_RANDOM
    Extern function; // of TERM_CALL
} WideDetail;

typedef struct {
    uint64_t hash; // the same in every run if the node is a table of plain numbers
    WideDetail detail;
    size_t count;
    Scalar items[]; // a call has room after its arguments for the results of its latest evaluation
} WideOperands;

// A node of the graph. It holds a reference to each operand.
typedef struct Term {
    struct Term *next; // in its hash bucket, or among the dying or the free
    union {
        Scalar operands[3];
        WideOperands *wide;
    };
    uint64_t visit; // the walk that left the memo
    Scalar memo;
    uint32_t references;
    unsigned inputs : 24, kind : 8;
} Term;

_Static_assert(INPUT_COUNT <= 24, "a Term has a bit for each input");

// A node that a walk has entered and not yet left.
typedef struct {
    Term *term;
    size_t next_operand;
} WalkFrame;

struct Graph {
    Arena slabs;
    Term *free_terms;
    Term **buckets;
    size_t bucket_count, size, most_nodes;
    bool overflowed;
    bool failed; // this and the lock are reentry.h's
    Mutex lock;
    ARRAY(Term *) temporaries;

    // An extern may start a walk in the middle of another, which then carries on above it on these stacks.
    ARRAY(WalkFrame) frames;
    ARRAY(Scalar) values;
    uint64_t visits;
    Scalar last_time;         // what scalar_at was last given...
    uint64_t last_time_visit; // ...and the walk that it resumes while that stays the same
};

#define FORMULA_TAG ((uint64_t)0xffff << 48)

static inline Term *term_of(Scalar s) { return (Term *)(uintptr_t)(s.bits & ~FORMULA_TAG); }
static inline Scalar scalar_of(const Term *term) { return (Scalar){.bits = (uintptr_t)term | FORMULA_TAG}; }
static inline bool scalar_is_kind(Scalar s, int kind) { return !scalar_is_plain(s) && term_of(s)->kind == kind; }
static inline bool term_is_wide(const Term *term) { return term->kind >= FIRST_WIDE_TERM; }
static inline const Scalar *term_operands(const Term *term) {
    return term_is_wide(term) ? term->wide->items : term->operands;
}

static inline size_t term_operand_count(const Term *term) {
    static const uint8_t counts[FIRST_WIDE_TERM] = {
#define UNARY(id, name, value) 1,
#define BINARY(id, name, value) 2,
#define TERNARY(id, name, value) 3,
#include "runtime/signal/ops.def"
#undef UNARY
#undef BINARY
#undef TERNARY
        [TERM_PERLIN] = 3, [TERM_LOOKUP] = 2, [TERM_SEARCH] = 2, [TERM_RESULT] = 2};
    return term_is_wide(term) ? term->wide->count : counts[term->kind];
}

// These find or make a node exactly as asked, as a temporary, or give NaN at the limit.
Scalar graph_node(Graph *graph, int kind, Scalar a, Scalar b, Scalar c);
Scalar graph_wide_node(Graph *graph, int kind, const WideDetail *detail, const Scalar *operands, size_t count);
// Adds a reference to the temporaries, and returns s.
Scalar graph_temporary(Graph *graph, Scalar s);

// What a node that is neither an input nor a ScalarOp comes to with other operands. A call whose arguments are plain is
// made at once: it keeps the results, and comes to 0.
Scalar wide_rebuild(Graph *graph, Term *term, const Scalar *operands);
// The row of a table that an index picks.
static inline size_t table_row(double index, size_t rows) {
    return index >= (double)rows ? rows - 1 : index >= 1 ? (size_t)index : 0;
}
