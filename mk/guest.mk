# `make test-guest` runs tests/guest/*_test.sh under Debian's own kernel in QEMU, and
# `make test-guest-arm64` cross-builds into build/arm64/ and does the same on an emulated arm64.
# GUEST_TEST='PATH...' runs other scripts of the checkout instead.

.PHONY: test-guest test-guest-arm64 cross-arm64

LAST_GUEST_TEST := tests/guest/hardened_test.sh
GUEST_TEST ?= $(filter-out $(LAST_GUEST_TEST),$(sort $(wildcard tests/guest/*_test.sh))) \
	$(LAST_GUEST_TEST)
ARM64_ROOT = $$(scripts/guest/fetch-root.sh arm64)

test-guest:
	+$(call set_up,$(DEMO_PACKAGES) guest,all examples, \
		BUILD=$(abspath $(BUILD)) scripts/guest/boot.sh $(GUEST_TEST))

cross-arm64:
	+@root=$(ARM64_ROOT) && $(MAKE) all examples BUILD=$(BUILD)/arm64 CHECK_PACKAGES=no \
		CC="aarch64-linux-gnu-gcc --sysroot=$$root"

test-guest-arm64:
	+$(call set_up,$(DEMO_PACKAGES) guest-arm64,cross-arm64, \
		GUEST_ARCH=arm64 GUEST_ROOT=$(ARM64_ROOT) BUILD=$(abspath $(BUILD))/arm64 \
		scripts/guest/boot.sh $(GUEST_TEST))
