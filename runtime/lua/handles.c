// Values that Lua has no type for: vectors, quats, transforms, signals, nodes and the rest. Their operators and fields
// are the language's own. Every function here has the bridge as its first upvalue.
#include "runtime/lua/crossing.h"
#include "runtime/vm/operators.h"

enum { PRINTED_BYTES = 4000, LEAST_COLLECTION_BYTES = 16 << 20 };

// The addresses of these are the registry's keys for the metatables. Vectors need no finaliser, and are cheaper
// without.
static const char vector_key, object_key;

static Bridge *bridge_of(lua_State *lua) { return lua_touserdata(lua, lua_upvalueindex(1)); }

// Lua sees only the size of a handle, so it would let garbage that holds large values pile up.
static void collect_if_due(Bridge *bridge, lua_State *lua) {
    const Vm *vm = bridge->vm;
    if (vm->bytes <= bridge->collection_bytes) return;
    if (bridge->collection_bytes) lua_gc(lua, LUA_GCCOLLECT);
    bridge->collection_bytes = vm->bytes + vm->bytes / 2 + LEAST_COLLECTION_BYTES;
}

void handle_push(Bridge *bridge, lua_State *lua, Value value) {
    bool is_object = value_is_object(value);
    if (is_object) collect_if_due(bridge, lua);
    Handle *handle = lua_newuserdatauv(lua, sizeof *handle, 0);
    *handle = (Handle){value_retain(value), bridge};
    lua_rawgetp(lua, LUA_REGISTRYINDEX, is_object ? &object_key : &vector_key);
    lua_setmetatable(lua, -2);
}

const Value *handle_find(const Bridge *bridge, lua_State *lua, int index) {
    const Handle *handle = lua_touserdata(lua, index);
    return handle && lua_rawlen(lua, index) == sizeof *handle && handle->owner == bridge ? &handle->value : NULL;
}

static Value self(lua_State *lua) {
    const Value *value = handle_find(bridge_of(lua), lua, 1);
    if (!value) luaL_typeerror(lua, 1, "a value from anim");
    return value ? *value : value_nil();
}

static int release(lua_State *lua) {
    Value value = self(lua);
    ((Handle *)lua_touserdata(lua, 1))->value = value_nil();
    value_release(bridge_of(lua)->vm, value);
    return 0;
}

// Of the two values on the stack. Raises.
static Value apply(lua_State *lua, Operator op) {
    Bridge *bridge = bridge_of(lua);
    Vm *vm = bridge->vm;
    Value a = value_nil(), b = value_nil(), result = value_nil();
    size_t mark = graph_mark(vm->graph);
    bool succeeded = crossing_read(bridge, lua, 1, "the left side", &a) &&
                     crossing_read(bridge, lua, 2, "the right side", &b) && value_binary(vm, op, a, b, &result);
    graph_sweep(vm->graph, mark);
    value_release(vm, a);
    value_release(vm, b);
    if (!succeeded) failure_raise(bridge, lua);
    return result;
}

static Operator operator_of(lua_State *lua) { return (Operator)lua_tointeger(lua, lua_upvalueindex(2)); }

static int calculate(lua_State *lua) { return crossing_return(bridge_of(lua), lua, apply(lua, operator_of(lua))); }

static int compare(lua_State *lua) {
    Bridge *bridge = bridge_of(lua);
    if (operator_of(lua) == OPERATOR_EQUAL) {
        const Value *a = handle_find(bridge, lua, 1), *b = handle_find(bridge, lua, 2);
        if (!a || !b || value_type(*a) != value_type(*b)) return crossing_return(bridge, lua, value_bool(false));
    }
    Value result = apply(lua, operator_of(lua));
    if (result.type == TYPE_BOOL) return crossing_return(bridge, lua, result);
    value_release(bridge->vm, result);
    vm_error(bridge->vm, "Lua cannot compare a signal, which has no one value");
    diag_hint(bridge->vm->host.diags, "pass the signal itself to a Lua function, which then runs for each sample");
    return failure_raise(bridge, lua);
}

static int negate(lua_State *lua) {
    Bridge *bridge = bridge_of(lua);
    Value operand = self(lua), result;
    size_t mark = graph_mark(bridge->vm->graph);
    bool succeeded = value_negate(bridge->vm, operand, &result);
    graph_sweep(bridge->vm->graph, mark);
    return succeeded ? crossing_return(bridge, lua, result) : failure_raise(bridge, lua);
}

// Pushes the result of a built-in for one argument, which it takes.
static int return_builtin(lua_State *lua, const char *name, Value argument) {
    Bridge *bridge = bridge_of(lua);
    Value function = value_nil(), result;
    vm_find_global(bridge->vm, name, &function);
    bool succeeded = vm_call(bridge->vm, function, &argument, 1, &result);
    value_release(bridge->vm, function);
    value_release(bridge->vm, argument);
    return succeeded ? crossing_return(bridge, lua, result) : failure_raise(bridge, lua);
}

static int divide_down(lua_State *lua) { return return_builtin(lua, "floor", apply(lua, OPERATOR_DIV)); }

static int vector_width(Value value) { return value.type == TYPE_VEC3 ? 3 : value.type == TYPE_VEC2 ? 2 : 0; }

static int measure(lua_State *lua) {
    Value value = self(lua);
    if (!vector_width(value)) return return_builtin(lua, "len", value_retain(value));
    lua_pushinteger(lua, vector_width(value));
    return 1;
}

// The component of a plain vector that the key names, or -1.
static int find_axis(lua_State *lua, int width) {
    lua_Integer axis = -1;
    if (lua_type(lua, 2) == LUA_TSTRING && lua_rawlen(lua, 2) == 1)
        axis = lua_tostring(lua, 2)[0] - 'x';
    else if (lua_type(lua, 2) == LUA_TNUMBER && lua_tointeger(lua, 2) > 0)
        axis = lua_tointeger(lua, 2) - 1;
    return axis >= 0 && axis < width ? (int)axis : -1;
}

static int get(lua_State *lua) {
    Bridge *bridge = bridge_of(lua);
    Vm *vm = bridge->vm;
    Value value = self(lua), key, result;
    int axis = find_axis(lua, vector_width(value));
    if (axis >= 0) {
        lua_pushnumber(lua, value.vector[axis]);
        return 1;
    }
    // As with a table, which is how `ipairs` finds the end.
    if (lua_type(lua, 2) == LUA_TNUMBER && (vector_width(value) || lua_tonumber(lua, 2) < 1)) return 0;
    if (!crossing_read(bridge, lua, 2, "the key", &key)) return failure_raise(bridge, lua);
    if (key.type == TYPE_NUMBER) key.number--;
    size_t mark = graph_mark(vm->graph);
    bool succeeded =
        key.type == TYPE_STRING ? value_field(vm, value, key.string, &result) : value_index(vm, value, key, &result);
    graph_sweep(vm->graph, mark);
    value_release(vm, key);
    return succeeded ? crossing_return(bridge, lua, result) : failure_raise(bridge, lua);
}

static int refuse_change(lua_State *lua) {
    return luaL_error(lua, "%s cannot be changed; make a new one", described(self(lua)).text);
}

static int describe(lua_State *lua) {
    Bridge *bridge = bridge_of(lua);
    Value value = self(lua);
    Text text = {0};
    value_print(bridge->vm, value, PRINTED_BYTES, &text);
    Value string = value_string(bridge->vm, text_chars(&text), text.length);
    text_free(&text);
    return crossing_return(bridge, lua, string);
}

static int concatenate(lua_State *lua) {
    luaL_tolstring(lua, 1, NULL);
    luaL_tolstring(lua, 2, NULL);
    lua_concat(lua, 2);
    return 1;
}

static void add_metatable(Bridge *bridge, lua_State *lua, const char *key) {
    static const struct {
        const char *name;
        lua_CFunction function;
        Operator op;
    } methods[] = {
        {"__add", calculate, OPERATOR_ADD},
        {"__sub", calculate, OPERATOR_SUB},
        {"__mul", calculate, OPERATOR_MUL},
        {"__div", calculate, OPERATOR_DIV},
        {"__mod", calculate, OPERATOR_MOD},
        {"__pow", calculate, OPERATOR_POW},
        {"__eq", compare, OPERATOR_EQUAL},
        {"__lt", compare, OPERATOR_LESS},
        {"__le", compare, OPERATOR_LESS_EQUAL},
        {"__unm", negate, 0},
        {"__idiv", divide_down, 0},
        {"__len", measure, 0},
        {"__index", get, 0},
        {"__newindex", refuse_change, 0},
        {"__tostring", describe, 0},
        {"__concat", concatenate, 0},
        {"__gc", release, 0},
    };
    lua_newtable(lua);
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        if (methods[i].function == release && key == &vector_key) continue;
        lua_pushlightuserdata(lua, bridge);
        lua_pushinteger(lua, methods[i].op);
        lua_pushcclosure(lua, methods[i].function, 2);
        lua_setfield(lua, -2, methods[i].name);
    }
    lua_pushstring(lua, key == &vector_key ? "vector" : "handle");
    lua_setfield(lua, -2, "__name");
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");
    lua_rawsetp(lua, LUA_REGISTRYINDEX, key);
}

void handles_open(Bridge *bridge, lua_State *lua) {
    add_metatable(bridge, lua, &vector_key);
    add_metatable(bridge, lua, &object_key);
}
