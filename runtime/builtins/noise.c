// Noise, and sums of it over octaves.
#include "runtime/builtins/support.h"
#include "runtime/signal/wide.h"

// By then the finest octave of the usual series is below the precision of a texture's coordinates.
enum { MOST_OCTAVES = 32 };

// Writes p's coordinates, then w if it is given, and returns their number.
static int read_point(Vm *vm, const Value *p, const Value *w, Scalar point[4]) {
    int dimensions = read_scalars(vm, p, point);
    if (w->type != TYPE_NIL) point[dimensions++] = read_scalar(vm, w);
    return dimensions;
}

static bool builtin_noise(Vm *vm, const Value *args, Value *result) {
    Scalar point[4];
    int dimensions = read_point(vm, &args[0], &args[2], point);
    return give_number(vm, result, s_noise(vm->graph, point, dimensions, read_scalar(vm, &args[1])));
}

static bool builtin_perlin(Vm *vm, const Value *args, Value *result) {
    Scalar point[3];
    svec3_store(read_vector(vm, &args[0]), point);
    return give_number(vm, result, s_perlin(vm->graph, point));
}

// Each octave is shifted further, so that their lattices, where noise is 0, do not line up.
static void place_octave(Graph *g, const Scalar *point, int dimensions, Scalar frequency, int octave, Scalar *out) {
    static const double shift[4] = {7.3819, 11.7549, 5.5698, 13.2071};
    for (int i = 0; i < dimensions; i++)
        out[i] = octave ? s_add(g, s_mul(g, point[i], frequency), scalar(shift[i] * octave)) : point[i];
}

static bool sum_octaves(Vm *vm, const Value *args, bool is_folded, Value *result) {
    double octaves = args[1].number;
    if (octaves > MOST_OCTAVES)
        return vm_error_at(vm, vm_argument_span(vm, 1), "too many octaves: the limit is %d", MOST_OCTAVES);
    if (octaves < 1 || octaves != floor(octaves))
        return vm_error_at(vm, vm_argument_span(vm, 1), "`octaves` must be a whole number, 1 or more, not %.14g",
                           octaves);
    Graph *g = vm->graph;
    Scalar gain = read_scalar(vm, &args[2]), lacunarity = read_scalar(vm, &args[3]), seed = read_scalar(vm, &args[4]);
    Scalar point[4], placed[4], frequency = scalar(1), weight = scalar(1), sum = scalar(0), total_weight = scalar(0);
    int dimensions = read_point(vm, &args[0], &args[5], point);
    for (int octave = 0; octave < octaves; octave++) {
        place_octave(g, point, dimensions, frequency, octave, placed);
        Scalar layer = s_noise(g, placed, dimensions, seed);
        sum = s_add(g, sum, s_mul(g, is_folded ? s_abs(g, layer) : layer, weight));
        total_weight = s_add(g, total_weight, s_abs(g, weight));
        weight = s_mul(g, weight, gain);
        frequency = s_mul(g, frequency, lacunarity);
    }
    return give_number(vm, result, s_div(g, sum, total_weight));
}

static bool builtin_fbm(Vm *vm, const Value *args, Value *result) { return sum_octaves(vm, args, false, result); }
static bool builtin_turbulence(Vm *vm, const Value *args, Value *result) { return sum_octaves(vm, args, true, result); }

static const Builtin rows[] = {
#include "runtime/builtins/noise.def"
};
const BuiltinGroup noise_builtins = {"noise", rows, COUNT_OF(rows)};
