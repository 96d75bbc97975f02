// Finds the JVMs that this pid namespace sees, without touching them and without privileges.
// `smolder ps` calls this module. It looks up user names, so only one thread at a time may call it.
#pragma once

#include "base/vec.h"

#include <stdbool.h>
#include <sys/types.h>

struct listed_jvm {
	pid_t pid;
	char *user;	 // the name, or else the number
	char *version;	 // "?" if it is unknown
	char *main;	 // the main class or jar, or else the process's name
	char *pod;	 // NAMESPACE/NAME; "?" if the names cannot be read, and NULL outside a pod
	char *container; // its name in the pod, or ""
	bool readable;	 // Smolder could read the JVM's version data
};

DEFINE_VEC(jvm_list, struct listed_jvm)

// Appends them in the order of their pids.
void jvm_list_read(struct jvm_list *list);
void jvm_list_clear(struct jvm_list *list);
#define cleanup_jvm_list_clear jvm_list_clear
