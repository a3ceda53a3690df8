#include "runtime/cli/shell.h"

#include <string.h>

#define HARMLESS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:="

void shell_quote(Text *out, const char *word) {
    if (*word && *word != '=' && !word[strspn(word, HARMLESS)]) { // zsh expands a leading =
        text_add(out, word);
        return;
    }
    text_add(out, "'");
    for (; *word; word++) {
        if (*word == '\'')
            text_add(out, "'\\''");
        else if (*word == '\r') // sbatch refuses a script that holds CR LF
            text_add(out, "\r''");
        else
            text_add_bytes(out, word, 1);
    }
    text_add(out, "'");
}

void shell_add_word(Text *out, const char *word) {
    text_add(out, " ");
    shell_quote(out, word);
}
