# The table of the preview's page, which preview_http.c declares.
PAGE_FILES := $(sort $(wildcard runtime/cli/preview*.html runtime/cli/preview*.css runtime/cli/preview*.js))
CLI_OBJECTS += $(BUILD)/preview_page.o

$(BUILD)/preview_page.c: $(PAGE_FILES) runtime/cli/rules.mk
	@mkdir -p $(@D)
	@{ echo '#include "runtime/cli/library.h"'; \
	   echo 'const LibraryFile preview_files[] = {'; \
	   for name in $(notdir $(PAGE_FILES)); do \
	       echo "{\"/$$name\", (const char *)(const unsigned char[]){"; \
	       od -An -v -tu1 runtime/cli/$$name | sed 's/[0-9][0-9]*/&,/g'; \
	       echo '0}},'; \
	   done; \
	   echo '{0}};'; } >$@

$(BUILD)/preview_page.o: $(BUILD)/preview_page.c runtime/cli/library.h
	$(CC) $(ALL_CFLAGS) -c $< -o $@
