// Replays tapes of the Maze example through the unwinder. To record them anew:
//   TAPES=$PWD/tests/replay/tapes make test-toolchain FILTER='replay/a_new*'
#include "base/gzip.h"
#include "base/text.h"
#include "proc/process.h"
#include "replay/tape.h"
#include "runtime/hotspot/open.h"
#include "runtime/hotspot/threads.h"
#include "runtime/hotspot/walk_config.h"
#include "support/jdk.h"
#include "unwind/host_walk.h"

#include <signal.h>

#ifdef __x86_64__

#include <sys/ptrace.h>
#include <sys/reg.h>
#include <sys/wait.h>

#define SAMPLES_PER_TAPE 8

static void expect_replay(const char *path)
{
	struct tape tape = {0};
	assert_ok(tape_load(&tape, path));
	struct walk_start start;
	int samples = 0;
	for (const char *recorded; tape_next(&tape, &start, &recorded); samples++) {
		CLEANUP(free) char *stack = NULL;
		assert_ok(tape_walk(&tape, tape_memory(&tape), start, &stack));
		cr_expect_str_eq(stack, recorded, "%s has\n%s\nbut the walk gave\n%s", path,
				 recorded, stack);
		cr_expect(text_matches(stack, "whole\ncall_stub:0 stub\nMaze.main(*"), "%s", stack);
	}
	cr_expect_eq(samples, SAMPLES_PER_TAPE);
	tape_clear(&tape);
}

Test(replay, the_tapes_of_each_jdk_give_their_stacks)
{
	const int versions[] = {8, 11, 17, 21, 25};
	for (size_t i = 0; i < ARRAY_SIZE(versions); i++)
		expect_replay(format("%s/tests/replay/tapes/x86-%d.gz", SOURCE_DIR, versions[i]));
}

// -6 is the slot of an entry frame's call wrapper, in the JVM's table of constants.
static bool read_with_wild_slot(void *context, void *to, size_t size, uint64_t address)
{
	const int32_t slot = -6, wild = 633408160;
	bool found = memory_read(context, to, size, address);
	for (void *at; found && (at = memmem(to, size, &slot, sizeof(slot)));)
		memcpy(at, &wild, sizeof(wild));
	return found;
}

Test(replay, a_frame_slot_that_would_overflow_is_refused)
{
	struct tape tape = {0};
	struct walk_start start;
	const char *recorded;
	assert_ok(tape_load(&tape, SOURCE_DIR "/tests/replay/tapes/x86-25.gz"));
	cr_assert(tape_next(&tape, &start, &recorded));
	struct memory truth = tape_memory(&tape);
	CLEANUP(free) char *stack = NULL;
	CLEANUP(error_destroy)
	struct error *err =
		tape_walk(&tape, (struct memory){read_with_wild_slot, &truth, true}, start, &stack);
	cr_assert_not_null(err);
	expect_contains(err->message, "outside any frame");
	tape_clear(&tape);
}

static pid_t main_thread_of(pid_t pid)
{
	CLEANUP(hotspot_destroy) struct hotspot *jvm = NULL;
	CLEANUP(heap_destroy) struct heap *heap = NULL;
	CLEANUP(vec_free) struct u64_vec threads = {0};
	assert_ok(jvm_open(pid, &jvm));
	assert_ok(heap_open(jvm, &heap));
	CLEANUP(java_threads_destroy) struct java_threads *list = java_threads_create(heap);
	java_threads_list(list, &threads);
	return java_thread_tid(heap, threads.items[0]);
}

static struct walk_start interrupt(pid_t tid)
{
	uint64_t saved[GS + 1];
	int status = 0;
	cr_assert_eq(ptrace(PTRACE_INTERRUPT, tid, 0, 0), 0);
	// The JVM sends signals to itself, for example to poll for safepoints.
	while (waitpid(tid, &status, __WALL) == tid && status >> 16 != PTRACE_EVENT_STOP) {
		ptrace(PTRACE_INTERRUPT, tid, 0, 0);
		ptrace(PTRACE_CONT, tid, 0, WSTOPSIG(status));
	}
	cr_assert_eq(ptrace(PTRACE_GETREGS, tid, 0, saved), 0);
	return (struct walk_start){
		.registers = {saved[RIP], saved[RSP], saved[RBP], saved[RDI], saved[RAX],
			      saved[RBX], saved[R13], saved[R15]},
		.thread_pointer = saved[FS_BASE],
		.inner_tid = tid,
	};
}

struct overlay {
	struct memory truth;
	uint64_t address, word;
};

static bool read_overlaid(void *context, void *to, size_t size, uint64_t address)
{
	const struct overlay *overlay = context;
	if (address != overlay->address)
		return memory_read(&overlay->truth, to, size, address);
	memcpy(to, &overlay->word, MIN(size, sizeof(overlay->word)));
	return true;
}

// Reads the thread as a sample would, with a stack address where a JavaThread has its anchor.
static struct hotspot_thread read_with_anchor(pid_t pid, pid_t tid)
{
	CLEANUP(hotspot_destroy) struct hotspot *jvm = NULL;
	struct code_cache cache;
	assert_ok(jvm_open(pid, &jvm));
	assert_ok(code_cache_read(jvm, &cache));
	struct process_tables tables;
	process_tables_reset(&tables, 1);
	const struct hotspot_config *config = &tables.runtime.hotspot;
	walk_config_read(&cache, &tables.runtime.hotspot);

	cr_assert_eq(ptrace(PTRACE_SEIZE, tid, 0, 0), 0);
	struct walk_start start = interrupt(tid);
	struct overlay overlay = {memory_of_process(pid), .word = start.registers.sp + 64};
	uint64_t thread = memory_word(&overlay.truth, start.thread_pointer + config->thread.slot);
	cr_assert_neq(thread, 0);
	overlay.address = thread + config->thread.anchor + config->anchor.sp;
	struct host_source source = {&tables, read_overlaid, .context = &overlay};
	CLEANUP(host_walker_destroy) struct host_walker *walker = host_walker_create(1);
	host_walker_read_thread(walker, &source, &start);
	ptrace(PTRACE_DETACH, tid, 0, 0);
	return start.runtime.hotspot;
}

Test(replay, only_a_java_thread_has_an_anchor)
{
	for (const struct jdk *jdk = jdk_all(); jdk->home; jdk++) {
		struct child jvm = jdk_start(jdk, "-Xint -Xshare:auto Stuck");
		pid_t own = atoi(
			run_ok("grep -l 'VM Thread' /proc/%d/task/*/comm | cut -d/ -f5", jvm.pid));
		struct hotspot_thread thread = read_with_anchor(jvm.pid, own);
		cr_expect(!thread.address && !thread.anchor.sp, "JDK %d", jdk->version);
		thread = read_with_anchor(jvm.pid, main_thread_of(jvm.pid));
		cr_expect(thread.address && thread.anchor.sp, "JDK %d", jdk->version);
		child_stop(&jvm, SIGKILL);
	}
}

// A quarter each of the samples end in the interpreter and in stubs, where most can go wrong.
static bool is_wanted(const char *stack, int sample)
{
	const char *const leaves[] = {"* interpreted\n", "* stub\n", "*", "*"};
	return text_matches(stack, leaves[sample % 4]) && strstr(stack, "\nMaze.main(") &&
	       text_starts_with(stack, "whole");
}

static void record_tape(pid_t pid, const char *path)
{
	struct tape tape = {0};
	uint64_t libjvm = 0;
	CLEANUP(process_maps_clear) struct process_maps maps = {0};
	assert_ok(jvm_find_library(pid, &libjvm));
	assert_ok(process_read_maps(pid, &maps));
	tape_begin(&tape, memory_of_process(pid), libjvm);
	VEC_FOREACH(mapping, &maps.mappings)
		if (mapping->executable && mapping->inode)
			tape_add_mapping(&tape,
					 (struct address_range){mapping->start,
								mapping->end - mapping->start});
	pid_t tid = main_thread_of(pid);
	cr_assert_eq(ptrace(PTRACE_SEIZE, tid, 0, 0), 0);
	for (int samples = 0, tries = 0; samples < SAMPLES_PER_TAPE; tries++) {
		cr_assert_lt(tries, 20000);
		struct walk_start start = interrupt(tid);
		CLEANUP(free) char *trial = NULL, *stack = NULL;
		CLEANUP(memory_cache_clear) struct memory_cache cache = {tape.source};
		assert_ok(tape_walk(&tape, memory_cached(&cache), start, &trial));
		if (is_wanted(trial, samples)) {
			assert_ok(tape_walk(&tape, tape_memory(&tape), start, &stack));
			tape_add_sample(&tape, &start, stack);
			samples++;
		}
		ptrace(PTRACE_CONT, tid, 0, 0);
		sleep_ms(3);
	}
	interrupt(tid);
	ptrace(PTRACE_DETACH, tid, 0, 0);

	CLEANUP(vec_free) struct byte_vec packed = {0};
	gzip_compress(tape.records.items, tape.records.count, &packed);
	CLEANUP(fclose) FILE *file = fopen(path, "we");
	cr_assert(file && fwrite(packed.items, packed.count, 1, file) == 1);
	tape_clear(&tape);
}

static void check_new_tape(const struct jdk *jdk)
{
	struct child maze = jdk_start(
		jdk, "-Xbatch -XX:CompileCommand=quiet '-XX:CompileCommand=exclude,Maze::*slow' "
		     "-cp $EXAMPLES/maze Maze 170 $EXAMPLES/maze/libmaze.so");
	sleep_ms(getenv("TAPES") ? 5000 : 0);
	const char *path = format("%s/x86-%d.gz", getenv("TAPES") ?: temp_dir(), jdk->version);
	record_tape(maze.pid, path);
	child_stop(&maze, SIGKILL);
	expect_replay(path);
}

Test(replay, a_new_tape_replays)
{
	if (!getenv("TAPES"))
		check_new_tape(jdk_default());
	for (const struct jdk *jdk = jdk_all(); getenv("TAPES") && jdk->home; jdk++)
		check_new_tape(jdk);
}

#endif
