#include "runtime/hotspot/java.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "runtime/hotspot/frames.h"
#include "runtime/hotspot/open.h"
#include "runtime/hotspot/threads.h"
#include "runtime/hotspot/virtual_layout.h"
#include "runtime/hotspot/walk_config.h"

#include <errno.h>

// A program can load libjvm.so and start no JVM for hours, so the tries get rarer.
#define EAGER_NS (2 * NS_PER_S)
#define MAX_PAUSE_NS (2 * NS_PER_S)
#define MAX_NAMED_FRAMES (24 << 10)

struct java {
	pid_t pid;
	bool lines;
	uint64_t created_ns, next_try_ns;
	struct hotspot *jvm; // NULL until it can be read
	struct code_cache cache;
	struct java_names *names;
	struct map named; // by a hash of the raw frame: a stack of the frames that it stands for
	struct map method_frames; // for java_frames_add
	struct heap *heap;
	struct java_threads *threads;
	struct virtual_layout virtual_layout;
	struct static_field virtual_scope; // is set when VirtualThread is first used
	bool has_virtual_threads;
	struct virtual_objects *virtual_objects;
	struct memory_cache pages;
	bool keeps_pages;
};

struct java *java_create(pid_t pid, bool lines)
{
	return xmemdup(&(struct java){pid, lines, clock_monotonic_ns()}, sizeof(struct java));
}

void java_destroy(struct java *java)
{
	if (!java)
		return;
	java_threads_destroy(java->threads);
	virtual_objects_destroy(java->virtual_objects);
	heap_destroy(java->heap);
	java_forget_names(java);
	java_names_destroy(java->names);
	hotspot_destroy(java->jvm);
	free(java);
}

static bool read_memory(void *context, void *to, size_t size, uint64_t address)
{
	struct java *java = context;
	struct memory memory = java->keeps_pages ? memory_cached(&java->pages) : java->pages.source;
	return memory_read(&memory, to, size, address);
}

void java_keep_pages(struct java *java, bool keep)
{
	if (!java)
		return;
	java->keeps_pages = keep;
	memory_cache_clear(&java->pages);
}

static struct error *open_jvm(struct java *java)
{
	if (java->jvm)
		return NULL;
	uint64_t libjvm = 0;
	CLEANUP(hotspot_destroy) struct hotspot *jvm = NULL;
	struct error *err = jvm_find_library(java->pid, &libjvm);
	java->pages.source = memory_of_process(java->pid);
	err = err ?: hotspot_open((struct memory){read_memory, java}, libjvm, &jvm);
	err = err ?: code_cache_read(jvm, &java->cache);
	if (err)
		return err;
	java->jvm = TAKE(jvm);
	java->names = java_names_create(&java->cache);
	return NULL;
}

// Stacks do not need the heap. Returns false if it is worth another try.
static bool open_heap(struct java *java)
{
	if (java->heap)
		return true;
	CLEANUP(error_destroy) struct error *err = heap_open(java->jvm, &java->heap);
	if (!err)
		java->threads = java_threads_create(java->heap);
	return !err || err->errnum != EAGAIN;
}

struct error *java_configure(struct java *java, struct hotspot_config *config, bool *starting)
{
	uint64_t now_ns = clock_monotonic_ns(), age_ns = now_ns - java->created_ns;
	*starting = true;
	if (!java->jvm && now_ns < java->next_try_ns)
		return NULL;
	if (age_ns > EAGER_NS)
		java->next_try_ns = now_ns + MIN(age_ns / 16, MAX_PAUSE_NS);
	struct error *err = open_jvm(java);
	if (err && (err->errnum == EAGAIN || err->errnum == ESRCH)) {
		error_destroy(err);
		return NULL;
	}
	if (err)
		return err;
	walk_config_read(&java->cache, config);
	*starting = !open_heap(java) || config->starting;
	if (java->heap)
		config->heap = *heap_layout(java->heap);
	if (java->heap && !config->starting && !java->virtual_layout.klass)
		java->virtual_layout = virtual_layout_read(java->heap);
	config->virtual_threads = java->virtual_layout;
	return NULL;
}

void java_name_frame(struct java *java, const struct raw_frame *raw, struct profile *names,
		     struct u32_vec *frames)
{
	uint64_t key = hash_bytes(raw, sizeof(*raw));
	const union map_value *known = map_find(&java->named, key);
	size_t first = frames->count;
	if (known) {
		struct stack found = profile_stack(names, known->number);
		VEC_APPEND(frames, found.frames, found.depth);
	} else if (!java->names) {
		VEC_PUSH(frames, profile_add_marker(names, MARKER_UNKNOWN));
	} else if (java_frames_add(java->names, raw, java->lines, names, &java->method_frames,
				   frames)) {
		if (java->named.count == MAX_NAMED_FRAMES)
			java_forget_names(java);
		map_insert(&java->named, key)->number =
			profile_add_stack(names, frames->items + first, frames->count - first);
	}
}

void java_forget_names(struct java *java)
{
	map_clear(&java->named);
	map_clear(&java->method_frames);
}

char *java_class_name(struct java *java, uint64_t klass)
{
	return java->jvm ? hotspot_class_name(java->jvm, klass) : NULL;
}

const struct hotspot *java_jvm(struct java *java)
{
	return java->jvm;
}

struct heap *java_heap(struct java *java)
{
	return java->heap;
}

bool java_has_virtual_threads(struct java *java)
{
	if (java->has_virtual_threads || !java->virtual_layout.klass)
		return java->has_virtual_threads;
	if (!java->virtual_scope.klass)
		java->virtual_scope =
			heap_find_static(java->heap, java->virtual_layout.klass, "VTHREAD_SCOPE");
	java->has_virtual_threads = heap_static_reference(java->heap, java->virtual_scope);
	if (java->has_virtual_threads)
		java->virtual_objects = virtual_objects_create(java->heap, &java->cache);
	return java->has_virtual_threads;
}

struct virtual_objects *java_virtual_objects(struct java *java)
{
	return java_has_virtual_threads(java) ? java->virtual_objects : NULL;
}

uint64_t java_find_thread(struct java *java, uint64_t address, pid_t inner_tid)
{
	if (!java->threads)
		return 0;
	return address && java_thread_tid(java->heap, address) == inner_tid
		       ? address
		       : java_threads_find(java->threads, inner_tid);
}

struct error *java_dump_threads(struct java *java, uint32_t max_depth, struct thread_dump *ret)
{
	struct error *err = open_jvm(java);
	if (!err && !java->heap)
		err = heap_open(java->jvm, &java->heap);
	if (err)
		return err->errnum == EAGAIN
			       ? error_hint(err, "the JVM may still be starting: try again")
			       : err;
	java->virtual_layout = virtual_layout_read(java->heap);
	thread_dump_read(java->pid, java->heap, &java->cache, java_virtual_objects(java), max_depth,
			 ret);
	return NULL;
}

char *java_release_name(const struct hotspot *jvm)
{
	// JDK 8 numbers its JVM 25.UPDATE.
	const char *release = hotspot_release(jvm);
	bool is_update = hotspot_version(jvm) == 8 && text_starts_with(release, "25.");
	return xasprintf("HotSpot %s%s", is_update ? "8u" : "", release + (is_update ? 3 : 0));
}

void java_describe(struct java *java, struct profile *profile)
{
	CLEANUP(free) char *name = java_release_name(java->jvm);
	profile_set_property(profile, PROPERTY_JVM, name);
	if (!hotspot_flag(java->jvm, "DebugNonSafepoints"))
		profile_set_property(profile, PROPERTY_APPROXIMATE_LEAVES, "true");
	VEC_FOREACH(warning, vmstructs_warnings(hotspot_tables(java->jvm)))
		profile_warn(profile, "%s differs from the JDKs that Smolder knows: %s", name,
			     *warning);
}
