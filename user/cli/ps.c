#include "base/alloc.h"
#include "base/escape.h"
#include "base/text.h"
#include "cli/command.h"
#include "runtime/hotspot/detect.h"
#include "runtime/hotspot/identity.h"

#include <pwd.h>

// Returns whether the JVM was open to us.
static bool print_jvm(const struct process_status *process)
{
	struct jvm_identity identity;
	bool identified = !error_discard(jvm_identity_read(process->pid, &identity));
	const struct passwd *account = getpwuid(process->user.uid);
	CLEANUP(free)
	char *user = account ? xstrdup(account->pw_name) : xasprintf("%u", process->user.uid);
	CLEANUP(free) char *main_name = process_main_name(process->pid);
	const char *fallback =
		identity.command[0] ? text_basename(identity.command) : process->comm;

	printf("%7d  %-12s ", process->pid, user);
	CLEANUP(free)
	char *rest = xasprintf("%-11s %s", identity.version[0] ? identity.version : "?",
			       main_name ?: fallback);
	escape_terminal(stdout, rest);
	putchar('\n');
	return identified;
}

static struct error *ps_run(int argc, char **argv, UNUSED int *status)
{
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	struct error *err = command_parse(&ps_command, NULL, argc, argv, &arguments);
	if (err)
		return err;
	if (arguments.operands.count || arguments.after_dashes)
		return error_usage("ps takes no arguments");

	CLEANUP(vec_free) struct pid_vec pids = {0};
	process_list(&pids);
	size_t listed = 0, closed = 0;
	VEC_FOREACH(pid, &pids) {
		struct process_status process;
		if (!process_is_jvm(*pid) || error_discard(process_read(*pid, &process)))
			continue;
		if (!listed++)
			printf("%7s  %-12s %-11s %s\n", "PID", "USER", "VERSION", "MAIN");
		closed += !print_jvm(&process);
	}
	fflush(stdout);
	if (!listed)
		fprintf(stderr, "No JVM is running%s.\n",
			geteuid() ? " that this user can see" : "");
	else if (closed && geteuid())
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
