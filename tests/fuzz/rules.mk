# A fuzzer for each C file here. They link only in the sanitised build, which `make fuzz` sets up.
FUZZERS := $(FUZZ_SOURCES:%.c=$(BUILD)/%)

.PHONY: fuzzers
fuzzers: $(FUZZERS)

$(FUZZERS): %: %.o $(BUILD)/stdlib.o $(BUILD)/libanim.a
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer -Wl,--wrap=file_read,--wrap=read_with_assimp $(LDFLAGS) $^ $(LIBS) -o $@

# Watching comparisons lets a fuzzer guess keywords and magic numbers. In the numerical code it only costs time.
ifneq ($(findstring fuzzer-no-link,$(CFLAGS)),)
$(filter-out $(BUILD)/lang/% $(BUILD)/runtime/io/%,$(OBJECTS)) $(UNIT_PROGRAMS:=.o): \
    ALL_CFLAGS += -fno-sanitize-coverage=trace-cmp
endif

-include $(FUZZERS:=.d)
