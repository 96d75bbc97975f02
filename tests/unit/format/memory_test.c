// Tests small inputs that ask for much memory. Each input is read by its own process, whose peak
// memory is measured.
#include "base/gzip.h"
#include "base/protobuf.h"
#include "format/pprof/fields.h"
#include "jfr_sketch.h"
#include "push/wire.h"
#include "support/child.h"

#include <sys/wait.h>

#define MIB (1ULL << 20)

static uint64_t read_status_bytes(const char *key)
{
	return strtoull(strstr(read_text("/proc/self/status"), key) + strlen(key), NULL, 10) * 1024;
}

// The reading of the file "input" must fail with `part` in its message, and add at most `max_bytes`
// to the resident memory at any moment.
static void expect_refusal(struct error *(*attempt)(void), const char *part, uint64_t max_bytes)
{
	const char *report = temp_path("report");
	pid_t pid = fork();
	if (!pid) {
		uint64_t before = read_status_bytes("VmHWM:");
		struct error *err = attempt();
		FILE *out = fopen(report, "we");
		fprintf(out, "%lu %s", read_status_bytes("VmHWM:") - before,
			err ? err->message : "no error");
		_exit(fclose(out));
	}
	int status = -1;
	waitpid(pid, &status, 0);
	cr_assert_eq(status, 0);
	char *message;
	uint64_t peak = strtoull(read_text(report), &message, 10);
	expect_contains(message, part);
#ifdef __SANITIZE_ADDRESS__
	max_bytes =
		4 * max_bytes + 256 * MIB; // realloc always copies, and freed memory is held back
#endif
	cr_expect_leq(peak, max_bytes, "the peak was %llu MiB", peak / MIB);
}

static struct error *import_input(void)
{
	return import_file(temp_path("input"), NULL, profile_create(RESOLUTION_EXACT));
}

static void append_input(struct blob blob, size_t times)
{
	FILE *out = fopen(temp_path("input"), "ae");
	while (times--)
		fwrite(blob.data, 1, blob.size, out);
	cr_assert_eq(fclose(out), 0);
}

// The members of a gzip file add up, so a large input is quickly made of many equal ones.
static void append_packed(const void *data, size_t size)
{
	append_input(blob_gzip((struct blob){(char *)data, size}), 1);
}

static void append_repeats(const char *unit, size_t unit_size, size_t mebibytes)
{
	CLEANUP(vec_free) struct byte_vec block = {0};
	while (block.count < MIB)
		VEC_APPEND(&block, unit, unit_size);
	cr_assert_eq(block.count, MIB);
	append_input(blob_gzip((struct blob){(char *)block.items, block.count}), mebibytes);
}

// One sample type, and its strings.
#define PPROF_START "\x0a\x04\x08\x01\x10\x02\x32\x00\x32\x01x\x32\x00"
#define APPEND_PACKED(literal) append_packed(literal, sizeof(literal) - 1)

// Appends the start of a field whose data is still to come.
static void append_field_start(uint32_t field, uint64_t size)
{
	CLEANUP(vec_free) struct byte_vec start = {0};
	protobuf_varint(&start, field << 3 | 2);
	protobuf_varint(&start, size);
	append_packed(start.items, start.count);
}

// zlib's fast levels pack these inputs less tightly than `gzip -9`, which would raise their limit.
static void repack_input(void)
{
	run_ok("zcat <input | gzip -6 >packed && mv packed input");
}

Test(memory, pprof_of_empty_strings)
{
	APPEND_PACKED(PPROF_START);
	append_repeats("\x32\x00", 2, 60);
	repack_input();
	expect_refusal(import_input, "of memory", 80 * MIB);
}

Test(memory, pprof_with_one_endless_sample)
{
	APPEND_PACKED(PPROF_START "\x22\x02\x08\x01");
	append_field_start(PROFILE_SAMPLE, 32 * MIB + 5);
	append_field_start(SAMPLE_LOCATION, 32 * MIB);
	append_repeats("\x01", 1, 32);
	expect_refusal(import_input, "deeper than the limit", 48 * MIB);
}

Test(memory, pprof_of_endless_samples)
{
	APPEND_PACKED(PPROF_START);
	append_repeats("\x12\x02\x10\x01", 4, 40);
	repack_input();
	expect_refusal(import_input, "of memory", 180 * MIB);
}

static struct error *decode_body(void)
{
	size_t size = strtoull(read_text(temp_path("size")), NULL, 10);
	char *body = xmalloc(size);
	if (fread(body, 1, size, fopen(temp_path("input"), "re")) != size)
		return NULL;
	return wire_decode(body, size, &(struct window_vec){0});
}

Test(memory, a_pushed_window_of_empty_strings)
{
	APPEND_PACKED("\x08\x01");
	append_field_start(2, 60 * MIB + 9);
	APPEND_PACKED("\x08\x01\x10\x01");
	append_field_start(3, 60 * MIB);
	append_repeats("\x32\x00", 2, 60);
	repack_input();
	run_ok("wc -c <input >size");
	expect_refusal(decode_body, "of memory", 80 * MIB);
}

Test(memory, a_jfr_chunk_beyond_the_limit_is_not_read)
{
	static const uint64_t declared_sizes[] = {3 << 10, 0};
	for (size_t i = 0; i < ARRAY_SIZE(declared_sizes); i++) {
		append_input(jfr_sketch_finish(jfr_sketch_start(), declared_sizes[i] * MIB), 1);
		run_ok("truncate -s 3G input");
		expect_refusal(import_input, "larger than the limit of 2 GiB", 8 * MIB);
		run_ok("rm input");
	}
}

Test(memory, a_pprof_file_beyond_the_limit_is_not_read)
{
	append_input(blob_load("fuzz/pprof/server.pb"), 1);
	run_ok("truncate -s 3G input");
	expect_refusal(import_input, "more than the limit of 2 GiB", 8 * MIB);
}

Test(memory, jfr_of_endless_samples)
{
	struct byte_vec chunk = jfr_sketch_start();
	append_input(blob_gzip(jfr_sketch_finish(chunk, chunk.count + 40 * MIB)), 1);
	append_repeats((char[]){4, SKETCH_EXECUTION, 0, 0}, 4, 40);
	repack_input();
	expect_refusal(import_input, "of memory", 180 * MIB);
}

Test(memory, jfr_with_endless_metadata)
{
	struct byte_vec chunk = {0}, event = {0};
	VEC_EXTEND(&chunk, JFR_HEADER_SIZE);
	JFR_PUT_NUMBERS(&event, JFR_METADATA_EVENT, 0, 0, 0, 16 * MIB);
	VEC_EXTEND(&event, event.count + 16 * MIB);
	jfr_sketch_add(&chunk, &event);
	append_input(jfr_sketch_finish(chunk, chunk.count), 1);
	expect_refusal(import_input, "types is damaged", 32 * MIB);
}

Test(memory, text_of_endless_samples)
{
	append_repeats("#1 \"\"\nat A.b(c)\n", 16, 96);
	repack_input();
	expect_refusal(import_input, "of memory", 280 * MIB);
}

Test(memory, json_is_not_held_whole)
{
	APPEND_PACKED("{\"threadContainers\": [], \"other\": [");
	append_repeats("{}, ", 4, 8);
	expect_refusal(import_input, "cut off", 8 * MIB);
}
