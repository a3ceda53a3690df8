// Numeric values, plain or signals, to and from their components.
#include "runtime/vm/object.h"

int type_width(Type type) {
    static const int widths[TYPE_COUNT] = {[TYPE_BOOL] = 1, [TYPE_NUMBER] = 1, [TYPE_VEC2] = 2,
                                           [TYPE_VEC3] = 3, [TYPE_QUAT] = 4,   [TYPE_TRANSFORM] = MAX_WIDTH};
    return widths[type];
}

static Numeric *as_numeric(Value value) { return (Numeric *)value.object; }
static Span *origins_of(Numeric *numeric) { return (Span *)(numeric->components + type_width(numeric->type)); }
static size_t input_count(Inputs inputs) { return inputs ? (size_t)__builtin_popcount(inputs) : 0; }

static size_t numeric_size(Type type, Inputs inputs) {
    return sizeof(Numeric) + (size_t)type_width(type) * sizeof(Scalar) + input_count(inputs) * sizeof(Span);
}

Type value_type(Value value) { return value.type == TYPE_SIGNAL ? as_numeric(value)->type : value.type; }
Inputs value_inputs(Value value) { return value.type == TYPE_SIGNAL ? as_numeric(value)->inputs : 0; }

static int numeric_scalars(Vm *vm, Numeric *numeric, Scalar *out) {
    const Span *origin = origins_of(numeric);
    for (Inputs left = numeric->inputs; left; left &= left - 1) vm->origins[__builtin_ctz(left)] = *origin++;
    int width = type_width(numeric->type);
    for (int i = 0; i < width; i++) out[i] = numeric->components[i];
    return width;
}

int value_scalars(Vm *vm, Value value, Scalar *out) {
    switch (value.type) {
    case TYPE_BOOL: out[0] = scalar(value.boolean); return 1;
    case TYPE_NUMBER: out[0] = scalar(value.number); return 1;
    case TYPE_VEC2:
    case TYPE_VEC3:
        for (int i = 0; i < type_width(value.type); i++) out[i] = scalar(value.vector[i]);
        return type_width(value.type);
    case TYPE_QUAT:
    case TYPE_TRANSFORM:
    case TYPE_SIGNAL: return numeric_scalars(vm, as_numeric(value), out);
    default: return 0;
    }
}

void value_spread(Vm *vm, Value value, int width, Scalar *out) {
    if (value_scalars(vm, value, out) != 1) return;
    for (int i = 1; i < width; i++) out[i] = out[0];
}

static Value numeric_create(Vm *vm, Type type, Inputs inputs, const Scalar *components) {
    Numeric *numeric = object_create(vm, inputs ? TYPE_SIGNAL : type, numeric_size(type, inputs));
    numeric->type = type;
    numeric->inputs = inputs;
    for (int i = 0; i < type_width(type); i++) {
        numeric->components[i] = components[i];
        if (inputs) scalar_retain(components[i]);
    }
    Span *origin = origins_of(numeric);
    for (Inputs left = inputs; left; left &= left - 1) *origin++ = vm->origins[__builtin_ctz(left)];
    return value_of(&numeric->object);
}

size_t numeric_clear(Vm *vm, Numeric *numeric) {
    if (numeric->inputs)
        for (int i = 0; i < type_width(numeric->type); i++) scalar_release(vm->graph, numeric->components[i]);
    return numeric_size(numeric->type, numeric->inputs);
}

Value value_from_scalars(Vm *vm, Type type, const Scalar *components) {
    Inputs inputs = 0;
    for (int i = 0; i < type_width(type); i++)
        if (!scalar_is_plain(components[i])) inputs |= scalar_inputs(components[i]);
    switch (inputs ? TYPE_SIGNAL : type) {
    case TYPE_BOOL: return value_bool(components[0].number != 0);
    case TYPE_NUMBER: return value_number(components[0].number);
    case TYPE_VEC2: return value_vec2(components[0].number, components[1].number);
    case TYPE_VEC3: return value_vec3(components[0].number, components[1].number, components[2].number);
    default: return numeric_create(vm, type, inputs, components);
    }
}

Value value_input(Vm *vm, Input input, Span span) {
    Scalar components[MAX_WIDTH] = {0};
    int width = input_width(input);
    size_t mark = graph_mark(vm->graph);
    for (int i = 0; i < width; i++) components[i] = s_input(vm->graph, input, i);
    vm->origins[input] = span;
    Value signal = value_from_scalars(vm, input == INPUT_FRONT ? TYPE_BOOL : type_of_vector(width), components);
    graph_sweep(vm->graph, mark);
    return signal;
}

Span value_origin(Value signal, Input input) {
    Inputs inputs = value_inputs(signal), bit = (Inputs)1 << input;
    return inputs & bit ? origins_of(as_numeric(signal))[input_count(inputs & (bit - 1))] : (Span){0};
}
