# The particles' loops are written for the vectoriser, which a sanitised build has no use for.
$(BUILD)/runtime/physics/flock.o: ALL_CFLAGS += $(if $(findstring -fsanitize,$(CFLAGS)),,-O3)
