// Checks that the kernel and Smolder's privileges allow recording, and gives the remedy for each
// failure. The capture's set-up and `smolder doctor` call it. It keeps no state, so any thread may.
#pragma once

#include "base/error.h"

MUST_CHECK struct error *kernel_check_privileges(void);
MUST_CHECK struct error *kernel_check_btf(void);
// Returns whether the kernel's BTF has this name, such as that of a tracepoint's type.
bool kernel_has_type(const char *name);
MUST_CHECK struct error *kernel_check_safety(void);
// Fails if a kernel older than 5.19 has a backport of the code that can freeze it. Such a kernel
// may or may not have the fix too.
MUST_CHECK struct error *kernel_check_backports(void);

// Does what kernel_check_safety does, for the given texts: `uname -r`, `uname -v`, and Ubuntu's
// /proc/version_signature or NULL.
MUST_CHECK struct error *kernel_check_version(const char *release, const char *version,
					      const char *signature);
// Does what kernel_check_backports does, for `uname -r` and the text of /proc/kallsyms.
MUST_CHECK struct error *kernel_check_backports_in(const char *release, const char *symbols);
