#include "base/clock.h"
#include "base/escape.h"
#include "cli/capture_options.h"
#include "cli/command.h"
#include "cli/output.h"
#include "record/memory_report.h"

struct settings {
	uint64_t duration_ns;
	struct level_limits limits;
};

static const struct option_group memory_options = {
	"Options",
	(const struct option_spec[]){
		{"duration", 'd', "DURATION",
		 "read the memory twice, this far apart (such as 30 or 5m),\n"
		 "and show what grew; Ctrl-C ends the wait early",
		 FILLS_DURATION(struct settings, duration_ns), .bare_ns = NS_PER_S, .min = 1,
		 .out_of_range = "it is zero", .range_hint = "leave it out to read once"},
		{0},
	},
};

// Scripts can wait for this line.
static void announce(const struct memory_screen *screen)
{
	fputs("Watching the memory of ", stderr);
	escape_terminal(stderr, screen->title);
	fputc('\n', stderr);
}

static struct error *run(int argc, char **argv, UNUSED int *status)
{
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	struct settings settings = {0};
	pid_t pid = 0;
	struct error *err =
		command_parse(&memory_command, (void *[]){&settings}, argc, argv, &arguments);
	err = err ?: optional_pid_operand(&arguments, &pid);
	if (!err && !pid)
		err = error_hint(error_usage("memory takes one pid"),
				 "`smolder ps` lists the JVMs");
	CLEANUP(memory_report_clear) struct memory_screen screen = {0};
	err = err
		      ?: memory_report_take(pid, settings.duration_ns, settings.limits, announce,
					    &screen);
	if (err)
		return err;
	text_write_memory(&screen, stdout);
	fflush(stdout);
	output_warnings(screen.facts);
	return NULL;
}

const struct command memory_command = {
	.name = "memory",
	.summary = "show where a process's memory is, and what grows",
	.usage = "[options] PID",
	.description =
		"Shows a process's resident memory by kind, beside the limit of its cgroup. For\n"
		"a JVM it also shows what keeps the heap's objects alive, and which classes fill\n"
		"the heap. With -d, what grew comes first. The process is not paused, signalled\n"
		"or written to.\n",
	.examples = "  sudo smolder memory 4711\n"
		    "  sudo smolder memory -d 60 4711               is it leaking?\n"
		    "  sudo smolder -e retained -f heap.html 4711   all paths, as a flame graph\n",
	.groups = {&memory_options},
	.run = run,
};
