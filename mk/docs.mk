# Regenerates parts of the manual: `make docs` the tables of options, and `make docs-images` the
# pictures. Commit what they write.

.PHONY: docs docs-images

docs: $(BUILD)/write-manual
	$< commands.md >docs/commands.md
	$< coming-from.md <docs/coming-from.md >$(BUILD)/coming-from.md
	cp $(BUILD)/coming-from.md docs/coming-from.md

# This needs root, because it runs the commands of each guide to take the guide's pictures.
docs-images:
	+$(call set_up,$(TEST_ALL_PACKAGES),all examples $(EXAMPLES)/checkout.jar, \
		PICTURES=1 BUILD=$(abspath $(BUILD)) bash tests/accept/guides.sh)
