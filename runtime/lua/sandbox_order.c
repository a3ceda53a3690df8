// Orders that are the same in every run: of `pairs`, of `next` and of `table.sort`.
#include "runtime/lua/sandbox_state.h"

#include <limits.h>
#include <string.h>

typedef enum { RANK_NUMBER, RANK_STRING, RANK_BOOLEAN, RANK_OBJECT } Rank;

typedef struct {
    Rank rank;
    long double number; // wide enough for any integer; an object's birth
    const char *chars;
    size_t length;
    lua_Integer slot;
} Key;

static Key key_at(lua_State *lua, int index) {
    Key key = {.rank = RANK_NUMBER};
    switch (lua_type(lua, index)) {
    case LUA_TNUMBER:
        key.number = lua_isinteger(lua, index) ? (long double)lua_tointeger(lua, index) : lua_tonumber(lua, index);
        return key;
    case LUA_TSTRING:
        key.rank = RANK_STRING;
        key.chars = lua_tolstring(lua, index, &key.length);
        return key;
    case LUA_TBOOLEAN: return (Key){.rank = RANK_BOOLEAN, .number = lua_toboolean(lua, index)};
    default: return (Key){.rank = RANK_OBJECT, .number = sandbox_birth(lua, index)};
    }
}

static int compare_keys(const void *first, const void *second) {
    const Key *a = first, *b = second;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    if (a->rank != RANK_STRING) return (a->number > b->number) - (a->number < b->number);
    int order = memcmp(a->chars, b->chars, a->length < b->length ? a->length : b->length);
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

static int refuse_unordered(lua_State *lua) {
    return luaL_error(lua, "this table's keys have no order: use numbers, strings, booleans, tables or Lua functions");
}

lua_Integer sandbox_sorted_keys(lua_State *lua, int table) {
    table = lua_absindex(lua, table);
    luaL_checkstack(lua, 6, NULL);
    lua_newtable(lua);
    lua_Integer count = 0;
    bool is_sorted = true;
    Key last = {0};
    for (lua_pushnil(lua); lua_next(lua, table);) {
        Key key = key_at(lua, -2);
        is_sorted = is_sorted && (!count || compare_keys(&last, &key) < 0);
        last = key;
        lua_copy(lua, -2, -1);
        lua_rawseti(lua, -3, ++count);
    }
    sandbox_charge(lua, 4 * (double)count);
    if (is_sorted) return count;

    Key *keys = lua_newuserdatauv(lua, (size_t)count * sizeof *keys, 0);
    for (lua_Integer i = 0; i < count; i++) {
        lua_rawgeti(lua, -2, i + 1);
        keys[i] = key_at(lua, -1);
        keys[i].slot = i + 1;
        lua_pop(lua, 1);
    }
    qsort(keys, (size_t)count, sizeof *keys, compare_keys);
    lua_createtable(lua, (int)count, 0);
    for (lua_Integer i = 0; i < count; i++) {
        if (i && compare_keys(&keys[i - 1], &keys[i]) == 0) refuse_unordered(lua);
        lua_rawgeti(lua, -3, keys[i].slot);
        lua_rawseti(lua, -2, i + 1);
    }
    lua_replace(lua, -3);
    lua_pop(lua, 1);
    return count;
}

// Pushes the first key from `slot` on that the table still has, and its value, and gives its slot; 0 at the end.
static lua_Integer push_entry(lua_State *lua, int table, int keys, lua_Integer slot) {
    for (; lua_rawgeti(lua, keys, slot) != LUA_TNIL; slot++) {
        lua_pushvalue(lua, -1);
        if (lua_rawget(lua, table) != LUA_TNIL) return slot;
        lua_pop(lua, 2);
    }
    return 0;
}

// The upvalues are the table, its keys and the last slot given.
static int step_pairs(lua_State *lua) {
    lua_Integer last = lua_isnil(lua, 2) ? 0 : lua_tointeger(lua, lua_upvalueindex(3));
    lua_Integer slot = push_entry(lua, lua_upvalueindex(1), lua_upvalueindex(2), last + 1);
    if (!slot) return 1;
    lua_pushinteger(lua, slot);
    lua_replace(lua, lua_upvalueindex(3));
    return 2;
}

static int sorted_pairs(lua_State *lua) {
    luaL_checkany(lua, 1);
    if (luaL_getmetafield(lua, 1, "__pairs") != LUA_TNIL) {
        lua_pushvalue(lua, 1);
        lua_call(lua, 1, 3);
        return 3;
    }
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_pushvalue(lua, 1);
    sandbox_sorted_keys(lua, 1);
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, step_pairs, 3);
    lua_pushvalue(lua, 1);
    lua_pushnil(lua);
    return 3;
}

static int push_least_entry(lua_State *lua) {
    Key least = {0};
    double count = 0;
    bool is_tied = false;
    for (lua_pushnil(lua); lua_next(lua, 1); lua_pop(lua, 1)) {
        Key key = key_at(lua, -2);
        int order = count++ > 0 ? compare_keys(&key, &least) : -1;
        if (order > 0) continue;
        is_tied = order == 0;
        least = key;
        lua_copy(lua, -2, 2);
    }
    sandbox_charge(lua, 4 * count);
    if (is_tied) return refuse_unordered(lua);
    if (count == 0) return 1;
    lua_pushvalue(lua, 2);
    lua_rawget(lua, 1);
    return 2;
}

// The upvalue holds, weakly, the sorted keys of each table that is being gone through.
static int sorted_next(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_settop(lua, 2);
    lua_pushvalue(lua, 1);
    if (lua_isnil(lua, 2)) {
        lua_pushnil(lua);
        lua_rawset(lua, lua_upvalueindex(1));
        return push_least_entry(lua);
    }
    if (lua_rawget(lua, lua_upvalueindex(1)) == LUA_TNIL) {
        sandbox_sorted_keys(lua, 1);
        lua_replace(lua, 3);
        lua_pushvalue(lua, 1);
        lua_pushvalue(lua, 3);
        lua_rawset(lua, lua_upvalueindex(1));
    }
    Key previous = key_at(lua, 2);
    lua_Integer low = 1, high = (lua_Integer)lua_rawlen(lua, 3) + 1;
    while (low < high) {
        lua_Integer middle = (low + high) / 2;
        lua_rawgeti(lua, 3, middle);
        Key key = key_at(lua, -1);
        lua_pop(lua, 1);
        if (compare_keys(&key, &previous) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return push_entry(lua, 1, 3, low) ? 2 : 1;
}

// The stack of stable_sort.
enum { LIST = 1, COMPARATOR, FROM, TO };

static bool comes_before(lua_State *lua, lua_Integer first, lua_Integer second) {
    bool has_comparator = !lua_isnil(lua, COMPARATOR);
    if (has_comparator) lua_pushvalue(lua, COMPARATOR);
    lua_rawgeti(lua, FROM, first);
    lua_rawgeti(lua, FROM, second);
    if (has_comparator) lua_call(lua, 2, 1);
    bool before = has_comparator ? lua_toboolean(lua, -1) : lua_compare(lua, -2, -1, LUA_OPLT);
    lua_settop(lua, TO);
    return before;
}

static void merge(lua_State *lua, lua_Integer start, lua_Integer middle, lua_Integer end) {
    sandbox_charge(lua, 4 * (double)(end - start));
    for (lua_Integer left = start, right = middle, slot = start; slot < end; slot++) {
        bool from_right = left >= middle || (right < end && comes_before(lua, right, left));
        lua_rawgeti(lua, FROM, from_right ? right++ : left++);
        lua_rawseti(lua, TO, slot);
    }
}

// Lua's own sort takes its pivots from the clock, which would shuffle equal items differently in each run.
static int stable_sort(lua_State *lua) {
    luaL_checktype(lua, LIST, LUA_TTABLE);
    if (!lua_isnoneornil(lua, COMPARATOR)) luaL_checktype(lua, COMPARATOR, LUA_TFUNCTION);
    lua_settop(lua, COMPARATOR);
    lua_Integer count = luaL_len(lua, LIST), end = count + (count < INT_MAX);
    luaL_argcheck(lua, count < INT_MAX, LIST, "array too big");
    if (count < 2) return 0;
    lua_createtable(lua, (int)count, 0);
    lua_createtable(lua, (int)count, 0);
    for (lua_Integer i = 1; i < end; i++) {
        lua_geti(lua, LIST, i);
        lua_rawseti(lua, FROM, i);
    }
    for (lua_Integer width = 1; width < count; width *= 2) {
        for (lua_Integer start = 1; start < end; start += 2 * width)
            merge(lua, start, start + width, start + 2 * width < end ? start + 2 * width : end);
        lua_insert(lua, FROM);
    }
    for (lua_Integer i = 1; i < end; i++) {
        lua_rawgeti(lua, FROM, i);
        lua_seti(lua, LIST, i);
    }
    return 0;
}

void sandbox_open_order(lua_State *lua) {
    lua_register(lua, "pairs", sorted_pairs);
    lua_newtable(lua);
    lua_newtable(lua);
    lua_pushliteral(lua, "k");
    lua_setfield(lua, -2, "__mode");
    lua_setmetatable(lua, -2);
    lua_pushcclosure(lua, sorted_next, 1);
    lua_setglobal(lua, "next");
    lua_getglobal(lua, "table");
    lua_pushcfunction(lua, stable_sort);
    lua_setfield(lua, -2, "sort");
    lua_pop(lua, 1);
}
