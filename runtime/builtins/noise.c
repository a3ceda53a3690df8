// Noise, sums of it over octaves, flows and cells.
#include "runtime/builtins/support.h"
#include "runtime/signal/cells.h"
#include "runtime/signal/wide.h"
#include "runtime/vm/collections.h"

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

// What each octave's noise goes through before it is added.
typedef Scalar Shaping(Graph *g, Scalar layer);

static Scalar unshaped(Graph *g, Scalar layer) {
    (void)g;
    return layer;
}

static Scalar ridge(Graph *g, Scalar layer) {
    Scalar crest = s_sub(g, scalar(1), s_abs(g, layer));
    return s_mul(g, crest, crest);
}

// The arguments that the sums over octaves share.
typedef struct {
    Scalar point[4], gain, lacunarity, seed;
    int dimensions, octaves;
} Fractal;

static bool read_fractal(Vm *vm, const Value *args, Fractal *fractal) {
    double octaves = args[1].number;
    *fractal = (Fractal){
        .gain = read_scalar(vm, &args[2]), .lacunarity = read_scalar(vm, &args[3]), .seed = read_scalar(vm, &args[4])};
    if (octaves > MOST_OCTAVES)
        return vm_error_at(vm, vm_argument_span(vm, 1), "too many octaves: the limit is %d", MOST_OCTAVES);
    if (octaves < 1 || octaves != floor(octaves))
        return vm_error_at(vm, vm_argument_span(vm, 1), "`octaves` must be a whole number, 1 or more, not %.14g",
                           octaves);
    fractal->octaves = (int)octaves;
    fractal->dimensions = read_point(vm, &args[0], &args[5], fractal->point);
    return true;
}

static Scalar sum_octaves(Graph *g, const Fractal *fractal, Shaping *shape) {
    Scalar placed[4], frequency = scalar(1), weight = scalar(1), sum = scalar(0), total_weight = scalar(0);
    for (int octave = 0; octave < fractal->octaves; octave++) {
        place_octave(g, fractal->point, fractal->dimensions, frequency, octave, placed);
        Scalar layer = shape(g, s_noise(g, placed, fractal->dimensions, fractal->seed));
        sum = s_add(g, sum, s_mul(g, layer, weight));
        total_weight = s_add(g, total_weight, s_abs(g, weight));
        weight = s_mul(g, weight, fractal->gain);
        frequency = s_mul(g, frequency, fractal->lacunarity);
    }
    return s_div(g, sum, total_weight);
}

static bool give_fractal(Vm *vm, const Value *args, Shaping *shape, Value *result) {
    Fractal fractal;
    return read_fractal(vm, args, &fractal) && give_number(vm, result, sum_octaves(vm->graph, &fractal, shape));
}

static bool builtin_fbm(Vm *vm, const Value *args, Value *result) { return give_fractal(vm, args, unshaped, result); }
static bool builtin_turbulence(Vm *vm, const Value *args, Value *result) {
    return give_fractal(vm, args, s_abs, result);
}
static bool builtin_ridged(Vm *vm, const Value *args, Value *result) { return give_fractal(vm, args, ridge, result); }

// The slope along an axis of one of three unrelated fields of fbm. Central differences commute as derivatives do, so a
// curl made of them has no divergence at the scale of their step, which is long enough for floats to resolve.
static Scalar potential_slope(Graph *g, const Fractal *fractal, int field, int axis) {
    static const double shifts[3][3] = {{0, 0, 0}, {31.416, -17.853, 12.793}, {-23.145, 9.271, -41.637}};
    const double step = 1.0 / 256;
    Scalar heights[2];
    for (int side = 0; side < 2; side++) {
        Fractal moved = *fractal;
        for (int i = 0; i < 3 && i < fractal->dimensions; i++) {
            double nudge = i != axis ? 0 : side ? step : -step;
            moved.point[i] = s_add(g, fractal->point[i], scalar(shifts[field][i] + nudge));
        }
        heights[side] = sum_octaves(g, &moved, unshaped);
    }
    return s_mul(g, s_sub(g, heights[1], heights[0]), scalar(0.5 / step));
}

static bool builtin_curl(Vm *vm, const Value *args, Value *result) {
    Graph *g = vm->graph;
    Fractal fractal;
    if (!read_fractal(vm, args, &fractal)) return false;
    Type type = read_type(&args[0]);
    if (type == TYPE_VEC2) {
        SVec3 flow = {potential_slope(g, &fractal, 0, 1), s_neg(g, potential_slope(g, &fractal, 0, 0)), scalar(0)};
        return give_vector(vm, result, TYPE_VEC2, flow);
    }
    if (type == TYPE_NUMBER) {
        fractal.point[3] = fractal.point[1];
        fractal.point[1] = fractal.point[2] = scalar(0);
        fractal.dimensions += 2;
    }
    Scalar flow[3];
    for (int axis = 0; axis < 3; axis++) {
        int next = (axis + 1) % 3, last = (axis + 2) % 3;
        flow[axis] = s_sub(g, potential_slope(g, &fractal, last, next), potential_slope(g, &fractal, next, last));
    }
    return give_vector(vm, result, TYPE_VEC3, svec3_load(flow));
}

static bool builtin_cells(Vm *vm, const Value *args, Value *result) {
    Scalar point[4];
    int dimensions = read_point(vm, &args[0], &args[3], point);
    SCell cell = s_cells(vm->graph, point, dimensions, read_scalar(vm, &args[1]), read_scalar(vm, &args[2]));
    *result = record_create(vm, 5);
    record_set_chars(vm, result->record, "near", value_from_scalars(vm, TYPE_NUMBER, &cell.near));
    record_set_chars(vm, result->record, "second", value_from_scalars(vm, TYPE_NUMBER, &cell.second));
    record_set_chars(vm, result->record, "edge", value_from_scalars(vm, TYPE_NUMBER, &cell.edge));
    record_set_chars(vm, result->record, "id", value_from_scalars(vm, TYPE_NUMBER, &cell.id));
    record_set_chars(vm, result->record, "centre", value_from_scalars(vm, read_type(&args[0]), cell.centre));
    return true;
}

static const Builtin rows[] = {
#include "runtime/builtins/noise.def"
};
const BuiltinGroup noise_builtins = {"noise", rows, COUNT_OF(rows)};
