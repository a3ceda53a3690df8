// The grammar, for lemon. It sees the tokens of layout.h, where line breaks have become SEPARATOR or gone.

%include {
#include "lang/grammar.h"

// lemon's template would keep a global for tracing, and is not written for these warnings.
#ifndef NDEBUG
#define NDEBUG
#endif
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define NO_ITEMS ((AstList){0})
}

%name lemon_grammar
%token_prefix TERMINAL_
%token_type { const Token * }
%default_type { Ast * }
%extra_context { AstBuilder *b }
%stack_size 0 // grows as needed: a long `else if` chain waits on it
%stack_overflow { diag_error(b->diags, (Span){0}, "out of memory while reading %s", b->source->path); }

%token END INVALID COMMENT NEWLINE SEMICOLON RULE_END FILLER.

// Loosest first. Comparisons and ranges do not chain; ast_binary refuses that, with a better message than a table can.
%left PIPE.
%left OR.
%left AND.
%right NOT.
%left EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL.
%left RANGE.
%left PLUS MINUS.
%left STAR SLASH PERCENT.
%right NEGATE.
%right CARET.
%left LPAREN LBRACKET DOT.
%left LBRACE. // so that `m.Kind {` is a node, even after `if`

file ::= items(L) END.         { ast_file(b, L); }
file ::= items(L) item(I) END. { ast_file(b, ast_append(L, I)); }

body(R) ::= LBRACE(O) items(L) RBRACE(C).         { R = ast_sequence(b, AST_BODY, O, L, C); }
body(R) ::= LBRACE(O) items(L) item(I) RBRACE(C). { R = ast_sequence(b, AST_BODY, O, ast_append(L, I), C); }

// Those that have had their separator. The last is apart so that `items` is still on the stack to recover at.
%type items { AstList }
items(R) ::= .                           { R = NO_ITEMS; }
items(R) ::= items(L) SEPARATOR.         { R = L; }
items(R) ::= items(L) item(I) SEPARATOR. { R = ast_append(L, I); }

item(R) ::= LET(K) NAME(N) ASSIGN expr(V).                { R = ast_definition(b, AST_LET, K, N, V); }
item(R) ::= PARAM(K) NAME(N) ASSIGN expr(V).              { R = ast_definition(b, AST_PARAM, K, N, V); }
item(R) ::= IMPORT(K) STRING(P).                          { R = ast_import(b, K, P, NULL); }
item(R) ::= IMPORT(K) STRING(P) AS NAME(N).               { R = ast_import(b, K, P, N); }
item(R) ::= FN(K) NAME(N) parameters(P) ASSIGN expr(V).   { R = ast_function(b, AST_FN_DEF, K, N, P, V); }
item(R) ::= FN(K) NAME(N) parameters(P) body(B).          { R = ast_function(b, AST_FN_DEF, K, N, P, B); }
item(R) ::= NODE(K) KIND(N) body(B).                      { R = ast_function(b, AST_NODE_DEF, K, N, NO_ITEMS, B); }
item(R) ::= NODE(K) KIND(N) parameters(P) body(B).        { R = ast_function(b, AST_NODE_DEF, K, N, P, B); }
item(R) ::= expr(K) COLON expr(V).                        { R = ast_property(b, K, V, NULL); }
item(R) ::= expr(K) COLON expr(V) VIA expr(E).            { R = ast_property(b, K, V, E); }
item(R) ::= KIND(K) COLON expr(V).                        { R = ast_property(b, ast_name(b, K), V, NULL); }
item(R) ::= expr(E).                                      { R = E; }
item(R) ::= error.                                        { R = ast_new(b, AST_NIL, (Span){0}); }

expr(R) ::= NIL(T).        { R = ast_new(b, AST_NIL, T->span); }
expr(R) ::= TRUE|FALSE(T). { R = ast_bool(b, T); }
expr(R) ::= NUMBER(T).     { R = ast_number(b, T); }
expr(R) ::= STRING(T).     { R = ast_string(b, T); }
expr(R) ::= COLOR(T).      { R = ast_color(b, T); }
expr(R) ::= NAME(T).       { R = ast_name(b, T); }
expr(R) ::= ATTRIBUTE(T).  { R = ast_attribute(b, T); }

expr(R) ::= LPAREN(O) exprs(L) RPAREN(C).                   { R = ast_parentheses(b, O, L, C); }
expr(R) ::= LBRACKET(O) exprs(L) RBRACKET(C).               { R = ast_sequence(b, AST_LIST, O, L, C); }
expr(R) ::= body(B).                                        { R = B; }
expr(R) ::= KIND(K) body(B).                                { R = ast_node(b, NULL, K, B); }
expr(R) ::= expr(M) DOT KIND(K) body(B).                    { R = ast_node(b, M, K, B); }
expr(R) ::= FN(K) parameters(P) body(B).                    { R = ast_function(b, AST_FUNCTION, K, NULL, P, B); }
expr(R) ::= branch(B).                                      { R = B; }
expr(R) ::= FOR(K) NAME(X) IN expr(L) body(B).              { R = ast_for(b, K, NULL, X, L, B); }
expr(R) ::= FOR(K) NAME(I) COMMA NAME(X) IN expr(L) body(B). { R = ast_for(b, K, I, X, L, B); }
expr(R) ::= KEYS(K) body(B).                                { R = ast_keys(b, K, NO_ITEMS, B); }
expr(R) ::= KEYS(K) LPAREN arguments(A) RPAREN body(B).     { R = ast_keys(b, K, A, B); }

branch(R) ::= IF(K) expr(C) body(T).                { R = ast_if(b, K, C, T, NULL); }
branch(R) ::= IF(K) expr(C) body(T) ELSE body(E).   { R = ast_if(b, K, C, T, E); }
branch(R) ::= IF(K) expr(C) body(T) ELSE branch(E). { R = ast_if(b, K, C, T, E); }

expr(R) ::= expr(L) LPAREN arguments(A) RPAREN(C). { R = ast_call(b, L, A, C); }
expr(R) ::= expr(L) LBRACKET expr(I) RBRACKET(C).  { R = ast_index(b, L, I, C); }
expr(R) ::= expr(L) LBRACKET expr(I) COMMA RBRACKET(C). { R = ast_index(b, L, I, C); }
expr(R) ::= expr(L) DOT NAME(N).                   { R = ast_field(b, L, N); }
expr(R) ::= expr(L) DOT KIND(N).                   { R = ast_field(b, L, N); }

%token_class comparison EQUAL|NOT_EQUAL|LESS|LESS_EQUAL|GREATER|GREATER_EQUAL.
expr(R) ::= expr(L) PIPE expr(E).                  { R = ast_pipe(b, L, E); }
expr(R) ::= expr(L) OR(S) expr(E).                 { R = ast_binary(b, L, S, E); }
expr(R) ::= expr(L) AND(S) expr(E).                { R = ast_binary(b, L, S, E); }
expr(R) ::= NOT(S) expr(E).                        { R = ast_unary(b, AST_NOT, S, E); }
expr(R) ::= expr(L) comparison(S) expr(E).         { R = ast_binary(b, L, S, E); }
expr(R) ::= expr(L) RANGE(S) expr(E).              { R = ast_binary(b, L, S, E); }
expr(R) ::= expr(L) PLUS|MINUS(S) expr(E).         { R = ast_binary(b, L, S, E); }
expr(R) ::= expr(L) STAR|SLASH|PERCENT(S) expr(E). { R = ast_binary(b, L, S, E); }
expr(R) ::= MINUS(S) expr(E). [NEGATE]             { R = ast_unary(b, AST_NEGATE, S, E); }
expr(R) ::= expr(L) CARET(S) expr(E).              { R = ast_binary(b, L, S, E); }

expr(R) ::= LSYSTEM(K) LBRACE rules(L) RBRACE(C).         { R = ast_lsystem(b, K, L, C); }
expr(R) ::= LSYSTEM(K) LBRACE rules(L) rule(I) RBRACE(C). { R = ast_lsystem(b, K, ast_append(L, I), C); }

%type rules { AstList }
rules(R) ::= .                           { R = NO_ITEMS; }
rules(R) ::= rules(L) SEPARATOR.         { R = L; }
rules(R) ::= rules(L) rule(I) SEPARATOR. { R = ast_append(L, I); }

%token_class arrow ARROW|DRAW_ARROW.
rule(R) ::= AXIOM(K) word(W).                                  { R = ast_directive(b, AST_AXIOM, K, W); }
rule(R) ::= IGNORE(K) word(W).                                 { R = ast_directive(b, AST_IGNORE, K, W); }
rule(R) ::= DECLARE(K) names(N).                               { R = ast_directive(b, AST_DECLARE, K, N); }
rule(R) ::= pattern(P) condition(C) arrow(A) successor(S) weight(W). { R = ast_rule(b, P, C, A, S, W); }
rule(R) ::= error.                                             { R = ast_new(b, AST_NIL, (Span){0}); }

pattern(R) ::= word(P).                              { R = ast_pattern(b, NO_ITEMS, P, NO_ITEMS); }
pattern(R) ::= word(L) LESS word(P).                 { R = ast_pattern(b, L, P, NO_ITEMS); }
pattern(R) ::= word(P) GREATER word(E).              { R = ast_pattern(b, NO_ITEMS, P, E); }
pattern(R) ::= word(L) LESS word(P) GREATER word(E). { R = ast_pattern(b, L, P, E); }

condition(R) ::= .              { R = NULL; }
condition(R) ::= COLON STAR.    { R = NULL; }
condition(R) ::= COLON expr(E). { R = E; }
weight(R) ::= .                 { R = NULL; }
weight(R) ::= COLON expr(E).    { R = E; }

%type successor { AstList }
%type word { AstList }
%type names { AstList }
successor(R) ::= .                                 { R = NO_ITEMS; }
successor(R) ::= word(W).                          { R = W; }
word(R) ::= module(M).                             { R = ast_append(NO_ITEMS, M); }
word(R) ::= word(W) module(M).                     { R = ast_append(W, M); }
module(R) ::= MODULE(M).                           { R = ast_module(b, M, NO_ITEMS, M); }
module(R) ::= MODULE(M) LPAREN exprs(A) RPAREN(C). { R = ast_module(b, M, A, C); }
names(R) ::= NAME(N).                              { R = ast_append(NO_ITEMS, ast_name(b, N)); }
names(R) ::= names(L) NAME(N).                     { R = ast_append(L, ast_name(b, N)); }

// In each list, the `_so_far` are those that have had their comma.
%type exprs { AstList }
%type exprs_so_far { AstList }
exprs(R) ::= exprs_so_far(L).                      { R = L; }
exprs(R) ::= exprs_so_far(L) expr(E).              { R = ast_append(L, E); }
exprs_so_far(R) ::= .                              { R = NO_ITEMS; }
exprs_so_far(R) ::= exprs_so_far(L) expr(E) COMMA. { R = ast_append(L, E); }

%type arguments { AstList }
%type arguments_so_far { AstList }
arguments(R) ::= arguments_so_far(L).                          { R = L; }
arguments(R) ::= arguments_so_far(L) argument(A).              { R = ast_append(L, A); }
arguments_so_far(R) ::= .                                      { R = NO_ITEMS; }
arguments_so_far(R) ::= arguments_so_far(L) argument(A) COMMA. { R = ast_append(L, A); }
argument(R) ::= expr(V).                                       { R = ast_binding(b, AST_ARGUMENT, NULL, V); }
argument(R) ::= NAME(N) COLON expr(V).                         { R = ast_binding(b, AST_ARGUMENT, N, V); }

%type parameters { AstList }
%type parameters_so_far { AstList }
parameters(R) ::= LPAREN parameters_so_far(L) RPAREN.              { R = L; }
parameters(R) ::= LPAREN parameters_so_far(L) parameter(P) RPAREN. { R = ast_append(L, P); }
parameters_so_far(R) ::= .                                         { R = NO_ITEMS; }
parameters_so_far(R) ::= parameters_so_far(L) parameter(P) COMMA.  { R = ast_append(L, P); }
parameter(R) ::= NAME(N).                                          { R = ast_binding(b, AST_PARAMETER, N, NULL); }
parameter(R) ::= NAME(N) ASSIGN expr(V).                           { R = ast_binding(b, AST_PARAMETER, N, V); }

%code {
Grammar *grammar_create(AstBuilder *builder) {
    Grammar *grammar = mem_zeroed(1, sizeof *grammar);
    lemon_grammarInit(grammar, builder);
    return grammar;
}

bool grammar_accept(Grammar *grammar, const Token *token) {
    static const YYCODETYPE terminals[] = {
#undef TOKEN // the template's own
#define TOKEN(id, spelling, traits) TERMINAL_##id,
#include "lang/tokens.def"
#undef TOKEN
    };
    // lemon sets this count at an error, to stay quiet for a few tokens. The caller skips the whole item instead.
    grammar->yyerrcnt = -1;
    lemon_grammar(grammar, token->mistake ? TERMINAL_INVALID : terminals[token->kind], token);
    bool accepted = grammar->yyerrcnt < 0;
    if (token->kind == TOKEN_END) lemon_grammar(grammar, 0, token);
    return accepted;
}

void grammar_destroy(Grammar *grammar) {
    if (grammar) lemon_grammarFinalize(grammar);
    free(grammar);
}
}
