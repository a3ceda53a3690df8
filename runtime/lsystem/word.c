#include "runtime/lsystem/word.h"

#include <stdlib.h>

void word_free(Word *word) {
    free(word->modules);
    free(word->parameters);
    *word = (Word){0};
}
