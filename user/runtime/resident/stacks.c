#include "runtime/resident/stacks.h"

#include "base/text.h"

#include <sys/syscall.h>

// From the robust list to the end of glibc's struct pthread, which is less than a page.
#define REST_OF_PTHREAD_BYTES 1024
#define MAX_GUARD_BYTES (256 << 10)
#define MAX_STACK_BYTES (64 << 20)

// glibc keeps a thread's descriptor at the top of its stack, and tells the kernel of a list in it.
// A guard below keeps the stack's mapping from merging with its neighbour there.
static bool claim_by_descriptor(struct areas *areas, pid_t tid)
{
	uint64_t head = 0;
	size_t size = 0;
	if (syscall(SYS_get_robust_list, tid, &head, &size) != 0 || !head)
		return false;
	const struct area *area = areas_find(areas, head);
	if (area_is_unclaimed(area))
		areas_claim(areas, area->start, MIN(area->end, head + REST_OF_PTHREAD_BYTES),
			    MEMORY_STACKS);
	return true;
}

// musl does not tell the kernel, so its stacks are known only by their guards.
static void claim_by_guards(struct areas *areas)
{
	for (size_t i = 1; i < areas->list.count; i++) {
		struct area *area = &areas->list.items[i], *guard = area - 1;
		if (area_is_unclaimed(area) && area->mapping->writable &&
		    area->end - area->start <= MAX_STACK_BYTES && area_is_unclaimed(guard) &&
		    !guard->mapping->readable && guard->end == area->start &&
		    guard->end - guard->start <= MAX_GUARD_BYTES)
			area->kind = MEMORY_STACKS;
	}
}

void stacks_claim(struct areas *areas)
{
	VEC_FOREACH(area, &areas->list)
		if (text_equals(area->mapping->path, "[stack]"))
			area->kind = MEMORY_STACKS;
	CLEANUP(vec_free) struct pid_vec tids = {0};
	process_list_threads(areas->pid, &tids);
	size_t others = 0, found = 0;
	VEC_FOREACH(tid, &tids) {
		if (*tid == areas->pid)
			continue;
		others++;
		found += claim_by_descriptor(areas, *tid);
	}
	if (others && !found)
		claim_by_guards(areas);
}
