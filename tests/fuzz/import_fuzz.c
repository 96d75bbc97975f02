// Fuzzes the path that every file takes: gzip, UTF-16 and the choice of a reader, and then the
// writers.
#include "format/format.h"
#include "fuzz/importer.h"

static void write_as(const char *name, const struct profile *profile)
{
	const struct format *format;
	CLEANUP(fclose) FILE *out = fopen("/dev/null", "we");
	if (!out || error_discard(format_by_name(name, &format)))
		abort();
	error_discard(format_write(format, profile, &(struct view){0}, out));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_EXACT);
	struct import_options options = {.max_size = FUZZ_MAX_SIZE};
	if (error_discard(import_memory("fuzz", data, size, &options, profile)))
		return 0;
	fuzz_check_profile(profile);
	static const char *const formats[] = {"text",	"collapsed",  "svg",
					      "viewer", "speedscope", "otlp"};
	write_as(formats[size % ARRAY_SIZE(formats)], profile);
	return 0;
}
