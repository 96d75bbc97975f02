# `make static` builds build/smolder-static, which needs no library. Debian has no static libcurl
# or GnuTLS that links, so that build lacks the HTTP client and TLS. The code under SMOLDER_STATIC
# tells the user so.

.PHONY: static

# The files that test for SMOLDER_STATIC are compiled again. They come before the library in the
# link, so they replace its own copies.
STATIC_SOURCES := $(shell grep -l SMOLDER_STATIC $(SOURCES)) packaging/static/static.c
STATIC_OBJECTS := $(STATIC_SOURCES:%.c=$(BUILD)/static/%.o)
STATIC_LIBS = $(filter-out -lcurl,$(LIBS)) -lbz2 -llzma -lzstd -lz
WITHOUT_GNUTLS = $(shell nm -uj --quiet "$$($(CC) -print-file-name=libmicrohttpd.a)" | \
	sed -n 's/^gnutls_.*/-Wl,--defsym=&=static_without_gnutls/p' | sort -u)

$(STATIC_OBJECTS): $(BUILD)/static/%.o: %.c | $(SKELETON)
	@mkdir -p $(@D)
	$(COMPILE) -DSMOLDER_STATIC -c $< -o $@

# The linker warns of each function that could load a name service. static.c prevents that loading,
# so the warnings are shown only if the link fails.
$(BUILD)/smolder-static: $(MAIN) $(STATIC_OBJECTS) $(LIBRARY)
	@$(LINK) -static -s $^ $(STATIC_LIBS) $(WITHOUT_GNUTLS) -Wl,--wrap=dlopen -o $@ \
		2>$@.log || { cat $@.log >&2; exit 1; }

static:
	+$(call set_up,build static,$(BUILD)/smolder-static,echo $(BUILD)/smolder-static)

-include $(STATIC_OBJECTS:.o=.d)
