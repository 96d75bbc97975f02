// Loads libcurl on first use. It brings some twenty libraries with it, which the commands that
// never make a request should not have to map and relocate. Only the HTTP client calls it, from any
// thread.
#pragma once

#include "base/error.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

#define CURL_FUNCTIONS(ROW) \
	ROW(global_init) \
	ROW(easy_init) \
	ROW(easy_cleanup) \
	ROW(easy_setopt) \
	ROW(easy_getinfo) \
	ROW(easy_perform) \
	ROW(easy_strerror) \
	ROW(slist_append) \
	ROW(slist_free_all)

#define CURL_MEMBER(name) __typeof__(curl_##name) *name;
struct curl_library {
	CURL_FUNCTIONS(CURL_MEMBER)
};

// The library stays loaded until the process ends.
MUST_CHECK struct error *curl_library_load(struct curl_library *ret);
