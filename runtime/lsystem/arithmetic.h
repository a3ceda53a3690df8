// The formulas of a grammar that work on numbers alone, as straight-line code, so that rewriting need not call back.
//
// Terms read and write numbered cells. The first cells are the parameters of the rule that is being applied; each of
// the others is a constant or the result of one term. Bools are 0 and 1.
#pragma once

#include "lang/base/array.h"
#include "lang/base/hash.h"
#include "runtime/lsystem/word.h"
#include "runtime/signal/scalar.h"

// A number from operand 0 up to operand 1. Operand 2 is no cell, but counts the formula's earlier draws.
enum { TERM_RANDOM = SCALAR_OP_COUNT };

typedef struct {
    uint32_t op; // a ScalarOp, or TERM_RANDOM
    uint32_t result, operands[3];
} Term;

// A zeroed one stands for a formula that is not arithmetic.
typedef struct {
    bool is_known;
    uint32_t first_term, term_count;
    uint32_t result;  // a cell
    uint64_t numbers; // the parameters that must be numbers for the terms to hold, by parameter_bit
} Calculation;

// Owns its arrays.
typedef struct {
    ARRAY(Calculation) calculations; // by formula
    ARRAY(Term) terms;
    ARRAY(WordParameter) cells; // as they start
} Arithmetic;

static inline uint64_t parameter_bit(size_t parameter) { return 1ull << (parameter < 63 ? parameter : 63); }

// Draw number `draw` of a formula, for the module that has this key: from `low` up to `high`.
static inline double formula_draw(uint64_t key, uint32_t formula, uint32_t draw, double low, double high) {
    return low + (high - low) * ((double)(hash_mix(key, (uint64_t)formula << 32 | draw) >> 11) * 0x1p-53);
}

// Any term but a random one.
__attribute__((always_inline)) static inline double term_value(const Term *term, const WordParameter *cells) {
    double a = cells[term->operands[0]].number, b = cells[term->operands[1]].number;
    switch (term->op) {
#define F(name) name
#define UNARY(id, name, value)                                                                                         \
    case OP_##id:                                                                                                      \
        return value;
#define BINARY UNARY
#define TERNARY(id, name, value)                                                                                       \
    case OP_##id: {                                                                                                    \
        double c = cells[term->operands[2]].number;                                                                    \
        return value;                                                                                                  \
    }
#include "runtime/signal/ops.def"
#undef UNARY
#undef BINARY
#undef TERNARY
#undef F
    default: return NAN;
    }
}

static inline void arithmetic_free(Arithmetic *arithmetic) {
    array_free(&arithmetic->calculations);
    array_free(&arithmetic->terms);
    array_free(&arithmetic->cells);
}
