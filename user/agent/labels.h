// Gives an agent's samples their labels: the labels of each process, and the name of a pool in
// place of each thread's name. The capture and the agent's loop call it, on the capture thread.
#pragma once

#include "base/error.h"
#include "capture/process/facts.h"
#include "proc/kubelet.h"
#include "profile/model/profile.h"

struct label_options {
	struct string_vec assignments; // of --label: KEY=VALUE, checked
	const char *service_from;      // checked (agent/service_name.h)
};

// Checks a --label. Returns a usage error.
MUST_CHECK struct error *labels_check(const char *assignment);

// This is the callback for capture_options.label_process. The context is a struct label_options.
uint32_t labels_of_process(void *context, const struct process_facts *facts,
			   struct profile *profile);

// Adds the names of containers whose first sample came before the kubelet had linked their logs.
// `latest` carries a listing from one window to the next; it starts as NULL, and the caller owns
// it.
void labels_complete_pods(struct profile *window, struct kubelet_logs **latest);

// Readies a captured window for the store, which merges the samples that become equal: pools take
// the place of threads, which come and go, and every sample of a thread gets a state. Add no sample
// afterwards.
void labels_pool_threads(struct profile *window);
