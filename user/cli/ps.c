#include "base/alloc.h"
#include "base/escape.h"
#include "cli/command.h"
#include "record/jvm_list.h"

static void print_jvm(const struct listed_jvm *jvm)
{
	printf("%7d  %-12s ", jvm->pid, jvm->user);
	CLEANUP(free) char *rest = xasprintf("%-11s %s", jvm->version, jvm->main);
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
	if (jvms.count)
		printf("%7s  %-12s %-11s %s\n", "PID", "USER", "VERSION", "MAIN");
	bool all_readable = true;
	VEC_FOREACH(jvm, &jvms) {
		print_jvm(jvm);
		all_readable &= jvm->readable;
	}
	fflush(stdout);
	if (!jvms.count)
		fprintf(stderr, "No JVM is running%s.\n",
			geteuid() ? " that this user can see" : "");
	else if (!all_readable && geteuid())
		fprintf(stderr, "`sudo smolder ps` can tell the versions that are missing.\n");
	return NULL;
}

const struct command ps_command = {
	.name = "ps",
	.summary = "list the JVMs, with their versions and main classes",
	.usage = "",
	.description = "Lists every JVM that this pid namespace sees, those in containers too, by "
		       "the pid\n"
		       "that the other commands take. It does not touch them, and needs no root.\n",
	.examples = "  smolder ps\n"
		    "  smolder -d 10 $(smolder ps | awk '/shop.jar/ { print $1 }')\n",
	.run = ps_run,
};
