# Defines `sudo make demo-fleet`, and builds the programs that the fleet's benchmarks and
# tests/accept/chdb.sh need.

.PHONY: demo-fleet

demo-fleet:
	+$(call set_up,$(DEMO_PACKAGES) fleet,all examples,scripts/demo-fleet.sh $(BUILD))

$(BUILD)/fleet-replay: $(BUILD)/tests/bench/fleet_replay.o $(LIBRARY)
	$(LINK) $^ $(LIBS) -o $@

BENCH_PROGRAMS += $(BUILD)/fleet-replay $(EXAMPLES)/shop.jar

$(BUILD)/chdb-server: $(BUILD)/tests/accept/chdb_server.o
	$(LINK) $^ -o $@

-include $(BUILD)/tests/bench/fleet_replay.d
