# `make bench` measures speed and memory against their targets. BENCH='NAME...' picks scripts of
# tests/bench/.

.PHONY: bench

BENCH ?= *
BENCH_SCRIPTS = $(sort $(wildcard $(BENCH:%=tests/bench/[0-9]*-%.sh)))

bench:
	$(if $(BENCH_SCRIPTS),,$(error no tests/bench/NN-$(BENCH).sh))
	+$(call set_up,$(TEST_ALL_PACKAGES) accept,all examples $(BENCH_PROGRAMS), \
		BUILD=$(abspath $(BUILD)) scripts/bench.sh $(BENCH_SCRIPTS))
