#include "runtime/hotspot/meter.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "runtime/hotspot/open.h"
#include "runtime/hotspot/perf_data.h"
#include "runtime/hotspot/thread_names.h"
#include "runtime/hotspot/threads.h"

struct meter {
	pid_t pid;
	struct hotspot *jvm; // NULL until it could be opened, like the next two
	struct heap *heap;
	struct java_threads *threads;
	struct vm_field allocated, buffer, start, top, end;
};

struct meter *meter_create(pid_t pid)
{
	struct meter *meter = xcalloc(1, sizeof(*meter));
	meter->pid = pid;
	return meter;
}

void meter_destroy(struct meter *meter)
{
	if (!meter)
		return;
	java_threads_destroy(meter->threads);
	heap_destroy(meter->heap);
	hotspot_destroy(meter->jvm);
	free(meter);
}

#define FIELD(member, names, size) \
	{ \
		offsetof(struct meter, member), names, size \
	}

static struct error *open_jvm(struct meter *meter)
{
	static const struct vm_field_spec fields[] = {
		FIELD(allocated, "Thread::_allocated_bytes", 8),
		FIELD(buffer, "Thread::_tlab", VM_ANY_SIZE),
		FIELD(start, "ThreadLocalAllocBuffer::_start", 8),
		FIELD(top, "ThreadLocalAllocBuffer::_top", 8),
		FIELD(end, "ThreadLocalAllocBuffer::_end", 8),
	};
	struct error *err = meter->jvm ? NULL : jvm_open(meter->pid, &meter->jvm);
	err = err
		      ?: vmstructs_resolve(hotspot_tables(meter->jvm), fields, ARRAY_SIZE(fields),
					   meter);
	err = err ?: heap_open(meter->jvm, &meter->heap);
	if (!err)
		meter->threads = java_threads_create(meter->heap);
	return err;
}

// This adds up what ThreadMXBean does: the buffers that are full, and the used part of the current
// buffer. If the thread takes a new buffer meanwhile, the total of the full buffers already
// includes the old buffer.
static uint64_t allocated_bytes(const struct meter *meter, uint64_t thread)
{
	const struct hotspot *jvm = meter->jvm;
	uint64_t buffer = thread + meter->buffer.offset;
	uint64_t before = hotspot_read(jvm, thread, meter->allocated);
	uint64_t start = hotspot_read(jvm, buffer, meter->start);
	uint64_t top = hotspot_read(jvm, buffer, meter->top);
	uint64_t end = hotspot_read(jvm, buffer, meter->end);
	bool is_whole = start && start <= top && top <= end &&
			start == hotspot_read(jvm, buffer, meter->start);
	uint64_t after = hotspot_read(jvm, thread, meter->allocated);
	return after + (is_whole && before == after ? top - start : 0);
}

struct error *meter_read_threads(struct meter *meter, struct metered_threads *threads)
{
	struct error *err = meter->threads ? NULL : open_jvm(meter);
	if (err)
		return err;
	CLEANUP(vec_free) struct u64_vec addresses = {0};
	java_threads_list(meter->threads, &addresses);
	VEC_FOREACH(address, &addresses) {
		struct metered_thread thread = {*address, java_thread_tid(meter->heap, *address),
						allocated_bytes(meter, *address)};
		// The memory of a thread that has just ended may hold anything.
		if (thread.inner_tid && thread.inner_tid == java_thread_tid(meter->heap, *address))
			VEC_PUSH(threads, thread);
	}
	return NULL;
}

char *meter_thread_name(struct meter *meter, const struct metered_thread *thread, const char *comm)
{
	return thread_name_read(meter->heap, meter->pid, thread->address, comm,
				&(struct thread_name_stamp){0});
}

static uint64_t read_ns(const struct perf_data *data, const char *name)
{
	return (uint64_t)((double)perf_data_number(data, name) * NS_PER_S /
			  (double)perf_data_number(data, "sun.os.hrt.frequency"));
}

static void read_collector(const struct perf_data *data, int index, struct meter_collector *ret)
{
	char name[64];
	snprintf(name, sizeof(name), "sun.gc.collector.%d.name", index);
	snprintf(ret->name, sizeof(ret->name), "%s", perf_data_text(data, name));
	snprintf(name, sizeof(name), "sun.gc.collector.%d.invocations", index);
	ret->count = perf_data_number(data, name);
	snprintf(name, sizeof(name), "sun.gc.collector.%d.time", index);
	ret->time_ns = read_ns(data, name);
}

bool meter_read_counters(struct meter *meter, struct meter_counters *ret)
{
	CLEANUP(perf_data_clear) struct perf_data data = {0};
	bool found = meter->jvm ? perf_data_read_memory(meter->jvm, &data)
				: !error_discard(perf_data_read(meter->pid, &data));
	if (!found || !perf_data_number(&data, "sun.os.hrt.frequency"))
		return false;
	*ret = (struct meter_counters){
		.safepoints = perf_data_number(&data, "sun.rt.safepoints"),
		.safepoint_ns = read_ns(&data, "sun.rt.safepointTime"),
		.reach_ns = read_ns(&data, "sun.rt.safepointSyncTime"),
		.threads_started = perf_data_number(&data, "java.threads.started"),
	};
	for (int i = 0; i < METER_COLLECTORS; i++)
		read_collector(&data, i, &ret->collectors[i]);
	return true;
}
