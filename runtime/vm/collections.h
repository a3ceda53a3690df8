// Lists and records. They are filled by their maker, and immutable once anything else has seen them.
#pragma once

#include "runtime/vm/value.h"

Value list_create(Vm *vm, size_t capacity);
// start, start + step, ...: `count` numbers that take no memory.
Value list_range(Vm *vm, double start, double step, size_t count);
// Takes the item. False, with an error, past the limit on a list's length.
bool list_push(Vm *vm, List *list, Value item);
size_t list_count(const List *list);
// Borrowed.
Value list_get(const List *list, size_t index);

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
