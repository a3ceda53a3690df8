// Values and types as text.
#include "lang/base/map.h"
#include "runtime/vm/collections.h"
#include "runtime/vm/object.h"
#include "runtime/vm/vm.h"
#include "runtime/vm/words.h"

#include <stdio.h>
#include <string.h>

const char *type_name(Type type) {
    static const char *const names[TYPE_COUNT] = {
        [TYPE_NIL] = "nil",           [TYPE_BOOL] = "bool", [TYPE_NUMBER] = "number",       [TYPE_VEC2] = "vec2",
        [TYPE_VEC3] = "vec3",         [TYPE_QUAT] = "quat", [TYPE_TRANSFORM] = "transform", [TYPE_SIGNAL] = "signal",
        [TYPE_STRING] = "string",     [TYPE_LIST] = "list", [TYPE_RECORD] = "record",       [TYPE_NODE] = "node",
        [TYPE_FUNCTION] = "function", [TYPE_KIND] = "kind", [TYPE_OPAQUE] = "object",
    };
    return names[type];
}

const char *type_article(const char *noun) {
    return strcmp(noun, "nil") == 0 ? "" : strchr("aeiou", noun[0]) || strcmp(noun, "lsystem") == 0 ? "an " : "a ";
}

// What follows a member of a set that is written as "a, b or c", given the members still to come.
static const char *separator(uint32_t remaining, const char *last) {
    return !remaining ? "" : remaining & (remaining - 1) ? ", " : last;
}

TypeDescription described(Value value) {
    TypeDescription description;
    const char *noun = value.type == TYPE_OPAQUE ? value.opaque->class->name : type_name(value_type(value));
    snprintf(description.text, sizeof description.text, "%s%s%s", type_article(noun), noun,
             value.type == TYPE_SIGNAL ? " signal" : "");
    return description;
}

void value_describe_type(Value value, Text *out) { text_add(out, described(value).text); }

void types_describe(Types types, Text *out) {
    for (Type type = 0; type < TYPE_COUNT; type++) {
        if (!(types >> type & 1)) continue;
        text_format(out, "%s%s%s", type_article(type_name(type)), type_name(type),
                    separator(types >> (type + 1), " or "));
    }
}

static void print_whole(double number, Text *out) {
    char digits[24], *end = digits + sizeof digits, *first = end;
    uint64_t left = (uint64_t)fabs(number);
    do *--first = (char)('0' + left % 10);
    while (left /= 10);
    if (number < 0) *--first = '-';
    text_add_bytes(out, first, (size_t)(end - first));
}

static void print_number(double number, Text *out) {
    if (isnan(number))
        text_add(out, "nan");
    else if (fabs(number) < 1e14 && number == floor(number))
        print_whole(number, out); // many times faster than printf, and drops the sign of -0
    else
        text_format(out, "%.14g", number);
}

static void print_tuple(const Scalar *components, int count, Text *out) {
    for (int i = 0; i < count; i++) {
        text_add(out, i ? ", " : "(");
        print_number(components[i].number, out);
    }
    text_add(out, ")");
}

static void print_components(Vm *vm, Value value, Text *out) {
    Scalar components[MAX_WIDTH];
    int width = value_scalars(vm, value, components);
    if (value.type != TYPE_TRANSFORM) {
        if (value.type == TYPE_QUAT) text_add(out, "quat");
        print_tuple(components, width, out);
        return;
    }
    for (int i = 0; i < width; i += 3) {
        text_add(out, i ? ", " : "matrix(");
        print_tuple(components + i, 3, out);
    }
    text_add(out, ")");
}

static void print_signal(Value signal, Text *out) {
    Inputs inputs = value_inputs(signal);
    text_format(out, "<%s signal of ", type_name(value_type(signal)));
    for (Input input = 0; input < INPUT_COUNT; input++)
        if (inputs >> input & 1) text_format(out, "%s%s", input_name(input), separator(inputs >> (input + 1), " and "));
    text_add(out, ">");
}

static const char *escape_of(char c) {
    switch (c) {
    case '\n': return "\\n";
    case '\t': return "\\t";
    case '"': return "\\\"";
    case '\\': return "\\\\";
    default: return NULL;
    }
}

// The bytes of a string that take `out` just past `most`, ending on a whole character.
static size_t visible_length(const String *string, size_t most, const Text *out) {
    size_t room = out->length < most ? most - out->length : 0;
    if (string->length <= room) return string->length;
    size_t length = room + 1;
    while ((string->chars[length] & 0xc0) == 0x80) length++;
    return length;
}

static void print_string(const String *string, bool quoted, size_t most, Text *out) {
    size_t length = visible_length(string, most, out), written = 0;
    if (quoted) text_add(out, "\"");
    for (size_t i = 0; quoted && i < length; i++) {
        const char *escape = escape_of(string->chars[i]);
        if (!escape) continue;
        text_add_bytes(out, string->chars + written, i - written);
        text_add(out, escape);
        written = i + 1;
    }
    text_add_bytes(out, string->chars + written, length - written);
    if (length < string->length) text_add(out, "...");
    if (quoted) text_add(out, "\"");
}

static bool is_word(const String *name) {
    static const char characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    bool starts_with_digit = name->chars[0] >= '0' && name->chars[0] <= '9';
    return name->length > 0 && !starts_with_digit && strspn(name->chars, characters) == name->length;
}

static void print_opaque(const Opaque *opaque, Text *out) {
    if (opaque->class->describe)
        opaque->class->describe(opaque, out);
    else
        text_format(out, "<%s>", opaque->class->name);
}

// What a node or a word holds is printed through value_print, which makes these the one recursion here.
static void print_holder(Vm *vm, Value holder, size_t most, Text *out) {
    enum { DEEPEST = 256 };
    if (vm->nodes_printing == DEEPEST) {
        text_add(out, "...");
        return;
    }
    vm->nodes_printing++;
    if (holder.type == TYPE_NODE)
        vm->host.nodes->describe(vm, holder.node, most, out);
    else
        word_print(vm, holder, most, out);
    vm->nodes_printing--;
}

// Anything but a collection that has items.
static void print_leaf(Vm *vm, Value value, bool is_nested, size_t most, Text *out) {
    switch (value.type) {
    case TYPE_NIL: text_add(out, "nil"); break;
    case TYPE_BOOL: text_add(out, value.boolean ? "true" : "false"); break;
    case TYPE_NUMBER: print_number(value.number, out); break;
    case TYPE_VEC2:
    case TYPE_VEC3:
    case TYPE_QUAT:
    case TYPE_TRANSFORM: print_components(vm, value, out); break;
    case TYPE_SIGNAL: print_signal(value, out); break;
    case TYPE_STRING: print_string(value.string, is_nested, most, out); break;
    case TYPE_LIST: text_add(out, "[]"); break;
    case TYPE_RECORD: text_add(out, "{}"); break;
    case TYPE_NODE: print_holder(vm, value, most, out); break;
    default:
        if (value_is_word(value))
            print_holder(vm, value, most, out);
        else
            print_opaque(value.opaque, out);
    }
}

typedef struct {
    Value collection;
    size_t next;
    size_t start, length; // of its text
} Printed;

// Prints without recursion. The text of a collection that recurs is copied, so that one which is shared exponentially
// reaches `most` at the speed of memory.
typedef struct {
    ARRAY(Printed) open, shared;
    Map positions; // in `shared`, by address
    size_t most;
    Text *out;
} Printer;

// Writes what comes before a collection's next item, and gives the item.
static Value start_item(Printed *open, size_t most, Text *out) {
    bool is_record = open->collection.type == TYPE_RECORD;
    text_add(out, open->next ? ", " : is_record ? "{ " : "[");
    if (is_record) {
        const String *name = record_name(open->collection.record, open->next);
        print_string(name, !is_word(name), most, out);
        text_add(out, ": ");
    }
    return collection_get(open->collection, open->next++);
}

static void start_collection(Printer *printer, Value collection) {
    Text *out = printer->out;
    const MapEntry *position = map_find(&printer->positions, (uintptr_t)collection.object);
    const Printed *earlier = position ? &printer->shared.items[position->number] : NULL;
    if (!earlier || out->length + earlier->length > printer->most) {
        array_push(&printer->open, (Printed){.collection = collection, .start = out->length});
        return;
    }
    char *copy = mem_copy(out->chars + earlier->start, earlier->length, 1); // `out` may move as it grows
    text_add_bytes(out, copy, earlier->length);
    free(copy);
}

static void close_finished_collections(Printer *printer) {
    while (printer->open.count) {
        Printed last = array_last(&printer->open);
        if (last.next < collection_count(last.collection)) return;
        printer->open.count--;
        text_add(printer->out, last.collection.type == TYPE_RECORD ? " }" : "]");
        if (!printer->open.count || last.collection.object->references == 1) continue;
        last.length = printer->out->length - last.start;
        map_insert(&printer->positions, (uintptr_t)last.collection.object)->number = printer->shared.count;
        array_push(&printer->shared, last);
    }
}

void value_print(Vm *vm, Value value, size_t most, Text *out) {
    Printer printer = {.most = most, .out = out};
    for (;;) {
        if (value_is_collection(value) && collection_count(value) > 0)
            start_collection(&printer, value);
        else
            print_leaf(vm, value, printer.open.count > 0, most, out);
        close_finished_collections(&printer);
        if (!printer.open.count || out->length > most) break;
        value = start_item(&array_last(&printer.open), most, out);
    }
    if (printer.open.count) text_add(out, "...");
    array_free(&printer.open);
    array_free(&printer.shared);
    map_free(&printer.positions);
}
