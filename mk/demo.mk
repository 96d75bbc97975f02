# `sudo make demo` goes from a new machine to two flame graphs of a JVM.

.PHONY: demo

demo:
	+$(call set_up,$(DEMO_PACKAGES),all examples,scripts/demo.sh $(BUILD))
