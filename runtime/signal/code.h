// The inside of a Tape, for this folder alone.
#pragma once

#include "runtime/signal/graph.h"
#include "runtime/signal/tape.h"

// A parameter's number, or a value that an instruction computed: at first that instruction's number, and once registers
// are allocated, the offset of its row in floats.
typedef struct {
    unsigned index : 31, is_param : 1;
} Operand;

typedef struct {
    uint8_t kind;       // as of a Term, but never a table; the results of a call come straight after it
    uint8_t count;      // of operands
    uint8_t param_mask; // a bit for each of the first operands that is a parameter
    uint32_t first;     // in the tape's operands
    uint32_t out;       // the offset of the row that it writes, which is never one that it reads
    uint32_t detail;    // the input and its component, the stream, or the number of the table, extern or result
} Instruction;

typedef enum {
    CELLS_IN_PARAMS,    // they read nothing but time
    CELLS_IN_CONSTANTS, // they are plain, and too many to copy for every formula
    CELLS_IN_OPERANDS,
} CellStorage;

typedef struct {
    CellStorage storage;
    uint32_t first, count;
    const WideOperands *source; // only until the constants are copied
} Table;

typedef struct {
    ARRAY(Instruction) instructions;
    ARRAY(Operand) operands; // those of the outputs come last
    ARRAY(Table) tables;
    ARRAY(Extern) externs;
    size_t output_count;
    Inputs inputs;
    uint64_t digest;
} Code;

struct Tape {
    Code code;
    ARRAY(float) constants;
    size_t row_count, row_length; // of its registers; a tape with very many has rows shorter than a batch
    uint64_t key;
    size_t users;
};

static inline bool instruction_has_table(const Instruction *instruction) {
    return instruction->kind == TERM_LOOKUP || instruction->kind == TERM_SEARCH;
}

static inline Operand *code_outputs(const Code *code) {
    return code->operands.items + (code->operands.count - code->output_count);
}

// Drops the instructions that nothing reads, gives each of the rest a register, and sizes the tape's rows.
void tape_allocate_registers(Tape *tape);
