#include "cli/capture_options.h"

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/output.h"
#include "record/context_keys.h"
#include "record/event_case.h"
#include "record/recorder.h"

static struct error *add_pids(struct target *target, const char *list)
{
	CLEANUP(free) char *copy = xstrdup(list);
	for (char *rest = copy, *text; (text = strsep(&rest, ","));) {
		uint64_t pid = 0;
		if (error_discard(count_parse(text, 1, INT32_MAX, &pid)))
			return error_hint(error_usage("'%s' is not a pid", text),
					  "select by name with `--name %s`, or run a program with "
					  "`-- %s`",
					  text, text);
		VEC_PUSH(&target->pids, (pid_t)pid);
	}
	return NULL;
}

// Targets add up, so -a would make the other target meaningless. People who type both mean
// something else: to async-profiler --all is all events and -a is annotations, and perf needs -a
// beside --cgroup.
static struct error *refuse_all_beside_another(const struct target *target)
{
	const char *other = target->pids.count ? "a pid"
			    : target->name     ? "--name"
			    : target->cgroup   ? "--cgroup"
			    : target->pod      ? "--pod"
					       : NULL;
	if (!target->all || !other)
		return NULL;
	return error_hint(
		error_usage("-a (--all) selects every process, so it cannot stand beside %s",
			    other),
		"leave out -a to record only that target; async-profiler's --all is "
		"`-e cpu,wall,lock,alloc` here, and its -a is --ann");
}

// The id of a thread selects the thread's whole process, which the user may not expect.
static void warn_of_thread_ids(const struct target *target, const struct string_vec *where)
{
	VEC_FOREACH(condition, where)
		if (text_starts_with(*condition, LABEL_TID "="))
			return;
	VEC_FOREACH(id, &target->pids) {
		pid_t pid = 0;
		if (error_discard(target_find_process(*id, &pid)) || pid == *id)
			continue;
		CLEANUP(error_destroy)
		struct error *warning = error_hint(
			error_create(
				"%d is a thread of process %d, and all of that process is recorded",
				*id, pid),
			"`--where tid=%d` shows that thread alone", *id);
		output_warning(warning);
	}
}

struct error *target_complete(struct target *target, const struct string_vec *operands,
			      const struct string_vec *where)
{
	struct error *err = NULL;
	VEC_FOREACH(operand, operands)
		err = err ?: add_pids(target, *operand);
	err = err ?: refuse_all_beside_another(target);
	if (!err && where)
		warn_of_thread_ids(target, where);
	return err;
}

struct error *optional_past_pid_operand(const struct arguments *arguments, pid_t *ret)
{
	*ret = 0;
	if (arguments->operands.count > 1 || arguments->after_dashes)
		return error_usage("this command takes at most one pid");
	if (!arguments->operands.count)
		return NULL;
	uint64_t pid = 0;
	struct error *err = count_parse(arguments->operands.items[0], 1, INT32_MAX, &pid);
	if (err)
		return error_hint(error_wrap(err, "bad pid"), "`smolder ps` lists the JVMs");
	if (error_discard(target_find_process((pid_t)pid, ret)))
		*ret = (pid_t)pid;
	return NULL;
}

struct error *optional_pid_operand(const struct arguments *arguments, pid_t *ret)
{
	struct error *err = optional_past_pid_operand(arguments, ret);
	return err || !*ret ? err : target_find_process(*ret, ret);
}

static struct error *parse_pids(void *state, const char *value)
{
	return add_pids(&((struct capture_options *)state)->target, value);
}

const struct option_group target_option_group = {
	"Target",
	(const struct option_spec[]){
		{"pid", 'p', "PID,PID", "record these processes; plain PID arguments do the same",
		 .parse = parse_pids, .takes_operands = true, .rivals = WORDS("all")},
		{"name", 0, "REGEX", "record the processes whose name, main class or jar matches",
		 FILLS_STRING(struct capture_options, target.name), .once = true,
		 .rivals = WORDS("all")},
		{"cgroup", 0, "PATH", "record a cgroup (v2) and its descendants",
		 FILLS_STRING(struct capture_options, target.cgroup), .once = true,
		 .rivals = WORDS("all")},
		{"pod", 0, "[NAMESPACE/]NAME", "record a Kubernetes pod on this node",
		 FILLS_STRING(struct capture_options, target.pod), .once = true,
		 .rivals = WORDS("all")},
		{"all", 'a', NULL, "record every process that this pid namespace sees",
		 FILLS_FLAG(struct capture_options, target.all),
		 .rivals = WORDS("pid", "name", "cgroup", "pod")},
		{0},
	},
};

static struct error *parse_events(void *state, const char *value)
{
	struct capture_options *options = state;
	if (options->events && !text_equals(options->events, value))
		return error_hint(error_usage("-e is given twice"),
				  "list the events in one option: -e %s,%s", options->events,
				  value);
	options->events = value;
	return NULL;
}

static struct error *check_rate(const void *state)
{
	const struct capture_options *options = state;
	if (options->interval && options->frequency)
		return error_hint(error_usage("-i and -F set the same thing"),
				  "give only one of them");
	return NULL;
}

static struct error *parse_context(void *state, const char *value)
{
	return context_keys_add(&((struct capture_options *)state)->runtime.context_keys, value);
}

static struct error *parse_max_cpu(void *state, const char *value)
{
	char *end;
	double percent = strtod(value, &end);
	if (!(percent > 0 && percent <= 100) || (*end && !text_equals(end, "%")))
		return error_hint(
			error_usage("--max-cpu takes a percentage of the machine, above 0 "
				    "and up to 100, not '%s'",
				    value),
			"write it as 1 or 0.5; 100 sets no limit");
	((struct capture_options *)state)->max_cpu_percent = percent < 100 ? percent : 0;
	return NULL;
}

static const char *const java_modes[] = {
	[JAVA_AUTO] = "auto", [JAVA_VM] = "vm", [JAVA_PERFMAP] = "perfmap", NULL};

const struct option_group capture_option_group = {
	"Capture",
	(const struct option_spec[]){
		{"event", 'e', "EVENT,EVENT",
		 "what to record: cpu (the default), wall, offcpu, lock,\n"
		 "alloc, rss, or another event from `smolder list`.\n"
		 "EVENT@INTERVAL sets the event's interval. The events alloc,\n"
		 "live, nativemem and exceptions, and user probes, set\n"
		 "breakpoints in the target. The event itimer attaches to the\n"
		 "JVM and runs Flight Recorder",
		 .parse = parse_events, .once = true, .fix_case = events_fix_case},
		{"interval", 'i', "INTERVAL",
		 "the interval between samples of the first event, in that\n"
		 "event's unit: 10ms, 512k, 1000",
		 FILLS_STRING(struct capture_options, interval), .rivals = WORDS("frequency")},
		{"frequency", 'F', "HZ", "set that interval as a number of samples a second",
		 FILLS_COUNT(struct capture_options, frequency), .min = 1, .max = MAX_FREQUENCY,
		 .rivals = WORDS("interval")},
		{"depth", 'j', "FRAMES", "keep at most this many frames of a stack (default 2048)",
		 FILLS_COUNT(struct capture_options, max_depth), .min = 1,
		 .max = RECORDER_MAX_DEPTH},
		{"java", 0, "auto|vm|perfmap",
		 "how to find Java frames. vm reads the JVM's memory from\n"
		 "outside. auto (the default) tries vm, and falls back on an\n"
		 "existing perf map. perfmap attaches to a JDK 17 or later,\n"
		 "and has it write a perf map",
		 FILLS_CHOICE(struct capture_options, runtime.java, java_modes)},
		{"wakers", 0, NULL, "above each wait, show the stack of the thread that ended it",
		 FILLS_FLAG(struct capture_options, wakers)},
		{"context", 0, "NAME",
		 "read this key of the logging context (MDC) into a label\n"
		 "of that name; repeatable",
		 .parse = parse_context},
		{"requests", 0, NULL,
		 "find the requests that the target serves over TCP, and label\n"
		 "their samples; this also records the event wall",
		 FILLS_FLAG(struct capture_options, requests)},
		{"max-cpu", 0, "PERCENT",
		 "take fewer samples when Smolder would use more than this\n"
		 "share of the machine's CPUs (the agent's default is 1)",
		 .parse = parse_max_cpu},
		{"call-graph", 'g', NULL, "has no effect, because stacks are always recorded",
		 .type = OPTION_IGNORED},
		{"allow-unsafe-kernel", 0, NULL,
		 "run even on a kernel version with a known bug that can\n"
		 "freeze the machine",
		 FILLS_FLAG(struct capture_options, allow_unsafe_kernel)},
		{0},
	},
	.check = check_rate,
};
