// Name resolution in unfinished code. The requests that are built on it are tested in tests/cli/.
#include "editors/lsp/resolve.h"
#include "lang/base/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

static const Source *import_nothing(void *context, const Source *importer, const char *name) {
    (void)context, (void)importer, (void)name;
    return NULL;
}

// `$` marks the cursor. The names come from the inside out, each followed by a space.
static void expect_visible(const char *marked, const char *expected) {
    char *text = mem_string(marked), *cursor = strchr(text, '$');
    memmove(cursor, cursor + 1, strlen(cursor));
    Sources sources = {0};
    const Source *source = sources_add(&sources, "a.anim", text, strlen(text), false);
    Resolver resolver = {.import = import_nothing};
    Symbols visible =
        resolver_visible(&resolver, resolver_read(&resolver, source), source->base + (uint32_t)(cursor - text));
    Text names = {0};
    for (size_t i = 0; i < visible.count; i++) text_format(&names, "%s ", visible.items[i]->name);
    assert_string_equal(text_chars(&names), expected);
    text_free(&names);
    array_free(&visible);
    resolver_free(&resolver);
    sources_free(&sources);
    free(text);
}

static void unfinished_code_keeps_its_scopes(void **state) {
    (void)state;
    expect_visible("let a = 1\nlet b = $\nlet c = 2", "a ");
    expect_visible("fn f(x) = x + $\nlet c = 2", "x f c ");
    expect_visible("fn f(x) {\n  let y = 1\n  sin(y, $", "y x f ");
    expect_visible("fn f(x) {\n  let y = 1\n  $\nfn g(z) = z", "y x f g ");
    expect_visible("fn f(x) {\n  let y = 1\nfn g(z) = $z", "z f g ");
    expect_visible("node Arm(n) {\n  for i in 0..n {\n    Box { size: ($\n  }\n}", "i n children Arm ");
    expect_visible("let s = lsystem {\n  axiom A(1)\n  A(t) : t > $\n}", "t s ");
    expect_visible("for i, p in [] {\n  let q = p.\n  let r = 1\n  $\n}", "r q p i ");
}

static void check_mentions(const char *text, size_t length) {
    Sources sources = {0};
    const Source *source = sources_add(&sources, "a.anim", text, length, false);
    Resolver resolver = {.import = import_nothing};
    const Script *script = resolver_read(&resolver, source);
    uint32_t end = source->base;
    for (size_t i = 0; i < script->mentions.count; i++) {
        Mention mention = script->mentions.items[i];
        assert_true(mention.span.start >= end && source_holds(source, mention.span.end));
        end = mention.span.end;
        if (!mention.symbol) continue;
        assert_string_equal(mention.symbol->name, mention.name);
        assert_memory_equal(source->text + (mention.span.start - source->base), mention.name, end - mention.span.start);
    }
    resolver_free(&resolver);
    sources_free(&sources);
}

static void any_cut_leaves_mentions_that_spell_their_symbols(void **state) {
    (void)state;
    static const char script[] = "import \"x\" as m\nfn f(a, b = a) = if a { [b][0] } else { a |> m.g(k: -b) }\n"
                                 "node Arm(n = 1) { for i, x in 0..n { m.Box { size: (i, x) } }; children }\n"
                                 "let s = lsystem {\n  module Leaf\n  axiom A(1)\n"
                                 "  B(u) < A(t) > C : t > u -> [Leaf(f(t))]{.} : 2\n}\n"
                                 "Arm { n: keys(over: s) { 0: 1 via fn(u) { u } } }\n";
    size_t length = sizeof script - 1;
    for (size_t start = 0; start < length; start++) {
        check_mentions(script, start);
        for (size_t cut = 1; cut < 30 && start + cut <= length; cut *= 3) {
            char text[sizeof script];
            memcpy(text, script, start);
            memcpy(text + start, script + start + cut, length - start - cut);
            check_mentions(text, length - cut);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unfinished_code_keeps_its_scopes),
        cmocka_unit_test(any_cut_leaves_mentions_that_spell_their_symbols),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
