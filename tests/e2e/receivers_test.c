// Pushing to mocks of other projects' receivers. They enforce what Pyroscope 2.2 does by default
// (pkg/validation/limits.go and validate.go) and what OTLP 1.11 specifies (docs/specification.md
// and profiles.proto), and read the messages by their field numbers, without Smolder's readers.
#include "base/clock.h"
#include "base/escape.h"
#include "base/gzip.h"
#include "base/protobuf.h"
#include "base/text.h"
#include "format/pprof.h"
#include "support/agent.h"
#include "support/mock.h"
#include "support/traced.h"

#define SAMPLES 40000
#define PERIOD_NS 1000

DEFINE_VEC(fields, struct protobuf_field)

static struct fields fields_of(struct reader message, uint32_t id)
{
	struct fields fields = {0};
	PROTOBUF_FOREACH(field, &message)
		if (field.id == id)
			VEC_PUSH(&fields, field);
	cr_assert(!message.failed);
	return fields;
}

static struct protobuf_field field_of(struct reader message, uint32_t id)
{
	CLEANUP(vec_free) struct fields fields = fields_of(message, id);
	return fields.count ? fields.items[0]
			    : (struct protobuf_field){.data = reader_over(NULL, 0)};
}

static struct u64_vec numbers_of(struct reader message, uint32_t id)
{
	struct u64_vec numbers = {0};
	PROTOBUF_FOREACH(field, &message)
		if (field.id == id && !protobuf_append_numbers(&field, SIZE_MAX, &numbers))
			cr_assert_fail("malformed numbers");
	return numbers;
}

static const char *text_of(struct protobuf_field field)
{
	return format("%.*s", (int)reader_left(&field.data), field.data.at);
}

static const char *hex_of(struct protobuf_field field)
{
	const char *hex = "";
	while (reader_left(&field.data))
		hex = format("%s%02lx", hex, reader_le(&field.data, 1));
	return hex;
}

static struct reader unpack(struct reader packed, size_t max_size)
{
	struct byte_vec plain = {0};
	assert_ok(gzip_decompress(packed.at, reader_left(&packed), max_size, &plain));
	return reader_over(plain.items, plain.count);
}

// What a mock has taken.
struct intake {
	uint64_t total;
	size_t requests;
	const char *series; // a line for each request
	const char *spans;  // a line for each sample that has one
};

#define REFUSE_IF(condition) \
	if (condition) \
	return #condition

static bool is_utf8(const char *text)
{
	for (size_t left = strlen(text), length; left; left -= length, text += length)
		if (!(length = utf8_char_length(text, left)))
			return false;
	return true;
}

static const char *check_label(const char *name, const char *value)
{
	REFUSE_IF(strlen(name) > 1024 || strlen(value) > 2048 || !is_utf8(value));
	REFUSE_IF(name[strspn(name, "abcdefghijklmnopqrstuvwxyz_0123456789")] ||
		  (*name >= '0' && *name <= '9'));
	return NULL;
}

static const char *take_pprof(struct reader pprof, size_t series_labels, struct intake *intake)
{
	// The burst of the rate limit; a profile itself could have 4 MiB.
	REFUSE_IF(reader_left(&pprof) > 2 << 20);
	uint64_t time_ns = field_of(pprof, 9).number, now_ns = clock_unix_ns();
	REFUSE_IF(time_ns + 3600 * NS_PER_S < now_ns || time_ns > now_ns + 600 * NS_PER_S);
	struct fields types = fields_of(pprof, 1), samples = fields_of(pprof, 2),
		      table = fields_of(pprof, 6);
	struct string_vec strings = {0};
	VEC_FOREACH(string, &table) {
		VEC_PUSH(&strings, text_of(*string));
		REFUSE_IF(!is_utf8(strings.items[strings.count - 1]));
	}
	REFUSE_IF(!types.count || !strings.count || samples.count > 16000);
	const char *type = strings.items[field_of(types.items->data, 1).number];
	REFUSE_IF(strchr(type, '-'));
	for (uint32_t id = 4; id <= 5; id++) {
		struct fields locations_or_functions = fields_of(pprof, id);
		VEC_FOREACH(part, &locations_or_functions)
			REFUSE_IF(!field_of(part->data, 1).number);
	}
	VEC_FOREACH(sample, &samples) {
		CLEANUP(vec_free)
		struct u64_vec stack = numbers_of(sample->data, 1),
			       values = numbers_of(sample->data, 2);
		CLEANUP(vec_free) struct fields labels = fields_of(sample->data, 3);
		// Pyroscope would cut a deeper stack in silence.
		REFUSE_IF(values.count != types.count || stack.count > 1000 ||
			  series_labels + labels.count > 30);
		VEC_FOREACH(label, &labels) {
			const char *name = strings.items[field_of(label->data, 1).number];
			REFUSE_IF(
				check_label(name, strings.items[field_of(label->data, 2).number]));
			REFUSE_IF(text_equals(name, "service_name") || text_equals(name, "tid"));
			// Every label but these two starts a series for each of its values.
			REFUSE_IF(text_equals(name, "request") || text_equals(name, "tenant"));
			if (text_equals(name, "trace_id") || text_equals(name, "span_id"))
				intake->spans =
					format("%s%s=%s %lu\n", intake->spans, name,
					       strings.items[field_of(label->data, 2).number],
					       values.items[0] / PERIOD_NS);
		}
		intake->total += values.items[0];
	}
	intake->series = format("%s%s/%s\n", intake->series, type,
				strings.items[field_of(types.items->data, 2).number]);
	return NULL;
}

static const char *take_pyroscope(const struct mock_request *request, struct intake *intake)
{
	REFUSE_IF(!text_equals(request->target, "/push.v1.PusherService/Push"));
	REFUSE_IF(!strstr(request->head, "Content-Type: application/proto\r\n"));
	struct fields series = fields_of(reader_over(request->body.items, request->body.count), 1);
	REFUSE_IF(series.count != 1);
	struct fields labels = fields_of(series.items->data, 1);
	const char *pairs = " ";
	VEC_FOREACH(label, &labels) {
		const char *name = text_of(field_of(label->data, 1)),
			   *value = text_of(field_of(label->data, 2));
		REFUSE_IF(check_label(name, value) || !*value ||
			  strstr(pairs, format(" %s=", name)));
		pairs = format("%s%s=%s ", pairs, name, value);
	}
	REFUSE_IF(!strstr(pairs, " __name__=") || !strstr(pairs, " service_name="));
	intake->series = format("%s%s", intake->series, pairs);
	struct reader sample = field_of(series.items->data, 2).data;
	REFUSE_IF(strlen(text_of(field_of(sample, 2))) != 36);
	return take_pprof(unpack(field_of(sample, 1).data, 64 << 20), labels.count, intake);
}

static const char *take_otlp(const struct mock_request *request, struct intake *intake)
{
	REFUSE_IF(!text_equals(request->target, "/v1development/profiles"));
	REFUSE_IF(!strstr(request->head, "Content-Type: application/x-protobuf\r\n"));
	REFUSE_IF(!strstr(request->head, "Content-Encoding: gzip\r\n"));
	struct reader body =
		unpack(reader_over(request->body.items, request->body.count), 64 << 20);
	enum {
		LOCATIONS = 2,
		LINKS = 4,
		STRINGS,
		ATTRIBUTES,
		STACKS
	};
	struct fields tables[STACKS + 1];
	for (uint32_t id = 1; id <= STACKS; id++) {
		tables[id] = fields_of(field_of(body, 2).data, id);
		REFUSE_IF(!tables[id].count ||
			  (id != LINKS && reader_left(&tables[id].items->data)));
	}
	struct reader resource = field_of(body, 1).data;
	struct fields attributes = fields_of(field_of(resource, 1).data, 1);
	VEC_FOREACH(attribute, &attributes)
		intake->series =
			format("%s%s=%s ", intake->series, text_of(field_of(attribute->data, 1)),
			       text_of(field_of(field_of(attribute->data, 2).data, 1)));
	struct reader profile = field_of(field_of(resource, 2).data, 2).data,
		      id = field_of(profile, 7).data;
	REFUSE_IF(reader_left(&id) != 16 || !field_of(profile, 3).number);
	struct fields samples = fields_of(profile, 2);
	VEC_FOREACH(sample, &samples) {
		uint64_t stack = field_of(sample->data, 1).number;
		CLEANUP(vec_free)
		struct u64_vec values = numbers_of(sample->data, 4),
			       tags = numbers_of(sample->data, 2);
		REFUSE_IF(stack >= tables[STACKS].count || values.count != 1);
		CLEANUP(vec_free)
		struct u64_vec locations = numbers_of(tables[STACKS].items[stack].data, 1);
		VEC_FOREACH(location, &locations)
			REFUSE_IF(*location >= tables[LOCATIONS].count);
		VEC_FOREACH(tag, &tags) {
			REFUSE_IF(*tag >= tables[ATTRIBUTES].count);
			uint64_t key = field_of(tables[ATTRIBUTES].items[*tag].data, 1).number;
			const char *name = text_of(tables[STRINGS].items[key]);
			REFUSE_IF(text_equals(name, "request") || text_equals(name, "tenant"));
		}
		uint64_t link = field_of(sample->data, 3).number;
		REFUSE_IF(link >= tables[LINKS].count);
		if (link)
			intake->spans = format("%strace_id=%s %lu\nspan_id=%s %lu\n", intake->spans,
					       hex_of(field_of(tables[LINKS].items[link].data, 1)),
					       values.items[0],
					       hex_of(field_of(tables[LINKS].items[link].data, 2)),
					       values.items[0]);
		intake->total += values.items[0];
	}
	return NULL;
}

static const char *save_profile(const struct profile *profile)
{
	CLEANUP(vec_free) struct byte_vec pprof = {0};
	pprof_encode(profile, &pprof);
	CLEANUP(fclose) FILE *file = fopen(temp_path("in.pprof"), "we");
	fwrite(pprof.items, 1, pprof.count, file);
	return "in.pprof";
}

// With several stacks, it is past every limit: samples, bytes, depth, and labels' number and
// length.
static const char *write_profile(size_t stacks, uint64_t age_ns)
{
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	profile->start_ns = clock_unix_ns() - age_ns;
	profile->end_ns = profile->start_ns + NS_PER_S;
	profile_add_event(profile, &(struct event){"cpu", UNIT_NANOSECONDS, PERIOD_NS});
	uint32_t plain = profile_set_label(profile, 0, LABEL_TID, "7"), crowded = plain;
	for (int i = 0; i < 40; i++)
		crowded = profile_set_label(profile, crowded, format("%d-odd.key", i),
					    format("%02047d\xc3\xa9", i));
	uint32_t frames[1500] = {0};
	for (size_t i = 0; i < ARRAY_SIZE(frames); i++)
		frames[i] = profile_add_marker(profile, "main");
	for (size_t i = 0; i < stacks; i++) {
		frames[1] =
			profile_add_marker(profile, format("%0*zu", i < stacks / 4 ? 300 : 1, i));
		uint32_t stack =
			profile_add_stack(profile, frames, i == 1 ? ARRAY_SIZE(frames) : 2);
		profile_add_sample(profile, (struct sample){0, 1, PERIOD_NS, 0, stack,
							    i == 2 ? crowded : plain});
	}
	return save_profile(profile);
}

static struct child push(const char *file, const char *scheme, const struct mock *mock)
{
	return child_start(
		"smolder convert %s --label service=shop --label host=web-1 --push %s://%s", file,
		scheme, mock->authority);
}

static struct outcome receive(const char *file, bool otlp, struct intake *intake)
{
	struct mock mock = mock_start();
	struct child child = push(file, otlp ? "otlp+http" : "pyroscope+http", &mock);
	*intake = (struct intake){.series = "", .spans = ""};
	for (struct mock_request request; mock_next(&mock, &child, &request); intake->requests++) {
		const char *refusal = (otlp ? take_otlp : take_pyroscope)(&request, intake);
		mock_reply(&request, refusal ? 400 : 200, "",
			   refusal ? format("{\"code\": \"invalid_argument\", \"message\": \"%s\"}",
					    refusal)
				   : "");
	}
	return child_wait(&child);
}

Test(receivers, pyroscope_takes_all_of_a_profile_that_exceeds_its_limits)
{
	struct intake intake;
	struct outcome outcome = receive(write_profile(SAMPLES, NS_PER_S), false, &intake);
	cr_assert_eq(outcome.status, 0, "%s", outcome.err);
	cr_expect_eq(intake.total, (uint64_t)SAMPLES * PERIOD_NS);
	cr_expect_geq(intake.requests, 3);
	expect_contains(
		intake.series,
		" __name__=process_cpu __delta__=false service_name=shop cpu/nanoseconds\n");
}

Test(receivers, pyroscope_refuses_an_old_profile_for_good)
{
	struct intake intake;
	struct outcome outcome = receive(write_profile(1, 7200 * NS_PER_S), false, &intake);
	cr_expect(outcome.status == 1 && intake.requests == 1 && !intake.total);
	expect_contains(outcome.err, "invalid_argument");
}

Test(receivers, otlp_takes_all_of_a_large_profile)
{
	struct intake intake;
	struct outcome outcome = receive(write_profile(SAMPLES, NS_PER_S), true, &intake);
	cr_assert_eq(outcome.status, 0, "%s", outcome.err);
	cr_expect_eq(intake.total, SAMPLES);
	expect_contains(intake.series, "service.name=shop host.name=web-1 ");
}

Test(receivers, both_get_the_ids_of_spans_and_no_other_label_with_many_values)
{
	static const char *const ids[][2] = {
		{"0af7651916cd43dd8448eb211c80319c", "00f067aa0ba902b7"},
		{"0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"},
		{"from-another-tracer", "b7ad6b7169203331"},
		{NULL, NULL},
	};
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	profile->start_ns = clock_unix_ns() - NS_PER_S;
	profile->end_ns = profile->start_ns + NS_PER_S;
	profile_add_event(profile, &(struct event){"cpu", UNIT_NANOSECONDS, PERIOD_NS});
	uint32_t stack =
		profile_add_stack(profile, (uint32_t[]){profile_add_marker(profile, "m")}, 1);
	for (uint64_t i = 0; i < 2 * ARRAY_SIZE(ids); i++) {
		uint32_t context =
			profile_set_label(profile, 0, LABEL_REQUEST, format("%016lx", i));
		context = profile_set_label(profile, context, "tenant", "acme");
		context = profile_set_label(profile, context, LABEL_TRACE_ID, ids[i / 2][0]);
		context = profile_set_label(profile, context, LABEL_SPAN_ID, ids[i / 2][1]);
		profile_add_sample(
			profile, (struct sample){0, 1 << i, PERIOD_NS << i, 0, stack, 0, context});
	}
	for (int otlp = 0; otlp < 2; otlp++) {
		struct intake intake;
		struct outcome outcome = receive(save_profile(profile), otlp, &intake);
		cr_assert_eq(outcome.status, 0, "%s", outcome.err);
		cr_expect_eq(intake.total, otlp ? 255 : 255 * PERIOD_NS);
		cr_expect_str_eq(run_ok("LC_ALL=C sort %s", temp_file(intake.spans)),
				 "span_id=00f067aa0ba902b7 3\n"
				 "span_id=b7ad6b7169203331 12\n"
				 "trace_id=0af7651916cd43dd8448eb211c80319c 12\n"
				 "trace_id=0af7651916cd43dd8448eb211c80319c 3\n");
	}
}

Test(receivers, both_get_the_ids_that_an_agent_has_kept)
{
	require_root();
	struct child example = traced_start(jdk_default(), "", "Traced 600 logback");
	struct mock mocks[] = {mock_start(), mock_start()};
	struct agent agent = agent_await(
		child_start(AGENT_COMMAND " -e cpu -F 99 --context tenant --push "
					  "pyroscope+http://%s --push otlp+http://%s %d",
			    mocks[0].authority, mocks[1].authority, example.pid));
	for (int otlp = 0; otlp < 2; otlp++) {
		struct intake intake = {.series = "", .spans = ""};
		const char *id;
		for (struct mock_request request; !(id = strstr(intake.spans, "trace_id="));) {
			cr_assert_lt(intake.requests++, 300, "no sample had a trace id");
			cr_assert(mock_next(&mocks[otlp], &agent.child, &request));
			cr_assert_null((otlp ? take_otlp : take_pyroscope)(&request, &intake));
			mock_reply(&request, 200, "", "");
		}
		// The example derives the tenant from the trace id.
		id += strlen("trace_id=");
		expect_contains(run_ok("smolder query --store store --where trace_id=%.32s --by "
				       "tenant -o collapsed",
				       id),
				format("tenant-%.3s;", id));
	}
	agent_stop(&agent);
}

// Gives the first request this reply, or none for status 0, and expects a second only if `repeats`.
static struct outcome reply_once(const char *scheme, unsigned status, const char *headers,
				 const char *body, size_t size, bool repeats)
{
	struct mock mock = mock_start();
	struct child child = push(write_profile(1, NS_PER_S), scheme, &mock);
	struct mock_request first, second;
	cr_assert(mock_next(&mock, &child, &first));
	if (status)
		mock_reply_bytes(&first, status, headers, body, size);
	else
		close(first.fd);
	cr_assert_eq(mock_next(&mock, &child, &second), repeats, "%s after %u", scheme, status);
	if (repeats) {
		cr_expect(second.body.count == first.body.count &&
			  !memcmp(second.body.items, first.body.items, first.body.count));
		uint64_t least_ns = strstr(headers, "Retry-After: 2") ? 2 * NS_PER_S : NS_PER_S / 4;
		cr_expect_geq(second.arrived_ns - first.arrived_ns, least_ns);
		mock_reply(&second, 200, "", "");
	}
	return child_wait(&child);
}

Test(receivers, pyroscope_is_asked_again_after_its_passing_errors_only)
{
	const unsigned passing[] = {0, 429, 500, 503}, final[] = {400, 401, 404};
	for (size_t i = 0; i < ARRAY_SIZE(passing); i++)
		cr_expect_eq(reply_once("pyroscope+http", passing[i], "", "", 0, true).status, 0);
	for (size_t i = 0; i < ARRAY_SIZE(final); i++)
		cr_expect_eq(reply_once("pyroscope+http", final[i], "", "", 0, false).status, 1);
}

Test(receivers, otlp_is_asked_again_after_four_statuses_only)
{
	const unsigned passing[] = {0, 429, 502, 504}, final[] = {400, 408, 413, 500};
	for (size_t i = 0; i < ARRAY_SIZE(passing); i++)
		cr_expect_eq(reply_once("otlp+http", passing[i], "", "", 0, true).status, 0);
	cr_expect_eq(reply_once("otlp+http", 503, "Retry-After: 2\r\n", "", 0, true).status, 0);
	for (size_t i = 0; i < ARRAY_SIZE(final); i++)
		expect_contains(
			reply_once("otlp+http", final[i], "", "\x08\x03\x12\x05wrong", 9, false)
				.err,
			format("HTTP %u: wrong\n", final[i]));
}

Test(receivers, otlp_is_not_asked_again_after_a_partial_success_or_an_endless_reply)
{
	struct outcome rejected =
		reply_once("otlp+http", 200, "", "\x0a\x08\x08\x01\x12\x04slow", 10, false);
	cr_expect_eq(rejected.status, 1);
	expect_contains(rejected.err, "rejected a profile: HTTP 200: slow");
	cr_expect_eq(reply_once("otlp+http", 200, "", "\x0a\x06\x12\x04hint", 8, false).status, 0);
	const size_t too_long = (4 << 20) + 1;
	expect_contains(
		reply_once("otlp+http", 503, "", format("%*s", (int)too_long, ""), too_long, false)
			.err,
		"exceeds 4");
}

Test(receivers, credentials_go_to_the_push_before_them_and_nowhere_else)
{
	struct mock first = mock_start(), second = mock_start(), elsewhere = mock_start();
	struct child child =
		child_start("smolder convert %s --push otlp+http://%s/base --push-token-file %s "
			    "--push-header-file %s "
			    "--push pyroscope+http://user:secret-3@%s",
			    write_profile(1, 0), first.authority, temp_file("secret-1\n"),
			    temp_file("# tenant\nX-Scope-OrgID: secret-2\n"), second.authority);
	struct mock_request request;
	cr_assert(mock_next(&first, &child, &request));
	cr_expect_str_eq(request.target, "/base/v1development/profiles");
	expect_contains(request.head,
			"Authorization: Bearer secret-1\r\nX-Scope-OrgID: secret-2\r\n");
	mock_reply(&request, 307, format("Location: http://%s/\r\n", elsewhere.authority), "");
	cr_assert(mock_next(&second, &child, &request));
	expect_contains(request.head, "Authorization: Basic dXNlcjpzZWNyZXQtMw==\r\n");
	expect_lacks(request.head, "secret");
	mock_reply(&request, 401, "", "");
	cr_expect(!mock_next(&elsewhere, &child, &request));
	struct outcome outcome = child_wait(&child);
	expect_contains(outcome.err, "HTTP 307");
	expect_contains(outcome.err, "HTTP 401");
	expect_lacks(outcome.err, "secret");
	expect_contains(run("smolder convert in.pprof --push-token-file x --push http://%s",
			    first.authority)
				.err,
			"belongs after");
}
