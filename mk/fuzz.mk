# `make fuzz` runs each tests/fuzz/NAME_fuzz.c under libFuzzer, ASan and UBSan for SECONDS;
# FUZZER=NAME picks one. Seeds come from tests/fuzz/NAME/. What a run learns stays in
# build/fuzz/corpus/NAME/, and an input that fails is saved as build/fuzz/NAME-*.

.PHONY: fuzz run-fuzzers

SECONDS ?= 20
FUZZER ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

fuzz:
	@$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(FUZZ_CFLAGS)' run-fuzzers

run-fuzzers: $(addprefix run-fuzzer/,$(FUZZER))

$(BUILD)/tests/fuzz/%.o: WARNINGS += -Wno-missing-prototypes
$(BUILD)/tests/fuzz/%.o: INCLUDES += -iquote tests

$(BUILD)/%_fuzz: $(BUILD)/tests/fuzz/%_fuzz.o $(LIBRARY)
	$(LINK) -fsanitize=fuzzer $^ $(LIBS) -o $@

run-fuzzer/%: $(BUILD)/%_fuzz
	@mkdir -p $(BUILD)/corpus/$*
	$< -max_total_time=$(SECONDS) -timeout=10 -verbosity=0 -print_final_stats=1 \
		-artifact_prefix=$(BUILD)/$*- $(BUILD)/corpus/$* $(wildcard tests/fuzz/$*/) \
		$(FUZZ_ARGUMENTS)

-include $(wildcard $(BUILD)/tests/fuzz/*.d)
