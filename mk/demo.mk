# `sudo make demo` installs what a new machine lacks, and draws two flame graphs of an example JVM.

.PHONY: demo

demo:
	+$(call set_up,$(DEMO_PACKAGES),all examples,scripts/demo.sh $(BUILD))
