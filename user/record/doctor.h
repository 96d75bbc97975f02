// Checks whether this machine and a process can be recorded, and finds the remedy where they
// cannot. It never touches the process. `smolder doctor` and `smolder list` call it, on the main
// thread.
#pragma once

#include "base/error.h"
#include "capture/events/list.h"

#include <sys/types.h>

enum severity {
	SEVERITY_FAULT, // it prevents recording
	SEVERITY_NOTE,	// it only limits recording
};

struct finding {
	const char *subject;
	enum severity severity;	     // of the problem
	const struct error *problem; // NULL if all is well
};

// Findings are reported as they are made, because some checks take a while.
struct doctor {
	void (*report)(void *context, const struct finding *finding);
	void *context;
};

// These two functions leave out the checks that depend on a failed check.
void doctor_check_host(const struct doctor *doctor);
void doctor_check_process(const struct doctor *doctor, pid_t pid);

// Appends all events, each with its obstacle on this machine, or in `pid` unless that is 0.
void doctor_list_events(pid_t pid, struct event_listing_vec *listings);
// Returns whether this process has the privileges to load BPF programs.
bool doctor_has_privileges(void);
