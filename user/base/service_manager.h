// Tells systemd that a service is ready, alive or stopping, by the protocol of sd_notify(3). The
// main loops of the agent and the server call it. A message is one datagram, so it needs no
// libsystemd, which Debian does not ship as a static library.
#pragma once

#include <stdint.h>

// Sends a state such as "READY=1" to $NOTIFY_SOCKET. It never blocks, and does nothing if that
// variable is unset.
void service_manager_notify(const char *state);

struct service_watchdog {
	uint64_t interval_ns; // between two pings, or 0 if nobody watches this process
	uint64_t due_ns;      // of the next ping, on the monotonic clock; UINT64_MAX for never
};

// Reads $WATCHDOG_USEC and $WATCHDOG_PID.
struct service_watchdog service_watchdog_start(void);
// Sends a ping if one is due. Call it from the loop whose progress the ping stands for.
void service_watchdog_ping(struct service_watchdog *watchdog);
