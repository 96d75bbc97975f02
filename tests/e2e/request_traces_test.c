// Tests the trace ids and routes of requests, against Tomcat's access log.
#include "base/text.h"
#include "profile/model/request.h"
#include "support/checkout.h"
#include "support/recorder.h"
#include "support/traced.h"

#include <signal.h>

#define REQUESTS 150

static uint64_t count_unreadable(const struct profile *profile)
{
	VEC_FOREACH(loss, &profile->losses)
		if (text_equals(loss->cause, "trace ids of requests that could not be read"))
			return loss->count;
	return 0;
}

// At this interval most requests get no sample. Returns the profile.
static const struct profile *check_requests(const struct jdk *jdk, const char *arguments,
					    const char *orders, const char *catalog)
{
	require_root();
	struct checkout checkout = checkout_start(jdk, format("tomcat --traces %s", arguments));
	struct child recorder = child_start(
		"smolder -e wall -i 500ms --requests -f traced.pprof %d", checkout.child.pid);
	child_await(&recorder, "Recording ");
	checkout_load(&checkout, REQUESTS);
	recorder_stop(&recorder);
	child_stop(&checkout.child, SIGKILL);

	const struct profile *profile = traced_read("traced.pprof");
	const char *log = read_text(checkout.access_log);
	CLEANUP(intern_clear) struct intern seen = {0};
	size_t passed_on = 0;
	VEC_FOREACH(request, &profile->requests) {
		const char *trace_id = profile_label(profile, request->context, LABEL_TRACE_ID);
		// After a TLS handshake, Tomcat can queue the first request, and read another.
		passed_on +=
			!trace_id && request->flags & (REQUEST_LEFT_THREAD | REQUEST_SHARES_THREAD);
		if (!trace_id)
			continue;
		intern_add(&seen, trace_id, strlen(trace_id));
		cr_assert(strstr(log, format(" 200 %s ", trace_id)), "%s is not logged", trace_id);
		const char *endpoint = profile_label(profile, request->labels, LABEL_ENDPOINT);
		bool is_catalog = strstr(log, format("/catalog 200 %s ", trace_id));
		// A request whose context was unreadable at the write may have its id from a
		// sample.
		if (!text_starts_with(endpoint, "TLS "))
			cr_assert_str_eq(endpoint, is_catalog ? catalog : orders);
	}
	cr_expect_geq(intern_count(&seen) + passed_on + count_unreadable(profile), REQUESTS,
		      "%zu ids", intern_count(&seen));
	cr_expect_gt(intern_count(&seen), REQUESTS / 2);

	CLEANUP(request_index_clear) struct request_index index = {profile};
	VEC_FOREACH(sample, &profile->samples) {
		const struct request *request = request_index_find(&index, sample->context);
		const char *trace_id = profile_sample_label(profile, sample, LABEL_TRACE_ID);
		if (request && trace_id)
			cr_assert_str_eq(profile_label(profile, request->context, LABEL_TRACE_ID),
					 trace_id);
	}
	return profile;
}

Test(request_traces, each_request_has_its_trace_id_even_without_a_sample)
{
	check_requests(jdk_default(), "", "GET /orders/{id}", "GET /catalog");
}

Test(request_traces, so_has_one_on_a_virtual_thread)
{
	check_requests(jdk_require(21), "--virtual", "GET /orders/{id}", "GET /catalog");
}

Test(request_traces, under_tls_the_route_is_the_endpoint)
{
	const struct profile *profile =
		check_requests(jdk_default(), "--tls", "/orders/{order}", "/catalog");
	size_t routed = 0;
	VEC_FOREACH(request, &profile->requests)
		routed += *profile_label(profile, request->labels, LABEL_ENDPOINT) == '/';
	cr_expect_gt(routed, REQUESTS / 2);
}
