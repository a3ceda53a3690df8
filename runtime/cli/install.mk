# Installing and packaging. The standard library is inside the program, which needs none of the other files.
ZSH_COMPLETIONS ?= share/zsh/site-functions
DEB_MAINTAINER ?= The anim authors <anim@example.invalid>

root = $(DESTDIR)$(PREFIX)
# The flag of `anim help` that prints a file : where the file goes.
USAGE_FILES = man:share/man/man1/anim.1 bash:share/bash-completion/completions/anim zsh:$(ZSH_COMPLETIONS)/_anim \
              fish:share/fish/vendor_completions.d/anim.fish
# The manual and the examples stay side by side, so that their links hold. What was rendered among them is left out.
find_shared = find README.md LICENSE docs examples -type f \
    \( -name LICENSE -o -name '*.md' -o -name '*.anim' -o -name '*.lua' -o -path '*/assets/*' -o -path 'docs/images/*' \)
remove_shared = rm -rf $(foreach name,README.md LICENSE docs examples,"$(root)/share/anim/$(name)")

define install_files
	umask 022 && mkdir -p "$(root)/bin" "$(root)/share/anim"
	install -m 755 $< "$(root)/bin/anim"
	@set -e; umask 022; for row in $(USAGE_FILES); do \
	    file="$(root)/$${row#*:}"; echo "$< help --$${row%%:*} >$$file"; \
	    mkdir -p "$${file%/*}"; $< help --$${row%%:*} >"$$file"; \
	done
	@$(remove_shared)
	@$(find_shared) | tar -cf - -T - | tar -xof - -C "$(root)/share/anim"
	chmod -R u=rwX,go=rX "$(root)/share/anim"
endef

install: $(BUILD)/anim
	$(install_files)

uninstall:
	rm -f "$(root)/bin/anim" $(foreach row,$(USAGE_FILES),"$(root)/$(word 2,$(subst :, ,$(row)))")
	$(remove_shared)
	@rmdir "$(root)/share/anim" 2>/dev/null || true

deb:
	$(call install_packages,build deb)
	@$(MAKE) deb-file

# The package has Debian's layout. dpkg-shlibdeps sees only the libraries that are linked, so those that the program
# loads when it needs them are looked up by name.
.PHONY: deb-file
DEB = $(BUILD)/deb/debian/anim
HTTP_LIBRARY = $(shell grep -o 'libmicrohttpd[.]so[.0-9]*' runtime/cli/preview_http.c)
LOADED_LIBRARIES = $(ASSIMP_LIBRARY) $(HTTP_LIBRARY)
deb-file: root = $(DEB)/usr
deb-file: override ZSH_COMPLETIONS = share/zsh/vendor-completions
deb-file: $(BUILD)/anim
	@rm -rf $(BUILD)/deb
	$(install_files)
	strip $(DEB)/usr/bin/anim
	gzip -9n $(DEB)/usr/share/man/man1/anim.1
	install -D -m 644 LICENSE $(DEB)/usr/share/doc/anim/copyright
	@mkdir $(DEB)/DEBIAN && touch $(BUILD)/deb/debian/control
	@set -e; \
	depends=$$(cd $(BUILD)/deb && dpkg-shlibdeps --warnings=0 -O debian/anim/usr/bin/anim); \
	for library in $(LOADED_LIBRARIES); do \
	    owner=$$(dpkg-query --search "*/$$library"); depends="$$depends, $${owner%%:*}"; \
	done; \
	printf '%s\n' 'Package: anim' "Version: $$($< --version | cut -d ' ' -f 2)" \
	    "Architecture: $$(dpkg --print-architecture)" 'Maintainer: $(DEB_MAINTAINER)' \
	    "Installed-Size: $$(du -sk $(DEB)/usr | cut -f 1)" "Depends: $${depends#*=}, fonts-dejavu-core" \
	    'Recommends: ffmpeg' 'Section: graphics' 'Priority: optional' \
	    'Description: language for animations, with a path tracer' \
	    ' anim turns a script that describes a scene and its motion into pictures,' \
	    ' numbered frames or, with ffmpeg, a video.' >$(DEB)/DEBIAN/control
	@cd $(DEB) && find usr -type f -exec md5sum {} + >DEBIAN/md5sums && chmod -R u=rwX,go=rX .
	dpkg-deb --root-owner-group -Zgzip --build $(DEB) $(BUILD)
