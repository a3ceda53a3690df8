#include "runtime/lua/sandbox_state.h"
#include "runtime/vm/files.h"

void sandbox_load(lua_State *lua, const Source *source) {
    const char *name = lua_pushfstring(lua, "@%s", source->path);
    if (luaL_loadbufferx(lua, source->text, source->length, name, "t") != LUA_OK) lua_error(lua);
    lua_remove(lua, -2);
}

const Source *sandbox_read(Vm *vm, const char *path, Span span) {
    size_t length;
    char *bytes = vm_file_read(vm, path, span, &length);
    const Source *source = bytes ? sources_add(vm->host.sources, path, bytes, length, false) : NULL;
    free(bytes);
    return source;
}
