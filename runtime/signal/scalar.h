// A Scalar is a plain number or a formula for one. Arithmetic on Scalars computes when it can and records otherwise, so
// code written on them serves plain values and signals alike.
//
// Formulas are shared, reference-counted nodes of a Graph. Every function that returns a Scalar leaves its reference in
// the graph's pool of temporaries, so arithmetic needs no bookkeeping: take graph_mark before the work, scalar_retain
// what is to be kept, and graph_sweep after it. A graph belongs to one thread.
#pragma once

#include "lang/inputs.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct Graph Graph;

// A formula is a NaN whose top 16 bits are set and whose other bits are its node's address.
typedef union {
    double number;
    uint64_t bits;
} Scalar;

typedef enum {
#define UNARY(id, name, value) OP_##id,
#define BINARY UNARY
#define TERNARY UNARY
#include "runtime/signal/ops.def"
#undef UNARY
#undef BINARY
#undef TERNARY
    SCALAR_OP_COUNT
} ScalarOp;

static inline Scalar scalar(double number) { return (Scalar){.number = number == number ? number : (double)NAN}; }
static inline bool scalar_is_plain(Scalar s) { return s.bits >> 48 != 0xffff; }

// The exact remainder, with the divisor's sign.
static inline double floored_mod(double a, double b) {
    // Small whole numbers are the usual case, and fmod takes ten times as long over them.
    bool are_small = fabs(a) <= INT32_MAX && b >= 1 && b <= INT32_MAX;
    double rest = are_small && a == (int32_t)a && b == (int32_t)b ? (int32_t)a % (int32_t)b : fmod(a, b);
    return rest + ((b < 0 ? rest > 0 : rest < 0) ? b : 0);
}

// Past `most_nodes` live nodes, operations give a plain NaN and graph_overflowed turns true.
Graph *graph_create(size_t most_nodes);
// Frees every node, retained or not.
void graph_destroy(Graph *graph);
// Whether the limit was hit since this was last asked.
bool graph_overflowed(Graph *graph);
// The live nodes, as the limit counts them: a long table counts as several.
size_t graph_size(const Graph *graph);
size_t graph_mark(const Graph *graph);
// Drops the temporaries made since the mark.
void graph_sweep(Graph *graph, size_t mark);

// Both do nothing to a plain number.
void scalar_retain(Scalar s);
void scalar_release(Graph *graph, Scalar s);
// What it reads; none if and only if it is plain.
Inputs scalar_inputs(Scalar s);

Scalar s_input(Graph *graph, Input input, int component);
// Operands that the operation does not take are scalar(0). A formula times a plain 0 is 0, even where it would be NaN.
Scalar graph_apply(Graph *graph, ScalarOp op, Scalar a, Scalar b, Scalar c);

// s_add(graph, a, b), s_sin(graph, a), s_select(graph, condition, yes, no) and the rest of ops.def.
#define F(name) name
#define UNARY(id, name, value)                                                                                         \
    static inline Scalar s_##name(Graph *graph, Scalar x) {                                                            \
        double a = x.number;                                                                                           \
        return scalar_is_plain(x) ? scalar(value) : graph_apply(graph, OP_##id, x, scalar(0), scalar(0));              \
    }
#define BINARY(id, name, value)                                                                                        \
    static inline Scalar s_##name(Graph *graph, Scalar x, Scalar y) {                                                  \
        double a = x.number, b = y.number;                                                                             \
        return !isunordered(a, b) ? scalar(value) : graph_apply(graph, OP_##id, x, y, scalar(0));                      \
    }
#define TERNARY(id, name, value)                                                                                       \
    static inline Scalar s_##name(Graph *graph, Scalar x, Scalar y, Scalar z) {                                        \
        double a = x.number;                                                                                           \
        Scalar b = y, c = z;                                                                                           \
        return scalar_is_plain(x) ? (value) : graph_apply(graph, OP_##id, x, y, z);                                    \
    }
#include "runtime/signal/ops.def"
#undef UNARY
#undef BINARY
#undef TERNARY
#undef F

// What to put in place of each input in `inputs`.
typedef struct {
    Inputs inputs;
    Scalar values[INPUT_COUNT][MAX_INPUT_WIDTH];
} Substitution;

// Replaces the inputs in `count` scalars, all at once; `out` may be `in`. Linear in the size of the formulas.
void graph_substitute(Graph *graph, const Substitution *substitution, const Scalar *in, size_t count, Scalar *out);

// The value, in doubles, of a scalar that reads nothing but time. Nodes remember their last time and value, so many
// scalars that share a part pay for it once.
double scalar_at(Graph *graph, Scalar s, double time);
