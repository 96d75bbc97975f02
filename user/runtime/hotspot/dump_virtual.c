#include "runtime/hotspot/dump_virtual.h"

#include "base/alloc.h"
#include "runtime/hotspot/virtual_reader.h"

static void copy_wait(struct dumped_thread *to, const struct virtual_thread *from)
{
	to->wait = from->state == STATE_MONITOR ? DUMPED_MONITOR
		   : !from->object		? DUMPED_NO_OBJECT
		   : from->state == STATE_WAIT	? DUMPED_NOTIFICATION
						: DUMPED_BLOCKER;
	to->object = from->object;
	to->klass = from->klass;
	to->monitor = to->wait == DUMPED_MONITOR ? from->monitor : 0;
	to->lock_owner = (struct lock_owner){.java_id = from->owner_id};
}

// With more threads than the limit, it reads a half of them, or a quarter, and so on.
static void scan_or_sample(struct virtual_reader *reader, struct thread_dump *dump)
{
	struct virtual_scan *scan = &dump->virtual_threads;
	virtual_reader_scan(reader, (struct hash_range){0}, MAX_DUMPED_VIRTUAL_THREADS, scan);
	if (scan->threads.count || scan->total <= MAX_DUMPED_VIRTUAL_THREADS)
		return;
	while (scan->total / dump->one_in > MAX_DUMPED_VIRTUAL_THREADS)
		dump->one_in *= 2;
	scan->incomplete = false;
	virtual_reader_thin_out(reader, dump->one_in);
	virtual_reader_scan(reader, (struct hash_range){0}, 2 * MAX_DUMPED_VIRTUAL_THREADS, scan);
}

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(((const struct virtual_thread *)a)->key.id,
		       ((const struct virtual_thread *)b)->key.id);
}

void dump_virtual_add(struct virtual_reader *reader, struct thread_dump *dump)
{
	CLEANUP(map_clear) struct map mounted = {0};
	VEC_FOREACH(thread, &dump->threads)
		map_insert(&mounted, thread->java_id);
	scan_or_sample(reader, dump);
	struct virtual_scan *scan = &dump->virtual_threads;
	VEC_SORT(&scan->threads, compare_ids);
	VEC_FOREACH(found, &scan->threads) {
		if (map_find(&mounted, found->key.id))
			continue;
		// A thread that was mounted after its carrier was read is running on an unknown
		// carrier.
		bool running = found->state == STATE_RUNNING;
		struct dumped_thread thread = {
			.java_id = found->key.id,
			.is_virtual = true,
			.unmounted = found,
			.name = xstrdup(intern_data(&scan->names, found->name)),
			.running = running,
			.walked = !running && found->status != WALK_UNREADABLE_STACK,
			.truncated = found->status == WALK_TRUNCATED,
		};
		copy_wait(&thread, found);
		VEC_PUSH(&dump->threads, thread);
	}
}

bool dump_virtual_read_wait(struct virtual_reader *reader, struct dumped_thread *thread)
{
	struct virtual_thread_key key = thread->unmounted->key;
	CLEANUP(virtual_scan_clear) struct virtual_scan scan = {0};
	virtual_reader_find(reader, &(struct virtual_thread_keys){&key, 1}, &scan);
	if (scan.threads.count)
		copy_wait(thread, scan.threads.items);
	return scan.threads.count;
}
