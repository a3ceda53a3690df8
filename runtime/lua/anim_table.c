// Calls from Lua into the language, and the global `anim`, which looks each name up where a script would.
#include "runtime/lua/crossing.h"
#include "runtime/vm/collections.h"
#include "runtime/vm/operators.h"
#include "runtime/vm/parameters.h"

#include <string.h>

enum { USUAL_ARGUMENTS = 8 };
enum { UPVALUE_CALLEE = 1, UPVALUE_IS_GLOBAL };

typedef struct {
    Value *values;
    size_t count;
    Value items, names; // from a last table that is spread out; otherwise nil
} Call;

// A last table with names is named arguments if it also has items, or if the callee is from `anim` and reads it so.
static bool read_last_table(Bridge *bridge, lua_State *lua, Value callee, Call *call) {
    Value items, names;
    if (!crossing_split(bridge, lua, -1, &items, &names)) return false;
    bool has_names = record_count(names.record) > 0,
         is_global = lua_toboolean(lua, lua_upvalueindex(UPVALUE_IS_GLOBAL));
    if (callee.type == TYPE_KIND ||
        (has_names &&
         (list_count(items.list) || (is_global && parameters_read_as_names(callee, call->count, names.record))))) {
        call->items = items;
        call->names = names;
        return true;
    }
    call->values[call->count++] = has_names ? names : items;
    value_release(bridge->vm, has_names ? items : names);
    return true;
}

static bool read_arguments(Bridge *bridge, lua_State *lua, Value callee, Call *call) {
    for (int i = 1, top = lua_gettop(lua); i <= top; i++) {
        if (i == top && lua_istable(lua, i)) return read_last_table(bridge, lua, callee, call);
        if (!crossing_read(bridge, lua, i, "the argument", &call->values[call->count])) return false;
        call->count++;
    }
    if (callee.type != TYPE_KIND) return true;
    call->items = list_create(bridge->vm, 0);
    call->names = record_create(bridge->vm, 0);
    return true;
}

static bool invoke(Vm *vm, Value callee, const Call *call, Value *result) {
    if (call->names.type == TYPE_NIL) return vm_call(vm, callee, call->values, call->count, result);
    size_t count = call->count + list_count(call->items.list);
    Value *values = mem_alloc(count + 1, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = i < call->count ? call->values[i] : list_get(call->items.list, i - call->count);
    bool succeeded = vm_apply(vm, callee, values, count, call->names.record, result);
    free(values);
    return succeeded;
}

static int call_from_lua(lua_State *lua) {
    const Handle *callee = lua_touserdata(lua, lua_upvalueindex(UPVALUE_CALLEE));
    Bridge *bridge = callee->owner;
    size_t count = (size_t)lua_gettop(lua);
    Value usual[USUAL_ARGUMENTS], result;
    Call call = {.values = count <= USUAL_ARGUMENTS ? usual : mem_alloc(count, sizeof(Value))};
    bool succeeded =
        read_arguments(bridge, lua, callee->value, &call) && invoke(bridge->vm, callee->value, &call, &result);
    for (size_t i = 0; i < call.count; i++) value_release(bridge->vm, call.values[i]);
    value_release(bridge->vm, call.items);
    value_release(bridge->vm, call.names);
    if (call.values != usual) free(call.values);
    return succeeded ? crossing_return(bridge, lua, result) : failure_raise(bridge, lua);
}

void callable_push(Bridge *bridge, lua_State *lua, Value callee) {
    handle_push(bridge, lua, callee);
    lua_pushboolean(lua, false);
    lua_pushcclosure(lua, call_from_lua, 2);
}

const Value *callable_find(const Bridge *bridge, lua_State *lua, int index) {
    if (lua_tocfunction(lua, index) != call_from_lua) return NULL;
    lua_getupvalue(lua, index, UPVALUE_CALLEE);
    const Value *callee = handle_find(bridge, lua, -1);
    lua_pop(lua, 1);
    return callee;
}

// `time`, or an attribute with its `@`.
static bool find_input(Vm *vm, const char *name, Value *out) {
    for (Input input = 0; input < INPUT_COUNT; input++) {
        if (strcmp(input_name(input), name) != 0) continue;
        size_t mark = graph_mark(vm->graph);
        *out = value_input(vm, input, vm_span(vm));
        graph_sweep(vm->graph, mark);
        return true;
    }
    return false;
}

// The `__index` of `anim`, which keeps what it finds.
static int look_up(lua_State *lua) {
    Bridge *bridge = lua_touserdata(lua, lua_upvalueindex(1));
    Vm *vm = bridge->vm;
    const char *name = luaL_checkstring(lua, 2);
    Value value;
    if (!vm_find_global(vm, name, &value) && !find_input(vm, name, &value)) {
        Suggestion suggestion = {.word = name};
        vm_suggest_global(vm, &suggestion);
        vm_error(vm, "`anim` has no `%s`", name);
        suggest_hint(&suggestion, vm->host.diags);
        return failure_raise(bridge, lua);
    }
    crossing_return(bridge, lua, value);
    if (lua_istable(lua, -1)) return 1; // a fresh copy each time, since Lua may change it
    if (callable_find(bridge, lua, -1)) {
        lua_pushboolean(lua, true);
        lua_setupvalue(lua, -2, UPVALUE_IS_GLOBAL);
    }
    lua_pushvalue(lua, 2);
    lua_pushvalue(lua, -2);
    lua_rawset(lua, 1);
    return 1;
}

// Stands for the language's `(x, y)` and `(x, y, z)`. The upvalues are the bridge and the width.
static int make_vector(lua_State *lua) {
    Bridge *bridge = lua_touserdata(lua, lua_upvalueindex(1));
    int width = (int)lua_tointeger(lua, lua_upvalueindex(2)), count = lua_gettop(lua);
    if (count != width && count != 1)
        return luaL_error(lua, "`vec%d` takes %d numbers, or one for all, not %d", width, width, count);
    Value components[3], vector;
    for (int i = 0; i < width; i++) {
        int index = count == 1 ? 1 : i + 1;
        const Value *handle = handle_find(bridge, lua, index);
        components[i] = handle ? *handle : value_number(luaL_checknumber(lua, index));
    }
    size_t mark = graph_mark(bridge->vm->graph);
    bool succeeded = value_vector(bridge->vm, components, width, &vector);
    graph_sweep(bridge->vm->graph, mark);
    return succeeded ? crossing_return(bridge, lua, vector) : failure_raise(bridge, lua);
}

void anim_table_open(Bridge *bridge, lua_State *lua) {
    lua_newtable(lua);
    for (int width = 2; width <= 3; width++) {
        lua_pushlightuserdata(lua, bridge);
        lua_pushinteger(lua, width);
        lua_pushcclosure(lua, make_vector, 2);
        lua_setfield(lua, -2, width == 2 ? "vec2" : "vec3");
    }
    lua_newtable(lua);
    lua_pushlightuserdata(lua, bridge);
    lua_pushcclosure(lua, look_up, 1);
    lua_setfield(lua, -2, "__index");
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");
    lua_setmetatable(lua, -2);
    lua_setglobal(lua, "anim");
}
