#include "support/folded.h"
#include "support/recorder.h"
#include "support/stepped.h"

#include <signal.h>

#define BLOCKS "$EXAMPLES/blocks"
#define LEAK_BYTES (4 << 20)

static const char *const leaks[] = {
	"malloc",  "small", "large",  "calloc", "realloc", "despite_failed_realloc",
	"aligned", "mmap",  "mremap",
};
static const size_t all_leaks = ARRAY_SIZE(leaks) * LEAK_BYTES;

static struct child start_blocks(const char *program)
{
	require_root();
	run_ok("rm -f steps && mkfifo steps");
	struct child blocks = child_start("%s <>steps", program);
	child_await(&blocks, "ready");
	return blocks;
}

static void expect_every_leak_exactly(const char *program)
{
	struct child blocks = start_blocks(program);
	char *folded = stepped_record(&blocks, "--nativemem --leak -i 1", "done");
	for (size_t i = 0; i < ARRAY_SIZE(leaks); i++)
		cr_expect_eq(folded_sum(folded, format("*leak_%s;*", leaks[i])), LEAK_BYTES,
			     "leak_%s in:\n%s", leaks[i], folded);
	// The C library keeps a few bytes for the next thread.
	expect_near(folded_sum(folded, "*"), all_leaks, 1 << 20);
	cr_expect_eq(folded_sum(folded, "*free_at_once*") + folded_sum(folded, "*free_mapping*"),
		     0);
}

Test(nativemem, leak_keeps_exactly_what_was_not_freed)
{
	expect_every_leak_exactly(BLOCKS);
}

// Blocks of 512 bytes get 1,024 samples, so 15% is five standard errors.
Test(nativemem, counts_what_is_freed_too_and_weighs_small_blocks)
{
	struct child blocks = start_blocks(BLOCKS);
	char *folded = stepped_record(&blocks, "--nativemem 4k", "done");
	cr_expect_eq(folded_sum(folded, "*;free_at_once;*"), 10 * LEAK_BYTES);
	cr_expect_eq(folded_sum(folded, "*;leak_large;*"), LEAK_BYTES, "%s", folded);
	cr_expect_eq(folded_sum(folded, "*;free_mapping;*"), LEAK_BYTES, "%s", folded);
	expect_near(folded_sum(folded, "*;leak_small;*"), LEAK_BYTES, 0.15 * LEAK_BYTES);
}

Test(nativemem, a_full_ring_loses_stacks_but_invents_no_leak)
{
	struct child blocks = start_blocks(BLOCKS);
	setenv("SMOLDER_RING_SIZE", "4k", true);
	struct child recorder = recorder_start("-e nativemem@1 --leak %d", blocks.pid);
	kill(recorder.pid, SIGSTOP);
	run_ok("echo >steps");
	child_await(&blocks, "done");
	kill(recorder.pid, SIGCONT);
	char *folded = recorder_stop(&recorder);
	cr_expect_gt(folded_sum(folded, "[lost]"), LEAK_BYTES);
	// The two mappings are known only from their messages.
	expect_near(folded_sum(folded, "*"), (double)all_leaks - 2.0 * LEAK_BYTES, 1 << 20);
}

// Each line of input makes the example leak more than 9,000 blocks.
ACCEPT_TEST(nativemem, names_what_exceeds_its_limit)
{
	struct child blocks = start_blocks(BLOCKS);
	struct child recorder = recorder_start("-e nativemem@1 --leak %d", blocks.pid);
	run_ok("seq 15 >steps");
	child_await(&blocks, run_ok("seq 15 | sed s/.*/done/"));
	expect_contains(child_stop(&recorder, SIGINT).err, "only 131,072 samples");
}

// tcmalloc's functions end in jumps through the PLT to its other functions.
Test(nativemem, follows_tcmalloc)
{
	if (run("ldconfig -p | grep libtcmalloc_minimal.so.4").status)
		skip_test("no tcmalloc: install libtcmalloc-minimal4");
	expect_every_leak_exactly("env LD_PRELOAD=libtcmalloc_minimal.so.4 " BLOCKS);
}

// musl's functions have no unwind data, and its malloc only jumps to the real allocator.
Test(nativemem, follows_musl)
{
	run_ok("musl-gcc -D_GNU_SOURCE -O2 %s -o blocks", c_example("blocks"));
	struct child blocks = start_blocks("./blocks");
	char *folded = stepped_record(&blocks, "--nativemem --leak -i 1", "done");
	expect_near(folded_sum(folded, "*"), all_leaks, 1 << 20);
}

// Each of the 4,096 blocks is sampled with a chance of one in four, so 15% is five standard errors.
// The JVM collects meanwhile, which a return probe would not survive.
JDK_TEST(nativemem, finds_a_leak_in_jni_code)
{
	if (!accepting() && jdk->version != 8 && jdk->version != 25)
		return;
	struct child jvm = stepped_start(jdk, "-Xmx32m Leaks malloc 16");
	char *folded = stepped_record(&jvm, "--nativemem 16k --leak", " blocks");
	double leaked = number_after(child_stop(&jvm, SIGTERM).out, "leaked");
	double found = folded_sum(folded, "*Leaks.round;*Leaks.decode;*leak_block;malloc");
	cr_log_info("JDK %d: %.3f of the leak", jdk->version, found / leaked);
	expect_near(found / leaked, 1, 0.15);
	cr_expect_eq(folded_sum(folded, "*use_scratch*"), 0);
}

Test(nativemem, finds_direct_buffers)
{
	struct child jvm = stepped_start(jdk_default(), "-Xmx32m Leaks direct 16");
	char *folded = stepped_record(&jvm, "--nativemem --leak", " blocks");
	expect_near(folded_sum(folded, "*Leaks.keepBuffer;*allocateDirect;*"), 16 << 20, 1 << 20);
}

Test(nativemem, does_not_take_an_interval_for_a_pid)
{
	struct outcome result = run("smolder --nativemem 4096 %d", getpid());
	cr_expect_eq(result.status, 2);
	expect_contains(result.err, "-e nativemem@4096");
}
