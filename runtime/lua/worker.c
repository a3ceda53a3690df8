#include "runtime/lua/worker.h"

#include "lang/base/arena.h"
#include "runtime/signal/reentry.h"
#include "runtime/vm/collections.h"
#include "runtime/vm/guest.h"

#include <string.h>

struct Worker {
    Diags diags;
    NodeApi nodes;
    Arena tables;
    Vm *vm;
    Bridge *bridge;
};

static bool refuse_builtin(Vm *vm, const Value *args, Value *result) {
    (void)args, (void)result;
    vm_error(vm, "this built-in needs the scene or a file, so a Lua function that runs per sample cannot call it");
    return diag_hint(vm->host.diags, "call it in the script, and pass its result as an argument");
}

static bool refuse_node(Vm *vm, const Kind *kind, const NodeBody *body, Value *out) {
    (void)kind, (void)body, (void)out;
    return vm_error(vm, "a Lua function that runs per sample cannot make nodes");
}

static void print_nothing(void *context, const char *line, size_t length) { (void)context, (void)line, (void)length; }

static bool only_computes(const BuiltinGroup *group) {
    static const char *const names[] = {"core",      "lists", "text",   "maths", "vectors",
                                        "rotations", "time",  "random", "noise", "colour"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(group->name, names[i]) == 0) return true;
    return false;
}

// Every name stays, since the prelude uses them.
static const BuiltinGroup *restrict_group(Arena *arena, const BuiltinGroup *group) {
    if (only_computes(group)) return group;
    Builtin *rows = arena_alloc(arena, group->count, sizeof *rows);
    for (size_t i = 0; i < group->count; i++) {
        rows[i] = group->rows[i];
        if (rows[i].signature[0] == '(') rows[i].function = refuse_builtin;
    }
    BuiltinGroup *restricted = arena_alloc(arena, 1, sizeof *restricted);
    *restricted = (BuiltinGroup){group->name, rows, group->count};
    return restricted;
}

Worker *worker_create(Vm *main) {
    Worker *worker = mem_zeroed(1, sizeof *worker);
    Host host = main->host;
    const BuiltinGroup **groups = arena_alloc(&worker->tables, host.builtin_group_count, sizeof(BuiltinGroup *));
    for (size_t i = 0; i < host.builtin_group_count; i++) groups[i] = restrict_group(&worker->tables, host.builtins[i]);
    worker->nodes = *host.nodes;
    host.builtins = groups;
    host.nodes = &worker->nodes;
    host.diags = &worker->diags;
    host.print = print_nothing;
    host.override_count = 0;
    host.studio = NULL;
    worker->vm = vm_create(&host);
    worker->bridge = bridge_create(worker->vm, true, (SignalHook){0});
    // Looking a name up runs the prelude, which has to happen while the loader is not in use.
    Value value;
    if (!vm_find_global(worker->vm, "noise", &value)) {
        vm_error(main, "cannot start a Lua state for samples: %s",
                 worker->diags.list.count ? array_last(&worker->diags.list).message : "no built-ins");
        worker_destroy(worker);
        return NULL;
    }
    value_release(worker->vm, value);
    worker->nodes.make = refuse_node;
    crossing_open(worker->bridge);
    return worker;
}

void worker_destroy(Worker *worker) {
    if (!worker) return;
    bridge_destroy(worker->bridge);
    vm_destroy(worker->vm);
    diags_free(&worker->diags);
    arena_release(&worker->tables);
    free(worker);
}

Bridge *worker_bridge(const Worker *worker) { return worker->bridge; }

// Copies plain data between VMs. Anything else is an error in `main`, which is one of the two.
static bool carry(Vm *main, Vm *from, Vm *to, Value value, int depth, Value *out) {
    if (value.type < TYPE_SIGNAL) {
        Scalar components[MAX_WIDTH];
        *out = value_scalars(from, value, components) ? value_from_scalars(to, value.type, components) : value_nil();
        return true;
    }
    if (value.type == TYPE_STRING) {
        *out = value_string(to, value.string->chars, value.string->length);
        return true;
    }
    if (!value_is_collection(value) || depth > DEEPEST_CROSSING)
        return vm_error(main,
                        "only plain data can pass between a script's function and Lua that runs per sample, not %s",
                        described(value).text);
    size_t count = collection_count(value);
    Value copy = value.type == TYPE_LIST ? list_create(to, count) : record_create(to, count), item = value_nil();
    for (size_t i = 0; i < count; i++) {
        bool copied = carry(main, from, to, collection_get(value, i), depth + 1, &item);
        if (copied && value.type == TYPE_RECORD)
            record_set_chars(to, copy.record, record_name(value.record, i)->chars, item);
        else if (copied && !list_push(to, copy.list, item))
            copied = to != main && vm_check_limit(main, LIMIT_MEMORY, INFINITY);
        if (copied) continue;
        value_release(to, copy);
        return false;
    }
    *out = copy;
    return true;
}

static bool call_locked(Vm *main, Vm *own, Value function, const Value *args, size_t count, Value *result) {
    Value *copies = mem_zeroed(count + 1, sizeof *copies), answer = value_nil();
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < count; i++) succeeded = carry(main, own, main, args[i], 0, &copies[i]);
    succeeded = succeeded && vm_call_from_any_thread(main, function, copies, count, &answer) &&
                carry(main, main, own, answer, 0, result);
    value_release(main, answer);
    for (size_t i = 0; i < count; i++) value_release(main, copies[i]);
    free(copies);
    return succeeded;
}

int worker_call_main(lua_State *lua, Vm *main, Value function) {
    Bridge *bridge = sandbox_owner(lua);
    size_t kept = bridge->held.count, count = (size_t)lua_gettop(lua);
    Value value = value_nil();
    for (int i = 1; i <= (int)count; i++) {
        if (!crossing_read(bridge, lua, i, "the argument", &value)) return failure_raise(bridge, lua);
        crossing_hold(bridge, value);
    }
    const Value *args = count ? bridge->held.items + kept : NULL;
    graph_lock(main->graph);
    bool succeeded = !graph_is_failing(main->graph) && call_locked(main, bridge->vm, function, args, count, &value);
    if (!succeeded) graph_fail(main->graph);
    graph_unlock(main->graph);
    crossing_release(bridge, kept);
    return succeeded ? crossing_return(bridge, lua, value) : sandbox_abort(lua);
}
