#include "runtime/vm/object.h"

#include <string.h>

enum {
    MOST_INLINE = 32,   // items or fields that share their object's allocation
    MOST_SEARCHED = 12, // fields that are found faster by looking at each than through a map
};

static size_t at_most(size_t count, double most) { return (double)count > most ? (size_t)most : count; }

// Moves `count` items of `size` bytes to a block with room for `capacity`.
static void *outgrow(void *items, const void *inline_items, size_t count, size_t capacity, size_t size) {
    if (items != inline_items) return mem_resize(items, capacity, size);
    return memcpy(mem_alloc(capacity, size), items, count * size);
}

// Lists

static size_t list_outside_bytes(const List *list) {
    return list->items == list->inline_items ? 0 : list->capacity * sizeof(Value);
}

static void list_reserve(Vm *vm, List *list, size_t capacity) {
    vm->bytes -= list_outside_bytes(list);
    list->items = outgrow(list->items, list->inline_items, list->count, capacity, sizeof(Value));
    list->capacity = capacity;
    vm->bytes += list_outside_bytes(list);
}

static bool check_more_items(Vm *vm, double count) {
    return vm_check_limit(vm, LIMIT_MEMORY, (double)vm->bytes + count * sizeof(Value));
}

bool list_check_size(Vm *vm, double count) {
    return vm_check_limit(vm, LIMIT_LIST, count) && check_more_items(vm, count);
}

Value list_create(Vm *vm, size_t capacity) {
    // With no more room than the limits allow, only a list that grows has to check them.
    const double *most = vm->host.limits->most;
    capacity = at_most(at_most(capacity, most[LIMIT_LIST]), most[LIMIT_MEMORY] / sizeof(Value));
    size_t inline_capacity = capacity <= MOST_INLINE ? capacity : 0;
    List *list = object_create(vm, TYPE_LIST, sizeof(List) + inline_capacity * sizeof(Value));
    *list = (List){.object = list->object,
                   .inline_capacity = (uint32_t)inline_capacity,
                   .capacity = inline_capacity,
                   .items = list->inline_items};
    if (capacity > inline_capacity) list_reserve(vm, list, capacity);
    return value_of(&list->object);
}

Value list_range(Vm *vm, double start, double step, size_t count) {
    List *list = object_create(vm, TYPE_LIST, sizeof(List));
    *list = (List){.object = list->object, .count = count, .start = start, .step = step};
    return value_of(&list->object);
}

bool list_grow(Vm *vm, List *list) {
    if (!vm_check_limit(vm, LIMIT_LIST, (double)list->count + 1)) return false;
    size_t capacity = at_most(list->count + list->count / 2 + 4, vm->host.limits->most[LIMIT_LIST]);
    if (!check_more_items(vm, (double)(capacity - list->count))) return false;
    list_reserve(vm, list, capacity);
    return true;
}

size_t list_clear(Vm *vm, List *list) {
    size_t size = sizeof(List) + list->inline_capacity * sizeof(Value) + list_outside_bytes(list);
    if (list_is_range(list)) return size;
    for (size_t i = 0; i < list->count; i++) value_release(vm, list->items[i]);
    if (list->items != list->inline_items) free(list->items);
    return size;
}

// Records

static size_t record_outside_bytes(const Record *record) {
    size_t fields = record->fields == record->inline_fields ? 0 : record->capacity * sizeof(RecordField);
    return fields + record->positions.capacity * sizeof(MapEntry);
}

Value record_create(Vm *vm, size_t capacity) {
    capacity = at_most(capacity, MOST_INLINE);
    Record *record = object_create(vm, TYPE_RECORD, sizeof(Record) + capacity * sizeof(RecordField));
    *record = (Record){.object = record->object,
                       .inline_capacity = (uint32_t)capacity,
                       .capacity = capacity,
                       .fields = record->inline_fields};
    return value_of(&record->object);
}

// Names with one hash take successive keys, which differ above the hash's 32 bits.
static uint64_t next_key(uint64_t key) { return key + ((uint64_t)1 << 32); }

static RecordField *find_field(const Record *record, const String *name) {
    if (record->count <= MOST_SEARCHED) {
        for (RecordField *field = record->fields; field < record->fields + record->count; field++)
            if (field->name->hash == name->hash && string_equal(field->name, name)) return field;
        return NULL;
    }
    const MapEntry *entry;
    for (uint64_t key = name->hash; (entry = map_find(&record->positions, key)); key = next_key(key))
        if (string_equal(record->fields[entry->number].name, name)) return &record->fields[entry->number];
    return NULL;
}

static void index_new_fields(Record *record) {
    for (size_t i = record->positions.count; i < record->count; i++) {
        uint64_t key = record->fields[i].name->hash;
        while (map_find(&record->positions, key)) key = next_key(key);
        map_insert(&record->positions, key)->number = i;
    }
}

void record_set(Vm *vm, Record *record, String *name, Value value) {
    RecordField *existing = find_field(record, name);
    if (existing) {
        value_release(vm, existing->value);
        existing->value = value;
        return;
    }
    vm->bytes -= record_outside_bytes(record);
    if (record->count == record->capacity) {
        record->capacity = 2 * record->capacity + 4;
        record->fields =
            outgrow(record->fields, record->inline_fields, record->count, record->capacity, sizeof(RecordField));
    }
    name->object.references++;
    record->fields[record->count++] = (RecordField){name, value};
    if (record->count > MOST_SEARCHED) index_new_fields(record);
    vm->bytes += record_outside_bytes(record);
}

void record_set_chars(Vm *vm, Record *record, const char *name, Value value) {
    Value key = value_string(vm, name, strlen(name));
    record_set(vm, record, key.string, value);
    value_release(vm, key);
}

size_t record_count(const Record *record) { return record->count; }
String *record_name(const Record *record, size_t index) { return record->fields[index].name; }
Value record_value(const Record *record, size_t index) { return record->fields[index].value; }

const Value *record_find(const Record *record, const String *name) {
    const RecordField *field = find_field(record, name);
    return field ? &field->value : NULL;
}

size_t record_clear(Vm *vm, Record *record) {
    size_t size = sizeof(Record) + record->inline_capacity * sizeof(RecordField) + record_outside_bytes(record);
    for (size_t i = 0; i < record->count; i++) {
        value_release(vm, value_of(&record->fields[i].name->object));
        value_release(vm, record->fields[i].value);
    }
    if (record->fields != record->inline_fields) free(record->fields);
    map_free(&record->positions);
    return size;
}
