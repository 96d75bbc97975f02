// The input is the three unpacked blobs of a stored window: tags, stacks and tallies, each after
// its length.
#include "store/sqlite/records.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct reader input = reader_over(data, size);
	struct reader tags = reader_slice(&input, reader_u8(&input));
	struct reader stacks = reader_slice(&input, reader_u8(&input));
	CLEANUP(dictionary_destroy) struct dictionary *dictionary = dictionary_create();
	CLEANUP(tallies_clear) struct tallies tallies = {0};
	if (!dictionary_read_tags(dictionary, tags) ||
	    !dictionary_read_stacks(dictionary, stacks) || !tallies_read(&tallies, input))
		return 0;
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	struct store_query everything = {.all_labels = true, .details = ALL_DETAILS};
	CLEANUP(details_clear) struct details details;
	error_discard(details_init(&details, &everything, profile));
	CLEANUP(record_decoder_clear) struct record_decoder decoder = {dictionary, &details};
	if (!records_decode(&decoder, &tallies, 1, 2) || error_discard(details_finish(&details)))
		return 0;

	// What was read can be written and read again.
	CLEANUP(vec_free) struct byte_vec bytes = {0};
	tallies_clear(&tallies);
	records_encode(profile, dictionary, &tallies);
	tallies_write(&tallies, &bytes);
	size_t count = tallies.count;
	if (!tallies_read(&tallies, reader_over(bytes.items, bytes.count)) ||
	    tallies.count != 2 * count)
		abort();
	return 0;
}
