// Scalar operations, and the identities that keep their formulas small.
#include "runtime/signal/graph.h"

Scalar s_input(Graph *graph, Input input, int component) {
    return graph_node(graph, TERM_INPUT, scalar(input), scalar(component), scalar(0));
}

static double compute(ScalarOp op, double a, double b, double c) {
    switch (op) {
#define F(name) name
#define UNARY(id, name, value)                                                                                         \
    case OP_##id:                                                                                                      \
        return value;
#define BINARY UNARY
#define TERNARY UNARY
#include "runtime/signal/ops.def"
    default: return NAN;
    }
}

static bool is_surely_bool(Scalar s) {
    return scalar_is_kind(s, OP_LESS) || scalar_is_kind(s, OP_LESS_EQUAL) || scalar_is_kind(s, OP_EQUAL) ||
           scalar_is_kind(s, OP_NOT) || scalar_is_kind(s, OP_AND) || scalar_is_kind(s, OP_OR);
}

static bool is_commutative(ScalarOp op) {
    return op == OP_ADD || op == OP_MUL || op == OP_EQUAL || op == OP_AND || op == OP_OR;
}

// Whether multiplying by 1 / x is exactly dividing by x, in floats too.
static bool has_exact_reciprocal(double x) {
    int exponent = 0;
    return fabs(frexp(x, &exponent)) == 0.5 && abs(exponent) < 100;
}

// `a op b`, for a formula and a plain number.
static Scalar apply_with_number(Graph *graph, ScalarOp op, Scalar a, double b) {
    switch (op) {
    case OP_ADD:
    case OP_SUB:
        if (b == 0) return graph_temporary(graph, a);
        break;
    case OP_MUL:
        if (b == 0) return scalar(0);
        if (b == 1) return graph_temporary(graph, a);
        if (b == -1) return s_neg(graph, a);
        break;
    case OP_DIV:
        if (has_exact_reciprocal(b)) return s_mul(graph, a, scalar(1 / b));
        break;
    case OP_POW:
        if (b == 0) return scalar(1);
        if (b == 1) return graph_temporary(graph, a);
        if (b == 2) return s_mul(graph, a, a);
        break;
    case OP_AND:
    case OP_OR:
        if ((b != 0) == (op == OP_OR)) return scalar(op == OP_OR);
        if (is_surely_bool(a)) return graph_temporary(graph, a);
        break;
    default: break;
    }
    return graph_node(graph, op, a, scalar(b), scalar(0));
}

static Scalar apply_select(Graph *graph, Scalar condition, Scalar yes, Scalar no) {
    if (scalar_is_plain(condition)) return graph_temporary(graph, condition.number != 0 ? yes : no);
    if (yes.bits == no.bits) return graph_temporary(graph, yes);
    if (yes.number == 1 && no.bits == 0 && is_surely_bool(condition)) return graph_temporary(graph, condition);
    if (scalar_is_kind(condition, OP_NOT))
        return graph_node(graph, OP_SELECT, term_of(condition)->operands[0], no, yes);
    return graph_node(graph, OP_SELECT, condition, yes, no);
}

Scalar graph_apply(Graph *graph, ScalarOp op, Scalar a, Scalar b, Scalar c) {
    if (op == OP_SELECT) return apply_select(graph, a, b, c);
    if (scalar_is_plain(a) && scalar_is_plain(b)) return scalar(compute(op, a.number, b.number, c.number));
    if (op == OP_NEG && scalar_is_kind(a, OP_NEG)) return graph_temporary(graph, term_of(a)->operands[0]);
    if ((op == OP_MIN || op == OP_MAX) && a.bits == b.bits) return graph_temporary(graph, a);
    if (scalar_is_plain(b)) return apply_with_number(graph, op, a, b.number);
    if (scalar_is_plain(a) && is_commutative(op)) return apply_with_number(graph, op, b, a.number);
    return graph_node(graph, op, a, b, c);
}
