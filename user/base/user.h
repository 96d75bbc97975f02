// Finds the user on whose behalf Smolder acts when it runs as root, and gives up root. Output
// files, launched commands and the servers use it; user_become affects all threads.
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct user {
	uid_t uid;
	gid_t gid;
};

// The user who called sudo, if we are root through it.
bool user_behind_sudo(struct user *ret);
// By name or number.
MUST_CHECK struct error *user_find(const char *name, struct user *ret);
// Gives up root for good, and takes the user's groups.
MUST_CHECK struct error *user_become(const struct user *user);
