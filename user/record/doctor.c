#include "record/doctor.h"

#include "base/alloc.h"
#include "base/units.h"
#include "capture/capture.h"
#include "capture/kernel/checks.h"
#include "capture/kernel/features.h"
#include "proc/cpu_quota.h"
#include "runtime/hotspot/attach.h"
#include "runtime/hotspot/detect.h"
#include "runtime/hotspot/java.h"
#include "runtime/python/interpreter.h"
#include "symbolizer/kallsyms.h"

// Takes ownership of `err`. Returns whether all was well.
static bool report(const struct doctor *doctor, const char *subject, enum severity severity,
		   struct error *err)
{
	doctor->report(doctor->context, &(struct finding){subject, severity, err});
	return !error_discard(err);
}

// Nothing short of loading and attaching tells what a kernel accepts.
static struct error *try_recording(const char *event)
{
	pid_t self = getpid();
	struct capture_options options = {.target.pids = {&self, 1}, .events = event};
	CLEANUP(capture_destroy) struct capture *capture = NULL;
	return capture_create(&options, &capture) ?: capture_start(capture);
}

// Returns whether the kernel has the features that every recording needs.
static bool check_features(const struct doctor *doctor)
{
	uint32_t lacks = 0;
	if (!report(doctor, "the BPF of Linux 5.10", SEVERITY_FAULT, features_find_lacks(&lacks)))
		return false;
	if (!lacks)
		return report(doctor, "the BPF of Linux 6.1, so nothing is replaced", SEVERITY_NOTE,
			      NULL);
	for (size_t i = 0; i < kernel_feature_count; i++) {
		const struct feature *feature = &kernel_features[i];
		if (!(lacks & feature->bit))
			continue;
		CLEANUP(free) char *subject = xasprintf("a replacement for %s", feature->name);
		report(doctor, subject, SEVERITY_NOTE,
		       error_hint(error_create("%s, so %s", feature->absence, feature->replacement),
				  "Linux %s needs no replacement", feature->since));
	}
	return true;
}

void doctor_check_host(const struct doctor *doctor)
{
	bool can_load =
		report(doctor, "privileges to load BPF", SEVERITY_FAULT, kernel_check_privileges());
	can_load &= report(doctor, "kernel types (BTF)", SEVERITY_FAULT, kernel_check_btf());
	can_load &= report(doctor, "a kernel that does not freeze", SEVERITY_FAULT,
			   kernel_check_safety());
	struct error *backport = kernel_check_backports();
	if (backport)
		report(doctor, "no backport that can freeze it", SEVERITY_NOTE, backport);
	if (!can_load || !check_features(doctor))
		return;
	if (report(doctor, "recording on the CPU", SEVERITY_FAULT, try_recording("cpu")))
		report(doctor, "recording off the CPU", SEVERITY_FAULT, try_recording("offcpu"));
	report(doctor, "names for kernel frames", SEVERITY_NOTE, kallsyms_check("/proc/kallsyms"));
}

static struct error *try_reading(pid_t pid)
{
	CLEANUP(process_maps_clear) struct process_maps maps = {0};
	struct error *err = process_read_maps(pid, &maps);
	return err && !err->hint ? error_hint(err, "run it with sudo") : err;
}

static struct error *try_walking(struct java *java)
{
	struct hotspot_config config = {0};
	bool starting = false;
	struct error *err = java_configure(java, &config, &starting);
	if (err)
		return error_hint(err, "start it with -XX:+PreserveFramePointer, and record with "
				       "`--java perfmap`");
	return config.code_end ? NULL
			       : error_hint(error_create("it is still starting"), "try again");
}

static struct error *check_leaves(const struct profile *facts)
{
	if (!profile_property(facts, PROPERTY_APPROXIMATE_LEAVES))
		return NULL;
	return error_hint(
		error_create("the leaf's inlined callee and line are approximate; its "
			     "compiled method and all callers are exact"),
		"start the JVM with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints");
}

static void check_quota(const struct doctor *doctor, pid_t pid)
{
	CLEANUP(cpu_quota_clear) struct cpu_quota quota = cpu_quota_of_process(pid);
	struct cpu_throttling counts;
	if (!quota.folder || !cpu_quota_read_throttling(&quota, &counts))
		return;
	struct error *err = NULL;
	if (counts.throttled_periods)
		err = error_hint(
			error_create(
				"%s has been throttled in %s of %s periods since it was created",
				quota.folder, count_format(counts.throttled_periods).text,
				count_format(counts.periods).text),
			"`smolder -e wall %d` shows whether that happens now, as the state "
			"throttled",
			pid);
	CLEANUP(free)
	char *subject = xasprintf("enough CPU within its quota of %g CPUs", quota.cpus);
	report(doctor, subject, SEVERITY_NOTE, err);
}

// Returns false if the process has no interpreter.
static bool check_python(const struct doctor *doctor, pid_t pid)
{
	struct python_exports exports;
	if (error_discard(python_find_exports(pid, &exports)))
		return false;
	struct memory memory = memory_of_process(pid);
	struct python_layout layout;
	struct error *err = python_layout_read(&memory, &exports, &layout);
	if (!err && python_find_key(&memory, &layout) == PYTHON_KEY_MISSING)
		err = python_explain_missing_key(&layout);
	report(doctor, "Python functions among its C frames", SEVERITY_FAULT, err);
	return true;
}

void doctor_check_process(const struct doctor *doctor, pid_t pid)
{
	check_quota(doctor, pid);
	if (!report(doctor, "its memory and files can be read", SEVERITY_FAULT, try_reading(pid)))
		return;
	if (!process_is_jvm(pid)) {
		if (!check_python(doctor, pid))
			report(doctor, "no JVM: its frames are unwound from .eh_frame",
			       SEVERITY_NOTE, NULL);
		return;
	}
	CLEANUP(java_destroy) struct java *java = java_create(pid, false);
	if (report(doctor, "whole Java stacks, with no flag or attach", SEVERITY_FAULT,
		   try_walking(java))) {
		CLEANUP(profile_destroy) struct profile *facts = profile_create(RESOLUTION_NONE);
		java_describe(java, facts);
		report(doctor, profile_property(facts, PROPERTY_JVM) ?: "HotSpot", SEVERITY_NOTE,
		       NULL);
		VEC_FOREACH(warning, &facts->warnings)
			report(doctor, "all that Smolder reads in a JVM", SEVERITY_NOTE,
			       error_create("%s", *warning));
		report(doctor, "exact leaves", SEVERITY_NOTE, check_leaves(facts));
	}
	report(doctor, "attach, for --java perfmap and -e itimer only", SEVERITY_NOTE,
	       attach_check(pid));
}

void doctor_list_events(pid_t pid, struct event_listing_vec *listings)
{
	events_list(listings);
	if (!pid || process_is_jvm(pid))
		return;
	VEC_FOREACH(listing, listings)
		if ((listing->needs & NEEDS_JVM) && !(listing->needs & NEEDS_FLIGHT_RECORDER))
			listing->obstacle = "the process is not a JVM";
}

bool doctor_has_privileges(void)
{
	return !error_discard(kernel_check_privileges());
}
