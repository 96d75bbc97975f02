// Runs a diagnostic command in a JVM, as jcmd does, but only when that cannot harm it. `--java
// perfmap` calls it on the capture thread, and `-e itimer` and `smolder doctor` on the main thread.
//
// A JVM opens its attach socket on SIGQUIT. That signal kills a JVM that is starting or runs with
// -Xrs, and in some other cases makes the JVM print a thread dump. So it is sent only once all
// these cases are ruled out.
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

// Checks whether attach_jcmd would go ahead. The error says why not, with the remedy. It sends no
// signal. A JVM that is still starting gives EAGAIN.
MUST_CHECK struct error *attach_check(pid_t pid);

// Runs `command` ("Compiler.perfmap") and gives its output, which the caller frees. `ret_reply` may
// be NULL. It works as root or as the JVM's own user, and across namespaces. It returns within
// `timeout_ns`, and during that time it waits for a JVM that is still starting. It forks, and reaps
// the child.
MUST_CHECK struct error *attach_jcmd(pid_t pid, const char *command, uint64_t timeout_ns,
				     char **ret_reply);
