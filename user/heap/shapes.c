#include "heap/shapes.h"

#include "base/alloc.h"
#include "base/text.h"
#include "profile/model/spelling.h"

#define THREAD_LOCAL_MAP "java/lang/ThreadLocal$ThreadLocalMap"

static const char *const node_patterns[] = {
	"java/util/*$*Node",   "java/util/*$Entry",	  "java/util/*$*Index",
	"java/util/*$TreeBin", "java/util/*$CounterCell", NULL,
};

static const char *const collection_patterns[] = {
	"java/util/*Map",
	"java/util/*List",
	"java/util/*Set",
	"java/util/*Queue",
	"java/util/*Deque",
	"java/util/*Collection",
	"java/util/ImmutableCollections$*",
	"java/util/Vector",
	"java/util/Hashtable",
	"java/util/Properties",
	THREAD_LOCAL_MAP,
	NULL,
};

static const char *const queue_patterns[] = {
	"java/util/concurrent/*Linked*Queue",
	"java/util/concurrent/*Linked*Deque",
	NULL,
};

static const struct {
	const char *class_name;
	enum root_kind tail;
} tails[] = {
	{"java/lang/ref/SoftReference", ROOT_SOFT},
	{"java/lang/ref/FinalReference", ROOT_FINALIZER},
	{"jdk/internal/vm/StackChunk", ROOT_STACK}, // the frames of a virtual thread
};

static enum shape_role role_of_class(const char *name)
{
	if (text_equals(name, THREAD_LOCAL_MAP "$Entry"))
		return ROLE_THREAD_LOCAL_ENTRY;
	if (text_matches_any(name, node_patterns))
		return ROLE_NODE;
	return text_matches_any(name, collection_patterns) ? ROLE_COLLECTION : ROLE_PLAIN;
}

static enum shape_role role_of_array(const char *name)
{
	if (name[1] != 'L' || !text_ends_with(name, ";"))
		return name[1] == '[' ? ROLE_ARRAY : ROLE_PLAIN;
	CLEANUP(free) char *element = xstrndup(name + 2, strlen(name) - 3);
	enum shape_role role = role_of_class(element);
	return role == ROLE_NODE || role == ROLE_THREAD_LOCAL_ENTRY ? ROLE_NODE : ROLE_ARRAY;
}

void shapes_clear(struct shapes *shapes)
{
	VEC_FREE(&shapes->list);
	VEC_FREE(&shapes->fields);
	intern_clear(&shapes->names);
}

size_t shapes_memory(const struct shapes *shapes)
{
	return shapes->list.count * sizeof(struct shape) +
	       shapes->fields.count * sizeof(struct shape_field) + intern_memory(&shapes->names);
}

// Frees the name.
static uint32_t add_name(struct shapes *shapes, char *name)
{
	if (!intern_count(&shapes->names))
		intern_add(&shapes->names, "", 0);
	uint32_t id = intern_add(&shapes->names, name, strlen(name));
	free(name);
	return id;
}

uint32_t shapes_add(struct shapes *shapes, const char *class_name)
{
	bool is_array = *class_name == '[';
	VEC_PUSH(&shapes->list, {
					.name = add_name(shapes, spelling_class(class_name)),
					.first_field = shapes->fields.count,
					.strong_count = is_array ? UINT32_MAX : 0,
					.tail = ROOT_NONE,
					.role = is_array ? role_of_array(class_name) : ROLE_PLAIN,
				});
	return shapes->list.count - 1;
}

static struct shape *newest(const struct shapes *shapes)
{
	return &shapes->list.items[shapes->list.count - 1];
}

void shapes_add_ancestor(struct shapes *shapes, const char *class_name)
{
	struct shape *shape = newest(shapes);
	if (shape->role == ROLE_PLAIN)
		shape->role = role_of_class(class_name);
	shape->is_concurrent_queue |= text_matches_any(class_name, queue_patterns);
	for (size_t i = 0; i < ARRAY_SIZE(tails); i++)
		if (text_equals(class_name, tails[i].class_name))
			shape->tail = tails[i].tail;
}

static void append_field(struct shapes *shapes, const char *owner, const char *name,
			 uint32_t offset)
{
	VEC_PUSH(&shapes->fields,
		 {add_name(shapes, spelling_method(owner, name)), offset, role_of_class(owner)});
	newest(shapes)->field_count++;
}

void shapes_add_field(struct shapes *shapes, const char *owner, const char *name, uint32_t offset)
{
	struct shape *shape = newest(shapes);
	bool of_reference = text_equals(owner, "java/lang/ref/Reference");
	// The collector chains unrelated references through `discovered`.
	if (shape->strong_count == UINT32_MAX || (of_reference && text_equals(name, "discovered")))
		return;
	append_field(shapes, owner, name, offset);
	if (of_reference && text_equals(name, "referent"))
		return;
	struct shape_field *fields = &shapes->fields.items[shape->first_field];
	struct shape_field added = fields[shape->field_count - 1];
	fields[shape->field_count - 1] = fields[shape->strong_count];
	fields[shape->strong_count++] = added;
	if (text_equals(name, "next") && text_matches(owner, "java/util/concurrent/*Linked*$*Node"))
		shape->queue_link = shape->strong_count;
}

void shapes_add_static(struct shapes *shapes, const char *owner, const char *name, uint32_t offset)
{
	append_field(shapes, owner, name, offset);
	newest(shapes)->tail = ROOT_STATIC;
}
