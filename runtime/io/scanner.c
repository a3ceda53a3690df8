#include "runtime/io/scanner.h"

#include "lang/base/memory.h"
#include "lang/base/utf8.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum { MOST_QUOTED_BYTES = 40, DOS_END_OF_FILE = 0x1a };

static uint32_t utf16_unit(const uint8_t *bytes, bool is_big_endian) {
    return (uint32_t)bytes[!is_big_endian] << 8 | bytes[is_big_endian];
}

static Text from_utf16(const uint8_t *bytes, size_t length, bool is_big_endian) {
    Text text = {0};
    text_add(&text, "");
    for (size_t i = 0; i + 1 < length; i += 2) {
        uint32_t code = utf16_unit(bytes + i, is_big_endian);
        uint32_t next = i + 3 < length ? utf16_unit(bytes + i + 2, is_big_endian) : 0;
        if (code >> 10 == 0x36 && next >> 10 == 0x37) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
            i += 2;
        }
        utf8_append(&text, code >> 11 == 0x1b ? UTF8_INVALID : code);
    }
    return text;
}

// It opens with a byte order mark, or with two characters of which one byte each is zero.
static bool is_utf16(const uint8_t *bytes, size_t length, bool is_big_endian) {
    if (length < 4) return false;
    uint32_t first = utf16_unit(bytes, is_big_endian), second = utf16_unit(bytes + 2, is_big_endian);
    return first == 0xfeff || (first && first < 0x80 && second && second < 0x80);
}

Scanner scanner_open(const char *bytes, size_t length, Text *problem) {
    Scanner scanner = {.problem = problem};
    bool is_big_endian = is_utf16((const uint8_t *)bytes, length, true);
    if (is_big_endian || is_utf16((const uint8_t *)bytes, length, false)) {
        Text text = from_utf16((const uint8_t *)bytes, length, is_big_endian);
        length = text.length;
        bytes = scanner.converted = text_take(&text);
    }
    scanner.end = bytes + length - (length && bytes[length - 1] == DOS_END_OF_FILE);
    scanner.start = scanner.at = bytes + (strncmp(bytes, "\xef\xbb\xbf", 3) ? 0 : 3);
    return scanner;
}

void scanner_close(Scanner *scanner) { free(scanner->converted); }

static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; }
static bool is_break(char c) { return c == '\n' || c == '\r'; }
static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static const char *after_blanks(const char *at) {
    while (is_blank(*at)) at++;
    return at;
}

static const char *after_break(const char *at) { return at + (at[0] == '\r' && at[1] == '\n' ? 2 : 1); }

static bool is_continuation(const Scanner *scanner, const char *at) {
    return *at == '\\' && scanner->has_continuations && is_break(*after_blanks(at + 1));
}

static bool ends_word(const Scanner *scanner, const char *at) {
    return is_blank(*at) || is_break(*at) || at == scanner->end || is_continuation(scanner, at);
}

static bool ends_number(const Scanner *scanner, const char *at) {
    return ends_word(scanner, at) || (*at == '#' && scanner->has_comments);
}

static void skip_blanks(Scanner *scanner) {
    const char *at = after_blanks(scanner->at);
    while (is_continuation(scanner, at)) at = after_blanks(after_break(after_blanks(at + 1)));
    scanner->at = at;
}

bool scanner_is_between_words(const Scanner *scanner) { return ends_number(scanner, scanner->at); }

bool scan_line_is_over(Scanner *scanner) {
    skip_blanks(scanner);
    return scanner_is_between_words(scanner);
}

static void go_to_break(Scanner *scanner) {
    const char *at = scanner->at;
    while (at < scanner->end && !is_break(*at)) at++;
    scanner->at = at;
}

void scan_skip_line(Scanner *scanner) {
    go_to_break(scanner);
    if (scanner->at < scanner->end) scanner->at = after_break(scanner->at);
}

bool scan_to_word(Scanner *scanner) {
    while (scanner->at < scanner->end && scan_line_is_over(scanner)) scan_skip_line(scanner);
    return scanner->at < scanner->end;
}

Word scan_word(Scanner *scanner) {
    if (scan_line_is_over(scanner)) return (Word){scanner->at, 0};
    const char *first = scanner->at;
    while (!ends_word(scanner, scanner->at)) scanner->at++;
    return (Word){first, (size_t)(scanner->at - first)};
}

Word scan_rest(Scanner *scanner) {
    skip_blanks(scanner);
    Word rest = {scanner->at, 0};
    go_to_break(scanner);
    rest.length = (size_t)(scanner->at - rest.chars);
    while (rest.length && is_blank(rest.chars[rest.length - 1])) rest.length--;
    return rest;
}

bool scan_if_word(Scanner *scanner, const char *word) {
    const char *before = scanner->at;
    if (word_is(scan_word(scanner), word)) return true;
    scanner->at = before;
    return false;
}

static const char *add_digits(const char *at, uint64_t *value) {
    uint64_t sum = *value;
    for (; is_digit(*at); at++) sum = sum * 10 + (uint64_t)(*at - '0');
    *value = sum;
    return at;
}

// The end of the integer that starts at `at`, or NULL.
static const char *parse_integer(const char *at, int64_t *integer) {
    uint64_t size = 0;
    const char *digits = at + (*at == '-' || *at == '+'), *end = add_digits(digits, &size);
    if (end == digits || end - digits > 18) return NULL;
    *integer = *at == '-' ? -(int64_t)size : (int64_t)size;
    return end;
}

bool scan_if_next_word(Scanner *scanner, const char *word) {
    return scan_to_word(scanner) && scan_if_word(scanner, word);
}

bool scan_if_integer(Scanner *scanner, int64_t *integer) {
    const char *end = parse_integer(scanner->at, integer);
    if (end) scanner->at = end;
    return end != NULL;
}

// "nan" and "inf", and Microsoft's "nan(ind)", "1.#IND00", "1.#QNAN" and "1.#INF".
static const char *parse_not_finite(const char *unsigned_part, double *number) {
    bool is_infinite = !strncasecmp(unsigned_part, "inf", 3) || !strncmp(unsigned_part, "1.#INF", 6);
    if (!is_infinite && strncasecmp(unsigned_part, "nan", 3) != 0 && strncmp(unsigned_part, "1.#IND", 6) != 0 &&
        strncmp(unsigned_part, "1.#QNAN", 7) != 0)
        return NULL;
    *number = is_infinite ? INFINITY : NAN;
    return unsigned_part + strcspn(unsigned_part, " \t\r\n");
}

// The end of the number that starts at `at`, or NULL. Up to 2^53 and 10^22 both factors are exact doubles, so that one
// operation rounds correctly (Clinger, 1990).
static const char *parse_unsigned(const char *at, double *number) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    uint64_t digits = 0;
    const char *point = add_digits(at, &digits), *end = *point == '.' ? add_digits(point + 1, &digits) : point;
    int64_t decimals = end > point ? end - point - 1 : 0, digit_count = point - at + decimals, exponent = 0;
    if (!digit_count || *end == '#') {
        const char *special_end = parse_not_finite(at, number);
        if (special_end || !digit_count) return special_end;
    }
    if (*end == 'e' || *end == 'E') end = parse_integer(end + 1, &exponent);
    exponent -= decimals;
    if (digit_count > 19 || digits > (uint64_t)1 << 53 || llabs(exponent) >= (int64_t)COUNT_OF(powers))
        *number = strtod(at, NULL);
    else
        *number = exponent < 0 ? (double)digits / powers[-exponent] : (double)digits * powers[exponent];
    return end;
}

bool scan_if_number(Scanner *scanner, double *number) {
    skip_blanks(scanner);
    const char *at = scanner->at, *end = parse_unsigned(at + (*at == '-' || *at == '+'), number);
    if (!end || !ends_number(scanner, end)) return false;
    if (*at == '-') *number = -*number;
    scanner->at = end;
    return true;
}

static bool has_decimal_comma(const char *at) {
    uint64_t ignored = 0;
    const char *comma = add_digits(at + (*at == '-' || *at == '+'), &ignored);
    return comma[0] == ',' && is_digit(comma[1]) && *add_digits(comma + 1, &ignored) != ',';
}

static int quoted_length(Word word) { return word.length < MOST_QUOTED_BYTES ? (int)word.length : MOST_QUOTED_BYTES; }

bool scan_number(Scanner *scanner, double *number) {
    if (scan_if_number(scanner, number)) return true;
    if (!has_decimal_comma(scanner->at)) return scanner_expected(scanner, "a number");
    Word word = scan_word(scanner);
    return scanner_problem(scanner, "`%.*s` has a decimal comma; export the file with decimal points",
                           quoted_length(word), word.chars);
}

bool scan_floats(Scanner *scanner, float *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *before = scanner->at;
        double number = 0;
        if (!scan_number(scanner, &number)) return false;
        if (!(fabs(number) <= FLT_MAX)) {
            scanner->at = before;
            return scanner_expected(scanner, "a finite number");
        }
        numbers[i] = (float)number;
    }
    return true;
}

bool scan_line_end(Scanner *scanner) {
    return scan_line_is_over(scanner) || scanner_expected(scanner, "the end of the line");
}

// From 1. Takes time in proportion to the text before the scanner's place.
static size_t scanner_line(const Scanner *scanner) {
    size_t line = 1;
    for (const char *at = scanner->start; at < scanner->at; at++) line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    return line;
}

bool scanner_problem(Scanner *scanner, const char *format, ...) {
    if (scanner->problem->length) return false;
    text_format(scanner->problem, "line %zu: ", scanner_line(scanner));
    va_list arguments;
    va_start(arguments, format);
    text_vformat(scanner->problem, format, arguments);
    va_end(arguments);
    return false;
}

static bool is_printable(Word word) {
    for (size_t i = 0; i < word.length; i++)
        if ((uint8_t)word.chars[i] < ' ' || word.chars[i] == 0x7f) return false;
    return true;
}

bool scanner_expected(Scanner *scanner, const char *wanted) {
    Word word = scan_word(scanner);
    if (!is_printable(word)) return scanner_problem(scanner, "expected %s, found bytes that are not text", wanted);
    if (scanner->at == scanner->end && !word.length)
        return scanner_problem(scanner, "expected %s, but the file is cut short", wanted);
    if (!word.length) return scanner_problem(scanner, "expected %s, found the end of the line", wanted);
    char *found = word_string((Word){word.chars, (size_t)quoted_length(word)});
    const char *cause = scanner->at == scanner->end ? "; the file may be cut short" : "";
    if (strstr(found, "\xc2\xa0")) cause = ", which has a no-break space in place of a plain one";
    scanner_problem(scanner, "expected %s, found `%s`%s", wanted, found, cause);
    free(found);
    return false;
}

bool scanner_check_text(Scanner *scanner) {
    const char *zero = memchr(scanner->start, '\0', (size_t)(scanner->end - scanner->start));
    if (zero) scanner->at = zero;
    return !zero || scanner_expected(scanner, "a statement");
}

bool word_is(Word word, const char *text) {
    for (size_t i = 0; i < word.length; i++) {
        int a = (uint8_t)word.chars[i], b = (uint8_t)text[i], lower = a | ' ';
        if (!b || (a != b && !(lower >= 'a' && lower <= 'z' && lower == (b | ' ')))) return false;
    }
    return !text[word.length];
}

char *word_string(Word word) {
    Text text = {0};
    text_add(&text, "");
    for (size_t i = 0; i < word.length;) {
        Utf8Char character = utf8_decode(word.chars + i);
        uint32_t code = character.length > 1 ? character.code : (uint8_t)word.chars[i];
        utf8_append(&text, code < ' ' ? ' ' : code);
        i += character.length;
    }
    return text_take(&text);
}
