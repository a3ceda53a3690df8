// Colours, which are vec3s of linear light with the primaries of sRGB.
#include "runtime/builtins/support.h"

static Scalar linear_from_srgb(Graph *g, Scalar encoded) {
    Scalar curve = s_pow(g, s_div(g, s_add(g, encoded, scalar(0.055)), scalar(1.055)), scalar(2.4));
    return s_select(g, s_less_equal(g, encoded, scalar(0.04045)), s_div(g, encoded, scalar(12.92)), curve);
}

static bool builtin_rgb(Vm *vm, const Value *args, Value *result) {
    Scalar color[3];
    for (int i = 0; i < 3; i++) color[i] = linear_from_srgb(vm->graph, read_scalar(vm, &args[i]));
    return give_vector(vm, result, TYPE_VEC3, svec3_load(color));
}

// A primary is full within 60 degrees of its own hue, and fades out over the next 60.
static bool builtin_hsv(Vm *vm, const Value *args, Value *result) {
    Graph *g = vm->graph;
    Scalar hue = read_scalar(vm, &args[0]), saturation = read_scalar(vm, &args[1]), value = read_scalar(vm, &args[2]);
    Scalar color[3];
    for (int i = 0; i < 3; i++) {
        Scalar past_opposite = s_mod(g, s_add(g, hue, scalar(180 - 120 * i)), scalar(360));
        Scalar sixths_away = s_div(g, s_abs(g, s_sub(g, past_opposite, scalar(180))), scalar(60));
        Scalar faded = s_min(g, s_max(g, s_sub(g, sixths_away, scalar(1)), scalar(0)), scalar(1));
        color[i] = linear_from_srgb(g, s_mul(g, value, s_sub(g, scalar(1), s_mul(g, saturation, faded))));
    }
    return give_vector(vm, result, TYPE_VEC3, svec3_load(color));
}

static bool builtin_luminance(Vm *vm, const Value *args, Value *result) {
    if (read_type(&args[0]) == TYPE_NUMBER) return give(result, value_retain(args[0]));
    return give_number(vm, result, svec3_dot(vm->graph, read_vector(vm, &args[0]), svec3(0.2126, 0.7152, 0.0722)));
}

static const Builtin rows[] = {
#include "runtime/builtins/colour.def"
};
const BuiltinGroup colour_builtins = {"colour", rows, COUNT_OF(rows)};
