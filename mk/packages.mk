# Provides the Debian packages. Plain `make` only checks that they are there. The targets that must
# work on a new machine also install them, if they run as root.

# The lists of packaging/packages/ that each kind of target needs.
DEMO_PACKAGES := build examples
TEST_PACKAGES := build test
TEST_ALL_PACKAGES := $(DEMO_PACKAGES) test test-all

PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
GIVE_BACK = if [ -n "$$SUDO_UID" ] && [ "$$(id -u)" = 0 ]; then \
	chown -fhR --from=0 "$$SUDO_UID:$$SUDO_GID" $(BUILD) node_modules || :; fi

# $(call set_up,LISTS,PROGRAMS,COMMAND) is a recipe: it installs the packages, builds the programs
# on all cores, and runs the command. A second make does the building, so that under -j nothing
# compiles before the packages are there. Even if the recipe fails, the files that root built are
# then given to the user who called sudo.
set_up = @scripts/install-packages.sh $(1) && give_back() { $(GIVE_BACK); } && \
	trap give_back EXIT && trap 'exit 130' INT TERM && \
	echo "Building in $(BUILD)/" >&2 && $(MAKE) -s $(PARALLEL) $(2) && $(3)

$(BUILD)/packages.stamp: packaging/packages/build.txt
	@scripts/install-packages.sh --check build
	@mkdir -p $(@D) && touch $@

PACKAGES_CHECKED := $(if $(filter no,$(CHECK_PACKAGES)),,$(BUILD)/packages.stamp)
$(OBJECTS) $(BPF_OBJECTS): | $(PACKAGES_CHECKED)
