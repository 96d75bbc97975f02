# Builds the examples that mix Java and C: the generated Maze, a launcher that embeds a JVM, and a
# library that leaks.

JNI_HOME = $(patsubst %/bin/javac,%,$(realpath $(shell command -v javac)))
JNI_FLAGS = -isystem $(JNI_HOME)/include -isystem $(JNI_HOME)/include/linux
JNI_CC = $(CC) $(LANGUAGE) $(JNI_FLAGS) -Wall -Wextra -Werror -O2 -g -fomit-frame-pointer

$(EXAMPLES)/maze/Maze.class: examples/maze/MazeMaker.java
	@mkdir -p $(@D)
	$(JNI_HOME)/bin/java $< $(@D)
	$(JAVAC) -g --release 8 -Xlint:-options -d $(@D) $(@D)/Maze.java

$(EXAMPLES)/maze/libmaze.so: examples/maze/through_c.c
	@mkdir -p $(@D)
	$(JNI_CC) -shared -fPIC $< -o $@

$(EXAMPLES)/embed: examples/jni/embed.c
	@mkdir -p $(@D)
	$(JNI_CC) $< -pthread -ldl -o $@

$(EXAMPLES)/libleaks.so: examples/jni/leaks.c
	@mkdir -p $(@D)
	$(JNI_CC) -shared -fPIC $< -o $@

examples: $(EXAMPLES)/maze/Maze.class $(EXAMPLES)/maze/libmaze.so $(EXAMPLES)/embed \
	$(EXAMPLES)/libleaks.so

tidy/examples/jni/%.c tidy/examples/maze/%.c: TIDY_FLAGS += $(JNI_FLAGS)
