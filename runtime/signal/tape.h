// Formulas compiled to run over batches of floats.
//
// Constants, and parts that read only time, are left out of a tape and reach it as parameters. So formulas of one shape
// share one tape, whatever their numbers, and a tape serves every frame.
#pragma once

#include "runtime/signal/scalar.h"

enum {
    TAPE_BATCH = 256,  // the most samples in one run
    TAPE_PADDING = 16, // a run may read and write up to the next multiple of this past its count
};

// Immutable, and safe on any thread.
typedef struct Tape Tape;
// Shares tapes by shape. Belongs to the graph's thread, and outlives its formulas.
typedef struct Tapes Tapes;
// Registers for one thread, grown on demand.
typedef struct TapeScratch TapeScratch;

// A tape and the formulas for its parameters, both retained.
typedef struct {
    const Tape *tape;
    Scalar *params;
    size_t param_count;
} Formula;

// A tape with its parameters at one time: all that an engine needs to evaluate a signal.
typedef struct {
    const Tape *tape;
    const float *params;
} Shader;

typedef struct {
    size_t count;
    const float *inputs[INPUT_COUNT][MAX_INPUT_WIDTH]; // an array for each component of what the tape reads
    const float *params;                               // one block for all samples, or NULL and...
    const float *const *sample_params;                 // ...a block for each of the `count` samples
} TapeBatch;

Tapes *tapes_create(void);
void tapes_destroy(Tapes *tapes);

Formula formula_create(Tapes *tapes, Graph *graph, const Scalar *outputs, size_t count);
// Accepts a zeroed Formula. A tape goes with the last formula that uses it.
void formula_destroy(Tapes *tapes, Graph *graph, Formula *formula);
// Fills `params`, which has room for param_count floats.
void formula_params(const Formula *formula, Graph *graph, double time, float *params);

// What the tape reads; never time.
Inputs tape_inputs(const Tape *tape);
// The same for tapes of one shape, in any run.
uint64_t tape_digest(const Tape *tape);
// The highest `resolution` among the externs that it calls.
size_t tape_resolution(const Tape *tape);

typedef enum { INSTRUCTION_SET_PORTABLE, INSTRUCTION_SET_AVX2, INSTRUCTION_SET_AVX512 } InstructionSet;

// Runs tapes with the best instruction set that the processor has. All of them give the same bits.
TapeScratch *tape_scratch_create(void);
// The same, but with none better than `set`.
TapeScratch *tape_scratch_create_up_to(InstructionSet set);
void tape_scratch_destroy(TapeScratch *scratch);
// Writes an array for each output. A sample's result does not depend on the rest of its batch. Arrays need no
// alignment.
void tape_run(const Tape *tape, TapeScratch *scratch, const TapeBatch *batch, float *const *outputs);
