# The Criterion suites. FILTER='suite/*' picks tests.

.PHONY: test test-unit test-e2e

test_objects = $(patsubst %.c,$(BUILD)/%.o,$(sort $(shell find $(wildcard $(1)) -name '*.c')))
SUPPORT_OBJECTS := $(call test_objects,tests/support)
UNIT_OBJECTS := $(call test_objects,tests/unit tests/replay)
E2E_OBJECTS := $(call test_objects,tests/e2e)
TEST_OBJECTS := $(SUPPORT_OBJECTS) $(UNIT_OBJECTS) $(E2E_OBJECTS)
TEST_FLAGS := -iquote tests -DSOURCE_DIR='"$(CURDIR)"' -DBUILD_DIR='"$(abspath $(BUILD))"'
CRITERION_FLAGS = $(if $(FILTER),--filter '$(FILTER)')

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

test: test-unit test-e2e

-include $(TEST_OBJECTS:.o=.d)
