#include "heap/retained.h"

#include "heap/dominators.h"
#include "heap/path_tree.h"

#define MAX_STEPS 1000000
#define MIN_STEPS 10000
#define MEMO_SIZE (1 << 14)

static const char *const root_markers[ROOT_KIND_COUNT] = {
	[ROOT_STATIC] = MARKER_STATIC,	  [ROOT_THREAD] = "[thread]",
	[ROOT_CLASS] = "[class]",	  [ROOT_JNI] = "[JNI global]",
	[ROOT_STACK] = "[stack]",	  [ROOT_JVM] = "[JVM]",
	[ROOT_SOFT] = "[soft reference]", [ROOT_FINALIZER] = "[finalizer]",
};

// How an object is held. A "hold" is one of these in the low bits, below the name of a field: the
// one that refers to the object, or else the last one before it that is not inside a collection.
enum hold_kind {
	HOLD_UNKNOWN,
	HOLD_FIELD,   // by a field of its dominator
	HOLD_PART,    // by a field of its dominator, which is a collection
	HOLD_ELEMENT, // by its dominator, which is an array or a collection's node
	HOLD_SHARED,  // by several objects
	HOLD_ROOT,    // plus an enum root_kind
};

#define HOLD_BITS 4
_Static_assert(HOLD_ROOT + ROOT_KIND_COUNT <= 1 << HOLD_BITS, "a hold has room for each kind");

struct namer {
	const struct graph *graph;
	const struct dominators *found;
	struct profile *profile;
	struct path_tree *paths;
	uint32_t *holds, *path_of; // by number
	uint32_t *frames;	   // by the id of a name, or 0
	struct memo {
		uint32_t parent, hold, shape, path;
	} * memos;
};

static uint32_t make_hold(uint32_t field, unsigned kind)
{
	return field << HOLD_BITS | kind;
}

static unsigned hold_kind(uint32_t hold)
{
	return hold & ((1 << HOLD_BITS) - 1);
}

static uint32_t frame_of(const struct namer *namer, uint32_t name, enum frame_kind kind)
{
	uint32_t *frame = &namer->frames[2 * name + (kind == FRAME_CLASS)];
	if (!*frame) {
		struct frame_text text = {shapes_name(&namer->graph->shapes, name), .kind = kind};
		*frame = profile_add_frame_text(namer->profile, &text);
	}
	return *frame;
}

static uint32_t add_marker(const struct namer *namer, uint32_t path, const char *marker)
{
	return path_tree_extend(namer->paths, path, profile_add_marker(namer->profile, marker),
				ROLE_PLAIN);
}

static uint32_t add_field(const struct namer *namer, uint32_t path, uint32_t field)
{
	return field ? path_tree_extend(namer->paths, path, frame_of(namer, field, FRAME_JAVA),
					ROLE_PLAIN)
		     : path;
}

static uint32_t add_class(const struct namer *namer, uint32_t path, const struct shape *shape)
{
	return path_tree_extend(namer->paths, path, frame_of(namer, shape->name, FRAME_CLASS),
				shape->role);
}

// For a recursive structure, this returns the place where the path already has this field and
// class. Otherwise it returns 0.
static uint32_t find_repetition(const struct namer *namer, uint32_t path, uint32_t field,
				const struct shape *shape)
{
	const struct step *steps = namer->paths->steps.items;
	uint32_t class_frame = frame_of(namer, shape->name, FRAME_CLASS);
	if (shape->role == ROLE_PLAIN && steps[path].frame == class_frame)
		return path;
	uint32_t field_frame = field ? frame_of(namer, field, FRAME_JAVA) : 0;
	for (; field && path; path = steps[path].parent)
		if (steps[path].frame == class_frame &&
		    steps[steps[path].parent].frame == field_frame)
			return path;
	return 0;
}

static uint32_t path_below(const struct namer *namer, uint32_t parent, uint32_t hold,
			   const struct shape *shape)
{
	unsigned kind = hold_kind(hold);
	uint32_t field = hold >> HOLD_BITS;
	if (kind >= HOLD_ROOT) {
		parent = add_marker(namer, 0, root_markers[kind - HOLD_ROOT]);
		return add_class(namer, add_field(namer, parent, field), shape);
	}
	enum shape_role above = namer->paths->steps.items[parent].role;
	bool in_collection = above == ROLE_COLLECTION || above == ROLE_NODE;
	bool is_container = shape->role == ROLE_ARRAY || shape->role == ROLE_COLLECTION;
	if (in_collection && (shape->role == ROLE_NODE || (kind == HOLD_PART && is_container)))
		return parent;
	bool is_shared = kind == HOLD_SHARED && !in_collection && above != ROLE_ARRAY;
	if (kind != HOLD_FIELD && !is_shared)
		field = 0;
	uint32_t earlier = find_repetition(namer, parent, field, shape);
	if (earlier)
		return earlier;
	if (is_shared)
		parent = add_marker(namer, parent, MARKER_SHARED);
	return add_class(namer, add_field(namer, parent, field), shape);
}

// An entry leaves its thread's path for one that is named after what holds its ThreadLocal. So the
// values of all threads add up.
static uint32_t path_of_thread_local(const struct namer *namer, uint32_t node)
{
	const struct graph *graph = namer->graph;
	const struct shape *shape = graph_shape(graph, node);
	uint64_t slot = (uint64_t)graph->nodes.items[node].first_slot + shape->strong_count;
	uint32_t key = slot < graph_slots_end(graph, node) ? graph->slots.items[slot] : 0;
	uint32_t path = add_marker(namer, 0, MARKER_THREAD_LOCAL);
	if (!key)
		return add_marker(namer, path, "[stale entry]");
	if (namer->holds[key] >> HOLD_BITS)
		return add_field(namer, path, namer->holds[key] >> HOLD_BITS);
	return add_class(namer, path, graph_shape(graph, namer->found->nodes[key]));
}

static uint32_t find_path(const struct namer *namer, uint32_t number, uint32_t node)
{
	const struct shape *shape = graph_shape(namer->graph, node);
	if (shape->role == ROLE_THREAD_LOCAL_ENTRY)
		return path_of_thread_local(namer, node);
	struct memo wanted = {namer->path_of[namer->found->dominators[number]],
			      namer->holds[number], namer->graph->nodes.items[node].shape};
	uint32_t hash = (wanted.parent * 40503 + wanted.hold * 131 + wanted.shape) * 2654435761U;
	struct memo *memo = &namer->memos[(hash >> 16) % MEMO_SIZE];
	if (memo->parent != wanted.parent || memo->hold != wanted.hold ||
	    memo->shape != wanted.shape) {
		wanted.path = path_below(namer, wanted.parent, wanted.hold, shape);
		*memo = wanted;
	}
	return memo->path;
}

// A dominator comes before any other parent, so the first hold that an object gets is the right
// one.
static void hold_children(const struct namer *namer, uint32_t number, uint32_t node)
{
	const struct graph *graph = namer->graph;
	const struct shape *shape = graph_shape(graph, node);
	uint32_t first = graph->nodes.items[node].first_slot;
	uint32_t count = MIN(graph_slots_end(graph, node) - first, shape->strong_count);
	for (uint32_t i = 0; i < count; i++) {
		uint32_t child = graph->slots.items[first + i];
		if (child <= number || namer->holds[child])
			continue;
		bool dominates = namer->found->dominators[child] == number;
		if (!dominates && namer->found->parents[child] != number)
			continue;
		const struct shape_field *field =
			i < shape->field_count ? shapes_field(&graph->shapes, shape, i) : NULL;
		enum shape_role role = field ? field->role : ROLE_ARRAY;
		enum hold_kind kind = !dominates		? HOLD_SHARED
				      : role == ROLE_PLAIN	? HOLD_FIELD
				      : role == ROLE_COLLECTION ? HOLD_PART
								: HOLD_ELEMENT;
		namer->holds[child] = make_hold(
			role == ROLE_PLAIN ? field->name : namer->holds[number] >> HOLD_BITS, kind);
	}
}

static void name_all(const struct namer *namer, struct retained_totals *totals)
{
	const struct dominators *found = namer->found;
	VEC_FOREACH(root, &found->roots)
		namer->holds[root->number] = make_hold(root->field, HOLD_ROOT + root->kind);
	bool on_stack = false;
	for (uint32_t number = 1; number < found->count; number++) {
		__builtin_prefetch(
			&namer->graph->nodes.items[found->nodes[MIN(number + 16, found->count)]]);
		uint32_t node = found->nodes[number];
		uint32_t path = namer->path_of[number] = find_path(namer, number, node);
		hold_children(namer, number, node);
		uint64_t bytes = 8 * (uint64_t)namer->graph->nodes.items[node].words;
		namer->paths->steps.items[path].objects++;
		namer->paths->steps.items[path].bytes += bytes;
		if (!found->parents[number])
			on_stack = hold_kind(namer->holds[number]) == HOLD_ROOT + ROOT_STACK;
		totals->bytes += bytes;
		totals->stack_bytes += on_stack ? bytes : 0;
	}
}

// The paths get the memory that the search for dominators has given back or left unused.
static size_t steps_within_budget(const struct graph *graph)
{
	uint64_t held = graph_memory(graph) + 5 * sizeof(uint32_t) * graph->nodes.count;
	uint64_t steps = (graph->budget.bytes - held) / PATH_TREE_BYTES_PER_STEP;
	return MIN(MAX(steps, MIN_STEPS), MAX_STEPS);
}

bool retained_write(struct graph *graph, struct sample sample, struct profile *profile,
		    struct retained_totals *ret)
{
	graph_link(graph);
	CLEANUP(dominators_clear) struct dominators found;
	if (!dominators_find(graph, &found))
		return false;
	CLEANUP(path_tree_clear) struct path_tree paths;
	path_tree_init(&paths, steps_within_budget(graph));
	struct namer namer = {
		.graph = graph,
		.found = &found,
		.profile = profile,
		.paths = &paths,
		.holds = graph_allocate_numbers(found.count),
		.path_of = graph_allocate_numbers(found.count),
		.frames = graph_allocate_numbers(2 * intern_count(&graph->shapes.names)),
		.memos = xcalloc(MEMO_SIZE, sizeof(struct memo)),
	};
	*ret = (struct retained_totals){0};
	name_all(&namer, ret);
	free(namer.holds);
	free(namer.path_of);
	free(namer.frames);
	free(namer.memos);
	dominators_clear(&found);

	struct event event = event_from_descriptor(event_descriptor(EVENT_RETAINED));
	sample.event = profile_add_event(profile, &event);
	path_tree_write(&paths, sample, profile);
	return true;
}
