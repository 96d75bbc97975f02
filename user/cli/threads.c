#include "base/escape.h"
#include "base/units.h"
#include "cli/capture_options.h"
#include "cli/command.h"
#include "cli/output.h"
#include "profile/model/spelling.h"
#include "record/recorder.h"
#include "record/thread_report.h"

#include <inttypes.h>

static void print_quoted(const char *name)
{
	putchar('"');
	escape_terminal(stdout, name);
	putchar('"');
}

static void print_wait(const struct dumped_thread *thread)
{
	static const char *const verbs[] = {
		[DUMPED_MONITOR] = "waits for the monitor of",
		[DUMPED_BLOCKER] = "is parked on",
		[DUMPED_NOTIFICATION] = "waits to be notified on",
	};
	CLEANUP(free)
	char *class_name = thread->class_name ? spelling_class(thread->class_name) : NULL;
	printf("%s ", verbs[thread->wait]);
	escape_terminal(stdout, class_name ?: MARKER_UNKNOWN);
	printf("@%" PRIx64, thread->object);
	if (thread->owner || thread->absent_owner) {
		fputs(", held by ", stdout);
		print_quoted(thread->owner ? thread->owner->name : thread->absent_owner);
		fputs(thread->owner ? "" : ", which is virtual or has ended", stdout);
	} else if (thread->wait == DUMPED_MONITOR) {
		fputs(", which has just been released or is held by a virtual thread", stdout);
	}
	putchar('\n');
}

static void print_deadlocks(const struct thread_dump *dump)
{
	for (unsigned number = 1; number <= dump->deadlocks; number++) {
		const struct dumped_thread *first = dump->threads.items;
		while (first->deadlock != number)
			first++;
		printf("\nDeadlock %u:\n", number);
		const struct dumped_thread *thread = first;
		do {
			fputs("  ", stdout);
			print_quoted(thread->name);
			putchar(' ');
			print_wait(thread);
			thread = thread->owner;
		} while (thread != first);
	}
}

static void print_thread(const struct snapshot_thread *thread)
{
	const struct dumped_thread *dumped = thread->dumped;
	print_quoted(dumped->name);
	printf(" tid=%d %s%s, %s of CPU", dumped->tid, state_name(thread->state),
	       thread->idle ? " (idle)" : "", duration_format(dumped->cpu_ns).text);
	if (dumped->deadlock)
		printf(", in deadlock %u", dumped->deadlock);
	else if (dumped->waiters)
		printf(", blocks %u %s", dumped->waiters,
		       dumped->waiters == 1 ? "thread" : "threads");
	putchar('\n');
	if (dumped->wait != DUMPED_NO_OBJECT) {
		fputs("  ", stdout);
		print_wait(dumped);
	}
}

static void print_stack(const struct profile *names, const struct snapshot_thread *thread)
{
	struct stack stack = profile_stack(names, thread->stack);
	if (!stack.depth)
		puts(thread->dumped->walked ? "    (no Java frames)"
					    : "    (its stack could not be read)");
	while (stack.depth--) {
		struct frame_text frame = profile_frame_text(names, stack.frames[stack.depth]);
		fputs("    ", stdout);
		escape_terminal(stdout, frame.name);
		if (frame.line) {
			fputs(" (", stdout);
			escape_terminal(stdout, frame.file);
			printf(":%u)", frame.line);
		}
		putchar('\n');
	}
}

static void print_summary(const struct thread_report *report)
{
	const struct snapshot *snapshot = &report->snapshot;
	escape_terminal(stdout, report->title);
	fputs(", ", stdout);
	escape_terminal(stdout, profile_property(snapshot->names, PROPERTY_JVM));
	printf("%s\n%zu Java threads", report->stopped ? ", stopped by a signal or a debugger" : "",
	       snapshot->threads.count);
	const char *separator = ":";
	for (enum thread_state state = 0; state < STATE_COUNT; state++) {
		if (!report->by_state[state])
			continue;
		printf("%s %zu %s", separator, report->by_state[state], state_name(state));
		separator = ",";
	}
	if (report->idle)
		printf("%s %zu idle", separator, report->idle);
	puts(snapshot->dump.deadlocks ? "" : "; no deadlock");
}

static void print_groups(const struct thread_report *report)
{
	VEC_FOREACH(group, &report->groups) {
		putchar('\n');
		if (group->count > 1)
			printf("%zu threads with the same stack:\n", group->count);
		for (size_t i = 0; i < group->count; i++)
			print_thread(&group->threads[i]);
		print_stack(report->snapshot.names, group->threads);
	}
}

static const struct option_group depth_options = {
	"Options",
	(const struct option_spec[]){
		{"depth", 'j', "FRAMES", "the deepest stack to walk (default 2048)",
		 FILLS_COUNT(struct capture_options, max_depth), .min = 1,
		 .max = RECORDER_MAX_DEPTH},
		{0},
	},
};

static struct error *run(int argc, char **argv, UNUSED int *status)
{
	CLEANUP(arguments_clear) struct arguments arguments = {0};

	struct capture_options options = {.max_depth = RECORDER_DEFAULT_DEPTH};
	struct error *err =
		command_parse(&threads_command, (void *[]){&options}, argc, argv, &arguments);
	if (err)
		return err;
	uint64_t pid = 0;
	if (arguments.operands.count != 1 || arguments.after_dashes ||
	    error_discard(count_parse(arguments.operands.items[0], 1, INT32_MAX, &pid)))
		return error_hint(error_usage("threads takes one pid"),
				  "`smolder ps` lists the JVMs");
	CLEANUP(thread_report_clear) struct thread_report report = {0};
	err = thread_report_take((pid_t)pid, options.max_depth, &report);
	if (err)
		return err;
	output_warnings(report.snapshot.names);
	print_summary(&report);
	print_deadlocks(&report.snapshot.dump);
	print_groups(&report);
	return NULL;
}

const struct command threads_command = {
	.name = "threads",
	.summary = "dump a JVM's threads and locks, even if it is hung",
	.usage = "[options] PID",
	.description =
		"Prints each Java thread's state, CPU time and stack, the lock that it waits for "
		"and\n"
		"who holds that. Deadlocks come first, and equal stacks are shown once. It sends "
		"no\n"
		"signal and needs no safepoint, so it works on a JVM that is hung or stopped.\n",
	.examples = "  sudo smolder threads 4711\n"
		    "  sudo smolder threads -j 20 4711 | less\n",
	.groups = {&depth_options},
	.run = run,
};
