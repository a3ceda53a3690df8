#include "runtime/scene/subtree.h"

#include "runtime/vm/collections.h"
#include "runtime/vm/vm.h"

typedef struct {
    ARRAY(Node *) nodes;
    double items;
    Span span;
} Gathering;

static bool gather(Vm *vm, Gathering *gathering, Value value, int depth) {
    if (value.type == TYPE_NODE) array_push(&gathering->nodes, value.node);
    if (value.type == TYPE_NODE || value.type == TYPE_NIL) return true;
    if (value.type != TYPE_LIST)
        return vm_error_at(vm, gathering->span, "expected a node or a list of nodes, but found a %s",
                           type_name(value_type(value)));
    gathering->items += (double)list_count(value.list);
    if (!vm_check_limit(vm, LIMIT_NESTING, depth) || !vm_check_limit(vm, LIMIT_INSTANCES, gathering->items))
        return false;
    for (size_t i = 0; i < list_count(value.list); i++)
        if (!gather(vm, gathering, list_get(value.list, i), depth + 1)) return false;
    return true;
}

bool subtree_of(Vm *vm, Value value, Span span, Value *out) {
    if (value.type == TYPE_NODE && value.node->kind->is_placed) {
        *out = value_retain(value);
        return true;
    }
    Gathering gathering = {.span = span};
    bool ok = gather(vm, &gathering, value, 1);
    NodeBody body = {.span = span, .children = gathering.nodes.items, .child_count = gathering.nodes.count};
    ok = ok && scene_nodes.make(vm, &kinds[KIND_Group], &body, out);
    array_free(&gathering.nodes);
    return ok;
}
