# `sudo make demo-fleet`, and the programs of the fleet's benchmark and acceptance check.

.PHONY: demo-fleet

demo-fleet:
	+$(call set_up,$(DEMO_PACKAGES) fleet,all examples,scripts/demo-fleet.sh $(BUILD))

$(BUILD)/fleet-replay: $(BUILD)/tests/bench/fleet_replay.o $(LIBRARY)
	$(LINK) $^ $(LIBS) -o $@

BENCH_PROGRAMS += $(BUILD)/fleet-replay $(EXAMPLES)/shop.jar

$(BUILD)/chdb-tests: tests/e2e/clickhouse_test.c $(BUILD)/e2e-tests
	$(CC) $(LANGUAGE) $(INCLUDES) $(TEST_FLAGS) $(CFLAGS) -DWITH_CHDB $< $(SUPPORT_OBJECTS) \
		$(LIBRARY) -lcriterion $(LIBS) -o $@

-include $(BUILD)/tests/bench/fleet_replay.d
