// Writes the first paragraph of the report on requests: the cause and how far to trust it, or why
// the report names none.
#include "format/text/request_report.h"

enum {
	// With fewer requests, a median says little about what is typical.
	FEW_REQUESTS = 20,
};

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static double share_of(const struct slow_requests *report, const struct cause *cause)
{
	return 100.0 * (double)cause->extra_ns / (double)MAX(report->extra_ns, 1);
}

static void write_evidence(const struct request_writer *writer, const struct cause *cause)
{
	fprintf(writer->out, "  %s: it happened ",
		cause->evidence == EVIDENCE_REPEATED ? "Strong evidence" : "Some evidence");
	if (cause->occasions == 1)
		fprintf(writer->out, "once, at %s",
			text_format_time(writer->report->profile, cause->longest_start_ns).text);
	else
		fprintf(writer->out, "on %s separate occasions, worst at %s",
			count_format(cause->occasions).text,
			text_format_time(writer->report->profile, cause->longest_start_ns).text);
	fputs(cause->evidence == EVIDENCE_REPEATED
		      ? ".\n"
		      : ". Record for longer to see whether it recurs.\n",
	      writer->out);
}

static bool late_thread_ran(const struct profile *profile, const struct pause *pause)
{
	const char *state = profile_label(profile, pause->late_labels, LABEL_STATE);
	return pause->late_stack && (!state || state_from_name(state) == STATE_RUNNING);
}

static void write_advice(const struct request_writer *writer, const struct cause *cause)
{
	FILE *out = writer->out;
	const struct request_part *part = &cause->part;
	if (cause->holders > 1)
		fprintf(out,
			"  %s threads held the lock. The thread above made the requests wait "
			"longest.\n",
			count_format(cause->holders).text);
	bool has_peer = profile_label(writer->report->profile, part->labels, LABEL_PEER);
	if (has_peer && cause->calls > 1)
		fprintf(out,
			"  %s methods waited for this peer. The method above waited longest.\n",
			count_format(cause->calls).text);
	if (part->kind == PART_PAUSE && pause_is_slow_to_reach(part->pause) &&
	    late_thread_ran(writer->report->profile, part->pause))
		fputs("  All other threads stood still until that thread reached a safepoint "
		      "poll.\n  Look for a long loop in that method.\n",
		      out);
	if (part->kind == PART_THROTTLED)
		fputs("  All threads of the cgroup share the quota. Raise the quota, or use -e cpu "
		      "to see what uses it up.\n",
		      out);
}

static void write_finding(const struct request_writer *writer, const struct cause *cause,
			  bool first)
{
	const struct slow_requests *report = writer->report;
	FILE *out = writer->out;
	fputs(first ? "\nCause: " : "\nAlso: ", out);
	request_write_cause(writer, cause);
	fprintf(out, "\n  It held up %s of %s request%s for %s%s",
		count_format(cause->requests).text, count_format(report->count).text,
		plural(report->count), duration_format(cause->median_ns).text,
		cause->requests == 1 ? "" : " (the median)");
	if (cause->typical_ns >= cause->median_ns / 1000 && cause->typical_ns)
		fprintf(out, "; a typical request spends %s there",
			duration_format(cause->typical_ns).text);
	fprintf(out, ".\n  That is %.0f%% of the time that slow requests lost.\n",
		share_of(report, cause));
	write_evidence(writer, cause);
	write_advice(writer, cause);
}

static double share_of_kind(const struct slow_requests *report, enum part_kind kind)
{
	double share = 0;
	VEC_FOREACH(cause, &report->causes)
		share += cause->part.kind == kind ? share_of(report, cause) : 0;
	return share;
}

static void write_cpu_shortage(const struct request_writer *writer)
{
	const struct slow_requests *report = writer->report;
	fprintf(writer->out,
		"  For %.0f%% of the time that they lost, their threads were ready to run but had "
		"no CPU (up to %s).\n"
		"  The machine is busy. `smolder -a` shows what is using its CPUs.\n",
		share_of_kind(report, PART_RUNNABLE), duration_format(report->noise_ns).text);
}

static void write_weak_lead(const struct request_writer *writer, const struct cause *cause)
{
	FILE *out = writer->out;
	if (cause->evidence == EVIDENCE_WITHIN_NOISE)
		fprintf(out,
			"No cause found: the delays are no worse than a busy machine explains.\n"
			"  Requests waited up to %s for a CPU, which is %.0f%% of the time that "
			"slow requests lost.\n"
			"  Any thread or service that they wait for on this machine is short of "
			"CPU time too.\n",
			duration_format(writer->report->noise_ns).text,
			share_of_kind(writer->report, PART_RUNNABLE));
	else
		fputs("No cause found: the delays were too few and too short to tell from chance.\n"
		      "  Record for longer. The tables below show the delays that were seen.\n",
		      out);
}

static bool is_mostly_multiplexed(const struct profile *profile)
{
	size_t count = 0;
	VEC_FOREACH(request, &profile->requests)
		count += (request->flags & REQUEST_MULTIPLEXED) != 0;
	return count > profile->requests.count / 2;
}

static void write_no_finding(const struct request_writer *writer)
{
	const struct slow_requests *report = writer->report;
	const struct cause *first = report->causes.items;
	FILE *out = writer->out;
	fputc('\n', out);
	if (is_mostly_multiplexed(report->profile)) {
		fputs("No cause found: the requests share connections, as in HTTP/2, and cannot be "
		      "told apart.\n"
		      "  A slow request goes unnoticed while other requests on its connection get "
		      "replies.\n  `smolder -e wall` shows what all threads did.\n",
		      out);
	} else if (!report->slow && report->count < FEW_REQUESTS && !writer->view->slower_than) {
		fputs("No cause found: there are too few requests to tell slow ones from typical "
		      "ones.\n",
		      out);
	} else if (!report->slow) {
		fputs("No cause found: no request was slow.\n", out);
	} else if (!report->causes.count) {
		fputs(report->slow_listed ? "No cause found: each slow request lost its time to "
					    "several small delays.\n"
					  : "No cause found: the slow requests were counted, but "
					    "none of them was kept whole, with its samples.\n",
		      out);
	} else if (state_awaits_carrier(report->profile, first->part.labels)) {
		fputs("No cause found in the slow requests: their virtual threads waited for a "
		      "carrier.\n"
		      "  The carriers were pinned, busy with other threads, or short of CPU time.\n"
		      "  `smolder -e wall --where pinned=true` shows what pins them.\n",
		      out);
	} else if (first->part.kind == PART_RUNNABLE) {
		fprintf(out,
			"No cause found in the application: the slow requests %s waited for a "
			"CPU.\n",
			share_of(report, first) >= 90	? "only"
			: share_of(report, first) >= 50 ? "mostly"
							: "above all");
		write_cpu_shortage(writer);
	} else if (first->part.kind == PART_UNFOLLOWED) {
		fputs("No cause found: the slow requests lost their time after they had left the "
		      "thread that read them.\n"
		      "  `smolder -e wall` shows what all threads were doing.\n",
		      out);
	} else if (first->part.kind == PART_UNSAMPLED && request_view_drops_samples(writer->view)) {
		fputs("No cause found: this view leaves out the waits of the slow requests.\n"
		      "  Leave out -I, -X, --state and --ttsp to see those waits.\n",
		      out);
	} else if (first->part.kind == PART_UNSAMPLED) {
		fputs("No cause found: the slow requests were blocked in waits that have no "
		      "sample.\n"
		      "  A smaller -i samples shorter waits.\n",
		      out);
	} else {
		write_weak_lead(writer, first);
	}
}

size_t request_list_findings(const struct slow_requests *report,
			     const struct cause *ret[REQUEST_MAX_FINDINGS])
{
	size_t count = 0;
	VEC_FOREACH(cause, &report->causes)
		if (cause_is_finding(cause) && count < REQUEST_MAX_FINDINGS &&
		    (!count || cause->extra_ns >= ret[0]->extra_ns / 10))
			ret[count++] = cause;
	return count;
}

void request_write_verdict(const struct request_writer *writer)
{
	const struct slow_requests *report = writer->report;
	const struct cause *causes[REQUEST_MAX_FINDINGS];
	size_t shown = request_list_findings(report, causes);
	for (size_t i = 0; i < shown; i++)
		write_finding(writer, causes[i], i == 0);
	if (!shown) {
		write_no_finding(writer);
	} else if (share_of_kind(report, PART_RUNNABLE) >= 25) {
		fputs("\nThe slow requests also waited for a CPU.\n", writer->out);
		write_cpu_shortage(writer);
	}
}
