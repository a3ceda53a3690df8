// The scanner, for re2c. It reads bytes, and relies on the NUL after a source's text.
#include "lang/lexer.h"

#include "lang/ruleset.h"

#include <ctype.h>
#include <string.h>

// What the innermost open bracket holds.
typedef enum {
    MODE_ITEMS,
    MODE_VALUES,
    // The braces of an `lsystem` go through these, rule by rule.
    MODE_RULE_START,
    MODE_MODULES,
    MODE_NAMES,   // after `module`
    MODE_FORMULA, // a condition or a weight
} Mode;

typedef struct {
    Mode mode;
    bool is_in_rule;      // the rules themselves, or ( ) and [ ] in them
    bool is_in_formula;   // of the latter: in a condition or a weight
    size_t open_polygons; // the `{` modules of this rule that lack their `}`
    size_t first_name;    // of those that these rules declare
} Bracket;

typedef struct {
    const unsigned char *text;
    size_t length;
} ModuleName;

typedef struct {
    const Source *source;
    const unsigned char *start, *cursor; // of the token being read
    const unsigned char *last_end;       // of the token before it
    ARRAY(Bracket) brackets;
    ARRAY(ModuleName) names;
    TokenKind previous; // comments and line breaks aside
    bool starts_line;
    bool is_continued; // this line has ended in `...`
} Lexer;

static Bracket *innermost(const Lexer *lexer) { return &array_last(&lexer->brackets); }

static Token token(const Lexer *lexer, TokenKind kind) {
    const unsigned char *text = (const unsigned char *)lexer->source->text;
    uint32_t base = lexer->source->base;
    return (Token){.span = {base + (uint32_t)(lexer->start - text), base + (uint32_t)(lexer->cursor - text)},
                   .kind = (uint8_t)kind};
}

static Token invalid(const Lexer *lexer, Mistake mistake) {
    Token result = token(lexer, TOKEN_INVALID);
    result.mistake = (uint8_t)mistake;
    return result;
}

static Token comment(Lexer *lexer) {
    lexer->cursor += strcspn((const char *)lexer->cursor, "\n");
    return token(lexer, TOKEN_COMMENT);
}

static Token block_comment(Lexer *lexer) {
    Token opening = invalid(lexer, MISTAKE_BLOCK_COMMENT);
    const char *rest = (const char *)lexer->cursor, *end = strstr(rest, "*/");
    lexer->cursor += end ? (size_t)(end - rest) + 2 : strlen(rest);
    return opening;
}

static bool value_is_expected(const Lexer *lexer) {
    if (token_has(lexer->previous, WANTS_VALUE)) return true;
    if (innermost(lexer)->mode == MODE_VALUES) return !token_has(lexer->previous, ENDS_VALUE);
    // As in `if hot { #f800 }`, where a comment would swallow the brace.
    const char *rest = (const char *)lexer->cursor;
    if (lexer->previous != TOKEN_LBRACE) return false;
    if (!lexer->starts_line && rest[strspn(rest, " \t")] == '}') return true;
    // All that a block holds, on a line of its own. With no digit it may be a word, such as `#added`.
    bool has_digit = lexer->start + 1 + strspn((const char *)lexer->start + 1, "abcdefABCDEF") < lexer->cursor;
    return has_digit && rest[strspn(rest, " \t\n")] == '}';
}

// `#` and a word of hex digits.
static Token color_or_comment(Lexer *lexer) {
    size_t digits = (size_t)(lexer->cursor - lexer->start) - 1;
    if (digits == 3 || digits == 6) return token(lexer, TOKEN_COLOR);
    return digits > 3 && value_is_expected(lexer) ? invalid(lexer, MISTAKE_COLOR) : comment(lexer);
}

static Token scan(Lexer *lexer) {
    const unsigned char *marker;
    for (;;) {
        lexer->start = lexer->cursor;
        /*!re2c
        re2c:define:YYCTYPE = "unsigned char";
        re2c:define:YYCURSOR = "lexer->cursor";
        re2c:define:YYMARKER = marker;
        re2c:yyfill:enable = 0;

        digit     = [0-9];
        letter    = [A-Za-z_];
        tail      = [A-Za-z0-9_]*;
        in_line   = [^\n\x00];
        number    = (digit+ ("." digit+)? | "." digit+) ([eE] [+-]? digit+)?;
        literal   = number "s"?;

        // UTF-8 sequences.
        more      = [\x80-\xbf];
        not_ascii = [\xc2-\xdf] more | [\xe0-\xef] more{2} | [\xf0-\xf4] more{3};
        no_break  = "\xc2\xa0" | "\xe2\x80" [\x87\xaf] | "\xef\xbb\xbf";
        invisible = [\x01-\x08\x0e-\x1f\x7f] | "\xc2" [\x80-\x9f\xad] | "\xe2\x80" [\x80-\x8f\xa8-\xae] | "\xe2\x81\xa0";
        curly     = "\xe2\x80" [\x98-\x9f] | "\xc2" [\xab\xbb] | [\x91-\x94];
        dash      = "\xe2\x80" [\x90-\x95] | "\xe2\x88\x92";
        lookalike = dash | "\xc2\xb7" | "\xc3" [\x97\xb7] | "\xe2\x89" [\xa0\xa4\xa5];
        accented  = [\xc3-\xe1\xe3-\xff]; // starts a letter, in UTF-8 or Latin-1
        degree    = "\xc2\xb0";

        string_so_far = ["] (in_line \ ["\\] | [\\] in_line)*;

        [\x00]                   { lexer->cursor--; return token(lexer, TOKEN_END); }
        ([ \t\v\f] | no_break)+  { continue; }
        "\n"                     { return token(lexer, TOKEN_NEWLINE); }
        "#" [0-9A-Fa-f]+         { return color_or_comment(lexer); }
        "#" tail                 { return comment(lexer); }
        "#" tail accented        { return comment(lexer); }

        "let"      { return token(lexer, TOKEN_LET); }
        "param"    { return token(lexer, TOKEN_PARAM); }
        "fn"       { return token(lexer, TOKEN_FN); }
        "node"     { return token(lexer, TOKEN_NODE); }
        "import"   { return token(lexer, TOKEN_IMPORT); }
        "as"       { return token(lexer, TOKEN_AS); }
        "if"       { return token(lexer, TOKEN_IF); }
        "else"     { return token(lexer, TOKEN_ELSE); }
        "for"      { return token(lexer, TOKEN_FOR); }
        "in"       { return token(lexer, TOKEN_IN); }
        "keys"     { return token(lexer, TOKEN_KEYS); }
        "via"      { return token(lexer, TOKEN_VIA); }
        "lsystem"  { return token(lexer, TOKEN_LSYSTEM); }
        "and"      { return token(lexer, TOKEN_AND); }
        "or"       { return token(lexer, TOKEN_OR); }
        "not"      { return token(lexer, TOKEN_NOT); }
        "true"     { return token(lexer, TOKEN_TRUE); }
        "false"    { return token(lexer, TOKEN_FALSE); }
        "nil"      { return token(lexer, TOKEN_NIL); }

        "_"? [A-Z] [a-z] tail  { return token(lexer, TOKEN_KIND); }
        letter tail            { return token(lexer, TOKEN_NAME); }
        "@" letter tail        { return token(lexer, TOKEN_ATTRIBUTE); }
        literal                { return token(lexer, TOKEN_NUMBER); }
        literal / ".."         { return token(lexer, TOKEN_NUMBER); }
        string_so_far ["]      { return token(lexer, TOKEN_STRING); }

        "("   { return token(lexer, TOKEN_LPAREN); }
        ")"   { return token(lexer, TOKEN_RPAREN); }
        "["   { return token(lexer, TOKEN_LBRACKET); }
        "]"   { return token(lexer, TOKEN_RBRACKET); }
        "{"   { return token(lexer, TOKEN_LBRACE); }
        "}"   { return token(lexer, TOKEN_RBRACE); }
        ","   { return token(lexer, TOKEN_COMMA); }
        ";"   { return token(lexer, TOKEN_SEMICOLON); }
        "."   { return token(lexer, TOKEN_DOT); }
        ":"   { return token(lexer, TOKEN_COLON); }
        "="   { return token(lexer, TOKEN_ASSIGN); }
        "|>"  { return token(lexer, TOKEN_PIPE); }
        "=="  { return token(lexer, TOKEN_EQUAL); }
        "!="  { return token(lexer, TOKEN_NOT_EQUAL); }
        "<"   { return token(lexer, TOKEN_LESS); }
        "<="  { return token(lexer, TOKEN_LESS_EQUAL); }
        ">"   { return token(lexer, TOKEN_GREATER); }
        ">="  { return token(lexer, TOKEN_GREATER_EQUAL); }
        ".."  { return token(lexer, TOKEN_RANGE); }
        "+"   { return token(lexer, TOKEN_PLUS); }
        "-"   { return token(lexer, TOKEN_MINUS); }
        "*"   { return token(lexer, TOKEN_STAR); }
        "/"   { return token(lexer, TOKEN_SLASH); }
        "%"   { return token(lexer, TOKEN_PERCENT); }
        "^"   { return token(lexer, TOKEN_CARET); }

        number ("deg" "ree"? "s"? | degree)  { return invalid(lexer, MISTAKE_DEGREES); }
        number "."? [fF]                     { return invalid(lexer, MISTAKE_FLOAT_SUFFIX); }
        number letter tail                   { return invalid(lexer, MISTAKE_NUMBER_SUFFIX); }
        literal "." tail                     { return invalid(lexer, MISTAKE_NUMBER_DOT); }
        string_so_far                        { return invalid(lexer, MISTAKE_OPEN_STRING); }
        ['] ((in_line \ ['])* ['])?          { return invalid(lexer, MISTAKE_SINGLE_QUOTE); }
        curly                                { return invalid(lexer, MISTAKE_CURLY_QUOTE); }
        "//" in_line*                        { return invalid(lexer, MISTAKE_SLASH_COMMENT); }
        "/*"                                 { return block_comment(lexer); }
        "..." | "\xe2\x80\xa6"               { return invalid(lexer, MISTAKE_ELLIPSIS); }
        "&" | "&&"                           { return invalid(lexer, MISTAKE_AND); }
        "|" | "||"                           { return invalid(lexer, MISTAKE_OR); }
        "!"                                  { return invalid(lexer, MISTAKE_NOT); }
        "**"                                 { return invalid(lexer, MISTAKE_POWER); }
        "===" | "!==" | "~=" | "<>"          { return invalid(lexer, MISTAKE_EQUALITY); }
        [-+*/] "=" | "++"                    { return invalid(lexer, MISTAKE_UPDATE); }
        "->" | "=>"                          { return invalid(lexer, MISTAKE_ARROW); }
        "?"                                  { return invalid(lexer, MISTAKE_QUESTION); }
        "@"                                  { return invalid(lexer, MISTAKE_BARE_AT); }
        invisible                            { return invalid(lexer, MISTAKE_INVISIBLE); }
        lookalike                            { return invalid(lexer, MISTAKE_LOOKALIKE); }
        not_ascii                            { return invalid(lexer, MISTAKE_NOT_ASCII); }
        [\x80-\xff]                          { return invalid(lexer, MISTAKE_ENCODING); }
        *                                    { return invalid(lexer, MISTAKE_CHARACTER); }
        */
    }
}

static bool is_spaced(const Lexer *lexer) { return lexer->start != lexer->last_end || lexer->start[-1] == '\n'; }

static bool ends_line(const unsigned char *rest) {
    size_t gap = strspn((const char *)rest, " \t");
    return rest[gap] == '\n' || rest[gap] == '\0' || (gap > 0 && rest[gap] == '#' && rest[gap + 1] != '(');
}

// The length of the longest declared name that the token starts with, or 0.
static size_t declared_length(const Lexer *lexer) {
    size_t longest = 0;
    for (size_t i = innermost(lexer)->first_name; i < lexer->names.count; i++) {
        ModuleName name = lexer->names.items[i];
        if (name.text[0] == lexer->start[0] && name.length > longest &&
            strncmp((const char *)lexer->start, (const char *)name.text, name.length) == 0)
            longest = name.length;
    }
    return longest;
}

static Token declare(Lexer *lexer) {
    if (lexer->names.count - innermost(lexer)->first_name < RULESET_MOST_SYMBOLS) // the compiler refuses more
        array_push(&lexer->names, (ModuleName){lexer->start, (size_t)(lexer->cursor - lexer->start)});
    return token(lexer, TOKEN_NAME);
}

// The module at the token's start, which is an ASCII character.
static Token module(Lexer *lexer) {
    size_t length = declared_length(lexer);
    lexer->cursor = lexer->start + (length ? length : 1);
    return token(lexer, TOKEN_MODULE);
}

// `p1 :`, unless that is a declared module and its condition.
static Token label(Lexer *lexer) {
    size_t length = declared_length(lexer);
    return length && !isalnum(lexer->start[length]) ? module(lexer) : token(lexer, TOKEN_FILLER);
}

// For what cannot stand in the parentheses of a rule, and so shows that they were left open.
static Token leave_parentheses(Lexer *lexer, TokenKind kind) {
    while (innermost(lexer)->mode == MODE_VALUES) lexer->brackets.count--;
    return token(lexer, kind);
}

static Token rule_line_break(Lexer *lexer) {
    bool is_continued = lexer->is_continued;
    lexer->is_continued = false;
    if (is_continued) return token(lexer, TOKEN_FILLER);
    return token(lexer, innermost(lexer)->mode == MODE_VALUES ? TOKEN_NEWLINE : TOKEN_RULE_END);
}

static Token continuation(Lexer *lexer) {
    lexer->is_continued = true;
    return token(lexer, TOKEN_FILLER);
}

static Token scan_again(Lexer *lexer, Token (*scanner)(Lexer *)) {
    lexer->cursor = lexer->start;
    return scanner(lexer);
}

// A sign that the book's conditions have.
static Token logic(Lexer *lexer, TokenKind kind) {
    const Bracket *bracket = innermost(lexer);
    return bracket->mode == MODE_FORMULA || bracket->is_in_formula ? token(lexer, kind) : scan_again(lexer, scan);
}

/*!re2c
    blank   = [ \t\v\f] | no_break;
    minus   = "\xe2\x88\x92" | "\xe2\x80\x93";
    star    = "\xe2\x88\x97";
    times   = "\xc3\x97" | "\xc2\xb7";
    wedge   = "\xe2\x88\xa7";
    tilde   = "\xe2\x88\xbc";
    prime   = "\xe2\x80" [\x98\x99\xb2];
    printed = minus | star | wedge | tilde | prime;
    arrow   = ("-" | minus){1,2} ">" | "\xe2\x86\x92" | "\xe2\x9f\xb6";
    draws   = "=>" | "\xe2\x87\x92";
    dots    = "..." | "\xe2\x80\xa6";
    index   = (digit | "\xe2\x82" [\x80-\x89])+;
    colon   = blank* ":";
*/

// An expression in a rule: what it has beyond any other.
static Token scan_formula(Lexer *lexer) {
    const unsigned char *marker;
    bool follows_value = token_has(lexer->previous, ENDS_VALUE); // so no colour can stand here
    bool is_outermost = innermost(lexer)->mode == MODE_FORMULA;
    for (;;) {
        lexer->start = lexer->cursor;
        /*!re2c
        blank+              { continue; }
        "\n"                { return rule_line_break(lexer); }
        ";"                 { return leave_parentheses(lexer, TOKEN_RULE_END); }
        "}"                 { return leave_parentheses(lexer, TOKEN_RBRACE); }
        arrow               { return leave_parentheses(lexer, TOKEN_ARROW); }
        draws               { return leave_parentheses(lexer, TOKEN_DRAW_ARROW); }
        dots                { return ends_line(lexer->cursor) ? continuation(lexer) : scan_again(lexer, scan); }
        ","                 { return is_outermost ? invalid(lexer, MISTAKE_RULE_COMMA) : token(lexer, TOKEN_COMMA); }
        "#"                 { return follows_value ? comment(lexer) : scan_again(lexer, scan); }
        minus               { return token(lexer, TOKEN_MINUS); }
        star | times        { return token(lexer, TOKEN_STAR); }
        wedge               { return token(lexer, TOKEN_CARET); }
        "\xe2\x89\xa0"      { return token(lexer, TOKEN_NOT_EQUAL); }
        "\xe2\x89\xa4"      { return token(lexer, TOKEN_LESS_EQUAL); }
        "\xe2\x89\xa5"      { return token(lexer, TOKEN_GREATER_EQUAL); }
        "="                 { return logic(lexer, TOKEN_EQUAL); }
        "&" | "&&"          { return logic(lexer, TOKEN_AND); }
        "|" | "||"          { return logic(lexer, TOKEN_OR); }
        "!"                 { return logic(lexer, TOKEN_NOT); }
        "==" | "!=" | "|>"  { return scan_again(lexer, scan); }
        *                   { return scan_again(lexer, scan); }
        */
    }
}

static Token closing_brace(Lexer *lexer) {
    Bracket *rules = innermost(lexer);
    if (rules->open_polygons > 0) {
        rules->open_polygons--;
        return token(lexer, TOKEN_MODULE);
    }
    return token(lexer, rules->mode != MODE_MODULES || is_spaced(lexer) ? TOKEN_RBRACE : TOKEN_MODULE);
}

// `-->` is the module `-` and an arrow, where a predecessor is due.
static Token arrow(Lexer *lexer) {
    bool wants_module = innermost(lexer)->mode == MODE_RULE_START || lexer->previous == TOKEN_LESS;
    return wants_module && memcmp(lexer->start, "--", 2) == 0 ? module(lexer) : token(lexer, TOKEN_ARROW);
}

static Token scan_modules(Lexer *lexer) {
    const unsigned char *marker;
    for (;;) {
        lexer->start = lexer->cursor;
        /*!re2c
        [\x00]           { return scan_again(lexer, scan); }
        blank+           { continue; }
        "\n"             { return rule_line_break(lexer); }
        ";"              { return token(lexer, TOKEN_RULE_END); }
        "#"              { return is_spaced(lexer) && *lexer->cursor != '(' ? comment(lexer) : module(lexer); }
        "..."            { return ends_line(lexer->cursor) ? continuation(lexer) : module(lexer); }
        "\xe2\x80\xa6"   { return ends_line(lexer->cursor) ? continuation(lexer) : invalid(lexer, MISTAKE_NOT_MODULE); }
        arrow            { return arrow(lexer); }
        draws            { return token(lexer, TOKEN_DRAW_ARROW); }
        "<"              { return token(lexer, TOKEN_LESS); }
        ">"              { return token(lexer, TOKEN_GREATER); }
        ":"              { return token(lexer, TOKEN_COLON); }
        "("              { return token(lexer, TOKEN_LPAREN); }
        ")"              { return invalid(lexer, MISTAKE_UNOPENED); }
        "{"              { innermost(lexer)->open_polygons++; return module(lexer); }
        "}"              { return closing_brace(lexer); }
        ","              { return invalid(lexer, MISTAKE_RULE_COMMA); }
        "="              { return invalid(lexer, MISTAKE_RULE_ASSIGN); }
        printed          { return token(lexer, TOKEN_MODULE); }
        invisible        { return invalid(lexer, MISTAKE_INVISIBLE); }
        ["] | not_ascii  { return invalid(lexer, MISTAKE_NOT_MODULE); }
        [\x80-\xff]      { return invalid(lexer, MISTAKE_ENCODING); }
        *                { return module(lexer); }
        */
    }
}

static Token scan_names(Lexer *lexer) {
    const unsigned char *marker;
    for (;;) {
        lexer->start = lexer->cursor;
        /*!re2c
        blank+                { continue; }
        letter tail           { return declare(lexer); }
        ","                   { return token(lexer, TOKEN_FILLER); }
        [\x00\n;}#] | dots    { return scan_again(lexer, scan_modules); }
        "("                   { return token(lexer, TOKEN_LPAREN); }
        not_ascii             { return invalid(lexer, MISTAKE_MODULE_NAME); }
        [\x80-\xff]           { return invalid(lexer, MISTAKE_ENCODING); }
        *                     { return invalid(lexer, MISTAKE_MODULE_NAME); }
        */
    }
}

// A keyword is a whole word.
static Token keyword(Lexer *lexer, Token found) {
    bool goes_on = lexer->cursor[-1] != ':' && (isalnum(*lexer->cursor) || *lexer->cursor == '_');
    return goes_on ? scan_again(lexer, scan_modules) : found;
}

static Token scan_rule_start(Lexer *lexer) {
    const unsigned char *marker;
    for (;;) {
        lexer->start = lexer->cursor;
        /*!re2c
        blank+                             { continue; }
        "axiom" colon? | "\xcf\x89" colon  { return keyword(lexer, token(lexer, TOKEN_AXIOM)); }
        "#"? "ignore" colon?               { return keyword(lexer, token(lexer, TOKEN_IGNORE)); }
        "module" colon?                    { return keyword(lexer, token(lexer, TOKEN_DECLARE)); }
        "#define"                          { return keyword(lexer, invalid(lexer, MISTAKE_DEFINE)); }
        ("let" | "param") blank+ letter tail blank* "="  { return invalid(lexer, MISTAKE_RULE_LET); }
        (letter+ index | "p") colon        { return label(lexer); }
        "#"                                { return *lexer->cursor == '(' ? module(lexer) : comment(lexer); }
        *                                  { return scan_again(lexer, scan_modules); }
        */
    }
}

static Token scan_in_mode(Lexer *lexer) {
    lexer->last_end = lexer->cursor;
    switch (innermost(lexer)->mode) {
    case MODE_RULE_START: return scan_rule_start(lexer);
    case MODE_MODULES: return scan_modules(lexer);
    case MODE_NAMES: return scan_names(lexer);
    default: return innermost(lexer)->is_in_rule ? scan_formula(lexer) : scan(lexer);
    }
}

static void follow_rule(Bracket *rules, TokenKind kind) {
    if (kind == TOKEN_RULE_END) {
        rules->mode = MODE_RULE_START;
        rules->open_polygons = 0;
    } else if (kind == TOKEN_DECLARE) {
        rules->mode = MODE_NAMES;
    } else if (kind == TOKEN_COLON) {
        rules->mode = MODE_FORMULA;
    } else if (kind == TOKEN_ARROW || kind == TOKEN_DRAW_ARROW || rules->mode == MODE_RULE_START) {
        rules->mode = MODE_MODULES;
        rules->open_polygons *= kind == TOKEN_MODULE; // a `{` before the arrow is only matched
    }
}

static Bracket opened(const Lexer *lexer, TokenKind kind) {
    const Bracket *outer = innermost(lexer);
    Bracket bracket = {.mode = MODE_ITEMS, .first_name = lexer->names.count};
    if (kind != TOKEN_LBRACE) {
        bracket.mode = MODE_VALUES;
        bracket.is_in_rule = outer->is_in_rule;
        bracket.is_in_formula = outer->is_in_formula || outer->mode == MODE_FORMULA;
    } else if (lexer->previous == TOKEN_LSYSTEM) {
        bracket.mode = MODE_RULE_START;
        bracket.is_in_rule = true;
    }
    return bracket;
}

static void follow(Lexer *lexer, TokenKind kind) {
    lexer->starts_line = kind == TOKEN_NEWLINE;
    if (kind == TOKEN_NEWLINE || kind == TOKEN_COMMENT || kind == TOKEN_FILLER) return;
    bool is_among_rules = innermost(lexer)->mode >= MODE_RULE_START;
    if (is_among_rules) follow_rule(innermost(lexer), kind);
    if (token_has(kind, OPENS)) {
        Bracket bracket = opened(lexer, kind);
        array_push(&lexer->brackets, bracket);
    }
    if (token_has(kind, CLOSES) && lexer->brackets.count > 1 && (!is_among_rules || kind == TOKEN_RBRACE))
        lexer->names.count = array_pop(&lexer->brackets).first_name;
    lexer->previous = kind;
}

Tokens lex(const Source *source) {
    Lexer lexer = {.source = source, .cursor = (const unsigned char *)source->text, .previous = TOKEN_NEWLINE};
    Tokens tokens = {0};
    array_push(&lexer.brackets, (Bracket){.mode = MODE_ITEMS});
    do {
        array_push(&tokens, scan_in_mode(&lexer));
        follow(&lexer, array_last(&tokens).kind);
    } while (array_last(&tokens).kind != TOKEN_END);
    array_free(&lexer.brackets);
    array_free(&lexer.names);
    return tokens;
}
