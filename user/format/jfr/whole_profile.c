#include "format/jfr/whole_profile.h"

#include "base/gzip.h"
#include "format/jfr/schema.h"
#include "format/pprof.h"

// The bytes follow the record's declared fields. Readers step from record to record by their
// sizes, so `jfr print` shows one short event, and not a line for each byte of an array.
void jfr_whole_profile_put(const struct profile *profile, struct byte_vec *out)
{
	CLEANUP(vec_free) struct byte_vec message = {0};
	pprof_encode(profile, &message);
	JFR_PUT_NUMBERS(out, TYPE_WHOLE_PROFILE, 0);
	gzip_compress(message.items, message.count, out);
}

struct error *jfr_whole_profile_read(struct import *import, struct jfr_chunk *chunk,
				     bool *ret_found)
{
	const struct jfr_type *type = jfr_chunk_type(chunk, JFR_WHOLE_PROFILE_TYPE);
	struct reader events = jfr_chunk_at(chunk, JFR_HEADER_SIZE), body;
	uint64_t type_id;
	*ret_found = false;
	while (type && !*ret_found && jfr_next_event(&events, &type_id, &body))
		*ret_found = type_id == type->id;
	if (!*ret_found)
		return NULL;
	jfr_number_bytewise(&body); // its time
	size_t size = reader_left(&body);
	import->sample_count++;
	return pprof_decode(body.at, size, MIN(import_memory_limit(size), IMPORT_MAX_BLOCK_SIZE),
			    import->profile)
		       ?: import_check_memory(import, 0);
}
