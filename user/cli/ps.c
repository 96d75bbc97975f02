#include "base/alloc.h"
#include "base/escape.h"
#include "cli/command.h"
#include "record/jvm_list.h"

#include <string.h>

// The columns POD and CONTAINER come last, and appear only if some JVM runs in a pod.
struct widths {
	int main, pod; // `pod` is 0 without those columns
};

static struct widths measure(const struct jvm_list *jvms)
{
	struct widths widths = {strlen("MAIN")};
	VEC_FOREACH(jvm, jvms) {
		widths.main = MAX(widths.main, (int)strlen(jvm->main));
		if (jvm->pod)
			widths.pod =
				MAX(widths.pod, MAX((int)strlen(jvm->pod), (int)strlen("POD")));
	}
	return widths;
}

static void print_row(const char *pid, const struct listed_jvm *jvm, struct widths widths)
{
	printf("%7s  %-12s ", pid, jvm->user);
	CLEANUP(free)
	char *rest = jvm->pod ? xasprintf("%-11s %-*s  %-*s  %s", jvm->version, widths.main,
					  jvm->main, widths.pod, jvm->pod, jvm->container)
			      : xasprintf("%-11s %s", jvm->version, jvm->main);
	escape_terminal(stdout, rest);
	putchar('\n');
}

static struct error *ps_run(int argc, char **argv, UNUSED int *status)
{
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	struct error *err = command_parse(&ps_command, NULL, argc, argv, &arguments);
	if (err)
		return err;
	if (arguments.operands.count || arguments.after_dashes)
		return error_usage("ps takes no arguments");

	CLEANUP(jvm_list_clear) struct jvm_list jvms = {0};
	jvm_list_read(&jvms);
	struct widths widths = measure(&jvms);
	struct listed_jvm heading = {
		0, "USER", "VERSION", "MAIN", widths.pod ? "POD" : NULL, "CONTAINER"};
	if (jvms.count)
		print_row("PID", &heading, widths);
	bool all_readable = true;
	VEC_FOREACH(jvm, &jvms) {
		CLEANUP(free) char *pid = xasprintf("%d", jvm->pid);
		print_row(pid, jvm, widths);
		all_readable &= jvm->readable && !(jvm->pod && *jvm->pod == '?');
	}
	fflush(stdout);
	if (!jvms.count)
		fprintf(stderr, "No JVM is running%s.\n",
			geteuid() ? " that this user can see" : "");
	else if (!all_readable && geteuid())
		fprintf(stderr,
			"`sudo smolder ps` can show the versions and names that are missing.\n");
	return NULL;
}

const struct command ps_command = {
	.name = "ps",
	.summary = "list the JVMs, with their versions and main classes",
	.usage = "",
	.description =
		"Lists every JVM that this pid namespace sees, including those in containers,\n"
		"with the pid that the other commands take. On a Kubernetes node it also shows\n"
		"each JVM's pod, which --pod takes. It does not change or stop the JVMs, and\n"
		"needs no root.\n",
	.examples = "  smolder ps\n"
		    "  smolder -d 10 $(smolder ps | awk '/shop.jar/ { print $1 }')\n",
	.run = ps_run,
};
