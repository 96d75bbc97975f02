# `make test` runs the tests that need few packages, and `make test-all` runs the rest.
# FILTER='suite/*' picks tests of the Criterion suites.

.PHONY: test test-all test-unit test-commands test-toolchain test-e2e test-asan test-tsan accept

test_objects = $(patsubst %.c,$(BUILD)/%.o,$(sort $(shell find $(1) -name '*.c')))
SUPPORT_OBJECTS := $(call test_objects,tests/support)
UNIT_OBJECTS := $(call test_objects,tests/unit)
COMMANDS_OBJECTS := $(call test_objects,tests/commands)
TOOLCHAIN_OBJECTS := $(call test_objects,tests/toolchain tests/replay)
E2E_OBJECTS := $(call test_objects,tests/e2e)
TEST_OBJECTS := $(SUPPORT_OBJECTS) $(UNIT_OBJECTS) $(COMMANDS_OBJECTS) $(TOOLCHAIN_OBJECTS) \
	$(E2E_OBJECTS)
TEST_FLAGS := -iquote tests -DSOURCE_DIR='"$(CURDIR)"' -DBUILD_DIR='"$(abspath $(BUILD))"'
CRITERION_SUITES := test-unit test-commands test-toolchain test-e2e
CRITERION_FLAGS = $(if $(FILTER),--filter '$(FILTER)')

# A test may ask only a debuginfod server that it has started itself.
unexport DEBUGINFOD_URLS

$(TEST_OBJECTS): CPPFLAGS += $(TEST_FLAGS)
$(TEST_OBJECTS): WARNINGS += -Wno-missing-prototypes
$(TEST_OBJECTS): CFLAGS += -O0

$(BUILD)/unit-tests: $(UNIT_OBJECTS)
$(BUILD)/commands-tests: $(COMMANDS_OBJECTS) $(BUILD)/tests/e2e/sanitizer.o
$(BUILD)/toolchain-tests: $(TOOLCHAIN_OBJECTS)
$(BUILD)/e2e-tests: $(E2E_OBJECTS)
$(CRITERION_SUITES:test-%=$(BUILD)/%-tests): $(SUPPORT_OBJECTS) $(LIBRARY)
	$(LINK) $(filter %.o,$^) $(LIBRARY) -lcriterion $(LIBS) -o $@

test-unit: $(BUILD)/unit-tests plain-examples
	$< $(CRITERION_FLAGS)

test-commands: $(BUILD)/commands-tests $(BUILD)/smolder plain-examples
	$< --jobs 2 $(CRITERION_FLAGS)

test-toolchain: $(BUILD)/toolchain-tests examples
	$< $(CRITERION_FLAGS)

test-e2e: $(BUILD)/e2e-tests $(BUILD)/smolder examples
	$< --jobs 2 $(CRITERION_FLAGS)

TEST_PROGRAMS := all plain-examples $(BUILD)/unit-tests $(BUILD)/commands-tests
TEST_SUITES := test-unit test-commands
# Other files under mk/ add to these two variables.
TEST_ALL_PROGRAMS += all examples $(BUILD)/toolchain-tests $(BUILD)/e2e-tests
TEST_ALL_SUITES += test-toolchain test-e2e
# The suites run one after the other, and a suite that fails does not stop the rest.
RUN_SUITES = $(MAKE) -s -j1 -k

test:
	+$(call set_up,$(TEST_PACKAGES),$(TEST_PROGRAMS),$(RUN_SUITES) $(TEST_SUITES))

test-all:
	+$(call set_up,$(TEST_ALL_PACKAGES) guest,$(TEST_ALL_PROGRAMS), \
		JDKS=$$(scripts/install-jdks.sh) && export JDKS && scripts/install-pythons.sh && \
		$(RUN_SUITES) $(TEST_ALL_SUITES) test-guest)

# This runs the long forms of the suites, and then the scripts of tests/accept/.
accept:
	+$(call set_up,$(TEST_ALL_PACKAGES) accept,$(TEST_PROGRAMS) $(TEST_ALL_PROGRAMS),{ \
		export ACCEPT=1; scripts/install-pythons.sh && \
		$(RUN_SUITES) $(TEST_SUITES) $(TEST_ALL_SUITES); suites=$$?; \
		BUILD=$(abspath $(BUILD)) scripts/run-each.sh $(wildcard tests/accept/*.sh) && \
		exit $$suites; })

SANITIZED_SUITES ?= $(CRITERION_SUITES)
sanitize = CFLAGS='-O1 -g -fno-omit-frame-pointer -fsanitize=$(1) -fno-sanitize-recover=all'
ASAN := address,undefined
ASAN_BUILD = BUILD=$(BUILD)/asan $(call sanitize,$(ASAN))

test-asan:
	+$(call set_up,$(TEST_ALL_PACKAGES), \
		$(ASAN_BUILD) all examples $(SANITIZED_SUITES:test-%=$(BUILD)/asan/%-tests), \
		scripts/sanitized.sh $(RUN_SUITES) $(ASAN_BUILD) $(SANITIZED_SUITES))

# Criterion's runner crashes under TSan, so the plain tests run a sanitized Smolder. These suites
# reach the threads of the agent, the server and pushing, and the workers of `record`. One test is
# left out: it expects the web process to have no privileges, and TSan's own thread keeps them.
TSAN_SERVICES := agent|agent_api|agent_failures|serve|push|receivers
TSAN_RECORD := cpu|interrupt|lifecycle|native_stacks
test-tsan: FILTER ?= @($(TSAN_SERVICES)|$(TSAN_RECORD))/!(*without_root*)
test-tsan:
	+$(call set_up,$(TEST_ALL_PACKAGES),all BUILD=$(BUILD)/tsan $(call sanitize,thread), \
		PRODUCT_DIR=$(abspath $(BUILD))/tsan \
		scripts/sanitized.sh $(MAKE) -s $(PARALLEL) test-e2e FILTER='$(FILTER)')

-include $(TEST_OBJECTS:.o=.d)
