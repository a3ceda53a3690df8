// Copies values between the language and Lua. Reading uses only raw access, so no Lua code runs meanwhile.
#include "lang/base/utf8.h"
#include "runtime/lua/crossing.h"
#include "runtime/vm/collections.h"

#include <math.h>
#include <string.h>

enum { STACK_FOR_A_LEVEL = 8 };

// A whole number becomes an integer, so that Lua writes it without ".0".
static void push_number(lua_State *lua, double number) {
    if (fabs(number) <= 0x1p53 && number == (double)(lua_Integer)number && (number != 0 || !signbit(number)))
        lua_pushinteger(lua, (lua_Integer)number);
    else
        lua_pushnumber(lua, number);
}

static void push(Bridge *bridge, lua_State *lua, Value value, int depth);

static void push_collection(Bridge *bridge, lua_State *lua, Value collection, int depth) {
    if (depth > DEEPEST_CROSSING)
        luaL_error(lua, "a value more than %d levels deep cannot go to Lua", DEEPEST_CROSSING);
    luaL_checkstack(lua, STACK_FOR_A_LEVEL, NULL);
    size_t count = collection_count(collection);
    int room = count < INT_MAX ? (int)count : INT_MAX;
    bool is_list = collection.type == TYPE_LIST;
    lua_createtable(lua, is_list ? room : 0, is_list ? 0 : room);
    for (size_t i = 0; i < count; i++) {
        Value item = collection_get(collection, i);
        if (is_list && item.type == TYPE_NIL)
            luaL_error(lua, "a list that holds nil cannot go to Lua, where it would have a hole");
        push(bridge, lua, item, depth + 1);
        if (is_list)
            lua_rawseti(lua, -2, (lua_Integer)i + 1);
        else
            lua_setfield(lua, -2, record_name(collection.record, i)->chars);
    }
}

static void push(Bridge *bridge, lua_State *lua, Value value, int depth) {
    switch (value.type) {
    case TYPE_NIL: lua_pushnil(lua); break;
    case TYPE_BOOL: lua_pushboolean(lua, value.boolean); break;
    case TYPE_NUMBER: push_number(lua, value.number); break;
    case TYPE_STRING: lua_pushlstring(lua, value.string->chars, value.string->length); break;
    case TYPE_LIST:
    case TYPE_RECORD: push_collection(bridge, lua, value, depth); break;
    case TYPE_FUNCTION:
    case TYPE_KIND:
        if (bridge_is_function(value) && ((const LuaFunction *)value.opaque)->bridge == bridge)
            lua_rawgeti(lua, LUA_REGISTRYINDEX, ((const LuaFunction *)value.opaque)->reference);
        else
            callable_push(bridge, lua, value);
        break;
    default: handle_push(bridge, lua, value);
    }
}

void crossing_push(Bridge *bridge, lua_State *lua, Value value) { push(bridge, lua, value, 0); }

int crossing_return(Bridge *bridge, lua_State *lua, Value value) {
    if (!value_is_object(value)) {
        push(bridge, lua, value, 0);
        return 1;
    }
    size_t kept = bridge->held.count;
    crossing_hold(bridge, value);
    push(bridge, lua, value, 0);
    crossing_release(bridge, kept);
    return 1;
}

// The way from the outermost table to a value.
typedef struct Step {
    const struct Step *outer;
    const char *name; // NULL for an item
    size_t position;
} Step;

typedef struct {
    Bridge *bridge;
    lua_State *lua;
    const char *subject;
    Map tables; // by address: what each became, borrowed, or NULL while it is being read
    int depth;
    bool is_module;
} Reader;

static void add_way(const Step *step, Text *out) {
    if (!step) return;
    add_way(step->outer, out);
    if (step->name)
        text_format(out, "%s%s", step->outer ? "." : "", step->name);
    else
        text_format(out, "[%zu]", step->position);
}

PRINTF_LIKE(3) static bool refuse(const Reader *reader, const Step *step, const char *format, ...) {
    Text text = {0};
    if (step) {
        text_add(&text, "`");
        add_way(step, &text);
        text_add(&text, "` of ");
    }
    text_format(&text, "%s ", reader->subject);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    vm_error(reader->bridge->vm, "%s", text_chars(&text));
    text_free(&text);
    return false;
}

static bool is_text(const char *chars, size_t length) {
    for (size_t i = 0; i < length;) {
        Utf8Char next = utf8_decode(chars + i);
        if (!next.code || (next.code == UTF8_INVALID && next.length == 1)) return false;
        i += next.length;
    }
    return true;
}

static bool read_string(const Reader *reader, int index, const Step *step, Value *out) {
    Vm *vm = reader->bridge->vm;
    size_t length;
    const char *chars = lua_tolstring(reader->lua, index, &length);
    if (!is_text(chars, length)) return refuse(reader, step, "holds bytes that are not UTF-8 text");
    if (!vm_check_limit(vm, LIMIT_MEMORY, (double)(vm->bytes + length))) return false;
    *out = value_string(vm, chars, length);
    out->string->origin = reader->bridge->origin;
    return true;
}

typedef struct {
    size_t item_count;
    ARRAY(Value) names; // sorted
} Keys;

static void keys_free(Vm *vm, Keys *keys) {
    for (size_t i = 0; i < keys->names.count; i++) value_release(vm, keys->names.items[i]);
    array_free(&keys->names);
}

static int compare_names(const void *a, const void *b) {
    return string_compare(((const Value *)a)->string, ((const Value *)b)->string);
}

static bool refuse_key(const Reader *reader, const Step *step) {
    lua_State *lua = reader->lua;
    if (lua_type(lua, -1) == LUA_TNUMBER)
        refuse(reader, step, "is a table with the key %.14g", lua_tonumber(lua, -1));
    else
        refuse(reader, step, "is a table with a %s as a key", luaL_typename(lua, -1));
    return diag_hint(reader->bridge->vm->host.diags, "a list has the keys 1, 2, 3 and so on, and a record has strings");
}

// Leaves the stack uneven if it fails.
static bool read_keys(const Reader *reader, int table, const Step *step, Keys *keys) {
    lua_State *lua = reader->lua;
    lua_Integer last = 0;
    for (lua_pushnil(lua); lua_next(lua, table);) {
        lua_pop(lua, 1);
        if (lua_type(lua, -1) == LUA_TSTRING) {
            Value name;
            if (reader->is_module && !step && lua_tostring(lua, -1)[0] == '_') continue;
            if (!read_string(reader, -1, step, &name)) return false;
            array_push(&keys->names, name);
            continue;
        }
        lua_Integer key = lua_isinteger(lua, -1) ? lua_tointeger(lua, -1) : 0;
        if (key < 1) return refuse_key(reader, step);
        keys->item_count++;
        if (key > last) last = key;
    }
    if (keys->names.count) qsort(keys->names.items, keys->names.count, sizeof(Value), compare_names);
    if ((size_t)last == keys->item_count) return true;
    lua_Integer hole = 1;
    for (; lua_rawgeti(lua, table, hole) != LUA_TNIL; hole++) lua_pop(lua, 1);
    return refuse(reader, step, "is a table with a hole: it has an item %lld, but no item %lld", (long long)last,
                  (long long)hole);
}

static bool read_value(Reader *reader, int index, const Step *step, Value *out);

static bool read_items(Reader *reader, int table, const Step *step, size_t count, Value *out) {
    Vm *vm = reader->bridge->vm;
    if (!list_check_size(vm, (double)count)) return false;
    Value list = list_create(vm, count);
    for (size_t i = 1; i <= count; i++) {
        Value item;
        lua_rawgeti(reader->lua, table, (lua_Integer)i);
        if (!read_value(reader, -1, &(Step){step, NULL, i}, &item) || !list_push(vm, list.list, item)) {
            value_release(vm, list);
            return false;
        }
        lua_pop(reader->lua, 1);
    }
    *out = list;
    return true;
}

// Walks the table again, as looking a name up would make a Lua string, which can raise.
static bool read_fields(Reader *reader, int table, const Step *step, const Keys *keys, Value *out) {
    Vm *vm = reader->bridge->vm;
    lua_State *lua = reader->lua;
    Value record = record_create(vm, keys->names.count);
    for (size_t i = 0; i < keys->names.count; i++)
        record_set(vm, record.record, keys->names.items[i].string, value_nil());
    for (lua_pushnil(lua); keys->names.count && lua_next(lua, table); lua_pop(lua, 1)) {
        const char *name = lua_type(lua, -2) == LUA_TSTRING ? lua_tostring(lua, -2) : NULL;
        if (!name || (reader->is_module && !step && name[0] == '_')) continue;
        Value value;
        if (!read_value(reader, -1, &(Step){step, name, 0}, &value)) {
            value_release(vm, record);
            return false;
        }
        record_set_chars(vm, record.record, name, value);
    }
    if (!keys->names.count) lua_pop(lua, 1);
    *out = record;
    return true;
}

static bool read_list_or_record(Reader *reader, int table, const Step *step, const Keys *keys, Value *out) {
    if (!keys->names.count) return read_items(reader, table, step, keys->item_count, out);
    if (!keys->item_count) return read_fields(reader, table, step, keys, out);
    refuse(reader, step, "is a table that mixes items with names, such as `%s`", keys->names.items[0].string->chars);
    return diag_hint(reader->bridge->vm->host.diags,
                     "it must be a list or a record; give the items a field of their own");
}

static bool read_table(Reader *reader, int index, const Step *step, Value *out) {
    lua_State *lua = reader->lua;
    int table = lua_absindex(lua, index);
    uintptr_t address = (uintptr_t)lua_topointer(lua, table);
    const MapEntry *known = map_find(&reader->tables, address);
    if (known && !known->pointer) return refuse(reader, step, "makes a cycle: it is a table that contains itself");
    if (known) {
        *out = value_retain(value_of(known->pointer));
        return true;
    }
    if (reader->depth > DEEPEST_CROSSING || !lua_checkstack(lua, STACK_FOR_A_LEVEL))
        return refuse(reader, NULL, "has tables more than %d levels deep", DEEPEST_CROSSING);
    map_insert(&reader->tables, address);
    Keys keys = {0};
    reader->depth++;
    bool succeeded = read_keys(reader, table, step, &keys) && read_list_or_record(reader, table, step, &keys, out);
    reader->depth--;
    keys_free(reader->bridge->vm, &keys);
    if (succeeded) map_insert(&reader->tables, address)->pointer = out->object;
    return succeeded;
}

static bool read_value(Reader *reader, int index, const Step *step, Value *out) {
    lua_State *lua = reader->lua;
    const Value *own = NULL;
    switch (lua_type(lua, index)) {
    case LUA_TNONE:
    case LUA_TNIL: *out = value_nil(); return true;
    case LUA_TBOOLEAN: *out = value_bool(lua_toboolean(lua, index)); return true;
    case LUA_TNUMBER: *out = value_number(lua_tonumber(lua, index)); return true;
    case LUA_TSTRING: return read_string(reader, index, step, out);
    case LUA_TTABLE: return read_table(reader, index, step, out);
    case LUA_TFUNCTION:
        own = callable_find(reader->bridge, lua, index);
        if (!own) return function_from_lua(reader->bridge, lua, index, step ? step->name : NULL, out);
        break;
    case LUA_TUSERDATA: own = handle_find(reader->bridge, lua, index); break;
    default: break;
    }
    if (!own)
        return refuse(reader, step, "is a %s, which cannot leave Lua",
                      lua_isthread(lua, index) ? "coroutine" : "userdata");
    *out = value_retain(*own);
    return true;
}

static bool read_whole(Reader *reader, int index, Value *out) {
    int top = lua_gettop(reader->lua);
    bool succeeded = read_value(reader, index, NULL, out);
    if (!succeeded) lua_settop(reader->lua, top);
    if (reader->tables.capacity) map_free(&reader->tables);
    return succeeded;
}

bool crossing_read(Bridge *bridge, lua_State *lua, int index, const char *subject, Value *out) {
    return read_whole(&(Reader){.bridge = bridge, .lua = lua, .subject = subject}, index, out);
}

bool crossing_read_module(Bridge *bridge, lua_State *lua, int index, Value *out) {
    Reader reader = {.bridge = bridge, .lua = lua, .subject = "what this file returns", .is_module = true};
    return read_whole(&reader, index, out);
}

bool crossing_split(Bridge *bridge, lua_State *lua, int index, Value *items, Value *names) {
    Reader reader = {.bridge = bridge, .lua = lua, .subject = "the argument"};
    int top = lua_gettop(lua), table = lua_absindex(lua, index);
    Keys keys = {0};
    *items = value_nil();
    bool succeeded = read_keys(&reader, table, NULL, &keys) &&
                     read_items(&reader, table, NULL, keys.item_count, items) &&
                     read_fields(&reader, table, NULL, &keys, names);
    if (!succeeded) value_release(bridge->vm, *items);
    lua_settop(lua, top);
    keys_free(bridge->vm, &keys);
    map_free(&reader.tables);
    return succeeded;
}
