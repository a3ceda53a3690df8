#include "lang/ruleset_warnings.h"

#include <ctype.h>
#include <string.h>

enum { MOST_WARNINGS = 20, LONGEST_QUOTE = 40 };

// How a symbol is used on one side of the arrows.
typedef struct {
    const RuleModule *first; // or NULL
    bool has_count[RULESET_MOST_PARAMETERS + 1];
} Uses;

typedef struct {
    Uses matched, written;
    bool is_reported;
} Symbol;

typedef struct {
    const Ruleset *ruleset;
    Symbol *symbols;
    Diags *diags;
    size_t last_diag; // the count at which to stop
} Survey;

typedef void Visit(Survey *survey, RuleModules word);

static void visit_written(Survey *survey, Visit *visit) {
    visit(survey, survey->ruleset->axiom);
    for (uint32_t i = 0; i < survey->ruleset->rule_count; i++) visit(survey, survey->ruleset->rules[i].successor);
}

static void visit_patterns(Survey *survey, Visit *visit) {
    for (uint32_t i = 0; i < survey->ruleset->rule_count; i++) {
        const RulesetRule *rule = &survey->ruleset->rules[i];
        visit(survey, rule->left);
        visit(survey, (RuleModules){&rule->predecessor, 1});
        visit(survey, rule->right);
    }
}

static void record(Uses *uses, const RuleModule *module) {
    if (!uses->first) uses->first = module;
    uses->has_count[module->count] = true;
}

static void record_written(Survey *survey, RuleModules word) {
    for (uint32_t i = 0; i < word.count; i++) record(&survey->symbols[word.items[i].symbol].written, &word.items[i]);
}

static void record_matched(Survey *survey, RuleModules word) {
    for (uint32_t i = 0; i < word.count; i++) record(&survey->symbols[word.items[i].symbol].matched, &word.items[i]);
}

static bool has_room(const Survey *survey) { return survey->diags->list.count < survey->last_diag; }

static bool has_action(uint16_t symbol) {
    return symbol < RULESET_FIRST_NAME && strchr("FGf+-&^\\/|[]${.}%!#'~", symbol);
}

static void check_brackets(Survey *survey, RuleModules word) {
    const RuleModule *outermost = NULL;
    size_t depth = 0;
    for (uint32_t i = 0; i < word.count && has_room(survey); i++) {
        const RuleModule *module = &word.items[i];
        if (module->symbol == '[' && depth++ == 0) outermost = module;
        if (module->symbol != ']') continue;
        if (depth == 0) {
            diag_warning(survey->diags, module->span, "this `]` has no `[` before it");
            return;
        }
        depth--;
    }
    if (depth > 0 && has_room(survey)) diag_warning(survey->diags, outermost->span, "this `[` has no `]` after it");
}

static bool is_letter(const RuleModule *module) {
    return module->symbol < RULESET_FIRST_NAME && isalpha(module->symbol);
}

// Whether the next module is a letter written straight after this letter.
static bool joins_next(const RuleModule *module) {
    return is_letter(module) && is_letter(module + 1) && module->span.start + 1 == module[1].span.start;
}

static bool is_idle(const Survey *survey, uint16_t symbol) {
    return islower(symbol) && !has_action(symbol) && !survey->symbols[symbol].matched.first &&
           !survey->ruleset->symbols[symbol].is_ignored;
}

static void report_letters(Survey *survey, const RuleModule *first, const RuleModule *last) {
    char name[LONGEST_QUOTE + 1] = {0};
    for (int i = 0; i < LONGEST_QUOTE && first + i <= last; i++) name[i] = (char)first[i].symbol;
    diag_warning(survey->diags, (Span){first->span.start, last->span.start + 1},
                 "`%s` is read as %d modules, one for each letter", name, (int)(last - first) + 1);
    diag_hint(survey->diags, "if it is one module, write `module %s` before its first use", name);
}

static void check_letters(Survey *survey, RuleModules word) {
    for (uint32_t i = 0; i + 1 < word.count && has_room(survey); i++) {
        const RuleModule *first = &word.items[i], *last = first, *end = &word.items[word.count - 1];
        if (!joins_next(first) || !is_idle(survey, first->symbol) || !is_idle(survey, first[1].symbol)) continue;
        while (last < end && joins_next(last) && islower(last[1].symbol)) last++;
        while (first > word.items && islower(first->symbol) && joins_next(first - 1)) first--;
        report_letters(survey, first, last);
        i = (uint32_t)(last - word.items);
    }
}

static const char *plural(unsigned count) { return count == 1 ? "" : "s"; }

// Whether the other side has the module's symbol, but never with as many parameters. True once for a symbol.
static bool is_miscounted(Survey *survey, const RuleModule *module, const Uses *other_side) {
    Symbol *symbol = &survey->symbols[module->symbol];
    if (!other_side->first || other_side->has_count[module->count] || symbol->is_reported || !has_room(survey))
        return false;
    return symbol->is_reported = true;
}

// The turtle draws `F` whether or not there is a rule for `F(l)`.
static void check_written_counts(Survey *survey, RuleModules word) {
    for (const RuleModule *module = word.items; module != word.items + word.count; module++) {
        const Uses *matched = &survey->symbols[module->symbol].matched;
        if (has_action(module->symbol) || !is_miscounted(survey, module, matched)) continue;
        diag_warning(survey->diags, module->span, "no rule matches `%s` with %u parameter%s",
                     survey->ruleset->symbols[module->symbol].name, module->count, plural(module->count));
        diag_note(survey->diags, matched->first->span, "this one takes %u", matched->first->count);
    }
}

static void check_matched_counts(Survey *survey, RuleModules word) {
    for (const RuleModule *module = word.items; module != word.items + word.count; module++) {
        const Uses *written = &survey->symbols[module->symbol].written;
        if (!is_miscounted(survey, module, written)) continue;
        diag_warning(survey->diags, module->span, "this never matches: no `%s` has %u parameter%s",
                     survey->ruleset->symbols[module->symbol].name, module->count, plural(module->count));
        diag_note(survey->diags, written->first->span, "this one has %u", written->first->count);
    }
}

void ruleset_warn(const Ruleset *ruleset, Diags *diags) {
    Survey survey = {ruleset, mem_zeroed(ruleset->symbol_count, sizeof(Symbol)), diags,
                     diags->list.count + MOST_WARNINGS};
    visit_written(&survey, record_written);
    visit_patterns(&survey, record_matched);
    check_brackets(&survey, ruleset->axiom);
    for (uint32_t i = 0; i < ruleset->rule_count; i++) {
        uint16_t replaced = ruleset->rules[i].predecessor.symbol;
        if (replaced != '[' && replaced != ']') check_brackets(&survey, ruleset->rules[i].successor);
    }
    visit_written(&survey, check_letters);
    visit_written(&survey, check_written_counts);
    visit_patterns(&survey, check_matched_counts);
    free(survey.symbols);
}
