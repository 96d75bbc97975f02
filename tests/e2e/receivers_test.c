// Tests pushes to mocks of other projects' receivers.
#include "base/clock.h"
#include "base/file.h"
#include "format/pprof.h"
#include "support/agent.h"
#include "support/receivers.h"
#include "support/traced.h"

#define SAMPLES 40000
#define PERIOD_NS INTAKE_PERIOD_NS

static const char *save_profile(const struct profile *profile)
{
	CLEANUP(vec_free) struct byte_vec pprof = {0};
	pprof_encode(profile, &pprof);
	CLEANUP(fclose) FILE *file = fopen(temp_path("in.pprof"), "we");
	fwrite(pprof.items, 1, pprof.count, file);
	return "in.pprof";
}

// With several stacks, the profile exceeds every limit: on samples, bytes, depth, and the number
// and length of labels.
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
	expect_contains(intake.series, " __name__=process_cpu __delta__=false service_name=shop "
				       "host=web-1 cpu/nanoseconds\n");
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

Test(receivers, otlp_is_asked_again_after_passing_errors_only)
{
	const unsigned passing[] = {0, 429, 502, 504}, final[] = {400, 408, 413, 500};
	for (size_t i = 0; i < ARRAY_SIZE(passing); i++)
		cr_expect_eq(reply_once("otlp+http", passing[i], "", "", 0, true).status, 0);
	cr_expect_eq(reply_once("otlp+http", 503, "Retry-After: 2\r\n", "", 0, true).status, 0);
	const char *outage = "failed to make a GRPC request: unavailable"; // Pyroscope's words
	cr_expect_eq(reply_once("otlp+http", 500, "", outage, strlen(outage), true).status, 0);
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
	struct outcome warned = reply_once("otlp+http", 200, "", "\x0a\x06\x12\x04slow", 8, false);
	cr_expect_eq(warned.status, 0);
	expect_contains(warned.err, "with a warning: HTTP 200: slow");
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
	expect_contains(outcome.err, format("redirects to http://%s/;", elsewhere.authority));
	expect_contains(outcome.err, "HTTP 401");
	expect_lacks(outcome.err, "secret");
	expect_contains(run("smolder convert in.pprof --push-token-file x --push http://%s",
			    first.authority)
				.err,
			"belongs after");
}

Test(receivers, a_redirect_within_the_server_is_followed)
{
	struct mock mock = mock_start();
	struct child child = push(write_profile(1, 0), "otlp+http", &mock);
	struct mock_request first, second;
	cr_assert(mock_next(&mock, &child, &first));
	mock_reply(&first, 308, "Location: /moved\r\n", "");
	cr_assert(mock_next(&mock, &child, &second));
	cr_expect_str_eq(second.target, "/moved");
	cr_expect_eq(second.body.count, first.body.count);
	mock_reply(&second, 200, "", "");
	cr_expect_eq(child_wait(&child).status, 0);

	child = push("in.pprof", "otlp+http", &mock);
	unsigned requests = 0;
	for (; mock_next(&mock, &child, &first); requests++)
		mock_reply(&first, 307, "Location: /again\r\n", "");
	cr_expect(requests == 6 && child_wait(&child).status == 1);
}

Test(receivers, otlp_has_a_resource_for_each_container_with_the_conventional_names)
{
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_NONE);
	profile_add_event(profile, &(struct event){"cpu", UNIT_NANOSECONDS, PERIOD_NS});
	uint32_t stack =
		profile_add_stack(profile, (uint32_t[]){profile_add_marker(profile, "m")}, 1);
	for (int i = 0; i < 4; i++) {
		const char *pairs[][2] = {{"container", i % 2 ? "c2" : "c1"},
					  {"pod", "uid"},
					  {"pod_name", "shop-0"},
					  {"namespace", "prod"},
					  {"container_name", "app"},
					  {"version", "1.5"},
					  {"pid", format("%d", i)}};
		uint32_t labels = 0;
		for (size_t j = 0; j < ARRAY_SIZE(pairs); j++)
			labels = profile_set_label(profile, labels, pairs[j][0], pairs[j][1]);
		profile_add_sample(profile, (struct sample){0, 1, PERIOD_NS, 0, stack, labels});
	}
	struct intake intake;
	struct outcome outcome = receive(save_profile(profile), true, &intake);
	cr_assert_eq(outcome.status, 0, "%s", outcome.err);
	cr_expect(intake.total == 4 && intake.requests == 2);
	for (int i = 1; i <= 2; i++)
		expect_contains(
			intake.series,
			format("service.name=shop host.name=web-1 service.version=1.5 "
			       "container.id=c%d "
			       "k8s.pod.uid=uid k8s.pod.name=shop-0 k8s.namespace.name=prod "
			       "k8s.container.name=app \n",
			       i));
}

Test(receivers, an_otlp_file_with_times_is_a_body_that_pyroscope_takes)
{
	CLEANUP(profile_destroy) struct profile *profile = profile_create(RESOLUTION_EXACT);
	profile->start_ns = clock_unix_ns();
	profile_add_event(profile, &(struct event){"cpu", UNIT_NANOSECONDS, PERIOD_NS});
	profile_add_event(profile, &(struct event){"wall", UNIT_NANOSECONDS, PERIOD_NS, true});
	uint32_t stack =
		profile_add_stack(profile, (uint32_t[]){profile_add_marker(profile, "m")}, 1);
	for (uint32_t i = 0; i < 6; i++)
		profile_add_sample(profile, (struct sample){profile->start_ns + i, 1, PERIOD_NS,
							    i % 2, stack});
	run_ok("smolder convert %s -f out.otlp", save_profile(profile));
	CLEANUP(free) char *bytes = NULL;
	size_t size;
	assert_ok(file_read(temp_path("out.otlp"), 1 << 20, &bytes, &size));
	struct intake intake = {.series = "", .spans = ""};
	const char *refusal = take_otlp_message(reader_over(bytes, size), &intake);
	cr_expect_null(refusal, "%s", refusal);
	cr_expect_eq(intake.total, 3 + 3 * PERIOD_NS);
}
