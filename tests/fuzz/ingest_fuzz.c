// Fuzzes a body on its way from the ingest route into ClickHouse's rows. An input that is not
// gzipped is packed first, since mutations would rarely survive the checksum.
#include "base/gzip.h"
#include "push/wire.h"
#include "store/clickhouse/rows.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(vec_free) struct byte_vec body = {0};
	if (gzip_has_magic(data, size))
		VEC_APPEND(&body, data, size);
	else
		gzip_compress(data, size, &body);
	CLEANUP(windows_clear) struct window_vec windows = {0};
	if (error_discard(wire_decode(body.items, body.count, &windows)))
		return 0;
	CLEANUP(map_clear) struct map known = {0};
	struct rows rows = {0};
	VEC_FOREACH(window, &windows) {
		CLEANUP(hashed_window_destroy)
		struct hashed_window *hashed = hashed_window_create(window);
		hashed_window_write(hashed, &known, &rows);
	}
	rows_clear(&rows);
	return 0;
}
