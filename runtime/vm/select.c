// Choosing between two values by a bool signal.
#include "runtime/vm/operators.h"
#include "runtime/vm/pairs.h"
#include "runtime/vm/vm.h"

typedef struct {
    Vm *vm;
    Value condition;
    Span span;
    PairWalk walk;
} Selection;

typedef ARRAY(Node *) Nodes;

static Value select_components(Selection *selection, Value yes, Value no) {
    Vm *vm = selection->vm;
    Scalar condition, chosen[MAX_WIDTH], other[MAX_WIDTH];
    value_scalars(vm, no, other);
    int width = value_scalars(vm, yes, chosen);
    value_scalars(vm, selection->condition, &condition);
    for (int i = 0; i < width; i++)
        if (chosen[i].bits != other[i].bits) chosen[i] = s_select(vm->graph, condition, chosen[i], other[i]);
    return value_from_scalars(vm, value_type(yes), chosen);
}

static bool mismatch_error(Selection *selection, Value yes, Value no) {
    Vm *vm = selection->vm;
    const char *rule = "the sides of a condition on a signal must";
    if (yes.type != no.type || yes.type == TYPE_SIGNAL) {
        vm_error_at(vm, selection->span, "%s have one type, but one gives %s and the other %s", rule,
                    described(yes).text, described(no).text);
        bool lacks_else = no.type == TYPE_NIL && !selection->walk.open.count;
        return lacks_else && diag_hint(vm->host.diags, "only nodes can do without an `else`");
    }
    if (yes.type == TYPE_LIST)
        return vm_error_at(vm, selection->span, "%s have one shape, but their lists have %zu and %zu items", rule,
                           list_count(yes.list), list_count(no.list));
    if (yes.type != TYPE_RECORD) {
        Text need = {0};
        text_format(&need, "a choice between %ss", type_name(yes.type));
        vm_signal_error(vm, selection->span, text_chars(&need), selection->condition);
        text_free(&need);
        return false;
    }
    bool yes_is_larger = record_count(yes.record) >= record_count(no.record);
    const Record *larger = yes_is_larger ? yes.record : no.record, *smaller = yes_is_larger ? no.record : yes.record;
    size_t extra = 0;
    while (record_find(smaller, record_name(larger, extra))) extra++;
    return vm_error_at(vm, selection->span, "%s have one shape, but only one has the field `%.80s`", rule,
                       record_name(larger, extra)->chars);
}

typedef enum { GATHERED, NOT_NODES, TOO_MANY } Gathering;

// Finds the nodes in a value that is made only of nodes, nil and lists.
static Gathering gather_nodes(Vm *vm, Value side, Nodes *nodes) {
    ARRAY(Value) pending = {0};
    Gathering outcome = GATHERED;
    double visited = 0;
    array_push(&pending, side);
    while (pending.count && outcome == GATHERED) {
        Value value = array_pop(&pending);
        if (value.type == TYPE_NODE) {
            array_push(nodes, value.node);
        } else if (value.type != TYPE_LIST) {
            if (value.type != TYPE_NIL) outcome = NOT_NODES;
        } else if (list_is_range(value.list) && list_count(value.list)) {
            outcome = NOT_NODES;
        } else if (vm_check_limit(vm, LIMIT_LIST, visited += (double)list_count(value.list))) {
            for (size_t i = list_count(value.list); i--;) array_push(&pending, list_get(value.list, i));
        } else {
            outcome = TOO_MANY;
        }
    }
    array_free(&pending);
    return outcome;
}

// Gives nil if there are no nodes to show.
static bool show_while(Selection *selection, Value condition, const Nodes *nodes, Value *out) {
    NodeBody body = {.span = selection->span, .children = nodes->items, .child_count = nodes->count};
    *out = value_nil();
    return !nodes->count || selection->vm->host.nodes->show_while(selection->vm, condition, &body, out);
}

static bool show_in_turn(Selection *selection, const Nodes *yes, const Nodes *no, Value *out) {
    Vm *vm = selection->vm;
    Value opposite = value_nil(), first = value_nil(), second = value_nil();
    bool ok = value_not(vm, selection->condition, &opposite) &&
              show_while(selection, selection->condition, yes, &first) && show_while(selection, opposite, no, &second);
    if (ok && yes->count && no->count) {
        Node *both[] = {first.node, second.node};
        NodeBody body = {.span = selection->span, .children = both, .child_count = COUNT_OF(both)};
        ok = vm->host.nodes->make(vm, vm->host.nodes->group, &body, out);
    } else if (ok) {
        *out = value_retain(yes->count ? first : second);
    }
    value_release(vm, opposite);
    value_release(vm, first);
    value_release(vm, second);
    return ok;
}

// Sides that differ in type or shape can only be nodes.
static bool select_nodes(Selection *selection, Value yes, Value no, Value *out) {
    Nodes shown = {0}, otherwise = {0};
    Gathering outcome = gather_nodes(selection->vm, yes, &shown);
    if (outcome == GATHERED) outcome = gather_nodes(selection->vm, no, &otherwise);
    if (outcome == NOT_NODES) mismatch_error(selection, yes, no);
    bool ok = outcome == GATHERED && show_in_turn(selection, &shown, &otherwise, out);
    array_free(&shown);
    array_free(&otherwise);
    return ok;
}

// Gives a collection that the walk will fill.
static bool select_collections(Selection *selection, Value yes, Value no, Value *out) {
    const Value *known = pairs_recall(&selection->walk, yes, no);
    if (known) {
        *out = value_retain(*known);
        return true;
    }
    size_t count = collection_count(yes);
    if (!list_check_size(selection->vm, (double)count)) return false;
    *out = yes.type == TYPE_LIST ? list_create(selection->vm, count) : record_create(selection->vm, count);
    pairs_enter(&selection->walk, yes, no, *out);
    return true;
}

static bool select_pair(Selection *selection, Value yes, Value no, Value *out) {
    bool are_strings = yes.type == TYPE_STRING && no.type == TYPE_STRING;
    if (pair_is_identical(yes, no) || (are_strings && string_equal(yes.string, no.string))) {
        *out = value_retain(yes);
        return true;
    }
    if (value_type(yes) == value_type(no) && type_width(value_type(yes))) {
        *out = select_components(selection, yes, no);
        return true;
    }
    if (pair_has_one_shape(yes, no)) return select_collections(selection, yes, no, out);
    return select_nodes(selection, yes, no, out);
}

static bool select_items(Selection *selection) {
    Value yes, no, item;
    for (const Pair *parent; (parent = pairs_next(&selection->walk, &yes, &no));) {
        Value result = parent->result;
        String *name = result.type == TYPE_RECORD ? record_name(parent->a.record, parent->next - 1) : NULL;
        if (!select_pair(selection, yes, no, &item)) return false;
        if (name)
            record_set(selection->vm, result.record, name, item);
        else if (!list_push(selection->vm, result.list, item))
            return false;
    }
    return true;
}

bool value_select(Vm *vm, Value condition, Span span, Value yes, Value no, Value *out) {
    Selection selection = {.vm = vm, .condition = condition, .span = span};
    Value result = value_nil();
    bool ok = select_pair(&selection, yes, no, &result) && select_items(&selection);
    pairs_free(&selection.walk);
    if (ok)
        *out = result;
    else
        value_release(vm, result);
    return ok;
}
