#include "base/escape.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/output.h"
#include "profile/model/spelling.h"
#include "record/recorder.h"
#include "record/thread_report.h"

#include <inttypes.h>

// By default, this many virtual threads are listed for each stack.
#define LISTED_VIRTUAL_THREADS 3

struct threads_options {
	uint32_t max_depth;
	bool all;
};

static void print_quoted(const char *name)
{
	putchar('"');
	escape_terminal(stdout, name);
	putchar('"');
}

// Virtual threads often have the same name.
static void print_name(const struct dumped_thread *thread)
{
	print_quoted(thread->name);
	if (thread->is_virtual)
		printf(" #%" PRIu64, thread->java_id);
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
	if (thread->owner) {
		fputs(", held by ", stdout);
		print_name(thread->owner);
	} else if (thread->absent_owner) {
		fputs(", held by ", stdout);
		print_quoted(thread->absent_owner);
		fputs(", which has ended or was not read", stdout);
	} else if (thread->wait == DUMPED_MONITOR) {
		fputs(", which has just been released or is held by a thread that was not read",
		      stdout);
	}
	putchar('\n');
}

static void print_deadlocks(const struct thread_dump *dump)
{
	CLEANUP(vec_free) VEC(const struct dumped_thread *) firsts = {0};
	VEC_EXTEND(&firsts, dump->deadlocks + 1);
	VEC_FOREACH(thread, &dump->threads)
		firsts.items[thread->deadlock] = firsts.items[thread->deadlock] ?: thread;
	for (unsigned number = 1; number <= dump->deadlocks; number++) {
		printf("\nDeadlock %u:\n", number);
		const struct dumped_thread *thread = firsts.items[number];
		do {
			fputs("  ", stdout);
			print_name(thread);
			putchar(' ');
			print_wait(thread);
			thread = thread->owner;
		} while (thread != firsts.items[number]);
	}
}

static void print_state(const struct snapshot_thread *thread)
{
	const struct dumped_thread *dumped = thread->dumped;
	if (dumped->is_virtual)
		fputs(" virtual", stdout);
	else
		printf(" tid=%d", dumped->tid);
	if (dumped->mounted) {
		fputs(" carries ", stdout);
		print_name(dumped->mounted);
	} else {
		printf(" %s%s", state_name(thread->state), thread->idle ? " (idle)" : "");
	}
	if (dumped->carrier) {
		fputs(thread->pinned ? ", pinned to " : ", on ", stdout);
		print_quoted(dumped->carrier->name);
	}
	if (!dumped->is_virtual)
		printf(", %s of CPU", duration_format(dumped->cpu_ns).text);
}

static void print_thread(const struct snapshot_thread *thread)
{
	const struct dumped_thread *dumped = thread->dumped;
	print_name(dumped);
	print_state(thread);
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
	if (!stack.depth && !thread->dumped->mounted)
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

static void print_counts(const struct thread_counts *counts, const char *kind)
{
	printf("\n%zu %s %s", counts->all, kind, counts->all == 1 ? "thread" : "threads");
	const char *separator = ":";
	for (enum thread_state state = 0; state < STATE_COUNT; state++) {
		if (!counts->by_state[state])
			continue;
		printf("%s %zu %s", separator, counts->by_state[state], state_name(state));
		separator = ",";
	}
	if (counts->carriers) {
		printf("%s %zu carrying", separator, counts->carriers);
		separator = ",";
	}
	if (counts->idle)
		printf("%s %zu idle", separator, counts->idle);
	if (counts->pinned)
		printf("; %zu pinned", counts->pinned);
}

static void print_summary(const struct thread_report *report)
{
	const struct snapshot *snapshot = &report->snapshot;
	escape_terminal(stdout, report->title);
	fputs(", ", stdout);
	escape_terminal(stdout, profile_property(snapshot->names, PROPERTY_JVM));
	fputs(report->stopped ? ", stopped by a signal or a debugger" : "", stdout);
	print_counts(&report->platform, "Java");
	if (report->virtual.all)
		print_counts(&report->virtual, "virtual");
	if (snapshot->dump.one_in > 1)
		printf("; a sample of 1 in %u", snapshot->dump.one_in);
	if (!snapshot->dump.deadlocks)
		fputs(snapshot->dump.one_in > 1 ? ", which has no deadlock" : "; no deadlock",
		      stdout);
	putchar('\n');
}

static void print_groups(const struct thread_report *report, bool all)
{
	VEC_FOREACH(group, &report->groups) {
		putchar('\n');
		const struct dumped_thread *first = group->threads->dumped;
		if (group->count > 1)
			printf("%zu %sthreads with the same stack:\n", group->count,
			       first->is_virtual ? "virtual " : "");
		bool lists_all = all || !first->is_virtual || first->deadlock ||
				 group->count <= LISTED_VIRTUAL_THREADS + 1;
		size_t listed = lists_all ? group->count : LISTED_VIRTUAL_THREADS;
		for (size_t i = 0; i < listed; i++)
			print_thread(&group->threads[i]);
		if (!lists_all)
			printf("... and %zu more, which --all lists\n", group->count - listed);
		print_stack(report->snapshot.names, group->threads);
	}
}

static const struct option_group dump_options = {
	"Options",
	(const struct option_spec[]){
		{"depth", 'j', "FRAMES", "keep at most this many frames of a stack (default 2048)",
		 FILLS_COUNT(struct threads_options, max_depth), .min = 1,
		 .max = RECORDER_MAX_DEPTH},
		{"all", 0, NULL, "list every virtual thread, instead of three for each stack",
		 FILLS_FLAG(struct threads_options, all)},
		{0},
	},
};

static struct error *run(int argc, char **argv, UNUSED int *status)
{
	CLEANUP(arguments_clear) struct arguments arguments = {0};

	struct threads_options options = {.max_depth = RECORDER_DEFAULT_DEPTH};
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
	print_groups(&report, options.all);
	return NULL;
}

const struct command threads_command = {
	.name = "threads",
	.summary = "dump a JVM's threads and locks, even if it is hung",
	.usage = "[options] PID",
	.description =
		"Prints each Java thread's state, CPU time and stack, the lock that the thread\n"
		"waits for, and the thread that holds the lock. Deadlocks come first, and equal\n"
		"stacks are shown once. Virtual threads are included, whether or not they are\n"
		"running on a carrier. The command sends no signal and needs no safepoint, so it\n"
		"works on a JVM that is hung or stopped.\n",
	.examples = "  sudo smolder threads 4711\n"
		    "  sudo smolder threads -j 20 4711 | less\n",
	.groups = {&dump_options},
	.run = run,
};
