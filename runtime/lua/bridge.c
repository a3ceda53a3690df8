// The bridge's life, and the ways into Lua: importing a file, evaluating a line and calling a function.
#include "runtime/lua/crossing.h"

#include <string.h>

Bridge *bridge_create(Vm *vm, bool is_worker, SignalHook hook) {
    Bridge *bridge = mem_alloc(1, sizeof *bridge);
    *bridge = (Bridge){.vm = vm, .references = 1, .is_worker = is_worker, .hook = hook};
    return bridge;
}

static void let_go(Bridge *bridge) {
    if (--bridge->references == 0) free(bridge);
}

void bridge_destroy(Bridge *bridge) {
    if (!bridge) return;
    bridge->lua = NULL;
    sandbox_destroy(bridge->sandbox);
    for (size_t i = 0; i < bridge->extensions.count; i++) value_release(bridge->vm, bridge->extensions.items[i].value);
    crossing_release(bridge, 0);
    array_free(&bridge->extensions);
    array_free(&bridge->held);
    diags_free(&bridge->pending);
    let_go(bridge);
}

static void destroy_function(Vm *vm, Opaque *self) {
    (void)vm;
    const LuaFunction *function = (const LuaFunction *)self;
    lua_State *lua = function->bridge->lua;
    if (lua && lua_checkstack(lua, 2)) luaL_unref(lua, LUA_REGISTRYINDEX, function->reference);
    let_go(function->bridge);
}

static void describe_function(const Opaque *self, Text *out) {
    const char *name = ((const LuaFunction *)self)->name;
    text_add(out, "fn");
    if (strcmp(name, "fn") != 0) text_format(out, " %s", name);
}

static const char *parameter_name(const Opaque *self, size_t index) {
    const LuaFunction *function = (const LuaFunction *)self;
    lua_State *lua = function->bridge->lua;
    if (!lua_checkstack(lua, 1)) return NULL;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, function->reference);
    const char *name = lua_getlocal(lua, NULL, (int)index + 1);
    lua_pop(lua, 1);
    return name;
}

static bool call_function(Vm *vm, Opaque *self, const Value *args, size_t count, Value *result) {
    (void)vm;
    Bridge *bridge = ((const LuaFunction *)self)->bridge;
    Value function = value_of(&self->object);
    for (size_t i = 0; bridge->hook.call && i < count; i++)
        if (args[i].type == TYPE_SIGNAL)
            return bridge->hook.call(bridge->hook.context, bridge, function, args, count, result);
    return bridge_call(bridge, function, args, count, result);
}

static const OpaqueClass function_class = {.name = "function",
                                           .destroy = destroy_function,
                                           .describe = describe_function,
                                           .call = call_function,
                                           .parameter = parameter_name};

bool bridge_is_function(Value value) { return value.type == TYPE_FUNCTION && value.opaque->class == &function_class; }

static int take_reference(lua_State *lua) {
    lua_pushinteger(lua, luaL_ref(lua, LUA_REGISTRYINDEX));
    return 1;
}

bool function_from_lua(Bridge *bridge, lua_State *lua, int index, const char *name, Value *out) {
    index = lua_absindex(lua, index);
    lua_pushcfunction(lua, take_reference);
    lua_pushvalue(lua, index);
    int reference = lua_pcall(lua, 1, 1, 0) == LUA_OK ? (int)lua_tointeger(lua, -1) : LUA_NOREF;
    lua_pop(lua, 1);
    if (reference == LUA_NOREF) return vm_error(bridge->vm, "Lua has reached its limit on memory or nested calls");
    LuaFunction *function = opaque_create(bridge->vm, TYPE_FUNCTION, &function_class, sizeof *function);
    function->bridge = bridge;
    function->reference = reference;
    function->origin = bridge->origin;
    snprintf(function->name, sizeof function->name, "%s", name ? name : "fn");
    bridge->references++;
    *out = value_of(&function->opaque.object);
    return true;
}

// One stay in Lua: it runs a function with arguments, or else a source.
typedef struct {
    Bridge *bridge;
    const LuaFunction *function;
    const Value *args;
    size_t count;
    const Source *source;
    Value result;
    bool is_running; // otherwise an error is about the values that cross, and has no line of its own
} Visit;

static int run_function(lua_State *lua) {
    Visit *visit = lua_touserdata(lua, 1);
    luaL_checkstack(lua, (int)visit->count + LUA_MINSTACK, "too many arguments");
    lua_rawgeti(lua, LUA_REGISTRYINDEX, visit->function->reference);
    for (size_t i = 0; i < visit->count; i++) crossing_push(visit->bridge, lua, visit->args[i]);
    visit->is_running = true;
    lua_call(lua, (int)visit->count, 1);
    visit->is_running = false;
    return crossing_read(visit->bridge, lua, -1, "the result", &visit->result) ? 0 : failure_raise(visit->bridge, lua);
}

static int run_file(lua_State *lua) {
    Visit *visit = lua_touserdata(lua, 1);
    visit->is_running = true;
    sandbox_load(lua, visit->source);
    lua_call(lua, 0, 1);
    visit->is_running = false;
    if (lua_isnil(lua, -1)) {
        vm_error(visit->bridge->vm, "this file returns nothing");
        diag_hint(visit->bridge->vm->host.diags, "put its functions in a table `M`, and end it with `return M`");
        return failure_raise(visit->bridge, lua);
    }
    return crossing_read_module(visit->bridge, lua, -1, &visit->result) ? 0 : failure_raise(visit->bridge, lua);
}

static int run_line(lua_State *lua) {
    Visit *visit = lua_touserdata(lua, 1);
    const char *expression = lua_pushfstring(lua, "return %s", visit->source->text);
    const char *name = lua_pushfstring(lua, "@%s", visit->source->path);
    visit->is_running = true;
    if (luaL_loadbufferx(lua, expression, strlen(expression), name, "t") != LUA_OK) sandbox_load(lua, visit->source);
    lua_call(lua, 0, 1);
    visit->is_running = false;
    return crossing_read(visit->bridge, lua, -1, "the result", &visit->result) ? 0 : failure_raise(visit->bridge, lua);
}

// Places an error at the first line of the function, or at the last of the source.
static void place_at_entry(const Visit *visit, SandboxError *error) {
    lua_State *lua = visit->bridge->lua;
    if (visit->source) {
        const Source *source = visit->source;
        size_t line = source->line_starts.count;
        while (line > 1 && strchr("\n", source->text[source->line_starts.items[line - 1]])) line--;
        snprintf(error->file, sizeof error->file, "%s", source->path);
        error->line = (int)line;
    } else if (lua_checkstack(lua, 1)) {
        lua_Debug about;
        lua_rawgeti(lua, LUA_REGISTRYINDEX, visit->function->reference);
        lua_getinfo(lua, ">S", &about);
        snprintf(error->file, sizeof error->file, "%s", about.source[0] == '@' ? about.source + 1 : "");
        error->line = about.linedefined;
    }
}

static bool enter(Visit *visit, lua_CFunction work, Span call, Value *out) {
    Bridge *bridge = visit->bridge;
    size_t kept = bridge->held.count;
    uint32_t outer_origin = bridge->origin;
    bridge->origin = visit->source ? visit->source->base : visit->function->origin;
    SandboxError error;
    bool succeeded = sandbox_protect(bridge->sandbox, work, visit, &error);
    bridge->origin = outer_origin;
    crossing_release(bridge, kept);
    if (succeeded) {
        *out = visit->result;
        return true;
    }
    value_release(bridge->vm, visit->result);
    if (!visit->is_running) place_at_entry(visit, &error);
    return failure_report(bridge, &error, visit->source ? "import" : visit->function->name, call);
}

// Outside a call the sandbox refuses no memory, so this cannot raise.
void crossing_open(Bridge *bridge) {
    if (bridge->lua) return;
    bridge->sandbox = sandbox_create(&bridge->vm->host, bridge->is_worker, bridge);
    bridge->lua = sandbox_state(bridge->sandbox);
    handles_open(bridge, bridge->lua);
    anim_table_open(bridge, bridge->lua);
}

bool bridge_call(Bridge *bridge, Value function, const Value *args, size_t count, Value *result) {
    Visit visit = {.bridge = bridge, .function = (const LuaFunction *)function.opaque, .args = args, .count = count};
    return enter(&visit, run_function, vm_span(bridge->vm), result);
}

bool bridge_import(Bridge *bridge, const Source *source, Span span, Value *out) {
    for (size_t i = 0; i < bridge->extensions.count; i++) {
        if (bridge->extensions.items[i].source != source) continue;
        *out = value_retain(bridge->extensions.items[i].value);
        return true;
    }
    crossing_open(bridge);
    if (!enter(&(Visit){.bridge = bridge, .source = source}, run_file, span, out)) return false;
    array_push(&bridge->extensions, (Extension){source, value_retain(*out)});
    return true;
}

bool bridge_eval(Bridge *bridge, const Source *source, Value *out) {
    crossing_open(bridge);
    return enter(&(Visit){.bridge = bridge, .source = source}, run_line, (Span){0}, out);
}
