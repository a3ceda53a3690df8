// Reading and writing UTF-8.
#pragma once

#include "lang/base/text.h"

#include <stdint.h>

enum { UTF8_INVALID = 0xfffd };

typedef struct {
    uint32_t code;
    uint32_t length; // in bytes, 1 to 4
} Utf8Char;

// The first character of a NUL-terminated text. A byte that starts no valid character is UTF8_INVALID, of length 1.
Utf8Char utf8_decode(const char *text);
void utf8_append(Text *text, uint32_t code);
// The cells that a character takes on a terminal: 0, 1 or 2. Does not depend on the locale.
int utf8_width(uint32_t code);
