// Carries the VM's errors through Lua, and adds the script's call to errors that leave Lua.
#include "runtime/lua/crossing.h"

#include <string.h>

static void move_latest(Diags *from, Diags *to) {
    array_push(&to->list, array_pop(&from->list));
    from->error_count--;
    to->error_count++;
}

int failure_raise(Bridge *bridge, lua_State *lua) {
    Diags *diags = bridge->vm->host.diags;
    if (!diags->list.count || array_last(&diags->list).severity != SEVERITY_ERROR) return sandbox_abort(lua);
    diags_free(&bridge->pending);
    move_latest(diags, &bridge->pending);
    return luaL_error(lua, "%s", bridge->pending.list.items[0].message);
}

// Whether the error has a place in the user's files that says more than the Lua line does: one in a function that Lua
// called.
static bool has_own_place(const Vm *vm, const Diag *diag) {
    const Source *source = sources_locate(vm->host.sources, diag->span.start).source;
    return source && !source->is_library && diag->span.start != vm_span(vm).start;
}

static bool report_pending(Bridge *bridge, const SandboxError *error) {
    Vm *vm = bridge->vm;
    Diags *diags = vm->host.diags, passing = {0};
    sandbox_report(vm, error);
    move_latest(diags, &passing);
    move_latest(&bridge->pending, diags);
    Span span = passing.list.items[0].span;
    const Diag *diag = &array_last(&diags->list);
    bool is_new = span.start != diag->span.start;
    for (size_t i = 0; i < diag->notes.count; i++) is_new &= span.start != diag->notes.items[i].span.start;
    if (is_new) diag_note(diags, span, "Lua made the call here");
    diags_free(&passing);
    return false;
}

static void add_innermost_call(Diags *diags, Span call, const char *callee) {
    diag_call(diags, call, callee);
    Diag *diag = &array_last(&diags->list);
    DiagCall added = array_last(&diag->calls);
    memmove(diag->calls.items + 1, diag->calls.items, (diag->calls.count - 1) * sizeof added);
    diag->calls.items[0] = added;
}

bool failure_report(Bridge *bridge, const SandboxError *error, const char *callee, Span call) {
    if (error->recorded) return false;
    Vm *vm = bridge->vm;
    Diags *diags = vm->host.diags;
    const Diag *pending = bridge->pending.list.count ? bridge->pending.list.items : NULL;
    if (pending && strncmp(pending->message, error->message, sizeof error->message - 1) != 0) pending = NULL;
    if (pending && has_own_place(vm, pending)) return report_pending(bridge, error);
    sandbox_report(vm, error);
    if (pending && pending->hint) diag_hint(diags, "%s", pending->hint);
    diags_free(&bridge->pending);
    if (call.start && array_last(&diags->list).span.start != call.start) add_innermost_call(diags, call, callee);
    return false;
}
