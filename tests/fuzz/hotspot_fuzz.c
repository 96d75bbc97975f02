// A target can write anything into a JVM's memory. An input names a tape, and then says which reads
// return which bytes.
#include "fuzz/liar.h"
#include "replay/tape.c" // NOLINT(bugprone-suspicious-include): a fuzzer is one file

static struct {
	struct tape tape;
	struct walk_start start;
} samples[3];

int LLVMFuzzerInitialize(UNUSED int *argc, UNUSED char ***argv)
{
	const char *const paths[] = {"tests/replay/tapes/x86-8.gz", "tests/replay/tapes/x86-17.gz",
				     "tests/replay/tapes/x86-25.gz"};
	const char *stack;
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++)
		if (tape_load(&samples[i].tape, paths[i]) ||
		    !tape_next(&samples[i].tape, &samples[i].start, &stack))
			abort();
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct liar liar = {.script = reader_over(data, size)};
	size_t choice = reader_u8(&liar.script) % ARRAY_SIZE(samples);
	struct tape *tape = &samples[choice].tape;
	liar.truth = tape_memory(tape);
	liar.honest_reads = next_honest_reads(&liar.script);
	struct memory memory = {read_with_lies, &liar, true};
	CLEANUP(free) char *stack = NULL;
	error_discard(tape_walk(tape, memory, samples[choice].start, &stack));
	return 0;
}
