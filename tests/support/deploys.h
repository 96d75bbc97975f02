// Simulates the deploy of a service, with the noise of production, for the tests of regressions.
//
// Every deploy has these: sampling at 19 Hz; hosts whose speeds differ by 5%; JVMs in which each
// method differs by 8%; a load that wanders and may step; a drifting mix of endpoints; a batch job
// in some minutes; pods that are replaced one by one and warm up for minutes; and a new version
// that renames methods, generates other class names and adds a filter around all requests.
#pragma once

#include "query/regression/deploys.h"

#define PLANTED_METHOD "shop/Audit.write"

enum change {
	CHANGE_NOTHING,
	CHANGE_OPTIMISATION, // the methods of one endpoint take half the time
	CHANGE_HALF_THE_LOAD,
	// Each of the rest makes a request take 10% more CPU time.
	CHANGE_SLOWER_METHOD, // all in PLANTED_METHOD
	CHANGE_NEW_METHOD,    // the same, but the old version never called it
	CHANGE_ALL_SLOWER,
};

struct simulation {
	const char *service, *namespace; // the versions are "1.4" and "1.5"
	uint64_t seed, start_ns;	 // of the new version, on a round minute
	unsigned pods, minutes;		 // the second is how long the data goes on after the start
	enum change change;
	bool counts_requests;
	unsigned rolled_back_after; // minutes, or 0
	double cores;		    // of each pod; 0 is 1
};

// Writes a window for each minute, from 20 minutes before the start.
void simulate_deploy(struct store *store, const struct simulation *simulation);
