#include "format/jfr/legacy/upgrade.h"

#include "base/clock.h"
#include "base/text.h"
#include "format/jfr/schema.h"

#include <endian.h>
#include <inttypes.h>

// Apart from the description and the checkpoints, this is the only event that has no description.
#define LOST_EVENT 2

enum {
	TYPE_OUTSIDE_TLAB = 200,
	TYPE_NEW_TLAB,
	TYPE_SOCKET_READ,
	TYPE_SOCKET_WRITE,
	TYPE_FILE_READ,
	TYPE_FILE_WRITE,
	TYPE_DATA_LOSS,
	// Each other event that has a stack gets a type from here on, so that it can be counted.
	TYPE_FIRST_UNREAD,
};

// clang-format off
#define START {"startTime", TYPE_LONG}, {"duration", TYPE_LONG}, \
	{"eventThread", TYPE_THREAD, SHAPE_CONSTANT}, {"stackTrace", TYPE_STACK, SHAPE_CONSTANT}
#define CLASS {"objectClass", TYPE_CLASS, SHAPE_CONSTANT}
#define ALLOCATION {START, CLASS, {"allocationSize", TYPE_LONG}, {"tlabSize", TYPE_LONG}}
#define SOCKET {START, {"host", TYPE_STRING}, {"address", TYPE_STRING}, {"port", TYPE_LONG}}

static const struct counterpart {
	const char *old_names[2]; // HotSpot's and JRockit's
	struct schema_type type;
} counterparts[] = {
	{{0}, {TYPE_LONG, "long"}},
	{{0}, {TYPE_STRING, "java.lang.String"}},
	{{0}, {TYPE_FRAME, "jdk.types.StackFrame", .fields = {
		{"method", TYPE_METHOD, SHAPE_CONSTANT}, {"lineNumber", TYPE_LONG},
		{"type", TYPE_FRAME_KIND, SHAPE_CONSTANT}}}},
	{{"Thread"}, {TYPE_THREAD, "java.lang.Thread", .fields = {
		{"javaName", TYPE_STRING}, {"osThreadId", TYPE_LONG}}}},
	{{"StackTrace"}, {TYPE_STACK, "jdk.types.StackTrace", .fields = {
		{"truncated", TYPE_LONG}, {"frames", TYPE_FRAME, SHAPE_ARRAY}}}},
	{{"Method"}, {TYPE_METHOD, "jdk.types.Method", .fields = {
		{"type", TYPE_CLASS, SHAPE_CONSTANT}, {"name", TYPE_SYMBOL, SHAPE_CONSTANT},
		{"descriptor", TYPE_SYMBOL, SHAPE_CONSTANT}}}},
	{{"Class"}, {TYPE_CLASS, "java.lang.Class", .fields = {{"name", TYPE_SYMBOL, SHAPE_CONSTANT}}}},
	{{"UTFConstant"}, {TYPE_SYMBOL, "jdk.types.Symbol", .fields = {{"name", TYPE_STRING}}}},
	{{"FrameType"}, {TYPE_FRAME_KIND, "jdk.types.FrameType", .fields = {{"name", TYPE_STRING}}}},

	{{"vm/prof/execution_sample"}, {TYPE_EXECUTION, "jdk.ExecutionSample", .fields = {START}}},
	{{"java/object_alloc_in_new_TLAB", "java/object_alloc_in_new_tla"},
		{TYPE_NEW_TLAB, "jdk.ObjectAllocationInNewTLAB", .fields = ALLOCATION}},
	{{"java/object_alloc_outside_TLAB", "java/object_alloc_outside_tla"},
		{TYPE_OUTSIDE_TLAB, "jdk.ObjectAllocationOutsideTLAB", .fields = ALLOCATION}},
	{{"java/monitor_enter"}, {TYPE_MONITOR, "jdk.JavaMonitorEnter", .fields = {START, CLASS}}},
	{{"java/thread_park"}, {TYPE_PARK, "jdk.ThreadPark", .fields = {START, CLASS}}},
	{{"java/socket_read"}, {TYPE_SOCKET_READ, "jdk.SocketRead", .fields = SOCKET}},
	{{"java/socket_write"}, {TYPE_SOCKET_WRITE, "jdk.SocketWrite", .fields = SOCKET}},
	{{"java/file_read"}, {TYPE_FILE_READ, "jdk.FileRead", .fields = {START, {"path", TYPE_STRING}}}},
	{{"java/file_write"}, {TYPE_FILE_WRITE, "jdk.FileWrite", .fields = {START, {"path", TYPE_STRING}}}},
	{{"recordings/recording_setting"}, {TYPE_SETTING, "jdk.ActiveSetting", .fields = {
		{"id", TYPE_LONG}, {"name", TYPE_STRING}, {"value", TYPE_STRING}}}},
	{{0}, {TYPE_DATA_LOSS, "jdk.DataLoss", .fields = {{"amount", TYPE_LONG}}}},
};
// clang-format on

#define FRAME_INDEX 2

// A type of the new chunk, and the old one that fills it.
struct mapping {
	const struct legacy_type *old;
	const struct schema_type *type; // or NULL if it is not read
	uint64_t id;
	enum jfr_slot slots[SCHEMA_MAX_FIELDS];
};

// A key can stand for different things over time. A checkpoint gives the key's meaning up to the
// checkpoint's time.
struct constant {
	uint64_t key, ticks;
	uint32_t pool, offset;
};

struct upgrade {
	struct import *import;
	struct reader data; // without the description
	struct legacy_description description;
	VEC(struct mapping) mappings;
	struct mapping frame;
	struct map events, pools;	// by old id: a mapping
	VEC(struct constant) constants; // sorted; a new id is the index + 1
	struct byte_vec *out, event, text;
};

static void cleanup_upgrade(struct upgrade *upgrade)
{
	legacy_description_clear(&upgrade->description);
	VEC_FREE(&upgrade->mappings);
	map_clear(&upgrade->events);
	map_clear(&upgrade->pools);
	VEC_FREE(&upgrade->constants);
	VEC_FREE(&upgrade->event);
	VEC_FREE(&upgrade->text);
}

static struct error *check_memory(const struct upgrade *upgrade)
{
	return import_check_memory(upgrade->import,
				   upgrade->out->capacity + upgrade->event.capacity +
					   upgrade->constants.capacity * sizeof(struct constant));
}

// Appends the event that has been put together, after its size.
static void finish_event(struct upgrade *upgrade)
{
	size_t size = upgrade->event.count + 1;
	for (unsigned bits = 7; size >> bits; bits += 7)
		size++;
	jfr_put_number(upgrade->out, size);
	VEC_APPEND(upgrade->out, upgrade->event.items, upgrade->event.count);
	upgrade->event.count = 0;
}

static struct mapping mapping_to(const struct legacy_type *old, const struct schema_type *type)
{
	struct mapping mapping = {old, type, type->id};
	for (size_t i = 0; type->fields[i].name; i++)
		mapping.slots[i] = jfr_slot_of_field(type->fields[i].name);
	return mapping;
}

static struct mapping *map_type(struct upgrade *upgrade, const struct legacy_type *old,
				bool is_pool)
{
	struct mapping mapping = {old};
	for (size_t i = 0; i < 2 * ARRAY_SIZE(counterparts); i++) {
		const struct counterpart *known = &counterparts[i / 2];
		if (known->old_names[i % 2] && text_equals(known->old_names[i % 2], old->name) &&
		    is_pool == (known->type.id < TYPE_EXECUTION))
			mapping = mapping_to(old, &known->type);
	}
	VEC_PUSH(&upgrade->mappings, mapping);
	return &upgrade->mappings.items[upgrade->mappings.count - 1];
}

static void put_types(struct upgrade *upgrade)
{
	const struct legacy_description *description = &upgrade->description;
	CLEANUP(vec_free) VEC(struct schema_type) types = {0};
	for (size_t i = 0; i < ARRAY_SIZE(counterparts); i++)
		VEC_PUSH(&types, counterparts[i].type);
	upgrade->frame = mapping_to(NULL, &counterparts[FRAME_INDEX].type);
	VEC_RESERVE(&upgrade->mappings, description->pools.count + description->events.count);
	VEC_FOREACH(pool, &description->pools)
		map_insert(&upgrade->pools, pool->id)->pointer = map_type(upgrade, pool, true);
	VEC_FOREACH(event, &description->events) {
		struct mapping *mapping = map_type(upgrade, event, false);
		map_insert(&upgrade->events, event->id)->pointer = mapping;
		if (mapping->type || !event->has_stack)
			continue;
		mapping->id = TYPE_FIRST_UNREAD + types.count;
		VEC_PUSH(&types, {mapping->id, event->name,
				  .fields = {{"stackTrace", TYPE_STACK, SHAPE_CONSTANT}}});
	}
	JFR_PUT_NUMBERS(&upgrade->event, JFR_METADATA_EVENT, 0, 0, 0);
	jfr_schema_put_types(&upgrade->event, types.items, types.count);
	finish_event(upgrade);
}

// Steps over one event. At an event that is cut off or damaged, it returns false and leaves
// `events` there.
static bool next_event(struct reader *events, uint32_t *ret_type, struct reader *ret_body)
{
	*ret_body = *events;
	uint64_t size = reader_be(ret_body, 4);
	*ret_type = reader_be(ret_body, 4);
	if (ret_body->failed || size < 8 || size > reader_left(events))
		return false;
	events->at += size;
	ret_body->end = events->at;
	return true;
}

static int compare_constants(const void *left, const void *right)
{
	const struct constant *a = left, *b = right;
	return COMPARE(a->pool, b->pool)     ?: COMPARE(a->key, b->key)
	       ?: COMPARE(a->ticks, b->ticks) ?: COMPARE(a->offset, b->offset);
}

static struct error *index_checkpoint(struct upgrade *upgrade, struct reader body)
{
	uint64_t ticks = reader_be(&body, 8);
	reader_bytes(&body, 8); // the offset of the checkpoint before
	struct error *err = NULL;
	while (reader_left(&body) && !err) {
		const struct mapping *pool = map_get(&upgrade->pools, reader_be(&body, 4));
		if (!pool)
			reader_fail(&body);
		for (uint64_t left = reader_be(&body, 4); left-- && !body.failed && !err;) {
			uint64_t key = legacy_read_number(&body, pool->old->key_kind);
			if (pool->type)
				VEC_PUSH(&upgrade->constants,
					 {key, ticks, pool->old->id, reader_offset(&body)});
			legacy_read_record(&upgrade->description, pool->old->layout, &body, NULL);
			err = check_memory(upgrade);
		}
	}
	return err ?: body.failed ? error_create("its constants are damaged") : NULL;
}

// Returns the new id of what the key stood for at that time, or 0.
static uint64_t find_constant(const struct upgrade *upgrade, uint32_t pool, uint64_t key,
			      uint64_t ticks)
{
	const struct constant *constants = upgrade->constants.items, wanted = {key, ticks, pool};
	size_t low = 0, high = upgrade->constants.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (compare_constants(&constants[middle], &wanted) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	// After the last checkpoint that has the key, the key's last meaning is the best guess.
	for (size_t id = low + 1; id && id >= low; id--)
		if (id <= upgrade->constants.count && constants[id - 1].pool == pool &&
		    constants[id - 1].key == key)
			return id;
	return 0;
}

static void put_record(struct upgrade *upgrade, const struct mapping *mapping,
		       const struct legacy_record *record, uint64_t ticks);

static void put_frames(struct upgrade *upgrade, struct legacy_value frames, uint64_t ticks)
{
	struct reader reader = upgrade->data;
	reader_seek(&reader, frames.number);
	bool is_array = frames.field && frames.field->kind == LEGACY_STRUCT_ARRAY;
	uint64_t count = is_array ? reader_be(&reader, 4) : 0;
	// One frame more than the limit is enough to make the reader refuse the stack.
	count = MIN(count, IMPORT_MAX_DEPTH + 1);
	jfr_put_number(&upgrade->event, count);
	// Each frame sets the same members.
	for (struct legacy_record frame = {0}; count--;) {
		legacy_read_record(&upgrade->description, frames.field->inner, &reader, &frame);
		put_record(upgrade, &upgrade->frame, &frame, ticks);
	}
}

static const char *text_of(struct upgrade *upgrade, struct legacy_value value)
{
	if (!value.field || (value.field->kind != LEGACY_UTF8 && value.field->kind != LEGACY_UTF16))
		return "";
	struct reader reader = upgrade->data;
	reader_seek(&reader, value.number);
	return legacy_read_text(&reader, value.field->kind, &upgrade->text);
}

static void put_record(struct upgrade *upgrade, const struct mapping *mapping,
		       const struct legacy_record *record, uint64_t ticks)
{
	for (size_t i = 0; mapping->type->fields[i].name; i++) {
		const struct schema_field *field = &mapping->type->fields[i];
		struct legacy_value value = record->of[mapping->slots[i]];
		if (field->shape == SHAPE_ARRAY)
			put_frames(upgrade, value, ticks);
		else if (field->type == TYPE_STRING)
			jfr_put_string(&upgrade->event, text_of(upgrade, value));
		else if (field->shape == SHAPE_CONSTANT && value.field)
			jfr_put_number(&upgrade->event, find_constant(upgrade, value.field->pool,
								      value.number, ticks));
		else
			jfr_put_number(&upgrade->event, value.number);
	}
}

// Each constant gets a checkpoint of its own, which keeps the buffer for one event small.
static void put_constant(struct upgrade *upgrade, size_t index)
{
	const struct constant *constant = &upgrade->constants.items[index];
	const struct mapping *pool = map_get(&upgrade->pools, constant->pool);
	struct reader reader = upgrade->data;
	reader_seek(&reader, constant->offset);
	struct legacy_record record = {0};
	legacy_read_record(&upgrade->description, pool->old->layout, &reader, &record);
	record.of[SLOT_ID].number = constant->key;    // a thread's key is its tid
	record.of[SLOT_TYPE] = record.of[SLOT_CLASS]; // of a method
	JFR_PUT_NUMBERS(&upgrade->event, JFR_CHECKPOINT_EVENT, 0, 0, 0, 0, 1, pool->id, 1,
			index + 1);
	put_record(upgrade, pool, &record, constant->ticks);
	finish_event(upgrade);
}

// One old event has all settings of a type. Only the period matters to the reader.
static void put_period(struct upgrade *upgrade, const struct legacy_record *record)
{
	const struct mapping *about = map_get(&upgrade->events, record->of[SLOT_ID].number);
	int64_t period_ms = (int64_t)record->of[SLOT_DURATION].number;
	if (!about || !about->type || !record->of[SLOT_VALUE].number || period_ms <= 0)
		return;
	char value[32];
	snprintf(value, sizeof(value), "%" PRId64 " ms", period_ms);
	JFR_PUT_NUMBERS(&upgrade->event, TYPE_SETTING, about->id);
	jfr_put_string(&upgrade->event, "period");
	jfr_put_string(&upgrade->event, value);
	finish_event(upgrade);
}

// Returns false if the event is damaged.
static bool put_event(struct upgrade *upgrade, uint32_t type_id, struct reader body)
{
	static const struct legacy_field thread = {.pool = LEGACY_THREAD_POOL},
					 stack = {.pool = LEGACY_STACK_POOL};
	uint64_t end = reader_be(&body, 8);
	if (type_id == LOST_EVENT) {
		reader_bytes(&body, 4); // its thread
		JFR_PUT_NUMBERS(&upgrade->event, TYPE_DATA_LOSS, reader_be(&body, 4));
		finish_event(upgrade);
		return !body.failed;
	}
	const struct mapping *mapping = map_get(&upgrade->events, type_id);
	if (!mapping || !mapping->id)
		return mapping;
	uint64_t start = mapping->old->has_start ? reader_be(&body, 8) : end;
	struct legacy_record record = {.of[SLOT_TIME].number = start,
				       .of[SLOT_DURATION].number = end - start};
	if (mapping->old->has_thread)
		record.of[SLOT_THREAD] = (struct legacy_value){&thread, reader_be(&body, 4)};
	if (mapping->old->has_stack)
		record.of[SLOT_STACK] = (struct legacy_value){&stack, reader_be(&body, 8)};
	if (mapping->type)
		legacy_read_record(&upgrade->description, mapping->old->layout, &body, &record);
	if (body.failed)
		return false;
	if (mapping->id == TYPE_SETTING) {
		put_period(upgrade, &record);
		return true;
	}
	jfr_put_number(&upgrade->event, mapping->id);
	if (mapping->type)
		put_record(upgrade, mapping, &record, end);
	else
		jfr_put_number(&upgrade->event, record.of[SLOT_STACK].number != 0);
	finish_event(upgrade);
	return true;
}

static void put_header(const struct upgrade *upgrade)
{
	const struct legacy_description *description = &upgrade->description;
	uint64_t duration_ms =
		description->end_ms - MIN(description->start_ms, description->end_ms);
	// The reader looks neither at the magic nor at the offset of the last checkpoint.
	const uint64_t words[] = {0,
				  upgrade->out->count,
				  0,
				  JFR_HEADER_SIZE,
				  description->start_ms * NS_PER_MS,
				  duration_ms * NS_PER_MS,
				  description->start_ticks,
				  description->ticks_per_s};
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		memcpy(upgrade->out->items + 8 * i, &(uint64_t){htobe64(words[i])}, 8);
}

struct error *legacy_upgrade(struct import *import, struct span data, struct byte_vec *ret,
			     size_t *ret_whole_size)
{
	CLEANUP(upgrade) struct upgrade upgrade = {import, .out = ret};
	struct reader events = reader_over(data.at, data.length), body;
	reader_seek(&events, LEGACY_HEADER_SIZE - 8);
	reader_seek(&events, reader_be(&events, 8));
	upgrade.data = reader_over(data.at, reader_offset(&events));
	uint32_t type_id;
	if (!next_event(&events, &type_id, &body) || type_id != JFR_METADATA_EVENT ||
	    !legacy_description_read(&upgrade.description, body))
		return error_create("the description of its types is damaged");
	ret->count = 0;
	VEC_EXTEND(ret, JFR_HEADER_SIZE);
	put_types(&upgrade);

	struct error *err = NULL;
	reader_seek(&upgrade.data, LEGACY_HEADER_SIZE);
	for (events = upgrade.data; !err && next_event(&events, &type_id, &body);)
		if (type_id == JFR_CHECKPOINT_EVENT)
			err = index_checkpoint(&upgrade, body);
	VEC_SORT(&upgrade.constants, compare_constants);
	for (size_t i = 0; !err && i < upgrade.constants.count; i++) {
		put_constant(&upgrade, i);
		err = check_memory(&upgrade);
	}
	size_t whole_size = LEGACY_HEADER_SIZE;
	for (events = upgrade.data; !err && next_event(&events, &type_id, &body);) {
		if (type_id > JFR_CHECKPOINT_EVENT && !put_event(&upgrade, type_id, body))
			break;
		whole_size = reader_offset(&events);
		err = check_memory(&upgrade);
	}
	put_header(&upgrade);
	*ret_whole_size =
		upgrade.data.start + whole_size == upgrade.data.end ? data.length : whole_size;
	return err;
}
