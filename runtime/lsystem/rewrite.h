// Rewrites every module of a word at once, in time and memory that are linear in the two words. It first chooses each
// module's rule, which gives the size of the new word before any of it is allocated, and then writes the successors.
//
// Rules with context are tried before those without, and otherwise as written. The first that matches wins; if it has
// a weight, one of the matching weighted rules of its sort does, with or without context. A rule of weight 0 does not
// match.
#pragma once

#include "lang/ruleset.h"
#include "runtime/lsystem/arithmetic.h"

enum { REWRITE_MOST_RULES = UINT16_MAX };
// Of modules, and of parameters.
#define REWRITE_MOST_ITEMS (UINT32_MAX - 1)

typedef enum {
    FORMULA_ARGUMENT,  // gives a number or a thing
    FORMULA_CONDITION, // gives 0 or 1
    FORMULA_WEIGHT,    // gives a finite number, 0 or more
} FormulaRole;

typedef struct {
    uint32_t formula;
    FormulaRole role;
    const WordParameter *parameters;
    size_t parameter_count;
    uint64_t key; // for formula_draw
} FormulaCall;

// Rewriting fails as soon as one of these gives false.
typedef struct {
    void *context;
    // For the formulas that the Arithmetic cannot give, and for a weight that it gives out of range.
    bool (*evaluate)(void *context, const FormulaCall *call, WordParameter *result);
    // Whether a word may be this large. It must refuse more than REWRITE_MOST_ITEMS.
    bool (*allow)(void *context, size_t module_count, size_t parameter_count);
    // Called after every few thousand modules.
    bool (*poll)(void *context);
} RewriteHost;

// Together with a module's place, this decides its random numbers.
typedef struct {
    double seed;
    size_t step;     // steps taken so far
    bool is_drawing; // to apply the drawing rules, in place of the others
} RewritePass;

typedef struct Rewriter Rewriter;

// Borrows both for its life. The arithmetic has a calculation for each formula, and a cell for each parameter of the
// rule with the most.
Rewriter *rewriter_create(const Ruleset *ruleset, const Arithmetic *arithmetic);
void rewriter_destroy(Rewriter *rewriter);

// Both replace `out`, reusing its memory, and leave it for word_free even if they fail. The host may re-enter them.
bool rewrite_axiom(const Rewriter *rewriter, double seed, const RewriteHost *host, Word *out);
// Unless `starts` is NULL it gets an array for free(): module i became those from starts[i] up to starts[i + 1].
bool rewrite(const Rewriter *rewriter, const Word *word, RewritePass pass, const RewriteHost *host, Word *out,
             uint32_t **starts);
