#include "runtime/hotspot/context_config.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "profile/model/copy.h"
#include "runtime/hotspot/context_classes.h"

#define SPAN_KEY_NAME "opentelemetry-trace-span-key"
// A class sets its static field some time after it was loaded, and SLF4J replaces its first
// adapter. So the fields are read again, often after a new class and then more and more rarely.
#define MAX_PAUSE_NS (2 * NS_PER_S)

struct context_finder {
	pid_t pid;
	struct string_vec keys; // borrowed
	struct context_classes classes;
	uint64_t news_ns, built_ns;
	struct hotspot_context_config base;   // all but the libraries' classes and the sources
	union runtime_context_config *config; // or NULL
	bool was_disturbed;		      // by a collection, in the last attempt
};

struct context_finder *context_finder_create(pid_t pid, const struct string_vec *keys)
{
	struct context_finder finder = {pid, *keys, {.wants_logging = keys->count}};
	return xmemdup(&finder, sizeof(finder));
}

void context_finder_destroy(struct context_finder *finder)
{
	if (!finder)
		return;
	context_classes_clear(&finder->classes);
	free(finder->config);
	free(finder);
}

bool context_finder_expects_contexts(const struct context_finder *finder)
{
	return finder->config || finder->was_disturbed;
}

const union runtime_context_config *context_finder_config(const struct context_finder *finder)
{
	return finder->config;
}

struct builder {
	const struct context_finder *finder;
	struct heap *heap;
	struct profile *notes;
	struct hotspot_context_config *config;
};

static struct context_name describe_name(const char *name, bool is_utf16)
{
	struct context_string string = {0};
	uint32_t hash = 0;
	for (; *name && string.size < sizeof(string.words); name++, string.size += 1 + is_utf16) {
		((char *)string.words)[string.size] = *name;
		hash = 31 * hash + *name;
	}
	return (struct context_name){context_digest(&string), hash ^ hash >> 16};
}

static uint16_t array_header_size(const struct heap *heap, uint64_t klass)
{
	return heap_array_header_size(
		hotspot_read(heap_jvm(heap), klass, heap_fields(heap)->layout_helper));
}

static void add_jdk_class(const struct builder *builder, const struct found_class *class)
{
	struct hotspot_context_config *config = builder->config;
	const __u16 *fields = class->layout.fields;
	enum class_role characters =
		hotspot_version(heap_jvm(builder->heap)) == 8 ? ROLE_CHARS : ROLE_BYTES;
	if (class->role == ROLE_LOCAL_MAP) {
		config->table = fields[0];
	} else if (class->role == ROLE_LOCAL_ENTRY) {
		config->entry_value = fields[0];
	} else if (class->role == ROLE_LOCAL) {
		config->local_hash = fields[0];
	} else if (class->role == ROLE_REFERENCE) {
		config->referent = fields[0];
	} else if (class->role == ROLE_HASH_NODE) {
		config->node_key = fields[0];
		config->node_value = fields[1];
		config->node_next = fields[2];
	} else if (class->role == characters) {
		config->characters = array_header_size(builder->heap, class->klass);
	} else if (class->layout.kind == CONTEXT_ARRAY_MAP) {
		config->references = array_header_size(builder->heap, class->klass);
	} else if (class->layout.kind == CONTEXT_STRING) {
		config->string_value = fields[0];
		config->string_coder = heap_declared_offset(builder->heap, class->klass, "coder");
	}
}

static void describe_jvm(const struct builder *builder)
{
	struct hotspot_context_config *config = builder->config;
	const struct hotspot *jvm = heap_jvm(builder->heap);
	const struct layout *layout = hotspot_layout(jvm);
	config->heap = *heap_layout(builder->heap);
	config->collection_count =
		hotspot_read(jvm, 0, layout->java_heap) + layout->collection_count.offset;
	config->array_length = heap_array_length_offset(builder->heap);
	uint64_t thread = hotspot_read(jvm, 0, heap_fields(builder->heap)->thread_class);
	config->thread_maps[0] = heap_declared_offset(builder->heap, thread, "threadLocals");
	config->thread_maps[1] =
		heap_declared_offset(builder->heap, thread, "inheritableThreadLocals");

	bool is_utf16 = !hotspot_flag(jvm, "CompactStrings");
	config->span_key = describe_name(SPAN_KEY_NAME, is_utf16).digest;
	VEC_FOREACH(key, &builder->finder->keys)
		if (config->key_count < MAX_CONTEXT_KEYS)
			config->keys[config->key_count++] = describe_name(*key, is_utf16);
	VEC_FOREACH(class, &builder->finder->classes.found)
		add_jdk_class(builder, class);
}

// Without a way to tell a pause, a read could give another thread's ids.
static bool can_read(const struct builder *builder)
{
	const struct hotspot_context_config *config = builder->config;
	return config->table && config->entry_value && config->local_hash && config->referent &&
	       config->characters && config->references && config->string_value &&
	       config->thread_maps[0] && config->thread_maps[1] &&
	       hotspot_layout(heap_jvm(builder->heap))->collection_count.exists &&
	       (config->heap.in_pause || config->heap.zgc.bad_mask);
}

static uint64_t find_logging_local(const struct builder *builder, uint64_t adapter)
{
	uint64_t local = context_adapter_local(builder->heap, adapter);
	CLEANUP(free)
	char *name = local ? NULL
			   : hotspot_class_name(heap_jvm(builder->heap),
						heap_klass(builder->heap, adapter));
	if (name && !context_adapter_is_empty(name))
		profile_warn(builder->notes,
			     "--context cannot read the logging context of pid %d, because it is "
			     "kept by %s; only the default ones of Logback and Log4j 2 are read",
			     builder->finder->pid, name);
	return local;
}

static void add_source(const struct builder *builder, const struct found_class *class)
{
	struct hotspot_context_config *config = builder->config;
	struct heap *heap = builder->heap;
	bool is_logging = class->role == ROLE_LOG_FACADE;
	uint64_t local = heap_static_reference(
		heap, (struct static_field){class->klass, class->layout.fields[0]});
	if (local && is_logging)
		local = find_logging_local(builder, local);
	if (!local || !heap_is_instance(heap, local, "java/lang/ThreadLocal"))
		return;
	if (config->source_count == MAX_CONTEXT_SOURCES) {
		profile_warn(builder->notes,
			     "pid %d has more than %d copies of OpenTelemetry and of logging "
			     "libraries, so the contexts of the oldest are not read",
			     builder->finder->pid, MAX_CONTEXT_SOURCES);
		return;
	}
	config->sources[config->source_count++] = (struct context_source){
		.hash = heap_integer(heap, local, "java/lang/ThreadLocal.threadLocalHashCode", 4),
		.is_inheritable = heap_is_instance(heap, local, "java/lang/InheritableThreadLocal"),
		.is_logging = is_logging,
	};
}

// The JDK's classes come first, and then the newest, so that a limit leaves out the oldest copies.
static void add_classes(const struct builder *builder, bool of_jdk)
{
	struct hotspot_context_config *config = builder->config;
	const struct context_classes *classes = &builder->finder->classes;
	for (size_t i = classes->found.count; i--;) {
		const struct found_class *class = &classes->found.items[i];
		if (class->is_of_jdk != of_jdk)
			continue;
		if (class->is_broken) {
			profile_warn(builder->notes,
				     "the class %s of pid %d lacks a field that Smolder reads, so "
				     "trace ids or --context values are missing; please report the "
				     "library's version",
				     text_basename(class->pattern), builder->finder->pid);
		} else if (class->role == ROLE_TRACE_STORAGE || class->role == ROLE_LOG_FACADE) {
			add_source(builder, class);
		} else if (class->layout.kind && config->class_count < MAX_CONTEXT_CLASSES) {
			config->klasses[config->class_count] = class->klass;
			config->classes[config->class_count++] = class->layout;
		}
	}
}

bool context_finder_update(struct context_finder *finder, struct heap *heap, struct profile *notes)
{
	bool has_news = context_classes_update(&finder->classes, heap);
	if (!finder->classes.has_library)
		return false;
	uint64_t now_ns = clock_monotonic_ns();
	if (has_news) {
		finder->news_ns = now_ns;
		memset(&finder->base, 0, sizeof(finder->base));
		describe_jvm(&(struct builder){finder, heap, notes, &finder->base});
	}
	if (now_ns < finder->built_ns + MIN((now_ns - finder->news_ns) / 4, MAX_PAUSE_NS))
		return false;

	// The warnings count only if no collection has disturbed the reads.
	CLEANUP(profile_destroy) struct profile *warnings = profile_create(RESOLUTION_NONE);
	struct hotspot_context_config config = finder->base;
	struct builder builder = {finder, heap, warnings, &config};
	struct heap_epoch before = heap_epoch(heap);
	add_classes(&builder, true);
	if (can_read(&builder))
		add_classes(&builder, false);
	struct heap_epoch after = heap_epoch(heap);
	finder->was_disturbed = before.in_pause || after.in_pause || before.number != after.number;
	if (finder->was_disturbed) {
		finder->built_ns = 0;
		return false;
	}
	finder->built_ns = now_ns;
	profile_merge_header(notes, warnings);

	// A process that has ended gives no sources, but its last samples are still to come.
	if (!config.source_count ||
	    (finder->config && !memcmp(&finder->config->hotspot, &config, sizeof(config))))
		return false;
	finder->config = finder->config ?: xmalloc(sizeof(*finder->config));
	finder->config->hotspot = config;
	return true;
}
