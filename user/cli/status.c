#include "background/client.h"
#include "base/clock.h"
#include "base/escape.h"
#include "base/units.h"
#include "cli/capture_options.h"
#include "cli/command.h"

static void print_line(const char *label, const char *text)
{
	if (!*text)
		return;
	printf("  %s", label);
	escape_terminal(stdout, text);
	putchar('\n');
}

// The first words are async-profiler's, which scripts look for.
static void print_status(void *count, const struct background_client *client)
{
	const struct channel_report *report = &client->report;
	bool running = report->flags & REPORT_RUNNING;
	++*(size_t *)count;
	printf("%s for %llu seconds: ",
	       running ? "Profiling is running" : "Profiler is not active. It ran",
	       report->sampled_ns / NS_PER_S);
	escape_terminal(stdout, report->events);
	fputs(" of ", stdout);
	escape_terminal(stdout, report->title);
	fputs(report->flags & REPORT_TARGET_GONE ? ", which has exited\n  " : "\n  ", stdout);
	if (!(report->flags & REPORT_ONLY_AT_END))
		printf("%s samples, ", count_format(report->samples).text);
	printf("held by process %d", client->channel.peer.pid);
	if (report->left_ns)
		printf(running ? ", which stops in %s" : " for %s more",
		       duration_format(report->left_ns).text);
	putchar('\n');
	print_line("last written: ", report->files);
	print_line("", report->problem);
}

static struct error *run(int argc, char **argv, UNUSED int *status)
{
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	pid_t pid = 0;
	size_t count = 0;
	struct error *err = command_parse(&status_command, NULL, argc, argv, &arguments);
	err = err ?: optional_past_pid_operand(&arguments, &pid);
	err = err ?: background_list(pid, print_status, &count);
	if (!err && !count)
		puts("Profiler is not active");
	return count && error_discard(err) ? NULL : err;
}

const struct command status_command = {
	.name = "status",
	.summary = "show the background recordings",
	.usage = "[PID]",
	.description =
		"Says whether `smolder start` is recording this process, and for how long it has\n"
		"been recording. Without a PID, it lists every recording that you are allowed to\n"
		"reach.\n",
	.examples = "  smolder status\n"
		    "  smolder status 4711\n",
	.run = run,
};
