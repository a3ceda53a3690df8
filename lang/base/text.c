#include "lang/base/text.h"

#include "lang/base/array.h"

#include <stdio.h>
#include <string.h>

// Lengthens the text and returns the new part, for the caller to fill.
static char *extend(Text *text, size_t length) {
    text->chars = array_grown(text->chars, &text->capacity, text->length + length + 1, 1);
    text->length += length;
    text->chars[text->length] = '\0';
    return text->chars + text->length - length;
}

void text_add(Text *text, const char *chars) { text_add_bytes(text, chars, strlen(chars)); }

void text_add_bytes(Text *text, const char *bytes, size_t length) {
    if (length) memcpy(extend(text, length), bytes, length);
}

void text_format(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

void text_vformat(Text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (length > 0) vsnprintf(extend(text, (size_t)length), (size_t)length + 1, format, arguments);
}

const char *text_chars(const Text *text) { return text->chars ? text->chars : ""; }

char *text_take(Text *text) {
    char *chars = text->chars ? text->chars : mem_string("");
    *text = (Text){0};
    return chars;
}

void text_free(Text *text) {
    free(text->chars);
    *text = (Text){0};
}
