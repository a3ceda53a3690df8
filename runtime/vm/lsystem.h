// L-systems and their words, as values. A function that gives false has recorded an error.
#pragma once

#include "runtime/lsystem/word.h"
#include "runtime/vm/vm.h"

bool value_is_lsystem(Value value);
bool value_is_word(Value value);

// The word after so many steps. `span` is blamed for passing a limit.
bool lsystem_derive(Vm *vm, Value system, size_t steps, double seed, Span span, Value *word);

// These two rewrite a word once: by the next step of its system, and by the system's drawing rules. Unless `starts` is
// NULL it gets an array for free(), one longer than the old word: module i became those from starts[i] up to
// starts[i + 1].
bool word_advance(Vm *vm, Value word, Span span, Value *next, uint32_t **starts);
bool word_for_drawing(Vm *vm, Value word, Span span, Value *drawn, uint32_t **starts);

// All borrowed from the word.
const Word *word_modules(Value word);
Value word_thing(Value word, WordParameter parameter);
// Where the grammar first writes a symbol in an axiom or a successor, for errors about it.
Span word_symbol_span(Value word, uint16_t symbol);
