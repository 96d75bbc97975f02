// Finds the name and the version of the service that a process belongs to, from the sources in the
// order of --service-from. The agent's labels call it, on the capture thread.
#pragma once

#include "base/error.h"
#include "capture/process/facts.h"
#include "proc/environment.h"
#include "proc/kubelet.h"

#define DEFAULT_SERVICE_SOURCES "otel-env,unit,main"

// The facts that are read once and shared by all sources.
struct service_clues {
	const struct process_facts *facts;
	struct cgroup_names cgroups;
	struct pod_names kubernetes;
	struct environment environment;
	const char *host;
};

// Checks a --service-from. Returns a usage error.
MUST_CHECK struct error *service_sources_check(const char *list);

// Returns the first name that a source in the checked list gives, or else the process's name. The
// caller frees it.
char *service_name_find(const char *list, const struct service_clues *clues);
// Returns OpenTelemetry's service.version, or NULL. The caller frees it.
char *service_version_find(const struct service_clues *clues);

// Returns the key's value in OpenTelemetry's KEY=VALUE,KEY=VALUE, or NULL. The caller frees it.
char *resource_attribute_find(const char *attributes, const char *key);
