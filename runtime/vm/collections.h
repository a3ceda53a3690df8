// Lists and records. They are filled by their maker, and immutable once anything else has seen them.
#pragma once

#include "runtime/vm/value.h"

// Laid out here only so that the functions below can be inline.
struct List {
    Object object;
    uint32_t inline_capacity;
    size_t count, capacity;
    Value *items; // inline_items until they are outgrown; NULL in a range
    double start, step;
    Value inline_items[];
};

// Whether a new list of `count` items is within the limits on lists and memory. False with an error.
bool list_check_size(Vm *vm, double count);
// `capacity` is only a hint.
Value list_create(Vm *vm, size_t capacity);
// start, start + step, ...: `count` numbers that take no memory.
Value list_range(Vm *vm, double start, double step, size_t count);
// Makes room for more items. False, with an error, past the limits on lists and memory.
bool list_grow(Vm *vm, List *list);

// Takes the item. False, with an error, past the limit on a list's length.
static inline bool list_push(Vm *vm, List *list, Value item) {
    if (list->count == list->capacity && !list_grow(vm, list)) {
        value_release(vm, item);
        return false;
    }
    list->items[list->count++] = item;
    return true;
}

static inline size_t list_count(const List *list) { return list->count; }
static inline bool list_is_range(const List *list) { return !list->items; }

// Borrowed.
static inline Value list_get(const List *list, size_t index) {
    return list_is_range(list) ? value_number(list->start + list->step * (double)index) : list->items[index];
}

// Fields keep the order in which they were first set.
Value record_create(Vm *vm, size_t capacity);
// Takes the value, and replaces any field of that name.
void record_set(Vm *vm, Record *record, String *name, Value value);
void record_set_chars(Vm *vm, Record *record, const char *name, Value value);
size_t record_count(const Record *record);
// Borrowed, all three. record_find gives NULL if there is no such field.
String *record_name(const Record *record, size_t index);
Value record_value(const Record *record, size_t index);
const Value *record_find(const Record *record, const String *name);

// Either of the two: its items, or the values of its fields.
static inline bool value_is_collection(Value value) { return value.type == TYPE_LIST || value.type == TYPE_RECORD; }

static inline size_t collection_count(Value collection) {
    return collection.type == TYPE_LIST ? list_count(collection.list) : record_count(collection.record);
}

// Borrowed.
static inline Value collection_get(Value collection, size_t index) {
    return collection.type == TYPE_LIST ? list_get(collection.list, index) : record_value(collection.record, index);
}
