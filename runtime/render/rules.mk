# The renderer's loops are written for the vectoriser. A sanitised build has no use for three copies of each.
$(BUILD)/runtime/render/%.o: ALL_CFLAGS += $(if $(findstring -fsanitize,$(CFLAGS)),-DRENDER_PORTABLE,-O3)
