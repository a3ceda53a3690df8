# Only this folder sees Lua's headers.
$(BUILD)/runtime/lua/%: LANGUAGE += $(LUA_FLAGS)
