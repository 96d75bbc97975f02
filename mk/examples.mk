# Builds the example programs. The Java examples are compiled for JDK 8, so every JDK runs them.

.PHONY: examples plain-examples

# Debian's Java runtime contains the compiler's module, so `make test` need not download a JDK.
JAVAC ?= java --module jdk.compiler/com.sun.tools.javac.Main
EXAMPLES := $(BUILD)/examples
JAVA_EXAMPLES := $(wildcard examples/java/*.java)
C_EXAMPLES := $(patsubst examples/c/%.c,$(EXAMPLES)/%,$(wildcard examples/c/*.c))

$(EXAMPLES)/java.stamp: $(JAVA_EXAMPLES)
	@mkdir -p $(EXAMPLES)/java
	$(JAVAC) -g --release 8 -Xlint:all,-options -Werror -d $(EXAMPLES)/java $^
	@touch $@

$(C_EXAMPLES): $(EXAMPLES)/%: examples/c/%.c $(wildcard examples/c/*.h)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) -Wall -Wextra -Werror -O2 -g -fomit-frame-pointer $< -pthread -o $@

# These need nothing but gcc and a Java runtime. Other files under mk/ add the examples that need
# a JDK.
plain-examples: $(EXAMPLES)/java.stamp $(C_EXAMPLES)
examples: plain-examples
