#include "base/user.h"

#include "base/units.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>

static bool parse_id(const char *text, uint32_t *ret)
{
	uint64_t id = 0;
	if (!text || error_discard(count_parse(text, 0, UINT32_MAX - 1, &id)))
		return false;
	*ret = id;
	return true;
}

bool user_behind_sudo(struct user *ret)
{
	return geteuid() == 0 && parse_id(getenv("SUDO_UID"), &ret->uid) && ret->uid != 0 &&
	       parse_id(getenv("SUDO_GID"), &ret->gid);
}

struct error *user_find(const char *name, struct user *ret)
{
	uid_t uid;
	bool numeric = parse_id(name, &uid);
	const struct passwd *entry = numeric ? getpwuid(uid) : getpwnam(name);
	if (!entry && !numeric)
		return error_hint(error_usage("there is no user '%s'", name),
				  "give a name from `getent passwd`, or a numeric id");
	*ret = entry ? (struct user){entry->pw_uid, entry->pw_gid} : (struct user){uid, uid};
	return NULL;
}

struct error *user_become(const struct user *user)
{
	if (getuid() == user->uid && geteuid() == user->uid)
		return NULL;
	const struct passwd *entry = getpwuid(user->uid);
	if ((entry ? initgroups(entry->pw_name, user->gid) : setgroups(0, NULL)) != 0 ||
	    setresgid(user->gid, user->gid, user->gid) != 0 ||
	    setresuid(user->uid, user->uid, user->uid) != 0)
		return error_errno(errno, "cannot become user %u", user->uid);
	return NULL;
}
