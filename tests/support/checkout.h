// Starts the example for requests (examples/checkout/) on Tomcat or Jetty, puts load on it, and
// reads its access log. The end-to-end tests of requests call it on the test's own thread.
#pragma once

#include "support/jdk.h"

struct checkout {
	struct child child;
	const char *url;
	int port;
	int backend_ports[3]; // the last is the slow one under --fault=backend
	const char *access_log;
};

// `arguments` are the example's, such as "jetty --fault=lock" or "tomcat --tls". It needs JDK 11,
// and 21 for --fault=pool and --virtual. It has answered a few requests when this returns.
struct checkout checkout_start(const struct jdk *jdk, const char *arguments);
// Gives the server and its backends priority over whatever else the machine runs. Unless
// `quota_percent` is 0, the server may use only that percentage of one CPU.
void checkout_prefer(const struct checkout *checkout, unsigned quota_percent);

// What the server logged for one run of the load.
struct served {
	size_t count;
	double *durations_ms; // in rising order
};

// Sends this many requests over four connections, at about 250 a second, and returns once the
// server has logged them all. Four in five are GET /orders/ID, and the rest GET /catalog.
struct served checkout_load(const struct checkout *checkout, size_t requests);
// The smallest duration that this percentage of the requests does not exceed.
double served_percentile_ms(struct served served, double percent);
