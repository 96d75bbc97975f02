// Holds the rows for async-profiler 4.5: the actions and options of asprof and jfrconv.
#include "cli/foreign/values.h"

#define RECORDING (SCOPE_RECORD | SCOPE_START)
#define BACKGROUND (SCOPE_START | SCOPE_DUMP)
#define ROWS(...) \
	.rows = (const struct foreign_row[]) \
	{ \
		__VA_ARGS__, \
		{ \
			0 \
		} \
	}

static struct error *read_heap(struct line *line, const struct foreign_row *row,
			       UNUSED const char *value)
{
	return add_events(line, row, "heap");
}

// clang-format off
const struct foreign_section asprof_actions = {
	"asprof actions", SCOPE_VERB, ROWS(
	{"start status dump stop resume", NULL, SAME, NULL,
	 "see [Recording in the background](background.md)"},
	{"list", NULL, SAME},
	{"collect", NULL, MEANS, "smolder record", .command = "record"},
	{"threaddump", NULL, MEANS, "smolder threads", .command = "threads"},
	{"inspectheap", NULL, MEANS, "smolder -e heap", .command = "record", .translate = read_heap},
	{"dumpheap", NULL, REFUSED, "smolder -e retained PID",
	 "Smolder reads the live heap, and needs no dump"},
	{"metrics", NULL, REFUSED, "smolder status PID", "only the agent has metrics for Prometheus"},
	{"jcmd load", NULL, REFUSED, "jcmd PID COMMAND",
	 "Smolder runs no commands and loads no agents in a JVM"})};

const struct foreign_section asprof_options = {
	"asprof options", SCOPE_RECORD | BACKGROUND, ROWS(
	{"-d -f -i -j -t -s -I -X --title --minwidth --reverse --inverted --total --dot --sig --ann "
	 "--lib --ttsp --live --nativemem -v", NULL, SAME},
	{"--alloc", "BYTES", MEANS, "-e alloc@BYTES", .translate = add_event_with_interval,
	 .scope = RECORDING},
	{"--wall", "INTERVAL", MEANS, "-e wall@INTERVAL", .translate = add_event_with_interval,
	 .scope = RECORDING},
	{"--lock", "TIME", MEANS, "-e lock@TIME", "an interval below 10us counts as 10us",
	 .translate = add_event_with_interval, .scope = RECORDING},
	{"--loop --timeout", "TIME", MEANS, "smolder start",
	 "as with asprof, the recording goes into the background", .applies = is_plain_recording,
	 .command = "start", .scope = SCOPE_RECORD},
	{"--memlimit", "SIZE", REFUSED, "smolder start --memlimit SIZE",
	 "only a recording in the background has a limit", .scope = SCOPE_RECORD},
	{"--filter", "IDS", MEANS, "--where tid=IDS",
	 "it takes ranges, and applies to every event; the ids are those that Smolder sees",
	 .applies = is_id_list, .translate = filter_threads},
	{"--sched", NULL, MEANS, "--by sched"},
	{"--all-user", NULL, MEANS, "-X *_[k]", "it is refused beside events that record waits",
	 .translate = keep_one_mode, .scope = RECORDING},
	{"--cstack", "no", MEANS, "--java-only", .if_value = "no"},
	{"--cstack", "fp|dwarf|vm|vmx", NEEDLESS, NULL,
	 "Smolder chooses how to unwind each frame", .if_value = "fp dwarf vm vmx"},
	{"--cstack", "lbr", REFUSED, "--cstack dwarf", "the processor's branch records are not read",
	 .if_value = "*"},
	{"-o --output", "traces=N,flat=N", MEANS, "-o traces --top-stacks N --top-methods N",
	 "`summary`, `flat` and `traces` can stand alone or together",
	 .if_value = "flat=* traces=* flat,* traces,* summary,*", .translate = choose_texts,
	 .scope = SCOPE_RECORD | BACKGROUND | SCOPE_CONVERT},
	{"-o", "collapsed|flamegraph|tree|heatmap|jfr|otlp", SAME},
	{"-l", NULL, MEANS, "--lib"},
	{"--jstackdepth", "N", MEANS, "-j N"},
	{"-j", "N/M", REFUSED, "-j N", "there is one limit on the depth", .if_value = "*/*"},
	{"-g", NULL, MEANS, "--sig", "this applies to `start`, `resume`, `dump` and `stop`",
	 .beats_ours = always, .scope = BACKGROUND},
	{"-g", NULL, DIFFERS, "--sig", "without an action it is perf's flag, and has no effect",
	 .applies = lacks_signs_of_perf},
	{"-a", NULL, MEANS, "--ann",
	 "this applies to `start`, `resume`, `dump` and `stop`; elsewhere it selects every "
	 "process",
	 .scope = BACKGROUND},
	{"--all", NULL, REFUSED, "-e cpu,wall,lock,alloc",
	 "in Smolder it selects every process, and costly events must be named"},
	{"-f", "NAME-%n", DIFFERS, "smolder start --timeout TIME",
	 "%n and %{NAME} are filled in only for a recording in the background",
	 .if_value = "*%n* *%{*}*", .scope = SCOPE_RECORD},
	{"--jfropts", "OPTIONS", MEANS, "-o jfr", "samples are always gathered in memory"},
	{"-n --norm", NULL, NEEDLESS, NULL,
	 "the names of lambdas and hidden classes are always normalised"},
	{"--samples", NULL, NEEDLESS, NULL,
	 "samples are the default, but waits always count nanoseconds and allocations bytes"},
	{"--tlab --nobatch --nofree --fdtransfer", NULL, NEEDLESS, NULL,
	 "they choose among mechanisms that Smolder does not have"},
	{"--signal --clock --libpath -L --log --chunksize --chunktime --width --height", "VALUE",
	 NEEDLESS, NULL, "likewise"},
	{"--nativelock", "TIME", REFUSED, "-e offcpu@TIME -I '*pthread_*lock*'",
	 "native locks are recorded as ordinary waits"},
	{"--trace", "METHOD", REFUSED, "-e wall -I '*Class.method'",
	 "a Java method cannot be traced without changing its code"},
	{"--begin --end --nostop", NULL, REFUSED, "--ttsp",
	 "no function can start or end a recording; for other spans there are --from and --to"},
	{"-F --features", "FEATURES", REFUSED, "--classify",
	 "stacks have no extra frames for virtual calls, compilations or addresses",
	 .if_value = "*stats* *vtable* *comptask* *pcaddr* *mixed*"},
	{"--jfrsync", "CONFIG", REFUSED, "jcmd PID JFR.start settings=CONFIG",
	 "the JVM's own recording has to run beside Smolder's"},
	{"--proc", "INTERVAL", REFUSED, "smolder -a -e cpu,rss",
	 "to record other processes, make them targets"},
	{"--target-cpu --record-cpu", NULL, REFUSED, "-t", "samples do not say which CPU took them"})};

const struct foreign_section event_spellings = {
	"events", RECORDING | SCOPE_STAT, ROWS(
	{"-e", "cpu|wall|alloc|lock|nativemem", SAME},
	{"-e", "ctimer|cpu-clock", SAME, NULL, "both are the event `cpu`"},
	{"-e", "itimer", SAME, NULL, "it runs Flight Recorder, and is the way to profile without root"},
	{"-e", "cycles|page-faults|rNNN|malloc|kprobe:F|CATEGORY:NAME", SAME, NULL,
	 "see [Events](events.md)"},
	{"-e --event", "nativelock", REFUSED, "-e offcpu -I '*pthread_*lock*'",
	 "native locks are recorded as ordinary waits",
	 .if_value = "nativelock nativelock,* *,nativelock*"},
	{"-e --event", "mem:ADDRESS", REFUSED, "-e FUNCTION",
	 "there are no breakpoints on data or on addresses, only on functions",
	 .if_value = "mem:* *,mem:*"},
	{"-e --event", "kretprobe:F|uretprobe:F|uprobe:FILE+OFFSET", REFUSED,
	 "-e kprobe:FUNCTION,uprobe:LIBRARY:FUNCTION", "a probe goes at the start of a named function",
	 .if_value = "*kretprobe:* *uretprobe:* *uprobe:*+0x* *kprobe:*+*"},
	{"-e --event", "PMU/TERMS/", REFUSED, "-e rNNN",
	 "name a counter, or give its umask and event in hexadecimal",
	 .if_value = "*/*/ */*/u */*/k */*/p */*/pp */*/,*"},
	{"-e --event", "{A,B}", REFUSED, "-e A,B", "there are no groups of events", .if_value = "*{*}*"},
	{"-e --event", "EVENT:pp", REFUSED, "-e cycles", "there is no precise sampling",
	 .if_value = "*:p *:pp *:ppp *:P *:up *:upp *:uppp *:uP"},
	{"-e --event", "A -e B", MEANS, "-e A,B", .applies = is_not_missing, .translate = add_events,
	 .scope = RECORDING})};

const struct foreign_section jfrconv_options = {
	"jfrconv options", SCOPE_CONVERT | SCOPE_DIFF, ROWS(
	{"--cpu --wall --alloc --live --nativemem --lock -t --classify --total --lines --simple --dot "
	 "--title --minwidth --skip --reverse --inverted", NULL, SAME},
	{"-o", "html|collapsed|pprof|heatmap|otlp", SAME},
	{"-o --output", "pb.gz", MEANS, "-o pprof", .if_value = "pb.gz"},
	{"--cpu-time", NULL, MEANS, "-e cpu:time"},
	{"-r", NULL, MEANS, "--reverse"},
	{"-i", NULL, MEANS, "--inverted"},
	{"--diff", NULL, MEANS, "smolder diff", "it writes the same file, and takes the same options",
	 .command = "diff", .translate = drop},
	{"--cpu --wall --alloc --live --nativemem --lock", NULL, MEANS, "-e EVENT",
	 "this is for `--diff`", .translate = choose_event, .scope = SCOPE_DIFF},
	{"-s --state", "r|s|d", MEANS, "--state A,B",
	 "the states can be written out; `-s` without a state is `--simple`",
	 .applies = is_state_of_jfrconv, .translate = choose_states},
	{"--state", "runnable", DIFFERS, "--state running",
	 "in Smolder it is the time spent waiting for a CPU",
	 .applies = is_runnable_in_jfr},
	{"-I --include", "REGEX", MEANS, "-I PATTERN",
	 "`.*`, `\\.` and `(a|b)` are understood, but `Name.*` is a pattern, and needs the dot",
	 .applies = is_regular_expression, .translate = expand_expression},
	{"-X --exclude", "REGEX", MEANS, "-X PATTERN", "likewise",
	 .applies = is_regular_expression, .translate = expand_expression},
	{"--from", "MS", MEANS, "--from +MSms",
	 "the time can also count from the end, or from 1970",
	 .applies = is_milliseconds, .translate = convert_milliseconds},
	{"--to", "MS", MEANS, "--to +MSms", "likewise",
	 .applies = is_milliseconds, .translate = convert_milliseconds},
	{"--norm", NULL, NEEDLESS, NULL, "the names of lambdas and hidden classes are always so"},
	{"--leak", NULL, DIFFERS, "--leak --to -DURATION",
	 "the last tenth of the recording is not left out", .applies = lacks_end},
	{"--tail", "RATIO", REFUSED, "--to -DURATION",
	 "Smolder leaves out no part of a recording unless you ask"},
	{"--bci", NULL, REFUSED, "--lines", "a profile holds lines, not bytecode positions"},
	{"--grain", "X", REFUSED, "--minwidth PERCENT", "small frames are left out, not rounded"},
	{"--highlight", "REGEX", REFUSED, "out.html#search=REGEX&regex=1",
	 "the page has a search of its own, which its address can set"},
	{"--trace --latency", NULL, REFUSED, "smolder requests --slower-than DURATION PID",
	 "traces of methods are not read"},
	{"--nativelock", NULL, REFUSED, "smolder -e offcpu -I '*pthread_*lock*' PID",
	 "these events are not read"},
	{"--tag", "TAG", REFUSED, "--where KEY=VALUE", "the tags of spans are not read"})};
// clang-format on
