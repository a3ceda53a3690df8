// Register allocation in one backward pass: a value takes a register at its last use, and gives it up where it is made.
#include "runtime/signal/code.h"

enum {
    UNREAD = 0,                       // registers count from 1 here
    MOST_REGISTER_FLOATS = 64 * 1024, // past this, rows are shortened so as to stay in the second-level cache
};

typedef struct {
    Code *code;
    uint32_t *registers;  // for each instruction
    bool *tables_read;    // for each table
    ARRAY(uint32_t) idle; // a stack, so that the row most recently used is used again while it is in the cache
    uint32_t register_count;
} Allocator;

static void mark_read(Allocator *allocator, const Operand *operands, size_t first, size_t count) {
    for (size_t i = first; i < first + count; i++) {
        if (operands[i].is_param || allocator->registers[operands[i].index] != UNREAD) continue;
        allocator->registers[operands[i].index] =
            allocator->idle.count ? array_pop(&allocator->idle) : ++allocator->register_count;
    }
}

static void allocate_for(Allocator *allocator, size_t number) {
    const Code *code = allocator->code;
    const Instruction *instruction = &code->instructions.items[number];
    mark_read(allocator, code->operands.items, instruction->first, instruction->count);
    if (instruction_has_table(instruction) && !allocator->tables_read[instruction->detail]) {
        const Table *table = &code->tables.items[instruction->detail];
        if (table->storage == CELLS_IN_OPERANDS) mark_read(allocator, code->operands.items, table->first, table->count);
        allocator->tables_read[instruction->detail] = true;
    }
    // Freed only now, so that no kernel's output overlaps an operand.
    if (allocator->registers[number] != UNREAD) array_push(&allocator->idle, allocator->registers[number]);
}

static uint8_t param_mask(const Code *code, const Instruction *instruction) {
    unsigned mask = 0;
    for (unsigned i = 0; i < instruction->count && i < 8; i++)
        mask |= (unsigned)code->operands.items[instruction->first + i].is_param << i;
    return (uint8_t)mask;
}

// Replaces the numbers of instructions by the offsets of their rows.
static void rewrite(Code *code, const uint32_t *registers, uint32_t row_length) {
    for (size_t i = 0; i < code->operands.count; i++) {
        Operand *operand = &code->operands.items[i];
        if (!operand->is_param) operand->index = (registers[operand->index] - 1) * row_length;
    }
    size_t kept = 0;
    for (size_t i = 0; i < code->instructions.count; i++) {
        Instruction instruction = code->instructions.items[i];
        if (registers[i] == UNREAD && instruction.kind != TERM_CALL) continue;
        if (registers[i] != UNREAD) instruction.out = (registers[i] - 1) * row_length;
        instruction.param_mask = param_mask(code, &instruction);
        code->instructions.items[kept++] = instruction;
    }
    code->instructions.count = kept;
}

void tape_allocate_registers(Tape *tape) {
    Code *code = &tape->code;
    Allocator allocator = {.code = code,
                           .registers = mem_zeroed(code->instructions.count, sizeof(uint32_t)),
                           .tables_read = mem_zeroed(code->tables.count, sizeof(bool))};
    mark_read(&allocator, code->operands.items, code->operands.count - code->output_count, code->output_count);
    for (size_t i = code->instructions.count; i-- > 0;) allocate_for(&allocator, i);

    tape->row_count = allocator.register_count;
    tape->row_length = TAPE_BATCH;
    while (tape->row_length > TAPE_PADDING && tape->row_count * tape->row_length > MOST_REGISTER_FLOATS)
        tape->row_length /= 2;
    rewrite(code, allocator.registers, (uint32_t)tape->row_length);
    free(allocator.registers);
    free(allocator.tables_read);
    array_free(&allocator.idle);
}
