# Assimp is loaded only when a file needs it, by the name of the version whose headers the program was compiled with.
assimp_file = $(shell $(CC) $(LDFLAGS) -print-file-name=libassimp.so)
assimp_soname = $(shell objdump -p $(assimp_file) 2>/dev/null | sed -n 's/^ *SONAME *//p')
ASSIMP_LIBRARY ?= $(or $(assimp_soname),libassimp.$(if $(filter Darwin,$(shell uname)),dylib,so))
$(BUILD)/runtime/io/assimp_scene.o $(BUILD)/runtime/io/assimp_scene.tidy: LANGUAGE += -DASSIMP_LIBRARY='"$(ASSIMP_LIBRARY)"'
