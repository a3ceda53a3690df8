BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
ALL_CFLAGS = -std=c11 -D_GNU_SOURCE -I. -I$(BUILD) -ffp-contract=off -fno-math-errno -fno-trapping-math -pthread \
             $(WARNINGS) $(CFLAGS)
LIBS := -lembree3 -lpng -lm -pthread

SOURCES := $(filter-out runtime/cli/%,$(wildcard lang/*.c lang/*/*.c runtime/*/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
CLI_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard runtime/cli/*.c))

.DEFAULT_GOAL := $(BUILD)/anim
include $(wildcard lang/rules.mk runtime/*/rules.mk)

$(BUILD)/anim: $(CLI_OBJECTS) $(BUILD)/libanim.a
	$(CC) $(ALL_CFLAGS) $^ $(LIBS) -o $@

$(BUILD)/libanim.a: $(OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/tests/unit/%: tests/unit/%.c $(BUILD)/libanim.a
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $^ $(LIBS) -lcmocka -o $@

-include $(OBJECTS:.o=.d) $(CLI_OBJECTS:.o=.d)
