#include "runtime/hotspot/safepoint_places.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "proc/process.h"
#include "runtime/hotspot/perf_data.h"

#define VM_THREAD_NAME "VM Thread"
#define MAX_OPERATIONS 512
#define VTABLE_PREFIX "_ZTV"
#define VTABLE_HEADER_BYTES 16
// Up to JDK 12, in a VMOperationQueue: the dummy that heads the operations which need a safepoint.
#define QUEUE_HEAD_OFFSET 16
#define OPERATION_NEXT_OFFSET 32
// This JDK added SafepointTracing, and took the time to reach a safepoint out of
// sun.rt.safepointTime.
#define FIRST_JDK_WITH_TRACING 13

enum variable {
	STATE,
	ID,
	BEGIN_TIME,
	SYNC_TIME,
	END_TIME,
	CURRENT_TYPE,
	OPERATION_NAMES,
	CURRENT_OPERATION,
	QUEUE,
	VARIABLE_COUNT
};

static const char *const variable_names[VARIABLE_COUNT] = {
	[STATE] = "_ZN20SafepointSynchronize6_stateE",
	[ID] = "_ZN20SafepointSynchronize13_safepoint_idE",
	[BEGIN_TIME] = "_ZN16SafepointTracing29_last_safepoint_begin_time_nsE",
	[SYNC_TIME] = "_ZN16SafepointTracing28_last_safepoint_sync_time_nsE",
	[END_TIME] = "_ZN16SafepointTracing27_last_safepoint_end_time_nsE",
	[CURRENT_TYPE] = "_ZN16SafepointTracing13_current_typeE",
	[OPERATION_NAMES] = "_ZN12VM_Operation6_namesE",
	[CURRENT_OPERATION] = "_ZN8VMThread17_cur_vm_operationE",
	[QUEUE] = "_ZN8VMThread9_vm_queueE",
};

struct search {
	const struct hotspot *jvm;
	uint64_t bias;
	struct safepoints *safepoints;
	uint64_t addresses[VARIABLE_COUNT];
	size_t operation_count;
};

static void add_operation(struct safepoints *safepoints, uint64_t key, const char *name)
{
	if (safepoints->operations.count < MAX_OPERATIONS &&
	    !map_find(&safepoints->operations, key))
		map_insert(&safepoints->operations, key)->pointer = xstrdup(name);
}

static void visit_variable(void *context, const char *name, uint64_t address, uint64_t size)
{
	struct search *search = context;
	address += search->bias;
	if (text_starts_with(name, VTABLE_PREFIX)) {
		const char *class = name + strlen(VTABLE_PREFIX);
		class += strspn(class, "0123456789");
		if (hotspot_version(search->jvm) < FIRST_JDK_WITH_TRACING &&
		    text_starts_with(class, "VM_") && !text_equals(class, "VM_Dummy"))
			add_operation(search->safepoints, address + VTABLE_HEADER_BYTES,
				      class + strlen("VM_"));
		return;
	}
	for (enum variable variable = 0; variable < VARIABLE_COUNT; variable++)
		if (text_equals(name, variable_names[variable]))
			search->addresses[variable] = address;
	if (address == search->addresses[OPERATION_NAMES])
		search->operation_count = MIN(size / 8, MAX_OPERATIONS);
}

// The names are read now, because the last safepoints may be decoded after the JVM has exited.
static void read_operation_names(const struct search *search)
{
	CLEANUP(memory_cache_clear) struct memory_cache cache = {*hotspot_memory(search->jvm)};
	struct memory memory = memory_cached(&cache);
	for (size_t type = 0; type < search->operation_count; type++) {
		char name[PAUSE_NAME_SIZE];
		uint64_t text = memory_word(&memory, search->addresses[OPERATION_NAMES] + 8 * type);
		if (memory_string(&memory, text, name, sizeof(name)))
			add_operation(search->safepoints, type, name);
	}
}

// Returns false if the JVM keeps no counters.
static bool find_counters(const struct hotspot *jvm, struct pause_config *config)
{
	CLEANUP(perf_data_clear) struct perf_data data;
	if (!perf_data_read_memory(jvm, &data))
		return false;
	// A JVM adds this counter only at the end of its start, long after its VM thread.
	uint64_t frequency = perf_data_number(&data, "sun.os.hrt.frequency");
	if (frequency && frequency != NS_PER_S)
		return false;
	static const char *const required[PAUSE_REQUIRED_WORDS] = {
		[WORD_COUNT] = "sun.rt.safepoints",
		[WORD_SYNC_TIME] = "sun.rt.safepointSyncTime",
		[WORD_SAFEPOINT_TIME] = "sun.rt.safepointTime",
		[WORD_APPLICATION_TIME] = "sun.rt.applicationTime",
	};
	for (size_t i = 0; i < ARRAY_SIZE(required); i++) {
		config->words[i] = perf_data_address(&data, required[i], PERF_DATA_NUMBER);
		if (!config->words[i])
			return false;
	}
	config->text = perf_data_address(&data, "sun.gc.lastCause", PERF_DATA_TEXT);
	// Under the other collectors, this counter includes the pauses of concurrent collections
	// too.
	if (hotspot_flag(jvm, "UseG1GC") || hotspot_flag(jvm, "UseParallelGC") ||
	    hotspot_flag(jvm, "UseSerialGC"))
		config->words[WORD_FULL_COLLECTIONS] = perf_data_address(
			&data, "sun.gc.collector.1.invocations", PERF_DATA_NUMBER);
	return true;
}

static bool find_timestamps(const struct search *search, struct pause_config *config)
{
	const uint64_t *found = search->addresses;
	config->words[WORD_COUNT] = found[ID];
	config->words[WORD_BEGAN_AT] = found[BEGIN_TIME];
	config->words[WORD_SYNCHRONIZED_AT] = found[SYNC_TIME];
	config->words[WORD_ENDED_AT] = found[END_TIME];
	return found[ID] && found[BEGIN_TIME] && found[SYNC_TIME] && found[END_TIME];
}

struct error *safepoint_places_find(const struct hotspot *jvm, const struct probed_file *libjvm,
				    struct pause_config *ret_config,
				    struct safepoints *ret_safepoints)
{
	if (!process_has_thread(libjvm->pid, VM_THREAD_NAME))
		return error_hint(
			error_create("none of its threads is called " VM_THREAD_NAME),
			"early updates of JDK 8 do not name their threads: use a newer one");
	struct search search = {jvm, libjvm->bias, ret_safepoints};
	if (libjvm->elf)
		elf_each_variable(libjvm->elf, visit_variable, &search);

	const struct layout *layout = hotspot_layout(jvm);
	struct pause_config config = {
		.thread_name = VM_THREAD_NAME,
		.words[WORD_STATE] = search.addresses[STATE],
		.words[WORD_COLLECTIONS] =
			hotspot_read(jvm, 0, layout->java_heap) + layout->collection_count.offset,
	};
	bool has_tracing = hotspot_version(jvm) >= FIRST_JDK_WITH_TRACING;
	if (find_counters(jvm, &config))
		ret_safepoints->source = has_tracing ? FROM_COUNTERS : FROM_OLD_COUNTERS;
	else if (find_timestamps(&search, &config))
		ret_safepoints->source = FROM_TIMESTAMPS;
	else
		return error_hint(error_create("it has no counter sun.rt.safepoints"),
				  "start it without -XX:-UsePerfData; -XX:+PerfDisableSharedMem "
				  "keeps the counters out of /tmp");

	if (has_tracing && search.addresses[CURRENT_TYPE]) {
		config.words[WORD_OPERATION_TYPE] = search.addresses[CURRENT_TYPE];
		read_operation_names(&search);
	} else if (!has_tracing && search.addresses[CURRENT_OPERATION] && search.addresses[QUEUE]) {
		config.operation = search.addresses[CURRENT_OPERATION];
		config.queue = search.addresses[QUEUE];
		config.queue_head = QUEUE_HEAD_OFFSET;
		config.operation_next = OPERATION_NEXT_OFFSET;
	}
	*ret_config = config;
	return NULL;
}

bool safepoint_places_read(const struct hotspot *jvm, const struct pause_config *config,
			   struct pause_reading *ret)
{
	*ret = (struct pause_reading){0};
	for (size_t i = 0; i < PAUSE_WORDS; i++)
		if (config->words[i] && !memory_read(hotspot_memory(jvm), &ret->words[i],
						     sizeof(ret->words[i]), config->words[i]))
			return false;
	return true;
}
