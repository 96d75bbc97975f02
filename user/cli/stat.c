#include "base/alloc.h"
#include "base/atomic_file.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/recording_options.h"
#include "cli/stat_report.h"
#include "stat/run.h"

#include <errno.h>
#include <signal.h>

#define MAX_RUNS 1000
#define MIN_INTERVAL_NS (10 * NS_PER_MS)

struct counting {
	struct stat_plan plan;
	struct capture_options options;
	struct timing timing;
	uint32_t runs;
	const char *separator, *path;
	bool appends;

	struct stat_totals totals;
	char *title;
	FILE *out, *file;
};

static void cleanup_counting_clear(struct counting *stat)
{
	VEC_FREE(&stat->plan.events);
	VEC_FREE(&stat->plan.tids);
	cleanup_capture_options_clear(&stat->options);
	stat_totals_clear(&stat->totals);
	free(stat->title);
	cleanup_fclose(&stat->file);
}

static struct error *parse_tids(void *state, const char *value)
{
	struct counting *stat = state;
	CLEANUP(free) char *list = xstrdup(value);
	for (char *rest = list, *text; (text = strsep(&rest, ","));) {
		uint64_t tid = 0;
		struct error *err = count_parse(text, 1, INT32_MAX, &tid);
		if (err)
			return error_wrap(err, "bad --tid");
		VEC_PUSH(&stat->plan.tids, (pid_t)tid);
	}
	return NULL;
}

static const struct option_group counting_options = {
	"Counting",
	(const struct option_spec[]){
		{"event", 'e', "COUNTER,COUNTER",
		 "what to count: task-clock, a counter from `smolder list`, or\n"
		 "a tracepoint. The suffix :u counts only user mode, and :k\n"
		 "only the kernel; repeatable",
		 FILLS_LIST(struct counting, plan.events)},
		{"detailed", 0, NULL, "also count the loads and misses of the processor's caches",
		 FILLS_FLAG(struct counting, plan.detailed)},
		{"tid", 't', "TID,TID", "count only these threads", .parse = parse_tids},
		{"no-inherit", 'i', NULL,
		 "do not count threads and child processes that start later",
		 FILLS_FLAG(struct counting, plan.without_children)},
		{"repeat", 'r', "N", "run N times, and print the means with their standard errors",
		 FILLS_COUNT(struct counting, runs), .min = 1, .max = MAX_RUNS},
		{"interval-print", 'I', "DURATION",
		 "print the totals of each interval of this length; a number\n"
		 "without a unit is milliseconds",
		 FILLS_DURATION(struct counting, plan.interval_ns), .bare_ns = NS_PER_MS,
		 .min = MIN_INTERVAL_NS, .out_of_range = "it must be at least 10ms"},
		{"field-separator", 'x', "TEXT",
		 "print one line for each counter, with TEXT between the\n"
		 "fields, as perf stat -x does",
		 FILLS_STRING(struct counting, separator)},
		{"file", 'f', "FILE", "write the totals to this file",
		 FILLS_STRING(struct counting, path)},
		{"append", 0, NULL, "add to the file of -f instead of replacing it",
		 FILLS_FLAG(struct counting, appends)},
		{0},
	},
};

static struct error *check_usage(struct counting *stat, const struct arguments *arguments)
{
	struct target *target = &stat->options.target;
	struct error *err = target_complete(target, &arguments->operands, NULL);
	if (err)
		return err;
	if (stat->plan.tids.count && !target_is_empty(target))
		return error_usage("-t counts only those threads, so it takes no other target");
	VEC_APPEND(&target->pids, stat->plan.tids.items, stat->plan.tids.count);
	if (stat->runs > 1 && stat->plan.interval_ns)
		return error_usage("-r and -I cannot be given together");
	if (stat->runs > 1 && !arguments->after_dashes && !stat->timing.duration_ns)
		return error_hint(error_usage("-r needs each run to end by itself"),
				  "add -d, or -- COMMAND");
	return NULL;
}

// The file is written as the intervals pass, so it cannot be replaced in one step. As in perf, the
// totals go to standard error if there is a COMMAND, so that they do not mix with its output.
static struct error *open_output(struct counting *stat, bool has_command)
{
	stat->out = has_command && !stat->path ? stderr : stdout;
	if (!stat->path || text_equals(stat->path, "-"))
		return NULL;
	CLEANUP(atomic_file_destroy) struct atomic_file *empty = NULL;
	struct error *err = NULL;
	if (!stat->appends || access(stat->path, F_OK) != 0)
		err = atomic_file_create(stat->path, &empty) ?: atomic_file_commit(empty);
	stat->out = stat->file = err ? NULL : fopen(stat->path, "ae");
	return err || stat->file ? err : error_errno(errno, "cannot write %s", stat->path);
}

static void show(void *context, const struct stat_totals *totals, uint64_t since_start_ns)
{
	const struct counting *stat = context;
	double seconds = (double)since_start_ns / NS_PER_S;
	CLEANUP(free)
	char *heading = !since_start_ns	  ? xstrdup(stat->separator ? "" : stat->title)
			: stat->separator ? xasprintf("%16.9f%s", seconds, stat->separator)
					  : xasprintf("%s, until %.3f s", stat->title, seconds);
	if (stat->separator)
		stat_report_write_fields(totals, heading, stat->separator, stat->out);
	else
		stat_report_write(totals, heading, stat->out);
	fflush(stat->out);
}

static char *describe(const struct counting *stat, const struct recording *recording)
{
	const struct pid_vec *tids = &stat->plan.tids;
	if (recording->options.target.awaits_exec)
		return xstrdup(text_basename(recording->launch.name));
	if (tids->count > 1)
		return xasprintf("%zu threads", tids->count);
	return tids->count ? xasprintf("thread %d of %s", tids->items[0], recording->title)
			   : xstrdup(recording->title);
}

static struct error *run_once(struct counting *stat, char **command, bool *is_last, int *status)
{
	CLEANUP(recording_clear) struct recording recording = RECORDING_INIT;
	struct target *target = &recording.options.target;
	recording.timing = stat->timing;
	*target = stat->options.target;
	target->pids.items = NULL;
	target->pids.count = target->pids.capacity = 0;
	VEC_APPEND(&target->pids, stat->options.target.pids.items, stat->options.target.pids.count);
	struct error *err = recording_prepare(&recording, command);
	if (!err) {
		stat->title = stat->title ?: describe(stat, &recording);
		err = stat_run(&recording, &stat->plan, &stat->totals);
	}
	*is_last |= err || recording.interrupted;
	if (!err && *is_last && !stat->plan.interval_ns)
		show(stat, &stat->totals, 0);
	if (!err && stat->file && ferror(stat->file))
		err = error_create("cannot write %s", stat->path);
	recording_end(&recording, err, status);
	return err;
}

static struct error *run(int argc, char **argv, int *status)
{
	CLEANUP(counting_clear) struct counting stat = {.runs = 1, .plan.show = show};
	stat.plan.context = &stat;
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	struct error *err =
		command_parse(&stat_command, (void *[]){&stat.options, &stat, &stat.timing}, argc,
			      argv, &arguments);
	err = err ?: check_usage(&stat, &arguments) ?: open_output(&stat, arguments.after_dashes);
	sigset_t inherited;
	sigprocmask(SIG_BLOCK, NULL, &inherited);
	bool is_last = false;
	for (uint32_t runs = 1; !err && !is_last; runs++) {
		// Each run blocks signals, which the next run's command must not inherit.
		sigprocmask(SIG_SETMASK, &inherited, NULL);
		is_last = runs == stat.runs;
		err = run_once(&stat, arguments.after_dashes, &is_last, status);
	}
	return err;
}

const struct command stat_command = {
	.name = "stat",
	.summary = "count as perf stat does, and add a JVM's allocation, GC and pools",
	.usage = "[options] PID... | --name REGEX | --cgroup PATH | -a | -- COMMAND...",
	.description =
		"Counts CPU time, context switches, page faults and the processor's events,\n"
		"without sampling. For a JVM it adds allocation, garbage collections,\n"
		"safepoints, and the CPU time of each thread pool. With a COMMAND, the totals go\n"
		"to standard error.\n",
	.examples = "  sudo smolder stat -d 10 4711\n"
		    "  sudo smolder stat -I 2s --name Shop            again every two seconds\n"
		    "  sudo smolder stat -r 5 -- java -jar batch.jar\n"
		    "  sudo smolder stat -e cycles,instructions,cache-misses -x, -a -- sleep 5\n",
	.groups = {&target_option_group, &counting_options, &timing_option_group},
	.run = run,
};
