#include "lang/disassemble.h"

#include <ctype.h>
#include <string.h>

enum { OPCODE_COLUMNS = 24 };

static const struct {
    const char *name, *operands;
} opcodes[] = {
#define OPCODE(name, operands) {#name, operands},
#include "lang/opcodes.def"
#undef OPCODE
};

typedef struct {
    const Program *program;
    const Sources *sources;
    SlotName *slot_name;
    void *context;
    Text *out;
} Listing;

static void list_constant(const Constant *constant, Text *out) {
    if (!constant->string) {
        for (int i = 0; i < constant->width; i++) text_format(out, "%s%.14g", i ? ", " : "(", constant->vector[i]);
        text_add(out, ")");
        return;
    }
    text_add(out, "\"");
    for (const char *next = constant->string; *next; next++) {
        if (strchr("\n\t\"\\", *next)) text_add(out, "\\");
        text_add_bytes(out, *next == '\n' ? "n" : *next == '\t' ? "t" : next, 1);
    }
    text_add(out, "\"");
}

static void list_routine_name(const Listing *listing, size_t index) {
    const Routine *routine = listing->program->routines.items[index];
    if (index == 0)
        text_format(listing->out, "file %s", listing->program->source->path);
    else if (routine->name)
        text_format(listing->out, "%s %s", routine->is_kind ? "node" : "fn", routine->name);
    else
        text_format(listing->out, "fn #%zu", index);
}

static void list_operand(const Listing *listing, char letter, const Instruction *instruction, size_t position) {
    Text *out = listing->out;
    switch (letter) {
    case 'A': text_format(out, "r%u", instruction->a); break;
    case 'B': text_format(out, "r%u", instruction->b); break;
    case 'C': text_format(out, "r%u", instruction->c); break;
    case 'b': text_format(out, "%u", instruction->b); break;
    case 'd': text_format(out, "%u", instruction->d); break;
    case 'k': list_constant(&listing->program->constants.items[instruction->b], out); break;
    case 's': text_add(out, listing->slot_name(listing->context, instruction->b)); break;
    case 'f': list_routine_name(listing, instruction->b); break;
    case 'i': text_add(out, input_name((Input)instruction->b)); break;
    case 'n': text_format(out, "%.14g", instruction->number); break;
    case 'o': text_add(out, operator_spelling((AstOperator)instruction->op)); break;
    default: text_format(out, "-> %lld", (long long)position + 1 + instruction->jump); break;
    }
}

static void list_instruction(const Listing *listing, const Routine *routine, size_t position) {
    const Instruction *instruction = &routine->code.items[position];
    const char *name = opcodes[instruction->opcode].name, *operands = opcodes[instruction->opcode].operands;
    Text *out = listing->out;
    uint32_t line = sources_locate(listing->sources, routine->sites.items[position].span.start).line;
    text_format(out, "%6zu  line %-5u", position, line);
    for (const char *next = name; *next; next++) text_format(out, "%c", tolower(*next));
    for (const char *letter = operands; *letter; letter++) {
        text_format(out, "%*s", letter == operands ? OPCODE_COLUMNS - (int)strlen(name) : 1, "");
        list_operand(listing, *letter, instruction, position);
    }
    text_add(out, "\n");
}

// With `is_pattern`, parameters are the registers that they are in the rule's formulas.
static void list_modules(const Listing *listing, const Ruleset *ruleset, RuleModules modules, bool is_pattern) {
    for (uint32_t i = 0; i < modules.count; i++) {
        RuleModule module = modules.items[i];
        text_format(listing->out, " %s", ruleset->symbols[module.symbol].name);
        for (uint32_t k = 0; k < module.count; k++) {
            text_add(listing->out, k ? ", " : "(");
            if (is_pattern)
                text_format(listing->out, "r%u", module.first + k);
            else
                list_routine_name(listing, ruleset->formulas[module.first + k].routine);
        }
        if (module.count) text_add(listing->out, ")");
    }
}

static void list_formula(const Listing *listing, const Ruleset *ruleset, uint32_t formula) {
    if (formula == NO_FORMULA) return;
    text_add(listing->out, " : ");
    list_routine_name(listing, ruleset->formulas[formula].routine);
}

static void list_ruleset(const Listing *listing, size_t index) {
    const Ruleset *ruleset = listing->program->rulesets.items[index];
    Text *out = listing->out;
    text_format(out, "\nlsystem %zu (rules %u, formulas %u)\n", index, ruleset->rule_count, ruleset->formula_count);
    for (uint32_t i = 0; i < ruleset->symbol_count; i++)
        if (ruleset->symbols[i].is_ignored) text_format(out, "    ignore %s\n", ruleset->symbols[i].name);
    text_add(out, "    axiom");
    list_modules(listing, ruleset, ruleset->axiom, false);
    for (uint32_t i = 0; i < ruleset->rule_count; i++) {
        const RulesetRule *rule = &ruleset->rules[i];
        text_add(out, "\n   ");
        list_modules(listing, ruleset, rule->left, true);
        if (rule->left.count) text_add(out, " <");
        list_modules(listing, ruleset, (RuleModules){&rule->predecessor, 1}, true);
        if (rule->right.count) text_add(out, " >");
        list_modules(listing, ruleset, rule->right, true);
        list_formula(listing, ruleset, rule->condition);
        text_add(out, rule->is_drawing ? " =>" : " ->");
        list_modules(listing, ruleset, rule->successor, false);
        list_formula(listing, ruleset, rule->weight);
    }
    text_add(out, "\n");
}

void program_disassemble(const Program *program, const Sources *sources, SlotName *slot_name, void *context,
                         Text *out) {
    Listing listing = {program, sources, slot_name, context, out};
    for (size_t index = 0; index < program->routines.count; index++) {
        const Routine *routine = program->routines.items[index];
        if (index) text_add(out, "\n");
        list_routine_name(&listing, index);
        text_format(out, " (parameters %u, captures %u, registers %u)\n", routine->parameter_count,
                    routine->capture_count, routine->register_count);
        for (size_t position = 0; position < routine->code.count; position++)
            list_instruction(&listing, routine, position);
    }
    for (size_t index = 0; index < program->rulesets.count; index++) list_ruleset(&listing, index);
}
