// How L-systems and words are laid out, and what the rest of the VM needs of them. Others need only lsystem.h.
#pragma once

#include "runtime/lsystem/rewrite.h"
#include "runtime/vm/lsystem.h"

typedef struct {
    Opaque opaque;
    const Ruleset *ruleset;
    Value closures; // a list, by formula

    // These wait for the first word, by when the top-level names that the rules use have their values.
    Rewriter *rewriter;
    Arithmetic arithmetic;
    uint64_t *parameters_read; // by formula, as formula_parameters gives them
    Value rand;
} Lsystem;

typedef ARRAY(Value) Things;

typedef struct {
    Opaque opaque;
    Lsystem *system;
    double seed;
    size_t steps;
    Word word;
    Things things;
} WordValue;

// For OPCODE_LSYSTEM. `closures` is a list.
bool lsystem_create(Vm *vm, const Ruleset *ruleset, Value closures, Value *out);
// Takes the word and the things.
Value word_create(Vm *vm, Lsystem *system, double seed, size_t steps, Word word, Things things);
void things_free(Vm *vm, Things *things);
// What a word of this size counts as, towards the limit on memory.
size_t word_bytes(size_t module_count, size_t parameter_count, size_t thing_count);
// For value_print.
void word_print(Vm *vm, Value value, size_t most, Text *out);

// Borrowed.
static inline Value parameter_value(const Things *things, WordParameter parameter) {
    return parameter_is_thing(parameter) ? things->items[parameter_thing_index(parameter)]
                                         : value_number(parameter.number);
}
