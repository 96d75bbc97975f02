// A target can write anything into an interpreter's memory. This starts Debian's Python and each
// Python that scripts/install-pythons.sh has fetched. An input names one of them, and then says
// which reads return which bytes.
#include "base/alloc.h"
#include "fuzz/liar.h"
#include "runtime/python/frames.h"
#include "runtime/python/interpreter.h"
#include "symbolizer/python/lines.h"
#include "unwind/host_side_stack.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>

#define MAX_TARGETS 8
#define DEPTH 64

static struct target {
	struct memory_cache cache;
	struct python_exports exports;
	struct walk_start start;
} targets[MAX_TARGETS];
static size_t target_count;
static struct host_walker *walker;

// The interpreter ends with the fuzzer, and sleeps a few calls deep.
static pid_t start_python(const char *program)
{
	int ends[2];
	pid_t pid = pipe(ends) ? -1 : fork();
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(ends[1], STDOUT_FILENO);
		execl(program, program, "-Sc",
		      "import os, signal\n"
		      "def größe(_): os.write(1, b'.'); signal.pause()\n"
		      "def outer(): sorted([1], key=größe)\n"
		      "outer()",
		      NULL);
		_exit(1);
	}
	if (pid < 0 || close(ends[1]) || read(ends[0], &(char){0}, 1) != 1)
		abort();
	return pid;
}

// All of the code has frame pointers only, and they lead wherever the stack's bytes say.
static void fill_tables(struct process_tables *tables, const struct python_layout *layout)
{
	process_tables_reset(tables, 1);
	tables->runtime.python = layout->walk;
	tables->mappings[0] = (struct mapping_entry){0, UINT32_MAX, .table = TABLE_MISSING};
}

// Returns how many functions it has named.
static size_t read_stack(const struct target *target, struct memory memory)
{
	struct python_layout layout;
	if (error_discard(python_layout_read(&memory, &target->exports, &layout)) ||
	    python_find_key(&memory, &layout) != PYTHON_KEY_FOUND)
		return 0;
	layout.walk.reads_positions = true;
	struct process_tables tables;
	fill_tables(&tables, &layout);
	struct host_source source = {&tables, memory.read, .context = memory.context};
	const struct raw_stack *stack = host_walker_walk(walker, &source, &target->start);

	struct python_frames known = {&layout, memory};
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	CLEANUP(vec_free) struct u32_vec frames = {0};
	size_t named = 0;
	for (size_t i = 0; i < stack->depth; i++)
		if (RAW_KIND(stack->frames[i].tag) != RAW_NATIVE)
			named += python_frames_add(&known, &stack->frames[i], profile, &frames);
	python_frames_clear(&known);
	return named;
}

// The thread pointer is the pthread on x86-64, and a little above it on arm64.
static void find_start(struct target *target, struct memory memory)
{
	struct python_layout layout;
	if (python_layout_read(&memory, &target->exports, &layout) ||
	    python_find_key(&memory, &layout) != PYTHON_KEY_FOUND)
		abort();
	uint64_t interpreter = memory_word(&memory, layout.exports.runtime + layout.interpreters);
	uint64_t thread = memory_word(&memory, interpreter + layout.interpreter.threads);
	struct process_tables tables;
	fill_tables(&tables, &layout);
	struct host_source source = {&tables, memory.read, .context = memory.context};
	static struct side_stack side;
	struct walk_start *start = &target->start;
	start->thread_pointer = memory_word(&memory, thread + layout.thread.pthread) - 16;
	side.count = 0;
	for (int left = 512; left && side.count < 3; left--) {
		start->thread_pointer += 16;
		host_side_stack_read(&source, start, &side);
	}
	uint64_t sp = side.entries[0].address - 64;
	start->registers = (struct walk_registers){.pc = 4096, .sp = sp, .fp = sp + 64};
}

static void add_target(const char *program)
{
	struct target *target = &targets[target_count++];
	pid_t pid = start_python(program);
	target->cache.source = memory_of_process(pid);
	if (python_find_exports(pid, &target->exports))
		abort();
	find_start(target, memory_cached(&target->cache));
	if (read_stack(target, memory_cached(&target->cache)) < 3) {
		fprintf(stderr, "the stack of %s cannot be read even without lies\n", program);
		abort();
	}
}

int LLVMFuzzerInitialize(UNUSED int *argc, UNUSED char ***argv)
{
	walker = host_walker_create(DEPTH);
	add_target("/usr/bin/python3");
	const char *cache = getenv("XDG_CACHE_HOME") ?: "~/.cache";
	CLEANUP(free) char *pattern = xasprintf("%s/smolder/pythons/*/bin/python3", cache);
	glob_t fetched = {0};
	glob(pattern, GLOB_TILDE, NULL, &fetched);
	for (size_t i = 0; i < fetched.gl_pathc && target_count < MAX_TARGETS; i++)
		add_target(fetched.gl_pathv[i]);
	globfree(&fetched);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct liar liar = {.script = reader_over(data, size)};
	struct target *target = &targets[reader_u8(&liar.script) % target_count];
	liar.truth = memory_cached(&target->cache);
	liar.honest_reads = next_honest_reads(&liar.script);
	read_stack(target, (struct memory){read_with_lies, &liar, true});
	// The same bytes as a line table of each format.
	python_line_at(reader_over(data, size), 10, 1, size);
	python_line_at(reader_over(data, size), 11, 1, 4 * size);
	return 0;
}
