// The parts of an `lsystem`.
#include "lang/ast_build.h"
#include "lang/base/utf8.h"

#include <ctype.h>
#include <string.h>

Ast *ast_lsystem(AstBuilder *builder, const Token *keyword, AstList rules, const Token *close) {
    Ast *node = ast_new_level(builder, AST_LSYSTEM, span_join(keyword->span, close->span), rules.depth);
    node->items = rules;
    return node;
}

Ast *ast_directive(AstBuilder *builder, AstKind kind, const Token *keyword, AstList items) {
    Ast *node = ast_new(builder, kind, span_join(keyword->span, items.last->span));
    node->items = items;
    node->depth = items.depth;
    for (const Ast *item = items.first; kind == AST_IGNORE && item; item = item->next)
        if (item->module.arguments.count) diag_error(builder->diags, item->span, "`ignore` takes no parameters");
    return node;
}

// The module that a printer's sign stands for. The lexer lets no others through.
static const char *typed_sign(uint32_t code) {
    switch (code) {
    case 0x2013:
    case 0x2212: return "-";
    case 0x2217: return "*";
    case 0x2227: return "^";
    case 0x223c: return "~";
    default: return "'";
    }
}

Ast *ast_module(AstBuilder *builder, const Token *name, AstList arguments, const Token *last) {
    Ast *node = ast_new(builder, AST_MODULE, span_join(name->span, last->span));
    uint32_t code = utf8_decode(token_text(builder->source, name)).code;
    node->module.name = code < 0x80 ? ast_name_of(builder, name) : (AstName){typed_sign(code), name->span};
    node->module.arguments = arguments;
    node->depth = arguments.depth;
    return node;
}

static bool is_star(const Ast *module) {
    return strcmp(module->module.name.text, "*") == 0 && !module->module.arguments.count;
}

static AstList without_lone_star(AstList word) { return word.count == 1 && is_star(word.first) ? (AstList){0} : word; }

static void check_pattern(Diags *diags, AstList pattern) {
    for (const Ast *module = pattern.first; module; module = module->next) {
        if (is_star(module)) {
            diag_error(diags, module->span, "`*` can only be a whole context, condition or successor");
            diag_hint(diags, "it stands for any context, as in `* < A > B -> C`");
        }
        for (const Ast *name = module->module.arguments.first; name; name = name->next) {
            if (name->kind == AST_NAME) continue;
            diag_error(diags, name->span, "expected a parameter's name");
            diag_hint(diags, "to match a value, use a condition: `A(x) : x == 0 -> B`");
        }
    }
}

static void report_long_predecessor(AstBuilder *builder, AstList word) {
    Diags *diags = builder->diags;
    diag_error(diags, span_join(word.first->span, word.last->span), "a rule rewrites one module, not %u", word.count);
    Text name = {0};
    bool is_name = isalpha((unsigned char)word.first->module.name.text[0]);
    for (const Ast *module = word.first; module; module = module->next) {
        text_add(&name, module->module.name.text);
        is_name &= isalnum((unsigned char)module->module.name.text[0]) &&
                   (!module->next || module->module.name.span.end == module->next->span.start);
    }
    if (is_name)
        diag_hint(diags, "if `%s` is one module, declare it first: `module %s`", name.chars, name.chars);
    else
        diag_hint(diags, "its neighbours are context, as in `A < B > C -> D`");
    text_free(&name);
}

Ast *ast_pattern(AstBuilder *builder, AstList left, AstList predecessor, AstList right) {
    Span span =
        span_join((left.count ? left : predecessor).first->span, (right.count ? right : predecessor).last->span);
    Ast *node = ast_new(builder, AST_RULE, span);
    AstRule *rule = node->rule = arena_alloc(builder->arena, 1, sizeof *rule);
    rule->left = without_lone_star(left);
    rule->predecessor = predecessor;
    rule->right = without_lone_star(right);
    return node;
}

static void include_part(Ast *rule, const Ast *last, uint32_t depth) {
    rule->span = span_join(rule->span, last->span);
    if (rule->depth < depth) rule->depth = depth;
}

// The pattern is checked only here, since a line with no arrow may not have been meant as a rule.
Ast *ast_rule(AstBuilder *builder, Ast *pattern, Ast *condition, const Token *arrow, AstList successor, Ast *weight) {
    AstRule *rule = pattern->rule;
    check_pattern(builder->diags, rule->left);
    if (rule->predecessor.count > 1)
        report_long_predecessor(builder, rule->predecessor);
    else
        check_pattern(builder->diags, rule->predecessor);
    check_pattern(builder->diags, rule->right);
    rule->condition = condition;
    rule->is_drawing = arrow->kind == TOKEN_DRAW_ARROW;
    rule->successor = without_lone_star(successor);
    rule->weight = weight;
    if (condition) include_part(pattern, condition, condition->depth);
    pattern->span = span_join(pattern->span, arrow->span);
    if (successor.count) include_part(pattern, successor.last, successor.depth);
    if (weight) include_part(pattern, weight, weight->depth);
    return pattern;
}
