// Opens and closes scopes where lang/compile*.c do, and records each name that it passes.
#include "editors/lsp/resolve_walk.h"

#include <string.h>

enum { MOST_ALIASES = 64 }; // `let g = f` is followed this far

typedef struct {
    Symbol *symbol, *shadowed;
} Binding;

// A name that may be a parameter of `owner`, which may be defined further down.
typedef struct {
    size_t mention;
    const Symbol *owner;
    bool is_field;
} Member;

typedef struct {
    size_t first_binding;
    uint32_t end;
} Scope;

// What `name:` means in a body and in the `if` and `for` that splice into it.
typedef struct {
    enum { BODY_PLAIN, BODY_KEYS, BODY_NODE } sort;
    const Symbol *kind;
} Body;

// What is known of an expression's value.
typedef struct {
    const Symbol *symbol; // that it names
    const Symbol *kind;   // of the node that it makes
} Known;

typedef struct {
    Resolver *resolver;
    Script *script;
    Names locals;
    ARRAY(Binding) bindings;
    ARRAY(Member) members;
    ARRAY(const Ast *) links;
    Scope scope;
    const Symbol *parent;
    unsigned routine_depth;
} Walker;

static Known walk(Walker *walker, const Ast *node);
static void walk_item(Walker *walker, const Ast *item, Body body);

static bool is_written(AstName name) { return name.text && name.span.end > name.span.start; }

static void mention(Walker *walker, AstName name, const Symbol *symbol, bool is_member) {
    if (!is_written(name)) return;
    bool defines = symbol && symbol->script == walker->script && symbol->sort != SYMBOL_FILE &&
                   symbol->span.start == name.span.start;
    array_push(&walker->script->mentions, (Mention){name.span, name.text, symbol, defines, is_member});
}

static void mention_member(Walker *walker, AstName name, const Symbol *owner, bool is_field) {
    if (!is_written(name)) return;
    if (owner) array_push(&walker->members, (Member){walker->script->mentions.count, owner, is_field});
    mention(walker, name, NULL, true);
}

static const Symbol *use(Walker *walker, AstName name) {
    const Symbol *symbol = names_find(&walker->locals, name.text);
    if (!symbol)
        symbol = resolver_global(walker->resolver, walker->script, name.text, name.span.start, walker->routine_depth);
    mention(walker, name, symbol, false);
    return symbol;
}

static const Symbol *use_field(Walker *walker, Known left, AstName name) {
    if (!left.symbol || left.symbol->sort != SYMBOL_ALIAS) {
        mention_member(walker, name, left.kind ? left.kind : left.symbol, !left.kind);
        return NULL;
    }
    const Script *module = left.symbol->module;
    const Symbol *symbol = script_export(module, name.text);
    // A Lua file can build its table in ways that its text does not show.
    if (!symbol && module && !module->tree) symbol = &module->file;
    mention(walker, name, symbol, true);
    return symbol;
}

static Scope scope_open(Walker *walker, uint32_t end) {
    Scope outer = walker->scope;
    walker->scope = (Scope){walker->bindings.count, end};
    return outer;
}

static void scope_close(Walker *walker, Scope outer) {
    while (walker->bindings.count > walker->scope.first_binding) {
        Binding binding = array_pop(&walker->bindings);
        names_set(&walker->locals, binding.symbol->name, binding.shadowed);
    }
    walker->scope = outer;
}

static Symbol *define(Walker *walker, SymbolSort sort, AstName name, const Ast *node) {
    Symbol *symbol = script_add_symbol(walker->resolver, walker->script, sort, name, node);
    symbol->parent = walker->parent;
    if (sort != SYMBOL_CHILDREN) mention(walker, name, symbol, false);
    return symbol;
}

// Makes a local visible from an offset to the end of the current scope.
static void bind(Walker *walker, Symbol *symbol, uint32_t from) {
    if (!symbol->name[0]) return;
    Symbol *shadowed = names_find(&walker->locals, symbol->name);
    size_t first = walker->scope.first_binding;
    if (shadowed && first < walker->bindings.count && shadowed->index >= walker->bindings.items[first].symbol->index)
        walker->script->repeat_count++;
    symbol->scope = (Span){from, walker->scope.end};
    array_push(&walker->bindings, (Binding){symbol, shadowed});
    names_set(&walker->locals, symbol->name, symbol);
}

static void walk_body(Walker *walker, const Ast *node, Body body) {
    Scope outer = scope_open(walker, node->span.end);
    for (const Ast *item = node->items.first; item; item = item->next) walk_item(walker, item, body);
    scope_close(walker, outer);
}

static void walk_if(Walker *walker, const Ast *branch, Body body) {
    for (; branch && branch->kind == AST_IF; branch = branch->branch.otherwise) {
        walk(walker, branch->branch.condition);
        walk_body(walker, branch->branch.then, body);
    }
    if (branch) walk_body(walker, branch, body);
}

static void walk_for(Walker *walker, const Ast *loop, Body body) {
    walk(walker, loop->loop.over);
    Scope outer = scope_open(walker, loop->span.end);
    uint32_t from = loop->loop.body->span.start;
    if (loop->loop.index.text) bind(walker, define(walker, SYMBOL_VARIABLE, loop->loop.index, loop), from);
    bind(walker, define(walker, SYMBOL_VARIABLE, loop->loop.item, loop), from);
    walk_body(walker, loop->loop.body, body);
    scope_close(walker, outer);
}

static void walk_routine(Walker *walker, const Ast *routine) {
    array_push(&walker->script->routines, routine->span);
    walker->routine_depth++;
    Scope outer = scope_open(walker, routine->span.end);
    if (routine->kind == AST_NODE_DEF) {
        AstName children = {"children", routine->function.name.span};
        bind(walker, define(walker, SYMBOL_CHILDREN, children, routine), children.span.end);
    }
    Scope around_parameters = scope_open(walker, routine->span.end);
    for (const Ast *parameter = routine->function.parameters.first; parameter; parameter = parameter->next) {
        walk(walker, parameter->binding.value);
        Symbol *symbol = define(walker, SYMBOL_PARAMETER, parameter->binding.name, parameter);
        map_insert(&walker->resolver->symbols, (uintptr_t)parameter)->pointer = symbol;
        bind(walker, symbol, parameter->span.end);
    }
    if (routine->kind == AST_NODE_DEF)
        walk_body(walker, routine->function.body, (Body){BODY_NODE, NULL});
    else
        walk(walker, routine->function.body);
    scope_close(walker, around_parameters);
    scope_close(walker, outer);
    walker->routine_depth--;
}

// NULL if the item defines nothing.
static Symbol *define_item(Walker *walker, const Ast *item) {
    switch (item->kind) {
    case AST_LET: return define(walker, SYMBOL_LET, item->binding.name, item);
    case AST_PARAM: return define(walker, SYMBOL_PARAM, item->binding.name, item);
    case AST_FN_DEF: return define(walker, SYMBOL_FUNCTION, item->function.name, item);
    case AST_NODE_DEF: return define(walker, SYMBOL_KIND, item->function.name, item);
    default: return NULL;
    }
}

static bool is_routine(const Ast *item) { return item->kind == AST_FN_DEF || item->kind == AST_NODE_DEF; }

static void walk_definition(Walker *walker, Symbol *symbol) {
    const Ast *item = symbol->node;
    walker->parent = symbol;
    if (is_routine(item)) {
        symbol->routine = item;
        walk_routine(walker, item);
    } else {
        Known value = walk(walker, item->binding.value);
        symbol->same_as = value.symbol;
        symbol->instance_of = value.kind;
        if (item->binding.value->kind == AST_FUNCTION) symbol->routine = item->binding.value;
    }
    walker->parent = symbol->parent;
}

static void walk_property(Walker *walker, const Ast *property, Body body) {
    const Ast *key = property->property.key;
    if (body.sort == BODY_KEYS || key->kind != AST_NAME || key->parenthesized)
        walk(walker, key);
    else if (body.sort == BODY_NODE)
        mention_member(walker, key->name, body.kind, false);
    walk(walker, property->property.value);
    walk(walker, property->property.easing);
}

static void walk_item(Walker *walker, const Ast *item, Body body) {
    Symbol *symbol = define_item(walker, item);
    if (symbol) {
        if (is_routine(item)) bind(walker, symbol, symbol->span.end);
        walk_definition(walker, symbol);
        if (!is_routine(item)) bind(walker, symbol, item->span.end + 1);
    } else if (item->kind == AST_PROPERTY) {
        walk_property(walker, item, body);
    } else if (item->kind == AST_IF && !item->parenthesized) {
        walk_if(walker, item, body);
    } else if (item->kind == AST_FOR && !item->parenthesized) {
        walk_for(walker, item, body);
    } else {
        walk(walker, item);
    }
}

static void walk_arguments(Walker *walker, AstList arguments, const Symbol *callee) {
    for (const Ast *argument = arguments.first; argument; argument = argument->next) {
        mention_member(walker, argument->binding.name, callee, false);
        walk(walker, argument->binding.value);
    }
}

// A pattern's arguments name the rule's parameters; any others are formulas.
static void walk_word(Walker *walker, AstList word, const Names *modules, bool is_pattern) {
    for (const Ast *module = word.first; module; module = module->next) {
        const Symbol *symbol = names_find(modules, module->module.name.text);
        if (symbol && symbol->span.start != module->span.start) mention(walker, module->module.name, symbol, false);
        for (const Ast *argument = module->module.arguments.first; argument; argument = argument->next) {
            if (is_pattern && argument->kind == AST_NAME)
                bind(walker, define(walker, SYMBOL_VARIABLE, argument->name, argument), argument->span.end);
            else
                walk(walker, argument);
        }
    }
}

static void define_module(Walker *walker, Names *modules, AstName name, const Ast *node) {
    Symbol *symbol = names_find(modules, name.text);
    if (!symbol)
        names_set(modules, name.text, define(walker, SYMBOL_MODULE, name, node));
    else if (node->kind == AST_NAME)
        mention(walker, name, symbol, false);
}

static void walk_lsystem(Walker *walker, const Ast *lsystem) {
    Names modules = {0};
    for (const Ast *item = lsystem->items.first; item; item = item->next) {
        for (const Ast *name = item->kind == AST_DECLARE ? item->items.first : NULL; name; name = name->next)
            define_module(walker, &modules, name->name, name);
        const Ast *head = item->kind == AST_RULE ? item->rule->predecessor.first : NULL;
        if (head) define_module(walker, &modules, head->module.name, item);
    }
    array_push(&walker->script->routines, lsystem->span);
    walker->routine_depth++;
    for (const Ast *item = lsystem->items.first; item; item = item->next) {
        if (item->kind == AST_AXIOM || item->kind == AST_IGNORE) walk_word(walker, item->items, &modules, false);
        if (item->kind != AST_RULE) continue;
        Scope outer = scope_open(walker, item->span.end);
        walk_word(walker, item->rule->left, &modules, true);
        walk_word(walker, item->rule->predecessor, &modules, true);
        walk_word(walker, item->rule->right, &modules, true);
        walk(walker, item->rule->condition);
        walk_word(walker, item->rule->successor, &modules, false);
        walk(walker, item->rule->weight);
        scope_close(walker, outer);
    }
    walker->routine_depth--;
    names_free(&modules);
}

static Known walk_node(Walker *walker, const Ast *node) {
    const Symbol *kind = node->node.module ? use_field(walker, walk(walker, node->node.module), node->node.kind)
                                           : use(walker, node->node.kind);
    walk_body(walker, node->node.body, (Body){BODY_NODE, kind});
    return (Known){.kind = kind};
}

static Known walk_primary(Walker *walker, const Ast *node) {
    switch (node->kind) {
    case AST_NAME: return (Known){.symbol = use(walker, node->name)};
    case AST_NODE: return walk_node(walker, node);
    case AST_VECTOR:
    case AST_LIST:
        for (const Ast *item = node->items.first; item; item = item->next) walk(walker, item);
        break;
    case AST_BODY: walk_body(walker, node, (Body){0}); break;
    case AST_FUNCTION: walk_routine(walker, node); break;
    case AST_IF: walk_if(walker, node, (Body){0}); break;
    case AST_FOR: walk_for(walker, node, (Body){0}); break;
    case AST_KEYS:
        walk_arguments(walker, node->keys.options, NULL);
        walk_body(walker, node->keys.body, (Body){BODY_KEYS, NULL});
        break;
    case AST_LSYSTEM: walk_lsystem(walker, node); break;
    case AST_NEGATE:
    case AST_NOT: walk(walker, node->operand); break;
    default: break;
    }
    return (Known){0};
}

static Known walk_link(Walker *walker, const Ast *link, Known left) {
    switch (link->kind) {
    case AST_FIELD: return (Known){.symbol = use_field(walker, left, link->name)};
    case AST_BINARY: walk(walker, link->binary.right); break;
    case AST_CALL: walk_arguments(walker, link->call.arguments, left.symbol); break;
    case AST_PIPE: walk_arguments(walker, link->call.arguments, walk(walker, link->call.callee).symbol); break;
    default: walk(walker, link->operand); break;
    }
    return (Known){0};
}

// Accepts NULL.
static Known walk(Walker *walker, const Ast *node) {
    if (!node) return (Known){0};
    size_t first_link = walker->links.count;
    for (; ast_is_link(node); node = node->left) array_push(&walker->links, node);
    Known value = walk_primary(walker, node);
    while (walker->links.count > first_link) value = walk_link(walker, array_pop(&walker->links), value);
    return value;
}

// Gives the alias, or NULL.
static Symbol *link_import(Walker *walker, const Ast *item) {
    Script *module = resolver_import(walker->resolver, walker->script->source, item->import.path.text);
    mention(walker, item->import.path, module ? &module->file : NULL, true);
    if (!item->import.alias.text) {
        if (module && module->tree) array_push(&walker->script->opened, module);
        return NULL;
    }
    Symbol *alias = define(walker, SYMBOL_ALIAS, item->import.alias, item);
    alias->module = module;
    return alias;
}

static void define_top_level(Walker *walker) {
    Script *script = walker->script;
    for (const Ast *item = script->tree->items.first; item; item = item->next) {
        Symbol *symbol = item->kind == AST_IMPORT ? link_import(walker, item) : define_item(walker, item);
        if (!symbol) continue;
        bool is_hoisted = item->kind == AST_IMPORT || is_routine(item);
        symbol->is_top_level = true;
        symbol->scope = (Span){is_hoisted ? script->tree->span.start : item->span.end + 1, script->tree->span.end};
        if (names_find(&script->top_level, symbol->name))
            script->repeat_count++;
        else if (symbol->name[0])
            names_set(&script->top_level, symbol->name, symbol);
    }
}

static const Symbol *original(const Symbol *symbol) {
    for (int i = 0; i < MOST_ALIASES && symbol->same_as; i++) symbol = symbol->same_as;
    return symbol;
}

static void resolve_member(Walker *walker, Member member) {
    Mention *mentioned = &walker->script->mentions.items[member.mention];
    const Symbol *owner = original(member.owner);
    if (member.is_field) owner = owner->instance_of;
    if (!owner || !owner->routine) return;
    for (const Ast *parameter = owner->routine->function.parameters.first; parameter; parameter = parameter->next) {
        if (strcmp(parameter->binding.name.text, mentioned->name) != 0) continue;
        const MapEntry *entry = map_find(&walker->resolver->symbols, (uintptr_t)parameter);
        if (entry) mentioned->symbol = entry->pointer;
        return;
    }
}

static int compare_mentions(const void *a, const void *b) {
    uint32_t first = ((const Mention *)a)->span.start, second = ((const Mention *)b)->span.start;
    return (first > second) - (first < second);
}

void resolve_tree(Resolver *resolver, Script *script) {
    Walker walker = {.resolver = resolver, .script = script};
    define_top_level(&walker);
    size_t next = 0, top_level_count = script->symbols.count;
    for (const Ast *item = script->tree->items.first; item; item = item->next) {
        Symbol *symbol =
            next < top_level_count && script->symbols.items[next]->node == item ? script->symbols.items[next++] : NULL;
        if (!symbol)
            walk_item(&walker, item, (Body){0});
        else if (symbol->sort != SYMBOL_ALIAS)
            walk_definition(&walker, symbol);
    }
    for (size_t i = 0; i < script->symbols.count; i++)
        script->symbols.items[i]->routine = original(script->symbols.items[i])->routine;
    for (size_t i = 0; i < walker.members.count; i++) resolve_member(&walker, walker.members.items[i]);
    if (script->mentions.count)
        qsort(script->mentions.items, script->mentions.count, sizeof(Mention), compare_mentions);
    names_free(&walker.locals);
    array_free(&walker.bindings);
    array_free(&walker.members);
    array_free(&walker.links);
}
