#include "support/formats.h"

#include <json-c/json.h>

#define GET json_object_object_get
#define AT json_object_array_get_idx

// One profile of the file as folded stacks, in its order.
static char *fold(struct json_object *file, size_t index)
{
	struct json_object *profile = AT(GET(file, "profiles"), index);
	struct json_object *frames = GET(GET(file, "shared"), "frames"),
			   *samples = GET(profile, "samples");
	char *text = format("%s in %s:", json_object_get_string(GET(profile, "name")),
			    json_object_get_string(GET(profile, "unit")));
	for (size_t i = 0; i < json_object_array_length(samples); i++) {
		for (size_t k = 0; k < json_object_array_length(AT(samples, i)); k++) {
			struct json_object *frame =
				AT(frames, json_object_get_int(AT(AT(samples, i), k)));
			text = format("%s%c%s", text, k ? ';' : '\n',
				      json_object_get_string(GET(frame, "name")));
		}
		text = format("%s %s", text,
			      json_object_get_string(AT(GET(profile, "weights"), i)));
	}
	return text;
}

static struct json_object *convert(const char *text, struct view view)
{
	struct json_object *file = json_tokener_parse(
		blob_export(blob_import(blob_of(text)), "speedscope", &view).data);
	cr_assert_not_null(file);
	return file;
}

#define SAMPLES \
	"web 7 3.0: 10 cpu-clock: 401136 z (/bin/web)\n" \
	"web 7 1.0: 10 cpu-clock: 401136 z (/bin/web)\n" \
	"web 7 2.0: 10 cpu-clock: 401137 \"a\\\x1b (/bin/web)\n" \
	"web 7 4.0: 10 cpu-clock: 401136 z (/bin/web)\n" \
	"db 8 1.5: 10 cpu-clock: 401136 z (/bin/web)\n" \
	"db 8 1.5: 5 page-faults: 401136 z (/bin/web)\n"

Test(speedscope, a_profile_for_each_event)
{
	struct json_object *file = convert(SAMPLES, (struct view){.total = true});
	cr_expect_str_eq(fold(file, 0), "cpu in nanoseconds:\n\"a\\\x1b 10\nz 40");
	cr_expect_str_eq(fold(file, 1), "page-faults in none:\nz 5");
	json_object_put(file);
}

Test(speedscope, with_threads_a_profile_for_each_in_order_of_time)
{
	struct json_object *file = convert(SAMPLES, (struct view){.threads = true});
	cr_expect_str_eq(fold(file, 0), "cpu web tid=7 in none:\nz 1\n\"a\\\x1b 1\nz 2");
	cr_expect_str_eq(fold(file, 1), "cpu db tid=8 in none:\nz 1");
	json_object_put(file);
}
