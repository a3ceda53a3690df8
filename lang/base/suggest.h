// Finds the name that a mistyped word was probably meant to be.
#pragma once

#include "lang/base/diag.h"

// Start with `(Suggestion){.word = mistyped}` and offer each candidate.
typedef struct {
    const char *word;
    const char *best; // borrowed from the offer; NULL while nothing is near enough
    size_t distance;
} Suggestion;

void suggest_offer(Suggestion *suggestion, const char *candidate);
// Gives the latest diagnostic the hint "did you mean `best`?", if there is a best. Always returns false.
bool suggest_hint(const Suggestion *suggestion, Diags *diags);
