# `make test-guest` runs tests/guest/*_test.sh in QEMU under Debian 12's Linux 6.1, and a few of them
# under Debian 11's 5.10. `make test-guest-arm64` cross-builds into build/arm64/ and runs them on an
# emulated arm64. GUEST_KERNEL=5.10 or 6.1 runs them all on that kernel alone, and
# GUEST_TEST='PATH...' runs other scripts of the checkout instead.

.PHONY: test-guest test-guest-arm64 cross-arm64 guest-programs boot-6.1 boot-5.10

LAST_GUEST_TEST := tests/guest/hardened_test.sh
ALL_GUEST_TESTS := $(filter-out $(LAST_GUEST_TEST),$(sort $(wildcard tests/guest/*_test.sh))) \
	$(LAST_GUEST_TEST)
ARM64_ROOT = $$(scripts/guest/fetch-root.sh arm64)

# boot KERNEL,SCRIPTS
boot = GUEST_KERNEL=$(1) BUILD=$(abspath $(BUILD)) scripts/guest/boot.sh $(or $(GUEST_TEST),$(2))

# Each guest takes one CPU, so the two run side by side, and print when they end.
boot-6.1:
	@$(call boot,6.1,$(filter-out tests/guest/drops_test.sh,$(ALL_GUEST_TESTS)))
boot-5.10:
	@$(call boot,5.10,$(patsubst %,tests/guest/%_test.sh,verifier jvm drops))
BOOT_BOTH = $(MAKE) -k -j2 --output-sync=target boot-6.1 boot-5.10

guest-programs: all examples $(BUILD)/verify_programs

$(BUILD)/tests/guest/verify_programs.o: | $(SKELETON)
$(BUILD)/verify_programs: $(BUILD)/tests/guest/verify_programs.o $(LIBRARY)
	$(LINK) $^ $(LIBS) -o $@

-include $(BUILD)/tests/guest/verify_programs.d

test-guest:
	+$(call set_up,$(DEMO_PACKAGES) guest,guest-programs, \
		$(if $(GUEST_KERNEL),$(call boot,$(GUEST_KERNEL),$(ALL_GUEST_TESTS)),$(BOOT_BOTH)))

cross-arm64:
	+@root=$(ARM64_ROOT) && $(MAKE) guest-programs BUILD=$(BUILD)/arm64 CHECK_PACKAGES=no \
		CC="aarch64-linux-gnu-gcc --sysroot=$$root"

test-guest-arm64:
	+$(call set_up,$(DEMO_PACKAGES) guest-arm64,cross-arm64, \
		GUEST_ARCH=arm64 GUEST_ROOT=$(ARM64_ROOT) BUILD=$(abspath $(BUILD))/arm64 \
		GUEST_KERNEL=$(GUEST_KERNEL) scripts/guest/boot.sh $(or $(GUEST_TEST),$(ALL_GUEST_TESTS)))
