#include "runtime/hotspot/virtual_reader.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/hash.h"
#include "runtime/hotspot/locks.h"
#include "runtime/hotspot/open.h"
#include "runtime/hotspot/thread_containers.h"
#include "runtime/hotspot/threads.h"
#include "runtime/hotspot/virtual_object.h"

#include <string.h>
#include <unistd.h>

// This many threads are read from one set of cached pages, and then checked against a fresh set.
#define BATCH 64
#define ATTEMPTS 4
// A range with more threads than this is halved when a collection comes between.
#define SMALL_RANGE 256
#define MAX_HALVINGS 4096
#define MAX_ENTRIES (1 << 24)
#define BUCKETS_PER_THREAD 256 // that cost as much to read
#define WHOLE_HASH 0x7fffffff

#define UNTRACKED_WARNING \
	"with -Djdk.trackAllThreads=false, a virtual thread that belongs to no executor is seen " \
	"only while it is mounted"

struct virtual_reader {
	struct memory_cache pages;
	struct hotspot *jvm;
	struct code_cache code;
	struct heap *heap;
	struct virtual_objects *objects;
	struct thread_containers containers;
	uint32_t max_depth;
	uint32_t one_in;
	bool insists;
	uint64_t patience_ns;
	struct raw_frames frames;
};

// One call of virtual_reader_scan or virtual_reader_find.
struct reading {
	struct virtual_reader *reader;
	struct virtual_scan *scan;
	const struct virtual_thread_keys *keys; // or NULL, to read a range
	struct map wanted;			// the ids of those keys
	struct map seen;			// the ids that are in the scan
	size_t limit, halvings;
	struct map *locked; // if it is set, it takes the id of the holder of each locked object

	// Of the present attempt.
	struct heap_epoch epoch;
	struct concurrent_entries entries;
	size_t direct_entries; // the rest belong to scopes, and have the hash of the scope's owner
	bool met_garbage;
};

struct error *virtual_reader_open_memory(struct memory memory, uint64_t libjvm, uint32_t max_depth,
					 struct virtual_reader **ret)
{
	CLEANUP(virtual_reader_close) struct virtual_reader *reader = xcalloc(1, sizeof(*reader));
	reader->pages.source = memory;
	reader->max_depth = max_depth;
	reader->one_in = 1;
	struct error *err = hotspot_open(memory_cached(&reader->pages), libjvm, &reader->jvm);
	err = err ?: code_cache_read(reader->jvm, &reader->code);
	err = err ?: heap_open(reader->jvm, &reader->heap);
	if (err)
		return err;
	reader->containers.heap = reader->heap;
	reader->objects = virtual_objects_create(reader->heap, &reader->code);
	if (!reader->objects)
		return error_create("its class VirtualThread has an unknown layout");
	memory_cache_clear(&reader->pages);
	*ret = TAKE(reader);
	return NULL;
}

struct error *virtual_reader_open(pid_t pid, uint32_t max_depth, struct virtual_reader **ret)
{
	uint64_t libjvm = 0;
	struct error *err = jvm_find_library(pid, &libjvm);
	return err ?: virtual_reader_open_memory(memory_of_process(pid), libjvm, max_depth, ret);
}

void virtual_reader_close(struct virtual_reader *reader)
{
	if (!reader)
		return;
	VEC_FREE(&reader->frames);
	virtual_objects_destroy(reader->objects);
	heap_destroy(reader->heap);
	hotspot_destroy(reader->jvm);
	memory_cache_clear(&reader->pages);
	free(reader);
}

void virtual_reader_insist(struct virtual_reader *reader, uint64_t patience_ns)
{
	reader->insists = true;
	reader->patience_ns = patience_ns;
}

void virtual_reader_thin_out(struct virtual_reader *reader, uint32_t one_in)
{
	reader->one_in = one_in;
}

// VirtualThread.hashCode returns the thread's id, and ConcurrentHashMap spreads its bits like this.
struct virtual_thread_key virtual_reader_key_of(uint64_t id)
{
	uint32_t hash = (uint32_t)id;
	return (struct virtual_thread_key){id, (hash ^ hash >> 16) & WHOLE_HASH};
}

static struct heap_epoch read_epoch(struct virtual_reader *reader)
{
	memory_cache_clear(&reader->pages);
	return heap_epoch(reader->heap);
}

// Returns false if nothing is to be read now.
static bool begin_attempt(struct reading *reading)
{
	struct virtual_reader *reader = reading->reader;
	reading->epoch = read_epoch(reader);
	for (; reading->epoch.in_pause && reader->patience_ns;
	     reading->epoch = read_epoch(reader)) {
		usleep(1000);
		reader->patience_ns -= MIN(reader->patience_ns, NS_PER_MS);
	}
	reading->scan->incomplete |= reading->epoch.in_pause;
	reading->entries.count = 0;
	reading->met_garbage = false;
	chunk_walker_refresh(&reader->objects->walker, reading->epoch.number);
	return !reading->epoch.in_pause || reader->insists;
}

static bool epoch_holds(const struct reading *reading)
{
	struct heap_epoch now = read_epoch(reading->reader);
	return now.number == reading->epoch.number && now.in_pause == reading->epoch.in_pause;
}

static int compare_entries(const void *a, const void *b)
{
	return COMPARE(((const struct concurrent_entry *)a)->key,
		       ((const struct concurrent_entry *)b)->key);
}

static void list_map(struct reading *reading, uint64_t map, struct hash_range range)
{
	size_t buckets = concurrent_map_list(reading->reader->heap, map, range, MAX_ENTRIES,
					     &reading->entries);
	reading->scan->work += buckets / BUCKETS_PER_THREAD;
}

static void thin_out(struct concurrent_entries *entries, uint32_t one_in)
{
	size_t kept = 0;
	VEC_FOREACH(entry, entries)
		if (hash_bytes(&entry->hash, sizeof(entry->hash)) % one_in == 0)
			entries->items[kept++] = *entry;
	entries->count = kept;
}

// Returns false if the range has too many threads.
static bool list_entries(struct reading *reading, struct hash_range range)
{
	struct virtual_reader *reader = reading->reader;
	struct virtual_scan *scan = reading->scan;
	CLEANUP(vec_free) struct u64_vec maps = {0};
	scan->work += thread_containers_list(&reader->containers, &maps);
	scan->warning = reader->containers.root_is_untracked ? UNTRACKED_WARNING : NULL;
	scan->total = 0;
	VEC_FOREACH(map, &maps)
		scan->total += concurrent_map_size(reader->heap, *map);
	if (!reading->keys && scan->total / (range.mask + 1ULL) / reader->one_in > reading->limit)
		return false;
	VEC_FOREACH(map, &maps) {
		if (!reading->keys) {
			list_map(reading, *map, range);
			continue;
		}
		VEC_FOREACH(key, reading->keys)
			list_map(reading, *map, (struct hash_range){key->hash, WHOLE_HASH});
	}
	if (!reading->keys && reader->one_in > 1)
		thin_out(&reading->entries, reader->one_in);
	// Threads that were made one after the other lie on the same pages.
	VEC_SORT(&reading->entries, compare_entries);
	reading->direct_entries = reading->entries.count;
	return true;
}

// The threads of a scope are found only through its owner, so they count as in the owner's range.
static void list_scopes(struct reading *reading, struct concurrent_entry owner)
{
	const struct virtual_objects *objects = reading->reader->objects;
	uint64_t innermost =
		objects->scopes ? heap_reference_at(objects->heap, owner.key + objects->scopes) : 0;
	CLEANUP(vec_free) struct u64_vec maps = {0};
	thread_containers_list_scopes(objects->heap, innermost, &maps);
	size_t first = reading->entries.count;
	VEC_FOREACH(map, &maps)
		list_map(reading, *map, (struct hash_range){0});
	for (size_t i = first; i < reading->entries.count; i++)
		reading->entries.items[i].hash = owner.hash;
}

// A concurrent collector can move a thread after it was listed, and reuse its place.
static bool is_virtual_thread(struct reading *reading, size_t index)
{
	const struct virtual_objects *objects = reading->reader->objects;
	struct concurrent_entry entry = reading->entries.items[index];
	if (!virtual_object_is_thread(objects, entry.key)) {
		reading->met_garbage |=
			!heap_offset(objects->heap, entry.key, "java/lang/Thread.tid");
		return false;
	}
	uint32_t hash = virtual_reader_key_of(virtual_object_id(objects, entry.key)).hash;
	bool is_another = index < reading->direct_entries && hash != entry.hash;
	reading->met_garbage |= is_another;
	return !is_another;
}

// A thread that is read, but not checked yet.
struct candidate {
	uint64_t object;
	struct virtual_position position;
	struct virtual_thread thread;
	bool lacks_name; // its String could not be read
};

static void note_locked(struct reading *reading, const struct candidate *candidate)
{
	CLEANUP(vec_free) struct u64_vec addresses = {0};
	virtual_object_list_locked(reading->reader->objects, candidate->object, &addresses);
	VEC_FOREACH(address, &addresses)
		map_insert(reading->locked, *address)->number = candidate->thread.key.id;
}

static void read_thread(struct reading *reading, struct candidate *candidate)
{
	struct virtual_reader *reader = reading->reader;
	struct virtual_objects *objects = reader->objects;
	struct virtual_thread *thread = &candidate->thread;
	candidate->position = virtual_object_position(objects, candidate->object);
	*thread = (struct virtual_thread){
		.key = thread->key,
		.state = virtual_position_state(objects, candidate->position),
		.epoch = reading->epoch.number ^ reading->epoch.number >> 32,
	};
	reading->scan->work++;
	CLEANUP(free) char *own_name = java_thread_object_name(reader->heap, candidate->object);
	candidate->lacks_name = !own_name;
	const char *name = own_name && *own_name ? own_name : UNNAMED_VIRTUAL_THREAD;
	thread->name = intern_add(&reading->scan->names, name, strlen(name));
	if (thread->state == STATE_RUNNING || thread->state == STATE_COUNT)
		return;
	reader->frames.count = 0;
	thread->status = virtual_object_walk(objects, candidate->position, reader->max_depth,
					     &reader->frames, &thread->stamp);
	// Only a thread that has never run has no frames.
	if (!reader->frames.count && (thread->state != STATE_RUNNABLE || candidate->position.chunk))
		thread->status = WALK_UNREADABLE_STACK;
	VEC_RESERVE(&reader->frames, 1);
	thread->frames = intern_add(&reading->scan->frames, reader->frames.items,
				    reader->frames.count * sizeof(struct raw_frame));
	virtual_object_read_wait(objects, candidate->object, candidate->position, thread);
	if (reading->locked)
		note_locked(reading, candidate);
}

// A concurrent collector can also move a thread while it is read. Reading the old place again would
// give the state of whatever lies there now, and zeros look like a thread that has not started.
static bool is_still_there(const struct reading *reading, const struct candidate *candidate)
{
	const struct virtual_objects *objects = reading->reader->objects;
	return virtual_object_is_thread(objects, candidate->object) &&
	       virtual_object_id(objects, candidate->object) == candidate->thread.key.id;
}

// A thread that seems not to be alive is checked too, because its state may lie on a page that the
// collector had not filled yet, and zero is the state NEW.
static bool has_stayed(const struct reading *reading, const struct candidate *candidate)
{
	if (candidate->thread.state == STATE_RUNNING)
		return true;
	struct virtual_position now =
		virtual_object_position(reading->reader->objects, candidate->object);
	return candidate->thread.status != WALK_UNREADABLE_STACK &&
	       memcmp(&now, &candidate->position, sizeof(now)) == 0;
}

static void keep(struct reading *reading, const struct virtual_thread *thread)
{
	if (thread->state != STATE_COUNT && !map_insert(&reading->seen, thread->key.id)->number++)
		VEC_PUSH(&reading->scan->threads, *thread);
}

// Returns false if the thread is to be read again. One that keeps moving is left without frames.
static bool settle(struct reading *reading, struct candidate *candidate, bool is_last_attempt)
{
	if (!is_still_there(reading, candidate)) {
		reading->met_garbage = true;
		return true;
	}
	bool stayed = has_stayed(reading, candidate);
	if (!is_last_attempt && (!stayed || candidate->lacks_name))
		return false;
	if (!stayed) {
		candidate->thread.status = WALK_UNREADABLE_STACK;
		candidate->thread.frames = intern_add(&reading->scan->frames, "", 0);
	}
	keep(reading, &candidate->thread);
	return true;
}

// Returns false if a collection came between.
static bool read_batch(struct reading *reading, struct candidate *batch, size_t count)
{
	for (int attempt = 1; count; attempt++) {
		for (size_t i = 0; i < count; i++)
			read_thread(reading, &batch[i]);
		if (!epoch_holds(reading))
			return false;
		size_t unsettled = 0;
		for (size_t i = 0; i < count; i++)
			if (!settle(reading, &batch[i], attempt == ATTEMPTS))
				batch[unsettled++] = batch[i];
		count = unsettled;
		memory_cache_clear(&reading->reader->pages);
	}
	return true;
}

// Returns false if a collection came between.
static bool read_entries(struct reading *reading)
{
	size_t next = 0;
	// Even an empty list can be the result of a collection.
	if (!epoch_holds(reading))
		return false;
	while (next < reading->entries.count && reading->seen.count <= 2 * reading->limit) {
		struct candidate batch[BATCH];
		size_t count = 0;
		for (; count < BATCH && next < reading->entries.count; next++) {
			struct concurrent_entry entry = reading->entries.items[next];
			if (!is_virtual_thread(reading, next))
				continue;
			list_scopes(reading, entry);
			uint64_t id = virtual_object_id(reading->reader->objects, entry.key);
			if (!map_find(&reading->seen, id) &&
			    (!reading->keys || map_find(&reading->wanted, id)))
				batch[count++] = (struct candidate){entry.key,
								    .thread.key = {id, entry.hash}};
		}
		if (!read_batch(reading, batch, count))
			return false;
	}
	reading->scan->incomplete |= next < reading->entries.count;
	return true;
}

// ZGC and Shenandoah fill and reuse pages within one epoch, and a page that is read at the wrong
// moment can look like empty buckets. A second listing finds the threads that the first has missed.
static int listings_needed(const struct virtual_reader *reader)
{
	const struct heap_layout *layout = heap_layout(reader->heap);
	return reader->insists && (layout->zgc.bad_mask || layout->forwarded_size) ? 2 : 1;
}

// The addresses in a list last only until the next collection. So if collections come faster than
// the range can be read, its halves are read one by one.
static void read_range(struct reading *reading, struct hash_range range)
{
	int needed = listings_needed(reading->reader), listings = 0;
	for (int attempt = 0; attempt < ATTEMPTS + listings; attempt++) {
		if (!begin_attempt(reading) || !list_entries(reading, range))
			break;
		if (read_entries(reading) && !reading->met_garbage) {
			if (++listings == needed)
				return;
			continue;
		}
		if (reading->keys || reading->entries.count <= SMALL_RANGE ||
		    range.mask == WHOLE_HASH || reading->halvings++ >= MAX_HALVINGS)
			continue;
		uint32_t mask = range.mask << 1 | 1;
		read_range(reading, (struct hash_range){range.bits & range.mask, mask});
		read_range(reading, (struct hash_range){range.bits | (range.mask + 1), mask});
		return;
	}
	reading->scan->incomplete = true;
}

static void read_all(struct reading reading, struct hash_range range)
{
	if (reading.keys)
		VEC_FOREACH(key, reading.keys)
			map_insert(&reading.wanted, key->id);
	read_range(&reading, range);
	map_clear(&reading.wanted);
	map_clear(&reading.seen);
	VEC_FREE(&reading.entries);
	memory_cache_clear(&reading.reader->pages);
}

void virtual_reader_scan(struct virtual_reader *reader, struct hash_range range, size_t limit,
			 struct virtual_scan *scan)
{
	read_all((struct reading){reader, scan, .limit = limit}, range);
	scan->total = MAX(scan->total, scan->threads.count * (range.mask + 1ULL));
}

void virtual_reader_find(struct virtual_reader *reader, const struct virtual_thread_keys *keys,
			 struct virtual_scan *scan)
{
	read_all((struct reading){reader, scan, keys, .limit = keys->count},
		 (struct hash_range){0});
}

void virtual_reader_find_owners(struct virtual_reader *reader,
				const struct virtual_thread_keys *holders, struct map *owners)
{
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		CLEANUP(virtual_scan_clear) struct virtual_scan scan = {0};
		CLEANUP(map_clear) struct map locked = {0};
		uint64_t epoch = read_epoch(reader).number;
		read_all((struct reading){reader, &scan, holders, .limit = holders->count,
					  .locked = &locked},
			 (struct hash_range){0});
		MAP_FOREACH(entry, owners) {
			uint64_t object = lock_monitor_object(reader->heap, entry->key);
			const union map_value *holder = object ? map_find(&locked, object) : NULL;
			entry->value.number = holder ? holder->number : 0;
		}
		if (read_epoch(reader).number == epoch)
			return;
	}
	MAP_FOREACH(entry, owners)
		entry->value.number = 0;
}
