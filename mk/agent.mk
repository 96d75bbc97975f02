# Builds the programs that the agent's benchmarks need beside Smolder.

AGENT_BENCH_PROGRAMS := $(BUILD)/simulate_day $(BUILD)/bpf_stats
BENCH_PROGRAMS += $(AGENT_BENCH_PROGRAMS) $(BUILD)/examples/shop.jar

$(AGENT_BENCH_PROGRAMS): $(BUILD)/%: $(BUILD)/tests/bench/%.o $(LIBRARY)
	$(LINK) $^ $(LIBS) -o $@

-include $(AGENT_BENCH_PROGRAMS:$(BUILD)/%=$(BUILD)/tests/bench/%.d)
