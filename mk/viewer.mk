# Bundles the viewer with esbuild, for the binary to embed. Only the browser tests and the linters
# need Node.js.

.PHONY: lint-viewer lint-packaging test-browser

VIEWER_SOURCES := $(wildcard user/viewer/*/*) mk/viewer.mk
VIEWER_BUNDLES := $(BUILD)/gen/viewer
VIEWER_FLAGS := -DVIEWER_BUNDLES='"$(VIEWER_BUNDLES)"'

# A bundle is written into a script or style element, and in SVG into a CDATA section, so it must
# hold nothing that would end that element or section. It is not minified, because `a[b[i]] > c`
# would then contain `]]>`, and because viewer_color reads the palette as it is spelled.
define bundle
esbuild $< --bundle --log-level=warning --outfile=$@
@! grep -HniE '</(script|style)|<!--|]]>' $@ || \
	{ echo "error: the line above would end the element that embeds it" >&2; exit 1; }
endef

$(VIEWER_BUNDLES)/%.js: user/viewer/%/main.js $(VIEWER_SOURCES) | $(PACKAGES_CHECKED)
	$(bundle)

$(VIEWER_BUNDLES)/%.css: user/viewer/%/main.css $(VIEWER_SOURCES) | $(PACKAGES_CHECKED)
	$(bundle)

$(VIEWER_BUNDLES)/%.html: user/viewer/%/main.html
	@mkdir -p $(@D)
	cp $< $@

$(BUILD)/user/viewer/assets.o tidy/user/viewer/assets.c: CPPFLAGS += $(VIEWER_FLAGS)
$(BUILD)/user/viewer/assets.o: $(addprefix $(VIEWER_BUNDLES)/, \
	svg.js svg.css page.js page.css web.js web.css web.html)

NODE_TOOLS := node_modules/.package-lock.json
LINTED_JS := $(filter %.js,$(LINTED))

$(NODE_TOOLS): package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund

lint-viewer: $(if $(LINTED_JS),$(NODE_TOOLS))
	$(if $(LINTED_JS),@node_modules/.bin/eslint $(LINTED_JS))
	$(if $(filter user/%,$(LINTED_JS)),@node_modules/.bin/tsc -p user/viewer)

LINTED_DOCKERFILE := $(filter %Dockerfile,$(LINTED))
LINTED_MANIFESTS := $(filter packaging/%.yaml,$(LINTED))

lint-packaging: $(if $(LINTED_DOCKERFILE)$(LINTED_MANIFESTS),$(NODE_TOOLS))
	$(if $(LINTED_DOCKERFILE),@! node_modules/.bin/dockerfile-utils lint $(LINTED_DOCKERFILE) | grep .)
	$(if $(LINTED_MANIFESTS),@node scripts/lint-kubernetes.js $(LINTED_MANIFESTS))

# BROWSER_TESTS='svg page' picks files of tests/browser/, and FILTER=REGEX picks tests by their
# titles. SETTINGS='chromium tls clickhouse firefox' picks the setups on which they run.
BROWSER_TESTS ?= *

$(BUILD)/make-pprof: $(BUILD)/tests/browser/make_pprof.o $(LIBRARY)
	$(LINK) $^ $(LIBS) -o $@

test-browser: $(BUILD)/smolder $(BUILD)/make-pprof examples $(NODE_TOOLS)
	BUILD=$(abspath $(BUILD)) FILTER='$(FILTER)' node --test-reporter=spec tests/browser/run.js \
		$(wildcard $(BROWSER_TESTS:%=tests/browser/%_test.js))

lint: lint-viewer lint-packaging
TEST_ALL_PROGRAMS += $(BUILD)/make-pprof
BENCH_PROGRAMS += $(NODE_TOOLS)
TEST_ALL_SUITES += test-browser

-include $(BUILD)/tests/browser/make_pprof.d
