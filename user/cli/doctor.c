#include "base/alloc.h"
#include "base/escape.h"
#include "capture/kernel/checks.h"
#include "cli/capture_options.h"
#include "cli/command.h"
#include "runtime/hotspot/attach.h"
#include "runtime/hotspot/detect.h"
#include "runtime/hotspot/java.h"
#include "symbolizer/kallsyms.h"

#include <sys/utsname.h>

// A fault stops recording; a note only limits it.
enum severity {
	FAULT,
	NOTE
};

// Prints one finding, and takes `err`. Returns whether all was well.
static bool report(size_t *faults, const char *subject, enum severity severity, struct error *err)
{
	printf("%-6s", !err ? "ok" : severity == FAULT ? "FAULT" : "note");
	escape_terminal(stdout, subject);
	putchar('\n');
	if (!err)
		return true;
	*faults += severity == FAULT;
	error_print(err, "        cause", stdout);
	error_destroy(err);
	return false;
}

// Nothing short of loading and attaching tells what a kernel accepts.
static struct error *try_recording(const char *event)
{
	CLEANUP(capture_options_clear) struct capture_options options = {.events = event};
	VEC_PUSH(&options.target.pids, getpid());
	CLEANUP(capture_destroy) struct capture *capture = NULL;
	return capture_create(&options, &capture) ?: capture_start(capture);
}

static void check_host(size_t *faults)
{
	struct utsname system = {0};
	uname(&system);
	printf("Linux %s on %s\n", system.release, system.machine);
	bool can_load = report(faults, "privileges to load BPF", FAULT, kernel_check_privileges());
	can_load &= report(faults, "kernel types (BTF)", FAULT, kernel_check_btf());
	can_load &= report(faults, "a kernel that does not freeze", FAULT, kernel_check_safety());
	if (!can_load || !report(faults, "bpf_loop", FAULT, kernel_check_bpf_loop()))
		return;
	if (report(faults, "recording on the CPU", FAULT, try_recording("cpu")))
		report(faults, "recording off the CPU", FAULT, try_recording("offcpu"));
	CLEANUP(kallsyms_destroy) struct kallsyms *symbols = NULL;
	report(faults, "names for kernel frames", NOTE, kallsyms_load("/proc/kallsyms", &symbols));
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

static void check_process(size_t *faults, pid_t pid)
{
	CLEANUP(free) char *title = target_describe(&(struct target){.pids = {&pid, 1}});
	putchar('\n');
	escape_terminal(stdout, title);
	putchar('\n');
	if (!report(faults, "its memory and files can be read", FAULT, try_reading(pid)))
		return;
	if (!process_is_jvm(pid)) {
		report(faults, "no JVM: its frames are unwound from .eh_frame", NOTE, NULL);
		return;
	}
	CLEANUP(java_destroy) struct java *java = java_create(pid, false);
	if (report(faults, "whole Java stacks, with no flag or attach", FAULT, try_walking(java))) {
		CLEANUP(profile_destroy) struct profile *facts = profile_create(RESOLUTION_NONE);
		java_describe(java, facts);
		report(faults, profile_property(facts, PROPERTY_JVM) ?: "HotSpot", NOTE, NULL);
		report(faults, "exact leaves", NOTE, check_leaves(facts));
	}
	report(faults, "attach, for --java perfmap and -e itimer only", NOTE, attach_check(pid));
}

static struct error *run(int argc, char **argv, int *status)
{
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	pid_t pid = 0;
	struct error *err = command_parse(&doctor_command, NULL, argc, argv, &arguments);
	err = err ?: optional_pid_operand(&arguments, &pid);
	if (err)
		return err;
	size_t faults = 0;
	check_host(&faults);
	if (pid)
		check_process(&faults, pid);
	*status = faults ? EXIT_FAILED : EXIT_DONE;
	return NULL;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "check the kernel, the privileges and a target",
	.usage = "[PID]",
	.description =
		"Checks what recording needs, and gives a remedy for each fault. It does not\n"
		"touch the target. The exit status is 1 if there is a fault.\n",
	.examples = "  sudo smolder doctor\n"
		    "  sudo smolder doctor 4711\n",
	.run = run,
};
