// Runs a tape: finds each instruction's operands and calls its kernel.
#include "runtime/signal/code.h"

#include "lang/base/aligned.h"
#include "runtime/signal/kernels.h"

enum { MOST_CELLS_TO_COUNT = 64 };

typedef float Row[TAPE_BATCH];

struct TapeScratch {
    Row spread[MAX_EXTERN_WIDTH];  // parameters, where an instruction needs them as rows
    Row results[MAX_EXTERN_WIDTH]; // of the latest call
    const Kernels *kernels;
    float *registers;
    size_t capacity; // in floats
};

// As much of a batch as fits in the tape's rows.
typedef struct {
    const Tape *tape;
    const TapeBatch *batch;
    TapeScratch *scratch;
    size_t start, count, blocks;
    const float *params;               // unless they differ by sample, and then...
    const float *const *sample_params; // ...these, from `start`
} Strip;

static const Kernels *kernels_for(InstructionSet set) {
#ifdef __x86_64__
    if (set >= INSTRUCTION_SET_AVX512 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
        return &kernels_avx512;
    if (set >= INSTRUCTION_SET_AVX2 && __builtin_cpu_supports("avx2")) return &kernels_avx2;
#endif
    (void)set;
    return &kernels_portable;
}

TapeScratch *tape_scratch_create_up_to(InstructionSet set) {
    TapeScratch *scratch = aligned_zeroed(1, sizeof *scratch);
    scratch->kernels = kernels_for(set);
    return scratch;
}

TapeScratch *tape_scratch_create(void) { return tape_scratch_create_up_to(INSTRUCTION_SET_AVX512); }

void tape_scratch_destroy(TapeScratch *scratch) {
    if (!scratch) return;
    aligned_free(scratch->registers);
    aligned_free(scratch);
}

// An operand as a row. A parameter is spread over the spare row `slot`.
static const float *operand_row(const Strip *strip, Operand operand, size_t slot) {
    if (!operand.is_param) return strip->scratch->registers + operand.index;
    float *row = strip->scratch->spread[slot];
    if (strip->sample_params) {
        for (size_t i = 0; i < strip->count; i++) row[i] = strip->sample_params[i][operand.index];
    } else {
        const float *single = strip->params + operand.index;
        strip->scratch->kernels->fill(strip->blocks, row, &single, 0);
    }
    return row;
}

// `singles` has a bit for each parameter that is to stay a single float.
static inline void find_operands(const Strip *strip, const Instruction *instruction, unsigned singles,
                                 const float **found) {
    const Operand *operands = strip->tape->code.operands.items + instruction->first;
    for (size_t i = 0; i < instruction->count; i++) {
        if (!operands[i].is_param)
            found[i] = strip->scratch->registers + operands[i].index;
        else if ((singles >> i) & 1)
            found[i] = strip->params + operands[i].index;
        else
            found[i] = operand_row(strip, operands[i], i);
    }
}

static inline void run_kernel(const Strip *strip, const Instruction *instruction, Kernel *kernel, unsigned singles) {
    const float *operands[MAX_RANDOM_KEYS + 1];
    find_operands(strip, instruction, singles, operands);
    kernel(strip->blocks, strip->scratch->registers + instruction->out, operands, instruction->detail);
}

static void run_seeded(const Strip *strip, const Instruction *instruction, Kernel *const kernels[][2]) {
    unsigned seed = instruction->count - 1u,
             singles = strip->sample_params ? 0 : instruction->param_mask & (1u << seed);
    run_kernel(strip, instruction, kernels[seed - 1][singles != 0], singles);
}

// The cells, if they are side by side and the same for every sample; otherwise NULL.
static const float *shared_cells(const Strip *strip, const Table *table) {
    if (table->storage == CELLS_IN_CONSTANTS) return strip->tape->constants.items + table->first;
    return table->storage == CELLS_IN_PARAMS && !strip->sample_params ? strip->params + table->first : NULL;
}

static float table_cell(const Strip *strip, const Table *table, size_t row, size_t sample) {
    size_t index = table->first + row;
    if (table->storage == CELLS_IN_CONSTANTS) return strip->tape->constants.items[index];
    if (table->storage == CELLS_IN_OPERANDS) {
        Operand cell = strip->tape->code.operands.items[index];
        if (!cell.is_param) return strip->scratch->registers[cell.index + sample];
        index = cell.index;
    }
    return strip->sample_params ? strip->sample_params[sample][index] : strip->params[index];
}

static float bisect(const Strip *strip, const Table *table, float x, size_t sample) {
    size_t first = 0;
    for (size_t count = table->count; count > 1; count -= count / 2)
        first += table_cell(strip, table, first + count / 2, sample) <= x ? count / 2 : 0;
    return (float)first;
}

static void run_table(const Strip *strip, const Instruction *instruction, float *out) {
    const Code *code = &strip->tape->code;
    const Kernels *kernels = strip->scratch->kernels;
    const Table *table = &code->tables.items[instruction->detail];
    const float *x = operand_row(strip, code->operands.items[instruction->first], 0);
    const float *cells = shared_cells(strip, table), *operands[] = {x, cells};
    if (instruction->kind == TERM_LOOKUP && cells) {
        kernels->lookup(strip->blocks, out, operands, table->count);
    } else if (instruction->kind == TERM_LOOKUP) {
        for (size_t i = 0; i < strip->count; i++) out[i] = table_cell(strip, table, table_row(x[i], table->count), i);
    } else if (cells && table->count <= MOST_CELLS_TO_COUNT) {
        kernels->search(strip->blocks, out, operands, table->count);
    } else {
        for (size_t i = 0; i < strip->count; i++) out[i] = bisect(strip, table, x[i], i);
    }
}

static void call_by_sample(const Extern *function, size_t count, const float *const *arguments, float *const *results) {
    double in[MAX_EXTERN_WIDTH] = {0}, out[MAX_EXTERN_WIDTH] = {0};
    for (size_t i = 0; i < count; i++) {
        for (int k = 0; k < function->argument_count; k++) in[k] = arguments[k][i];
        function->class->plain(function->data, in, out);
        for (int k = 0; k < function->result_count; k++) results[k][i] = (float)out[k];
    }
}

static void run_call(const Strip *strip, const Instruction *instruction) {
    const Extern *function = &strip->tape->code.externs.items[instruction->detail];
    const float *arguments[MAX_EXTERN_WIDTH] = {0};
    float *results[MAX_EXTERN_WIDTH];
    find_operands(strip, instruction, 0, arguments);
    for (size_t i = 0; i < MAX_EXTERN_WIDTH; i++) results[i] = strip->scratch->results[i];
    if (function->class->batch)
        function->class->batch(function->data, strip->count, arguments, results);
    else
        call_by_sample(function, strip->count, arguments, results);
}

static void copy_row(const Strip *strip, float *to, const float *from) {
    strip->scratch->kernels->copy(strip->blocks, to, &from, 0);
}

// Any instruction but a ScalarOp.
static void run_other(const Strip *strip, const Instruction *instruction) {
    const Kernels *kernels = strip->scratch->kernels;
    float *out = strip->scratch->registers + instruction->out;
    size_t detail = instruction->detail;
    switch (instruction->kind) {
    case TERM_INPUT:
        copy_row(strip, out, strip->batch->inputs[detail / MAX_INPUT_WIDTH][detail % MAX_INPUT_WIDTH] + strip->start);
        break;
    case TERM_RANDOM: run_seeded(strip, instruction, kernels->random); break;
    case TERM_NOISE: run_seeded(strip, instruction, kernels->noise); break;
    case TERM_PERLIN: run_kernel(strip, instruction, kernels->perlin, 0); break;
    case TERM_CALL: run_call(strip, instruction); break;
    case TERM_RESULT: copy_row(strip, out, strip->scratch->results[detail]); break;
    default: run_table(strip, instruction, out);
    }
}

// Points the strip at its parameters: at one block if it can, which saves gathering them.
static void choose_params(Strip *strip) {
    strip->params = strip->batch->params;
    if (strip->params || !strip->batch->sample_params) return;
    const float *const *blocks = strip->batch->sample_params + strip->start;
    strip->params = blocks[0];
    for (size_t i = 1; i < strip->count && !strip->sample_params; i++)
        if (blocks[i] != blocks[0]) strip->sample_params = blocks;
}

// The usual instruction: a ScalarOp that has no parameters to gather. Its kernel is short, so every cycle here shows.
static inline void run_scalar_op(const Strip *strip, const Instruction *instruction) {
    const Operand *operands = strip->tape->code.operands.items + instruction->first;
    float *registers = strip->scratch->registers;
    const float *bases[] = {registers, strip->params}, *found[3];
    for (size_t i = 0; i < instruction->count; i++) found[i] = bases[operands[i].is_param] + operands[i].index;
    Kernel *kernel = strip->scratch->kernels->scalar[instruction->kind][instruction->param_mask];
    kernel(strip->blocks, registers + instruction->out, found, 0);
}

static void run_strip(const Strip *strip, float *const *outputs) {
    const Code *code = &strip->tape->code;
    const Kernels *kernels = strip->scratch->kernels;
    for (size_t i = 0; i < code->instructions.count; i++) {
        const Instruction *instruction = &code->instructions.items[i];
        if (instruction->kind >= SCALAR_OP_COUNT)
            run_other(strip, instruction);
        else if (!strip->sample_params)
            run_scalar_op(strip, instruction);
        else
            run_kernel(strip, instruction, kernels->scalar[instruction->kind][0], 0);
    }
    for (size_t i = 0; i < code->output_count; i++)
        copy_row(strip, outputs[i] + strip->start, operand_row(strip, code_outputs(code)[i], 0));
}

void tape_run(const Tape *tape, TapeScratch *scratch, const TapeBatch *batch, float *const *outputs) {
    if (scratch->capacity < tape->row_count * tape->row_length) {
        aligned_free(scratch->registers);
        scratch->capacity = tape->row_count * tape->row_length;
        scratch->registers = aligned_zeroed(scratch->capacity, sizeof(float));
    }
    for (size_t start = 0; start < batch->count; start += tape->row_length) {
        Strip strip = {.tape = tape, .batch = batch, .scratch = scratch, .start = start};
        strip.count = batch->count - start < tape->row_length ? batch->count - start : tape->row_length;
        strip.blocks = (strip.count + TAPE_PADDING - 1) / TAPE_PADDING;
        choose_params(&strip);
        run_strip(&strip, outputs);
    }
}
