// Image files as textures and skies.
#include "runtime/builtins/support.h"
#include "runtime/math/vec.h"
#include "runtime/stage/studio.h"

#include <string.h>

// The file is every function's first argument.
static Texture *load(Vm *vm, const Value *args) {
    return texture_files_load(&vm->host.studio->textures, vm, args[0].string, vm_argument_span(vm, 0));
}

static bool read_filter(Vm *vm, const Value *args, size_t index, Sampling *sampling) {
    const char *name = args[index].string->chars;
    sampling->is_nearest = strcmp(name, "nearest") == 0;
    if (sampling->is_nearest || strcmp(name, "linear") == 0) return true;
    return vm_error_at(vm, vm_argument_span(vm, index), "`filter` must be \"linear\" or \"nearest\", not \"%s\"", name);
}

static bool read_wrap(Vm *vm, const Value *args, size_t index, Sampling *sampling) {
    static const char *const names[] = {[WRAP_REPEAT] = "repeat", [WRAP_CLAMP] = "clamp", [WRAP_MIRROR] = "mirror"};
    const char *name = args[index].string->chars;
    for (size_t wrap = 0; wrap < COUNT_OF(names); wrap++) {
        if (strcmp(name, names[wrap]) != 0) continue;
        sampling->wrap_u = sampling->wrap_v = (Wrap)wrap;
        return true;
    }
    return vm_error_at(vm, vm_argument_span(vm, index),
                       "`wrap` must be \"repeat\", \"clamp\" or \"mirror\", not \"%s\"", name);
}

// For the functions whose second argument is `uv`, and whose last two, from `filter` on, are the filter and the wrap.
static bool sample(Vm *vm, const Value *args, size_t filter, bool is_srgb, Scalar rgba[4]) {
    Sampling sampling = {.is_srgb = is_srgb};
    if (!read_filter(vm, args, filter, &sampling) || !read_wrap(vm, args, filter + 1, &sampling)) return false;
    Texture *texture = load(vm, args);
    if (!texture) return false;
    SVec3 uv = read_vector(vm, &args[1]);
    texture_sample(vm->graph, texture, sampling, (Scalar[]){uv.x, uv.y}, rgba);
    return true;
}

static bool builtin_image(Vm *vm, const Value *args, Value *result) {
    Scalar rgba[4];
    return sample(vm, args, 3, args[2].boolean, rgba) && give_vector(vm, result, TYPE_VEC3, svec3_load(rgba));
}

// Sampled as `image` is by default, so that a colour and its alpha share one look-up.
static bool builtin_image_alpha(Vm *vm, const Value *args, Value *result) {
    Scalar rgba[4];
    return sample(vm, args, 2, true, rgba) && give_number(vm, result, rgba[3]);
}

static bool builtin_image_size(Vm *vm, const Value *args, Value *result) {
    const Texture *texture = load(vm, args);
    return texture && give(result, value_vec2(texture->picture.width, texture->picture.height));
}

static bool builtin_environment(Vm *vm, const Value *args, Value *result) {
    Sampling sampling = {.is_srgb = args[2].boolean, .wrap_u = WRAP_REPEAT, .wrap_v = WRAP_CLAMP};
    Texture *texture = read_filter(vm, args, 3, &sampling) ? load(vm, args) : NULL;
    if (!texture) return false;
    Graph *g = vm->graph;
    SVec3 dir = read_vector(vm, &args[1]);
    Scalar level = s_sqrt(g, s_add(g, s_mul(g, dir.x, dir.x), s_mul(g, dir.z, dir.z)));
    Scalar uv[] = {s_sub(g, scalar(1), s_mul(g, s_atan2(g, dir.x, dir.z), scalar(1 / (2 * PI)))),
                   s_mul(g, s_atan2(g, level, s_sub(g, scalar(0), dir.y)), scalar(1 / PI))};
    Scalar rgba[4];
    texture_sample(g, texture, sampling, uv, rgba);
    return give_vector(vm, result, TYPE_VEC3, svec3_load(rgba));
}

static const Builtin rows[] = {
#include "runtime/builtins/images.def"
};
const BuiltinGroup images_builtins = {"images", rows, COUNT_OF(rows)};
