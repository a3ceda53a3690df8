#include "lang/base/suggest.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_WORD = 64 };

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

static bool same_letter(char a, char b) { return tolower((unsigned char)a) == tolower((unsigned char)b); }

// Insertions, deletions, replacements and swaps of neighbours count one each; case is free.
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t rows[3][LONGEST_WORD + 1];
    for (size_t j = 0; j <= b_length; j++) rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = least(least(row[j - 1], above[j]) + 1, above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                row[j] = least(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

// Most of the shorter word begins the other, as with `rotation` and `rotate`, or `pos` and `position`.
static bool shares_stem(const char *a, const char *b, size_t shorter_length) {
    size_t shared = 0;
    while (shared < shorter_length && same_letter(a[shared], b[shared])) shared++;
    return shared == shorter_length ? shared >= 3 : shared >= 4 && shared + 1 == shorter_length;
}

void suggest_offer(Suggestion *suggestion, const char *candidate) {
    const char *word = suggestion->word;
    size_t word_length = strlen(word), length = strlen(candidate);
    if (word_length > LONGEST_WORD || length > LONGEST_WORD || strcmp(word, candidate) == 0) return;
    size_t distance = edit_distance(word, word_length, candidate, length);
    size_t longer = word_length + length - least(word_length, length);
    if (distance > longer / 3 && !shares_stem(word, candidate, least(word_length, length))) return;
    if (suggestion->best && distance >= suggestion->distance) return;
    suggestion->best = candidate;
    suggestion->distance = distance;
}

bool suggest_hint(const Suggestion *suggestion, Diags *diags) {
    return suggestion->best && diag_hint(diags, "did you mean `%s`?", suggestion->best);
}
