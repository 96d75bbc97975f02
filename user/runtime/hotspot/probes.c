// Defines the events that set breakpoints in libjvm.so. bpf/allocation.bpf.c says what the probes
// for alloc measure, bpf/live.bpf.c does the same for live, and exceptions are counted as they fill
// in their stack traces.

#include "runtime/hotspot/alloc_sites.h"
#include "runtime/hotspot/collector.h"
#include "runtime/hotspot/live_sites.h"

static struct error *explain_absence(const char *event)
{
	return error_hint(error_create("cannot record '%s': the target is not a JVM", event),
			  "`smolder ps` lists the JVMs");
}

static struct error *find_exception_site(const struct probed_file *file,
					 struct probe_site_vec *sites, UNUSED bool *incomplete)
{
	uint64_t address;
	if (!elf_find_export(file->elf, "JVM_FillInStackTrace", &address))
		return error_hint(error_create("there is no JVM_FillInStackTrace"),
				  "this event needs HotSpot");
	VEC_PUSH(sites, {address});
	return NULL;
}

const struct runtime_probe hotspot_alloc_probe = {
	.program = "on_allocation",
	.library = "libjvm.so",
	.find = alloc_sites_find,
	.explain_absence = explain_absence,
};

const struct runtime_probe hotspot_live_probe = {
	.program = "on_live",
	.library = "libjvm.so",
	.find = live_sites_find,
	.map = "collectors",
	.describe = collector_describe,
	.explain_absence = explain_absence,
};

const struct runtime_probe hotspot_exceptions_probe = {
	.program = "on_exception",
	.library = "libjvm.so",
	.find = find_exception_site,
	.explain_absence = explain_absence,
};
