// Checks that the kernel and Smolder's privileges allow recording, and gives the remedy for each
// failure. The capture's set-up and `smolder doctor` call it. It keeps no state, so any thread may.
#pragma once

#include "base/error.h"

MUST_CHECK struct error *kernel_check_privileges(void);
MUST_CHECK struct error *kernel_check_btf(void);
// Whether the kernel's BTF has this name, such as that of a tracepoint's type.
bool kernel_has_type(const char *name);
MUST_CHECK struct error *kernel_check_safety(void);
// Fails if a kernel from before the fault has the code in question, which may or may not be mended.
MUST_CHECK struct error *kernel_check_backports(void);

// The same for given texts: `uname -r`, `uname -v`, and Ubuntu's /proc/version_signature or NULL.
MUST_CHECK struct error *kernel_check_version(const char *release, const char *version,
					      const char *signature);
// The same for `uname -r` and the text of /proc/kallsyms.
MUST_CHECK struct error *kernel_check_backports_in(const char *release, const char *symbols);
