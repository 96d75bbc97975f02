// Tests stripped Go programs, against Go's own profiler in the same run.

#include "support/folded.h"
#include "support/go.h"
#include "support/recorder.h"

#define ROUND "runtime.main;main.main;main.round;"

// Go's profiler sees neither the kernel, nor C code, nor the vDSO. It drops morestack, and keeps
// two frames that stand for no call.
static const char to_common_form[] =
	"sed -E 's/;[^;]*_\\[k\\].* / /; s/;runtime\\.(asmcgocall|asyncPreempt).* / /;"
	"s/cgocall:[0-9]+/cgocall/g;"
	"s/(;time\\.Now)[:;].* /\\1 /; s/;runtime\\.(morestack|systemstack_switch)[^;]*;/;/g'";

static void expect_as_go_sees_it(void)
{
	run_ok("smolder convert --lines -o collapsed go.pprof | %s >go.common", to_common_form);
	run_ok("%s lines.folded >ours.common", to_common_form);
	// Smolder takes twenty times as many samples, so it cannot miss a stack that Go has seen
	// four times.
	const char *counts = run_ok(
		"awk '{ count = $NF; $NF = \"\" } FNR == NR { ours[$0]; next }"
		"/^(runtime.main|main.growing)/ { go[$0] += count }"
		"END { for (stack in go) { all += go[stack]; found += go[stack] * (stack in ours);"
		"	if (go[stack] >= 4 && !(stack in ours)) print \"missing\", stack }"
		"	print \"all\", all, \"found\", found }' ours.common go.common");
	expect_lacks(counts, "missing");
	cr_expect(number_after(counts, "all") >= 50 &&
			  number_after(counts, "found") >= 0.7 * number_after(counts, "all"),
		  "%s", counts);
}

static void expect_stack(const char *folded, const char *part, const char *whole)
{
	uint64_t count = folded_sum(folded, part);
	cr_expect(count > 0 && folded_sum(folded, whole) >= 0.9 * count,
		  "'%s' is not '%s':\n%.4000s", part, whole, folded);
}

static char *record_example(const char *variables)
{
	require_root();
	go_build_example("work", variables, "-ldflags='-s -w'");
	// Until the tables are loaded, a walk has only a copy of 32 KiB, and main.hashing's frame
	// is larger than that.
	run_ok("smolder --delay 300ms -F 2000 --lines -f lines.folded -- ./work 2.3 go.pprof");
	expect_as_go_sees_it();
	char *folded = run_ok("sed -E 's/:[0-9]+([; ])/\\1/g' lines.folded");
	cr_expect_lt(folded_share(folded, "[*", "*"), 1, "%.4000s", folded);
	expect_stack(folded, "*main.mix*", ROUND "main.inlining;main.step;main.mix*");
	expect_stack(folded, "*main.generic*", ROUND "main.generic[*");
	expect_stack(folded, "*sha256*", ROUND "main.hashing;crypto/sha256.Sum256*");
	cr_expect_gt(folded_sum(folded, ROUND "main.grinder.run*"), 0);
#ifdef __x86_64__
	// These cross from the thread's own stack to the goroutine's.
	expect_stack(folded, "*;time.now*", ROUND "main.clock;time.Now;*");
	expect_stack(folded, "*runtime.copystack*", "*main.*;runtime.morestack;runtime.newstack;*");
	expect_stack(folded, "*runtime.callers.func1*",
		     ROUND "main.tracing;runtime.Callers;runtime.callers;runtime.systemstack;*");
#endif
	return folded;
}

Test(go, stacks_are_whole_and_equal_to_those_of_its_own_profiler)
{
	record_example("CGO_ENABLED=0");
}

Test(go, stacks_go_through_c_and_back)
{
	char *folded = record_example("CGO_ENABLED=1");
	expect_stack(folded, "*main.calledBack*", ROUND "*;runtime.cgocall;runtime.cgocallback;*");
#ifdef __x86_64__
	expect_stack(folded, "*runtime.asmcgocall;*[work]*",
		     ROUND
		     "main.throughC;main._Cfunc_work_in_c;runtime.cgocall;runtime.asmcgocall;*");
#endif
}
