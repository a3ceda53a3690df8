// A growing string. A zeroed Text is empty.
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef struct {
    char *chars; // NUL-terminated once anything has been added
    size_t length, capacity;
} Text;

void text_add(Text *text, const char *chars);
void text_add_bytes(Text *text, const char *bytes, size_t length);
void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2);
void text_vformat(Text *text, const char *format, va_list arguments);
// Never NULL; valid until the text changes.
const char *text_chars(const Text *text);
// Hands the characters to the caller, for free(), and leaves the text empty.
char *text_take(Text *text);
void text_free(Text *text);
