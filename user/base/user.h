// Finds the user on whose behalf Smolder acts when it runs as root, and gives up root. Output
// files, launched commands and the servers use it; user_become affects all threads.
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct user {
	uid_t uid;
	gid_t gid;
};

// Finds the user who called sudo. Returns false unless Smolder runs as root through sudo.
bool user_behind_sudo(struct user *ret);
// Finds a user by name or by number.
MUST_CHECK struct error *user_find(const char *name, struct user *ret);
// Gives up root for good, and takes the user's groups.
MUST_CHECK struct error *user_become(const struct user *user);
