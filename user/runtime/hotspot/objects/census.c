#include "runtime/hotspot/objects/census.h"

#include "heap/histogram.h"

// What one reading has of one class. They are kept apart because a reading can be dropped.
struct share {
	uint32_t reading, index;
	uint64_t objects, bytes, elements;
};

struct counter {
	struct walker *walker;
	VEC(struct share) shares;
	// For each class, its newest share plus one. The index 0 is for allocation buffers, so a
	// class has its own index plus one.
	struct u32_vec newest;
};

static struct share *find_share(struct counter *counter, uint32_t reading, uint32_t index)
{
	uint32_t *newest = &counter->newest.items[index];
	if (!*newest || counter->shares.items[*newest - 1].reading != reading) {
		VEC_PUSH(&counter->shares, {reading, index});
		*newest = counter->shares.count;
	}
	return &counter->shares.items[*newest - 1];
}

static bool add(void *context, const struct scan_batch *batch, struct reading reading)
{
	struct counter *counter = context;
	VEC_EXTEND(&counter->newest, walker_klasses(counter->walker)->list.count + 1);
	for (size_t i = 0; i < batch->count; i++) {
		const struct heap_object *object = &batch->objects[i];
		struct share *share = find_share(counter, reading.id, object->klass->index + 1);
		share->objects++;
		share->bytes += object->size;
		share->elements += object->length;
	}
	if (batch->unused_buffers) {
		struct share *share = find_share(counter, reading.id, 0);
		share->objects += batch->unused_buffers;
		share->bytes += batch->unused_bytes;
	}
	return true;
}

static void forget(void *context)
{
	struct counter *counter = context;
	size_t kept = 0;
	VEC_FOREACH(share, &counter->shares)
		counter->newest.items[share->index] = 0;
	VEC_FOREACH(share, &counter->shares) {
		if (walker_keeps(counter->walker, share->reading)) {
			counter->newest.items[share->index] = kept + 1;
			counter->shares.items[kept++] = *share;
		}
	}
	counter->shares.count = kept;
}

void census_take(struct walker *walker, struct census *ret)
{
	struct counter counter = {walker};
	*ret = (struct census){0};
	walker_run(walker, &(struct heap_visitor){&counter, add, forget}, &ret->report);
	VEC_EXTEND(&ret->classes, counter.newest.count);
	VEC_FOREACH(share, &counter.shares) {
		struct class_tally *tally = &ret->classes.items[share->index];
		if (share->index)
			tally->klass = walker_klasses(walker)->list.items[share->index - 1];
		tally->objects += share->objects;
		tally->bytes += share->bytes;
		tally->elements += share->elements;
	}
	VEC_FREE(&counter.shares);
	VEC_FREE(&counter.newest);
}

void census_write(const struct census *census, struct sample sample, struct profile *profile)
{
	VEC_FOREACH(tally, &census->classes) {
		sample.count = tally->objects;
		sample.weight = tally->bytes;
		histogram_add_class(profile, tally->klass ? tally->klass->name : NULL, sample);
	}
}

static uint64_t count_reference_fields(struct klasses *klasses, const struct klass *klass)
{
	uint64_t count = 0;
	KLASS_FOREACH_ANCESTOR(ancestor, klasses, klasses->list.items[klass->index])
	{
		klasses_read_fields(klasses, ancestor);
		VEC_FOREACH(field, &ancestor->fields)
			count += !field->is_static;
	}
	return count;
}

struct graph_size census_graph_size(const struct census *census, struct klasses *klasses)
{
	struct graph_size size = {0};
	VEC_FOREACH(tally, &census->classes) {
		const struct klass *klass = tally->klass;
		if (!klass)
			continue;
		size.objects += tally->objects;
		size.bytes += tally->bytes;
		size.slots += tally->objects * count_reference_fields(klasses, klass);
		if (klass->kind == KLASS_REFERENCE_ARRAY)
			size.slots += tally->elements;
		else if (klass->kind == KLASS_CHUNK)
			size.slots += tally->elements * 8 / heap_layout(klasses->heap)->oop_size;
	}
	return size;
}
