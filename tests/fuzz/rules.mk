# A fuzzer for each C file here. They link only in the sanitised build, which `make fuzz` sets up.
FUZZERS := $(FUZZ_SOURCES:%.c=$(BUILD)/%)

.PHONY: fuzzers
fuzzers: $(FUZZERS)

$(FUZZERS): %: %.o $(BUILD)/stdlib.o $(BUILD)/libanim.a
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer -Wl,--wrap=file_read,--wrap=read_with_assimp $(LDFLAGS) $^ $(LIBS) -o $@

ifneq ($(findstring fuzzer-no-link,$(CFLAGS)),)
# Watching comparisons lets a fuzzer guess the magic numbers of a file format. Elsewhere it only costs time.
$(filter-out $(BUILD)/runtime/io/%,$(OBJECTS)): ALL_CFLAGS += -fno-sanitize-coverage=trace-cmp
# Unoptimised, every copy of a vector is a call into ASan, which the long loops in these folders cannot afford.
$(BUILD)/runtime/geometry/%.o $(BUILD)/runtime/physics/%.o: ALL_CFLAGS += -O1
endif

-include $(FUZZERS:=.d)
