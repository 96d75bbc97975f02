#include "http/curl.h"

#include <dlfcn.h>

#ifdef SMOLDER_STATIC
struct error *curl_library_load(UNUSED struct curl_library *ret)
{
	return error_hint(
		error_create("this static build of Smolder has no HTTP client"),
		"--push and stores at a URL need the Debian package or a build from source");
}
#else
struct error *curl_library_load(struct curl_library *ret)
{
	// Debian's GnuTLS flavour comes first, since the HTTP server has loaded GnuTLS already.
	void *library = dlopen("libcurl-gnutls.so.4", RTLD_LAZY);
	if (!library)
		library = dlopen("libcurl.so.4", RTLD_LAZY);
	if (!library)
		return error_hint(error_create("cannot load libcurl: %s", dlerror()),
				  "install it: `apt install libcurl3-gnutls`");

#define CURL_LOOK_UP(name) \
	ret->name = dlsym(library, "curl_" #name); \
	if (!ret->name) \
		return error_create("libcurl lacks curl_" #name);
	CURL_FUNCTIONS(CURL_LOOK_UP)

	CURLcode code = ret->global_init(CURL_GLOBAL_DEFAULT);
	return code ? error_create("cannot start libcurl: %s", ret->easy_strerror(code)) : NULL;
}
#endif
