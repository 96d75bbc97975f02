# The example for trace ids and --context. Its class path is in build/examples/traces.path.

STANDIN_SOURCES := $(shell find examples/traces/standin -name '*.java')
LOGGER_JARS := $(patsubst %,/usr/share/java/%.jar,slf4j-api logback-classic logback-core log4j-api \
	log4j-core)

$(EXAMPLES)/traces.path: examples/traces/Traced.java $(STANDIN_SOURCES)
	@rm -rf $(EXAMPLES)/traces && mkdir -p $(EXAMPLES)/traces
	$(JAVAC) -g --release 8 -proc:none -Xlint:-options -cp $$(printf %s: $(LOGGER_JARS)) \
		-d $(EXAMPLES)/traces $^
	@printf %s: $(abspath $(EXAMPLES)/traces) $(LOGGER_JARS) | sed 's/:$$//' > $@

TEST_ALL_PROGRAMS += $(EXAMPLES)/traces.path
test-e2e: $(EXAMPLES)/traces.path

# The Tomcat example starts a trace for each request with --traces.
$(EXAMPLES)/checkout.jar: $(STANDIN_SOURCES)

BENCH_PROGRAMS += $(EXAMPLES)/traces.path $(EXAMPLES)/checkout.jar
