// Formulas to tapes. Every formula is flattened, which gives its parameters and its shape; only a new shape goes on to
// have a tape made.
#include "runtime/signal/code.h"

#include "lang/base/hash.h"
#include "lang/base/map.h"

enum { MOST_PLAIN_CELLS_IN_PARAMS = 32 };

struct Tapes {
    Map by_key;
    // The formula being flattened; kept here so that its memory is used again.
    Code code;
    ARRAY(Scalar) params;
    ARRAY(Operand) pending; // flattened operands that wait for their node
};

Tapes *tapes_create(void) { return mem_zeroed(1, sizeof(Tapes)); }

static void code_free(Code *code) {
    array_free(&code->instructions);
    array_free(&code->operands);
    array_free(&code->tables);
    array_free(&code->externs);
}

static void tape_destroy(Tape *tape) {
    for (size_t i = 0; i < tape->code.externs.count; i++) {
        const Extern *function = &tape->code.externs.items[i];
        if (function->class->release) function->class->release(function->data);
    }
    code_free(&tape->code);
    array_free(&tape->constants);
    free(tape);
}

void tapes_destroy(Tapes *tapes) {
    if (!tapes) return;
    for (size_t i = 0; i < tapes->by_key.capacity; i++)
        if (tapes->by_key.entries[i].used) tape_destroy(tapes->by_key.entries[i].pointer);
    map_free(&tapes->by_key);
    code_free(&tapes->code);
    array_free(&tapes->params);
    array_free(&tapes->pending);
    free(tapes);
}

static bool varies_by_sample(Scalar s) { return scalar_inputs(s) & ~READS(TIME); }

// Moves the last pending operands into the code, and returns where they start.
static uint32_t take_operands(Tapes *tapes, size_t count) {
    Code *code = &tapes->code;
    uint32_t first = (uint32_t)code->operands.count;
    tapes->pending.count -= count;
    for (size_t i = 0; i < count; i++) {
        Operand operand = tapes->pending.items[tapes->pending.count + i];
        array_push(&code->operands, operand);
        code->digest = hash_mix(code->digest, (uint64_t)operand.index * 2 + operand.is_param);
    }
    return first;
}

// Adds an instruction on the last pending operands, and returns its number.
static size_t emit(Tapes *tapes, int kind, size_t count, size_t detail) {
    Code *code = &tapes->code;
    Instruction instruction = {.kind = (uint8_t)kind, .count = (uint8_t)count, .detail = (uint32_t)detail};
    instruction.first = take_operands(tapes, count);
    code->digest = hash_mix(code->digest, (uint64_t)detail << 16 | count << 8 | (uint64_t)kind);
    array_push(&code->instructions, instruction);
    return code->instructions.count - 1;
}

static size_t emit_table(Tapes *tapes, const Term *term) {
    Code *code = &tapes->code;
    const WideOperands *cells = term->wide;
    Table table = {.count = (uint32_t)cells->count};
    if (varies_by_sample(scalar_of(term))) {
        table.storage = CELLS_IN_OPERANDS;
        table.first = take_operands(tapes, cells->count);
    } else if (!term->inputs && cells->count > MOST_PLAIN_CELLS_IN_PARAMS) {
        table.storage = CELLS_IN_CONSTANTS;
        table.source = cells;
        code->digest = hash_mix(code->digest, cells->hash);
    } else {
        table.storage = CELLS_IN_PARAMS;
        table.first = (uint32_t)tapes->params.count;
        for (size_t i = 0; i < cells->count; i++) array_push(&tapes->params, cells->items[i]);
    }
    code->digest = hash_mix(hash_mix(code->digest, table.storage), (uint64_t)table.first << 32 | table.count);
    array_push(&code->tables, table);
    return code->tables.count - 1;
}

// Returns the number of the call's first result.
static size_t emit_call(Tapes *tapes, const WideOperands *call) {
    Code *code = &tapes->code;
    const Extern *function = &call->detail.function;
    const char *name = function->class->name ? function->class->name : "";
    code->digest = hash_bytes(hash_mix(code->digest, function->digest), name, strlen(name));
    size_t number = emit(tapes, TERM_CALL, call->count, code->externs.count);
    array_push(&code->externs, *function);
    for (int i = 0; i < function->result_count; i++) emit(tapes, TERM_RESULT, 0, (size_t)i);
    return number + 1;
}

// Emits a node whose operands are pending, and returns the number of its instruction or table.
static size_t emit_term(Tapes *tapes, const Term *term) {
    switch (term->kind) {
    case TERM_INPUT:
        tapes->code.inputs |= term->inputs;
        return emit(tapes, TERM_INPUT, 0,
                    (size_t)(term->operands[0].number * MAX_INPUT_WIDTH + term->operands[1].number));
    case TERM_TABLE: return emit_table(tapes, term);
    case TERM_LOOKUP:
    case TERM_SEARCH: return emit(tapes, term->kind, 1, array_pop(&tapes->pending).index);
    case TERM_CALL: return emit_call(tapes, term->wide);
    case TERM_RESULT: return array_pop(&tapes->pending).index + (size_t)term->operands[1].number;
    case TERM_RANDOM: return emit(tapes, TERM_RANDOM, term->wide->count, (uint32_t)term->wide->detail.stream);
    default: return emit(tapes, term->kind, term_operand_count(term), 0);
    }
}

// How many of a node's operands must be pending before it is emitted.
static size_t awaited_operands(const Term *term) {
    if (term->kind == TERM_RESULT) return 1;
    return varies_by_sample(scalar_of(term)) ? term_operand_count(term) : 0;
}

// Makes a scalar pending, or pushes a frame that will. Equal numbers are still separate parameters, so that chance
// coincidences do not change the shape.
static void enter(Tapes *tapes, Graph *graph, Scalar s) {
    if (!varies_by_sample(s) && !scalar_is_kind(s, TERM_TABLE)) {
        array_push(&tapes->pending, (Operand){.index = (unsigned)tapes->params.count, .is_param = true});
        array_push(&tapes->params, s);
    } else if (term_of(s)->visit == graph->visits) {
        array_push(&tapes->pending, (Operand){.index = (unsigned)term_of(s)->memo.bits});
    } else {
        array_push(&graph->frames, (WalkFrame){term_of(s), 0});
    }
}

static void flatten_output(Tapes *tapes, Graph *graph, Scalar output) {
    size_t base = graph->frames.count;
    enter(tapes, graph, output);
    while (graph->frames.count > base) {
        WalkFrame *frame = &array_last(&graph->frames);
        Term *term = frame->term;
        if (frame->next_operand < awaited_operands(term)) {
            enter(tapes, graph, term_operands(term)[frame->next_operand++]);
            continue;
        }
        graph->frames.count--;
        term->visit = graph->visits;
        term->memo.bits = emit_term(tapes, term);
        array_push(&tapes->pending, (Operand){.index = (unsigned)term->memo.bits});
    }
}

static void flatten(Tapes *tapes, Graph *graph, const Scalar *outputs, size_t count) {
    Code *code = &tapes->code;
    code->instructions.count = code->operands.count = code->tables.count = code->externs.count = 0;
    tapes->params.count = 0;
    code->output_count = count;
    code->inputs = 0;
    code->digest = count;
    graph->visits++;
    for (size_t i = 0; i < count; i++) flatten_output(tapes, graph, outputs[i]);
    take_operands(tapes, count);
}

// Unlike the digest, this tells apart extern classes that share a name.
static uint64_t code_key(const Code *code) {
    uint64_t key = code->digest;
    for (size_t i = 0; i < code->externs.count; i++) key = hash_pointer(key, code->externs.items[i].class);
    return key;
}

static void copy_constants(Tape *tape, Table *table) {
    table->first = (uint32_t)tape->constants.count;
    for (size_t i = 0; i < table->count; i++) array_push(&tape->constants, (float)table->source->items[i].number);
    table->source = NULL;
}

// Takes over the code's memory, and leaves it empty.
static Tape *tape_create(Code *code, uint64_t key) {
    Tape *tape = mem_alloc(1, sizeof *tape);
    *tape = (Tape){.code = *code, .key = key};
    *code = (Code){0};
    for (size_t i = 0; i < tape->code.tables.count; i++)
        if (tape->code.tables.items[i].storage == CELLS_IN_CONSTANTS) copy_constants(tape, &tape->code.tables.items[i]);
    for (size_t i = 0; i < tape->code.externs.count; i++) {
        const Extern *function = &tape->code.externs.items[i];
        if (function->class->retain) function->class->retain(function->data);
    }
    tape_allocate_registers(tape);
    return tape;
}

Formula formula_create(Tapes *tapes, Graph *graph, const Scalar *outputs, size_t count) {
    flatten(tapes, graph, outputs, count);
    uint64_t key = code_key(&tapes->code);
    MapEntry *entry = map_insert(&tapes->by_key, key);
    if (!entry->pointer) entry->pointer = tape_create(&tapes->code, key);
    Tape *tape = entry->pointer;
    tape->users++;
    for (size_t i = 0; i < tapes->params.count; i++) scalar_retain(tapes->params.items[i]);
    return (Formula){tape, mem_copy(tapes->params.items, tapes->params.count, sizeof(Scalar)), tapes->params.count};
}

void formula_destroy(Tapes *tapes, Graph *graph, Formula *formula) {
    if (!formula->tape) return;
    for (size_t i = 0; i < formula->param_count; i++) scalar_release(graph, formula->params[i]);
    free(formula->params);
    Tape *tape = map_find(&tapes->by_key, formula->tape->key)->pointer;
    if (--tape->users == 0) {
        map_remove(&tapes->by_key, tape->key);
        tape_destroy(tape);
    }
    *formula = (Formula){0};
}

void formula_params(const Formula *formula, Graph *graph, double time, float *params) {
    for (size_t i = 0; i < formula->param_count; i++) params[i] = (float)scalar_at(graph, formula->params[i], time);
}

Inputs tape_inputs(const Tape *tape) { return tape->code.inputs; }

uint64_t tape_digest(const Tape *tape) { return tape->code.digest; }

size_t tape_resolution(const Tape *tape) {
    size_t highest = 0;
    for (size_t i = 0; i < tape->code.externs.count; i++)
        if (tape->code.externs.items[i].resolution > highest) highest = tape->code.externs.items[i].resolution;
    return highest;
}
