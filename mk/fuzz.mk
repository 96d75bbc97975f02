# `make fuzz` runs each tests/fuzz/NAME_fuzz.c under libFuzzer, ASan and UBSan for SECONDS;
# FUZZER=NAME picks one. Seeds come from tests/fuzz/NAME/. The inputs that a run finds are kept
# in build/fuzz/corpus/NAME/, and an input that fails is saved as build/fuzz/NAME-*.

.PHONY: fuzz

SECONDS ?= 20
FUZZER ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
FUZZ_BUILD = BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(FUZZ_CFLAGS)'

fuzz:
	+$(call set_up,build fuzz,$(FUZZ_BUILD) $(FUZZER:%=$(BUILD)/fuzz/%_fuzz), \
		$(MAKE) -s $(FUZZ_BUILD) $(FUZZER:%=run-fuzzer/%))

$(BUILD)/tests/fuzz/%.o: WARNINGS += -Wno-missing-prototypes
$(BUILD)/tests/fuzz/%.o: INCLUDES += -iquote tests

$(BUILD)/%_fuzz: $(BUILD)/tests/fuzz/%_fuzz.o $(LIBRARY)
	$(LINK) -fsanitize=fuzzer $^ $(LIBS) -o $@

run-fuzzer/%: $(BUILD)/%_fuzz
	@mkdir -p $(BUILD)/corpus/$*
	$< -max_total_time=$(SECONDS) -timeout=10 -verbosity=0 -print_final_stats=1 \
		-artifact_prefix=$(BUILD)/$*- $(BUILD)/corpus/$* $(wildcard tests/fuzz/$*/) \
		$(FUZZ_ARGUMENTS)

run-fuzzer/elf: $(BUILD)/corpus/elf/seed.so
$(BUILD)/corpus/elf/seed.so: user/base/text.c
	@mkdir -p $(@D)
	gcc $(LANGUAGE) $(INCLUDES) -O2 -g -shared -fPIC -Wl,-z,noseparate-code,-z,norelro $< -o $@

run-fuzzer/eh_frame: $(BUILD)/corpus/eh_frame/seed
$(BUILD)/corpus/eh_frame/seed: $(BUILD)/corpus/elf/seed.so
	@mkdir -p $(@D)
	objcopy -O binary --only-section=.eh_frame $< $@

run-fuzzer/elf: $(BUILD)/corpus/elf/go-NEW $(BUILD)/corpus/elf/go-OLD
$(BUILD)/corpus/elf/go-%: tests/unit/symbolizer/go/program.S
	@mkdir -p $(@D)
	gcc -D$* -s -nostdlib -shared -Wl,-z,noseparate-code,-z,norelro $< -o $@

run-fuzzer/heap_walker: export EXAMPLE_CLASSES = $(EXAMPLES)/java
run-fuzzer/heap_walker: $(EXAMPLES)/java.stamp

-include $(wildcard $(BUILD)/tests/fuzz/*.d)
