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

// Targets add up, so -a would swallow the other one. People who type both mean something else: to
// async-profiler --all is all events and -a is annotations, and perf needs -a beside --cgroup.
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

// A thread's id names its process.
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
		{"pid", 'p', "PID,PID", "these processes; plain PID arguments do the same",
		 .parse = parse_pids, .takes_operands = true, .rivals = WORDS("all")},
		{"name", 0, "REGEX", "processes whose name, main class or jar matches",
		 FILLS_STRING(struct capture_options, target.name), .once = true,
		 .rivals = WORDS("all")},
		{"cgroup", 0, "PATH", "a cgroup (v2) and its descendants",
		 FILLS_STRING(struct capture_options, target.cgroup), .once = true,
		 .rivals = WORDS("all")},
		{"pod", 0, "[NAMESPACE/]NAME", "a Kubernetes pod on this node",
		 FILLS_STRING(struct capture_options, target.pod), .once = true,
		 .rivals = WORDS("all")},
		{"all", 'a', NULL, "every process that this pid namespace sees",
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
				  "list the events in one: -e %s,%s", options->events, value);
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
		 "cpu (the default), wall, offcpu, lock, alloc, rss, or another\n"
		 "from `smolder list`; EVENT@INTERVAL sets its interval.\n"
		 "alloc, live, nativemem, exceptions and user probes set\n"
		 "breakpoints in the target; itimer attaches and runs\n"
		 "Flight Recorder",
		 .parse = parse_events, .once = true, .fix_case = events_fix_case},
		{"interval", 'i', "INTERVAL",
		 "between samples of the first event, in its unit:\n10ms, 512k, 1000",
		 FILLS_STRING(struct capture_options, interval), .rivals = WORDS("frequency")},
		{"frequency", 'F', "HZ", "the same, as samples a second",
		 FILLS_COUNT(struct capture_options, frequency), .min = 1, .max = MAX_FREQUENCY,
		 .rivals = WORDS("interval")},
		{"depth", 'j', "FRAMES", "the deepest stack to walk (default 2048)",
		 FILLS_COUNT(struct capture_options, max_depth), .min = 1,
		 .max = RECORDER_MAX_DEPTH},
		{"java", 0, "auto|vm|perfmap",
		 "vm reads the JVM's frames from outside; auto (the default)\n"
		 "does too, and else falls back on an existing perf map;\n"
		 "perfmap attaches, and has a JDK 17+ write one",
		 FILLS_CHOICE(struct capture_options, runtime.java, java_modes)},
		{"wakers", 0, NULL, "above each wait, show the stack that ended it",
		 FILLS_FLAG(struct capture_options, wakers)},
		{"context", 0, "NAME",
		 "read this key of the logging context (MDC) into a label\n"
		 "of that name; repeatable",
		 .parse = parse_context},
		{"requests", 0, NULL,
		 "find the requests that the target serves over TCP, and\n"
		 "label their samples; it adds the event wall",
		 FILLS_FLAG(struct capture_options, requests)},
		{"max-cpu", 0, "PERCENT",
		 "take fewer samples when Smolder would use more than this\n"
		 "share of the machine (the agent's default is 1)",
		 .parse = parse_max_cpu},
		{"call-graph", 'g', NULL, "no effect: stacks are always recorded",
		 .type = OPTION_IGNORED},
		{"allow-unsafe-kernel", 0, NULL, "run on a kernel version that is known to freeze",
		 FILLS_FLAG(struct capture_options, allow_unsafe_kernel)},
		{0},
	},
	.check = check_rate,
};
