#include "record/doctor.h"
#include "base/escape.h"
#include "cli/capture_options.h"
#include "cli/command.h"

#include <sys/utsname.h>

static void print_finding(void *faults, const struct finding *finding)
{
	bool is_fault = finding->problem && finding->severity == SEVERITY_FAULT;
	*(size_t *)faults += is_fault;
	printf("%-6s", !finding->problem ? "ok" : is_fault ? "FAULT" : "note");
	escape_terminal(stdout, finding->subject);
	putchar('\n');
	if (finding->problem)
		error_print(finding->problem, "        cause", stdout);
}

static void print_host(const struct doctor *doctor)
{
	struct utsname system = {0};
	uname(&system);
	printf("Linux %s on %s\n", system.release, system.machine);
	doctor_check_host(doctor);
}

static void print_process(const struct doctor *doctor, pid_t pid)
{
	CLEANUP(free) char *title = target_describe_process(pid);
	putchar('\n');
	escape_terminal(stdout, title);
	putchar('\n');
	doctor_check_process(doctor, pid);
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
	struct doctor doctor = {print_finding, &faults};
	print_host(&doctor);
	if (pid)
		print_process(&doctor, pid);
	*status = faults ? EXIT_FAILED : EXIT_DONE;
	return NULL;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "check the kernel, the privileges and a target",
	.usage = "[PID]",
	.description =
		"Checks that the kernel, your privileges and, if you give a PID, that process\n"
		"allow recording. It gives a remedy for each fault, and does not change or stop\n"
		"the process. The exit status is 1 if there is a fault.\n",
	.examples = "  sudo smolder doctor\n"
		    "  sudo smolder doctor 4711\n",
	.run = run,
};
