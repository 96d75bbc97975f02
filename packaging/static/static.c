// Keeps the static binary from loading any library of the host that it was copied to, because that
// would bring a second, different C library into the process.
#include "base/attributes.h"

#include <nss.h>
#include <stdatomic.h>
#include <stdio.h>

// glibc has these name services built in, and would load any other that nsswitch.conf lists.
__attribute__((constructor)) static void use_built_in_name_services(void)
{
	__nss_configure_lookup("passwd", "files");
	__nss_configure_lookup("group", "files");
	__nss_configure_lookup("initgroups", "files");
	__nss_configure_lookup("hosts", "files dns");
	__nss_configure_lookup("services", "files");
}

// mk/static.mk links these in the place of dlopen, and of every GnuTLS function that libmicrohttpd
// names. Without TLS, libmicrohttpd calls only the functions that start and end GnuTLS.
void *__wrap_dlopen(const char *path, int flags); // NOLINT(bugprone-reserved-identifier)
int static_without_gnutls(void);

void *__wrap_dlopen(const char *path, UNUSED int flags) // NOLINT(bugprone-reserved-identifier)
{
	static atomic_flag warned = ATOMIC_FLAG_INIT;
	if (!atomic_flag_test_and_set(&warned))
		fprintf(stderr, "warning: this static build of Smolder cannot use %s\n", path);
	return NULL;
}

int static_without_gnutls(void)
{
	return -1;
}
