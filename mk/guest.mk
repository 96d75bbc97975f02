# `make test-guest` runs tests/guest/*_test.sh under Debian's own kernel in QEMU.
# GUEST_TEST='PATH...' runs other scripts of the checkout instead.

.PHONY: test-guest

GUEST_TEST ?= $(sort $(wildcard tests/guest/*_test.sh))

test-guest:
	+$(call set_up,$(TEST_PACKAGES) guest,all examples $(BUILD)/e2e-tests, \
		BUILD=$(abspath $(BUILD)) scripts/guest/boot.sh $(GUEST_TEST))
