// Geometry on vectors. A vec2 is worked on as a vec3 whose z is 0.
#include "runtime/builtins/support.h"

// The commonest functions take a short way with plain vectors. It rounds just as the way on Scalars does.

typedef struct {
    double x, y, z;
} Plain;

static inline bool is_plain(const Value *value) { return value->type == TYPE_VEC3 || value->type == TYPE_VEC2; }
static inline bool are_plain_and_alike(const Value *args) { return is_plain(&args[0]) && args[0].type == args[1].type; }

static inline Plain read_plain(const Value *value) {
    const volatile double *v = value->vector; // loaded one by one, for the reason that registers.h gives
    return (Plain){v[0], v[1], value->type == TYPE_VEC3 ? v[2] : 0};
}

static inline double plain_dot(Plain a, Plain b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

static inline bool give_plain(Value *result, Type type, double x, double y, double z) {
    result->type = type;
    result->vector[0] = x;
    result->vector[1] = y;
    result->vector[2] = z;
    return true;
}

// Keeps the general way out of line, so that the short way needs no stack frame.
#define GENERAL __attribute__((noinline)) static bool

GENERAL any_dot(Vm *vm, const Value *args, Value *result) {
    if (!check_same_type(vm, args)) return false;
    if (read_type(&args[0]) == TYPE_QUAT)
        return give_number(vm, result, squat_dot(vm->graph, read_quat(vm, &args[0]), read_quat(vm, &args[1])));
    return give_number(vm, result, svec3_dot(vm->graph, read_vector(vm, &args[0]), read_vector(vm, &args[1])));
}

GENERAL any_cross(Vm *vm, const Value *args, Value *result) {
    if (!check_same_type(vm, args)) return false;
    SVec3 product = svec3_cross(vm->graph, read_vector(vm, &args[0]), read_vector(vm, &args[1]));
    if (read_type(&args[0]) == TYPE_VEC2) return give_number(vm, result, product.z);
    return give_vector(vm, result, TYPE_VEC3, product);
}

GENERAL any_length(Vm *vm, const Value *args, Value *result) {
    Graph *g = vm->graph;
    if (read_type(&args[0]) != TYPE_QUAT) return give_number(vm, result, svec3_length(g, read_vector(vm, &args[0])));
    SQuat q = read_quat(vm, &args[0]);
    return give_number(vm, result, s_sqrt(g, squat_dot(g, q, q)));
}

GENERAL any_distance(Vm *vm, const Value *args, Value *result) {
    if (!check_same_type(vm, args)) return false;
    SVec3 difference = svec3_sub(vm->graph, read_vector(vm, &args[0]), read_vector(vm, &args[1]));
    return give_number(vm, result, svec3_length(vm->graph, difference));
}

GENERAL any_normalize(Vm *vm, const Value *args, Value *result) {
    Type type = read_type(&args[0]);
    if (type == TYPE_QUAT) return give_quat(vm, result, squat_normalize(vm->graph, read_quat(vm, &args[0])));
    return give_vector(vm, result, type, svec3_normalize(vm->graph, read_vector(vm, &args[0])));
}

static bool builtin_dot(Vm *vm, const Value *args, Value *result) {
    if (!are_plain_and_alike(args)) return any_dot(vm, args, result);
    return give_plain(result, TYPE_NUMBER, plain_dot(read_plain(&args[0]), read_plain(&args[1])), 0, 0);
}

static bool builtin_cross(Vm *vm, const Value *args, Value *result) {
    if (!are_plain_and_alike(args)) return any_cross(vm, args, result);
    Plain a = read_plain(&args[0]), b = read_plain(&args[1]);
    double z = a.x * b.y - a.y * b.x;
    if (args[0].type == TYPE_VEC2) return give_plain(result, TYPE_NUMBER, z, 0, 0);
    return give_plain(result, TYPE_VEC3, a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, z);
}

static bool builtin_length(Vm *vm, const Value *args, Value *result) {
    if (!is_plain(&args[0])) return any_length(vm, args, result);
    Plain v = read_plain(&args[0]);
    return give_plain(result, TYPE_NUMBER, sqrt(plain_dot(v, v)), 0, 0);
}

static bool builtin_distance(Vm *vm, const Value *args, Value *result) {
    if (!are_plain_and_alike(args)) return any_distance(vm, args, result);
    Plain a = read_plain(&args[0]), b = read_plain(&args[1]), v = {a.x - b.x, a.y - b.y, a.z - b.z};
    return give_plain(result, TYPE_NUMBER, sqrt(plain_dot(v, v)), 0, 0);
}

static bool builtin_normalize(Vm *vm, const Value *args, Value *result) {
    if (!is_plain(&args[0])) return any_normalize(vm, args, result);
    Plain v = read_plain(&args[0]);
    double length = sqrt(plain_dot(v, v));
    if (length == 0) return give_plain(result, args[0].type, v.x, v.y, v.z);
    return give_plain(result, args[0].type, v.x / length, v.y / length, v.z / length);
}

static bool builtin_reflect(Vm *vm, const Value *args, Value *result) {
    if (!check_same_type(vm, args)) return false;
    Graph *g = vm->graph;
    SVec3 direction = read_vector(vm, &args[0]), normal = read_vector(vm, &args[1]);
    SVec3 twice_along_normal = svec3_scale(g, normal, s_mul(g, scalar(2), svec3_dot(g, direction, normal)));
    return give_vector(vm, result, read_type(&args[0]), svec3_sub(g, direction, twice_along_normal));
}

// Snell's law scales the part along the surface by the ratio; the part along the normal makes up a unit length.
static bool builtin_refract(Vm *vm, const Value *args, Value *result) {
    if (!check_same_type(vm, args)) return false;
    Graph *g = vm->graph;
    SVec3 direction = read_vector(vm, &args[0]), normal = read_vector(vm, &args[1]);
    SVec3 along_surface = svec3_sub(g, direction, svec3_scale(g, normal, svec3_dot(g, direction, normal)));
    SVec3 bent = svec3_scale(g, along_surface, read_scalar(vm, &args[2]));
    Scalar cos_squared = s_sub(g, scalar(1), svec3_dot(g, bent, bent));
    SVec3 refracted = svec3_sub(g, bent, svec3_scale(g, normal, s_sqrt(g, cos_squared)));
    SVec3 passed = svec3_select(g, s_less(g, cos_squared, scalar(0)), svec3(0, 0, 0), refracted);
    return give_vector(vm, result, read_type(&args[0]), passed);
}

static inline SVec3 complex_product(Graph *g, SVec3 a, SVec3 b) {
    return (SVec3){s_sub(g, s_mul(g, a.x, b.x), s_mul(g, a.y, b.y)), s_add(g, s_mul(g, a.x, b.y), s_mul(g, a.y, b.x)),
                   scalar(0)};
}

static bool builtin_cmul(Vm *vm, const Value *args, Value *result) {
    SVec3 a = read_vector(vm, &args[0]), b = read_vector(vm, &args[1]);
    return give_vector(vm, result, TYPE_VEC2, complex_product(vm->graph, a, b));
}

static bool builtin_cdiv(Vm *vm, const Value *args, Value *result) {
    Graph *g = vm->graph;
    SVec3 a = read_vector(vm, &args[0]), b = read_vector(vm, &args[1]), conjugate = {b.x, s_neg(g, b.y), b.z};
    return give_vector(vm, result, TYPE_VEC2, svec3_divide(g, complex_product(g, a, conjugate), svec3_dot(g, b, b)));
}

static bool builtin_polar(Vm *vm, const Value *args, Value *result) {
    Graph *g = vm->graph;
    Scalar angle = read_scalar(vm, &args[1]);
    SVec3 direction = {s_cos_degrees(g, angle), s_sin_degrees(g, angle), scalar(0)};
    return give_vector(vm, result, TYPE_VEC2, svec3_scale(g, direction, read_scalar(vm, &args[0])));
}

static const Builtin rows[] = {
#include "runtime/builtins/vectors.def"
};
const BuiltinGroup vectors_builtins = {"vectors", rows, COUNT_OF(rows)};
