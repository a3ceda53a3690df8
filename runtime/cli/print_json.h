// What `--json` prints.
#pragma once

#include <jansson.h>
#include <stdio.h>

// On standard output. A failure stays on the stream, where main finds it.
static inline void print_json(const json_t *value) {
    json_dumpf(value, stdout, JSON_INDENT(2));
    putchar('\n');
}
