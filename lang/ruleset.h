// A compiled `lsystem { }`. It lives in its program's arena.
//
// Every condition, weight and argument is a formula: a function of its own, whose parameters are those of its rule
// (left context, predecessor, right context, as written) and then one more, the function that `rand` means. The axiom's
// formulas have that last one only. OPCODE_LSYSTEM pairs a Ruleset with a list of the formulas' closures.
#pragma once

#include "lang/base/source.h"

// A module of one character has its ASCII code as its symbol. Declared names follow, in the order of declaration.
enum { RULESET_FIRST_NAME = 128, RULESET_MOST_SYMBOLS = 4096, RULESET_MOST_PARAMETERS = 255 };

#define NO_FORMULA UINT32_MAX

typedef struct {
    const char *name; // NULL for an ASCII code that is no module
    Span span;        // where an axiom or a successor first writes it; empty if none does
    bool is_ignored;  // when matching context
} RuleSymbol;

typedef struct {
    uint32_t routine; // in the program
    Span span;
    bool uses_rand;
} RuleFormula;

typedef struct {
    uint16_t symbol;
    uint16_t count; // of its parameters or arguments
    uint32_t first; // in a pattern, the first of the rule's parameters that it binds; otherwise, its first formula
    Span span;
} RuleModule;

// Brackets are modules like any other, and need not balance.
typedef struct {
    const RuleModule *items;
    uint32_t count;
} RuleModules;

typedef struct {
    RuleModules left, right; // both as written, from left to right; empty if absent or `*`
    RuleModule predecessor;
    RuleModules successor;      // empty to erase
    uint32_t condition, weight; // formulas, or NO_FORMULA
    uint32_t parameter_count;   // of the three patterns together
    bool is_drawing;            // written with `=>`
    Span span;
} RulesetRule;

typedef struct {
    const RuleSymbol *symbols; // by symbol
    uint32_t symbol_count;     // at least RULESET_FIRST_NAME
    RuleModules axiom;
    const RulesetRule *rules; // as written
    uint32_t rule_count;
    const RuleFormula *formulas;
    uint32_t formula_count;
    Span span; // of the keyword
} Ruleset;
