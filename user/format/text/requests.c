// Writes the report on requests: the cause, each endpoint's percentiles, what the slow requests did
// that typical ones did not, the slowest one by one, and what is missing.
#include "base/escape.h"
#include "format/text/request_report.h"

enum {
	MAX_ENDPOINTS = 12,
	MAX_CAUSES = 6,
	MAX_TYPICAL = 2,
	MAX_SLOWEST = 5,
	MAX_PARTS = 4,
};

static void write_endpoint_name(const struct request_writer *writer,
				const struct endpoint_group *group)
{
	if (writer->report->table->several_services && *group->service) {
		escape_terminal(writer->out, group->service);
		fputs(": ", writer->out);
	}
	escape_terminal(writer->out, group->name);
}

void request_write_counts(const struct request_writer *writer)
{
	const struct slow_requests *report = writer->report;
	FILE *out = writer->out;
	fprintf(out, "\n%s request%s, %s slow ", count_format(report->count).text,
		report->count == 1 ? "" : "s",
		report->slow ? count_format(report->slow).text : "none");
	if (writer->view->slower_than)
		fprintf(out, "(over %s)\n", writer->view->slower_than);
	else
		fprintf(out, "(over twice their endpoint's median, and more than %s above it)\n",
			duration_format(SLOW_MARGIN_NS).text);
}

static void write_endpoints(const struct request_writer *writer)
{
	static const double percents[] = {50, 90, 99, 100};
	const struct slow_requests *report = writer->report;
	FILE *out = writer->out;
	fprintf(out, "%10s %9s %9s %9s %9s %7s  endpoint\n", "count", "p50", "p90", "p99", "max",
		"slow");
	uint64_t rest = report->count;
	size_t shown = MIN(report->endpoints.count, MAX_ENDPOINTS);
	for (size_t i = 0; i < shown; i++) {
		const struct endpoint_report *endpoint = &report->endpoints.items[i];
		rest -= endpoint->group->durations.count;
		fprintf(out, "%10s", count_format(endpoint->group->durations.count).text);
		for (size_t k = 0; k < ARRAY_SIZE(percents); k++)
			fprintf(out, " %9s",
				duration_format(
					endpoint_group_percentile(endpoint->group, percents[k]))
					.text);
		fprintf(out, " %7s  ", count_format(endpoint->slow).text);
		write_endpoint_name(writer, endpoint->group);
		fputc('\n', out);
	}
	if (shown < report->endpoints.count)
		fprintf(out,
			"%10s %49s%zu more with less total time; select them with --where "
			"endpoint=~REGEX\n",
			count_format(rest).text, "", report->endpoints.count - shown);
}

static void write_causes(const struct request_writer *writer)
{
	const struct slow_requests *report = writer->report;
	FILE *out = writer->out;
	if (!report->causes.count)
		return;
	fprintf(out,
		"\nWhat the slow requests did that typical ones did not, in the %s that they "
		"lost\n",
		duration_format(report->extra_ns).text);
	fprintf(out, "%7s %9s %9s %9s  state\n", "share", "requests", "median", "typical");
	for (size_t i = 0; i < MIN(report->causes.count, MAX_CAUSES); i++) {
		const struct cause *cause = &report->causes.items[i];
		double share = 100.0 * (double)cause->extra_ns / (double)MAX(report->extra_ns, 1);
		if (i && share < 0.5 && !cause_is_finding(cause))
			break;
		fprintf(out, "%6.1f%% %9s %9s %9s  %-9s  ", share,
			count_format(cause->requests).text, duration_format(cause->median_ns).text,
			cause->typical_ns ? duration_format(cause->typical_ns).text : "-",
			request_part_state(&cause->part));
		request_write_cause(writer, cause);
		fputc('\n', out);
	}
}

// The lines add up to the total, apart from a rest of under one percent.
static void write_parts(const struct request_writer *writer, const struct request_parts *parts)
{
	FILE *out = writer->out;
	uint64_t total_ns = 0;
	VEC_FOREACH(part, parts)
		total_ns += part->ns;
	uint64_t rest_ns = total_ns;
	for (size_t i = 0; i < MIN(parts->count, MAX_PARTS) && rest_ns > total_ns / 100; i++) {
		const struct request_part *part = &parts->items[i];
		fprintf(out, "%14s  %-9s  ", duration_format(part->ns).text,
			request_part_state(part));
		request_write_part(writer, part, part);
		fputc('\n', out);
		rest_ns -= part->ns;
	}
	if (rest_ns > total_ns / 100)
		fprintf(out, "%14s  %-9s  the rest\n", duration_format(rest_ns).text, "");
}

static void write_label(const struct request_writer *writer, const char *before, uint32_t labels,
			const char *key)
{
	const char *value = profile_label(writer->report->profile, labels, key);
	if (value) {
		fprintf(writer->out, "%s%s=", before, key);
		escape_terminal(writer->out, value);
	}
}

static void write_slowest(const struct request_writer *writer)
{
	FILE *out = writer->out;
	if (writer->report->slowest.count)
		fputs("\nThe slowest requests\n", out);
	VEC_FOREACH(listed, &writer->report->slowest) {
		const struct request *request = listed->request;
		fprintf(out, "%9s  ", duration_format(request->duration_ns).text);
		write_endpoint_name(writer, listed->group);
		fprintf(out, "  at %s",
			text_format_time(writer->report->profile, request->start_ns).text);
		write_label(writer, "  ", request->context, LABEL_REQUEST);
		write_label(writer, "  ", request->context, LABEL_TRACE_ID);
		fputs(request->flags & REQUEST_UNFINISHED ? "  (no reply yet)\n" : "\n", out);
		write_parts(writer, &listed->parts);
		if (request->queued_ns > request->duration_ns / 10)
			fprintf(out, "%27sand before that, %s in the socket until it was read\n",
				"", duration_format(request->queued_ns).text);
	}
}

static void write_typical(const struct request_writer *writer)
{
	const struct slow_requests *report = writer->report;
	for (size_t i = 0; i < MIN(report->endpoints.count, MAX_TYPICAL); i++) {
		const struct endpoint_report *endpoint = &report->endpoints.items[i];
		if (endpoint->typical.count < 2 ||
		    endpoint->group->durations.sum_ns <
			    report->endpoints.items->group->durations.sum_ns / 5)
			continue;
		fputs("\nA typical ", writer->out);
		write_endpoint_name(writer, endpoint->group);
		fprintf(writer->out, ", as the mean of %s that were not slow\n",
			count_format(endpoint->typical.count).text);
		write_parts(writer, &endpoint->typical.parts);
	}
}

static const struct gap {
	enum request_flag flag;
	const char *text; // follows the number of such requests
} gaps[] = {
	{REQUEST_LEFT_THREAD, "left the thread that read them. Their durations and pauses are "
			      "correct,\nbut what they did on other threads is not known."},
	{REQUEST_SHARES_THREAD,
	 "shared their thread with others, as on an event loop. Their durations and\npauses are "
	 "correct, but their samples may belong to another request."},
	{REQUEST_MULTIPLEXED,
	 "came over connections that carry several at once, as HTTP/2 does. Smolder counts\nthe "
	 "time from a read to the next reply as one request, so the count and durations are "
	 "approximate.\nWhat these requests did is not known."},
	{REQUEST_VIRTUAL, "ran on virtual threads. Their durations are exact, but what they did "
			  "is\nestimated from samples."},
	{REQUEST_UNFINISHED,
	 "had no reply when the recording ended, and took longer than is shown."},
};

void request_write_gaps(const struct request_writer *writer)
{
	const struct slow_requests *report = writer->report;
	const struct profile *profile = report->profile;
	const struct view *view = writer->view;
	FILE *out = writer->out;
	for (const struct gap *gap = gaps; gap < gaps + ARRAY_SIZE(gaps); gap++) {
		size_t count = 0;
		// The notes on threads say that the durations are correct. That is not true of a
		// multiplexed request, so its other flags are ignored.
		VEC_FOREACH(request, &profile->requests)
			count += ((request->flags & REQUEST_MULTIPLEXED ?: request->flags) &
				  gap->flag) != 0;
		if (count)
			fprintf(out, "\n%s of the requests %s\n", count_format(count).text,
				gap->text);
	}
	if (report->slow_listed < report->slow && profile->requests.count < report->count)
		fprintf(out,
			"\nThe counts and percentiles cover all requests. The causes come from the "
			"%s slow requests\nthat were kept whole, with their samples, out of %s.\n",
			count_format(report->slow_listed).text, count_format(report->slow).text);
	if (profile_property(profile, PROPERTY_ONLY_LISTED_REQUESTS))
		fputs("\nThis selection counts only the requests that were kept whole, with their "
		      "samples. The slowest\nare kept first, so the percentiles are too high.\n",
		      out);
	if (request_view_drops_samples(view))
		fputs("\nThis view leaves out samples but no requests, so more of their time is "
		      "unexplained.\n",
		      out);
}

struct error *text_write_requests(const struct profile *profile, const struct view *view, FILE *out)
{
	struct slower_than rule;
	struct error *err = view->slower_than ? slower_than_parse(view->slower_than, &rule) : NULL;
	if (err)
		return err;
	CLEANUP(slow_requests_destroy)
	struct slow_requests *report =
		slow_requests_create(profile, view->slower_than ? &rule : NULL, MAX_SLOWEST);
	struct request_writer writer = {report, view, out};
	request_write_verdict(&writer);
	request_write_counts(&writer);
	write_endpoints(&writer);
	write_causes(&writer);
	write_slowest(&writer);
	write_typical(&writer);
	request_write_gaps(&writer);
	return NULL;
}
