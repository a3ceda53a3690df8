# Only this folder and its unit tests see Lua's headers.
$(BUILD)/runtime/lua/%: LANGUAGE += $(LUA_FLAGS)
$(BUILD)/tests/unit/lua_%.o $(BUILD)/tests/unit/lua_%.tidy: LANGUAGE += $(LUA_FLAGS)
