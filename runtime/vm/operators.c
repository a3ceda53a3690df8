// Arithmetic, comparison, joining and ranges.
#include "runtime/vm/operators.h"

#include "runtime/signal/algebra.h"
#include "runtime/vm/pairs.h"
#include "runtime/vm/vm.h"

static const char *const spellings[] = {
    [OPERATOR_ADD] = "+",    [OPERATOR_SUB] = "-",         [OPERATOR_MUL] = "*",     [OPERATOR_DIV] = "/",
    [OPERATOR_MOD] = "%",    [OPERATOR_POW] = "^",         [OPERATOR_EQUAL] = "==",  [OPERATOR_NOT_EQUAL] = "!=",
    [OPERATOR_LESS] = "<",   [OPERATOR_LESS_EQUAL] = "<=", [OPERATOR_GREATER] = ">", [OPERATOR_GREATER_EQUAL] = ">=",
    [OPERATOR_RANGE] = "..",
};

static bool is_one_of(Type type, Types types) { return types >> type & 1; }
static bool is_ordering(Operator op) { return op >= OPERATOR_LESS && op <= OPERATOR_GREATER_EQUAL; }

// What someone who wrote this probably meant, or NULL.
static const char *operands_hint(Operator op, Type a, Type b) {
    Types both = (Types)1 << a | (Types)1 << b, vectors = IS(VEC2) | IS(VEC3);
    if (both & IS(FUNCTION)) return "a function gives a value only when it is called, as in `f(x)`";
    if (op == OPERATOR_ADD && both & IS(STRING)) return "`str(x)` turns a value into a string";
    if (op == OPERATOR_ADD && both & IS(LIST)) return "to add one item to a list, write `list + [item]`";
    if (op <= OPERATOR_POW && both & IS(LIST)) return "a vector is written with parentheses, as in `(1, 2, 3)`";
    if (op <= OPERATOR_POW && both & IS(BOOL)) return "`if condition { 1 } else { 0 }` turns a bool into a number";
    if (is_ordering(op) && both & vectors) return "compare one component, such as `v.x`, or `length(v)`";
    if (both == vectors) return "`v.xy` makes a vec2 of a vec3, and `(v.x, v.y, 0)` a vec3 of a vec2";
    if (op != OPERATOR_MUL) return NULL;
    if (a == TYPE_VEC3 && is_one_of(b, IS(QUAT) | IS(TRANSFORM))) return "the vector goes on the right, as in `q * v`";
    if (both == (IS(QUAT) | IS(TRANSFORM))) return "`transform(rotate: q)` turns a quat into a transform";
    return NULL;
}

static bool operands_error(Vm *vm, Operator op, Value a, Value b) {
    vm_error(vm, "cannot use `%s` on %s and %s", spellings[op], described(a).text, described(b).text);
    const char *hint = operands_hint(op, value_type(a), value_type(b));
    return hint && diag_hint(vm->host.diags, "%s", hint);
}

// Arithmetic

static Scalar apply(Graph *graph, Operator op, Scalar a, Scalar b) {
    switch (op) {
    case OPERATOR_ADD: return s_add(graph, a, b);
    case OPERATOR_SUB: return s_sub(graph, a, b);
    case OPERATOR_MUL: return s_mul(graph, a, b);
    case OPERATOR_DIV: return s_div(graph, a, b);
    case OPERATOR_MOD: return s_mod(graph, a, b);
    default: return s_pow(graph, a, b);
    }
}

static bool works_by_component(Operator op, Type a, Type b) {
    const Types vectors = IS(NUMBER) | IS(VEC2) | IS(VEC3), algebras = IS(QUAT) | IS(TRANSFORM);
    if (is_one_of(a, vectors) && is_one_of(b, vectors)) return a == b || a == TYPE_NUMBER || b == TYPE_NUMBER;
    if (a == TYPE_NUMBER) return is_one_of(b, algebras) && op == OPERATOR_MUL;
    if (!is_one_of(a, algebras)) return false;
    if (b == TYPE_NUMBER) return op == OPERATOR_MUL || op == OPERATOR_DIV;
    return a == b && (op == OPERATOR_ADD || op == OPERATOR_SUB);
}

static Value by_component(Vm *vm, Operator op, Value a, Value b) {
    Type type = value_type(a) == TYPE_NUMBER ? value_type(b) : value_type(a);
    int width = type_width(type);
    Scalar left[MAX_WIDTH], right[MAX_WIDTH];
    value_spread(vm, b, width, right);
    value_spread(vm, a, width, left);
    for (int i = 0; i < width; i++) left[i] = apply(vm->graph, op, left[i], right[i]);
    return value_from_scalars(vm, type, left);
}

// A quat or a transform, applied to another of its type or to a vec3.
static Value compose(Vm *vm, Value a, Value b) {
    Scalar left[MAX_WIDTH], right[MAX_WIDTH], result[MAX_WIDTH];
    value_scalars(vm, b, right);
    value_scalars(vm, a, left);
    if (value_type(b) == TYPE_QUAT) {
        squat_store(squat_mul(vm->graph, squat_load(left), squat_load(right)), result);
    } else if (value_type(a) == TYPE_QUAT) {
        svec3_store(squat_rotate(vm->graph, squat_load(left), svec3_load(right)), result);
    } else if (value_type(b) == TYPE_VEC3) {
        SAffine m = saffine_load(left);
        svec3_store(saffine_point(vm->graph, &m, svec3_load(right)), result);
    } else {
        SAffine outer = saffine_load(left), inner = saffine_load(right), m = saffine_mul(vm->graph, &outer, &inner);
        saffine_store(&m, result);
    }
    return value_from_scalars(vm, value_type(b), result);
}

static bool join_strings(Vm *vm, const String *a, const String *b, Value *out) {
    double length = (double)a->length + (double)b->length;
    if (!vm_check_limit(vm, LIMIT_STRING, length) || !vm_check_limit(vm, LIMIT_MEMORY, (double)vm->bytes + length))
        return false;
    *out = string_join(vm, a, b);
    return true;
}

static bool append_all(Vm *vm, List *to, const List *from) {
    for (size_t i = 0; i < list_count(from); i++)
        if (!list_push(vm, to, value_retain(list_get(from, i)))) return false;
    return true;
}

static bool join_lists(Vm *vm, const List *a, const List *b, Value *out) {
    if (!list_check_size(vm, (double)list_count(a) + (double)list_count(b))) return false;
    Value joined = list_create(vm, list_count(a) + list_count(b));
    if (!append_all(vm, joined.list, a) || !append_all(vm, joined.list, b)) {
        value_release(vm, joined);
        return false;
    }
    *out = joined;
    return true;
}

static void set_all(Vm *vm, Record *to, const Record *from) {
    for (size_t i = 0; i < record_count(from); i++)
        record_set(vm, to, record_name(from, i), value_retain(record_value(from, i)));
}

static bool merge_records(Vm *vm, const Record *a, const Record *b, Value *out) {
    size_t count = record_count(a) + record_count(b);
    if (!list_check_size(vm, (double)count)) return false;
    *out = record_create(vm, count);
    set_all(vm, out->record, a);
    set_all(vm, out->record, b);
    return true;
}

static bool arithmetic(Vm *vm, Operator op, Value a, Value b, Value *out) {
    Type left = value_type(a), right = value_type(b);
    if (works_by_component(op, left, right)) {
        *out = by_component(vm, op, a, b);
        return true;
    }
    if (op == OPERATOR_MUL && is_one_of(left, IS(QUAT) | IS(TRANSFORM)) && (right == left || right == TYPE_VEC3)) {
        *out = compose(vm, a, b);
        return true;
    }
    if (op == OPERATOR_ADD && left == right) {
        if (left == TYPE_STRING) return join_strings(vm, a.string, b.string, out);
        if (left == TYPE_LIST) return join_lists(vm, a.list, b.list, out);
        if (left == TYPE_RECORD) return merge_records(vm, a.record, b.record, out);
    }
    return operands_error(vm, op, a, b);
}

// Comparison

static bool is_false(Scalar condition) { return condition.number == 0; }

static Scalar components_equal(Vm *vm, Value a, Value b) {
    Scalar left[MAX_WIDTH], right[MAX_WIDTH];
    value_scalars(vm, b, right);
    int width = value_scalars(vm, a, left);
    Scalar equal = s_equal(vm->graph, left[0], right[0]);
    for (int i = 1; i < width; i++) equal = s_and(vm->graph, equal, s_equal(vm->graph, left[i], right[i]));
    return equal;
}

// Whether two values are equal apart from their items, which are left to the walk.
static Scalar surfaces_equal(Vm *vm, PairWalk *walk, Value a, Value b) {
    if (value_type(a) != value_type(b)) return scalar(false);
    if (type_width(value_type(a))) return components_equal(vm, a, b);
    if (a.type == TYPE_STRING) return scalar(string_equal(a.string, b.string));
    if (a.type == TYPE_NIL || pair_is_identical(a, b) || pairs_recall(walk, a, b)) return scalar(true);
    if (!pair_has_one_shape(a, b)) return scalar(false);
    pairs_enter(walk, a, b, value_nil());
    return scalar(true);
}

static Scalar deeply_equal(Vm *vm, Value a, Value b) {
    PairWalk walk = {0};
    Scalar equal = surfaces_equal(vm, &walk, a, b);
    if (!walk.open.count) return equal;
    while (!is_false(equal) && pairs_next(&walk, &a, &b)) {
        Scalar here = surfaces_equal(vm, &walk, a, b);
        equal = is_false(here) ? here : s_and(vm->graph, equal, here);
    }
    pairs_free(&walk);
    return equal;
}

static bool order(Vm *vm, Operator op, Value a, Value b, Value *out) {
    Scalar left, right;
    if (value_type(a) == TYPE_NUMBER && value_type(b) == TYPE_NUMBER) {
        value_scalars(vm, b, &right);
        value_scalars(vm, a, &left);
    } else if (a.type == TYPE_STRING && b.type == TYPE_STRING) {
        left = scalar(string_compare(a.string, b.string));
        right = scalar(0);
    } else {
        return operands_error(vm, op, a, b);
    }
    bool is_reversed = op >= OPERATOR_GREATER, is_strict = op == OPERATOR_LESS || op == OPERATOR_GREATER;
    Scalar low = is_reversed ? right : left, high = is_reversed ? left : right;
    Scalar holds = is_strict ? s_less(vm->graph, low, high) : s_less_equal(vm->graph, low, high);
    *out = value_from_scalars(vm, TYPE_BOOL, &holds);
    return true;
}

static bool equality(Vm *vm, Operator op, Value a, Value b, Value *out) {
    Scalar equal = deeply_equal(vm, a, b), holds = op == OPERATOR_EQUAL ? equal : s_not(vm->graph, equal);
    *out = value_from_scalars(vm, TYPE_BOOL, &holds);
    return true;
}

static bool range(Vm *vm, Value from, Value to, Value *out) {
    if (value_type(from) != TYPE_NUMBER || value_type(to) != TYPE_NUMBER)
        return operands_error(vm, OPERATOR_RANGE, from, to);
    if (from.type == TYPE_SIGNAL || to.type == TYPE_SIGNAL)
        return vm_signal_error(vm, vm_span(vm), "a range", from.type == TYPE_SIGNAL ? from : to);
    if (!isfinite(from.number) || !isfinite(to.number)) return vm_error(vm, "the ends of a range must be finite");
    double count = to.number > from.number ? ceil(to.number - from.number) : 0;
    if (count > 0x1p53) return vm_error(vm, "a range of %.14g numbers is too long to count through", count);
    if (count > 0 && from.number + (count - 1) >= to.number) count--; // the difference was rounded up
    *out = list_range(vm, from.number, 1, (size_t)count);
    return true;
}

bool value_binary(Vm *vm, Operator op, Value a, Value b, Value *out) {
    if (op <= OPERATOR_POW) return arithmetic(vm, op, a, b, out);
    if (op == OPERATOR_RANGE) return range(vm, a, b, out);
    return is_ordering(op) ? order(vm, op, a, b, out) : equality(vm, op, a, b, out);
}

bool value_negate(Vm *vm, Value a, Value *out) {
    Scalar components[MAX_WIDTH];
    int width = value_scalars(vm, a, components);
    if (!width || value_type(a) == TYPE_BOOL) return vm_error(vm, "cannot use `-` on %s", described(a).text);
    for (int i = 0; i < width; i++) components[i] = s_neg(vm->graph, components[i]);
    *out = value_from_scalars(vm, value_type(a), components);
    return true;
}

bool value_not(Vm *vm, Value a, Value *out) {
    if (value_type(a) != TYPE_BOOL) return vm_error(vm, "`not` needs a bool, not %s", described(a).text);
    Scalar condition;
    value_scalars(vm, a, &condition);
    condition = s_not(vm->graph, condition);
    *out = value_from_scalars(vm, TYPE_BOOL, &condition);
    return true;
}

bool value_vector(Vm *vm, const Value *components, int count, Value *out) {
    Scalar scalars[3];
    for (int i = 0; i < count; i++) {
        if (value_type(components[i]) != TYPE_NUMBER) {
            vm_error(vm, "a vector's %c must be a number, not %s", "xyz"[i], described(components[i]).text);
            return diag_hint(vm->host.diags, "a list is written with square brackets, as in `[a, b]`");
        }
        value_scalars(vm, components[i], &scalars[i]);
    }
    *out = value_from_scalars(vm, type_of_vector(count), scalars);
    return true;
}
