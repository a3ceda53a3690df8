// The shape of the tree, the line-break rules, the limits, and that no text can break the parser.
#include "lang/base/hash.h"
#include "lang/lexer.h"
#include "lang/parse.h"

#include <setjmp.h>

#include <cmocka.h>

typedef struct {
    Sources sources;
    Arena arena;
    Diags diags;
    const Ast *file;
} Parsed;

static Parsed parse_bytes(const char *bytes, size_t length) {
    Parsed parsed = {0};
    Limits limits = limits_default();
    const Source *source = sources_add(&parsed.sources, "a.anim", bytes, length, false);
    parsed.file = parse(&parsed.arena, source, &limits, &parsed.diags);
    return parsed;
}

static Parsed parse_text(const char *text) { return parse_bytes(text, strlen(text)); }

static void parsed_free(Parsed *parsed) {
    sources_free(&parsed->sources);
    arena_release(&parsed->arena);
    diags_free(&parsed->diags);
}

static void add_span(Text *text, const Parsed *parsed, Span span) {
    const Source *source = parsed->sources.files.items[0];
    text_add_bytes(text, source->text + span.start - source->base, span.end - span.start);
}

// Writes an expression back with brackets around each operator, to show how it was grouped.
static void add_grouped(Text *text, const Parsed *parsed, const Ast *node) {
    if (node->kind == AST_BINARY || node->kind == AST_PIPE) {
        text_add(text, "<");
        add_grouped(text, parsed, node->left);
        if (node->kind == AST_PIPE)
            text_add(text, "|>");
        else
            add_span(text, parsed, node->binary.op_span);
        add_grouped(text, parsed, node->kind == AST_PIPE ? node->call.callee : node->binary.right);
        text_add(text, ">");
    } else if (node->kind == AST_NEGATE || node->kind == AST_NOT) {
        text_add(text, node->kind == AST_NOT ? "<!" : "<-");
        add_grouped(text, parsed, node->operand);
        text_add(text, ">");
    } else {
        add_span(text, parsed, node->span);
    }
}

static void expect_grouping(const char *script, const char *expected) {
    Parsed parsed = parse_text(script);
    Text text = {0};
    assert_non_null(parsed.file);
    add_grouped(&text, &parsed, parsed.file->items.first);
    assert_string_equal(text_chars(&text), expected);
    text_free(&text);
    parsed_free(&parsed);
}

static void expect_items(const char *script, uint32_t count) {
    Parsed parsed = parse_text(script);
    if (!parsed.file || parsed.file->items.count != count) fail_msg("not %u items: %.200s", count, script);
    parsed_free(&parsed);
}

static void expect_one_error(const char *script, const char *words) {
    Parsed parsed = parse_text(script);
    if (parsed.file || parsed.diags.error_count != 1 || !strstr(parsed.diags.list.items[0].message, words))
        fail_msg("not one error about %s: %.200s", words, script);
    parsed_free(&parsed);
}

static void operators_group_by_precedence(void **state) {
    (void)state;
    expect_grouping("1 or 2 and not 3 == 4..5 + 6 * -7 ^ 8 |> f(9)", "<<1or<2and<!<3==<4..<5+<6*<-<7^8>>>>>>>>>|>f>");
    expect_grouping("a - b - c / d % e", "<<a-b>-<<c/d>%e>>");
    expect_grouping("a ^ b ^ -c * d", "<<a^<b^<-c>>>*d>");
    expect_grouping("-a.b[0](1) ^ m.Kind {}.c", "<-<a.b[0](1)^m.Kind {}.c>>");
    expect_grouping("(a < b) == c", "<<a<b>==c>");
}

static void line_breaks_join_or_separate(void **state) {
    (void)state;
    static const char *const joined[] = {"a +\nb",
                                         "a %\nb",
                                         "a ..\nb",
                                         "not\na",
                                         "let a =\n1",
                                         "a:\n1",
                                         "1: 2 via\nf",
                                         "1: 2\nvia f",
                                         "for i in\nx {}",
                                         "a\n|> f",
                                         "a\nand b",
                                         "a\nor b",
                                         "a\n+b",
                                         "a\n*b",
                                         "a\n/b",
                                         "a\n- b",
                                         "a\n-\nb",
                                         "a # note\n\n# more\n+ b",
                                         "Box\n{}",
                                         "m.Box\n{}",
                                         "if a\n{}\nelse\nif b\n{}\nelse\n{}",
                                         "for i, x in y\n{}",
                                         "fn f()\n{}",
                                         "node Arm\n{}",
                                         "node Arm(a)\n{}",
                                         "keys\n{}",
                                         "keys(a: 1)\n{}",
                                         "if a == Box {}\n{}",
                                         "if a == {}\n{}",
                                         "if if a {b}\n{}",
                                         "f(a\n%\nb\n.c)",
                                         "[1\n- 2]",
                                         "f(fn(x) {\na\n(b)\n-c\n})"};
    static const char *const separated[] = {"a\n-b",
                                            "a\n(b)",
                                            "a\n[b]",
                                            "a\n{}",
                                            "a, b",
                                            ";a;\n;b;",
                                            "Box {}\n{}",
                                            "if a {}\n{}",
                                            "if a {} else {}\n{}",
                                            "if a {} else if b {}\n{}",
                                            "fn f() = a\n{}",
                                            "node Arm {}\n{}",
                                            "keys {}\n{}",
                                            "f(fn() {})\n{}",
                                            "a\nnot b"};
    for (size_t i = 0; i < COUNT_OF(joined); i++) expect_items(joined[i], 1);
    for (size_t i = 0; i < COUNT_OF(separated); i++) expect_items(separated[i], 2);
    expect_one_error("a\n== b", "expected a value");
    expect_one_error("[a\n[b]]", "missing comma");
    expect_one_error("f(a\n-b)", "missing comma");
    expect_one_error("f(a; b)", "expected `,` or `)`");
}

static void words_and_hashes_are_told_apart(void **state) {
    (void)state;
    static const struct {
        const char *text;
        TokenKind kind;
    } cases[] = {
        {"Sphere", TOKEN_KIND},       {"_Part2", TOKEN_KIND},   {"R", TOKEN_NAME},        {"MAX", TOKEN_NAME},
        {"__Ab", TOKEN_NAME},         {"lets", TOKEN_NAME},     {"#abc", TOKEN_COLOR},    {"#A1B2C3.r", TOKEN_COLOR},
        {"#abcd", TOKEN_COMMENT},     {"#abc_", TOKEN_COMMENT}, {"# abc", TOKEN_COMMENT}, {"#caf\xe9", TOKEN_COMMENT},
        {"\xc2\xa0.5", TOKEN_NUMBER}, {"1..2", TOKEN_NUMBER},   {"1.x", TOKEN_INVALID},   {"1.2.3", TOKEN_INVALID},
        {"2sec", TOKEN_INVALID},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Sources sources = {0};
        Tokens tokens = lex(sources_add(&sources, "a.anim", cases[i].text, strlen(cases[i].text), false));
        if (tokens.items[0].kind != cases[i].kind) fail_msg("misread: %s", cases[i].text);
        array_free(&tokens);
        sources_free(&sources);
    }
}

static void keys_of_properties_keep_their_form(void **state) {
    (void)state;
    Parsed parsed = parse_text("Top: #1a2, (top): \"a\\tb\"");
    const Ast *bare = parsed.file->items.first, *computed = bare->next;
    assert_string_equal(bare->property.key->name.text, "Top");
    assert_false(bare->property.key->parenthesized);
    assert_memory_equal(bare->property.value->color, "\x11\xaa\x22", 3);
    assert_true(computed->property.key->parenthesized);
    assert_string_equal(computed->property.value->string.chars, "a\tb");
    assert_int_equal(computed->property.value->string.length, 3);
    parsed_free(&parsed);
}

static void other_files_are_named(void **state) {
    (void)state;
    expect_one_error("%YAML 1.1\n--- !u!74 &7400000\n", "Unity");
    expect_one_error("// exported\nanimVersion 1.1;\ntimeUnit film;\n", "Maya");
    expect_one_error("print(\"caf\xe9\")", "UTF-8");
    Parsed parsed = parse_bytes("\x89PNG\r\n\x1a\n\0\0", 10);
    assert_non_null(strstr(parsed.diags.list.items[0].message, "binary"));
    parsed_free(&parsed);
}

// `open` some times, `middle`, then `close` as often.
static char *repeated(const char *open, const char *middle, const char *close, int times) {
    Text text = {0};
    for (int i = 0; i < times; i++) text_add(&text, open);
    text_add(&text, middle);
    for (int i = 0; i < times; i++) text_add(&text, close);
    return text_take(&text);
}

static void chains_are_not_nesting(void **state) {
    (void)state;
    char *scripts[] = {repeated("", "a", " + a * 2", 20000), repeated("", "a", "(1).b[2]", 20000),
                       repeated("", "a", " |> f(1)", 20000), repeated("if a { 1 } else ", "{ 2 }", "", 20000),
                       repeated("Group { a: ", "1", " }", 1000)};
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        expect_items(scripts[i], 1);
        free(scripts[i]);
    }
}

static void nesting_is_limited(void **state) {
    (void)state;
    static const char *const pairs[][2] = {{"(", ")"},           {"[", ""},
                                           {"Group {", "}"},     {"-", ""},
                                           {"not ", ""},         {"2^", ""},
                                           {"if ", " {}"},       {"", ".Box {}"},
                                           {"for i in ", " {}"}, {"lsystem { axiom A(", ") }"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        char *script = repeated(pairs[i][0], "a", pairs[i][1], 20000);
        expect_one_error(script, "`nesting` limit");
        free(script);
    }
}

static void a_flood_of_errors_is_cut_short(void **state) {
    (void)state;
    char *script = repeated("1 2\n", "", "", 1000);
    Parsed parsed = parse_text(script);
    assert_int_equal(parsed.diags.error_count, 20);
    parsed_free(&parsed);
    free(script);
}

static const char SAMPLE[] =
    "import \"a\\n\" as m # note\nparam p = #f80\nfn f(x, y = 1s) = if x < y { -x } else { [x] }\n"
    "node Arm(n) {\n  for i, x in 0..n { m.Box { size: (i, .5) |> f(y: @uv.x) } }\n}\n"
    "let k = keys(over: 1e3) { 0: nil, 1: fn(u) { not u[0] } via g }\n"
    "lsystem {\n  module Ab, C\n  #ignore: +\n  ω : Ab(1) ...\n  {.}\n  p1 : * < C(x) > [F] : x = 1 & !y → F(x) : 2; C "
    "=> * }\n";

static size_t draw(uint64_t *seed, size_t count) { return (size_t)((*seed = hash_mix(*seed, 1)) % count); }

// Cuts out a few bytes and puts in a piece of the sample, one arbitrary byte or nothing.
static void mutate(Text *script, uint64_t *seed) {
    size_t start = draw(seed, script->length + 1), end = start + draw(seed, 4);
    Text result = {0};
    text_add_bytes(&result, text_chars(script), start);
    char byte = (char)draw(seed, 256);
    if (draw(seed, 4) == 0)
        text_add_bytes(&result, &byte, 1);
    else
        text_add_bytes(&result, SAMPLE + draw(seed, sizeof SAMPLE - 5), draw(seed, 6));
    if (end < script->length && draw(seed, 20)) text_add_bytes(&result, script->chars + end, script->length - end);
    text_free(script);
    *script = result;
}

static void damaged_text_gives_a_tree_or_located_errors(void **state) {
    (void)state;
    expect_items(SAMPLE, 6);
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        Text script = {0}, shown = {0};
        text_add(&script, SAMPLE);
        for (int i = 0; i <= round % 8; i++) mutate(&script, &seed);
        Parsed parsed = parse_bytes(text_chars(&script), script.length);
        if (!parsed.file == !parsed.diags.error_count) fail_msg("both or neither: %s", text_chars(&script));
        for (size_t i = 0; i < parsed.diags.list.count; i++)
            assert_non_null(sources_locate(&parsed.sources, parsed.diags.list.items[i].span.start).source);
        diags_format(&parsed.diags, &parsed.sources, false, &shown);
        assert_null(strchr(text_chars(&shown), '\x1b'));
        text_free(&shown);
        text_free(&script);
        parsed_free(&parsed);
    }
}

static void tokens_of_rules_leave_out_only_spaces(void **state) {
    (void)state;
    Parsed parsed = parse_text(SAMPLE);
    const Source *source = parsed.sources.files.items[0];
    Tokens tokens = lex(source);
    const char *rest = source->text;
    for (size_t i = 0; i < tokens.count; i++) {
        assert_ptr_equal(rest + strspn(rest, " "), token_text(source, &tokens.items[i]));
        rest = token_text(source, &tokens.items[i]) + token_length(&tokens.items[i]);
    }
    assert_string_equal(rest, "");
    array_free(&tokens);
    parsed_free(&parsed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_group_by_precedence),
        cmocka_unit_test(line_breaks_join_or_separate),
        cmocka_unit_test(words_and_hashes_are_told_apart),
        cmocka_unit_test(keys_of_properties_keep_their_form),
        cmocka_unit_test(tokens_of_rules_leave_out_only_spaces),
        cmocka_unit_test(other_files_are_named),
        cmocka_unit_test(chains_are_not_nesting),
        cmocka_unit_test(nesting_is_limited),
        cmocka_unit_test(a_flood_of_errors_is_cut_short),
        cmocka_unit_test(damaged_text_gives_a_tree_or_located_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
