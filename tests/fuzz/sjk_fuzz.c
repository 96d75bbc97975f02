// An input is the digit of a format and the unpacked records, since mutations would not survive
// zlib's checksum. One that starts with the magic is read as it is.
#include "fuzz/importer.h"

#include <zlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const magics[] = {"TRACEDUMP_1 ", "TRACEDUMP_2 ", "EVENTDUMP_1 "};
	if (!size || sjk_importer.starts((struct span){(const char *)data, size}))
		return fuzz_importer(&sjk_importer, data, size);
	const char *magic = magics[data[0] % ARRAY_SIZE(magics)];
	CLEANUP(vec_free) struct byte_vec file = {0};
	VEC_APPEND(&file, magic, strlen(magic));
	uLongf packed_size = compressBound(size);
	VEC_RESERVE(&file, packed_size);
	if (compress2(file.items + file.count, &packed_size, data + 1, size - 1, 0) != Z_OK)
		abort();
	return fuzz_importer(&sjk_importer, file.items, file.count + packed_size);
}
