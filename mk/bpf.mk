# The BPF programs: compiled by clang, linked into one object, and embedded as a libbpf skeleton.

CLANG ?= clang
BPFTOOL ?= $(firstword $(shell command -v bpftool) /usr/sbin/bpftool)
BPF_ARCH ?= $(if $(filter aarch64%,$(shell $(CC) -dumpmachine)),arm64,x86)
BPF_FLAGS = -target bpf -mcpu=v3 -std=gnu11 -D__TARGET_ARCH_$(BPF_ARCH) -iquote . \
	-idirafter /usr/include/$(shell gcc -print-multiarch 2>/dev/null)
BPF_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard bpf/*.bpf.c)))
SKELETON := $(BUILD)/gen/skeleton/programs.h

# libbpf's BPF_PROG gives every program a `ctx`, used or not.
$(BPF_OBJECTS): $(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) -O2 -g -Wall -Wextra -Werror -Wno-unused-parameter \
		-fdebug-prefix-map=$(CURDIR)=. -MMD -MP -c $< -o $@

$(BUILD)/bpf/programs.o: $(BPF_OBJECTS)
	$(BPFTOOL) gen object $@ $^

$(SKELETON): $(BUILD)/bpf/programs.o
	@mkdir -p $(@D)
	$(BPFTOOL) gen skeleton $< name programs > $@

LOADER_SOURCES := $(filter user/capture/% user/record/%,$(SOURCES))
$(LOADER_SOURCES:%.c=$(BUILD)/%.o): | $(SKELETON)

# clang-tidy needs the skeleton for the loader, and BPF's own flags for the programs.
$(addprefix tidy/,$(LOADER_SOURCES) $(shell find tests -name '*.c')): $(SKELETON)
tidy/bpf/%.c: TIDY_FLAGS = $(BPF_FLAGS)

-include $(BPF_OBJECTS:.o=.d)
