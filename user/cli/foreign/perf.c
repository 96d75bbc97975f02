// Holds the rows for perf 6.1: its commands, and the options of record, report, script and stat.
#include "cli/foreign/values.h"

#define ROWS(...) \
	.is_perf = true, .rows = (const struct foreign_row[]) \
	{ \
		__VA_ARGS__, \
		{ \
			0 \
		} \
	}
#define READING (SCOPE_REPORT | SCOPE_SCRIPT)
#define NO_CPUS "samples do not say which CPU took them"

// clang-format off
const struct foreign_section perf_commands = {
	"perf commands", SCOPE_VERB, ROWS(
	{"record", NULL, SAME, NULL, "it prints its report, and saves a profile only with `-f`"},
	{"report", NULL, MEANS, "smolder convert perf.data", .command = "report"},
	{"script", NULL, MEANS, "smolder convert perf.data -o script", .command = "script"},
	{"stat", NULL, SAME, NULL, "see [Totals](stat.md)"},
	{"stat", "record|report", REFUSED, "smolder stat -x, -f FILE", "totals are saved as text",
	 .if_value = "record report"},
	{"top", NULL, SAME, NULL, "it needs a target, such as `-a`, and its `-d` is the whole duration"},
	{"diff list", NULL, SAME, NULL, "`diff` needs its two files"},
	{"annotate", NULL, REFUSED, "smolder --lines PID", "there is no disassembly"},
	{"sched timechart", NULL, REFUSED, "smolder -e wall -f out.html PID",
	 "each thread's waits and its timeline are in the profile of wall time"},
	{"lock", NULL, REFUSED, "smolder -e offcpu --wakers PID",
	 "locks are recorded as ordinary waits"},
	{"probe", NULL, REFUSED, "smolder -e kprobe:FUNCTION PID", "a probe needs no preparation"},
	{"trace ftrace", NULL, REFUSED, "smolder -e syscalls:sys_enter_NAME PID",
	 "events are added up by stack, and not listed"},
	{"mem c2c", NULL, REFUSED, "smolder -e cache-misses PID", "samples have no data addresses"},
	{"kmem", NULL, REFUSED, "smolder -e kmem:kmalloc PID",
	 "the kernel's allocations are recorded as an event"},
	{"inject", NULL, REFUSED, "smolder convert perf.data --perfmap FILE",
	 "Smolder's own recordings have their Java frames already"},
	{"archive buildid-cache buildid-list evlist data", NULL, REFUSED,
	 "smolder convert perf.data -f FILE.pb.gz", "a saved profile holds its names and its events"},
	{"config", NULL, REFUSED, "smolder agent --config FILE",
	 "only `agent` and `serve` have a config file"})};

const struct foreign_section perf_record_options = {
	"perf record", SCOPE_RECORD, ROWS(
	{"-a -p -F -e -g --cgroup", NULL, SAME},
	{"-t", "TID", MEANS, "--where tid=TID", "it records the process, and shows those threads",
	 .applies = names_a_thread, .translate = record_threads},
	{"-t", "PID", DIFFERS, "--tid PID",
	 "followed by the id of a process, it is --threads, and all threads are shown",
	 .applies = names_a_main_thread},
	{"--tid", "TID", MEANS, "--where tid=TID", .translate = record_threads},
	{"-u --uid", "USER", MEANS, "-p PID,PID", "these are the user's processes at the start",
	 .translate = record_user},
	{"-p --pid", "PID", MEANS, "smolder start PID",
	 "this applies to the commands for background recordings",
	 .translate = take_input, .scope = SCOPE_START | SCOPE_DUMP | SCOPE_PROCESS},
	{"--all-cpus", NULL, MEANS, "-a"},
	{"-G", "NAME", MEANS, "--cgroup NAME", "`-a` beside it is refused"},
	{"-F --freq", "max", MEANS, "-F HZ", .if_value = "max", .translate = use_highest_rate},
	{"--freq", "HZ", MEANS, "-F HZ"},
	{"-c --count", "N", MEANS, "-i N", "it applies to the first event"},
	{"-D", "MS", MEANS, "--delay MSms"},
	{"--delay", "MS", DIFFERS, "--delay MSms", "a bare number counts seconds",
	 .applies = is_probably_milliseconds, .scope = SCOPE_RECORD | SCOPE_STAT},
	{"-o --output", "FILE.pb.gz", MEANS, "-f FILE.pb.gz",
	 "this applies to each extension that Smolder writes", .applies = is_no_format_but_a_file},
	{"-o --output", "perf.data", REFUSED, "-f FILE.pb.gz",
	 "-o names a format, and Smolder does not write perf's format",
	 .if_value = "*.data *.data.* *.perf"},
	{"--off-cpu", NULL, MEANS, "-e cpu,offcpu", .translate = add_waits},
	{"--all-kernel", NULL, MEANS, "-I *_[k]", "`--all-user` is as for async-profiler",
	 .translate = keep_one_mode},
	{"--call-graph", "fp|dwarf|lbr", NEEDLESS, NULL,
	 "Smolder chooses how to unwind each frame", .if_value = "fp fp,* dwarf dwarf,* lbr"},
	{"-B -N -P -T -R -q -v -z --no-buildid --no-buildid-cache --buildid-all --buildid-mmap --period "
	 "--timestamp --raw-samples --quiet --verbose --compression-level --aio --no-buffering "
	 "--per-thread --namespaces --all-cgroups --no-bpf-event --running-time --sample-identifier "
	 "--strict-freq --tail-synthesize --timestamp-boundary --kcore --exclude-perf --debuginfod",
	 NULL, NEEDLESS, NULL, "they are about perf's file, buffers and messages"},
	{"-m -k -r --mmap-pages --clockid --realtime --affinity --mmap-flush --num-thread-synthesize "
	 "--proc-map-timeout --synth --vmlinux", "VALUE", NEEDLESS, NULL, "likewise"},
	{"-s", NULL, DIFFERS, "--threads", "in Smolder it is --simple",
	 .applies = has_perfs_call_graph},
	{"--stat", NULL, MEANS, "--threads"},
	{"-n --no-samples", NULL, REFUSED, "smolder stat", "a recording always takes samples"},
	{"-i --no-inherit", NULL, REFUSED, "--where pid=PID",
	 "children are always followed, and -i takes an interval", .beats_ours = is_perfs_flag},
	{"-d --data -W --weight --phys-data --data-page-size --code-page-size --transaction", NULL,
	 REFUSED, "-e cache-misses", "samples have no data addresses, and -d takes a duration",
	 .beats_ours = is_perfs_flag},
	{"-b -j --branch-any --branch-filter", NULL, REFUSED, "-e branch-misses",
	 "the processor's branch records are not read, and -j takes a depth", .beats_ours = is_perfs_flag},
	{"-I --intr-regs --user-regs", NULL, REFUSED, "--lines",
	 "samples have no registers, and -I takes a pattern", .beats_ours = is_perfs_no_value},
	{"-C --cpu --sample-cpu", NULL, REFUSED, "-a", NO_CPUS},
	{"--filter", "EXPRESSION", REFUSED, "--where KEY=VALUE", "the fields of a tracepoint are not read",
	 .applies = is_no_number},
	{"--switch-events", NULL, REFUSED, "-e wall", "switches are recorded as waits"},
	{"--user-callchains --kernel-callchains", NULL, REFUSED, "--java-only",
	 "a stack always has both its user and its kernel frames"},
	{"--switch-output --switch-max-files --switch-output-event --timestamp-filename --overwrite "
	 "--max-size -S --snapshot --control", NULL, REFUSED, "smolder start --loop 1m -f %t.pb.gz PID",
	 "a recording in the background does these jobs"},
	{"--group --aux-sample --clang-opt --clang-path --dry-run", NULL, REFUSED, "smolder list",
	 "only the listed events can be recorded"})};

const struct foreign_section perf_report_options = {
	"perf report", SCOPE_REPORT, ROWS(
	{"-i --input", "FILE", MEANS, "smolder convert FILE", "it can be of any format that Smolder reads",
	 .translate = take_input, .scope = READING},
	{"-n --show-nr-samples --show-total-period", NULL, MEANS,
	 "-o traces --top-stacks 200 --top-methods 200", .translate = show_counts},
	{"-s --sort", "KEYS", MEANS, "--by thread --lib",
	 "this is `comm,dso,sym`; `pid`, `srcline` and `time` work too", .beats_ours = always,
	 .translate = sort_by_keys},
	{"-g --call-graph", "folded", MEANS, "-o collapsed", .if_value = "*folded*"},
	{"-g --call-graph", NULL, NEEDLESS, NULL, "the report has methods, callers and stacks",
	 .applies = is_no_value},
	{"-g --call-graph --stdio-color -w --column-widths", "VALUE", NEEDLESS, NULL, "likewise"},
	{"--stdio --tui --children --no-children -T -m --modules --skip-empty --group", NULL, NEEDLESS,
	 NULL, "likewise"},
	{"--percent-limit", "PERCENT", MEANS, "--minwidth PERCENT"},
	{"-c --comms", "NAMES", MEANS, "--where thread=NAMES", .translate = select_by_label,
	 .scope = READING},
	{"--pid", "PIDS", MEANS, "--where pid=PIDS", .translate = select_by_label, .scope = READING},
	{"--tid", "TIDS", MEANS, "--where tid=TIDS", .translate = select_by_label, .scope = READING},
	{"-f", NULL, NEEDLESS, NULL,
	 "followed by a file's name, it is Smolder's option for the output",
	 .applies = is_no_value, .scope = READING},
	{"--force -q --quiet -v --verbose --demangle --demangle-kernel --inline --no-inline --header "
	 "--ns --full-source-path", NULL, NEEDLESS, NULL, "Smolder chooses these itself",
	 .scope = READING},
	{"-G --inverted --hierarchy", NULL, REFUSED, "-o tree -f tree.html",
	 "Smolder writes a call tree as a web page",
	 .beats_ours = always},
	{"-S --symbols --symbol-filter -p --parent -x --exclude-other --ignore-callees -U "
	 "--hide-unresolved", NULL, REFUSED, "-I '*NAME*'", "stacks are selected by any of their frames",
	 .scope = READING},
	{"-d --dsos", "LIBRARY", REFUSED, "--lib -I 'LIBRARY*'", "stacks are selected by any of their frames",
	 .scope = READING},
	{"--time --time-quantum --switch-on --switch-off", NULL, REFUSED, "--from +10s --to +20s",
	 "times are not given by perf's clock", .scope = READING},
	{"-C --cpu --socket-filter --show-cpu-utilization", NULL, REFUSED, "--threads", NO_CPUS,
	 .beats_ours = always, .scope = READING},
	{"-t -F --field-separator --fields --pretty --percentage --percent-type", NULL, REFUSED,
	 "-o collapsed", "the columns of the report are fixed", .beats_ours = always},
	{"-k --vmlinux --kallsyms --symfs --max-stack --ignore-vmlinux --no-demangle --stitch-lbr "
	 "--itrace", NULL, REFUSED, "perf script OPTIONS | smolder convert -",
	 "perf itself names the frames", .scope = READING},
	{"-I", NULL, REFUSED, "perf report -I", "only the samples of the file are read",
	 .applies = is_no_value, .scope = READING},
	{"-D --dump-raw-trace --show-info --header-only --stats --tasks --mmaps -b --branch-stack "
	 "--branch-history --mem-mode --total-cycles --samples --source --asm-raw -M "
	 "--disassembler-style --objdump --prefix --prefix-strip --raw-trace --group-sort-idx "
	 "--disable-order --show-on-off-events --show-ref-call-graph", NULL, REFUSED, "perf report",
	 "only the stacks of the file are read", .scope = READING})};

const struct foreign_section perf_script_options = {
	"perf script", SCOPE_SCRIPT, ROWS(
	{"-F --fields", "FIELDS", NEEDLESS, NULL,
	 "each sample has comm, pid, tid, time, period, event, ip, sym and dso",
	 .applies = names_usual_fields},
	{"-F --fields", "OTHERS", REFUSED, "perf script -F OTHERS",
	 "a profile holds only comm, pid, tid, time, period, event, ip, sym and dso"},
	{"-a --all-cpus --show-kernel-path", NULL, NEEDLESS},
	{"-s -g -l --script --gen-script --list --dlfilter --dlarg --list-dlfilters", NULL, REFUSED,
	 "smolder convert perf.data -o collapsed", "Smolder runs no scripts", .beats_ours = always},
	{"-G -L --hide-call-graph --Latency --deltatime --reltime --per-event-dump --show-*-events "
	 "--call-trace --call-ret-trace --insn-trace --xed --graph-function --stop-bt --addr-range "
	 "--max-blocks --guest* --debug-mode --dump-unsorted-raw-trace", NULL, REFUSED, "perf script",
	 "a profile holds only samples with their stacks"})};

const struct foreign_section perf_stat_options = {
	"perf stat", SCOPE_STAT, ROWS(
	{"-a -p -t -e -r -I -x -i --append --detailed", NULL, SAME},
	{"-d", "d|dd", MEANS, "--detailed", "`-dd` and `-ddd` add no more than `-d` does",
	 .if_value = "d dd"},
	{"-d", NULL, MEANS, "--detailed",
	 "followed by a number, it is Smolder's option for the duration",
	 .applies = is_no_number},
	{"-o --output", "FILE", MEANS, "-f FILE"},
	{"-D", "MS", MEANS, "--delay MSms"},
	{"--all-cpus", NULL, MEANS, "-a"},
	{"-G", "NAME", MEANS, "--cgroup NAME", "`-a` beside it is refused"},
	{"-B --big-num --no-big-num -v --verbose --scale --no-merge", NULL, NEEDLESS},
	{"--all-user --all-kernel", NULL, REFUSED, "-e cycles:u,cycles:k", "each event names its mode"},
	{"--timeout --interval-count", NULL, REFUSED, "-d DURATION",
	 "a duration ends the counting, but not the command"},
	{"--per-thread", NULL, REFUSED, "-t TID", "only a JVM's threads are listed, and by pool"},
	{"-C --cpu -A --no-aggr --per-core --per-die --per-node --per-socket --percore-show-thread "
	 "--cputype --hybrid-merge --for-each-cgroup", NULL, REFUSED, "-a",
	 "the CPUs are always added up"},
	{"-j --json-output --log-fd --table --metric-only --summary --no-csv-summary --interval-clear "
	 "--quiet", NULL, REFUSED, "-x, -f FILE", "the totals are written as a table, or as "
	 "fields with `-x`"},
	{"--pre --post -S --sync --control", NULL, REFUSED, "-- sh -c 'COMMAND'",
	 "nothing runs between the runs"},
	{"-M --metrics --topdown --td-level -T --transaction --smi-cost --iostat -g --group -n --null "
	 "--filter --no-scale --metric-no-group --metric-no-merge", NULL, REFUSED, "-e COUNTER,COUNTER",
	 "counters are named one by one, and are always scaled"})};
// clang-format on
