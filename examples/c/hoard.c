// Holds known amounts of each kind of native memory, and prints them in bytes with what glibc's own
// mallinfo2 says. Then it prints "ready" and sleeps for a minute.
//
// Usage: hoard [sparse|churn|size|ring]. "sparse" adds a terabyte of address space, with every
// other page of its first 64 MiB touched. "churn" has a thread allocate and free all the time.
// "size" and "ring" leave a free list as a reader can find it while it changes: a chunk has an
// address for its size, or a fastbin leads back to itself.
#include "example.h"

#include <malloc.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define STACK_BYTES (3 * MIB)
#define LIFETIME_S 60
#define SMALL_BLOCKS 9

static pthread_barrier_t filled;

static void *touch(void *memory, size_t size)
{
	if (!memory || memory == MAP_FAILED)
		abort();
	memset(memory, 1, size);
	__asm__ volatile("" : : "r"(memory) : "memory");
	return memory;
}

// Every other block is freed, so none can merge with its neighbour.
static void fragment(size_t count, size_t size)
{
	void **blocks = touch(malloc(count * sizeof(*blocks)), count * sizeof(*blocks));
	for (size_t i = 0; i < count; i++)
		blocks[i] = touch(malloc(size + i % 4 * 16), size + i % 4 * 16);
	for (size_t i = 0; i < count; i += 2)
		free(blocks[i]);
}

static void *fill_own_arena(void *unused)
{
	char on_stack[STACK_BYTES];
	touch(on_stack, sizeof(on_stack));
	fragment(8000, 10000); // These need two of glibc's heaps.
	fragment(100000, 40);  // These go to the fastbins.
	pthread_barrier_wait(&filled);
	sleep_for(LIFETIME_S);
	return unused;
}

static void *churn(void *unused)
{
	static void *blocks[4096];
	uint64_t seed = 1;
	for (double end = now() + LIFETIME_S; now() < end; usleep(100)) {
		for (int i = 0; i < 100; i++) {
			seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
			void **block = &blocks[seed >> 52];
			free(*block);
			*block = malloc(seed >> 30 & 4095);
		}
	}
	return unused;
}

// NOLINTBEGIN(clang-analyzer-unix.Malloc): these misuse malloc on purpose
static void spoil_size(size_t *volatile block)
{
	free(block);
	block[-1] = (uintptr_t)block;
}

// The thread's cache takes the first seven, and the fastbin the others.
static void close_ring(void *volatile *blocks)
{
	for (size_t i = 0; i < SMALL_BLOCKS; i++)
		free(blocks[i]);
	free(blocks[SMALL_BLOCKS - 2]);
}
// NOLINTEND(clang-analyzer-unix.Malloc)

static void *map(size_t size, int flags)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1,
		    0);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	pthread_t thread;
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES + MIB);
	pthread_barrier_init(&filled, NULL, 2);
	pthread_create(&thread, &attributes, fill_own_arena, NULL);
	pthread_barrier_wait(&filled);
	static void *small[SMALL_BLOCKS], *large;
	for (size_t i = 0; i < SMALL_BLOCKS; i++)
		small[i] = malloc(24);
	large = malloc(2000);
	fragment(10000, 1000);
	// These end up in one mapping: malloc's large blocks, with memory of our own between them.
	size_t mapped = 12 * MIB;
	touch(malloc(9 * MIB), 9 * MIB);
	touch(map(mapped, MAP_PRIVATE), mapped);
	touch(malloc(5 * MIB), 5 * MIB);
	touch(map(7 * MIB, MAP_SHARED), 7 * MIB);
	if (strcmp(mode, "sparse") == 0) {
		char *space = map(MIB << 20, MAP_PRIVATE);
		size_t page = (size_t)getpagesize();
		madvise(space, 64 * MIB, MADV_NOHUGEPAGE);
		for (size_t at = 0; at < 64 * MIB; at += 2 * page)
			touch(space + at, 1);
		mapped += 32 * MIB;
	}
	if (strcmp(mode, "churn") == 0)
		pthread_create(&thread, NULL, churn, NULL);
	struct mallinfo2 info = mallinfo2();
	printf("used %zu\nfree %zu\nmapped %zu\nshared %zu\nstack %zu\n",
	       info.uordblks + info.hblkhd, info.fordblks, mapped, 7 * MIB, STACK_BYTES);
	if (strcmp(mode, "size") == 0)
		spoil_size(large);
	if (strcmp(mode, "ring") == 0)
		close_ring(small);
	announce("ready");
	sleep_for(LIFETIME_S);
	return 0;
}
