# Only the font files see the headers of FreeType and Fontconfig.
$(BUILD)/runtime/geometry/font%: LANGUAGE += $(FONT_FLAGS)
