#include "lang/base/utf8.h"

#include "lang/base/memory.h"

// By length in bytes: the bits that mark the first byte, and the least code that needs so many.
static const unsigned char LEAD_BITS[] = {0, 0, 0xc0, 0xe0, 0xf0};
static const uint32_t LEAST_CODE[] = {0, 0, 0x80, 0x800, 0x10000};

Utf8Char utf8_decode(const char *text) {
    const unsigned char *bytes = (const unsigned char *)text;
    const Utf8Char invalid = {UTF8_INVALID, 1};
    if (bytes[0] < 0x80) return (Utf8Char){bytes[0], 1};
    if (bytes[0] < LEAD_BITS[2]) return invalid;
    uint32_t length = bytes[0] < LEAD_BITS[3] ? 2 : bytes[0] < LEAD_BITS[4] ? 3 : 4;
    uint32_t code = (uint32_t)(bytes[0] - LEAD_BITS[length]);
    for (uint32_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) return invalid;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    if (code < LEAST_CODE[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return invalid;
    return (Utf8Char){code, length};
}

void utf8_append(Text *text, uint32_t code) {
    size_t length = 4;
    while (code < LEAST_CODE[length]) length--;
    char bytes[4];
    for (size_t i = length - 1; i > 0; i--, code >>= 6) bytes[i] = (char)(0x80 | (code & 0x3f));
    bytes[0] = (char)(LEAD_BITS[length] | code);
    text_add_bytes(text, bytes, length);
}

int utf8_width(uint32_t code) {
    static const struct {
        uint32_t first, last;
        int width;
    } ranges[] = {
        {0x0300, 0x036f, 0},   // combining accents
        {0x1100, 0x115f, 2},   // Hangul jamo
        {0x200b, 0x200d, 0},   // joiners
        {0x20d0, 0x20ff, 0},   // combining marks for symbols
        {0x2e80, 0xa4cf, 2},   // Chinese and Japanese
        {0xac00, 0xd7a3, 2},   // Hangul
        {0xf900, 0xfaff, 2},   // compatibility ideographs
        {0xfe00, 0xfe0f, 0},   // variation selectors
        {0xff01, 0xff60, 2},   // full-width forms
        {0x1f300, 0x1faff, 2}, // emoji
        {0x20000, 0x3fffd, 2}, // rarer ideographs
    };
    for (size_t i = 0; i < COUNT_OF(ranges) && code >= ranges[i].first; i++)
        if (code <= ranges[i].last) return ranges[i].width;
    return 1;
}
