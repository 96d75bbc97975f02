# The Criterion suites. FILTER='suite/*' picks tests.

.PHONY: test test-unit test-e2e test-asan test-tsan accept

test_objects = $(patsubst %.c,$(BUILD)/%.o,$(sort $(shell find $(wildcard $(1)) -name '*.c')))
SUPPORT_OBJECTS := $(call test_objects,tests/support)
UNIT_OBJECTS := $(call test_objects,tests/unit tests/replay)
E2E_OBJECTS := $(call test_objects,tests/e2e)
TEST_OBJECTS := $(SUPPORT_OBJECTS) $(UNIT_OBJECTS) $(E2E_OBJECTS)
TEST_FLAGS := -iquote tests -DSOURCE_DIR='"$(CURDIR)"' -DBUILD_DIR='"$(abspath $(BUILD))"'
CRITERION_FLAGS = $(if $(FILTER),--filter '$(FILTER)')

# No test asks a debuginfod server but one that it started itself.
unexport DEBUGINFOD_URLS

$(TEST_OBJECTS): CPPFLAGS += $(TEST_FLAGS)
$(TEST_OBJECTS): WARNINGS += -Wno-missing-prototypes
$(TEST_OBJECTS): CFLAGS += -O0

$(BUILD)/unit-tests: $(UNIT_OBJECTS)
$(BUILD)/e2e-tests: $(E2E_OBJECTS)
$(BUILD)/unit-tests $(BUILD)/e2e-tests: $(SUPPORT_OBJECTS) $(LIBRARY)
	$(LINK) $(filter %.o,$^) $(LIBRARY) -lcriterion $(LIBS) -o $@

test-unit: $(BUILD)/unit-tests examples
	$< $(CRITERION_FLAGS)

test-e2e: $(BUILD)/e2e-tests $(BUILD)/smolder examples
	$< --jobs 2 $(CRITERION_FLAGS)

# Other files add to these two. The suites run one after the other, and all of them run.
TEST_PROGRAMS += all examples $(BUILD)/unit-tests $(BUILD)/e2e-tests
TEST_SUITES += test-unit test-e2e
RUN_SUITES = $(MAKE) -s -j1 -k $(TEST_SUITES)

test:
	+$(call set_up,$(TEST_PACKAGES),$(TEST_PROGRAMS),$(RUN_SUITES))

# The suites in their long forms, then the checks against other tools.
accept:
	+$(call set_up,$(TEST_PACKAGES) accept,$(TEST_PROGRAMS),{ export ACCEPT=1; \
		$(RUN_SUITES); suites=$$?; \
		BUILD=$(abspath $(BUILD)) scripts/run-each.sh $(wildcard tests/accept/*.sh) && \
		exit $$suites; })

SANITIZED_SUITES ?= test-unit test-e2e
sanitize = CFLAGS='-O1 -g -fno-omit-frame-pointer -fsanitize=$(1) -fno-sanitize-recover=all'
ASAN := address,undefined

test-asan:
	+@scripts/sanitized.sh $(MAKE) test BUILD=$(BUILD)/asan TEST_SUITES='$(SANITIZED_SUITES)' \
		TEST_PROGRAMS='all examples $(SANITIZED_SUITES:test-%=$(BUILD)/asan/%-tests)' \
		$(call sanitize,$(ASAN))

# Criterion's runner crashes under TSan, so the plain tests run a sanitized Smolder. Only the agent,
# the server and pushing have threads. TSan's own thread keeps the privileges that one test
# expects the web process to have given up.
test-tsan: FILTER ?= @(agent|agent_api|agent_failures|serve|push|receivers)/!(*without_root*)
test-tsan:
	+$(call set_up,$(TEST_PACKAGES),all BUILD=$(BUILD)/tsan $(call sanitize,thread), \
		PRODUCT_DIR=$(abspath $(BUILD))/tsan \
		scripts/sanitized.sh $(MAKE) -s $(PARALLEL) test-e2e FILTER='$(FILTER)')

-include $(TEST_OBJECTS:.o=.d)
