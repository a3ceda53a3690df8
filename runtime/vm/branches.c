// `if`, `and` and `or` on a signal: both sides run, and what they give is merged.
#include "runtime/vm/collections.h"
#include "runtime/vm/interpreter.h"
#include "runtime/vm/operators.h"

bool vm_under_signal(const Vm *vm, Span *span) {
    if (!vm->interpreter->branches.count) return false;
    *span = array_last(&vm->interpreter->branches).span;
    return true;
}

static Value *target_of(const Vm *vm, const Branch *branch) {
    return &vm->interpreter->frame->registers[branch->target];
}

// Moves the target's value out, and leaves `replacement` there.
static Value exchange_target(const Vm *vm, const Branch *branch, Value replacement) {
    Value *target = target_of(vm, branch), value = *target;
    *target = replacement;
    return value;
}

static size_t count_properties(const Vm *vm, const Branch *branch) {
    switch (branch->destination) {
    case DESTINATION_RECORD: return record_count(target_of(vm, branch)->record);
    case DESTINATION_NODE: return vm->interpreter->body->fields.count;
    case DESTINATION_KEYS: return vm->interpreter->body->keys.count;
    default: return 0;
    }
}

static bool check_no_properties(Vm *vm, const Branch *branch) {
    if (count_properties(vm, branch) == branch->property_count) return true;
    const char *item = branch->destination == DESTINATION_NODE     ? "a property"
                       : branch->destination == DESTINATION_RECORD ? "a field"
                                                                   : "a key";
    vm_error_at(vm, branch->span, "%s cannot be set under a condition that is a signal", item);
    return diag_hint(vm->host.diags, "put the `if` in the value, as in `radius: if time < 1 { 1 } else { 2 }`");
}

bool branch_begin(Vm *vm, Value condition, const Instruction *middle) {
    Interpreter *interpreter = vm->interpreter;
    Frame *frame = interpreter->frame;
    const Routine *routine = frame->closure->routine;
    Span span = routine->sites.items[middle - routine->code.items].span;
    if (value_type(condition) != TYPE_BOOL) {
        error_about_value(vm, span, "a condition must be a bool, not %s", condition);
        return diag_hint(vm->host.diags, "compare it with something, as in `x != %s`",
                         value_type(condition) == TYPE_NUMBER ? "0" : "nil");
    }
    Branch branch = {.condition = value_retain(condition),
                     .span = span,
                     .destination = (Destination)middle->b,
                     .target = middle->a,
                     .outer_awaited = frame->awaited,
                     .child_count = interpreter->body->children.count};
    branch.property_count = count_properties(vm, &branch);
    if (branch.destination == DESTINATION_LIST) branch.list = exchange_target(vm, &branch, list_create(vm, 0));
    array_push(&interpreter->branches, branch);
    frame->awaited = middle;
    return true;
}

static bool finish_first_side(Vm *vm, Branch *branch) {
    if (branch->destination == DESTINATION_VALUE) branch->first_side = exchange_target(vm, branch, value_nil());
    if (branch->destination == DESTINATION_LIST) branch->first_side = exchange_target(vm, branch, list_create(vm, 0));
    if (branch->destination != DESTINATION_NODE) return true;
    if (!body_show_while(vm, branch->child_count, branch->condition, branch->span)) return false;
    branch->first_side_has_nodes = vm->interpreter->body->children.count > branch->child_count;
    branch->child_count = vm->interpreter->body->children.count;
    return true;
}

// The two sides are one child, so that they count as one variant, level or target.
static bool show_second_side(Vm *vm, const Branch *branch) {
    Value opposite;
    if (!value_not(vm, branch->condition, &opposite)) return false;
    bool succeeded = body_show_while(vm, branch->child_count, opposite, branch->span);
    value_release(vm, opposite);
    bool both_show = branch->first_side_has_nodes && vm->interpreter->body->children.count > branch->child_count;
    return succeeded && (!both_show || body_join_last_two(vm, branch->span));
}

static bool select_value(Vm *vm, const Branch *branch) {
    Value *target = target_of(vm, branch), selected;
    if (!value_select(vm, branch->condition, branch->span, branch->first_side, *target, &selected)) return false;
    value_replace(vm, target, selected);
    return true;
}

static bool holds_nodes(Value list) {
    while (list.type == TYPE_LIST && list_count(list.list)) list = list_get(list.list, 0);
    return list.type == TYPE_NODE;
}

static bool append_selected(Vm *vm, const Branch *branch, Value yes, Value no) {
    Value selected;
    return value_select(vm, branch->condition, branch->span, yes, no, &selected) &&
           list_push(vm, branch->list.list, selected);
}

// The sides' items are selected in pairs. Nodes need not pair up: one node then shows each side in turn.
static bool select_items(Vm *vm, Branch *branch) {
    Value yes = branch->first_side, no = *target_of(vm, branch);
    size_t yes_count = list_count(yes.list), no_count = list_count(no.list);
    if (yes_count == no_count) {
        for (size_t i = 0; i < yes_count; i++)
            if (!append_selected(vm, branch, list_get(yes.list, i), list_get(no.list, i))) return false;
    } else if (holds_nodes(yes) || holds_nodes(no)) {
        if (!append_selected(vm, branch, yes, no)) return false;
    } else {
        vm_error_at(vm, branch->span,
                    "this condition is a signal, so its sides must give a list equally many items, "
                    "not %zu and %zu",
                    yes_count, no_count);
        return diag_hint(vm->host.diags, "for a length that changes with time, use `per_frame(fn(t) { ... })`");
    }
    value_replace(vm, target_of(vm, branch), branch->list);
    branch->list = value_nil();
    return true;
}

static bool merge_sides(Vm *vm, Branch *branch) {
    switch (branch->destination) {
    case DESTINATION_VALUE: return select_value(vm, branch);
    case DESTINATION_LIST: return select_items(vm, branch);
    case DESTINATION_NODE: return show_second_side(vm, branch);
    default: return true;
    }
}

static bool end_side(Vm *vm, bool (*finish)(Vm *vm, Branch *branch)) {
    Branch *branch = &array_last(&vm->interpreter->branches);
    size_t mark = graph_mark(vm->graph);
    Value nothing = value_nil();
    return guard_result(vm, check_no_properties(vm, branch) && finish(vm, branch), mark, &nothing);
}

bool branch_switch_sides(Vm *vm) {
    Frame *frame = vm->interpreter->frame;
    frame->awaited += frame->awaited->jump;
    return end_side(vm, finish_first_side);
}

bool branch_end(Vm *vm) {
    Interpreter *interpreter = vm->interpreter;
    if (!end_side(vm, merge_sides)) return false;
    interpreter->frame->awaited = array_last(&interpreter->branches).outer_awaited;
    branches_unwind(vm, interpreter->branches.count - 1);
    return true;
}

void branches_unwind(Vm *vm, size_t kept) {
    while (vm->interpreter->branches.count > kept) {
        const Branch *branch = &array_pop(&vm->interpreter->branches);
        value_release(vm, branch->condition);
        value_release(vm, branch->list);
        value_release(vm, branch->first_side);
    }
}
