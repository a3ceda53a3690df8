// Checks what a script wrote in `keys`, and hands it to runtime/signal/curve.h.
#include "runtime/vm/keys.h"

#include "lang/base/map.h"
#include "runtime/signal/curve.h"
#include "runtime/signal/wide.h"
#include "runtime/vm/vm.h"

#include <string.h>

// Options

typedef enum {
#define KEYS_OPTION(id, ...) OPTION_##id,
#include "runtime/vm/keys_options.def"
#undef KEYS_OPTION
    OPTION_COUNT
} Option;

// Each in the order of its enum, and ended by NULL.
static const char *const option_names[] = {
#define KEYS_OPTION(id, name, ...) name,
#include "runtime/vm/keys_options.def"
#undef KEYS_OPTION
    NULL,
};
static const char *const shape_names[] = {"linear", "step", "spline", "smooth", NULL};
static const char *const repeat_names[] = {"hold", "cycle", "mirror", "extend", NULL};

// Finds a word among the names, or gives an error that lists them.
static bool find_name(Vm *vm, const char *subject, const String *word, Span span, const char *const *names,
                      int *found) {
    for (*found = 0; names[*found]; ++*found)
        if (strcmp(word->chars, names[*found]) == 0) return true;
    Suggestion suggestion = {.word = word->chars};
    Text choices = {0};
    for (int i = 0; names[i]; i++) {
        suggest_offer(&suggestion, names[i]);
        text_format(&choices, "%s`%s`", i == 0 ? "" : names[i + 1] ? ", " : " or ", names[i]);
    }
    vm_error_at(vm, span, "%s must be %s, not `%.80s`", subject, text_chars(&choices), word->chars);
    text_free(&choices);
    return suggest_hint(&suggestion, vm->host.diags);
}

static bool sort_options(Vm *vm, const Field *options, size_t count, const Field *given[OPTION_COUNT]) {
    for (const Field *option = options; count--; option++) {
        int which;
        if (!find_name(vm, "an option of `keys`", option->name, option->name_span, option_names, &which)) return false;
        if (given[which]) return vm_error_at(vm, option->name_span, "`%s` is given twice", option->name->chars);
        given[which] = option;
    }
    return true;
}

static bool check_type(Vm *vm, Span span, const char *subject, Type wanted, Value value) {
    return value_type(value) == wanted ||
           vm_error_at(vm, span, "%s must be a %s, not %s", subject, type_name(wanted), described(value).text);
}

static bool check_plain_number(Vm *vm, Span span, const char *subject, Value value) {
    if (!check_type(vm, span, subject, TYPE_NUMBER, value)) return false;
    if (value.type == TYPE_SIGNAL) return vm_signal_error(vm, span, subject, value);
    return isfinite(value.number) || vm_error_at(vm, span, "%s must be finite, not NaN or infinity", subject);
}

// An option that is left out has the first of its names.
static bool read_choice(Vm *vm, const char *subject, const Field *option, const char *const *names, int *choice) {
    *choice = 0;
    return !option || (check_type(vm, option->value_span, subject, TYPE_STRING, option->value) &&
                       find_name(vm, subject, option->value.string, option->value_span, names, choice));
}

static bool read_tension(Vm *vm, const Field *option, Curve *curve) {
    if (!check_plain_number(vm, option->value_span, "`tension`", option->value)) return false;
    if (curve->shape != CURVE_SPLINE) return vm_error_at(vm, option->name_span, "`tension` needs `curve: \"spline\"`");
    curve->tension = option->value.number;
    return (curve->tension >= 0 && curve->tension <= 1) ||
           vm_error_at(vm, option->value_span, "`tension` must be from 0 to 1, not %.14g", curve->tension);
}

static bool read_options(Vm *vm, const Field *options, size_t count, Curve *curve, const Field **over) {
    const Field *given[OPTION_COUNT] = {0};
    int shape, repeat;
    if (!sort_options(vm, options, count, given) ||
        !read_choice(vm, "`curve`", given[OPTION_CURVE], shape_names, &shape) ||
        !read_choice(vm, "`repeat`", given[OPTION_REPEAT], repeat_names, &repeat))
        return false;
    curve->shape = (CurveShape)shape;
    curve->repeat = (CurveRepeat)repeat;
    *over = given[OPTION_OVER];
    if (*over && !check_type(vm, (*over)->value_span, "`over`", TYPE_NUMBER, (*over)->value)) return false;
    return !given[OPTION_TENSION] || read_tension(vm, given[OPTION_TENSION], curve);
}

// Keys

static bool is_eased(const Key *key) { return key->easing.type != TYPE_NIL; }
static bool blends_into(const Curve *curve, const Key *key) { return curve->shape != CURVE_STEP || is_eased(key); }

static bool check_time(Vm *vm, const Key *key, const Key *previous) {
    if (!check_plain_number(vm, key->time_span, "a key's time", key->time)) return false;
    if (!previous || key->time.number > previous->time.number) return true;
    vm_error_at(vm, key->time_span, "the times of keys must rise, but %.14g follows %.14g", key->time.number,
                previous->time.number);
    return diag_note(vm->host.diags, previous->time_span, "the key before is here");
}

static bool check_value(Vm *vm, const Curve *curve, const Key *key) {
    Type type = value_type(key->value);
    Scalar components[MAX_WIDTH];
    int width = value_scalars(vm, key->value, components), zeros = 0;
    bool is_only_held = !blends_into(curve, key) && curve->repeat != REPEAT_EXTEND;
    if (!width || (type == TYPE_BOOL && !is_only_held)) {
        vm_error_at(vm, key->value_span, "a key must be a number, a vector, a quat or a transform, not %s",
                    described(key->value).text);
        return type == TYPE_BOOL &&
               diag_hint(vm->host.diags, "bools can be keyed with `curve: \"step\"`, and no `via` or `\"extend\"`");
    }
    for (int i = 0; i < width; i++) {
        if (scalar_is_plain(components[i]) && !isfinite(components[i].number))
            return vm_error_at(vm, key->value_span, "a key must be finite, not NaN or infinity");
        zeros += components[i].number == 0;
    }
    return type != TYPE_QUAT || zeros < width || vm_error_at(vm, key->value_span, "a quat of zeros is no rotation");
}

// Widens `type` to cover one more key. A number may stand among vectors.
static bool unify_type(Vm *vm, const Key *key, Type *type) {
    Type next = value_type(key->value);
    if (*type == TYPE_NUMBER && (next == TYPE_VEC2 || next == TYPE_VEC3)) *type = next;
    if (next == *type || (next == TYPE_NUMBER && (*type == TYPE_VEC2 || *type == TYPE_VEC3))) return true;
    return vm_error_at(vm, key->value_span, "keys must have one type, but this is %s and an earlier one is a %s",
                       described(key->value).text, type_name(*type));
}

static void warn_of_whole_turn(Vm *vm, const Key *key, const Key *previous) {
    if (key->value.type != TYPE_QUAT || previous->value.type != TYPE_QUAT) return;
    Scalar from[MAX_WIDTH], to[MAX_WIDTH];
    value_scalars(vm, previous->value, from);
    value_scalars(vm, key->value, to);
    SQuat a = squat_normalize(vm->graph, squat_load(from)), b = squat_normalize(vm->graph, squat_load(to));
    if (squat_dot(vm->graph, a, b).number > -1 + 1e-12) return;
    diag_warning(vm->host.diags, key->value_span, "this key is a whole turn from the one before, so nothing will turn");
    diag_hint(vm->host.diags, "key the angle instead, as in `rotate_y(keys { 0s: 0, 1s: 360 })`");
}

static bool check_keys(Vm *vm, const Curve *curve, const Key *keys, Type *type) {
    if (!curve->count) return vm_error(vm, "`keys` needs at least one key, such as `0s: 1`");
    *type = value_type(keys[0].value);
    for (size_t i = 0; i < curve->count; i++) {
        const Key *key = &keys[i], *previous = i ? key - 1 : NULL;
        if (!check_time(vm, key, previous) || !check_value(vm, curve, key) || !unify_type(vm, key, type)) return false;
        if (is_eased(key) && !check_type(vm, key->easing_span, "what follows `via`", TYPE_FUNCTION, key->easing))
            return false;
        if (previous && blends_into(curve, key)) warn_of_whole_turn(vm, key, previous);
    }
    if (is_eased(keys) && !is_eased(&keys[curve->count - 1])) {
        diag_warning(vm->host.diags, keys->easing_span, "`via` does nothing on the first key");
        diag_hint(vm->host.diags, "it shapes the way to its own key, so put it on the next one");
    }
    // The tables of a curve take a few times the room of its keys.
    double cells = 4 * (double)curve->count * type_width(*type);
    return vm_check_limit(vm, LIMIT_MEMORY, (double)vm->bytes + cells * sizeof(Scalar));
}

// Easing

// The graph's temporaries keep the result alive.
static bool call_easing(Vm *vm, const Key *key, Scalar elapsed, Scalar *progress) {
    Value argument = value_from_scalars(vm, TYPE_NUMBER, &elapsed), result = value_nil();
    bool called = vm_call(vm, key->easing, &argument, 1, &result);
    value_release(vm, argument);
    if (!called)
        return diag_note(vm->host.diags, key->easing_span, "`via` calls this function with a number from 0 to 1");
    bool is_number = check_type(vm, key->easing_span, "the result of a `via` function", TYPE_NUMBER, result);
    if (is_number) {
        value_scalars(vm, result, progress);
        // A key holds its value at its own time, whatever the function gives for 0.
        *progress = s_select(vm->graph, elapsed, *progress, scalar(0));
    }
    value_release(vm, result);
    return is_number;
}

// Replaces the progress on each stretch that has a `via`. A function is called once, however many keys use it.
static bool apply_easings(Vm *vm, const Curve *curve, const Key *keys, CurvePlace *place) {
    ARRAY(Scalar) progresses = {0};
    Map positions = {0}; // in `progresses`, by function
    Scalar *choices = mem_zeroed(curve->count, sizeof *choices), choice;
    array_push(&progresses, place->progress);
    bool ok = true;
    for (size_t i = 0; ok && i < curve->count; i++) {
        if (!curve->is_eased[i]) continue;
        MapEntry *position = map_insert(&positions, (uintptr_t)keys[i + 1].easing.object);
        if (!position->number) {
            position->number = progresses.count;
            array_push(&progresses, scalar(0));
            ok = call_easing(vm, &keys[i + 1], place->elapsed, &array_last(&progresses));
        }
        choices[i] = scalar((double)position->number);
    }
    if (ok && progresses.count > 1) {
        s_lookup(vm->graph, choices, curve->count, 1, place->stretch, &choice);
        s_lookup(vm->graph, progresses.items, progresses.count, 1, choice, &place->progress);
    }
    free(choices);
    map_free(&positions);
    array_free(&progresses);
    return ok;
}

// The curve

static Value blend_keys(Vm *vm, const Curve *curve, const CurvePlace *place, const Key *keys, Type type) {
    int width = type_width(type);
    Scalar *cells = mem_alloc(curve->count, (size_t)width * sizeof *cells), result[MAX_WIDTH];
    for (size_t i = 0; i < curve->count; i++) value_spread(vm, keys[i].value, width, cells + i * (size_t)width);
    switch (type) {
    case TYPE_QUAT: curve_rotation(vm->graph, curve, place, cells, result); break;
    case TYPE_TRANSFORM: curve_transform(vm->graph, curve, place, cells, result); break;
    default: curve_components(vm->graph, curve, place, cells, width, result);
    }
    free(cells);
    return value_from_scalars(vm, type, result);
}

static bool sample(Vm *vm, Curve curve, const Key *keys, Type type, Value over, Value *out) {
    double *times = mem_alloc(curve.count, sizeof *times);
    bool *eased = mem_alloc(curve.count, sizeof *eased);
    for (size_t i = 0; i < curve.count; i++) {
        times[i] = keys[i].time.number;
        eased[i] = i + 1 < curve.count && is_eased(&keys[i + 1]);
    }
    curve.times = times;
    curve.is_eased = eased;
    Scalar input;
    value_scalars(vm, over, &input);
    CurvePlace place = curve_locate(vm->graph, &curve, input);
    bool ok = apply_easings(vm, &curve, keys, &place);
    if (ok) *out = blend_keys(vm, &curve, &place, keys, type);
    free(times);
    free(eased);
    return ok;
}

bool keys_make(Vm *vm, const Field *options, size_t option_count, const Key *keys, size_t key_count, Value *out) {
    Curve curve = {.count = key_count};
    const Field *over;
    Type type = TYPE_NIL;
    if (!read_options(vm, options, option_count, &curve, &over) || !check_keys(vm, &curve, keys, &type)) return false;
    if (key_count == 1) {
        *out = value_retain(keys[0].value);
        return true;
    }
    Value input = over ? value_retain(over->value) : value_input(vm, INPUT_TIME, vm_span(vm));
    bool ok = sample(vm, curve, keys, type, input, out);
    value_release(vm, input);
    return ok;
}
