#include "format/sjk/strings.h"

#include "base/attributes.h"
#include "base/unicode.h"

// SJK's rotating tables have a few thousand places.
#define MAX_SLOT (1 << 20)

static uint64_t read_number(struct reader *reader, unsigned last_shift)
{
	uint64_t value = 0;
	for (unsigned shift = 0;; shift += 7) {
		uint64_t byte = reader_u8(reader);
		if (byte < 0x80 || shift == last_shift)
			return value | byte << shift;
		value |= (byte & 0x7f) << shift;
	}
}

uint32_t sjk_read_int(struct reader *reader)
{
	return read_number(reader, 21);
}

uint64_t sjk_read_long(struct reader *reader)
{
	return read_number(reader, 56);
}

uint32_t sjk_read_slot(struct reader *reader)
{
	uint32_t slot = sjk_read_int(reader);
	if (slot > MAX_SLOT)
		reader_fail(reader);
	return reader->failed ? 0 : slot;
}

void sjk_strings_init(struct sjk_strings *strings, bool with_presets)
{
	static const char *const keys[] = {
		SJK_PARTS,
		"jvm.event",
		SJK_THREAD_ID,
		SJK_THREAD_NAME,
		SJK_THREAD_STATE,
		"java.cpu-time.ms",
		"java.cpu-time.user.ms",
		"java.allocated.bytes",
		"java.wait-count",
		"java.wait-time.ms",
		"java.blocked-count",
		"java.blocked-time.ms",
		"jvm.gc.name",
		"jvm.gc.memory-spaces",
		"jvm.gc.count",
		"jvm.gc.total-time",
	};
	static const char *const values[] = {
		"",
		"counters",
		"tags",
		"thread-details",
		"thread-stack",
		"timestamp",
		"jvm.thread-snapshot",
		"jvm.event.gc",
		"jvm.event.stw",
	};
	VEC_PUSH(&strings->lasting, NULL);
	VEC_PUSH(&strings->rotating, NULL);
	for (size_t i = 0; with_presets && i < ARRAY_SIZE(keys); i++)
		VEC_PUSH(&strings->lasting, intern_string(&strings->texts, keys[i]));
	for (size_t i = 0; with_presets && i < ARRAY_SIZE(values); i++)
		VEC_PUSH(&strings->rotating, intern_string(&strings->texts, values[i]));
}

size_t sjk_strings_memory(const struct sjk_strings *strings)
{
	return intern_memory(&strings->texts) +
	       (strings->lasting.capacity + strings->rotating.capacity) * sizeof(char *);
}

void sjk_strings_clear(struct sjk_strings *strings)
{
	VEC_FREE(&strings->lasting);
	VEC_FREE(&strings->rotating);
	VEC_FREE(&strings->buffer);
	intern_clear(&strings->texts);
}

const char *sjk_read_string(struct sjk_strings *strings, struct reader *reader)
{
	struct reader text = reader_slice(reader, reader_be(reader, 2));
	return intern_string(&strings->texts,
			     unicode_decode(text.at, reader_left(&text), UNICODE_MODIFIED_UTF8,
					    &strings->buffer));
}

const char *sjk_find_string(const struct string_vec *table, struct reader *reader)
{
	uint32_t id = sjk_read_int(reader);
	if (id >= table->count)
		reader_fail(reader);
	return reader->failed ? NULL : table->items[id];
}
