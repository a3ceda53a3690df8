// The scanner, for re2c. It reads bytes, and relies on the NUL after a source's text.
#include "lang/lexer.h"

#include <string.h>

// What the innermost open bracket holds.
typedef enum { MODE_ITEMS, MODE_VALUES } Mode;

typedef struct {
    const Source *source;
    const unsigned char *start, *cursor; // of the token being read
    ARRAY(Mode) modes;
    TokenKind previous; // comments and line breaks aside
    bool starts_line;
} Lexer;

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
    if (array_last(&lexer->modes) == MODE_VALUES) return !token_has(lexer->previous, ENDS_VALUE);
    // As in `if hot { #f800 }`, where a comment would swallow the brace.
    const char *rest = (const char *)lexer->cursor;
    return lexer->previous == TOKEN_LBRACE && !lexer->starts_line && rest[strspn(rest, " \t")] == '}';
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

static void follow(Lexer *lexer, TokenKind kind) {
    lexer->starts_line = kind == TOKEN_NEWLINE;
    if (kind == TOKEN_NEWLINE || kind == TOKEN_COMMENT) return;
    lexer->previous = kind;
    if (token_has(kind, OPENS)) array_push(&lexer->modes, kind == TOKEN_LBRACE ? MODE_ITEMS : MODE_VALUES);
    if (token_has(kind, CLOSES) && lexer->modes.count > 1) lexer->modes.count--;
}

Tokens lex(const Source *source) {
    Lexer lexer = {.source = source, .cursor = (const unsigned char *)source->text, .previous = TOKEN_NEWLINE};
    Tokens tokens = {0};
    array_push(&lexer.modes, MODE_ITEMS);
    do {
        array_push(&tokens, scan(&lexer));
        follow(&lexer, array_last(&tokens).kind);
    } while (array_last(&tokens).kind != TOKEN_END);
    array_free(&lexer.modes);
    return tokens;
}
