#include "runtime/signal/wide.h"

#include "runtime/math/noise.h"
#include "runtime/signal/graph.h"

#include <assert.h>

static bool all_plain(const Scalar *scalars, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!scalar_is_plain(scalars[i])) return false;
    return true;
}

// A node of up to four operands and a seed.
static Scalar seeded_node(Graph *graph, int kind, const Scalar *first, int count, Scalar seed, int stream) {
    Scalar operands[MAX_RANDOM_KEYS + 1];
    memcpy(operands, first, (size_t)count * sizeof *first);
    operands[count] = seed;
    return graph_wide_node(graph, kind, &(WideDetail){.stream = stream}, operands, (size_t)count + 1);
}

Scalar s_random(Graph *graph, const Scalar *keys, int count, Scalar seed, int stream) {
    assert(count >= 1 && count <= MAX_RANDOM_KEYS);
    if (!all_plain(keys, (size_t)count) || !scalar_is_plain(seed))
        return seeded_node(graph, TERM_RANDOM, keys, count, seed, stream);
    float floats[MAX_RANDOM_KEYS];
    for (int i = 0; i < count; i++) floats[i] = (float)keys[i].number;
    return scalar(random_unit(floats, count, (float)seed.number, (uint32_t)stream));
}

void s_random3(Graph *graph, const Scalar *keys, int count, Scalar seed, int stream, Scalar out[3]) {
    if (count != 1 || !scalar_is_plain(keys[0]) || !scalar_is_plain(seed)) {
        for (int i = 0; i < 3; i++) out[i] = s_random(graph, keys, count, seed, stream + i);
        return;
    }
    // Unrolled, the three share the hashes of the seed and the key.
    float key = (float)keys[0].number;
    UNROLLED_FOR(int i = 0; i < 3; i++) {
        out[i] = scalar(random_unit(&key, 1, (float)seed.number, (uint32_t)(stream + i)));
    }
}

Scalar s_noise(Graph *graph, const Scalar *point, int dimensions, Scalar seed) {
    assert(dimensions >= 1 && dimensions <= MAX_NOISE_DIMENSIONS);
    if (!all_plain(point, (size_t)dimensions) || !scalar_is_plain(seed))
        return seeded_node(graph, TERM_NOISE, point, dimensions, seed, 0);
    double numbers[MAX_NOISE_DIMENSIONS] = {0};
    for (int i = 0; i < dimensions; i++) numbers[i] = point[i].number;
    // A constant count lets each case unroll. Adding 0 turns -0, which would print as such, into 0.
    switch (dimensions) {
    case 1: return scalar(gradient_noise(numbers, 1, (float)seed.number) + 0);
    case 2: return scalar(gradient_noise(numbers, 2, (float)seed.number) + 0);
    case 3: return scalar(gradient_noise(numbers, 3, (float)seed.number) + 0);
    default: return scalar(gradient_noise(numbers, 4, (float)seed.number) + 0);
    }
}

Scalar s_perlin(Graph *graph, const Scalar point[3]) {
    if (!all_plain(point, 3)) return graph_node(graph, TERM_PERLIN, point[0], point[1], point[2]);
    return scalar(perlin_noise((double[]){point[0].number, point[1].number, point[2].number}) + 0);
}

static Scalar table_node(Graph *graph, const Scalar *cells, size_t count) {
    return graph_wide_node(graph, TERM_TABLE, &(WideDetail){0}, cells, count);
}

// A table, or the value of all its cells if they are the same.
static Scalar column(Graph *graph, const Scalar *cells, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (cells[i].bits != cells[0].bits) return table_node(graph, cells, count);
    return graph_temporary(graph, cells[0]);
}

static Scalar column_cell(Graph *graph, Scalar index, Scalar cells) {
    if (!scalar_is_kind(cells, TERM_TABLE)) return cells;
    return graph_node(graph, TERM_LOOKUP, index, cells, scalar(0));
}

void s_lookup(Graph *graph, const Scalar *cells, size_t rows, int width, Scalar index, Scalar *out) {
    assert(rows > 0);
    if (scalar_is_plain(index)) {
        const Scalar *row = cells + table_row(index.number, rows) * (size_t)width;
        for (int i = 0; i < width; i++) out[i] = graph_temporary(graph, row[i]);
        return;
    }
    Scalar *gathered = mem_alloc(rows, sizeof *gathered);
    for (int i = 0; i < width; i++) {
        for (size_t row = 0; row < rows; row++) gathered[row] = cells[row * (size_t)width + (size_t)i];
        out[i] = column_cell(graph, index, column(graph, gathered, rows));
    }
    free(gathered);
}

// A plain Scalar is its double, so this serves tables of either.
static Scalar search_numbers(const void *rising, size_t count, double x) {
    size_t first = 0;
    for (size_t half = count / 2; half > 0; count -= half, half = count / 2) {
        double middle;
        memcpy(&middle, (const char *)rising + (first + half) * sizeof middle, sizeof middle);
        if (middle <= x) first += half;
    }
    return scalar((double)first);
}

static Scalar search_table(Graph *graph, Scalar x, Scalar table) {
    if (scalar_is_plain(table)) return scalar(NAN); // the graph is full
    const WideOperands *cells = term_of(table)->wide;
    if (scalar_is_plain(x)) return search_numbers(cells->items, cells->count, x.number);
    return graph_node(graph, TERM_SEARCH, x, table, scalar(0));
}

Scalar s_search(Graph *graph, const double *rising, size_t count, Scalar x) {
    if (scalar_is_plain(x) || count < 2) return search_numbers(rising, count, x.number);
    Scalar *cells = mem_alloc(count, sizeof *cells);
    for (size_t i = 0; i < count; i++) cells[i] = scalar(rising[i]);
    Scalar table = table_node(graph, cells, count);
    free(cells);
    return search_table(graph, x, table);
}

// The call's node; or 0, with the results filled in, if the arguments are plain.
static Scalar call(Graph *graph, const Extern *function, const Scalar *arguments, Scalar *results) {
    size_t count = (size_t)function->argument_count;
    if (!all_plain(arguments, count))
        return graph_wide_node(graph, TERM_CALL, &(WideDetail){.function = *function}, arguments, count);
    double in[MAX_EXTERN_WIDTH] = {0}, out[MAX_EXTERN_WIDTH] = {0};
    for (size_t i = 0; i < count; i++) in[i] = arguments[i].number;
    function->class->plain(function->data, in, out);
    for (int i = 0; i < function->result_count; i++) results[i] = scalar(out[i]);
    return scalar(0);
}

// One result of what `call` returned and filled in.
static Scalar call_result(Graph *graph, Scalar called, const Scalar *results, int index) {
    if (!scalar_is_plain(called)) return graph_node(graph, TERM_RESULT, called, scalar(index), scalar(0));
    return called.number == 0 ? results[index] : scalar(NAN);
}

void s_extern(Graph *graph, const Extern *function, const Scalar *arguments, Scalar *results) {
    assert(function->argument_count <= MAX_EXTERN_WIDTH && function->result_count <= MAX_EXTERN_WIDTH);
    Scalar called = call(graph, function, arguments, results);
    for (int i = 0; i < function->result_count; i++) results[i] = call_result(graph, called, results, i);
}

static Scalar *kept_results(Term *call_term) { return call_term->wide->items + call_term->wide->count; }

Scalar wide_rebuild(Graph *graph, Term *term, const Scalar *operands) {
    size_t count = term_operand_count(term);
    switch (term->kind) {
    case TERM_PERLIN: return s_perlin(graph, operands);
    case TERM_LOOKUP: return column_cell(graph, operands[0], operands[1]);
    case TERM_SEARCH: return search_table(graph, operands[0], operands[1]);
    case TERM_RANDOM: return s_random(graph, operands, (int)count - 1, operands[count - 1], term->wide->detail.stream);
    case TERM_NOISE: return s_noise(graph, operands, (int)count - 1, operands[count - 1]);
    case TERM_TABLE: return column(graph, operands, count);
    case TERM_CALL: return call(graph, &term->wide->detail.function, operands, kept_results(term));
    default: return call_result(graph, operands[0], kept_results(term_of(term->operands[0])), (int)operands[1].number);
    }
}
