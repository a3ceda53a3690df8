// Making, reading and freeing L-systems and words.
#include "runtime/vm/words.h"

#include <assert.h>

static_assert((int)RULESET_FIRST_NAME == (int)FIRST_NAMED_SYMBOL, "rules and words number their symbols alike");

static void destroy_lsystem(Vm *vm, Opaque *self) {
    Lsystem *system = (Lsystem *)self;
    rewriter_destroy(system->rewriter);
    arithmetic_free(&system->arithmetic);
    free(system->parameters_read);
    value_release(vm, system->rand);
    value_release(vm, system->closures);
}

static const OpaqueClass lsystem_class = {.name = "lsystem", .destroy = destroy_lsystem};

bool value_is_lsystem(Value value) { return value.type == TYPE_OPAQUE && value.opaque->class == &lsystem_class; }

// Refuses a context that could never match.
static bool check_context(Vm *vm, const Ruleset *ruleset, RuleModules context, bool is_left) {
    for (uint32_t i = 0; i < context.count; i++) {
        const RuleModule *module = &context.items[i];
        if (is_left && (module->symbol == '[' || module->symbol == ']')) {
            vm_error_at(vm, module->span, "a left context cannot name a branch");
            return diag_hint(vm->host.diags, "it is the path towards the root: `A < B` matches in `A[B]` and `A[C]B`");
        }
        if (ruleset->symbols[module->symbol].is_ignored)
            diag_warning(vm->host.diags, module->span, "this context never matches, because `%s` is ignored",
                         ruleset->symbols[module->symbol].name);
    }
    return true;
}

bool lsystem_create(Vm *vm, const Ruleset *ruleset, Value closures, Value *out) {
    if (ruleset->rule_count > REWRITE_MOST_RULES)
        return vm_error_at(vm, ruleset->span, "an L-system can have at most %d rules", REWRITE_MOST_RULES);
    for (uint32_t i = 0; i < ruleset->rule_count; i++) {
        const RulesetRule *rule = &ruleset->rules[i];
        if (!check_context(vm, ruleset, rule->left, true) || !check_context(vm, ruleset, rule->right, false))
            return false;
    }
    Lsystem *system = opaque_create(vm, TYPE_OPAQUE, &lsystem_class, sizeof *system);
    system->ruleset = ruleset;
    system->closures = value_retain(closures);
    *out = value_of(&system->opaque.object);
    return true;
}

void things_free(Vm *vm, Things *things) {
    for (size_t i = 0; i < things->count; i++) value_release(vm, things->items[i]);
    array_free(things);
}

size_t word_bytes(size_t module_count, size_t parameter_count, size_t thing_count) {
    return module_count * sizeof(WordModule) + parameter_count * sizeof(WordParameter) + thing_count * sizeof(Value);
}

static void destroy_word(Vm *vm, Opaque *opaque) {
    WordValue *self = (WordValue *)opaque;
    vm->bytes -= word_bytes(self->word.module_count, self->word.parameter_count, self->things.count);
    word_free(&self->word);
    things_free(vm, &self->things);
    value_release(vm, value_of(&self->system->opaque.object));
}

static const OpaqueClass word_class = {.name = "word", .destroy = destroy_word};

bool value_is_word(Value value) { return value.type == TYPE_OPAQUE && value.opaque->class == &word_class; }

Value word_create(Vm *vm, Lsystem *system, double seed, size_t steps, Word word, Things things) {
    WordValue *self = opaque_create(vm, TYPE_OPAQUE, &word_class, sizeof *self);
    value_retain(value_of(&system->opaque.object));
    *self = (WordValue){self->opaque, system, seed, steps, word, things};
    vm->bytes += word_bytes(word.module_count, word.parameter_count, things.count);
    return value_of(&self->opaque.object);
}

static const WordValue *as_word(Value word) { return (const WordValue *)word.opaque; }

const Word *word_modules(Value word) { return &as_word(word)->word; }

Value word_thing(Value word, WordParameter parameter) { return parameter_value(&as_word(word)->things, parameter); }

Span word_symbol_span(Value word, uint16_t symbol) {
    const Ruleset *ruleset = as_word(word)->system->ruleset;
    return ruleset->symbols[symbol].span.start ? ruleset->symbols[symbol].span : ruleset->span;
}

void word_print(Vm *vm, Value value, size_t most, Text *out) {
    const Word *word = word_modules(value);
    const RuleSymbol *symbols = as_word(value)->system->ruleset->symbols;
    size_t i = 0;
    for (size_t parameter = 0; i < word->module_count && out->length <= most; i++) {
        WordModule module = word->modules[i];
        text_add(out, symbols[module.symbol].name);
        for (int k = 0; k < module.parameter_count; k++) {
            text_add(out, k ? "," : "(");
            value_print(vm, word_thing(value, word->parameters[parameter++]), most, out);
        }
        if (module.parameter_count) text_add(out, ")");
    }
    if (i < word->module_count) text_add(out, "...");
}
