#include "format/sjk/tags.h"

#include "base/text.h"

enum change_kind {
	CHANGE_END,
	CHANGE_ADD_TAG,
	CHANGE_ADD_KEY,
	CHANGE_SET_KEY,
	CHANGE_REMOVE_KEY,
	CHANGE_REMOVE_TAG,
};

struct change {
	const char *key, *value;
	bool adds, removes_key, removes_value;
};

static bool read_change(const struct sjk_strings *strings, struct reader *reader,
			struct change *ret)
{
	enum change_kind kind = reader_u8(reader);
	if (kind > CHANGE_REMOVE_TAG)
		reader_fail(reader);
	if (kind == CHANGE_END)
		return false;
	*ret = (struct change){
		.key = sjk_find_string(&strings->lasting, reader) ?: "",
		.value = "",
		.adds = kind <= CHANGE_SET_KEY,
		.removes_key = kind == CHANGE_SET_KEY || kind == CHANGE_REMOVE_KEY,
		.removes_value = kind == CHANGE_REMOVE_TAG,
	};
	if (kind != CHANGE_ADD_KEY && kind != CHANGE_REMOVE_KEY)
		ret->value = sjk_find_string(&strings->rotating, reader) ?: "";
	return !reader->failed;
}

struct sjk_tags sjk_sets_find_tags(const struct sjk_sets *sets, struct reader *reader)
{
	uint32_t id = sjk_read_int(reader);
	if (id && id >= sets->tags.count)
		reader_fail(reader);
	return id < sets->tags.count ? sets->tags.items[id] : (struct sjk_tags){0};
}

struct sjk_counters sjk_sets_find_counters(const struct sjk_sets *sets, struct reader *reader)
{
	uint32_t id = sjk_read_int(reader);
	if (id && id >= sets->counters.count)
		reader_fail(reader);
	return id < sets->counters.count ? sets->counters.items[id] : (struct sjk_counters){0};
}

static void change_text(const struct change *change, const char **base, const char **added)
{
	if (change->removes_key || (change->removes_value && *base == change->value))
		*base = NULL;
	if (change->adds)
		*added = change->value;
}

// A removal applies to the earlier set, wherever it stands among the changes.
void sjk_sets_read_tags(struct sjk_sets *sets, const struct sjk_strings *strings,
			struct reader *reader)
{
	uint32_t id = sjk_read_slot(reader);
	struct sjk_tags base = sjk_sets_find_tags(sets, reader), added = {0};
	for (struct change change; read_change(strings, reader, &change);) {
		if (text_equals(change.key, SJK_THREAD_NAME))
			change_text(&change, &base.thread_name, &added.thread_name);
		if (text_equals(change.key, SJK_THREAD_STATE))
			change_text(&change, &base.thread_state, &added.thread_state);
		if (!text_equals(change.key, SJK_PARTS))
			continue;
		unsigned part = text_equals(change.value, "timestamp")	    ? SJK_TIMESTAMP
				: text_equals(change.value, "counters")	    ? SJK_COUNTERS
				: text_equals(change.value, "thread-stack") ? SJK_STACK
									    : 0;
		base.parts &= change.removes_key ? 0 : change.removes_value ? ~part : ~0U;
		added.parts |= change.adds ? part : 0;
	}
	VEC_EXTEND(&sets->tags, id + 1);
	sets->tags.items[id] =
		(struct sjk_tags){base.parts | added.parts, added.thread_name ?: base.thread_name,
				  added.thread_state ?: base.thread_state};
}

// Strings are interned, so equal ones have one address.
static size_t find_name(const struct string_vec *names, const char *name)
{
	size_t index = 0;
	while (index < names->count && names->items[index] != name)
		index++;
	return index;
}

// Only the place of the thread's id matters, so the other names need no order among themselves.
static void move_thread_id(struct string_vec *names)
{
	size_t before = 0, found = names->count;
	for (size_t i = 0; i < names->count; i++) {
		int order = strcmp(names->items[i], SJK_THREAD_ID);
		before += order < 0;
		found = order ? found : i;
	}
	if (found == names->count)
		return;
	const char *other = names->items[before];
	names->items[before] = names->items[found];
	names->items[found] = other;
}

void sjk_sets_read_counters(struct sjk_sets *sets, const struct sjk_strings *strings,
			    struct reader *reader)
{
	uint32_t id = sjk_read_slot(reader);
	struct sjk_counters base = sjk_sets_find_counters(sets, reader);
	CLEANUP(vec_free) struct string_vec names = {0}, added = {0};
	VEC_APPEND(&names, base.names.items, base.names.count);
	for (struct change change; read_change(strings, reader, &change);) {
		size_t index = find_name(&names, change.key);
		if (index < names.count)
			names.items[index] = names.items[--names.count];
		if (change.adds && find_name(&added, change.key) == added.count)
			VEC_PUSH(&added, change.key);
		if (names.count + added.count > SJK_MAX_COUNTERS)
			reader_fail(reader);
	}
	VEC_APPEND(&names, added.items, added.count);
	move_thread_id(&names);
	VEC_EXTEND(&sets->counters, id + 1);
	struct string_vec *stored = &sets->counters.items[id].names;
	sets->counter_memory += (names.capacity - stored->capacity) * sizeof(char *);
	free(stored->items);
	*stored = names;
	names.items = NULL;
}

size_t sjk_sets_memory(const struct sjk_sets *sets)
{
	return sets->counter_memory + sets->tags.capacity * sizeof(struct sjk_tags) +
	       sets->counters.capacity * sizeof(struct sjk_counters);
}

void sjk_sets_clear(struct sjk_sets *sets)
{
	VEC_FOREACH(counters, &sets->counters)
		VEC_FREE(&counters->names);
	VEC_FREE(&sets->counters);
	VEC_FREE(&sets->tags);
}
