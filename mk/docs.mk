# The parts of the manual that are made, and not written. Both are committed.

.PHONY: docs docs-images

docs: $(BUILD)/write-manual
	$< commands.md >docs/commands.md
	$< coming-from.md <docs/coming-from.md >$(BUILD)/coming-from.md
	cp $(BUILD)/coming-from.md docs/coming-from.md

# It needs root. Each guide takes its own pictures.
docs-images:
	+$(call set_up,$(TEST_ALL_PACKAGES),all examples $(EXAMPLES)/checkout.jar, \
		PICTURES=1 BUILD=$(abspath $(BUILD)) bash tests/accept/guides.sh)
