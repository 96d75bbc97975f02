// Runs a diagnostic command in a JVM, as jcmd does, but only when that cannot harm it. `--java
// perfmap` calls it on the capture thread, and `-e itimer` and `smolder doctor` on the main thread.
//
// A JVM opens its attach socket on SIGQUIT. That signal kills one that is starting or runs with
// -Xrs, and makes others print a thread dump, so it is sent only once all that is ruled out.
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

// Whether attach_jcmd would go ahead; else why not, with the remedy. It signals nothing.
// A JVM that is still starting gives EAGAIN.
MUST_CHECK struct error *attach_check(pid_t pid);

// Runs `command` ("Compiler.perfmap") and gives its output, which the caller frees. `ret_reply`
// may be NULL. Works as root or as the JVM's own user, and across namespaces. It returns within
// `timeout_ns`, in which a JVM that is still starting is waited for. It forks, and reaps the child.
MUST_CHECK struct error *attach_jcmd(pid_t pid, const char *command, uint64_t timeout_ns,
				     char **ret_reply);
