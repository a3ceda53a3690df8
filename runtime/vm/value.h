// The values of the language. All are immutable. Numbers and vectors lie in the Value itself; the rest are counted
// references, which never form a cycle.
//
// A function borrows the Values that it is given, unless it says that it takes them, and its caller owns the Value that
// it returns or writes. Making a value never fails: sizes are checked before, and the VM checks the total after.
#pragma once

#include "lang/base/source.h"
#include "lang/base/text.h"
#include "runtime/signal/scalar.h"

typedef struct Vm Vm;

typedef enum {
    TYPE_NIL,
    TYPE_BOOL,
    TYPE_NUMBER,
    TYPE_VEC2,
    TYPE_VEC3,
    TYPE_QUAT, // this and all below are objects
    TYPE_TRANSFORM,
    TYPE_SIGNAL, // of a bool, number, vec2, vec3, quat or transform
    TYPE_STRING,
    TYPE_LIST,
    TYPE_RECORD,
    TYPE_NODE,
    TYPE_FUNCTION, // this and all below are Opaque
    TYPE_KIND,
    TYPE_OPAQUE,
    TYPE_COUNT
} Type;

// A set of types, one bit each.
typedef uint32_t Types;
#define IS(type) ((Types)1 << TYPE_##type)

enum { MAX_WIDTH = 12 }; // components in a transform

typedef struct {
    uint32_t references;
    uint8_t type;
} Object;

typedef struct {
    Object object;
    uint32_t hash;
    uint32_t origin; // a source offset in the file where it was written, which a relative path starts from; or 0
    size_t length;
    char chars[]; // UTF-8, NUL-terminated
} String;

typedef struct List List;
typedef struct Record Record;
typedef struct Node Node;
typedef struct Opaque Opaque;

typedef struct {
    Type type;
    union {
        bool boolean;
        double number;
        double vector[3];
        Object *object;
        String *string;
        List *list;
        Record *record;
        Node *node;
        Opaque *opaque;
    };
} Value;

// An object that only its maker understands. It starts with an Opaque and goes on as its class likes.
typedef struct {
    const char *name; // what `type` gives
    // Releases what it holds; the object itself is freed for it.
    void (*destroy)(Vm *vm, Opaque *self);
    // The rest are optional. `field` gives false, with an error, if there is no such field.
    void (*describe)(const Opaque *self, Text *out);
    bool (*field)(Vm *vm, const Opaque *self, const String *name, Value *out);
    // The same for objects that are alike, in any run.
    uint64_t (*digest)(const Opaque *self);
    // What an object of TYPE_FUNCTION does when it is called, with any number of arguments. Writes `result` and gives
    // true, or records an error. The VM then sweeps the graph's temporaries and checks its limits.
    bool (*call)(Vm *vm, Opaque *self, const Value *args, size_t count, Value *result);
    // The name of a parameter, or NULL past the last. With it, `call` gets named arguments in their places, and nil in
    // those between.
    const char *(*parameter)(const Opaque *self, size_t index);
} OpaqueClass;

struct Opaque {
    Object object;
    uint32_t size;
    uint32_t serial; // how many the VM had made before it
    const OpaqueClass *class;
};

// A named value as a script wrote it: a property, a field or an option.
typedef struct {
    String *name;
    Value value;
    Span name_span, value_span;
} Field;

// Frees an object whose count has reached zero, and what only it held, without recursion.
void object_destroy(Vm *vm, Object *object);

static inline bool value_is_object(Value value) { return value.type >= TYPE_QUAT; }

static inline Value value_retain(Value value) {
    if (value_is_object(value)) value.object->references++;
    return value;
}

static inline void value_release(Vm *vm, Value value) {
    if (value_is_object(value) && --value.object->references == 0) object_destroy(vm, value.object);
}

static inline Value value_nil(void) { return (Value){.type = TYPE_NIL}; }
static inline Value value_bool(bool boolean) { return (Value){.type = TYPE_BOOL, .boolean = boolean}; }
static inline Value value_number(double number) { return (Value){.type = TYPE_NUMBER, .number = number}; }
static inline Value value_vec2(double x, double y) { return (Value){.type = TYPE_VEC2, .vector = {x, y}}; }
static inline Value value_vec3(double x, double y, double z) { return (Value){.type = TYPE_VEC3, .vector = {x, y, z}}; }
// Adds no reference.
static inline Value value_of(Object *object) { return (Value){.type = (Type)object->type, .object = object}; }

Value value_string(Vm *vm, const char *chars, size_t length);
// a, then b. As a path starts with a, it has the origin of a, unless that is empty.
Value string_join(Vm *vm, const String *a, const String *b);
bool string_equal(const String *a, const String *b);
// Below, at or above zero as a sorts before, with or after b, by code point.
int string_compare(const String *a, const String *b);
// `size` zeroed bytes that start with a filled-in Opaque. `type` is TYPE_FUNCTION, TYPE_KIND or TYPE_OPAQUE.
void *opaque_create(Vm *vm, Type type, const OpaqueClass *class, size_t size);

// Numeric values, plain or not, as Scalars: a bool or number has 1 component, a quat w, x, y, z, a transform 4 columns.

// Components in a numeric type; 0 for any other.
int type_width(Type type);
// A number, a vec2 or a vec3, for a width of 1, 2 or 3.
static inline Type type_of_vector(int width) { return (Type)(TYPE_NUMBER + width - 1); }
// The value's type, or for a signal the type of what it gives.
Type value_type(Value value);
// What a signal reads; none for any other value.
Inputs value_inputs(Value value);
// Writes the components, which live as long as the value, and returns their number; 0 if it is not numeric.
int value_scalars(Vm *vm, Value value, Scalar *out);
// The same, but a number fills all `width` components. Any other value must have that many.
void value_spread(Vm *vm, Value value, int width, Scalar *out);
// A plain value if every component is plain, and otherwise a signal.
Value value_from_scalars(Vm *vm, Type type, const Scalar *components);
// The signal for `time` or an attribute, written at `span`.
Value value_input(Vm *vm, Input input, Span span);
// Where an input came into a signal. Origins pass by themselves from value_scalars to the next value_from_scalars.
Span value_origin(Value signal, Input input);

const char *type_name(Type type);
// For messages: "a number", "a list", "a vec3 signal", "nil".
void value_describe_type(Value value, Text *out);
// The same, to pass straight to a format: `described(value).text`.
typedef struct {
    char text[48];
} TypeDescription;
TypeDescription described(Value value);
// For messages: "a number or a vec3".
void types_describe(Types types, Text *out);
// As `print` writes it. Stops with "..." once `out` is longer than `most` bytes.
void value_print(Vm *vm, Value value, size_t most, Text *out);
