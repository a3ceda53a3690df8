#include "editors/lsp/framing.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LENGTH_FIELD "Content-Length:"

enum { MOST_BYTES = 1 << 28, ESCAPE_LENGTH = 6 };

// With its empty line; 0 if that has not come.
static size_t header_length(const Text *input) {
    for (size_t i = 0; i < input->length; i++) {
        if (input->chars[i] != '\n') continue;
        size_t next = i + 1 + (input->chars[i + 1] == '\r');
        if (input->chars[next] == '\n') return next + 1;
    }
    return 0;
}

// Negative if the header gives none. The field may follow the remains of a broken message on the same line.
static long body_length(const char *header, size_t length) {
    for (size_t i = length; i--;) {
        if (strncasecmp(header + i, LENGTH_FIELD, strlen(LENGTH_FIELD)) != 0) continue;
        const char *digits = header + i + strlen(LENGTH_FIELD);
        digits += strspn(digits, " \t");
        char *end;
        long bytes = strtol(digits, &end, 10);
        return isdigit((unsigned char)*digits) && isspace((unsigned char)*end) && bytes <= MOST_BYTES ? bytes : -1;
    }
    return -1;
}

// Whether the text starts with the escape of a surrogate whose second digit is one of these.
static bool is_surrogate(const char *at, const char *end, const char *digits) {
    return end - at >= ESCAPE_LENGTH && strncasecmp(at, "\\ud", 3) == 0 && at[3] && strchr(digits, at[3]);
}

// An editor's text may hold half of a pair, which Jansson refuses. Losing the edit would put us out of step.
static void replace_lone_surrogates(char *at, const char *end) {
    while (at < end) {
        if (is_surrogate(at, end, "89abAB") && is_surrogate(at + ESCAPE_LENGTH, end, "cdefCDEF"))
            at += ESCAPE_LENGTH;
        else if (is_surrogate(at, end, "89abcdefABCDEF"))
            for (int i = 0; i < 4; i++) at[2 + i] = "fffd"[i];
        at += *at == '\\' ? 2 : 1;
    }
}

bool framing_take(Text *input, json_t **message, Text *problem) {
    size_t taken = header_length(input);
    if (!taken) return false;
    long length = body_length(input->chars, taken);
    *message = NULL;
    if (length < 0) {
        text_add(problem, "the header has no usable Content-Length");
    } else {
        if (input->length - taken < (size_t)length) return false;
        char *body = input->chars + taken;
        replace_lone_surrogates(body, body + length);
        json_error_t error;
        *message = json_loadb(body, (size_t)length, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
        if (!*message) text_format(problem, "the message is not JSON: %s", error.text);
        taken += (size_t)length;
    }
    input->length -= taken;
    memmove(input->chars, input->chars + taken, input->length + 1);
    return true;
}

void framing_add(Text *output, json_t *message) {
    char *body = json_dumps(message, JSON_COMPACT);
    if (body) text_format(output, LENGTH_FIELD " %zu\r\n\r\n%s", strlen(body), body);
    free(body);
    json_decref(message);
}
