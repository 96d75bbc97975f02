#include "format/jfr/events.h"

#include "base/alloc.h"
#include "profile/model/profile.h"

enum {
	// The slots are few enough to stay in the processor's cache.
	SLOT_BITS = 9,
	ROUTE_COUNT = 256,
};

// A slot counts equal events until a different event needs it. Counting an event touches one place
// in memory, whereas making a sample of it takes look-ups in five tables.
struct slot {
	uint64_t key;
	uint64_t time, thread, stack, state; // of the first event
	uint32_t source;
	uint32_t count;
};

// Says what becomes of the events of one type. Routes are cached by the low bits of the type's id.
struct route {
	uint64_t type_id;
	struct jfr_type *with_stack; // the type, if it has a field for a stack
	uint32_t source; // the source's index, or the number of sources if none has the type
	bool is_known;
};

struct walk {
	const struct jfr_source *sources;
	size_t count;
	struct error *(*take)(void *context, const struct jfr_batch *batch);
	void *context;
	struct jfr_batch batch;
	struct slot slots[1 << SLOT_BITS];
	// A key takes long to compute, and the processor cannot predict whether its slot matches.
	// So keys are computed for several events before any of them is compared.
	struct slot keyed[JFR_BATCH_SIZE];
	size_t keyed_count;
};

static void choose_route(const struct walk *walk, const struct jfr_chunk *chunk, uint64_t type_id,
			 struct route *ret)
{
	*ret = (struct route){.type_id = type_id, .is_known = true};
	while (ret->source < walk->count && walk->sources[ret->source].type->id != type_id)
		ret->source++;
	struct jfr_type *type = map_get(&chunk->types_by_id, type_id);
	if (type && type->has_stack && type_id > JFR_CHECKPOINT_EVENT)
		ret->with_stack = type;
}

// Events of a type with a field for a stack may leave it empty, as their settings say.
static void count_unread(struct jfr_type *type, struct reader body)
{
	struct jfr_record record;
	record.of[SLOT_STACK] = 0;
	jfr_read_record(&body, type, &record);
	type->unread_count += record.of[SLOT_STACK] != 0;
}

// The record is the next of the batch, and has been filled in.
static struct error *hand_over(struct walk *walk, size_t source)
{
	struct jfr_batch *batch = &walk->batch;
	batch->sources[batch->count++] = source;
	if (batch->count < JFR_BATCH_SIZE)
		return NULL;
	struct error *err = walk->take(walk->context, batch);
	batch->count = 0;
	return err;
}

static struct error *flush(struct walk *walk, const struct slot *slot)
{
	static const struct jfr_record empty;
	if (!slot->count)
		return NULL;
	struct jfr_record *record = &walk->batch.records[walk->batch.count];
	*record = empty;
	record->of[SLOT_TIME] = slot->time;
	record->of[SLOT_THREAD] = slot->thread;
	record->of[SLOT_STACK] = slot->stack;
	record->of[SLOT_STATE] = slot->state;
	record->of[SLOT_COUNT] = slot->count;
	return hand_over(walk, slot->source);
}

static struct error *merge_keyed(struct walk *walk)
{
	struct error *err = NULL;
	for (size_t i = 0; !err && i < walk->keyed_count; i++) {
		const struct slot *event = &walk->keyed[i];
		struct slot *slot = &walk->slots[event->key >> (64 - SLOT_BITS)];
		if (slot->key == event->key && slot->count) {
			slot->count++;
		} else {
			err = flush(walk, slot);
			*slot = *event;
		}
	}
	walk->keyed_count = 0;
	return err;
}

static struct error *add_mergeable(struct walk *walk, size_t source,
				   const struct jfr_record *record, uint64_t bucket)
{
	const uint64_t *of = record->of;
	uint64_t key = jfr_mix(of[SLOT_THREAD]) + (of[SLOT_STATE] << 8) + source;
	key = jfr_mix(jfr_mix(jfr_mix(key) + bucket) + of[SLOT_STACK]);
	walk->keyed[walk->keyed_count++] = (struct slot){
		key, of[SLOT_TIME], of[SLOT_THREAD], of[SLOT_STACK], of[SLOT_STATE], source, 1};
	return walk->keyed_count == ARRAY_SIZE(walk->keyed) ? merge_keyed(walk) : NULL;
}

static struct error *add_single(struct walk *walk, size_t source, const struct jfr_record *record)
{
	struct error *err = merge_keyed(walk);
	if (err)
		return err;
	walk->batch.records[walk->batch.count] = *record;
	return hand_over(walk, source);
}

struct error *jfr_events_read(const struct jfr_chunk *chunk, const struct jfr_source *sources,
			      size_t count, uint64_t resolution_ns,
			      struct error *(*take)(void *context, const struct jfr_batch *batch),
			      void *context)
{
	struct walk walk = {sources, count, take, context};
	struct route routes[ROUTE_COUNT] = {0};
	// Each source has its own record, so that the fields which its type lacks stay 0.
	CLEANUP(free) struct jfr_record *records = xcalloc(count + 1, sizeof(*records));
	CLEANUP(free) bool *seen = xcalloc(count + 1, sizeof(*seen));

	struct error *err = NULL;
	struct reader events = jfr_chunk_at(chunk, JFR_HEADER_SIZE), body;
	for (uint64_t type_id; !err && jfr_next_event(&events, &type_id, &body);) {
		struct route *route = &routes[type_id % ROUTE_COUNT];
		if (route->type_id != type_id || !route->is_known)
			choose_route(&walk, chunk, type_id, route);
		size_t index = route->source;
		if (index == count) {
			if (route->with_stack)
				count_unread(route->with_stack, body);
			continue;
		}
		if (sources[index].first_only && seen[index])
			continue;
		seen[index] = true;
		struct jfr_record *record = &records[index];
		// Numbers are read a word at a time, which may reach into the next event.
		const uint8_t *end = body.end;
		body.end = events.end;
		jfr_read_record(&body, sources[index].type, record);
		if (body.failed || body.at > end)
			return error_create("a %s is damaged", sources[index].type->name);
		if (!sources[index].mergeable || resolution_ns == RESOLUTION_EXACT) {
			err = add_single(&walk, index, record);
			continue;
		}
		uint64_t bucket = resolution_ns ? jfr_time_ns(chunk, record) / resolution_ns : 0;
		err = add_mergeable(&walk, index, record, bucket);
	}
	err = err ?: merge_keyed(&walk);
	for (size_t i = 0; !err && i < ARRAY_SIZE(walk.slots); i++)
		err = flush(&walk, &walk.slots[i]);
	return err ? err : take(context, &walk.batch);
}
