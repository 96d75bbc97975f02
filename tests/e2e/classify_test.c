#include "support/folded.h"
#include "support/recorder.h"
#include "support/stepped.h"

// A thread's samples must all have this category.
static void expect_category(const char *folded, const char *thread, const char *category)
{
	cr_expect_eq(folded_sum(folded, format("%s;*[%s tid=*", category, thread)),
		     folded_sum(folded, format("*;[%s tid=*", thread)), "%s is not only %s", thread,
		     category);
}

static void check_categories(const struct jdk *jdk, const char *flags)
{
	require_root();
	char *folded =
		run_ok("echo | smolder -i 200us --classify -t -f out.folded -- %s/bin/java "
		       "-cp $EXAMPLES/java -Xshare:auto -Xmx64m %s Allocate 256 >/dev/null && "
		       "cat out.folded",
		       jdk->home, flags);
	expect_category(folded, "C1 CompilerThread*", "[jit]");
	expect_category(folded, "C2 CompilerThread*", "[jit]");
	expect_category(folded, "G1 *", "[gc]");
	expect_category(folded, "GC *", "[gc]");
	expect_category(folded, "Z*", "[gc]");
	expect_category(folded, "VM Periodic*", "[vm]");
	cr_expect_gt(folded_sum(folded, "[jit];*[C1 Compiler*"), 0);
	cr_expect_gt(folded_sum(folded, "[jit];*[C2 Compiler*"), 0);
	cr_expect_gt(folded_sum(folded, "[gc];*"), folded_sum(folded, "[gc];*[VM Thread*"),
		     "no collector's threads");
	cr_expect_gt(folded_sum(folded, "[vm];*[VM Thread*"), 0);
	cr_expect_eq(folded_sum(folded, "[jit];*Allocate.main*") +
			     folded_sum(folded, "[gc];*Allocate.main*"),
		     0);
}

JDK_TEST(classify, tells_gc_jit_and_vm_threads_apart)
{
	check_categories(jdk, "-XX:+UseG1GC");
}

JDK_TEST(classify, needs_no_symbols)
{
	const struct jdk *stripped = jdk_stripped(jdk);
	check_categories(stripped, "-XX:+UseG1GC");
	if (!accepting())
		return;
	check_categories(stripped, "-XX:+UseParallelGC");
	if (jdk->version > 8)
		check_categories(stripped, "-XX:+UnlockExperimentalVMOptions -XX:+UseZGC");
}
