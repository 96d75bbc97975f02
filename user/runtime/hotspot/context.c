#include "runtime/hotspot/context.h"

#include "base/unicode.h"

#include <string.h>

struct process_reader {
	struct context_reader reader; // first, so that a pointer to it leads to the rest
	const struct heap *heap;
};

static const struct heap *heap_of(const struct context_reader *reader)
{
	return ((const struct process_reader *)reader)->heap;
}

static bool context_copy(UNUSED CONTEXT_PARAMETERS, void *to, __u32 size, __u64 address)
{
	return memory_read(hotspot_memory(heap_jvm(heap_of(reader))), to, size, address);
}

static __u64 context_load(UNUSED CONTEXT_PARAMETERS, __u64 reference, __u32 size)
{
	return heap_follow(heap_of(reader), reference, size);
}

#define CONTEXT_ROUTINE static
#define CONTEXT_PARTS (CONTEXT_WANTS_KEYS | CONTEXT_WANTS_ROUTE)
#include "bpf/abi/context_read.h"

void context_read_thread(const struct heap *heap, const struct hotspot_context_config *config,
			 uint64_t thread, unsigned parts, struct hotspot_context *ret)
{
	struct process_reader process = {.heap = heap};
	context_read(config, &process.reader, thread, parts);
	*ret = process.reader.result;
}

static bool decode_id(const __u64 *words, size_t digits, unsigned shift, char *ret)
{
	const uint8_t *bytes = (const uint8_t *)words;
	for (size_t i = 0; i < digits; i++)
		ret[i] = (char)(shift && bytes[2 * i + 1] ? '?' : bytes[shift ? 2 * i : i]);
	ret[digits] = '\0';
	return strspn(ret, "0123456789abcdef") == digits;
}

// The text is cut at the same place on every JDK, whether a character takes one byte or two there.
static void decode_text(const struct context_string *string, char *ret)
{
	_Static_assert(sizeof(string->words) / 2 == CONTEXT_TEXT_LENGTH, "as many as UTF-16 holds");
	size_t size = MIN(string->size, (size_t)CONTEXT_TEXT_LENGTH << !!string->is_utf16);
	enum unicode_encoding encoding = string->is_utf16 ? UNICODE_UTF16_LE : UNICODE_LATIN1;
	CLEANUP(free)
	char *text = unicode_decode(string->words, size, encoding, &(struct byte_vec){0});
	stpcpy(stpcpy(ret, text), size < string->size ? "..." : "");
}

bool context_decode(const struct hotspot_context *raw, struct thread_context *ret)
{
	if (raw->failed)
		return false;
	if (raw->has_span &&
	    (!decode_id(raw->trace_id, TRACE_ID_DIGITS, raw->id_shift, ret->trace_id) ||
	     !decode_id(raw->span_id, SPAN_ID_DIGITS, raw->id_shift, ret->span_id)))
		return false;
	// OpenTelemetry spells "no span" as ids of zeros.
	if (!raw->has_span || strspn(ret->trace_id, "0") == TRACE_ID_DIGITS)
		*ret->trace_id = *ret->span_id = '\0';
	*ret->route = '\0';
	if (raw->has_route)
		decode_text(&raw->route, ret->route);
	for (size_t key = 0; key < MAX_CONTEXT_KEYS; key++) {
		*ret->values[key] = '\0';
		if (raw->has_values >> key & 1)
			decode_text(&raw->values[key], ret->values[key]);
	}
	return true;
}
