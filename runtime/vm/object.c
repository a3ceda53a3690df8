// Making and freeing objects; and strings, nodes and opaque objects, which need little else.
#include "runtime/vm/object.h"

#include "lang/base/hash.h"
#include "runtime/vm/interpreter.h"

void *object_create(Vm *vm, Type type, size_t size) {
    Object *object = mem_alloc(1, size);
    *object = (Object){.references = 1, .type = (uint8_t)type};
    vm->bytes += size;
    return object;
}

static void *object_create_zeroed(Vm *vm, Type type, size_t size) {
    Object *object = object_create(vm, type, size);
    memset(object + 1, 0, size - sizeof *object);
    return object;
}

static size_t string_size(size_t length) { return sizeof(String) + length + 1; }

static Value string_of_two(Vm *vm, const char *head, size_t head_length, const char *tail, size_t tail_length) {
    String *string = object_create(vm, TYPE_STRING, string_size(head_length + tail_length));
    string->origin = 0;
    string->length = head_length + tail_length;
    if (head_length) memcpy(string->chars, head, head_length);
    if (tail_length) memcpy(string->chars + head_length, tail, tail_length);
    string->chars[string->length] = '\0';
    string->hash = (uint32_t)hash_bytes(0, string->chars, string->length);
    return value_of(&string->object);
}

Value value_string(Vm *vm, const char *chars, size_t length) { return string_of_two(vm, chars, length, NULL, 0); }

Value string_join(Vm *vm, const String *a, const String *b) {
    Value joined = string_of_two(vm, a->chars, a->length, b->chars, b->length);
    joined.string->origin = a->length ? a->origin : b->origin;
    return joined;
}

bool string_equal(const String *a, const String *b) {
    return a == b || (a->hash == b->hash && a->length == b->length && memcmp(a->chars, b->chars, a->length) == 0);
}

int string_compare(const String *a, const String *b) {
    int order = memcmp(a->chars, b->chars, a->length < b->length ? a->length : b->length);
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

void *opaque_create(Vm *vm, Type type, const OpaqueClass *class, size_t size) {
    Opaque *opaque = object_create_zeroed(vm, type, size);
    opaque->size = (uint32_t)size;
    opaque->serial = vm->opaques++;
    opaque->class = class;
    return opaque;
}

static size_t opaque_clear(Vm *vm, Opaque *opaque) {
    if (opaque->class->destroy) opaque->class->destroy(vm, opaque);
    return opaque->size;
}

static size_t node_size(size_t property_count, size_t child_count) {
    return sizeof(Node) + property_count * sizeof(Property) + child_count * sizeof(Node *);
}

Node *node_create(Vm *vm, const Kind *kind, Span span, size_t property_count, size_t child_count) {
    size_t size = node_size(property_count, child_count);
    Node *node = memset(slab_alloc(&vm->interpreter->nodes, size), 0, size);
    node->object = (Object){.references = 1, .type = TYPE_NODE};
    vm->bytes += size;
    node->kind = kind;
    node->span = span;
    node->property_count = (uint32_t)property_count;
    node->child_count = (uint32_t)child_count;
    node->properties = (Property *)(node + 1);
    node->children = (Node **)(node->properties + property_count);
    return node;
}

static size_t node_clear(Vm *vm, Node *node) {
    for (size_t i = 0; i < node->property_count; i++) value_release(vm, node->properties[i].value);
    for (size_t i = 0; i < node->child_count; i++)
        if (node->children[i]) value_release(vm, value_of(&node->children[i]->object));
    return node_size(node->property_count, node->child_count);
}

static size_t object_clear(Vm *vm, Object *object) {
    switch ((Type)object->type) {
    case TYPE_QUAT:
    case TYPE_TRANSFORM:
    case TYPE_SIGNAL: return numeric_clear(vm, (Numeric *)object);
    case TYPE_STRING: return string_size(((String *)object)->length);
    case TYPE_LIST: return list_clear(vm, (List *)object);
    case TYPE_RECORD: return record_clear(vm, (Record *)object);
    case TYPE_NODE: return node_clear(vm, (Node *)object);
    default: return opaque_clear(vm, (Opaque *)object);
    }
}

static void object_free(Vm *vm, Object *object) {
    size_t size = object_clear(vm, object);
    vm->bytes -= size;
    if (object->type == TYPE_NODE)
        slab_free(&vm->interpreter->nodes, object, size);
    else
        free(object);
}

void object_destroy(Vm *vm, Object *object) {
    if (object->type < TYPE_LIST) { // it holds no other object
        object_free(vm, object);
        return;
    }
    // The first entry stays until the end, which tells the calls made meanwhile to leave their objects to this one.
    array_push(&vm->dying, object);
    if (vm->dying.count > 1) return;
    object_free(vm, object);
    while (vm->dying.count > 1) object_free(vm, array_pop(&vm->dying));
    vm->dying.count = 0;
}
