# Texture look-ups are written for the vectoriser, which a sanitised build has no use for.
$(BUILD)/runtime/stage/texture.o: ALL_CFLAGS += $(if $(findstring -fsanitize,$(CFLAGS)),,-O3)
