// Notices when Lua code changes what it was given, which would make a sample depend on those before it.
// These run inside the sandbox, and may raise errors.
#pragma once

#include "runtime/lua/sandbox.h"

// Replaces a sequence of tables and Lua functions, on top of the stack, with a watch over what they now hold.
void purity_watch(lua_State *lua);
// Raises an error if it finds a change. Always looks at the small objects among the first few thousand values, and at
// the others in turn, at a pace that keeps the cost in step with the `samples` that have run since the last call.
void purity_check(lua_State *lua, int watch, size_t samples);
