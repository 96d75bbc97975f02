#include "runtime/hotspot/context_classes.h"

#include "base/alloc.h"
#include "base/text.h"

// A server that deploys applications again and again loads new copies of their libraries.
#define MAX_FOUND_CLASSES 128

struct class_spec {
	// A leading '*' stands for the packages that the Java agent puts before its own copies.
	const char *pattern;
	enum context_kind kind;
	enum class_role role;
	const char *fields[3]; // each is a list of aliases, separated by '|'
	bool is_logging;
	bool has_subclasses; // that are in this table
};

// Every class here is a direct subclass of Object or of another row.
static const struct class_spec specs[] = {
	{"*opentelemetry/context/ThreadLocalContextStorage", .role = ROLE_TRACE_STORAGE,
	 .fields = {"THREAD_LOCAL_STORAGE"}},
	{"*opentelemetry/context/ArrayBasedContext", CONTEXT_ENTRIES, .fields = {"entries"}},
	{"*opentelemetry/context/DefaultContextKey", CONTEXT_KEY, .fields = {"name"}},
	{"*opentelemetry/sdk/trace/SdkSpan", CONTEXT_SPAN, .fields = {"context"}},
	// That is SdkSpan's name in early versions.
	{"*opentelemetry/sdk/trace/RecordEventsReadableSpan", CONTEXT_SPAN, .fields = {"context"}},
	{"*opentelemetry/api/trace/PropagatedSpan", CONTEXT_SPAN, .fields = {"spanContext"}},
	{"*opentelemetry/api/*/ImmutableSpanContext", .role = ROLE_PARENT, .has_subclasses = true},
	{"*opentelemetry/api/*/AutoValue_ImmutableSpanContext", CONTEXT_SPAN_CONTEXT,
	 .fields = {"traceId", "spanId"}},
	{"*instrumentation/api/internal/HttpRouteState", CONTEXT_ROUTE, .fields = {"route"}},

	{"org/slf4j/MDC", .role = ROLE_LOG_FACADE, .fields = {"mdcAdapter|MDC_ADAPTER"},
	 .is_logging = true},
	{"org/apache/logging/log4j/ThreadContext", .role = ROLE_LOG_FACADE,
	 .fields = {"contextMap"}, .is_logging = true},
	{"org/apache/logging/log4j/util/SortedArrayStringMap", CONTEXT_SORTED_MAP,
	 .fields = {"keys", "values", "size"}, .is_logging = true},
	{"java/util/Collections$SynchronizedMap", CONTEXT_MAP_WRAPPER, .fields = {"m"},
	 .is_logging = true},
	{"java/util/Collections$UnmodifiableMap", CONTEXT_MAP_WRAPPER, .fields = {"m"},
	 .is_logging = true},
	{"java/util/AbstractMap", .role = ROLE_PARENT, .is_logging = true, .has_subclasses = true},
	{"java/util/HashMap", CONTEXT_HASH_MAP, .fields = {"table"}, .is_logging = true},
	{"java/util/HashMap$Node", .role = ROLE_HASH_NODE, .fields = {"key", "value", "next"},
	 .is_logging = true},

	{"java/lang/Enum", .role = ROLE_PARENT, .has_subclasses = true},
	{"java/lang/String", CONTEXT_STRING, .fields = {"value"}},
	{"java/lang/ThreadLocal", .role = ROLE_LOCAL, .fields = {"threadLocalHashCode"}},
	{"java/lang/ThreadLocal$ThreadLocalMap", .role = ROLE_LOCAL_MAP, .fields = {"table"}},
	{"java/lang/ref/Reference", .role = ROLE_REFERENCE, .fields = {"referent"},
	 .has_subclasses = true},
	{"java/lang/ref/WeakReference", .role = ROLE_PARENT, .has_subclasses = true},
	{"java/lang/ThreadLocal$ThreadLocalMap$Entry", .role = ROLE_LOCAL_ENTRY,
	 .fields = {"value"}},
	{"[Ljava/lang/Object;", CONTEXT_ARRAY_MAP},
	{"[B", .role = ROLE_BYTES},
	{"[C", .role = ROLE_CHARS},
};

static const char *const adapter_fields[] = {
	"ch/qos/logback/classic/util/LogbackMDCAdapter.copyOnThreadLocal",
	"ch/qos/logback/classic/util/LogbackMDCAdapter.readWriteThreadLocalMap",
	"org/apache/logging/log4j/spi/CopyOnWriteSortedArrayThreadContextMap.localMap",
	"org/apache/logging/log4j/spi/DefaultThreadContextMap.localMap",
	"org/apache/logging/log4j/spi/DefaultThreadContextMap.localState", // from 2.24 on
};

uint64_t context_adapter_local(struct heap *heap, uint64_t adapter)
{
	uint64_t local = 0;
	for (size_t i = 0; i < ARRAY_SIZE(adapter_fields) && !local; i++)
		local = heap_reference(heap, adapter, adapter_fields[i]);
	return local;
}

bool context_adapter_is_empty(const char *class_name)
{
	// The last two adapters pass their values on to the other logging library.
	return text_matches_any(
		class_name, (const char *const[]){"*/NOPMDCAdapter", "*/NoOpThreadContextMap",
						  "*/Log4jMDCAdapter", "*/MDCContextMap", NULL});
}

static uint32_t find_field(const struct heap *heap, uint64_t klass, const char *aliases,
			   bool is_static)
{
	CLEANUP(free) char *copy = xstrdup(aliases);
	uint32_t offset = 0;
	for (char *rest = copy, *name; !offset && (name = strsep(&rest, "|"));)
		offset = is_static ? heap_find_static(heap, klass, name).offset
				   : heap_declared_offset(heap, klass, name);
	return offset <= UINT16_MAX ? offset : 0;
}

static uint64_t name_of(const struct heap *heap, uint64_t klass)
{
	return hotspot_read(heap_jvm(heap), klass, hotspot_layout(heap_jvm(heap))->klass.name);
}

static void remove_class(struct context_classes *classes, size_t index)
{
	struct found_class *items = classes->found.items;
	for (size_t i = 0; i < classes->cursors.count; i++)
		if (classes->cursors.items[i].parent == items[index].klass)
			classes->cursors.items[i].parent = 0;
	memmove(items + index, items + index + 1,
		(--classes->found.count - index) * sizeof(*items));
}

// Drops the classes whose address another class has taken. At the limit, it also drops the oldest
// class that is not the JDK's.
static void make_room(struct context_classes *classes, const struct heap *heap, uint64_t klass)
{
	for (size_t i = classes->found.count; i--;) {
		const struct found_class *old = &classes->found.items[i];
		if (old->klass == klass || name_of(heap, old->klass) != old->name)
			remove_class(classes, i);
	}
	for (size_t i = 0; classes->found.count == MAX_FOUND_CLASSES && i < MAX_FOUND_CLASSES; i++)
		if (!classes->found.items[i].is_of_jdk)
			remove_class(classes, i);
}

struct search {
	struct context_classes *classes;
	const struct heap *heap;
	struct u64_vec parents; // the new ones
	bool has_news;
};

static void add_class(struct search *search, uint64_t klass, const struct class_spec *spec)
{
	struct context_classes *classes = search->classes;
	struct found_class found = {klass, name_of(search->heap, klass), spec->role,
				    .layout.kind = spec->kind, .pattern = spec->pattern};
	VEC_FOREACH(known, &classes->found)
		if (known->klass == klass && known->name == found.name)
			return;
	found.is_of_jdk = text_starts_with(spec->pattern, "java/") || *spec->pattern == '[';
	bool is_source = spec->role == ROLE_TRACE_STORAGE || spec->role == ROLE_LOG_FACADE;
	for (size_t i = 0; i < ARRAY_SIZE(spec->fields) && spec->fields[i]; i++) {
		found.layout.fields[i] =
			find_field(search->heap, klass, spec->fields[i], is_source);
		found.is_broken |= !found.layout.fields[i];
	}
	make_room(classes, search->heap, klass);
	VEC_PUSH(&classes->found, found);
	if (spec->has_subclasses)
		VEC_PUSH(&search->parents, klass);
	classes->has_library |= is_source;
	search->has_news = true;
}

static void visit_class(void *context, uint64_t klass, const char *name)
{
	struct search *search = context;
	for (const struct class_spec *spec = specs; spec < specs + ARRAY_SIZE(specs); spec++)
		if ((!spec->is_logging || search->classes->wants_logging) &&
		    text_matches(name, spec->pattern))
			add_class(search, klass, spec);
}

static void add_cursor(struct context_classes *classes, uint64_t parent)
{
	VEC_FOREACH(cursor, &classes->cursors)
		if (!cursor->parent) {
			*cursor = (struct subclass_cursor){parent};
			return;
		}
	VEC_PUSH(&classes->cursors, {parent});
}

// Until a library is there, only the two parents that its first class can have are watched.
static bool is_watched(const struct context_classes *classes, size_t cursor)
{
	uint64_t parent = classes->cursors.items[cursor].parent;
	if (!cursor || classes->has_library)
		return parent;
	VEC_FOREACH(class, &classes->found)
		if (class->klass == parent)
			return text_equals(class->pattern, "java/lang/Enum");
	return false;
}

bool context_classes_update(struct context_classes *classes, const struct heap *heap)
{
	if (!classes->cursors.count)
		add_cursor(classes, subclasses_root(heap));
	bool has_news = false;
	for (bool again = true; again; has_news |= again) {
		struct search search = {classes, heap};
		for (size_t i = 0; i < classes->cursors.count; i++)
			if (is_watched(classes, i))
				subclasses_visit_new(heap, &classes->cursors.items[i], visit_class,
						     &search);
		VEC_FOREACH(parent, &search.parents)
			add_cursor(classes, *parent);
		VEC_FREE(&search.parents);
		again = search.has_news;
	}
	return has_news;
}

void context_classes_clear(struct context_classes *classes)
{
	VEC_FREE(&classes->found);
	VEC_FREE(&classes->cursors);
}
