#include "support/request_rows.h"

#include "base/text.h"
#include "format/import.h"
#include "support/folded.h"
#include "support/recorder.h"

struct child request_recorder_start(const char *options, pid_t pid)
{
	require_root();
	struct child recorder =
		child_start("smolder --requests -f requests.pb.gz %s %d", options, pid);
	child_await(&recorder, "Recording ");
	return recorder;
}

struct profile *request_recorder_stop(const struct child *recorder)
{
	recorder_stop(recorder);
	struct profile *profile = profile_create(RESOLUTION_EXACT);
	assert_ok(import_file(temp_path("requests.pb.gz"), NULL, profile));
	return profile;
}

static const char *endpoint_of(const struct profile *profile, const struct distribution *row)
{
	return row->kind == DISTRIBUTION_REQUESTS
		       ? profile_label(profile, row->labels, LABEL_ENDPOINT)
		       : NULL;
}

struct histogram request_durations(const struct profile *profile, const char *pattern)
{
	struct histogram sum = {0};
	VEC_FOREACH(row, &profile->distributions)
		if (endpoint_of(profile, row) && text_matches(endpoint_of(profile, row), pattern))
			histogram_merge(&sum, &row->histogram);
	return sum;
}

const char *request_summary(const struct profile *profile)
{
	const char *text = "";
	VEC_FOREACH(row, &profile->distributions)
		if (endpoint_of(profile, row))
			text = format("%s%lu %s\n", text, row->histogram.count,
				      endpoint_of(profile, row));
	VEC_FOREACH(loss, &profile->losses)
		text = format("%s%lu lost: %s\n", text, loss->count, loss->cause);
	return text;
}

size_t request_rows_with(const struct profile *profile, uint32_t flags)
{
	size_t count = 0;
	VEC_FOREACH(request, &profile->requests)
		count += (request->flags & flags) == flags;
	return count;
}

uint64_t request_parts_ns(const struct request *request)
{
	return request->running_ns + request->runnable_ns + request->throttled_ns +
	       request->blocked_ns;
}

static bool has_frame(const struct profile *profile, uint32_t stack, const char *pattern)
{
	struct stack frames = profile_stack(profile, stack);
	for (size_t i = 0; i < frames.depth; i++)
		if (text_matches(profile_frame_name(profile, frames.frames[i]), pattern))
			return true;
	return false;
}

uint64_t request_time_in(const struct profile *profile, const struct request *request,
			 const char *frame)
{
	const char *id = profile_label(profile, request->context, LABEL_REQUEST);
	const char *pattern = format("*%s", frame);
	uint64_t sum_ns = 0;
	VEC_FOREACH(sample, &profile->samples)
		if (text_equals(profile_label(profile, sample->context, LABEL_REQUEST) ?: "", id) &&
		    has_frame(profile, sample->stack, pattern))
			sum_ns += sample->weight;
	return sum_ns;
}

void request_expect_parts_to_add_up(const struct profile *profile, size_t unfollowed)
{
	size_t skipped = 0;
	VEC_FOREACH(request, &profile->requests) {
		if (request->flags & (REQUEST_LEFT_THREAD | REQUEST_SHARES_THREAD))
			skipped++;
		else
			expect_near(request_parts_ns(request), request->duration_ns,
				    0.02 * (double)request->duration_ns);
	}
	cr_expect_leq(skipped, unfollowed);
}
