// Words and numbers from a text file made of lines. It may be UTF-8 or UTF-16, with or without a byte order mark, and
// its lines may end in LF, CRLF or CR. Nothing depends on the locale.
#pragma once

#include "lang/base/text.h"

#include <stdbool.h>
#include <stdint.h>

// Part of the scanner's text, valid until scanner_close.
typedef struct {
    const char *chars;
    size_t length;
} Word;

typedef struct {
    const char *start, *at, *end; // `at` may be saved, and set back
    Text *problem;
    bool has_comments;      // a # where a word would start ends the line
    bool has_continuations; // a backslash at the end of a line joins it to the next
    char *converted;
} Scanner;

// Borrows the bytes, which have a NUL after them. The first problem goes to `problem`, as "line 3: ...".
Scanner scanner_open(const char *bytes, size_t length, Text *problem);
void scanner_close(Scanner *scanner);

// Skips blanks, and tells whether the line has nothing more.
bool scan_line_is_over(Scanner *scanner);
// Goes past the end of the line, whatever is left on it.
void scan_skip_line(Scanner *scanner);
// Goes to the next word, on this line or a later one. False at the end of the text.
bool scan_to_word(Scanner *scanner);
// The next word on the line; empty if there is none.
Word scan_word(Scanner *scanner);
// What is left of the line, without the blanks around it. A # in it is not a comment.
Word scan_rest(Scanner *scanner);

// These read from the current line. If they cannot, they record a problem and return false.
bool scan_number(Scanner *scanner, double *number);               // NaN and infinity too, as C libraries print them
bool scan_floats(Scanner *scanner, float *numbers, size_t count); // finite ones
bool scan_line_end(Scanner *scanner);                             // which it does not pass

// These record no problem, and leave the scanner where it was if they return false.
bool scan_if_number(Scanner *scanner, double *number);
bool scan_if_word(Scanner *scanner, const char *word);
// An optional sign and up to 18 digits, exactly at the scanner's place. Anything may follow them.
bool scan_if_integer(Scanner *scanner, int64_t *integer);

// scan_to_word, then scan_if_word.
bool scan_if_next_word(Scanner *scanner, const char *word);

// True at a blank, at the end of a line and at the end of the text.
bool scanner_is_between_words(const Scanner *scanner);
// Records a problem at the first zero byte, if there is one: an interrupted copy leaves them.
bool scanner_check_text(Scanner *scanner);
// These record a problem on the current line, and return false.
bool scanner_problem(Scanner *scanner, const char *format, ...) PRINTF_LIKE(2);
bool scanner_expected(Scanner *scanner, const char *wanted); // and says what is there instead

// Ignores case.
bool word_is(Word word, const char *text);
// As UTF-8, for free(). A word that is not valid UTF-8 is taken as Latin-1.
char *word_string(Word word);
