// The walker keeps the objects of old spaces from round to round, but what they refer to may have
// moved, and the application goes on changing them. So each round ends with repairs, which the code
// calls mending: each doubtful slot is read again, and if it leads to an object that no space has
// shown, that object is read by itself.
#include "runtime/hotspot/objects/references.h"

#include "runtime/hotspot/objects/roots.h"

// These two values stand in place of the round since which a granule's objects have stayed in
// place. The first means that the objects are young, or that there are none.
#define SINCE_NEVER UINT32_MAX
// The second means that one of the objects is a large array, or was read by itself and is valid for
// one round only.
#define SINCE_FICKLE (UINT32_MAX - 1)

#define LARGE_ARRAY_LENGTH 4096
// Each wave of reads finds the objects that were allocated during the previous wave.
#define MAX_WAVES 4
// The objects that are read one by one include the application's newest objects, and the
// application can make those faster than Smolder reads them.
#define MAX_SINGLE_OBJECTS (1 << 20)

// The nodes of one batch.
struct piece {
	uint32_t reading;
	uint32_t first, end;
	uint32_t round; // in which its slots were last right
	// All its slots led to old objects at the time when `forgettings` was `settled_at`.
	bool is_settled;
	uint32_t settled_at;
	bool is_old;
};

struct builder {
	struct walker *walker;
	struct graph *graph;
	struct slot_reader *slots;
	struct u64_vec constants;
	VEC(struct piece) pieces;
	uint32_t forgettings;	   // of old spaces
	struct u32_vec since;	   // by granule
	struct u32_vec queue_ends; // nodes

	// For the objects that are read alone.
	struct space_list spaces;
	uint32_t first_single; // node, or 0
	struct u32_vec too_new;
	bool is_full;
};

static uint32_t *since_of(struct builder *builder, uint32_t place)
{
	while (builder->since.count <= place_granule(place))
		VEC_PUSH(&builder->since, SINCE_NEVER);
	return &builder->since.items[place_granule(place)];
}

// A concurrent queue itself, which has the head, or the last node of one.
static bool is_end_of_queue(const struct graph *graph, uint32_t node)
{
	const struct shape *shape = graph_shape(graph, node);
	const uint32_t *slots = graph->slots.items + graph->nodes.items[node].first_slot;
	return shape->is_concurrent_queue || (shape->queue_link && !slots[shape->queue_link - 1]);
}

static bool add(void *context, const struct scan_batch *batch, struct reading reading)
{
	struct builder *builder = context;
	struct graph *graph = builder->graph;
	uint32_t first = graph->nodes.count;
	slots_expire(builder->slots);
	for (size_t i = 0; i < batch->count; i++) {
		const struct heap_object *object = &batch->objects[i];
		if (!slots_add_object(builder->slots, &batch->window, object))
			return false;
		uint32_t node = graph->nodes.count - 1;
		uint32_t *since = since_of(builder, graph->node_places.items[node]);
		// A map that grows empties its old table, and may have done so since it was read.
		if (object->length >= LARGE_ARRAY_LENGTH &&
		    object->klass->kind == KLASS_REFERENCE_ARRAY)
			*since = SINCE_FICKLE;
		else if (*since == SINCE_NEVER && reading.age == SPACE_OLD)
			*since = reading.first_round;
		if (is_end_of_queue(graph, node))
			VEC_PUSH(&builder->queue_ends, node);
	}
	if (graph->nodes.count > first)
		VEC_PUSH(&builder->pieces,
			 {reading.id, first, graph->nodes.count, walker_round(builder->walker),
			  .is_old = reading.age == SPACE_OLD});
	return graph_has_room(graph, 0, 0);
}

static void forget(void *context)
{
	struct builder *builder = context;
	struct graph *graph = builder->graph;
	slots_start_round(builder->slots);
	if (builder->first_single)
		graph_remove(graph, builder->first_single, graph->nodes.count);
	builder->first_single = 0;
	size_t kept = 0;
	VEC_FOREACH(piece, &builder->pieces) {
		if (walker_keeps(builder->walker, piece->reading)) {
			builder->pieces.items[kept++] = *piece;
			continue;
		}
		for (uint32_t node = piece->first; node < piece->end; node++)
			*since_of(builder, graph->node_places.items[node]) = SINCE_NEVER;
		graph_remove(graph, piece->first, piece->end);
		builder->forgettings += piece->is_old;
	}
	builder->pieces.count = kept;
	kept = 0;
	VEC_FOREACH(node, &builder->queue_ends)
		if (*node < graph->nodes.count && graph->node_places.items[*node])
			builder->queue_ends.items[kept++] = *node;
	builder->queue_ends.count = kept;
}

// `is_new` says that the reference was read after the spaces were listed.
static void read_single(struct builder *builder, uint32_t place, bool is_new)
{
	struct graph *graph = builder->graph;
	if (!place || places_has_start(&graph->places, place) || builder->is_full ||
	    graph->nodes.count - builder->first_single >= MAX_SINGLE_OBJECTS)
		return;
	uint64_t address = places_address(&graph->places, place);
	const struct space *space = space_list_find(&builder->spaces, address);
	// An older reference comes from a dead object, and leads to memory that has been freed.
	if (!space && is_new && builder->too_new.count < MAX_SINGLE_OBJECTS)
		VEC_PUSH(&builder->too_new, place);
	if (!space)
		return;
	struct scan_batch batch = scanner_read_one(walker_scanner(builder->walker), space, address);
	if (!batch.count)
		return;
	*since_of(builder, place) = SINCE_FICKLE;
	builder->is_full = !slots_add_object(builder->slots, &batch.window, batch.objects) ||
			   !graph_has_room(graph, 0, 0);
}

// Returns whether the slot leads to an old object, so that it need not be looked at again.
static bool mend_slot(struct builder *builder, const struct piece *piece, uint32_t node,
		      uint32_t slot)
{
	struct graph *graph = builder->graph;
	uint32_t round = walker_round(builder->walker);
	uint32_t place = graph->slots.items[slot], since = *since_of(builder, place);
	if (places_has_start(&graph->places, place) && since != SINCE_FICKLE &&
	    (since <= piece->round || piece->round == round))
		return since <= round;
	uint32_t now = graph->slots.items[slot] = slots_read_again(builder->slots, node, slot);
	if (!slots_is_guess(builder->slots, node, slot))
		read_single(builder, now, now != place);
	return !now || (places_has_start(&graph->places, now) && *since_of(builder, now) <= round);
}

// This is much faster than mending, and holds unless an old space has been forgotten.
static bool is_still_settled(struct builder *builder, struct piece *piece)
{
	if (!piece->is_settled || piece->settled_at == builder->forgettings)
		return piece->is_settled;
	const struct graph *graph = builder->graph;
	uint32_t end = graph_slots_end(graph, piece->end - 1), latest = 0;
	for (uint32_t slot = graph->nodes.items[piece->first].first_slot; slot < end; slot++) {
		uint32_t place = graph->slots.items[slot];
		latest = MAX(latest, place ? builder->since.items[place_granule(place)] : 0);
	}
	piece->settled_at = builder->forgettings;
	return piece->is_settled = latest <= piece->round;
}

static void mend_piece(struct builder *builder, struct piece *piece)
{
	const struct graph *graph = builder->graph;
	bool is_settled = true;
	slots_expire(builder->slots);
	for (uint32_t node = piece->first; node < piece->end; node++) {
		uint32_t end = graph_slots_end(graph, node);
		for (uint32_t slot = graph->nodes.items[node].first_slot; slot < end; slot++)
			if (graph->slots.items[slot])
				is_settled &= mend_slot(builder, piece, node, slot);
	}
	if (walker_is_interrupted(builder->walker))
		return;
	piece->round = walker_round(builder->walker);
	piece->is_settled = is_settled;
	piece->settled_at = builder->forgettings;
}

// A queue of java.util.concurrent links a node to itself when it removes the node, so a head that
// was read before the nodes may lead nowhere. This reads the head again after the nodes, and also
// each node that was the last of its queue when it was read. The head then leads to all the rest.
static void mend_queues(struct builder *builder)
{
	struct graph *graph = builder->graph;
	slots_expire(builder->slots);
	VEC_FOREACH(node, &builder->queue_ends) {
		uint32_t end = graph_slots_end(graph, *node);
		for (uint32_t slot = graph->nodes.items[*node].first_slot; slot < end; slot++) {
			graph->slots.items[slot] = slots_read_again(builder->slots, *node, slot);
			read_single(builder, graph->slots.items[slot], true);
		}
	}
}

// Follows the references of the objects that were read alone, from this node on.
static uint32_t follow_singles(struct builder *builder, uint32_t node)
{
	const struct graph *graph = builder->graph;
	for (; node < graph->nodes.count; node++) {
		if (node % 256 == 0 && walker_is_interrupted(builder->walker))
			break;
		uint32_t end = graph_slots_end(graph, node);
		for (uint32_t slot = graph->nodes.items[node].first_slot; slot < end; slot++)
			if (!slots_is_guess(builder->slots, node, slot))
				read_single(builder, graph->slots.items[slot], true);
	}
	return node;
}

static bool finish(void *context)
{
	struct builder *builder = context;
	struct walker *walker = builder->walker;
	struct graph *graph = builder->graph;
	builder->first_single = graph->nodes.count;
	builder->too_new.count = 0;
	spaces_list(walker_spaces(walker), &builder->spaces);
	VEC_FOREACH(piece, &builder->pieces) {
		if (is_still_settled(builder, piece))
			continue;
		if (walker_is_interrupted(walker))
			return true;
		mend_piece(builder, piece);
	}
	mend_queues(builder);
	roots_read(walker_klasses(walker), &builder->constants, builder->slots, graph);
	VEC_FOREACH(root, &graph->roots)
		read_single(builder, root->target, true);

	uint32_t followed = follow_singles(builder, builder->first_single);
	for (int wave = 0; wave < MAX_WAVES && builder->too_new.count; wave++) {
		CLEANUP(vec_free) struct u32_vec wanted = builder->too_new;
		builder->too_new = (struct u32_vec){0};
		spaces_list(walker_spaces(walker), &builder->spaces);
		VEC_FOREACH(place, &wanted)
			read_single(builder, *place, false);
		followed = follow_singles(builder, followed);
	}
	return !builder->is_full && graph_has_room(graph, 0, 0);
}

bool references_read(struct walker *walker, struct graph *graph, struct walk_report *ret)
{
	struct klasses *klasses = walker_klasses(walker);
	CLEANUP(slots_destroy)
	struct slot_reader *slots = slots_create(walker_spaces(walker), klasses, graph);
	struct builder builder = {walker, graph, slots};
	roots_find_constants(klasses, &builder.constants);
	bool is_whole =
		walker_run(walker, &(struct heap_visitor){&builder, add, forget, finish}, ret);
	VEC_FREE(&builder.constants);
	VEC_FREE(&builder.pieces);
	VEC_FREE(&builder.since);
	VEC_FREE(&builder.queue_ends);
	VEC_FREE(&builder.spaces.spaces);
	VEC_FREE(&builder.too_new);
	return is_whole;
}
