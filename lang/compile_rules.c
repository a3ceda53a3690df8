// An `lsystem`: its Ruleset, and the code that gathers the closures of its formulas.
#include "lang/compiler.h"
#include "lang/ruleset_warnings.h"

#include <string.h>

typedef struct {
    Compiler *compiler;
    Register closures; // a list, with one for each formula
    ARRAY(RuleSymbol) symbols;
    Names declared; // of the symbol of each longer name
    ARRAY(RulesetRule) rules;
    ARRAY(RuleFormula) formulas;
    ARRAY(AstName) parameters; // of the current rule
} Builder;

static void add_characters(Builder *builder) {
    for (int code = 0; code < RULESET_FIRST_NAME; code++) {
        char name[] = {(char)code, '\0'};
        bool is_module = code > ' ' && code <= '~';
        array_push(&builder->symbols, (RuleSymbol){.name = is_module ? compile_keep(builder->compiler, name) : NULL});
    }
}

// False if there is no room for it.
static bool declare(Builder *builder, AstName name) {
    Compiler *compiler = builder->compiler;
    if (!name.text[1] || names_find(&builder->declared, name.text)) return true;
    if (builder->symbols.count == RULESET_MOST_SYMBOLS) {
        compile_error(compiler, name.span, "an L-system can declare at most %d modules",
                      RULESET_MOST_SYMBOLS - RULESET_FIRST_NAME);
        return false;
    }
    uint16_t *symbol = arena_alloc(&compiler->scratch, 1, sizeof *symbol);
    *symbol = (uint16_t)builder->symbols.count;
    names_set(&builder->declared, name.text, symbol);
    array_push(&builder->symbols, (RuleSymbol){.name = compile_keep(compiler, name.text)});
    return true;
}

static uint16_t symbol_of(const Builder *builder, const Ast *module) {
    const char *name = module->module.name.text;
    const uint16_t *declared = name[1] ? names_find(&builder->declared, name) : NULL;
    return declared ? *declared : (uint16_t)name[0];
}

static uint32_t add_formula(Builder *builder, const Ast *expression) {
    if (!expression) return NO_FORMULA;
    Compiler *compiler = builder->compiler;
    Register closure = registers_take(compiler, 1);
    RuleFormula formula =
        compile_formula(compiler, expression, builder->parameters.items, (uint32_t)builder->parameters.count, closure);
    EMIT(compiler, expression->span, APPEND, .a = builder->closures, .b = closure);
    compiler->unit->next_register = closure;
    array_push(&builder->formulas, formula);
    return (uint32_t)builder->formulas.count - 1;
}

static void add_parameter(Builder *builder, AstName name) {
    Compiler *compiler = builder->compiler;
    for (size_t i = 0; i < builder->parameters.count; i++) {
        if (strcmp(builder->parameters.items[i].text, name.text) != 0) continue;
        if (compile_error(compiler, name.span, "this rule already has a parameter `%s`", name.text))
            diag_hint(compiler->diags, "to match equal values, use a condition: `A(x) < B(y) : x == y -> C`");
        return;
    }
    if (builder->parameters.count < RULESET_MOST_PARAMETERS)
        array_push(&builder->parameters, name);
    else
        compile_error(compiler, name.span, "a rule can have at most %d parameters", RULESET_MOST_PARAMETERS);
}

// A pattern's arguments name the rule's parameters; those of an axiom or a successor are formulas.
static RuleModules add_modules(Builder *builder, AstList word, bool is_pattern) {
    Compiler *compiler = builder->compiler;
    RuleModule *modules = arena_alloc(&compiler->program->arena, word.count, sizeof *modules), *next = modules;
    for (const Ast *module = word.first; module; module = module->next, next++) {
        AstList arguments = module->module.arguments;
        size_t first = is_pattern ? builder->parameters.count : builder->formulas.count;
        *next = (RuleModule){symbol_of(builder, module), (uint16_t)arguments.count, (uint32_t)first, module->span};
        if (arguments.count > RULESET_MOST_PARAMETERS) {
            compile_error(compiler, module->span, "a module can have at most %d parameters", RULESET_MOST_PARAMETERS);
            continue;
        }
        for (const Ast *argument = arguments.first; argument; argument = argument->next) {
            if (is_pattern)
                add_parameter(builder, argument->name);
            else
                add_formula(builder, argument);
        }
        RuleSymbol *symbol = &builder->symbols.items[next->symbol];
        if (!is_pattern && !symbol->span.end) symbol->span = module->span;
    }
    return (RuleModules){modules, word.count};
}

static void add_rule(Builder *builder, const Ast *item) {
    const AstRule *written = item->rule;
    RulesetRule rule = {.is_drawing = written->is_drawing, .span = item->span};
    rule.left = add_modules(builder, written->left, true);
    rule.predecessor = add_modules(builder, written->predecessor, true).items[0];
    rule.right = add_modules(builder, written->right, true);
    rule.parameter_count = (uint32_t)builder->parameters.count;
    rule.condition = add_formula(builder, written->condition);
    rule.successor = add_modules(builder, written->successor, false);
    rule.weight = add_formula(builder, written->weight);
    builder->parameters.count = 0;
    array_push(&builder->rules, rule);
}

static void add_items(Builder *builder, const Ast *lsystem, Ruleset *ruleset) {
    Compiler *compiler = builder->compiler;
    const Ast *axiom = NULL;
    for (const Ast *item = lsystem->items.first; item; item = item->next) {
        if (item->kind == AST_RULE) {
            add_rule(builder, item);
        } else if (item->kind == AST_DECLARE) {
            for (const Ast *name = item->items.first; name; name = name->next)
                if (!declare(builder, name->name)) return;
        } else if (item->kind == AST_IGNORE) {
            for (const Ast *module = item->items.first; module; module = module->next)
                builder->symbols.items[symbol_of(builder, module)].is_ignored = true;
        } else if (!axiom) {
            axiom = item;
            ruleset->axiom = add_modules(builder, item->items, false);
        } else if (compile_error(compiler, item->span, "this L-system already has an axiom")) {
            diag_note(compiler->diags, axiom->span, "it is here");
        }
    }
    if (!axiom && compile_error(compiler, ruleset->span, "this L-system has no axiom"))
        diag_hint(compiler->diags, "give the word that it starts from, as in `axiom F`");
}

void compile_lsystem(Compiler *compiler, const Ast *lsystem, Register target) {
    Program *program = compiler->program;
    Arena *arena = &program->arena;
    size_t earlier_errors = compiler->error_count;
    Ruleset *ruleset = arena_alloc(arena, 1, sizeof *ruleset);
    ruleset->span = (Span){lsystem->span.start, lsystem->span.start + (uint32_t)strlen("lsystem")};
    Builder builder = {.compiler = compiler, .closures = registers_take(compiler, 1)};
    EMIT(compiler, ruleset->span, NEW_LIST, .a = builder.closures);
    add_characters(&builder);
    add_items(&builder, lsystem, ruleset);

    ruleset->symbols = arena_copy(arena, builder.symbols.items, builder.symbols.count, sizeof(RuleSymbol));
    ruleset->symbol_count = (uint32_t)builder.symbols.count;
    ruleset->rules = arena_copy(arena, builder.rules.items, builder.rules.count, sizeof(RulesetRule));
    ruleset->rule_count = (uint32_t)builder.rules.count;
    ruleset->formulas = arena_copy(arena, builder.formulas.items, builder.formulas.count, sizeof(RuleFormula));
    ruleset->formula_count = (uint32_t)builder.formulas.count;
    EMIT(compiler, ruleset->span, LSYSTEM, .a = target, .b = (uint32_t)program->rulesets.count, .c = builder.closures);
    array_push(&program->rulesets, ruleset);
    if (compiler->error_count == earlier_errors) ruleset_warn(ruleset, compiler->diags);

    array_free(&builder.symbols);
    names_free(&builder.declared);
    array_free(&builder.rules);
    array_free(&builder.formulas);
    array_free(&builder.parameters);
}
