# The lexer and the parser are generated into the build folder.
RE2C ?= re2c
LEMON ?= lemon

SYNTAX_OBJECTS := $(BUILD)/lang/lexer.o $(BUILD)/lang/parser.o
OBJECTS += $(SYNTAX_OBJECTS)

$(BUILD)/lang/lexer.c: lang/lexer.re
	@mkdir -p $(@D)
	$(RE2C) -W -Werror --no-generation-date $< -o $@

# lemon fails on a conflict but still writes its output, which must not be taken for a finished file.
$(BUILD)/lang/parser.c: lang/parser.y
	@mkdir -p $(@D)
	$(LEMON) -d$(@D) $< || { rm -f $@; exit 1; }

$(SYNTAX_OBJECTS): %.o: %.c
	$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@
