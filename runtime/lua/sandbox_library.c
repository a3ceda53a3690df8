#include "runtime/lua/sandbox_state.h"

void sandbox_open_library(lua_State *lua) {
    static const char *const UNTRUSTED[] = {"io", "os", "debug", "package", "require", "load", "loadfile", "dofile"};
    for (size_t i = 0; i < COUNT_OF(UNTRUSTED) && !sandbox_of(lua)->host->trust; i++) {
        lua_pushnil(lua);
        lua_setglobal(lua, UNTRUSTED[i]);
    }
}
