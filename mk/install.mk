# `make install` and `make uninstall` take PREFIX and DESTDIR. `make deb` packs the same files into
# a Debian package.

.PHONY: manual install uninstall deb

PREFIX ?= /usr/local
SYSCONFDIR ?= /etc
UNITDIR ?= $(PREFIX)/lib/systemd/system

MANUAL := $(addprefix $(BUILD)/manual/,smolder.1 smolder.bash _smolder)
MANUAL_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard packaging/manual/*.c))
INSTALL_FILES = BUILD=$(BUILD) DESTDIR='$(DESTDIR)' PREFIX='$(PREFIX)' \
	SYSCONFDIR='$(SYSCONFDIR)' UNITDIR='$(UNITDIR)' packaging/install.sh

$(MANUAL_OBJECTS): | $(SKELETON)
tidy/packaging/manual/values.c: $(SKELETON)

$(BUILD)/write-manual: $(MANUAL_OBJECTS) $(LIBRARY)
	$(LINK) $^ $(LIBS) -o $@

$(MANUAL): $(BUILD)/write-manual
	@mkdir -p $(@D)
	$< $(@F) >$@

manual: $(MANUAL)

install:
	+$(call set_up,build,all manual,$(INSTALL_FILES) install)
	@echo "Installed $(DESTDIR)$(PREFIX)/bin/smolder"

uninstall:
	@$(INSTALL_FILES) uninstall

deb:
	+$(call set_up,build deb,all manual,BUILD=$(BUILD) packaging/deb/build.sh)

TEST_ALL_PROGRAMS += manual
test-e2e: $(MANUAL)

-include $(MANUAL_OBJECTS:.o=.d)
