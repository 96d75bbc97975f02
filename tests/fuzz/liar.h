// Stands between a fuzzer and a JVM's memory, and changes the bytes that the fuzzer's input names.
#pragma once

#include "base/reader.h"
#include "symbolizer/memory.h"

struct liar {
	struct memory truth;
	struct reader script; // of reads to let pass, the place in the next read, and a byte for it
	uint32_t honest_reads;
	size_t least_size; // smaller reads are always honest
};

static inline uint32_t next_honest_reads(struct reader *script)
{
	uint32_t count = reader_u8(script);
	return count << (reader_u8(script) % 11);
}

static inline bool read_with_lies(void *context, void *to, size_t size, uint64_t address)
{
	struct liar *liar = context;
	bool found = memory_read(&liar->truth, to, size, address);
	while (size && size >= liar->least_size && !liar->script.failed && !liar->honest_reads--) {
		size_t at = reader_le(&liar->script, 2) % size;
		((uint8_t *)to)[at] = reader_u8(&liar->script);
		liar->honest_reads = next_honest_reads(&liar->script);
	}
	return found;
}
