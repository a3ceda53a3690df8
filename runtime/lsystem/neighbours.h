// Finds the context of a module in a branching word. Linking takes linear time, and after it a match takes time in
// proportion to its pattern, however long the branches and the runs of ignored modules that it passes.
#pragma once

#include "lang/ruleset.h"
#include "runtime/lsystem/word.h"

typedef struct {
    bool left, right;
    bool parameters; // a context names some
} ContextNeeds;

// Each array has an entry for every module, or is NULL if it is not needed.
typedef struct {
    const Word *word;
    const RuleSymbol *symbols;
    uint32_t *left, *right;
    uint32_t *first_parameters;
} Neighbours;

// Borrows the word and the symbols. Brackets need not balance.
Neighbours neighbours_link(const Word *word, const RuleSymbol *symbols, ContextNeeds needs);
void neighbours_free(Neighbours *neighbours);

// Whether a pattern stands before or after the module at `place`. What it binds is written to `bound`, which is
// indexed by the rule's parameters. The left context is the path towards the root; the right one passes over the
// branches that the pattern does not name, and over the rest of those that it does.
bool neighbours_match_left(const Neighbours *neighbours, RuleModules pattern, uint32_t place, WordParameter *bound);
bool neighbours_match_right(const Neighbours *neighbours, RuleModules pattern, uint32_t place, WordParameter *bound);
