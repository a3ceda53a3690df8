// The tokens that depend on context: line breaks that end an item (as in lang/layout.c), and colours and the rules of
// an L-system (as in lang/lexer.re). Where this finds nothing, the tokens of grammar.js apply, comments among them.
#include "tree_sitter/parser.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

// In the order of `externals` in grammar.js.
typedef enum {
    LINE_BREAK,
    COLOR,
    RULES_OPEN,
    RULES_CLOSE,
    RULE_END,
    SYMBOL,
    DECLARED_NAME,
    LABEL,
    AXIOM,
    IGNORE,
    DECLARE,
    ARROW,
    CONTINUATION,
    CONTINUED_BREAK,
    BODY_MAY_FOLLOW, // never made: valid after `m.Kind`
    RECOVERING,      // never made: valid only after an error, when everything is
} Token;

enum { OMEGA = 0x3c9, ELLIPSIS = 0x2026, LONGEST_WORD = 128, DEEPEST = 16, NAMES_SIZE = 900 };

// An open `lsystem`. Another may stand in the arguments of its modules.
typedef struct {
    uint16_t open_polygons; // the `{` modules of this rule that lack their `}`
    uint16_t first_name;    // where those that it declares start
} Rules;

// Saved as it is, up to the end of the names.
typedef struct {
    Rules rules, outer[DEEPEST];
    uint16_t depth;
    uint16_t is_continued; // this line has ended in `...`
    uint16_t names_length;
    char names[NAMES_SIZE]; // declared ones, each with its NUL
} Scanner;

_Static_assert(sizeof(Scanner) <= TREE_SITTER_SERIALIZATION_BUFFER_SIZE, "tree-sitter has no room for the state");

static bool is_among(int32_t c, const char *set) { return c > 0 && c < 0x80 && strchr(set, c); }
static bool is_digit(int32_t c) { return c >= '0' && c <= '9'; }
static bool is_letter(int32_t c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
static bool is_tail(int32_t c) { return is_letter(c) || is_digit(c); }
static bool is_index(int32_t c) { return is_digit(c) || (c >= 0x2080 && c <= 0x2089); }
static bool is_minus(int32_t c) { return c == '-' || c == 0x2212 || c == 0x2013; }

static bool is_blank(int32_t c) {
    return is_among(c, " \t\r\v\f") || c == 0xa0 || c == 0x2007 || c == 0x202f || c == 0xfeff;
}

static void advance(TSLexer *lexer) { lexer->advance(lexer, false); }

static bool take(TSLexer *lexer, int32_t c) {
    if (lexer->lookahead != c) return false;
    advance(lexer);
    return true;
}

static bool pass_blanks(TSLexer *lexer, bool is_before_token) {
    bool found = is_blank(lexer->lookahead);
    while (is_blank(lexer->lookahead)) lexer->advance(lexer, is_before_token);
    return found;
}

// A token that ends at the last mark.
static bool marked(TSLexer *lexer, Token token) {
    lexer->result_symbol = token;
    return true;
}

// A token that ends here.
static bool finish(TSLexer *lexer, Token token) {
    lexer->mark_end(lexer);
    return marked(lexer, token);
}

static bool take_word(TSLexer *lexer, const char *word) {
    while (*word && take(lexer, *word)) word++;
    return !*word && !is_tail(lexer->lookahead);
}

// After a `#`: a word of three or six hex digits.
static bool take_color(TSLexer *lexer) {
    int digits = 0;
    for (; is_among(lexer->lookahead, "0123456789abcdefABCDEF"); digits++) advance(lexer);
    int32_t next = lexer->lookahead;
    bool is_accented = next >= 0xc0 && (next < 0x2000 || next >= 0x3000);
    return (digits == 3 || digits == 6) && !is_tail(next) && !is_accented;
}

// Whether the next token, past blank lines and comments, goes on with the item before it.
static bool continues_item(TSLexer *lexer, const bool *valid) {
    for (;;) {
        pass_blanks(lexer, false);
        if (take(lexer, '\n')) continue;
        if (!take(lexer, '#')) break;
        if (take_color(lexer)) return false;
        while (!lexer->eof(lexer) && lexer->lookahead != '\n') advance(lexer);
    }
    int32_t first = lexer->lookahead;
    advance(lexer);
    switch (first) {
    case '+':
    case '*':
    case '/':
    case '|': return true;
    case '-': return is_blank(lexer->lookahead) || lexer->lookahead == '\n';
    case '{': return valid[BODY_MAY_FOLLOW];
    case 'a': return take_word(lexer, "nd");
    case 'e': return take_word(lexer, "lse");
    case 'o': return take_word(lexer, "r");
    case 'v': return take_word(lexer, "ia");
    default: return false;
    }
}

static bool scan_line_break(Scanner *scanner, TSLexer *lexer, const bool *valid) {
    advance(lexer);
    lexer->mark_end(lexer);
    if (scanner->is_continued) {
        scanner->is_continued = false;
        return marked(lexer, CONTINUED_BREAK);
    }
    if (valid[LINE_BREAK]) return !continues_item(lexer, valid) && marked(lexer, LINE_BREAK);
    return marked(lexer, RULE_END);
}

// `...` at the end of a line. Elsewhere each dot is a module.
static bool scan_dots(Scanner *scanner, TSLexer *lexer, const bool *valid) {
    bool is_ellipsis = lexer->lookahead == ELLIPSIS;
    advance(lexer);
    lexer->mark_end(lexer);
    int dots = is_ellipsis ? 3 : 1;
    while (dots < 3 && take(lexer, '.')) dots++;
    if (dots == 3) {
        if (lexer->lookahead == '\n' || !valid[SYMBOL]) lexer->mark_end(lexer);
        bool is_spaced = pass_blanks(lexer, false);
        // The mark cannot move back, so the dots take in the blanks after them.
        if (lexer->lookahead == '\n' || (is_spaced && lexer->lookahead == '#')) {
            lexer->mark_end(lexer);
            scanner->is_continued = !(take(lexer, '#') && lexer->lookahead == '(');
            if (scanner->is_continued) return marked(lexer, CONTINUATION);
        }
    }
    return valid[SYMBOL] && marked(lexer, SYMBOL);
}

static bool is_declared(const Scanner *scanner, const char *word) {
    for (size_t at = scanner->rules.first_name; at < scanner->names_length; at += strlen(scanner->names + at) + 1)
        if (strcmp(scanner->names + at, word) == 0) return true;
    return false;
}

// Whether a declared name starts with `word`.
static bool may_be_declared(const Scanner *scanner, const char *word) {
    for (size_t at = scanner->rules.first_name; at < scanner->names_length; at += strlen(scanner->names + at) + 1)
        if (strncmp(scanner->names + at, word, strlen(word)) == 0) return true;
    return false;
}

// A name that there is no room for is read letter by letter where it is used.
static bool scan_declared_name(Scanner *scanner, TSLexer *lexer) {
    size_t end = scanner->names_length;
    for (; is_tail(lexer->lookahead); end++, advance(lexer))
        if (end < sizeof scanner->names) scanner->names[end] = (char)lexer->lookahead;
    if (end < sizeof scanner->names) {
        scanner->names[end] = '\0';
        scanner->names_length = (uint16_t)(end + 1);
    }
    return finish(lexer, DECLARED_NAME);
}

static bool take_colon(TSLexer *lexer) {
    pass_blanks(lexer, false);
    return take(lexer, ':');
}

// A keyword includes its colon, if it has one.
static bool finish_keyword(TSLexer *lexer, Token keyword) {
    lexer->mark_end(lexer);
    return take_colon(lexer) ? finish(lexer, keyword) : marked(lexer, keyword);
}

// The longest declared name or else one letter; at the start of a rule, also a keyword or a label such as `p1:`.
static bool scan_word(const Scanner *scanner, TSLexer *lexer, const bool *valid) {
    char word[LONGEST_WORD] = {0};
    for (size_t length = 0; length + 1 < sizeof word && is_tail(lexer->lookahead); length++) {
        word[length] = (char)lexer->lookahead;
        advance(lexer);
        if (length == 0 || is_declared(scanner, word)) lexer->mark_end(lexer);
        if (!valid[AXIOM] && !may_be_declared(scanner, word)) break;
    }
    if (!valid[AXIOM]) return marked(lexer, SYMBOL);
    if (strcmp(word, "axiom") == 0) return finish_keyword(lexer, AXIOM);
    if (strcmp(word, "ignore") == 0) return finish_keyword(lexer, IGNORE);
    if (strcmp(word, "module") == 0) return finish_keyword(lexer, DECLARE);

    const char *index = word + strcspn(word, "0123456789");
    bool has_index = *index ? !index[strspn(index, "0123456789")] : is_index(lexer->lookahead);
    while (is_index(lexer->lookahead)) advance(lexer);
    bool is_label = (has_index || strcmp(word, "p") == 0) && !is_declared(scanner, word) && take_colon(lexer);
    return is_label ? finish(lexer, LABEL) : marked(lexer, SYMBOL);
}

// An arrow, or the module `-`.
static bool scan_arrow(Scanner *scanner, TSLexer *lexer, const bool *valid) {
    int32_t first = lexer->lookahead;
    advance(lexer);
    lexer->mark_end(lexer);
    if (is_minus(first) && is_minus(lexer->lookahead)) advance(lexer);
    if (valid[ARROW] && (!(is_minus(first) || first == '=') || take(lexer, '>'))) {
        scanner->rules.open_polygons = 0; // a `{` before the arrow is only matched
        return finish(lexer, ARROW);
    }
    return is_minus(first) && valid[SYMBOL] && marked(lexer, SYMBOL);
}

static bool open_rules(Scanner *scanner, TSLexer *lexer) {
    if (scanner->depth < DEEPEST) scanner->outer[scanner->depth++] = scanner->rules;
    scanner->rules = (Rules){.first_name = scanner->names_length};
    return finish(lexer, RULES_OPEN);
}

static bool close_rules(Scanner *scanner, TSLexer *lexer, const bool *valid) {
    if (!valid[RULES_CLOSE]) return false;
    scanner->names_length = scanner->rules.first_name;
    if (scanner->depth > 0) scanner->rules = scanner->outer[--scanner->depth];
    return finish(lexer, RULES_CLOSE);
}

static bool scan_module(Scanner *scanner, TSLexer *lexer, const bool *valid, bool is_spaced) {
    int32_t first = lexer->lookahead;
    if (is_letter(first)) return scan_word(scanner, lexer, valid);
    if (lexer->eof(lexer) || is_among(first, ";<>:(),\"")) return false;
    if (first == '#' || first == '}') is_spaced = is_spaced || valid[AXIOM] || lexer->get_column(lexer) == 0;
    advance(lexer);
    if (first == OMEGA) return valid[AXIOM] && take_colon(lexer) && finish(lexer, AXIOM);
    if (first == '#' && is_spaced && lexer->lookahead != '(')
        return valid[AXIOM] && take_word(lexer, "ignore") && finish_keyword(lexer, IGNORE);
    if (first == '{') scanner->rules.open_polygons++;
    if (first == '}' && scanner->rules.open_polygons > 0)
        scanner->rules.open_polygons--;
    else if (first == '}' && is_spaced)
        return close_rules(scanner, lexer, valid);
    return finish(lexer, SYMBOL);
}

bool tree_sitter_anim_external_scanner_scan(void *payload, TSLexer *lexer, const bool *valid) {
    Scanner *scanner = payload;
    bool is_spaced = pass_blanks(lexer, true);
    while (lexer->lookahead == '\n') {
        if (scanner->is_continued || valid[LINE_BREAK] || valid[RULE_END])
            return scan_line_break(scanner, lexer, valid);
        lexer->advance(lexer, true);
        pass_blanks(lexer, true);
        is_spaced = true;
    }
    int32_t next = lexer->lookahead;
    if (valid[COLOR] && take(lexer, '#')) return take_color(lexer) && finish(lexer, COLOR);
    if (valid[RECOVERING]) return false;
    if (valid[RULES_OPEN] && take(lexer, '{')) return open_rules(scanner, lexer);
    if (!valid[SYMBOL] && take(lexer, '}')) return close_rules(scanner, lexer, valid);
    if (valid[AXIOM]) scanner->rules.open_polygons = 0;
    if (next == '.' || next == ELLIPSIS) return scan_dots(scanner, lexer, valid);
    if (valid[DECLARED_NAME]) return is_letter(next) && scan_declared_name(scanner, lexer);
    if (is_minus(next) || next == '=' || next == 0x2192 || next == 0x27f6 || next == 0x21d2)
        return scan_arrow(scanner, lexer, valid);
    return valid[SYMBOL] && scan_module(scanner, lexer, valid, is_spaced);
}

void *tree_sitter_anim_external_scanner_create(void) { return calloc(1, sizeof(Scanner)); }

void tree_sitter_anim_external_scanner_destroy(void *payload) { free(payload); }

unsigned tree_sitter_anim_external_scanner_serialize(void *payload, char *buffer) {
    const Scanner *scanner = payload;
    size_t length = offsetof(Scanner, names) + scanner->names_length;
    memcpy(buffer, scanner, length);
    return (unsigned)length;
}

void tree_sitter_anim_external_scanner_deserialize(void *payload, const char *buffer, unsigned length) {
    memset(payload, 0, offsetof(Scanner, names));
    if (length > 0) memcpy(payload, buffer, length);
}
