// Functions of numbers, applied to each component of a vector.
#include "runtime/builtins/support.h"
#include "runtime/math/vec.h"
#include "runtime/vm/collections.h"

enum { MOST_OPERANDS = 5 };

// One component of a result, from that component of each operand.
typedef Scalar Formula(Graph *g, const Scalar *x);

static bool apply_by_component(Vm *vm, Formula *formula, const Value *args, int count, Value *result) {
    Scalar operands[3][MOST_OPERANDS], out[3] = {0};
    int width = 1, widest = 0;
    for (int i = 0; i < count; i++) {
        Scalar v[3];
        int own_width = read_scalars(vm, &args[i], v);
        if (own_width > 1) {
            if (width > 1 && own_width != width) return mismatch_error(vm, args[widest], args[i]);
            width = own_width;
            widest = i;
        }
        for (int k = 0; k < 3; k++) operands[k][i] = v[k < own_width ? k : 0];
    }
    for (int k = 0; k < width; k++) out[k] = formula(vm->graph, operands[k]);
    return give_vector(vm, result, type_of_vector(width), svec3_load(out));
}

// Inline, so that for plain numbers and vectors each built-in comes down to its formula.
__attribute__((always_inline)) static inline bool apply(Vm *vm, Formula *formula, const Value *args, int count,
                                                        Value *result) {
    Type type = TYPE_NUMBER;
    for (int i = 0; i < count; i++) {
        Type own = args[i].type;
        if (own == TYPE_NUMBER || own == type) continue;
        if (type != TYPE_NUMBER || (own != TYPE_VEC2 && own != TYPE_VEC3))
            return apply_by_component(vm, formula, args, count, result);
        type = own;
    }
    *result = (Value){.type = type};
    for (int k = 0; k <= (int)type - TYPE_NUMBER; k++) {
        Scalar x[MOST_OPERANDS];
        for (int i = 0; i < count; i++) x[i] = scalar(args[i].vector[args[i].type == TYPE_NUMBER ? 0 : k]);
        result->vector[k] = formula(vm->graph, x).number;
    }
    return true;
}

static inline Scalar clamp(Graph *g, Scalar x, Scalar low, Scalar high) { return s_min(g, s_max(g, x, low), high); }

// Exactly a at 0 and exactly b at 1.
static inline Scalar blend(Graph *g, Scalar a, Scalar b, Scalar t) {
    return s_add(g, s_mul(g, a, s_sub(g, scalar(1), t)), s_mul(g, b, t));
}

static inline Scalar share(Graph *g, Scalar from, Scalar to, Scalar x) {
    return s_div(g, s_sub(g, x, from), s_sub(g, to, from));
}

static inline Scalar smoothstep(Graph *g, Scalar from, Scalar to, Scalar x) {
    Scalar t = clamp(g, share(g, from, to, x), scalar(0), scalar(1));
    Scalar smooth = s_mul(g, s_mul(g, t, t), s_sub(g, scalar(3), s_add(g, t, t)));
    return s_select(g, s_equal(g, from, to), s_less_equal(g, from, x), smooth);
}

// Defines a built-in of `count` parameters by its value in terms of the graph g and the operands x[0], x[1], ...
#define BY_COMPONENT(name, count, value)                                                                               \
    static inline Scalar name##_formula(Graph *g, const Scalar *x) { return value; }                                   \
    static bool builtin_##name(Vm *vm, const Value *args, Value *result) {                                             \
        return apply(vm, name##_formula, args, count, result);                                                         \
    }

BY_COMPONENT(sin, 1, s_sin(g, x[0]))
BY_COMPONENT(cos, 1, s_cos(g, x[0]))
BY_COMPONENT(tan, 1, s_tan(g, x[0]))
BY_COMPONENT(asin, 1, s_asin(g, x[0]))
BY_COMPONENT(acos, 1, s_acos(g, x[0]))
BY_COMPONENT(atan, 1, s_atan2(g, x[0], scalar(1)))
BY_COMPONENT(atan2, 2, s_atan2(g, x[0], x[1]))
BY_COMPONENT(radians, 1, s_mul(g, x[0], scalar(radians(1))))
BY_COMPONENT(degrees, 1, s_mul(g, x[0], scalar(degrees(1))))
BY_COMPONENT(sqrt, 1, s_sqrt(g, x[0]))
BY_COMPONENT(pow, 2, s_pow(g, x[0], x[1]))
BY_COMPONENT(exp, 1, s_exp(g, x[0]))
BY_COMPONENT(log, 1, s_log(g, x[0]))
BY_COMPONENT(abs, 1, s_abs(g, x[0]))
BY_COMPONENT(sign, 1, s_sign(g, x[0]))
BY_COMPONENT(floor, 1, s_floor(g, x[0]))
BY_COMPONENT(ceil, 1, s_ceil(g, x[0]))
BY_COMPONENT(round, 1, s_round(g, x[0]))
BY_COMPONENT(fract, 1, s_sub(g, x[0], s_floor(g, x[0])))
BY_COMPONENT(clamp, 3, clamp(g, x[0], x[1], x[2]))
BY_COMPONENT(lerp, 3, blend(g, x[0], x[1], x[2]))
BY_COMPONENT(step, 2, s_less_equal(g, x[0], x[1]))
BY_COMPONENT(smoothstep, 3, smoothstep(g, x[0], x[1], x[2]))
BY_COMPONENT(remap, 5, blend(g, x[3], x[4], share(g, x[1], x[2], x[0])))

// Exact at powers of two, where the quotient of logarithms alone can fall just short, and `floor` would be one out.
static inline Scalar logarithm2(Graph *g, Scalar x) {
    Scalar quotient = s_div(g, s_log(g, x), scalar(M_LN2)), whole = s_round(g, quotient);
    return s_select(g, s_equal(g, s_pow(g, scalar(2), whole), x), whole, quotient);
}

BY_COMPONENT(log2, 1, logarithm2(g, x[0]))

static bool builtin_pi(Vm *vm, const Value *args, Value *result) {
    (void)args;
    return give_number(vm, result, scalar(PI));
}

static bool builtin_tau(Vm *vm, const Value *args, Value *result) {
    (void)args;
    return give_number(vm, result, scalar(2 * PI));
}

// Combines `start` with each item in turn.
static bool reduce(Vm *vm, Formula *formula, Value start, const List *items, Value *result) {
    Types numeric = IS(NUMBER) | IS(VEC2) | IS(VEC3);
    size_t count = list_count(items);
    if (!vm_check_limit(vm, LIMIT_STEPS, (double)count)) return false;
    Value best = value_retain(start);
    for (size_t i = 0; i < count; i++) {
        Value pair[2] = {best, list_get(items, i)};
        bool ok = numeric >> value_type(pair[1]) & 1 ? apply(vm, formula, pair, 2, &best)
                                                     : argument_error(vm, 0, "a[i]", numeric, pair[1]);
        value_release(vm, pair[0]);
        if (!ok) return false;
    }
    return give(result, best);
}

static inline bool extreme(Vm *vm, const char *name, Formula *formula, const Value *args, Value *result) {
    bool has_list = args[0].type == TYPE_LIST, has_second = args[1].type != TYPE_NIL;
    bool has_more = list_count(args[2].list) > 0;
    if (has_list ? has_second || has_more : !has_second)
        return vm_error(vm, "`%s` takes two or more values, or one list", name);
    if (has_list) {
        if (!list_count(args[0].list))
            return vm_error_at(vm, vm_argument_span(vm, 0), "an empty list has no `%s`", name);
        return reduce(vm, formula, list_get(args[0].list, 0), args[0].list, result);
    }
    if (!has_more) return apply(vm, formula, args, 2, result);
    Value start;
    if (!apply(vm, formula, args, 2, &start)) return false;
    bool ok = reduce(vm, formula, start, args[2].list, result);
    value_release(vm, start);
    return ok;
}

static inline Scalar lesser(Graph *g, const Scalar *x) { return s_min(g, x[0], x[1]); }
static inline Scalar greater(Graph *g, const Scalar *x) { return s_max(g, x[0], x[1]); }

static bool builtin_min(Vm *vm, const Value *args, Value *result) { return extreme(vm, "min", lesser, args, result); }
static bool builtin_max(Vm *vm, const Value *args, Value *result) { return extreme(vm, "max", greater, args, result); }

static const Builtin rows[] = {
#include "runtime/builtins/maths.def"
};
const BuiltinGroup maths_builtins = {"maths", rows, COUNT_OF(rows)};
