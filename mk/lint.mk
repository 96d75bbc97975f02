# `make lint` checks every file, and `make lint FILES='a.c b.h'` checks only the named files.
# `make format` formats C files.

.PHONY: lint lint-format lint-tidy lint-includes lint-shell format

FILES ?= $(shell git -c safe.directory='$(CURDIR)' ls-files --cached --others --exclude-standard)
LINTED := $(wildcard $(filter-out vmlinux/%,$(FILES)))
LINTED_C := $(filter %.c %.h,$(LINTED))
LINTED_SHELL := $(filter %.sh %.bash .ci/run,$(LINTED))

lint: lint-format lint-includes lint-shell lint-tidy

format:
	$(if $(LINTED_C),@clang-format -i $(LINTED_C))

lint-format:
	$(if $(LINTED_C),@clang-format --dry-run -Werror $(LINTED_C))

lint-includes:
	@scripts/check-includes.sh

lint-shell:
	$(if $(LINTED_SHELL),@shellcheck -x $(LINTED_SHELL))

lint-tidy: $(addprefix tidy/,$(filter %.c,$(LINTED)))

tidy/%.c:
	@output=$$(clang-tidy --quiet $*.c -- $(LANGUAGE) $(INCLUDES) $(TEST_FLAGS) $(CPPFLAGS) \
		$(TIDY_FLAGS) 2>&1) || { echo "$$output"; exit 1; }
