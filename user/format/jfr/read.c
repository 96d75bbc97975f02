// Reads a JFR file, which is a series of chunks. The last of them may be cut off.
#include "base/units.h"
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
	if (major != JFR_MAJOR_VERSION)
		return error_hint(
			error_create("it is JFR of version %u.%u, not 2", major, minor),
			"OpenJDK 8u262 and later write version 2; Oracle's JDK 8 does not");
	// A JVM that died left no size.
	struct span data;
	if (size > IMPORT_MAX_BLOCK_SIZE ||
	    (size <= JFR_HEADER_SIZE &&
	     !input_peek_rest(import->input, IMPORT_MAX_BLOCK_SIZE, &data)))
		return error_hint(error_errno(EFBIG, "a chunk is larger than the limit of %s",
					      size_format(IMPORT_MAX_BLOCK_SIZE).text),
				  "unless the file is damaged, record with smaller chunks: "
				  "maxchunksize in a JDK, --chunksize in async-profiler");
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
