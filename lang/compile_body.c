// Bodies, and the `if` and `for` that splice their items into them.
#include "lang/compiler.h"

static bool has_property(const Ast *body);

static bool splices_property(const Ast *item) {
    if (item->kind == AST_PROPERTY) return true;
    if (item->parenthesized) return false;
    if (item->kind == AST_FOR) return has_property(item->loop.body);
    if (item->kind != AST_IF) return false;
    for (; item && item->kind == AST_IF; item = item->branch.otherwise)
        if (has_property(item->branch.then)) return true;
    return item && has_property(item);
}

static bool has_property(const Ast *body) {
    for (const Ast *item = body->items.first; item; item = item->next)
        if (splices_property(item)) return true;
    return false;
}

static bool is_declaration(const Ast *item) {
    return item->kind == AST_LET || item->kind == AST_PARAM || item->kind == AST_IMPORT || item->kind == AST_FN_DEF ||
           item->kind == AST_NODE_DEF;
}

// Hands the value in a register to the sink.
static void deliver(Compiler *compiler, Register value, Span span, Sink sink) {
    switch (sink.destination) {
    case DESTINATION_VALUE:
        if (sink.returns) EMIT(compiler, span, RETURN, .a = value);
        emit_move(compiler, span, sink.target, value);
        break;
    case DESTINATION_LIST:
        if (sink.keeps_nil)
            EMIT(compiler, span, APPEND, .a = sink.target, .b = value);
        else
            EMIT(compiler, span, APPEND_SOME, .a = sink.target, .b = value);
        break;
    case DESTINATION_NODE: EMIT(compiler, span, CHILD, .a = value); break;
    default: EMIT(compiler, span, EXPECT_NIL, .a = value, .b = sink.destination); break;
    }
}

// For a side or a block that has no value.
static void deliver_nothing(Compiler *compiler, Span span, Sink sink) {
    if (sink.destination != DESTINATION_VALUE) return;
    EMIT(compiler, span, LOAD_NIL, .a = sink.target);
    deliver(compiler, sink.target, span, sink);
}

static void compile_body(Compiler *compiler, const Ast *body, Sink sink) {
    Scope scope = scope_open(compiler);
    compile_items(compiler, body, sink);
    scope_close(compiler, scope);
}

static void compile_if(Compiler *compiler, const Ast *branch, Sink sink) {
    ARRAY(size_t) open = {0}; // the ELSE of each `if` in the chain
    Span span = branch->span;
    for (; branch && branch->kind == AST_IF; branch = branch->branch.otherwise) {
        const Ast *condition = branch->branch.condition;
        size_t test = compile_condition(compiler, condition);
        compile_body(compiler, branch->branch.then, sink);
        array_push(&open, EMIT(compiler, condition->span, ELSE, .a = sink.target, .b = sink.destination));
        emit_landing(compiler, test);
    }
    if (branch)
        compile_body(compiler, branch, sink);
    else
        deliver_nothing(compiler, span, sink);
    while (open.count) {
        EMIT(compiler, span, END_IF, .a = 0);
        emit_landing(compiler, array_pop(&open));
    }
    array_free(&open);
}

static size_t compile_loop_start(Compiler *compiler, const Ast *over, Register loop) {
    Register first_free = compiler->unit->next_register;
    size_t position;
    if (over->kind == AST_BINARY && over->binary.op == AST_OP_RANGE) {
        Register from = compile_operand(compiler, over->left), to = compile_operand(compiler, over->binary.right);
        position = EMIT(compiler, over->span, FOR_RANGE, .a = loop, .b = from, .c = to);
    } else {
        Register list = compile_operand(compiler, over);
        position = EMIT(compiler, over->span, FOR_LIST, .a = loop, .b = list);
    }
    compiler->unit->next_register = first_free;
    return position;
}

static void compile_for(Compiler *compiler, const Ast *loop, Sink sink) {
    Scope scope = scope_open(compiler);
    Register registers = registers_take(compiler, LOOP_REGISTER_COUNT);
    size_t start = compile_loop_start(compiler, loop->loop.over, registers);
    if (loop->loop.index.text) scope_declare(compiler, loop->loop.index, registers + LOOP_INDEX);
    scope_declare(compiler, loop->loop.item, registers + LOOP_ITEM);

    const Ast *body = loop->loop.body;
    if (sink.destination == DESTINATION_LIST && has_property(body))
        deliver(compiler, compile_operand(compiler, body), body->span, sink);
    else
        compile_body(compiler, body, sink);

    emit_landing(compiler, start);
    int32_t length = compiler->unit->routine->code.items[start].jump;
    EMIT(compiler, loop->loop.over->span, NEXT, .a = registers, .jump = -length - 1);
    scope_close(compiler, scope);
}

static void compile_key(Compiler *compiler, const Ast *key) {
    const Ast *parts[] = {key->property.key, key->property.value, key->property.easing};
    Register first = registers_take(compiler, COUNT_OF(parts));
    for (Register i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i])
            compile_expression(compiler, parts[i], first + i);
        else
            EMIT(compiler, key->span, LOAD_NIL, .a = first + i);
    }
    EMIT(compiler, key->span, KEY, .c = first);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        emit_part(compiler, (Written){.span = parts[i] ? parts[i]->span : key->span});
}

static Register compile_word(Compiler *compiler, AstName word) {
    Register home = registers_take(compiler, 1);
    EMIT(compiler, word.span, LOAD_CONSTANT, .a = home, .b = constant_string(compiler, word.text));
    return home;
}

static void compile_named_value(Compiler *compiler, Register name, Span name_span, const Ast *value, Sink sink) {
    Register home = compile_operand(compiler, value);
    if (sink.destination == DESTINATION_RECORD) {
        EMIT(compiler, name_span, SET_FIELD, .a = sink.target, .b = name, .c = home);
    } else {
        EMIT(compiler, name_span, PROPERTY, .b = name, .c = home);
        emit_part(compiler, (Written){.name_span = name_span, .span = value->span});
    }
}

static void compile_property(Compiler *compiler, const Ast *property, Sink sink) {
    const Ast *key = property->property.key;
    if (property->property.easing)
        compile_error(compiler, property->property.easing->span, "`via` belongs only in `keys`");
    bool is_word = key->kind == AST_NAME && !key->parenthesized;
    Register name = is_word ? compile_word(compiler, key->name) : compile_operand(compiler, key);
    compile_named_value(compiler, name, key->span, property->property.value, sink);
}

static void compile_item(Compiler *compiler, const Ast *item, Sink sink) {
    if (is_declaration(item)) {
        compile_declaration(compiler, item);
        deliver_nothing(compiler, item->span, sink);
        return;
    }
    Register first_free = compiler->unit->next_register;
    if (item->kind == AST_PROPERTY && sink.destination == DESTINATION_KEYS)
        compile_key(compiler, item);
    else if (item->kind == AST_PROPERTY)
        compile_property(compiler, item, sink);
    else if (sink.destination == DESTINATION_VALUE)
        compile_into(compiler, item, sink);
    else if (item->kind == AST_IF && !item->parenthesized)
        compile_if(compiler, item, sink);
    else if (item->kind == AST_FOR && !item->parenthesized)
        compile_for(compiler, item, sink);
    else if (item->kind != AST_NODE || !sink.skips_nodes)
        deliver(compiler, compile_operand(compiler, item), item->span, sink);
    compiler->unit->next_register = first_free;
}

void compile_items(Compiler *compiler, const Ast *body, Sink sink) {
    bool is_value = sink.destination == DESTINATION_VALUE;
    if (is_value && (!body->items.first || has_property(body))) {
        EMIT(compiler, body->span, NEW_RECORD, .a = sink.target, .b = body->items.count);
        compile_items(compiler, body, (Sink){.destination = DESTINATION_RECORD, .target = sink.target});
        deliver(compiler, sink.target, body->span, sink);
        return;
    }
    Sink earlier = is_value ? (Sink){.destination = DESTINATION_NOWHERE} : sink;
    earlier.keeps_nil = false;
    for (const Ast *item = body->items.first; item; item = item->next)
        compile_item(compiler, item, item->next ? earlier : sink);
}

void compile_into(Compiler *compiler, const Ast *expression, Sink sink) {
    switch (expression->kind) {
    case AST_BODY: compile_body(compiler, expression, sink); return;
    case AST_IF: compile_if(compiler, expression, sink); return;
    case AST_NAME: deliver(compiler, compile_operand(compiler, expression), expression->span, sink); return;
    case AST_FOR:
        EMIT(compiler, expression->span, NEW_LIST, .a = sink.target);
        compile_for(compiler, expression,
                    (Sink){.destination = DESTINATION_LIST, .target = sink.target, .keeps_nil = true});
        break;
    default: compile_expression(compiler, expression, sink.target); break;
    }
    deliver(compiler, sink.target, expression->span, sink);
}

void compile_node_body(Compiler *compiler, const Ast *body, Span span) {
    EMIT(compiler, span, BEGIN_BODY, .a = 0);
    compile_body(compiler, body, (Sink){.destination = DESTINATION_NODE});
}

void compile_keys(Compiler *compiler, const Ast *keys, Register target) {
    Sink sink = {.destination = DESTINATION_KEYS};
    Register first_free = compiler->unit->next_register;
    EMIT(compiler, keys->span, BEGIN_BODY, .a = 0);
    for (const Ast *option = keys->keys.options.first; option; option = option->next) {
        AstName name = option->binding.name;
        if (name.text)
            compile_named_value(compiler, compile_word(compiler, name), name.span, option->binding.value, sink);
        else
            compile_error(compiler, option->span, "an option of `keys` needs its name, as in `curve: \"smooth\"`");
        compiler->unit->next_register = first_free;
    }
    compile_body(compiler, keys->keys.body, sink);
    EMIT(compiler, keys->span, MAKE_KEYS, .a = target);
}
