#include "runtime/lua/parcel.h"

#include "lang/base/hash.h"
#include "runtime/stage/digest.h"

typedef enum {
    ITEM_NIL,
    ITEM_BOOLEAN,
    ITEM_INTEGER,
    ITEM_FLOAT,
    ITEM_STRING, // this and all below are made once, however many cells hold them
    ITEM_TABLE,
    ITEM_LUA_FUNCTION,
    ITEM_C_FUNCTION,
    ITEM_LIBRARY, // a global table that every state has its own of
    ITEM_BUILTIN,
    ITEM_NUMERIC,
    ITEM_SCRIPT_FUNCTION,
    ITEM_STRANDED,
} ItemKind;

typedef struct {
    ItemKind kind;
    union {
        lua_Integer integer;
        lua_Number number;
        size_t item;
    };
} Cell;

typedef struct {
    ItemKind kind;
    Type type;             // of a numeric value
    bool is_private;       // to a C function, which may change it
    size_t start, length;  // in the bytes: text, code, a name or components
    size_t first, count;   // in the cells: a metatable and then keys and values by turns, or upvalues
    lua_CFunction address; // of a C function
} Item;

struct Parcel {
    ARRAY(Item) items;
    ARRAY(Cell) cells;
    ARRAY(Value) functions;
    Text bytes;
    uint64_t digest;
};

static const char *const libraries[] = {"anim", "package", "io", "os", "debug"};

// The stack while packing: the item of each object, the object of each item, and the names of what is not copied.
typedef struct {
    lua_State *lua;
    Bridge *bridge;
    Parcel *parcel;
    int numbers, objects, names;
} Packer;

Parcel *parcel_create(void) { return mem_zeroed(1, sizeof(Parcel)); }

void parcel_destroy(Vm *vm, Parcel *parcel) {
    if (!parcel) return;
    for (size_t i = 0; i < parcel->functions.count; i++) value_release(vm, parcel->functions.items[i]);
    array_free(&parcel->functions);
    array_free(&parcel->items);
    array_free(&parcel->cells);
    text_free(&parcel->bytes);
    free(parcel);
}

uint64_t parcel_digest(const Parcel *parcel) { return parcel->digest; }
size_t parcel_size(const Parcel *parcel) { return parcel->cells.count; }
Value parcel_function(const Parcel *parcel, size_t number) { return parcel->functions.items[number]; }

static void add_word(Parcel *parcel, uint64_t word) { parcel->digest = hash_mix(parcel->digest, word); }

static int add_bytes(lua_State *lua, const void *bytes, size_t length, void *parcel) {
    (void)lua;
    text_add_bytes(&((Parcel *)parcel)->bytes, bytes, length);
    return 0;
}

// Pops a value into the next cell. An object that is new joins the queue of items.
static void add_cell(const Packer *packer, bool is_private) {
    lua_State *lua = packer->lua;
    Parcel *parcel = packer->parcel;
    Cell cell = {.kind = ITEM_NIL};
    if (lua_isboolean(lua, -1)) {
        cell = (Cell){ITEM_BOOLEAN, .integer = lua_toboolean(lua, -1)};
    } else if (lua_isinteger(lua, -1)) {
        cell = (Cell){ITEM_INTEGER, .integer = lua_tointeger(lua, -1)};
    } else if (lua_type(lua, -1) == LUA_TNUMBER) {
        cell = (Cell){ITEM_FLOAT, .number = lua_tonumber(lua, -1)};
    } else if (!lua_isnil(lua, -1)) {
        lua_pushvalue(lua, -1);
        bool is_known = lua_rawget(lua, packer->numbers) != LUA_TNIL;
        cell = (Cell){ITEM_STRING, .item = is_known ? (size_t)lua_tointeger(lua, -1) : parcel->items.count};
        lua_pop(lua, 1);
        if (!is_known) {
            array_push(&parcel->items, (Item){.is_private = is_private});
            lua_pushvalue(lua, -1);
            lua_pushinteger(lua, (lua_Integer)cell.item);
            lua_rawset(lua, packer->numbers);
            lua_pushvalue(lua, -1);
            lua_rawseti(lua, packer->objects, (lua_Integer)cell.item + 1);
        }
    }
    lua_pop(lua, 1);
    array_push(&parcel->cells, cell);
    add_word(parcel, hash_mix(cell.kind, (uint64_t)cell.integer));
}

static ItemKind pack_table(const Packer *packer, bool is_private) {
    lua_State *lua = packer->lua;
    int table = lua_gettop(lua);
    if (!lua_getmetatable(lua, table)) lua_pushnil(lua);
    add_cell(packer, is_private);
    // A C function's weak table is a cache, and what it holds depends on the collector.
    if (is_private && luaL_getmetafield(lua, table, "__mode") != LUA_TNIL) return ITEM_TABLE;
    lua_Integer count = sandbox_sorted_keys(lua, table);
    for (lua_Integer i = 1; i <= count; i++) {
        lua_rawgeti(lua, -1, i);
        lua_pushvalue(lua, -1);
        add_cell(packer, is_private);
        lua_rawget(lua, table);
        add_cell(packer, is_private);
    }
    return ITEM_TABLE;
}

static ItemKind strand(const Packer *packer, const char *what) {
    text_add(&packer->parcel->bytes, what);
    return ITEM_STRANDED;
}

static ItemKind pack_value(const Packer *packer, Value value, Item *item) {
    Parcel *parcel = packer->parcel;
    if (value.type < TYPE_SIGNAL) {
        Scalar components[MAX_WIDTH];
        size_t width = (size_t)value_scalars(packer->bridge->vm, value, components);
        add_bytes(packer->lua, components, width * sizeof *components, parcel);
        item->type = value.type;
        return ITEM_NUMERIC;
    }
    if (value.type != TYPE_FUNCTION) return strand(packer, described(value).text);
    size_t number = parcel->functions.count;
    add_bytes(packer->lua, &number, sizeof number, parcel);
    add_word(parcel, value_digest(packer->bridge->vm, value));
    array_push(&parcel->functions, value_retain(value));
    return ITEM_SCRIPT_FUNCTION;
}

// Addresses change from run to run, but not distances within the program or within Lua's library.
static uint64_t place_of(lua_CFunction function) {
    intptr_t in_lua = (intptr_t)function - (intptr_t)lua_error,
             in_program = (intptr_t)function - (intptr_t)sandbox_abort;
    return (uint64_t)(labs(in_lua) < labs(in_program) ? 2 * in_lua : 2 * in_program + 1);
}

static ItemKind pack_function(const Packer *packer, Item *item) {
    lua_State *lua = packer->lua;
    item->address = lua_tocfunction(lua, -1);
    // A C function trusts its upvalues, so it cannot be given a replacement for one.
    for (int i = 1; item->address && lua_getupvalue(lua, -1, i); i++) {
        if (lua_isuserdata(lua, -1) || lua_isthread(lua, -1)) return strand(packer, "an iterator or a native function");
        lua_pop(lua, 1);
    }
    if (item->address)
        add_word(packer->parcel, place_of(item->address));
    else
        lua_dump(lua, add_bytes, packer->parcel, 0);
    for (int i = 1; lua_getupvalue(lua, -1, i); i++) add_cell(packer, item->address != NULL);
    return item->address ? ITEM_C_FUNCTION : ITEM_LUA_FUNCTION;
}

// Of the object on top of the stack.
static ItemKind pack_item(const Packer *packer, Item *item) {
    lua_State *lua = packer->lua;
    if (lua_type(lua, -1) == LUA_TSTRING) {
        add_bytes(lua, lua_tostring(lua, -1), lua_rawlen(lua, -1), packer->parcel);
        return ITEM_STRING;
    }
    lua_pushvalue(lua, -1);
    if (lua_rawget(lua, packer->names) != LUA_TNIL) {
        text_add(&packer->parcel->bytes, lua_tostring(lua, -1));
        return lua_istable(lua, -2) ? ITEM_LIBRARY : ITEM_BUILTIN;
    }
    lua_pop(lua, 1);
    const Value *value = (lua_isfunction(lua, -1) ? callable_find : handle_find)(packer->bridge, lua, -1);
    if (value) return pack_value(packer, *value, item);
    if (lua_istable(lua, -1)) return pack_table(packer, item->is_private);
    if (lua_isfunction(lua, -1)) return pack_function(packer, item);
    return strand(packer, lua_isthread(lua, -1) ? "a coroutine" : "a userdata");
}

// Of the value on top of the stack: whether it calls the VM, or is the bridge's own, as `anim.vec3` is.
static bool is_builtin(lua_State *lua, const Bridge *bridge) {
    if (callable_find(bridge, lua, -1)) return true;
    if (!lua_iscfunction(lua, -1) || !lua_getupvalue(lua, -1, 1)) return false;
    bool is_own = lua_touserdata(lua, -1) == bridge;
    lua_pop(lua, 1);
    return is_own;
}

// Pushes a table from each library, and each built-in that Lua has asked for, to its name.
static void push_names(lua_State *lua, const Bridge *bridge) {
    lua_newtable(lua);
    int names = lua_gettop(lua);
    lua_pushglobaltable(lua);
    for (size_t i = 0; i < COUNT_OF(libraries); i++, lua_settop(lua, names + 1)) {
        lua_pushstring(lua, libraries[i]);
        if (lua_rawget(lua, names + 1) != LUA_TTABLE) continue;
        for (lua_pushnil(lua); i == 0 && lua_next(lua, names + 2); lua_settop(lua, names + 3)) {
            if (lua_type(lua, -2) != LUA_TSTRING || !is_builtin(lua, bridge)) continue;
            lua_pushvalue(lua, -2);
            lua_rawset(lua, names);
        }
        lua_settop(lua, names + 2);
        lua_pushstring(lua, libraries[i]);
        lua_rawset(lua, names);
    }
    lua_settop(lua, names);
}

void parcel_pack(lua_State *lua, Bridge *bridge, Parcel *parcel) {
    int root = lua_gettop(lua);
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    Packer packer = {lua, bridge, parcel, root + 1, root + 2, root + 3};
    lua_newtable(lua);
    lua_newtable(lua);
    push_names(lua, bridge);
    lua_pushvalue(lua, root);
    add_cell(&packer, false);
    for (size_t i = 0; i < parcel->items.count; i++, lua_settop(lua, packer.names)) {
        Item item = {.is_private = parcel->items.items[i].is_private,
                     .start = parcel->bytes.length,
                     .first = parcel->cells.count};
        lua_rawgeti(lua, packer.objects, (lua_Integer)i + 1);
        item.kind = pack_item(&packer, &item);
        item.length = parcel->bytes.length - item.start;
        item.count = parcel->cells.count - item.first;
        parcel->items.items[i] = item;
        add_word(parcel, hash_mix(hash_mix(item.kind, item.type), hash_mix(item.length, item.count)));
    }
    parcel->digest = hash_bytes(parcel->digest, text_chars(&parcel->bytes), parcel->bytes.length);
    lua_settop(lua, root - 1);
}

static int refuse_stranded(lua_State *lua) {
    return luaL_error(lua, "a function that runs per sample cannot use %s that was made outside it",
                      lua_tostring(lua, lua_upvalueindex(1)));
}

static void push_stranded(lua_State *lua, const char *what, size_t length) {
    static const char *const events[] = {"__index", "__newindex", "__call", "__len",    "__add",  "__sub",
                                         "__mul",   "__div",      "__mod",  "__pow",    "__unm",  "__idiv",
                                         "__lt",    "__le",       "__eq",   "__concat", "__pairs"};
    lua_newuserdatauv(lua, 0, 0);
    lua_newtable(lua);
    lua_pushlstring(lua, what, length);
    lua_pushfstring(lua, "%s from outside the sample", lua_tostring(lua, -1));
    lua_setfield(lua, -3, "__name");
    lua_pushcclosure(lua, refuse_stranded, 1);
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        lua_pushvalue(lua, -1);
        lua_setfield(lua, -3, events[i]);
    }
    lua_pop(lua, 1);
    lua_setmetatable(lua, -2);
}

// Pushes it without its cells, which may lead back to it.
static void push_shell(lua_State *lua, Bridge *bridge, const Parcel *parcel, const Item *item, lua_CFunction stand_in) {
    const char *bytes = text_chars(&parcel->bytes) + item->start;
    switch (item->kind) {
    case ITEM_STRING: lua_pushlstring(lua, bytes, item->length); break;
    case ITEM_TABLE: lua_newtable(lua); break;
    case ITEM_LUA_FUNCTION:
        if (luaL_loadbufferx(lua, bytes, item->length, "parcel", "b") != LUA_OK) lua_error(lua);
        break;
    case ITEM_C_FUNCTION:
        luaL_checkstack(lua, (int)item->count + 1, NULL);
        lua_settop(lua, lua_gettop(lua) + (int)item->count);
        lua_pushcclosure(lua, item->address, (int)item->count);
        break;
    case ITEM_LIBRARY:
    case ITEM_BUILTIN:
        if (item->kind == ITEM_LIBRARY)
            lua_pushglobaltable(lua);
        else
            lua_getglobal(lua, "anim");
        lua_pushlstring(lua, bytes, item->length);
        lua_gettable(lua, -2);
        lua_remove(lua, -2);
        break;
    case ITEM_NUMERIC: {
        Scalar components[MAX_WIDTH];
        memcpy(components, bytes, item->length);
        crossing_return(bridge, lua, value_from_scalars(bridge->vm, item->type, components));
        break;
    }
    case ITEM_SCRIPT_FUNCTION: {
        size_t number;
        memcpy(&number, bytes, sizeof number);
        lua_pushinteger(lua, (lua_Integer)number);
        lua_pushcclosure(lua, stand_in, 1);
        break;
    }
    default: push_stranded(lua, bytes, item->length);
    }
}

static void push_cell(lua_State *lua, int objects, Cell cell) {
    switch (cell.kind) {
    case ITEM_NIL: lua_pushnil(lua); break;
    case ITEM_BOOLEAN: lua_pushboolean(lua, (int)cell.integer); break;
    case ITEM_INTEGER: lua_pushinteger(lua, cell.integer); break;
    case ITEM_FLOAT: lua_pushnumber(lua, cell.number); break;
    default: lua_rawgeti(lua, objects, (lua_Integer)cell.item + 1);
    }
}

// Gives the object on top of the stack its cells.
static void fill(lua_State *lua, int objects, const Item *item, const Cell *cells) {
    for (size_t i = 0; i < item->count; i++) {
        push_cell(lua, objects, cells[i]);
        if (item->kind != ITEM_TABLE)
            lua_setupvalue(lua, -2, (int)i + 1);
        else if (i == 0)
            lua_setmetatable(lua, -2);
        else if (i % 2 == 0)
            lua_rawset(lua, -3);
    }
}

void parcel_unpack(lua_State *lua, Bridge *bridge, const Parcel *parcel, lua_CFunction stand_in) {
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    lua_createtable(lua, (int)parcel->items.count, 0);
    int objects = lua_gettop(lua);
    for (size_t i = 0; i < parcel->items.count; i++) {
        push_shell(lua, bridge, parcel, &parcel->items.items[i], stand_in);
        lua_rawseti(lua, objects, (lua_Integer)i + 1);
    }
    lua_newtable(lua);
    lua_Integer listed = 0;
    for (size_t i = 0; i < parcel->items.count; i++) {
        const Item *item = &parcel->items.items[i];
        if (!item->count) continue;
        lua_rawgeti(lua, objects, (lua_Integer)i + 1);
        fill(lua, objects, item, parcel->cells.items + item->first);
        if (item->is_private || item->kind == ITEM_C_FUNCTION)
            lua_pop(lua, 1);
        else
            lua_rawseti(lua, -2, ++listed);
    }
    lua_rawgeti(lua, objects, 1);
    lua_replace(lua, objects);
}
