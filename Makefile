# `make` builds build/smolder. Each file under mk/ adds one group of targets.

BUILD ?= build
ifeq ($(origin CC),default)
CC := gcc
endif
CFLAGS ?= -O2 -g

MAKEFLAGS += --no-builtin-rules --no-print-directory

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean

# Our own folders are found by quoted includes only, because libbpf's headers are under bpf/ too.
INCLUDES := -iquote user -iquote . -iquote $(BUILD)/gen
LANGUAGE := -std=gnu11 -D_GNU_SOURCE
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wmissing-prototypes -Wno-missing-field-initializers
COMPILE = $(CC) $(LANGUAGE) $(INCLUDES) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed

LIBS := -lbpf -lpfm
LIBS += -ldw -lelf -liberty -llzma
LIBS += -lsqlite3 -lzstd -lmicrohttpd
LIBS += -lncursesw -ltinfo
LIBS += -ljson-c -lpcre2-8 -lz -lm -pthread

SOURCES := $(sort $(shell find user $(wildcard symbolizer) -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
MAIN := $(BUILD)/user/cli/main.o
LIBRARY := $(BUILD)/libsmolder.a

all: $(BUILD)/smolder

include $(sort $(wildcard mk/*.mk))

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(LIBRARY): $(filter-out $(MAIN),$(OBJECTS))
	@rm -f $@
	$(AR) qcsT $@ $^

$(BUILD)/smolder: $(MAIN) $(LIBRARY)
	$(LINK) $^ $(LIBS) -o $@

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d)
