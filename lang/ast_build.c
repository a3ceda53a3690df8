#include "lang/ast_build.h"

Ast *ast_new(AstBuilder *builder, AstKind kind, Span span) {
    Ast *node = arena_alloc(builder->arena, 1, sizeof *node);
    node->kind = kind;
    node->span = span;
    return node;
}

AstName ast_name_of(AstBuilder *builder, const Token *token) {
    if (!token) return (AstName){0};
    return (AstName){arena_string(builder->arena, token_text(builder->source, token), token_length(token)),
                     token->span};
}

static uint32_t deeper(uint32_t a, uint32_t b) { return a > b ? a : b; }

static uint32_t depth_of(const Ast *node) { return node ? node->depth : 0; }

AstList ast_append(AstList list, Ast *node) {
    if (list.last) list.last->next = node;
    return (AstList){list.first ? list.first : node, node, list.count + 1, deeper(list.depth, node->depth)};
}

Ast *ast_new_level(AstBuilder *builder, AstKind kind, Span span, uint32_t inner_depth) {
    Ast *node = ast_new(builder, kind, span);
    node->depth = inner_depth + 1;
    if (!builder->is_too_deep)
        builder->is_too_deep = !limit_check(builder->limits, LIMIT_NESTING, node->depth, builder->diags, span);
    return node;
}

static Ast *new_link(AstBuilder *builder, AstKind kind, Ast *left, Span last, uint32_t inner_depth) {
    Ast *node = ast_new_level(builder, kind, span_join(left->span, last), inner_depth);
    node->left = left;
    node->depth = deeper(node->depth, left->depth);
    return node;
}

static Ast *new_sequence(AstBuilder *builder, AstKind kind, Span span, AstList items) {
    Ast *node = ast_new(builder, kind, span);
    node->items = items;
    node->depth = items.depth;
    return node;
}

void ast_file(AstBuilder *builder, AstList items) {
    const Source *source = builder->source;
    builder->file = new_sequence(builder, AST_BODY, (Span){source->base, source->base + source->length}, items);
}

Ast *ast_sequence(AstBuilder *builder, AstKind kind, const Token *open, AstList items, const Token *close) {
    return new_sequence(builder, kind, span_join(open->span, close->span), items);
}

static bool may_have_decimal_comma(AstList items) {
    for (const Ast *item = items.first; item->next; item = item->next)
        if (item->next->kind == AST_NUMBER && item->span.end + 1 == item->next->span.start) return true;
    return false;
}

Ast *ast_parentheses(AstBuilder *builder, const Token *open, AstList items, const Token *close) {
    Span span = span_join(open->span, close->span);
    if (items.count == 1) {
        items.first->span = span;
        items.first->parenthesized = true;
        return items.first;
    }
    if (items.count == 0) {
        diag_error(builder->diags, span, "expected a value between `(` and `)`");
    } else if (items.count > 3) {
        diag_error(builder->diags, span, "a vector has 2 or 3 components, not %u", (unsigned)items.count);
        diag_hint(builder->diags, "%s",
                  may_have_decimal_comma(items)
                      ? "a decimal needs a point, as in `1.5`; a list is written `[1, 2, 3, 4]`"
                      : "a list is written `[1, 2, 3, 4]`, and a quaternion `quat(w, x, y, z)`");
    }
    return new_sequence(builder, AST_VECTOR, span, items);
}

Ast *ast_node(AstBuilder *builder, Ast *module, const Token *kind, Ast *body) {
    Span span = span_join(module ? module->span : kind->span, body->span);
    Ast *node = ast_new_level(builder, AST_NODE, span, deeper(depth_of(module), body->depth));
    node->node.module = module;
    node->node.kind = ast_name_of(builder, kind);
    node->node.body = body;
    return node;
}

Ast *ast_function(AstBuilder *builder, AstKind kind, const Token *keyword, const Token *name, AstList parameters,
                  Ast *body) {
    Ast *node =
        ast_new_level(builder, kind, span_join(keyword->span, body->span), deeper(parameters.depth, body->depth));
    node->function.name = ast_name_of(builder, name);
    node->function.parameters = parameters;
    node->function.body = body;
    return node;
}

Ast *ast_if(AstBuilder *builder, const Token *keyword, Ast *condition, Ast *then, Ast *otherwise) {
    uint32_t inner_depth = deeper(condition->depth, then->depth);
    if (otherwise) inner_depth = deeper(inner_depth, otherwise->depth - (otherwise->kind == AST_IF));
    Ast *node =
        ast_new_level(builder, AST_IF, span_join(keyword->span, (otherwise ? otherwise : then)->span), inner_depth);
    node->branch.condition = condition;
    node->branch.then = then;
    node->branch.otherwise = otherwise;
    return node;
}

Ast *ast_for(AstBuilder *builder, const Token *keyword, const Token *index, const Token *item, Ast *over, Ast *body) {
    Ast *node = ast_new_level(builder, AST_FOR, span_join(keyword->span, body->span), deeper(over->depth, body->depth));
    node->loop.index = ast_name_of(builder, index);
    node->loop.item = ast_name_of(builder, item);
    node->loop.over = over;
    node->loop.body = body;
    return node;
}

Ast *ast_keys(AstBuilder *builder, const Token *keyword, AstList options, Ast *body) {
    Ast *node =
        ast_new_level(builder, AST_KEYS, span_join(keyword->span, body->span), deeper(options.depth, body->depth));
    node->keys.options = options;
    node->keys.body = body;
    return node;
}

Ast *ast_unary(AstBuilder *builder, AstKind kind, const Token *sign, Ast *operand) {
    Ast *node = ast_new_level(builder, kind, span_join(sign->span, operand->span), operand->depth);
    node->operand = operand;
    return node;
}

static const AstOperator OPERATORS[] = {
    [TOKEN_OR] = AST_OP_OR,           [TOKEN_AND] = AST_OP_AND,
    [TOKEN_EQUAL] = AST_OP_EQUAL,     [TOKEN_NOT_EQUAL] = AST_OP_NOT_EQUAL,
    [TOKEN_LESS] = AST_OP_LESS,       [TOKEN_LESS_EQUAL] = AST_OP_LESS_EQUAL,
    [TOKEN_GREATER] = AST_OP_GREATER, [TOKEN_GREATER_EQUAL] = AST_OP_GREATER_EQUAL,
    [TOKEN_RANGE] = AST_OP_RANGE,     [TOKEN_PLUS] = AST_OP_ADD,
    [TOKEN_MINUS] = AST_OP_SUBTRACT,  [TOKEN_STAR] = AST_OP_MULTIPLY,
    [TOKEN_SLASH] = AST_OP_DIVIDE,    [TOKEN_PERCENT] = AST_OP_MODULO,
    [TOKEN_CARET] = AST_OP_POWER,
};

static bool is_comparison(AstOperator op) { return op >= AST_OP_EQUAL && op <= AST_OP_GREATER_EQUAL; }

static void refuse_chain(Diags *diags, const Ast *left, AstOperator op, Span op_span) {
    if (left->kind != AST_BINARY || left->parenthesized) return;
    if (is_comparison(op) && is_comparison(left->binary.op)) {
        diag_error(diags, op_span, "comparisons do not chain");
        diag_hint(diags, "join them with `and`, as in `a < b and b < c`");
    } else if (op == AST_OP_RANGE && left->binary.op == AST_OP_RANGE) {
        diag_error(diags, op_span, "ranges do not chain");
        diag_hint(diags, "`a..b` counts in ones; for another step, multiply: `for i in 0..5 { i * 2 }`");
    }
}

Ast *ast_binary(AstBuilder *builder, Ast *left, const Token *sign, Ast *right) {
    refuse_chain(builder->diags, left, OPERATORS[sign->kind], sign->span);
    Ast *node = new_link(builder, AST_BINARY, left, right->span, right->depth);
    node->binary.op = OPERATORS[sign->kind];
    node->binary.op_span = sign->span;
    node->binary.right = right;
    return node;
}

Ast *ast_call(AstBuilder *builder, Ast *left, AstList arguments, const Token *close) {
    Ast *node = new_link(builder, AST_CALL, left, close->span, arguments.depth);
    node->call.arguments = arguments;
    return node;
}

Ast *ast_pipe(AstBuilder *builder, Ast *left, Ast *right) {
    bool is_call = right->kind == AST_CALL;
    if (right->parenthesized || !(is_call || right->kind == AST_NAME || right->kind == AST_FIELD)) {
        diag_error(builder->diags, right->span, "only a call or a function's name can follow `|>`");
        diag_hint(builder->diags, "to go on with the result, put the pipe in parentheses: `(x |> f) + 1`");
    }
    Ast *node = new_link(builder, AST_PIPE, left, right->span, right->depth);
    node->call.callee = is_call ? right->left : right;
    if (is_call) node->call.arguments = right->call.arguments;
    return node;
}

Ast *ast_index(AstBuilder *builder, Ast *left, Ast *index, const Token *close) {
    Ast *node = new_link(builder, AST_INDEX, left, close->span, index->depth);
    node->operand = index;
    return node;
}

Ast *ast_field(AstBuilder *builder, Ast *left, const Token *name) {
    Ast *node = new_link(builder, AST_FIELD, left, name->span, 0);
    node->name = ast_name_of(builder, name);
    return node;
}

Ast *ast_binding(AstBuilder *builder, AstKind kind, const Token *name, Ast *value) {
    Ast *node = ast_new(builder, kind, value ? value->span : name->span);
    if (name) node->span.start = name->span.start;
    node->depth = depth_of(value);
    node->binding.name = ast_name_of(builder, name);
    node->binding.value = value;
    return node;
}

Ast *ast_definition(AstBuilder *builder, AstKind kind, const Token *keyword, const Token *name, Ast *value) {
    Ast *node = ast_binding(builder, kind, name, value);
    node->span.start = keyword->span.start;
    return node;
}

Ast *ast_import(AstBuilder *builder, const Token *keyword, const Token *path, const Token *alias) {
    Ast *node = ast_new(builder, AST_IMPORT, span_join(keyword->span, (alias ? alias : path)->span));
    node->import.path = (AstName){ast_string(builder, path)->string.chars, path->span};
    node->import.alias = ast_name_of(builder, alias);
    return node;
}

Ast *ast_property(AstBuilder *builder, Ast *key, Ast *value, Ast *easing) {
    Ast *node = ast_new(builder, AST_PROPERTY, span_join(key->span, (easing ? easing : value)->span));
    node->depth = deeper(deeper(key->depth, value->depth), depth_of(easing));
    node->property.key = key;
    node->property.value = value;
    node->property.easing = easing;
    return node;
}
