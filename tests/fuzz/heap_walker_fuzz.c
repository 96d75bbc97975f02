// A target can write anything into a JVM's heap and classes. This starts a small JVM for each
// collector and stops it. An input names one of the JVMs, and then says which reads return which
// bytes.
#include "fuzz/importer.h"
#include "fuzz/liar.h"
#include "runtime/hotspot/objects/reader.h"
#include "runtime/hotspot/open.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define MAX_COLLECTIONS 3

static struct target {
	const char *collector;
	struct memory_cache cache;
	struct liar liar;
	struct hotspot *jvm;
	// The JVM's count of collections seems to rise after this many reads of it. With 0, it
	// never rises.
	uint64_t counter, counter_reads, reads_per_collection;
} targets[] = {
	{"-XX:+UseSerialGC"}, {"-XX:+UseParallelGC"},	{"-XX:+UseG1GC"},
	{"-XX:+UseZGC"},      {"-XX:+UseShenandoahGC"},
};

static bool read_target(void *context, void *to, size_t size, uint64_t address)
{
	struct target *target = context;
	bool found = read_with_lies(&target->liar, to, size, address);
	if (found && size && address == target->counter && target->reads_per_collection) {
		uint64_t collections = target->counter_reads++ / target->reads_per_collection;
		*(uint8_t *)to += MIN(collections, MAX_COLLECTIONS);
	}
	return found;
}

static pid_t start_jvm(const char *collector)
{
	int ends[2];
	if (pipe(ends) != 0)
		abort();
	pid_t pid = fork();
	if (!pid) {
		// In the fuzzer's process group, the JVM would get SIGHUP when the shell that
		// started the fuzzer exits.
		setsid();
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(ends[1], STDOUT_FILENO);
		execlp("java", "java", collector, "-Xmx32m", "-Xint", "-XX:+PerfDisableSharedMem",
		       "-cp", getenv("EXAMPLE_CLASSES") ?: "build/examples/java", "Hoard", "50",
		       NULL);
		_exit(1);
	}
	close(ends[1]);
	char ready;
	if (pid < 0 || read(ends[0], &ready, 1) != 1)
		abort();
	kill(pid, SIGSTOP);
	return pid;
}

int LLVMFuzzerInitialize(UNUSED int *argc, UNUSED char ***argv)
{
	for (struct target *target = targets; target < targets + ARRAY_SIZE(targets); target++) {
		pid_t pid = start_jvm(target->collector);
		target->cache.source = memory_of_process(pid);
		target->liar = (struct liar){memory_cached(&target->cache), {.failed = true}};
		uint64_t libjvm = 0;
		if (jvm_find_library(pid, &libjvm) ||
		    hotspot_open((struct memory){read_target, target, true}, libjvm, &target->jvm))
			abort();
		const struct layout *layout = hotspot_layout(target->jvm);
		target->counter = hotspot_read(target->jvm, 0, layout->java_heap) +
				  layout->collection_count.offset;
	}
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	// Most reads are of single fields, so larger ones get inputs of their own.
	static const size_t least_sizes[] = {1, 16, 1024};
	// If the JVMs had ended, every input would pass.
	if (waitpid(-1, NULL, WNOHANG) != 0)
		abort();
	struct reader script = reader_over(data, size);
	uint8_t choice = reader_u8(&script);
	struct target *target = &targets[choice % ARRAY_SIZE(targets)];
	target->liar.least_size = least_sizes[choice % ARRAY_SIZE(least_sizes)];
	target->counter_reads = 0;
	target->reads_per_collection = choice < 128 ? 0 : choice / 4 - 28;
	target->liar.honest_reads = next_honest_reads(&script);
	target->liar.script = script;

	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	CLEANUP(heap_destroy) struct heap *heap = NULL;
	struct level_request request = {.events = objects_reader.events, .limits = {64 << 20}};
	if (!error_discard(heap_open(target->jvm, &heap) ?: objects_read(heap, &request, profile)))
		fuzz_check_profile(profile);
	return 0;
}
