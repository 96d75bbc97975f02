#include "base/service_manager.h"

#include "base/clock.h"
#include "base/units.h"

#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

// With this many pings in each timeout, several may be late or lost before systemd gives up.
#define PINGS_PER_TIMEOUT 4

void service_manager_notify(const char *state)
{
	const char *path = getenv("NOTIFY_SOCKET") ?: "";
	struct sockaddr_un address = {AF_UNIX};
	size_t length = strlen(path);
	if ((*path != '/' && *path != '@') || length >= sizeof(address.sun_path))
		return;
	memcpy(address.sun_path, path, length);
	if (*path == '@') // the abstract namespace
		address.sun_path[0] = '\0';
	CLEANUP(close) int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	sendto(fd, state, strlen(state), MSG_DONTWAIT | MSG_NOSIGNAL, (struct sockaddr *)&address,
	       offsetof(struct sockaddr_un, sun_path) + length);
}

static uint64_t number_from_environment(const char *name, uint64_t if_missing)
{
	const char *text = getenv(name);
	uint64_t number = if_missing;
	if (text && error_discard(count_parse(text, 0, INT64_MAX / NS_PER_US, &number)))
		return 0;
	return number;
}

struct service_watchdog service_watchdog_start(void)
{
	uint64_t pid = getpid();
	uint64_t timeout_ns = number_from_environment("WATCHDOG_USEC", 0) * NS_PER_US;
	if (!timeout_ns || number_from_environment("WATCHDOG_PID", pid) != pid)
		return (struct service_watchdog){.due_ns = UINT64_MAX};
	return (struct service_watchdog){timeout_ns / PINGS_PER_TIMEOUT, clock_monotonic_ns()};
}

void service_watchdog_ping(struct service_watchdog *watchdog)
{
	uint64_t now_ns = clock_monotonic_ns();
	if (now_ns < watchdog->due_ns)
		return;
	service_manager_notify("WATCHDOG=1");
	watchdog->due_ns = now_ns + watchdog->interval_ns;
}
