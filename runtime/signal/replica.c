// A replica is a list of steps over an array of slots. Each number and each result has a slot of its own.
#include "runtime/signal/replica.h"

#include "lang/base/hash.h"
#include "lang/base/map.h"
#include "runtime/signal/postorder.h"

typedef struct {
    int kind;        // as of a Term, but never an input, a table or a result
    uint32_t detail; // the stream, or the number of the extern
    uint32_t first;  // in the replica's operands; a table's cells follow the index
    uint32_t count;
    uint32_t out; // the first slot that it writes
} Step;

struct Replica {
    ARRAY(Step) steps;
    ARRAY(uint32_t) operands; // the outputs come last
    ARRAY(double) slots;      // time is the first
    ARRAY(Extern) externs;
    size_t output_count;
    uint64_t digest;
};

typedef struct {
    Replica *replica;
    Map slots; // by node; a table has no slot, and is here once its cells are
} Copier;

static uint32_t add_slot(Replica *replica, double value) {
    array_push(&replica->slots, value);
    return (uint32_t)replica->slots.count - 1;
}

static uint32_t slot_of(const Copier *copier, Scalar s) {
    if (scalar_is_plain(s)) return add_slot(copier->replica, s.number);
    return (uint32_t)map_find(&copier->slots, (uintptr_t)term_of(s))->number;
}

static void add_operands(const Copier *copier, const Scalar *operands, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = slot_of(copier, operands[i]);
        array_push(&copier->replica->operands, slot);
    }
}

static uint32_t add_extern(Replica *replica, const Extern *function) {
    const ExternClass *class = function->class;
    if (class->retain) class->retain(function->data);
    replica->digest = hash_mix(replica->digest, function->digest);
    if (class->name) replica->digest = hash_bytes(replica->digest, class->name, strlen(class->name));
    array_push(&replica->externs, *function);
    return (uint32_t)replica->externs.count - 1;
}

static uint32_t add_step(const Copier *copier, const Term *term) {
    Replica *replica = copier->replica;
    Step step = {.kind = term->kind, .first = (uint32_t)replica->operands.count};
    if (term->kind == TERM_LOOKUP || term->kind == TERM_SEARCH) {
        const WideOperands *table = term_of(term->operands[1])->wide;
        add_operands(copier, term->operands, 1);
        add_operands(copier, table->items, table->count);
    } else {
        add_operands(copier, term_operands(term), term_operand_count(term));
    }
    step.count = (uint32_t)replica->operands.count - step.first;
    step.out = add_slot(replica, 0);
    if (term->kind == TERM_RANDOM) step.detail = (uint32_t)term->wide->detail.stream;
    if (term->kind == TERM_CALL) {
        step.detail = add_extern(replica, &term->wide->detail.function);
        for (int i = 1; i < term->wide->detail.function.result_count; i++) add_slot(replica, 0);
    }
    array_push(&replica->steps, step);
    return step.out;
}

// For a node whose operands have been copied.
static uint64_t copy_term(void *copier, const Term *term) {
    if (term->kind == TERM_INPUT || term->kind == TERM_TABLE) return 0;
    if (term->kind == TERM_RESULT) return slot_of(copier, term->operands[0]) + (uint32_t)term->operands[1].number;
    return add_step(copier, term);
}

Replica *replica_create(const Scalar *formulas, size_t count) {
    Replica *replica = mem_zeroed(1, sizeof *replica);
    Copier copier = {.replica = replica};
    add_slot(replica, 0);
    for (size_t i = 0; i < count; i++) postorder_number(&copier.slots, formulas[i], copy_term, &copier);
    add_operands(&copier, formulas, count);
    map_free(&copier.slots);
    replica->output_count = count;
    uint64_t digest = hash_bytes(replica->digest, replica->steps.items, replica->steps.count * sizeof(Step));
    digest = hash_bytes(digest, replica->operands.items, replica->operands.count * sizeof(uint32_t));
    replica->digest = hash_bytes(digest, replica->slots.items, replica->slots.count * sizeof(double));
    return replica;
}

void replica_destroy(Replica *replica) {
    if (!replica) return;
    for (size_t i = 0; i < replica->externs.count; i++) {
        const Extern *function = &replica->externs.items[i];
        if (function->class->release) function->class->release(function->data);
    }
    array_free(&replica->steps);
    array_free(&replica->operands);
    array_free(&replica->slots);
    array_free(&replica->externs);
    free(replica);
}

uint64_t replica_digest(const Replica *replica) { return replica->digest; }

const Extern *replica_extern(const Replica *replica, size_t index) {
    return index < replica->externs.count ? &replica->externs.items[index] : NULL;
}

static void run_call(Replica *replica, const Step *step) {
    const Extern *function = &replica->externs.items[step->detail];
    double arguments[MAX_EXTERN_WIDTH] = {0}, results[MAX_EXTERN_WIDTH] = {0};
    for (size_t i = 0; i < step->count; i++)
        arguments[i] = replica->slots.items[replica->operands.items[step->first + i]];
    function->class->plain(function->data, arguments, results);
    memcpy(replica->slots.items + step->out, results, (size_t)function->result_count * sizeof *results);
}

// Operations on plain Scalars need no graph.
static double step_value(const Replica *replica, const Step *step) {
    const double *slots = replica->slots.items;
    const uint32_t *operands = replica->operands.items + step->first;
    size_t last = step->count - 1;
    if (step->kind == TERM_LOOKUP) return slots[operands[1 + table_row(slots[operands[0]], last)]];
    // What is searched is plain, so its slots are side by side.
    if (step->kind == TERM_SEARCH) return s_search(NULL, slots + operands[1], last, scalar(slots[operands[0]])).number;
    Scalar in[MAX_EXTERN_WIDTH];
    in[0] = in[1] = in[2] = scalar(0);
    for (size_t i = 0; i <= last; i++) in[i] = scalar(slots[operands[i]]);
    switch (step->kind) {
    case TERM_PERLIN: return s_perlin(NULL, in).number;
    case TERM_RANDOM: return s_random(NULL, in, (int)last, in[last], (int)step->detail).number;
    case TERM_NOISE: return s_noise(NULL, in, (int)last, in[last]).number;
    default: return graph_apply(NULL, (ScalarOp)step->kind, in[0], in[1], in[2]).number;
    }
}

void replica_at(Replica *replica, double time, double *values) {
    replica->slots.items[0] = time;
    for (size_t i = 0; i < replica->steps.count; i++) {
        const Step *step = &replica->steps.items[i];
        if (step->kind == TERM_CALL)
            run_call(replica, step);
        else
            replica->slots.items[step->out] = step_value(replica, step);
    }
    size_t first_output = replica->operands.count - replica->output_count;
    for (size_t i = 0; i < replica->output_count; i++)
        values[i] = replica->slots.items[replica->operands.items[first_output + i]];
}
