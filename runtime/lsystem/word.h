// The word of an L-system: its modules in order, and apart from them all their parameters in the same order.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A module of one character has that character as its symbol. Longer names are numbered from here.
enum { FIRST_NAMED_SYMBOL = 128 };

typedef struct {
    uint16_t symbol, parameter_count;
} WordModule;

// A number, or else a thing: a colour, a node or any other value, which the word's owner keeps and the engines only
// pass along. A thing is a NaN whose top 16 bits are set and whose other bits are the owner's index for it.
typedef union {
    double number;
    uint64_t bits;
} WordParameter;

// Owns its arrays. A zeroed Word is empty.
typedef struct {
    size_t module_count, parameter_count;
    WordModule *modules;
    WordParameter *parameters;
} Word;

static inline bool parameter_is_thing(WordParameter p) { return p.bits >> 48 == 0xffff; }
static inline size_t parameter_thing_index(WordParameter p) { return (size_t)(p.bits & ((1ull << 48) - 1)); }
static inline WordParameter parameter_of_thing(size_t index) {
    return (WordParameter){.bits = 0xffffull << 48 | index};
}

void word_free(Word *word);
