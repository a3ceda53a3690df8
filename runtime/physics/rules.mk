# The particles' loops are written for the vectoriser, which a sanitised build has no use for.
$(BUILD)/runtime/physics/flock.o: ALL_CFLAGS += $(if $(findstring -fsanitize,$(CFLAGS)),,-O3)
# The smoke's loops over cells vectorise only at this level.
$(BUILD)/runtime/physics/smoke%o $(BUILD)/runtime/physics/pressure.o: ALL_CFLAGS += $(if $(findstring -fsanitize,$(CFLAGS)),,-O3)
