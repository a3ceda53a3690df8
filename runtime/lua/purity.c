#include "runtime/lua/purity.h"

#include "lang/base/hash.h"

enum { ALWAYS_CHECKED = 2048, CHECKED_PER_SAMPLE = 4 }; // in fields and upvalues

typedef struct {
    uint64_t print;
    size_t size;
    bool is_near; // checked every time
} Mark;

// A userdata, whose user value is the sequence.
typedef struct {
    size_t count, near_end, turn;
    double credit;
    Mark marks[];
} Watch;

// Objects count by identity, since those that matter have marks of their own.
static uint64_t identity(lua_State *lua, int index) {
    int type = lua_type(lua, index);
    if (type == LUA_TNUMBER) return scalar(lua_tonumber(lua, index)).bits;
    return type == LUA_TBOOLEAN ? 1u + (uint64_t)lua_toboolean(lua, index) : (uintptr_t)lua_topointer(lua, index);
}

// Of the object on top of the stack.
static Mark mark_of(lua_State *lua) {
    Mark mark = {.size = 1};
    if (lua_isfunction(lua, -1)) {
        for (int i = 0; lua_getupvalue(lua, -1, i + 1); i++, mark.size++, lua_pop(lua, 1))
            mark.print += hash_mix((uint64_t)i, identity(lua, -1));
        return mark;
    }
    if (lua_getmetatable(lua, -1)) {
        mark.print = identity(lua, -1);
        lua_pop(lua, 1);
    }
    for (lua_pushnil(lua); lua_next(lua, -2); mark.size++, lua_pop(lua, 1))
        mark.print += hash_mix(identity(lua, -2), identity(lua, -1));
    return mark;
}

// Pushes a sequence of the upvalues of the function on top of the stack.
static void push_upvalues(lua_State *lua) {
    lua_newtable(lua);
    for (int i = 1; lua_getupvalue(lua, -2, i); i++) lua_rawseti(lua, -2, i);
}

void purity_watch(lua_State *lua) {
    int objects = lua_gettop(lua);
    size_t count = lua_rawlen(lua, objects), near_size = 0;
    Watch *watch = lua_newuserdatauv(lua, sizeof *watch + count * sizeof *watch->marks, 1);
    *watch = (Watch){.count = count};
    for (size_t i = 0; i < count; i++, lua_pop(lua, 1)) {
        lua_rawgeti(lua, objects, (lua_Integer)i + 1);
        Mark *mark = &watch->marks[i];
        *mark = mark_of(lua);
        mark->is_near = mark->size <= ALWAYS_CHECKED / 2 && near_size < ALWAYS_CHECKED;
        if (mark->is_near) near_size += mark->size, watch->near_end = i + 1;
        if (!lua_isfunction(lua, -1)) continue;
        push_upvalues(lua);
        lua_rawseti(lua, objects, -(lua_Integer)i - 1);
    }
    lua_insert(lua, objects);
    lua_setiuservalue(lua, objects, 1);
}

// Says which part of the object on top of the stack is not as it was.
static const char *describe_change(lua_State *lua, int objects, size_t index) {
    if (lua_istable(lua, -1)) {
        lua_pushliteral(lua, "_G");
        return lua_rawget(lua, -2) == LUA_TTABLE ? "a global" : "a table that it did not make";
    }
    lua_rawgeti(lua, objects, -(lua_Integer)index - 1);
    const char *name;
    for (int i = 1; (name = lua_getupvalue(lua, -2, i)); i++, lua_pop(lua, 2)) {
        lua_rawgeti(lua, -2, i);
        if (identity(lua, -1) != identity(lua, -2)) return lua_pushfstring(lua, "`%s`", name);
    }
    return "a variable";
}

static void check(lua_State *lua, int objects, const Watch *watch, size_t index) {
    lua_rawgeti(lua, objects, (lua_Integer)index + 1);
    if (mark_of(lua).print != watch->marks[index].print)
        luaL_error(lua, "a function that runs per sample must keep nothing between samples, and this one changed %s",
                   describe_change(lua, objects, index));
    lua_pop(lua, 1);
}

void purity_check(lua_State *lua, int watch_index, size_t samples) {
    Watch *watch = lua_touserdata(lua, watch_index);
    lua_getiuservalue(lua, watch_index, 1);
    int objects = lua_gettop(lua);
    for (size_t i = 0; i < watch->near_end; i++)
        if (watch->marks[i].is_near) check(lua, objects, watch, i);
    watch->credit += CHECKED_PER_SAMPLE * (double)samples;
    for (size_t seen = 0; seen < watch->count && watch->credit > 0; seen++) {
        size_t i = watch->turn++ % watch->count;
        if (watch->marks[i].is_near) continue;
        check(lua, objects, watch, i);
        watch->credit -= (double)watch->marks[i].size;
    }
    watch->credit = fmin(watch->credit, 0);
    lua_pop(lua, 1);
}
