// A perf map that arrives in two parts must say the same as one that is read whole.
#include "base/text.h"
#include "symbolizer/perfmap.h"

#include <sys/mman.h>

static void append(struct perfmap *map, int fd, const uint8_t *data, size_t size)
{
	if (write(fd, data, size) != (ssize_t)size || perfmap_update(map, fd))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(close) int fd = memfd_create("input", 0);
	CLEANUP(perfmap_destroy) struct perfmap *in_parts = perfmap_create();
	CLEANUP(perfmap_destroy) struct perfmap *whole = perfmap_create();
	append(in_parts, fd, data, size / 2);
	append(in_parts, fd, data + size / 2, size - size / 2);
	append(whole, fd, data, 0);
	for (uint64_t address = 0; address < 256; address++)
		if (!text_equals(perfmap_find(in_parts, address) ?: "",
				 perfmap_find(whole, address) ?: ""))
			abort();
	return 0;
}
