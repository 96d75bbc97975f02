// Tests that BPF and user space read Java objects correctly after each collector has moved them.
#include "support/collectors.h"
#include "support/folded.h"
#include "support/recorder.h"
#include "support/stepped.h"

#include <signal.h>

static void expect_both_classes(const char *folded, const char *arguments)
{
	uint64_t monitor =
		folded_sum(folded, "[payer whose name the kernel cuts *;Moved.pay;Moved$Till");
	uint64_t lock = folded_sum(
		folded,
		"[visitor whose name the kernel cuts *;Moved.enter;*.ReentrantLock$NonfairSync");
	cr_expect(monitor && monitor == folded_sum(folded, "*;Moved.pay*") && lock &&
			  lock == folded_sum(folded, "*;Moved.enter*"),
		  "with %s:\n%s", arguments, folded);
}

static void check_moved(const struct jdk *jdk, const char *flags, const char *mode)
{
	// The garbage must start a young collection in the mode "young", and no collection in the
	// other mode.
	const char *heap = strcmp(mode, "young") ? "-Xmx1g" : "-Xmx64m";
	const char *arguments = format(COLLECTOR_OPTIONS " %s %s Moved %s", heap, flags, mode);
	struct child jvm = stepped_start(jdk, arguments);
	const char *dump = run_ok(
		"smolder threads %d | grep -A1 'whose name' | sed 's/@[0-9a-fx]*//'", jvm.pid);
	static const char *const parts[] = {
		"\"payer whose name the kernel cuts\"",
		"\"visitor whose name the kernel cuts\"",
		"the monitor of Moved$Till, held by \"main\"",
		"ReentrantLock$NonfairSync, held by \"main\"",
	};
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		cr_expect(strstr(dump, parts[i]), "no '%s' with %s:\n%s", parts[i], arguments,
			  dump);

	// User space reads the waits that are open at the end, and BPF those that end.
	expect_both_classes(run_ok("smolder -e lock -t -d 50ms -o collapsed %d", jvm.pid),
			    arguments);
	expect_both_classes(stepped_record(&jvm, "-e lock -t", "done"), arguments);
	child_stop(&jvm, SIGKILL);
}

// A collector that stops all threads has updated every reference when it is done, so one JDK is
// enough to test such a collector.
JDK_TEST(collectors, names_locks_and_owners_are_read_after_a_move)
{
	for (const struct collector *gc = NULL; (gc = collector_next(jdk, gc));) {
		if (!(gc->is_concurrent || jdk->version == 25 || accepting()))
			continue;
		check_moved(jdk, gc->flags, "full");
		if (gc->is_concurrent || accepting())
			check_moved(jdk, gc->flags, "young");
	}
}
