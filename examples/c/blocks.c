// Allocates native memory in every way. For each line on standard input, each `leak_` function
// keeps exactly 4 MiB, and the others keep nothing.

#include "example.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>

#define LEAK_BYTES (4 << 20)
#define BLOCK 16384
#define BLOCKS (LEAK_BYTES / BLOCK)

static void *volatile last;

FRAME static void leak_malloc(void)
{
	for (int i = 0; i < BLOCKS; i++)
		last = malloc(BLOCK);
}

FRAME static void leak_small(void)
{
	for (int i = 0; i < LEAK_BYTES / 512; i++)
		last = malloc(512);
}

// The allocator gets this block from mmap.
FRAME static void leak_large(void)
{
	last = malloc(LEAK_BYTES);
}

FRAME static void leak_calloc(void)
{
	for (int i = 0; i < BLOCKS; i++)
		last = calloc(BLOCK / 64, 64);
}

FRAME static void leak_realloc(void)
{
	for (int i = 0; i < BLOCKS; i++) {
		last = NULL;
		last = realloc(last, BLOCK / 2);
		last = realloc(last, 2 * BLOCK);
		last = realloc(last, BLOCK);
	}
}

FRAME static void leak_despite_failed_realloc(void)
{
	last = malloc(LEAK_BYTES);
	last = realloc(last, 1ULL << 60);
}

FRAME static void leak_aligned(void)
{
	for (int i = 0; i < BLOCKS / 4; i++) {
		void *block;
		last = posix_memalign(&block, 256, BLOCK) ? NULL : block;
		last = aligned_alloc(64, BLOCK);
		last = memalign(128, BLOCK);
		last = valloc(BLOCK);
	}
}

static char *map(char *at, size_t size, int protection)
{
	return mmap(at, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1,
		    0);
}

// This releases the middle of a mapping, in both of the ways that a JVM does.
FRAME static void leak_mmap(void)
{
	const size_t half = LEAK_BYTES / 2;
	char *start = map(map(NULL, 8 * half, PROT_NONE), 4 * half, PROT_READ | PROT_WRITE);
	munmap(start + half, half);
	last = map(start + 2 * half, half, PROT_NONE);
}

FRAME static void leak_mremap(void)
{
	last = mremap(map(NULL, BLOCK, PROT_READ), BLOCK, LEAK_BYTES, MREMAP_MAYMOVE);
}

FRAME static void free_at_once(void)
{
	for (int i = 0; i < 10 * BLOCKS; i++) {
		last = malloc(BLOCK);
		free(last);
	}
}

static void *free_all(void *blocks)
{
	for (int i = 0; i < BLOCKS; i++)
		free(((void **)blocks)[i]);
	return NULL;
}

FRAME static void free_in_another_thread(void)
{
	void *blocks[BLOCKS];
	for (int i = 0; i < BLOCKS; i++)
		blocks[i] = malloc(BLOCK);
	pthread_t thread;
	pthread_create(&thread, NULL, free_all, blocks);
	pthread_join(thread, NULL);
}

FRAME static void free_mapping(void)
{
	last = map(NULL, LEAK_BYTES, PROT_READ | PROT_WRITE);
	munmap(last, LEAK_BYTES);
	last = malloc(1ULL << 60);
}

int main(void)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	puts("ready");
	for (char line[64]; fgets(line, sizeof(line), stdin);) {
		leak_malloc();
		leak_small();
		leak_large();
		leak_calloc();
		leak_realloc();
		leak_despite_failed_realloc();
		leak_aligned();
		leak_mmap();
		leak_mremap();
		free_at_once();
		free_in_another_thread();
		free_mapping();
		puts("done");
	}
	return 0;
}
