#include "runtime/lsystem/rewrite.h"

#include "runtime/lsystem/neighbours.h"

enum { NO_RULE = REWRITE_MOST_RULES, MODULES_BETWEEN_POLLS = 1 << 13 };

// A successor, laid out as a word's modules are.
typedef struct {
    WordModule *modules;
    uint32_t *arguments; // formulas
    uint32_t module_count, argument_count;
} Successor;

// The growing rules, or the drawing ones.
typedef struct {
    uint16_t *firsts; // by symbol: the rule to try first
    ContextNeeds needs;
} RuleTable;

struct Rewriter {
    const Ruleset *ruleset;
    const Arithmetic *arithmetic;
    RuleTable tables[2]; // by is_drawing
    uint16_t *nexts;     // by rule: the one to try after it
    Successor axiom, *successors;
};

// A rule that may be drawn, and the sum of the weights up to and including its own.
typedef struct {
    uint16_t rule;
    double total;
} Contender;

// One rewriting of one word.
typedef struct {
    const Rewriter *rewriter;
    const RewriteHost *host;
    const Word *word;
    const uint16_t *firsts;
    uint64_t key;
    Neighbours neighbours;
    uint16_t *choices; // a rule for each module whose symbol has any
    ARRAY(Contender) contenders;

    // Of the module at hand.
    uint32_t place;
    WordParameter *cells;
    uint32_t bound_count;
    uint64_t things; // among the bound parameters, by parameter_bit
} Rewriting;

static bool has_context(const RulesetRule *rule) { return rule->left.count || rule->right.count; }

static Successor successor_create(RuleModules written) {
    Successor successor = {.modules = mem_alloc(written.count, sizeof(WordModule)), .module_count = written.count};
    ARRAY(uint32_t) arguments = {0};
    for (uint32_t i = 0; i < written.count; i++) {
        const RuleModule *module = &written.items[i];
        successor.modules[i] = (WordModule){module->symbol, module->count};
        for (uint32_t k = 0; k < module->count; k++) array_push(&arguments, module->first + k);
    }
    successor.arguments = arguments.items;
    successor.argument_count = (uint32_t)arguments.count;
    return successor;
}

static void successor_free(Successor *successor) {
    free(successor->modules);
    free(successor->arguments);
}

// Puts the rules with context, or those without, ahead of the ones that are already listed.
static void list_rules(Rewriter *rewriter, bool with_context) {
    for (uint32_t i = rewriter->ruleset->rule_count; i-- > 0;) {
        const RulesetRule *rule = &rewriter->ruleset->rules[i];
        if (has_context(rule) != with_context) continue;
        RuleTable *table = &rewriter->tables[rule->is_drawing];
        rewriter->nexts[i] = table->firsts[rule->predecessor.symbol];
        table->firsts[rule->predecessor.symbol] = (uint16_t)i;
        table->needs.left |= rule->left.count > 0;
        table->needs.right |= rule->right.count > 0;
        table->needs.parameters |= rule->parameter_count > rule->predecessor.count;
    }
}

Rewriter *rewriter_create(const Ruleset *ruleset, const Arithmetic *arithmetic) {
    Rewriter *rewriter = mem_zeroed(1, sizeof *rewriter);
    rewriter->ruleset = ruleset;
    rewriter->arithmetic = arithmetic;
    rewriter->axiom = successor_create(ruleset->axiom);
    rewriter->successors = mem_alloc(ruleset->rule_count, sizeof(Successor));
    for (uint32_t i = 0; i < ruleset->rule_count; i++)
        rewriter->successors[i] = successor_create(ruleset->rules[i].successor);
    rewriter->nexts = mem_alloc(ruleset->rule_count, sizeof(uint16_t));
    for (size_t i = 0; i < COUNT_OF(rewriter->tables); i++) {
        uint16_t *firsts = rewriter->tables[i].firsts = mem_alloc(ruleset->symbol_count, sizeof *firsts);
        for (uint32_t symbol = 0; symbol < ruleset->symbol_count; symbol++) firsts[symbol] = NO_RULE;
    }
    list_rules(rewriter, false);
    list_rules(rewriter, true);
    return rewriter;
}

void rewriter_destroy(Rewriter *rewriter) {
    if (!rewriter) return;
    successor_free(&rewriter->axiom);
    for (uint32_t i = 0; i < rewriter->ruleset->rule_count; i++) successor_free(&rewriter->successors[i]);
    for (size_t i = 0; i < COUNT_OF(rewriter->tables); i++) free(rewriter->tables[i].firsts);
    free(rewriter->successors);
    free(rewriter->nexts);
    free(rewriter);
}

static uint64_t module_key(const Rewriting *r) { return hash_mix(r->key, r->place); }

static bool ask_host(const Rewriting *r, uint32_t formula, FormulaRole role, WordParameter *result) {
    FormulaCall call = {formula, role, r->cells, r->bound_count, module_key(r)};
    return r->host->evaluate(r->host->context, &call, result);
}

static inline void run_terms(const Rewriting *r, uint32_t formula, const Term *term, uint32_t count) {
    WordParameter *cells = r->cells;
    for (; count; count--, term++) {
        const uint32_t *operands = term->operands;
        cells[term->result].number = term->op == TERM_RANDOM
                                         ? formula_draw(module_key(r), formula, operands[2], cells[operands[0]].number,
                                                        cells[operands[1]].number)
                                         : term_value(term, cells);
    }
}

static inline bool evaluate(const Rewriting *r, uint32_t formula, FormulaRole role, WordParameter *result) {
    const Arithmetic *arithmetic = r->rewriter->arithmetic;
    const Calculation *calculation = &arithmetic->calculations.items[formula];
    if (!calculation->is_known || calculation->numbers & r->things) return ask_host(r, formula, role, result);
    if (calculation->term_count)
        run_terms(r, formula, &arithmetic->terms.items[calculation->first_term], calculation->term_count);
    *result = r->cells[calculation->result];
    return true;
}

// Whether the rule's patterns fit the module at hand, whose parameters are `own`. If so, the cells hold what they bind.
static inline bool bind_parameters(Rewriting *r, const RulesetRule *rule, const WordParameter *own) {
    if (rule->predecessor.count != r->word->modules[r->place].parameter_count) return false;
    if (rule->left.count && !neighbours_match_left(&r->neighbours, rule->left, r->place, r->cells)) return false;
    if (rule->right.count && !neighbours_match_right(&r->neighbours, rule->right, r->place, r->cells)) return false;
    uint64_t things = 0;
    for (uint32_t i = 0; i < rule->parameter_count; i++) {
        uint32_t index = i - rule->predecessor.first;
        if (index < rule->predecessor.count) r->cells[i] = own[index];
        if (parameter_is_thing(r->cells[i])) things |= parameter_bit(i);
    }
    r->things = things;
    r->bound_count = rule->parameter_count;
    return true;
}

// 0 for a rule that does not match, and 1 for one that does and has no weight.
static inline bool weigh(Rewriting *r, const RulesetRule *rule, const WordParameter *own, double *weight) {
    WordParameter value = {.number = bind_parameters(r, rule, own)};
    if (value.number != 0 && rule->condition != NO_FORMULA && !evaluate(r, rule->condition, FORMULA_CONDITION, &value))
        return false;
    if (value.number != 0 && rule->weight != NO_FORMULA) {
        if (!evaluate(r, rule->weight, FORMULA_WEIGHT, &value)) return false;
        bool is_in_range = value.number >= 0 && isfinite(value.number);
        if (!is_in_range && !ask_host(r, rule->weight, FORMULA_WEIGHT, &value)) return false;
    }
    *weight = value.number;
    return true;
}

// `choice` starts as the first rule that matches, which has this weight.
static bool draw_lots(Rewriting *r, const WordParameter *own, double weight, uint16_t *choice) {
    const RulesetRule *rules = r->rewriter->ruleset->rules;
    const uint16_t *nexts = r->rewriter->nexts;
    double total = weight;
    r->contenders.count = 0;
    array_push(&r->contenders, (Contender){*choice, total});
    for (uint16_t i = nexts[*choice]; i != NO_RULE; i = nexts[i]) {
        if (rules[i].weight == NO_FORMULA || has_context(&rules[i]) != has_context(&rules[*choice])) continue;
        if (!weigh(r, &rules[i], own, &weight)) return false;
        total += weight;
        if (weight > 0) array_push(&r->contenders, (Contender){i, total});
    }
    double lot = formula_draw(module_key(r), NO_FORMULA, 0, 0, total);
    size_t winner = 0;
    while (winner + 1 < r->contenders.count && lot >= r->contenders.items[winner].total) winner++;
    *choice = r->contenders.items[winner].rule;
    return true;
}

// `choice` starts as the first rule for the module's symbol.
static inline bool choose(Rewriting *r, const WordParameter *own, uint16_t *choice) {
    for (; *choice != NO_RULE; *choice = r->rewriter->nexts[*choice]) {
        const RulesetRule *rule = &r->rewriter->ruleset->rules[*choice];
        double weight;
        if (!weigh(r, rule, own, &weight)) return false;
        if (weight > 0) return rule->weight == NO_FORMULA || draw_lots(r, own, weight, choice);
    }
    return true;
}

// A place in a word, or a word's size.
typedef struct {
    size_t module, parameter;
} Cursor;

// Moves on to the next module whose symbol has a rule, or to `end`, and says whether it found one.
static inline bool find_candidate(const Rewriting *r, Cursor *cursor, size_t end) {
    const WordModule *modules = r->word->modules;
    size_t module = cursor->module, parameter = cursor->parameter;
    while (module < end && r->firsts[modules[module].symbol] == NO_RULE) parameter += modules[module++].parameter_count;
    *cursor = (Cursor){module, parameter};
    return module < end;
}

// A word with no parameters may have no array for them.
static inline const WordParameter *parameters_at(const Word *word, Cursor cursor) {
    return cursor.parameter ? word->parameters + cursor.parameter : word->parameters;
}

static inline void pass_module(const Word *word, Cursor *cursor) {
    cursor->parameter += word->modules[cursor->module++].parameter_count;
}

static inline bool poll_at_times(const Rewriting *r, size_t count) {
    return count % MODULES_BETWEEN_POLLS || r->host->poll(r->host->context);
}

static bool choose_all(Rewriting *r, Cursor *size) {
    const Word *word = r->word;
    *size = (Cursor){word->module_count, word->parameter_count};
    size_t count = 0;
    for (Cursor at = {0}; find_candidate(r, &at, word->module_count); pass_module(word, &at)) {
        WordModule module = word->modules[at.module];
        uint16_t choice = r->firsts[module.symbol];
        r->place = (uint32_t)at.module;
        if (!choose(r, parameters_at(word, at), &choice)) return false;
        r->choices[count++] = choice;
        if (!poll_at_times(r, count)) return false;
        if (choice == NO_RULE) continue;
        const Successor *successor = &r->rewriter->successors[choice];
        size->module = size->module - 1 + successor->module_count;
        size->parameter = size->parameter - module.parameter_count + successor->argument_count;
    }
    return true;
}

// Empties the word, and gives it room for `size`.
static bool make_room(const RewriteHost *host, Cursor size, Word *out) {
    if (!host->allow(host->context, size.module, size.parameter)) return false;
    *out = (Word){.modules = mem_resize(out->modules, size.module, sizeof(WordModule)),
                  .parameters = mem_resize(out->parameters, size.parameter, sizeof(WordParameter))};
    return true;
}

// memcpy, without a call for the short runs that are usual: their two ends are copied, and may overlap.
static inline void copy_run(void *to, const void *from, size_t size) {
#pragma GCC unroll 4
    for (size_t piece = 4; piece <= 32; piece *= 2) {
        if (size < piece || size > 2 * piece) continue;
        memcpy(to, from, piece);
        memcpy((char *)to + size - piece, (const char *)from + size - piece, piece);
        return;
    }
    memcpy(to, from, size);
}

static inline bool write_successor(const Rewriting *r, const Successor *successor, Word *out) {
    copy_run(out->modules + out->module_count, successor->modules, successor->module_count * sizeof(WordModule));
    out->module_count += successor->module_count;
    WordParameter *arguments = out->parameters + out->parameter_count;
    out->parameter_count += successor->argument_count;
    for (uint32_t i = 0; i < successor->argument_count; i++)
        if (!evaluate(r, successor->arguments[i], FORMULA_ARGUMENT, &arguments[i])) return false;
    return true;
}

static inline void copy_between(const Word *word, Cursor from, Cursor to, Word *out, uint32_t *starts) {
    size_t module_count = to.module - from.module, parameter_count = to.parameter - from.parameter;
    for (size_t i = 0; starts && i <= module_count; i++) starts[from.module + i] = (uint32_t)(out->module_count + i);
    if (module_count)
        copy_run(out->modules + out->module_count, word->modules + from.module, module_count * sizeof(WordModule));
    if (parameter_count)
        copy_run(out->parameters + out->parameter_count, word->parameters + from.parameter,
                 parameter_count * sizeof(WordParameter));
    out->module_count += module_count;
    out->parameter_count += parameter_count;
}

static bool write_all(Rewriting *r, Word *out, uint32_t *starts) {
    const Word *word = r->word;
    Cursor at = {0}, copied = {0};
    for (size_t count = 0; find_candidate(r, &at, word->module_count); pass_module(word, &at)) {
        uint16_t choice = r->choices[count++];
        if (!poll_at_times(r, count)) return false;
        if (choice == NO_RULE) continue;
        copy_between(word, copied, at, out, starts);
        const Successor *successor = &r->rewriter->successors[choice];
        r->place = (uint32_t)at.module;
        if (successor->argument_count)
            bind_parameters(r, &r->rewriter->ruleset->rules[choice], parameters_at(word, at));
        if (!write_successor(r, successor, out)) return false;
        copied = at;
        pass_module(word, &copied);
    }
    copy_between(word, copied, at, out, starts);
    return true;
}

// `stream` tells apart the passes of one seed.
static Rewriting rewriting_begin(const Rewriter *rewriter, const RewriteHost *host, double seed, uint64_t stream) {
    const Arithmetic *arithmetic = rewriter->arithmetic;
    return (Rewriting){.rewriter = rewriter,
                       .host = host,
                       .key = hash_mix(hash_mix(0, scalar(seed == 0 ? 0 : seed).bits), stream),
                       .cells = mem_copy(arithmetic->cells.items, arithmetic->cells.count, sizeof(WordParameter))};
}

static void rewriting_end(Rewriting *r) {
    neighbours_free(&r->neighbours);
    array_free(&r->contenders);
    free(r->choices);
    free(r->cells);
}

bool rewrite_axiom(const Rewriter *rewriter, double seed, const RewriteHost *host, Word *out) {
    const Successor *axiom = &rewriter->axiom;
    Rewriting r = rewriting_begin(rewriter, host, seed, UINT64_MAX);
    bool succeeded =
        make_room(host, (Cursor){axiom->module_count, axiom->argument_count}, out) && write_successor(&r, axiom, out);
    rewriting_end(&r);
    return succeeded;
}

bool rewrite(const Rewriter *rewriter, const Word *word, RewritePass pass, const RewriteHost *host, Word *out,
             uint32_t **starts) {
    const RuleTable *table = &rewriter->tables[pass.is_drawing];
    Rewriting r = rewriting_begin(rewriter, host, pass.seed, 2 * (uint64_t)pass.step + pass.is_drawing);
    r.word = word;
    r.firsts = table->firsts;
    r.neighbours = neighbours_link(word, rewriter->ruleset->symbols, table->needs);
    r.choices = mem_alloc(word->module_count, sizeof *r.choices);
    uint32_t *places = starts ? mem_alloc(word->module_count + 1, sizeof *places) : NULL;
    Cursor size;
    bool succeeded = choose_all(&r, &size) && make_room(host, size, out) && write_all(&r, out, places);
    rewriting_end(&r);
    if (succeeded && starts)
        *starts = places;
    else
        free(places);
    return succeeded;
}
