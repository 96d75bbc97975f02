#include "support/python.h"

#include <unistd.h>

#define OLDEST_MINOR 10
#define NEWEST_MINOR 14

static struct python require(const char *home, const char *program)
{
	if (access(program, X_OK) != 0)
		skip_test(format("no %s: install python3, and run scripts/install-pythons.sh",
				 program));
	char *minor = run_ok("%s -Sc 'import sys; print(sys.version_info[1])'", program);
	return (struct python){home, program, (int)strtol(minor, NULL, 10)};
}

const struct python *python_all(void)
{
	static struct python all[NEWEST_MINOR - OLDEST_MINOR + 3];
	if (all->program)
		return all;
	const char *cache = getenv("XDG_CACHE_HOME") ?: format("%s/.cache", getenv("HOME"));
	size_t count = 0;
	all[count++] = require("/usr", "/usr/bin/python3");
	for (int minor = NEWEST_MINOR; minor >= (accepting() ? OLDEST_MINOR : NEWEST_MINOR);
	     minor--) {
		const char *home = format("%s/smolder/pythons/3.%d", cache, minor);
		all[count++] = require(home, format("%s/bin/python3.%d", home, minor));
	}
	return all;
}

struct child python_start(const struct python *python, const char *arguments)
{
	struct child child = child_start("%s -S " PYTHON_EXAMPLE " %s", python->program, arguments);
	child_await(&child, "ready");
	return child;
}
