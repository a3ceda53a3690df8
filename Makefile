# make            builds build/anim, and installs nothing
# make deps       installs the packages that are missing (Debian and Ubuntu); FOR="purpose ..." picks from PACKAGES
# make demo       renders the robot arm into build/demo/, and build/demo.mp4 if there is an ffmpeg
# make test       runs the tests; ONLY="word ..." picks some by name
# make test-editors  tests the editors' support with Vim, Neovim, Emacs and Node.js
# make test-deb   tests the Debian package
# make test-farm  tests `anim farm` on a real Slurm of one node; needs root
# make test-preview  tests the page of `anim preview` in headless Chromium
# make sanitize   runs them under ASan and UBSan
# make sanitize-threads  runs the tests of threads under ThreadSanitizer
# make fuzz       runs each fuzzer for SECONDS, or briefly and repeatably without it; ONLY picks targets
# make bench      measures speed and memory against their targets; ONLY picks topics, RECORD=1 updates the docs
# make lint       checks the format, and treats every warning as an error
# make gallery    renders the pictures of docs/gallery.md; ONLY="name ..." picks examples
# make generated  rewrites the reference pages and the editors' word lists
# make lint-js    checks the JavaScript with eslint and tsc
# make vsix       packages the VS Code extension as build/anim.vsix
# make install    installs anim, its manual, completions and examples under $(DESTDIR)$(PREFIX); `uninstall` undoes it
# make deb        packages the same as build/anim_VERSION_ARCH.deb
# make clean      removes build/

BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
PYTHON ?= python3
CLANG ?= clang

# What it is needed for : the Debian package : the programs, headers, pkg-config files, fonts or clang runtimes, any one
# of which shows that it is there.
PACKAGES := \
    build:gcc:$(firstword $(CC)) \
    build:libc6-dev:stdio.h \
    build:re2c:re2c \
    build:lemon:lemon \
    build:libpng-dev:png.h \
    build:libstb-dev:stb/stb_image.h \
    build:libjansson-dev:jansson.h \
    build:libtinyexr-dev:tinyexr.h \
    build:libembree-dev:embree4/rtcore.h:embree3/rtcore.h \
    build:pkg-config:pkg-config \
    build:libfreetype-dev:freetype2.pc \
    build:libfontconfig-dev:fontconfig.pc \
    build:fonts-dejavu-core:DejaVuSans.ttf \
    build:libassimp-dev:assimp/cimport.h \
    build:libedit-dev:histedit.h \
    build:libmicrohttpd-dev:microhttpd.h \
    build:libode-dev:ode/ode.h \
    build:liblua5.4-dev:lua5.4.pc \
    test:libcmocka-dev:cmocka.h \
    test:python3:$(PYTHON) \
    test:ffmpeg:ffmpeg \
    deb:dpkg-dev:dpkg-shlibdeps \
    bench:assimp-utils:assimp \
    bench:lua5.4:lua5.4 \
    bench:blender:blender \
    bench:povray:povray \
    bench:linux-perf:perf \
    editors:vim:vim \
    editors:neovim:nvim \
    editors:emacs-nox:emacs \
    editors:bat:batcat:bat \
    farm:slurmctld:slurmctld:/usr/sbin/slurmctld \
    farm:slurmd:slurmd:/usr/sbin/slurmd \
    farm:slurm-client:sbatch \
    farm:iproute2:ip \
    browser:chromium:chromium:chromium-browser \
    browser:chromium-driver:chromedriver \
    node:nodejs:node \
    node:npm:npm \
    fuzz:clang:$(firstword $(CLANG)) \
    fuzz:libclang-rt-dev:libclang_rt.fuzzer.a \
    lint:clang-format:clang-format \
    lint:clang-tidy:clang-tidy \
    lint:flake8:flake8 \
    lint:mypy:mypy

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
LANGUAGE = -std=c11 -D_GNU_SOURCE -I. -I$(BUILD) $(CPPFLAGS)
# Without contraction, a formula gives the same bits on the plain path and in every vector loop.
ALL_CFLAGS = $(LANGUAGE) -ffp-contract=off -fno-math-errno -fno-trapping-math -pthread $(WARNINGS) $(CFLAGS)
LIBS = $(EMBREE) $(FONT_LIBS) $(LUA_LIBS) -lpng -lstb -ljansson -ltinyexr -lode -ledit -ldl -lm -pthread $(LDLIBS)
SANITIZE := -fno-omit-frame-pointer -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
# A brief run is unoptimised, because compiling the fuzzers takes longer than running them.
FUZZ_BUILD := $(BUILD)/fuzz$(if $(SECONDS),-timed)
FUZZ := -O$(if $(SECONDS),1,0) -gline-tables-only $(SANITIZE) -fsanitize=fuzzer-no-link \
        -fno-sanitize-coverage=stack-depth,indirect-calls

SOURCES := $(filter-out runtime/cli/%,$(wildcard lang/*.c lang/*/*.c runtime/*/*.c editors/*.c editors/lsp/*.c))
CLI_SOURCES := $(wildcard runtime/cli/*.c)
UNIT_SOURCES := $(wildcard tests/unit/*.c)
FUZZ_SOURCES := $(wildcard tests/fuzz/*.c)
HEADERS := $(wildcard lang/*.h lang/*/*.h runtime/*/*.h editors/*.h editors/lsp/*.h tests/*/*.h)
STDLIB := $(sort $(wildcard stdlib/*.anim))

OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
CLI_OBJECTS := $(CLI_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/stdlib.o
UNIT_PROGRAMS := $(UNIT_SOURCES:%.c=$(BUILD)/%)

# These goals leave their building to another make, which starts once the packages are there. Two of them at once
# would write the same files.
ERRANDS := deps deb test-deb uninstall demo test test-farm test-editors test-preview vsix lint-js sanitize sanitize-threads fuzz bench lint clean
ifneq ($(filter $(ERRANDS),$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif
ifeq ($(findstring -j,$(shell echo "$$MAKEFLAGS") $(MAKEFLAGS)),)
MAKEFLAGS += -j$(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
endif
MAKEFLAGS += --no-builtin-rules --no-print-directory

.DELETE_ON_ERROR:
.PHONY: all gallery generated programs tidy install $(ERRANDS)

all: $(BUILD)/anim
programs: $(BUILD)/anim $(UNIT_PROGRAMS)

# Packages

has_header = $(shell $(CC) $(CPPFLAGS) -E -include $1 -x c /dev/null >/dev/null 2>&1 && echo yes)
has_library = $(shell pkg-config --exists $(1:.pc=) 2>/dev/null && echo yes)
has_font = $(shell find /usr/share/fonts /usr/local/share/fonts /Library/Fonts ~/Library/Fonts ~/.local/share/fonts \
                        -name $1 2>/dev/null)
has_runtime = $(wildcard $(shell $(CLANG) -print-runtime-dir 2>/dev/null)/$(1:.a=*.a))
has_program = $(shell command -v $1 2>/dev/null)
sign_kind.h := header
sign_kind.pc := library
sign_kind.ttf := font
sign_kind.a := runtime
has = $(call has_$(or $(sign_kind$(suffix $1)),program),$1)
if_absent = $(if $(strip $(foreach sign,$(wordlist 3,$(words $1),$1),$(call has,$(sign)))),,$(word 2,$1))
missing_for = $(strip $(foreach row,$(filter $(1:=:%),$(PACKAGES)),$(call if_absent,$(subst :, ,$(row)))))

# Installs what the purposes in $1 lack.
define install_packages
@missing="$(call missing_for,$1)"; [ -n "$$missing" ] || exit 0; \
command -v apt-get >/dev/null || { echo "Install your system's equivalents of: $$missing" >&2; exit 1; }; \
echo "Installing with apt-get: $$missing"; \
sudo=; [ "$$(id -u)" = 0 ] || sudo=sudo; \
$$sudo apt-get update -qq; \
$$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $$missing
endef

FOR ?= build test
deps:
	$(call install_packages,$(FOR))

# As an included file, this is made before anything else is.
require = $(if $1,$(error These packages are missing: $1. On Debian or Ubuntu, `make deps` installs them))
$(BUILD)/config.mk: Makefile
	$(call require,$(call missing_for,build))
	@mkdir -p $(@D)
	@echo 'EMBREE := -lembree$(if $(call has_header,embree4/rtcore.h),4,3)' >$@
	@echo "FONT_FLAGS := $$(pkg-config --cflags freetype2 fontconfig | sed -E 's/(^| )-I/ -isystem /g')" >>$@
	@echo "FONT_LIBS := $$(pkg-config --libs freetype2 fontconfig)" >>$@
	@echo "LUA_FLAGS := $$(pkg-config --cflags lua5.4 | sed -E 's/(^| )-I/ -isystem /g')" >>$@
	@echo "LUA_LIBS := $$(pkg-config --libs lua5.4)" >>$@

ifneq ($(filter-out $(ERRANDS),$(or $(MAKECMDGOALS),all)),)
-include $(BUILD)/config.mk
endif

# The program

include $(wildcard lang/rules.mk runtime/*/rules.mk tests/fuzz/rules.mk)

$(BUILD)/anim: $(CLI_OBJECTS) $(BUILD)/libanim.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

$(BUILD)/libanim.a: $(OBJECTS)
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

# The table that runtime/cli/library.h declares. The folder is a prerequisite so that a removed file is noticed.
$(BUILD)/stdlib.c: $(STDLIB) $(wildcard stdlib/) Makefile
	@mkdir -p $(@D)
	@{ echo '#include "runtime/cli/library.h"'; \
	   echo 'const LibraryFile library_files[] = {'; \
	   for name in $(STDLIB:stdlib/%.anim=%); do \
	       echo "{\"$$name\", (const char *)(const unsigned char[]){"; \
	       od -An -v -tu1 stdlib/$$name.anim | sed 's/[0-9][0-9]*/&,/g'; \
	       echo '0}},'; \
	   done; \
	   echo '{0}};'; } >$@

$(BUILD)/stdlib.o: $(BUILD)/stdlib.c runtime/cli/library.h
	$(CC) $(ALL_CFLAGS) -c $< -o $@

include runtime/cli/install.mk

generated: $(BUILD)/anim
	$(PYTHON) -B editors/generate.py $<

gallery: $(BUILD)/anim
	$(PYTHON) -B docs/gallery.py $< $(ONLY)

demo: deps
	@$(MAKE) all
	$(BUILD)/anim render examples/robot_arm.anim -o '$(BUILD)/demo/####.png'
ifneq ($(call has_program,ffmpeg),)
	@ln -sfn demo $(BUILD)/demo.mp4.frames # where --resume looks for the frames, so none is rendered twice
	$(BUILD)/anim render examples/robot_arm.anim -o $(BUILD)/demo.mp4 --resume
endif

clean:
	rm -rf $(BUILD)

# Editors

NODE_MODULES := editors/node_modules/.package-lock.json
$(NODE_MODULES): editors/package.json editors/package-lock.json
	cd editors && npm ci --no-audit --no-fund
	@touch $@

NODE_BIN := $(CURDIR)/editors/node_modules/.bin
VSCODE_FILES := $(addprefix editors/vscode/,package.json language-configuration.json README.md syntaxes) LICENSE

vsix:
	$(call install_packages,node)
	@$(MAKE) $(BUILD)/anim.vsix

# The language client is bundled into the extension's one script, so the package needs no node_modules.
$(BUILD)/anim.vsix: editors/vscode/extension.js $(VSCODE_FILES) $(wildcard editors/vscode/syntaxes/*) $(NODE_MODULES)
	@rm -rf $(BUILD)/vscode && mkdir -p $(BUILD)/vscode
	@cp -R $(VSCODE_FILES) $(BUILD)/vscode && echo '**/*.in' >$(BUILD)/vscode/.vscodeignore
	'$(NODE_BIN)/esbuild' $< --bundle --platform=node --target=node18 --external:vscode --log-level=warning \
	    --outfile=$(BUILD)/vscode/extension.js
	cd $(BUILD)/vscode && '$(NODE_BIN)/vsce' package --no-dependencies --allow-missing-repository --out ../anim.vsix

lint-js:
	$(call install_packages,node)
	@$(MAKE) $(NODE_MODULES)
	'$(NODE_BIN)/eslint' --config editors/eslint.config.js --max-warnings 0 .
	'$(NODE_BIN)/tsc' --project editors

# Tests

$(UNIT_PROGRAMS): %: %.o $(BUILD)/libanim.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ $(LIBS) -lcmocka -o $@

test: deps
	@$(MAKE) programs
	$(PYTHON) -B tests/run.py --build $(BUILD) $(ONLY)

test-editors:
	$(call install_packages,build test editors node)
	@$(MAKE) all $(BUILD)/anim.vsix
	$(PYTHON) -B editors/tree-sitter/install.py cli
	$(PYTHON) -B tests/run.py --build $(BUILD) editors/

test-deb:
	$(call install_packages,build test deb)
	@$(MAKE) all
	$(PYTHON) -B tests/run.py --build $(BUILD) deb/

test-farm:
	$(call install_packages,build test farm)
	@$(MAKE) all
	$(PYTHON) -B tests/farm/one_node.py $(PYTHON) -B tests/run.py --build $(BUILD) farm/

test-preview:
	$(call install_packages,build test browser)
	@$(MAKE) all
	$(PYTHON) -B tests/run.py --build $(BUILD) browser/

sanitize:
	@$(MAKE) test BUILD=$(BUILD)/sanitize CFLAGS='-Og -g1 $(SANITIZE)'

fuzz:
	$(call install_packages,build fuzz)
	@$(MAKE) fuzzers BUILD=$(FUZZ_BUILD) CC='$(CLANG)' CFLAGS='$(FUZZ)'
	$(PYTHON) -B tests/fuzz/run.py --build $(FUZZ_BUILD) $(if $(SECONDS),--seconds $(SECONDS)) $(ONLY)

sanitize-threads: deps
	@$(MAKE) all BUILD=$(BUILD)/sanitize-threads CFLAGS='-Og -g1 -fsanitize=thread'
	$(PYTHON) -B tests/run.py --build $(BUILD)/sanitize-threads $(or $(ONLY),threads/)

bench:
	$(call install_packages,build test bench)
	@$(MAKE) all
	$(PYTHON) -B tests/bench/run.py --build $(BUILD) $(if $(RECORD),--record) $(ONLY)

lint:
	$(call install_packages,build test lint)
	@clang-format --dry-run --Werror $(SOURCES) $(CLI_SOURCES) $(UNIT_SOURCES) $(FUZZ_SOURCES) $(HEADERS)
	flake8 docs tests editors/*.py editors/tree-sitter
	mypy --strict --cache-dir $(BUILD)/mypy docs/*.py tests/bench editors/*.py editors/tree-sitter/*.py
	@$(MAKE) tidy BUILD=$(BUILD)/lint

TIDY_STAMPS := $(patsubst %.c,$(BUILD)/%.tidy,$(SOURCES) $(CLI_SOURCES) $(UNIT_SOURCES) $(FUZZ_SOURCES))
tidy: $(TIDY_STAMPS)

$(BUILD)/%.tidy: %.c .clang-tidy
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) -MM -MP -MT $@ -MF $@.d $<
	clang-tidy --quiet $< -- $(LANGUAGE) $(WARNINGS) -fno-caret-diagnostics
	@touch $@

-include $(OBJECTS:.o=.d) $(CLI_OBJECTS:.o=.d) $(UNIT_PROGRAMS:=.d) $(TIDY_STAMPS:=.d)
