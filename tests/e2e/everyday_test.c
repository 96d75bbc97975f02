// Tests the command lines of async-profiler's manual, of perf's manual and tips, and of perf's
// usual recipes, with shorter durations. Each line must do its job, or say what to type instead.
// They run in a pid namespace that holds one JVM, so `jps` and -a see nothing else.
#include "base/text.h"
#include "support/agent.h"
#include "support/jdk.h"

// $p is the JVM, and $t its thread "browse". `finish` ends a recording in the background.
#define PRELUDE \
	"asprof() { smolder \"$@\"; }; perf() { smolder \"$@\"; }\n" \
	"jfrconv() { smolder convert \"$@\"; }\n" \
	"finish() { sleep 0.3; smolder stop --forget \"$@\" $p; }\n" \
	"stacks() { smolder convert -o collapsed \"$@\"; }\n" \
	"p=$(<pid); t=$(grep -lx browse /proc/$p/task/*/comm | cut -d/ -f5)\n" \
	"rm -rf out; mkdir out; cd out; cp ../*.jfr ../*.data . 2>/dev/null || :; set +e\n"
#define WORKS "*\nstatus 0\n"
#define REFUSED(remedy) "error: *\n hint: *" remedy "*\nstatus 2\n"
// A short recording on a busy machine may lack the sample that is looked for.
#define TRIES 30

struct habit {
	const char *line;
	const char *pattern; // for all that it prints, and its status
};

static void start_shop(void)
{
	require_root();
	struct child shop = sandbox_start(
		"sh -c 'echo $$ >pid; exec %s/bin/java -Xmx256m -cp $EXAMPLES/java Shop 900'",
		jdk_default()->home);
	child_await(&shop, "ready");
}

static void expect_habit(struct habit habit, int tries)
{
	const char *out;
	do
		out = sandbox_run(PRELUDE "{ %s; } 2>&1; echo status $?", habit.line);
	while (!text_matches(out, habit.pattern) && --tries);
	cr_expect(tries, "`%s` gave no '%s':\n%.1500s", habit.line, habit.pattern, out);
}

#define EXPECT_ALL(habits) \
	for (size_t i = 0; i < ARRAY_SIZE(habits); i++) \
	expect_habit((habits)[i], 1)
// Recordings take a while, so only `make accept` runs them all.
#define EXPECT_RECORDINGS(habits) \
	for (size_t i = 0; i < ARRAY_SIZE(habits); i += accepting() ? 1 : 7) \
	expect_habit((habits)[i], TRIES)

// clang-format off
static const struct habit asprof_recordings[] = {
	{"asprof -e cpu --alloc 2m --lock 10ms -d 0.5 -f profile.jfr Shop; jfrconv profile.jfr",
	 "Recording cpu,alloc@2m,lock@10ms of Shop*\ncpu: *\nalloc: *" WORKS},
	{"asprof -d 0.3 $p", "*Hottest methods" WORKS},
	{"asprof -d 0.3 -f flamegraph.html $p; grep -c '<html' flamegraph.html", "*\n1\nstatus 0\n"},
	{"asprof -d 0.3 -o collapsed -f traces-%t.txt $p; cat traces-2*-*.txt", "*;Shop.*" WORKS},
	{"asprof -d 0.3 -e cpu -i 5ms -o traces=1 $p", "*\n--- *000000 ns (*\n  [ 0] *" WORKS},
	{"asprof -d 0.3 -e ctimer -o flat=1 jps", "*percent  samples  top\n*" WORKS},
	{"asprof -d 0.3 -e cpu --wall 100ms -f combined.jfr $p; jfrconv combined.jfr", "*\ncpu: *\nwall: *" WORKS},
	{"asprof start -i 1ms jps; sleep 0.3; asprof status jps; asprof stop -o flat jps",
	 "Profiling started*Profiling is running for *samples  top\n*" WORKS},
	{"asprof -d 0.3 -j 3 -o collapsed $p", "*[truncated];*" WORKS},
	{"asprof -d 0.3 -f p.html --title 'Sample CPU profile' --minwidth 0.5 --reverse $p; cat p.html",
	 "*data-view=\"reversed\"*<title>Sample CPU profile*" WORKS},
	{"asprof -d 0.3 -f p.html --inverted $p; head -2 p.html", "*data-view=\"icicle\"*" WORKS},
	{"asprof -d 0.3 -t -o collapsed $p", "*[browse tid=*[checkout-*" WORKS},
	{"asprof -d 0.3 -I 'Shop.*' -I 'java/*' -X '*Unsafe.park*' -s -n -o collapsed $p", "*;Thread.run;*" WORKS},
	{"asprof -d 0.3 -e alloc Shop", "*\nalloc: *" WORKS},
	{"asprof -e wall -d 0.3 --filter $t-$t,1 -t -o collapsed Shop | cut -d' ' -f1 | uniq",
	 "*)\n[browse\nstatus 0\n"},
	{"asprof -d 0.3 --alloc 500k $p", "Recording alloc@500k of*" WORKS},
	{"asprof -d 0.3 -e wall -t -i 50ms -f result.html $p; ls", "*result.html" WORKS},
	{"asprof -d 0.3 -e lock -t -i 5ms -o collapsed $p", "*Shop.placeOrder;Shop *" WORKS},
	{"asprof -d 0.3 -e cpu,alloc,lock -f profile.jfr $p; jfrconv --alloc profile.jfr", "*\nalloc: *" WORKS},
	{"asprof -d 0.3 -l --cstack dwarf -o collapsed $p", "*libjvm.so`JavaThread::*" WORKS},
	{"asprof -d 0.3 --cstack no -o collapsed $p | grep -c start_thread", "*)\n0\nstatus 1\n"},
	{"asprof --loop 1s -f profile-%t.jfr $p; until [ -e profile-2*.jfr ]; do sleep 0.1; done; finish",
	 "Profiling started*Wrote profile-2*.jfr" WORKS},
	{"asprof -d 0.3 --all-user -o collapsed $p | grep -cF '_[k]'", "*)\n0\nstatus 1\n"},
	{"asprof -d 0.3 --sched -o collapsed $p", "*\nSCHED_OTHER;*" WORKS},
	{"asprof -d 0.3 -g $p", "warning: -g *`--sig`*" WORKS},
	{"asprof -e cpu start $p; finish -g -a -o collapsed", "*Thread.run()V_[*" WORKS},
	{"asprof start --nativemem 1k --nofree -f app.jfr Shop; finish; jfrconv --total --nativemem app.jfr",
	 "*Wrote app.jfr*nativemem: *" WORKS},
	{"asprof start -e cpu --memlimit 128m $p; asprof stop $p; asprof resume $p; finish",
	 "*Profiling resumed*\ncpu: *" WORKS},
	{"asprof --timeout 0.3 -f t.html $p; until [ -e t.html ]; do sleep 0.1; done; finish", "*Wrote t.html" WORKS},
	{"asprof -d 0.3 -f p.jfr --chunksize 100m --chunktime 1h --fdtransfer -L debug $p; jfrconv p.jfr", "*\ncpu: *" WORKS},
	{"asprof -d 0.3 -e malloc -o collapsed $p", "*;malloc *" WORKS},
	{"asprof -d 0.3 -e syscalls:sys_enter_write $p", "*\nsyscalls:sys_enter_write: *" WORKS},
	{"asprof -d 1 --ttsp -e wall $p", "Recording wall of*" WORKS},
	{"asprof collect -d 0.3 -o summary $p", "*Total samples*" WORKS},
	{"asprof threaddump Shop", "*\"browse\" tid=*" WORKS},
	{"asprof inspectheap $p", "*heap: *byte[]*" WORKS},
	{"asprof list Shop", "Events for -e:*alloc*" WORKS},
};

static const struct habit asprof_refusals[] = {
	{"asprof -v", "smolder *" WORKS},
	{"asprof --all -f profile.jfr Shop", REFUSED("-e cpu,wall,lock,alloc")},
	{"asprof --all --alloc 2m --lock 10ms -e cycles -f profile.jfr $p", REFUSED("-e cpu,wall,lock,alloc")},
	{"asprof start --all $p", REFUSED("-e cpu,wall,lock,alloc")},
	{"asprof -a -d 1 $p", REFUSED("--ann")},
	{"asprof -e cpu --memlimit 128m $p", REFUSED("smolder start --memlimit 128m")},
	{"asprof --nativelock 5ms -t -f result.html $p", REFUSED("-e offcpu@5ms -I")},
	{"asprof --trace my.pkg.Class.Method:50ms $p", REFUSED("-e wall -I")},
	{"asprof -e java.util.Properties.getProperty $p", REFUSED("Java method*smolder list")},
	{"asprof -j 200/40 $p", REFUSED("-j N")},
	{"asprof -F vtable,comptask $p", REFUSED("--classify")},
	{"asprof --target-cpu 3 $p", REFUSED("-t")},
	{"asprof --begin A::b --end C::d $p", REFUSED("--ttsp")},
	{"asprof -e cpu --jfrsync profile -f combined.jfr $p", REFUSED("JFR.start settings=profile")},
	{"asprof -e mem:0x1000:w $p", REFUSED("-e FUNCTION")},
	{"asprof -e kretprobe:do_sys_open $p", REFUSED("kprobe:FUNCTION")},
	{"asprof -e uprobe:/usr/lib64/libc-2.17.so+0x114790 $p", REFUSED("uprobe:LIBRARY:FUNCTION")},
	{"asprof -e cpu/event=0xd2,umask=4/ $p", REFUSED("-e rNNN")},
	{"asprof metrics $p", REFUSED("smolder status")},
	{"asprof $p jcmd VM.flags", REFUSED("jcmd PID COMMAND")},
	{"asprof start Absent", REFUSED("smolder ps")},
};

static const struct habit jfrconv_habits[] = {
	{"jfrconv foo.jfr", "*Hottest methods" WORKS},
	{"jfrconv --cpu -o html foo.jfr foo.html; head -1 foo.html", "<!DOCTYPE html>" WORKS},
	{"jfrconv --cpu foo.jfr foo.html -r --title 'Custom Title'; cat foo.html",
	 "*data-view=\"reversed\"*<title>Custom Title*" WORKS},
	{"jfrconv --cpu -o heatmap foo.jfr heatmap-cpu.html; head -2 heatmap-cpu.html", "*data-heat=*" WORKS},
	{"jfrconv --cpu --diff foo.jfr foo.jfr diff.html; ls", "*diff.html*" WORKS},
	{"jfrconv --diff foo.jfr foo.jfr; ls", "*foo.diff.html*" WORKS},
	{"jfrconv --cpu -o pb.gz foo.jfr foo.pb.gz; stacks foo.pb.gz", "*Shop.*" WORKS},
	{"jfrconv --wall -t -s r foo.jfr r.collapsed; stacks --wall -t --state running,runnable,throttled foo.jfr | cmp - r.collapsed && cat r.collapsed",
	 "[*" WORKS},
	{"stacks --wall -s sleeping foo.jfr", "*Object.wait*" WORKS},
	{"stacks --wall -I 'Shop\\.main' -I 'VMThread.*' foo.jfr", "*;Shop.main;*hint: write `-I 'VMThread*'`" WORKS},
	{"stacks --wall -X '.*pthread_cond_(wait|timedwait).*' foo.jfr | grep -c 'pthread_cond_[a-z]*wait'",
	 "0\nstatus 1\n"},
	{"stacks --wall --from 100 --to -100 --norm --skip 1 foo.jfr | cmp - <(stacks --wall --from +0.1s --to -0.1s --skip 1 foo.jfr) && echo same",
	 "same" WORKS},
	{"touch o.collapsed; jfrconv -o collapsed foo.jfr o.collapsed", "warning: *`-f o.collapsed`*"},
	{"jfrconv --nativemem --leak foo.jfr", "*last tenth*no calls of malloc and free*status 1\n"},
	{"jfrconv --nativemem --tail 20% foo.jfr app-leak.html", REFUSED("--to")},
	{"jfrconv --bci foo.jfr", REFUSED("--lines")},
	{"jfrconv --highlight 'Shop.*' foo.jfr foo.html", REFUSED("#search=Shop.*&regex=1")},
	{"jfrconv -I 'pool-[0-9]+\\.run' foo.jfr", REFUSED("write * for any text")},
	{"jfrconv --latency 50 foo.jfr", REFUSED("--slower-than")},
};

static const struct habit perf_recordings[] = {
	{"perf record -g -t $t -o t.pb.gz sleep 0.3; stacks t.pb.gz | cut -d' ' -f1 | uniq",
	 "*)\n[browse\nstatus 0\n"},
	{"perf record -F 99 $EXAMPLES/burn 0.3", "*spin*" WORKS},
	{"perf record -F 99 -p $p sleep 0.3", "*Shop*Hottest methods" WORKS},
	{"perf record -F 99 -p $p -g -- sleep 0.3", "Recording cpu of Shop*" WORKS},
	{"perf record -F 99 -p $p --call-graph dwarf sleep 0.3", "*no broken stacks*" WORKS},
	{"perf record -F 99 -ag -- sleep 0.3", "Recording cpu of all processes*" WORKS},
	{"perf record -F 99 -e cpu-clock -ag -- sleep 0.3", "*\ncpu: *" WORKS},
	{"perf record -e context-switches -c 1 -ag -- sleep 0.3", "*\ncontext-switches: *" WORKS},
	{"perf record -e sched:sched_process_exec -a -- sh -c '/bin/true; sleep 0.1'", "*\nsched:sched_process_exec: *" WORKS},
	{"perf record -e page-faults -e minor-faults -ag $EXAMPLES/burn 0.1", "*\npage-faults: *\nminor-faults: *" WORKS},
	{"perf record -B -N -q -z -m 512 -k mono -D 100 -p $p sleep 1", "*\ncpu: *" WORKS},
	{"perf record --off-cpu -p $p sleep 0.3", "*\ncpu: *\noffcpu: *" WORKS},
	{AS_NOBODY " sh -c 'echo >&2; exec sleep 9' 2>up & until [ -s up ]; do sleep 0.05; done; "
	 "perf record -u nobody -e wall -d 0.1; kill $!", "Recording wall of s*" WORKS},
	{"perf record -g -t $p -e wall -d 0.1", "warning: -t *`--tid *" WORKS},
	{"perf stat -d $EXAMPLES/burn 0.1", "*task-clock*seconds user*" WORKS},
	{"perf stat -p $p sleep 0.2", "*context-switches*In the JVM*" WORKS},
	{"perf stat -a sleep 0.1", "*cpu-clock*CPUs utilized*" WORKS},
	{"perf stat -e cycles,instructions,cache-misses -o s.txt true; cat s.txt", "*cycles*instructions*" WORKS},
	{"perf stat -I 50 -x, -e cs sleep 0.2", "*0.*,,cs,*" WORKS},
	{"perf stat -r 3 true", "*mean of 3 runs*( +- *" WORKS},
	{"perf top -p $p -F 99 -d 1.5", "*Methods by self*" WORKS},
};

static const struct habit perf_reports[] = {
	{"perf report", "*Hottest methods*" WORKS},
	{"perf report --stdio --no-children -g none --percent-limit 5", "*Hottest methods*" WORKS},
	{"perf report -n --stdio", "*percent  samples  top\n*" WORKS},
	{"perf report --stdio -n -g folded,0,caller,count -s comm", "burn;*spin *" WORKS},
	{"mv perf.data x.data; perf report -i x.data --sort dso,sym -f", "*burn`spin*" WORKS},
	{"perf report --comms burn,other", "*spin*" WORKS},
	{"perf report --sort time,overhead,sym", "*time*" WORKS},
	{"perf script --header -F comm,pid,tid,time,event,ip,sym,dso | stacks - | cmp - <(stacks perf.data) && echo same",
	 "same" WORKS},
	{"perf diff perf.data perf.data", "*" WORKS},
	{"rm perf.data; perf report", "error: there is no perf.data*-f FILE.pb.gz*status 1\n"},
	{"perf report --sort comm,dso", REFUSED("--sort comm,dso,sym")},
	{"perf report -s trace_fields", REFUSED("--by LABEL")},
	{"perf report -p main", REFUSED("-I ")},
	{"perf report --hierarchy", REFUSED("-o tree")},
	{"perf report --branch-history", REFUSED("perf report")},
	{"perf report --symfs /", REFUSED("| smolder convert -")},
	{"perf script -F +brstackinsn --xed", REFUSED("perf script -F +brstackinsn")},
	{"perf script -g python", REFUSED("-o collapsed")},
	{"perf script report flamegraph", REFUSED("out.html")},
	{"perf script -D", REFUSED("perf report")},
	{"perf record -o perf.data -p $p", REFUSED("-f FILE.pb.gz")},
	{"perf record ls -l", REFUSED("`-- ls`")},
	{"perf record -e '{cycles,instructions}:S' -p $p", REFUSED("-e A,B")},
	{"perf record -e cycles:pp -p $p", REFUSED("-e cycles")},
	{"perf record -b -p $p", REFUSED("-e branch-misses")},
	{"perf record -j any -p $p", REFUSED("-e branch-misses")},
	{"perf record -d -p $p", REFUSED("-e cache-misses")},
	{"perf record -i -p $p", REFUSED("--where pid=")},
	{"perf record -I -p $p", REFUSED("--lines")},
	{"perf record -C 0 sleep 1", REFUSED("-a")},
	{"perf record -a -G docker sleep 1", REFUSED("leave out -a")},
	{"perf record --switch-events -p $p", REFUSED("-e wall")},
	{"perf record -e block:block_rq_complete --filter 'nr_sector > 200' -a", REFUSED("--where")},
	{"perf stat record true", REFUSED("smolder stat -x,")},
	{"perf stat -e 'sched:*' -p $p", REFUSED("whole names")},
	{"perf stat --per-core -a sleep 1", REFUSED("-a")},
	{"perf list cache", REFUSED("smolder list | grep cache")},
	{"perf annotate main", REFUSED("--lines")},
	{"perf sched record", REFUSED("-e wall")},
	{"perf probe --add tcp_sendmsg", REFUSED("kprobe:")},
	{"perf mem record", REFUSED("cache-misses")},
	{"perf archive", REFUSED("-f FILE.pb.gz")},
};
// clang-format on

Test(everyday, async_profiler)
{
	start_shop();
	EXPECT_RECORDINGS(asprof_recordings);
	EXPECT_ALL(asprof_refusals);
	expect_habit((struct habit){"smolder -e cpu,wall -d 0.5 -f ../foo.jfr $p && "
				    "stacks --cpu ../foo.jfr",
				    "*Shop.*" WORKS},
		     TRIES);
	EXPECT_ALL(jfrconv_habits);
}

Test(everyday, perf)
{
	start_shop();
	EXPECT_RECORDINGS(perf_recordings);
	// Only `make accept` installs perf. Smolder recognises a format by its content.
	expect_habit((struct habit){accepting()
					    ? "command perf record -g -e cpu-clock -o ../perf.data "
					      "$EXAMPLES/burn 0.3 && stacks ../perf.data"
					    : "smolder -i 1ms -o script -f ../perf.data -- "
					      "$EXAMPLES/burn 0.3 && stacks ../perf.data",
				    "*spin *" WORKS},
		     TRIES);
	EXPECT_ALL(perf_reports);
}

Test(everyday, the_page_has_the_tables_of_the_program)
{
	const char *page = SOURCE_DIR "/docs/coming-from.md";
	struct outcome outcome =
		run(BUILD_DIR "/write-manual coming-from.md <%s | diff - %s", page, page);
	cr_expect_eq(outcome.status, 0, "run `make docs`:\n%s", outcome.out);
}

// No option that perf itself lists may be unknown. Smolder has some of them too, and then prints
// its own help.
ACCEPT_TEST(everyday, every_option_of_perf_has_an_answer)
{
	cr_expect_str_empty(
		sandbox_run("for verb in record report script stat; do\n"
			    "for option in $(perf $verb -h 2>&1 | grep -oP '^ {4}\\K-\\w(?=,| )|^ "
			    "{4}(-\\w, | {4})\\K--[\\w-]+'); do\n"
			    "smolder $verb $option 1 1 --help 2>&1 | grep 'unknown option' || :\n"
			    "done; done"));
}
