// Reads a JFR file, which is a series of chunks. The last of them may be cut off.
#include "base/units.h"
#include "format/jfr/legacy/upgrade.h"
#include "format/jfr/recording.h"

#include <errno.h>
#include <inttypes.h>

static struct error *read_chunk(struct import *import, struct jfr_recording *recording,
				struct jfr_chunk *chunk, struct span data, bool whole)
{
	struct error *err = jfr_chunk_open(chunk, import, data.at, data.length);
	if (err && err->errnum == EFBIG)
		return err;
	if (!whole || (err ? import->sample_count > 0 : chunk->whole_size < data.length)) {
		import_warn_cut(import, "byte",
				input_offset(import->input) +
					(whole ? chunk->whole_size : data.length));
		if (error_discard(err))
			return NULL;
	} else if (err) {
		return error_wrap(err, "the chunk at byte %" PRIu64, input_offset(import->input));
	}
	return jfr_recording_add(recording, chunk);
}

static struct error *too_large(void)
{
	return error_hint(error_errno(EFBIG, "a chunk is larger than the limit of %s",
				      size_format(IMPORT_MAX_BLOCK_SIZE).text),
			  "unless the file is damaged, record with smaller chunks: "
			  "maxchunksize in a JDK, --chunksize in async-profiler");
}

// A chunk in format 0.9 ends with the description of its types, so it gives no samples if it is cut
// off.
static struct error *read_legacy_chunk(struct import *import, struct jfr_recording *recording,
				       struct jfr_chunk *chunk, uint64_t description_offset)
{
	if (description_offset > IMPORT_MAX_BLOCK_SIZE)
		return too_large();
	struct span data = input_peek(import->input, description_offset + 4);
	struct reader description = reader_over(data.at, data.length);
	reader_seek(&description, description_offset);
	uint64_t size = description_offset + reader_be(&description, 4);
	bool has_end = description_offset >= LEGACY_HEADER_SIZE && !description.failed;
	if (has_end && size > IMPORT_MAX_BLOCK_SIZE)
		return too_large();
	if (has_end)
		data = input_peek(import->input, size);
	uint64_t start = input_offset(import->input);
	if (!has_end || data.length < size) {
		import_warn_cut(import, "byte", start + data.length);
		return NULL;
	}

	CLEANUP(vec_free) struct byte_vec upgraded = {0};
	size_t whole_size = 0;
	struct error *err = legacy_upgrade(import, data, &upgraded, &whole_size);
	if (!err && upgraded.count > IMPORT_MAX_BLOCK_SIZE)
		return too_large();
	err = err ?: jfr_chunk_open(chunk, import, upgraded.items, upgraded.count);
	if (err && (err->errnum == EFBIG || !import->sample_count))
		return error_wrap(err, "the chunk at byte %" PRIu64, start);
	bool is_damaged = error_discard(err);
	err = is_damaged ? NULL : jfr_recording_add(recording, chunk);
	if (is_damaged || whole_size < size)
		import_warn_cut(import, "byte", start + (is_damaged ? 0 : whole_size));
	input_skip(import->input, size);
	return err;
}

static bool starts(struct span head)
{
	return head.length >= sizeof(JFR_MAGIC) &&
	       memcmp(head.at, JFR_MAGIC, sizeof(JFR_MAGIC)) == 0;
}

static struct error *read_next_chunk(struct import *import, struct jfr_recording *recording,
				     struct jfr_chunk *chunk, struct span head)
{
	if (head.length < JFR_HEADER_SIZE || !starts(head)) {
		import_warn_cut(import, "byte", input_offset(import->input));
		return NULL;
	}
	struct reader header = reader_over(head.at + sizeof(JFR_MAGIC), 12);
	unsigned major = reader_be(&header, 2), minor = reader_be(&header, 2);
	uint64_t size = reader_be(&header, 8);
	if (major == 0 && minor == 9)
		return read_legacy_chunk(import, recording, chunk, size);
	if (major != 1 && major != JFR_MAJOR_VERSION)
		return error_hint(error_create("it is JFR of version %u.%u", major, minor),
				  "Smolder reads the versions 0.9, 1 and 2");
	// If the JVM died, the header has no size, and the chunk is the rest of the input.
	struct span data;
	if (size > IMPORT_MAX_BLOCK_SIZE ||
	    (size <= JFR_HEADER_SIZE &&
	     !input_peek_rest(import->input, IMPORT_MAX_BLOCK_SIZE, &data)))
		return too_large();
	if (size > JFR_HEADER_SIZE)
		data = input_peek(import->input, size);
	struct error *err = read_chunk(import, recording, chunk, data, data.length == size);
	input_skip(import->input, data.length);
	return err;
}

static struct error *read_recording(struct import *import)
{
	CLEANUP(jfr_recording_destroy)
	struct jfr_recording *recording = jfr_recording_create(import);
	CLEANUP(jfr_chunk_clear) struct jfr_chunk chunk = {0};
	struct error *err = NULL;
	for (struct span head;
	     !err && !import->cut && (head = input_peek(import->input, JFR_HEADER_SIZE)).length;)
		err = read_next_chunk(import, recording, &chunk, head);
	return err ? err : jfr_recording_finish(recording);
}

const struct importer jfr_importer = {
	.description = "a JFR recording",
	.starts = starts,
	.read = read_recording,
};
