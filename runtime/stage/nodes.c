#include "runtime/stage/nodes.h"

#include "runtime/stage/model_node.h"
#include "runtime/stage/rig_node.h"
#include "runtime/stage/turtle_node.h"

static bool make(Vm *vm, const Kind *kind, const NodeBody *body, Value *out) {
    if (kind->id == KIND_Rig) return rig_node_make(vm, body, out);
    if (kind->id == KIND_Turtle) return turtle_node_make(vm, body, out);
    return kind->id == KIND_Model ? model_node_make(vm, body, out) : scene_nodes.make(vm, kind, body, out);
}

static bool field(Vm *vm, const Node *node, const String *name, Value *out) {
    if (node->kind->id == KIND_Model && model_has_field(name)) return model_field(vm, node, name, out);
    return scene_nodes.field(vm, node, name, out);
}

NodeApi stage_nodes(void) {
    NodeApi nodes = scene_nodes;
    nodes.make = make;
    nodes.field = field;
    return nodes;
}
