# Compiles the BPF programs with clang, links them into one object, and embeds that object in
# Smolder as a libbpf skeleton.

CLANG ?= clang
BPFTOOL ?= $(firstword $(shell command -v bpftool) /usr/sbin/bpftool)
BPF_ARCH ?= $(if $(filter aarch64%,$(shell $(CC) -dumpmachine)),arm64,x86)
BPF_FLAGS = -target bpf -mcpu=v3 -std=gnu11 -D__TARGET_ARCH_$(BPF_ARCH) -iquote . \
	-idirafter /usr/include/$(shell gcc -print-multiarch 2>/dev/null)
BPF_SOURCES := $(sort $(wildcard bpf/*.bpf.c))
BPF_OBJECTS := $(BPF_SOURCES:%.c=$(BUILD)/%.o)
# The same programs are compiled a second time for older kernels: see bpf/compat.h.
COMPAT_OBJECTS := $(BPF_SOURCES:%.c=$(BUILD)/compat/%.o)
RELAY_OBJECT := $(BUILD)/bpf/relay/relay.bpf.o
SKELETON := $(patsubst %,$(BUILD)/gen/skeleton/%.h,programs compat_programs relay)

# libbpf's BPF_PROG gives every program a `ctx`, used or not.
COMPILE_BPF = $(CLANG) $(BPF_FLAGS) -O2 -g -Wall -Wextra -Werror -Wno-unused-parameter \
	-fdebug-prefix-map=$(CURDIR)=. -MMD -MP

$(BPF_OBJECTS) $(RELAY_OBJECT): $(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE_BPF) -c $< -o $@

$(COMPAT_OBJECTS): $(BUILD)/compat/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE_BPF) -DCOMPAT -c $< -o $@

LINKED_OBJECTS := $(patsubst %,$(BUILD)/bpf/%.o,programs compat_programs relay)
$(BUILD)/bpf/programs.o: $(BPF_OBJECTS)
$(BUILD)/bpf/compat_programs.o: $(COMPAT_OBJECTS)
$(BUILD)/bpf/relay.o: $(RELAY_OBJECT)
$(LINKED_OBJECTS):
	@mkdir -p $(@D)
	$(BPFTOOL) gen object $@ $^

$(SKELETON): $(BUILD)/gen/skeleton/%.h: $(BUILD)/bpf/%.o
	@mkdir -p $(@D)
	$(BPFTOOL) gen skeleton $< name $* > $@

LOADER_SOURCES := $(filter user/capture/% user/record/%,$(SOURCES))
$(LOADER_SOURCES:%.c=$(BUILD)/%.o): | $(SKELETON)

# clang-tidy needs the skeleton for the loader, and BPF's own flags for the programs.
$(addprefix tidy/,$(LOADER_SOURCES) $(shell find tests -name '*.c')): $(SKELETON)
tidy/bpf/%.c: TIDY_FLAGS = $(BPF_FLAGS)

-include $(patsubst %.o,%.d,$(BPF_OBJECTS) $(COMPAT_OBJECTS) $(RELAY_OBJECT))
