// Operations on Scalars that are more than a line of arithmetic: random numbers, noise, tables and outside functions.
#pragma once

#include "runtime/signal/scalar.h"

// In [0, 1): a pure hash of 1 to 4 keys and a seed, each taken as a 32-bit float, and of `stream`, which gives
// independent numbers for one key. The same plain or batched, and in every release.
Scalar s_random(Graph *graph, const Scalar *keys, int count, Scalar seed, int stream);
// The same for `stream` and the two streams after it.
void s_random3(Graph *graph, const Scalar *keys, int count, Scalar seed, int stream, Scalar out[3]);

// Gradient noise in -1..1 over 1 to 4 coordinates.
Scalar s_noise(Graph *graph, const Scalar *point, int dimensions, Scalar seed);
// Ken Perlin's improved noise, with the values of his 2002 reference.
Scalar s_perlin(Graph *graph, const Scalar point[3]);

// Row floor(index), clamped, of a table with `rows` rows of `width` cells. NaN picks the first. Cells may be formulas.
void s_lookup(Graph *graph, const Scalar *cells, size_t rows, int width, Scalar index, Scalar *out);
// The last i with rising[i] <= x, or 0 if there is none.
Scalar s_search(Graph *graph, const double *rising, size_t count, Scalar x);

enum { MAX_EXTERN_WIDTH = 16 };

// A pure function from outside the graph, with up to MAX_EXTERN_WIDTH arguments and as many results.
typedef struct {
    const char *name;
    // On the graph's thread; and on any thread, if the function has no `batch` and gets into a tape.
    void (*plain)(void *data, const double *arguments, double *results);
    // Optional; on any thread. Each argument and result is an array of `count` floats.
    void (*batch)(void *data, size_t count, const float *const *arguments, float *const *results);
    // Optional. Nodes and tapes keep `data` alive through these.
    void (*retain)(void *data);
    void (*release)(void *data);
} ExternClass;

typedef struct {
    const ExternClass *class;
    void *data;
    uint64_t digest; // two externs of one class and digest are the same function, in any run
    int argument_count, result_count;
    size_t resolution; // for a picture its texels, and otherwise 0: about how many samples it takes to miss nothing
} Extern;

void s_extern(Graph *graph, const Extern *function, const Scalar *arguments, Scalar *results);
