#include "profile/analysis/slow_requests.h"

#include "base/alloc.h"
#include "base/text.h"
#include "profile/analysis/cause_tally.h"

struct builder {
	struct slow_requests *report;
	struct request_splitter *splitter;
	struct cause_tally *tally;
	struct request_parts parts;
	struct delays noise;
};

bool cause_is_finding(const struct cause *cause)
{
	enum part_kind kind = cause->part.kind;
	return cause->evidence >= EVIDENCE_FEW_BUT_LONG && kind != PART_RUNNABLE &&
	       kind != PART_UNSAMPLED && kind != PART_UNFOLLOWED;
}

static void learn_typical(struct builder *builder, struct endpoint_report *endpoint)
{
	VEC_FOREACH(listed, &endpoint->group->listed) {
		const struct request *request = *listed;
		if (request->runnable_ns)
			VEC_PUSH(&builder->noise,
				 {request->start_ns, request->start_ns + request->duration_ns,
				  request->runnable_ns});
		if (request->duration_ns > endpoint->limit_ns)
			continue;
		request_list_samples(builder->splitter, request, &builder->parts);
		typical_request_add(&endpoint->typical, request, &builder->parts);
	}
	typical_request_finish(&endpoint->typical);
}

static void add_endpoint(struct builder *builder, const struct endpoint_group *group,
			 const struct slower_than *rule)
{
	struct slow_requests *report = builder->report;
	struct endpoint_report endpoint = {group, endpoint_group_percentile(group, 50),
					   .typical.profile = report->profile};
	endpoint.limit_ns = rule ? slower_than_limit_ns(rule, group)
				 : MAX(endpoint.median_ns * SLOW_TIMES_MEDIAN,
				       endpoint.median_ns + SLOW_MARGIN_NS);
	endpoint.slow = endpoint_group_count_above(group, endpoint.limit_ns);
	learn_typical(builder, &endpoint);
	VEC_FOREACH(listed, &group->listed) {
		if ((*listed)->duration_ns <= endpoint.limit_ns)
			continue;
		report->slow_listed++;
		request_split(builder->splitter, *listed, endpoint.median_ns, &builder->parts);
		cause_tally_add(builder->tally, group->service, *listed, &builder->parts,
				&endpoint.typical);
		VEC_PUSH(&report->slowest, {*listed, group});
	}
	report->count += group->durations.count;
	report->slow += endpoint.slow;
	VEC_PUSH(&report->endpoints, endpoint);
}

static int compare_endpoints(const void *left, const void *right)
{
	const struct endpoint_group *a = ((const struct endpoint_report *)left)->group;
	const struct endpoint_group *b = ((const struct endpoint_report *)right)->group;
	return COMPARE(b->durations.sum_ns, a->durations.sum_ns) ?: strcmp(a->name, b->name);
}

static int compare_listed(const void *left, const void *right)
{
	const struct request *a = ((const struct listed_request *)left)->request;
	const struct request *b = ((const struct listed_request *)right)->request;
	return COMPARE(b->duration_ns, a->duration_ns) ?: COMPARE(a->start_ns, b->start_ns);
}

static void list_slowest(struct builder *builder, size_t max_listed)
{
	struct slow_requests *report = builder->report;
	// If no request was slow, the longest requests are still listed, which helps when the view
	// selects a single request.
	VEC_FOREACH(group, &report->table->groups)
		for (size_t i = 0; !report->slow_listed && i < MIN(group->listed.count, max_listed);
		     i++)
			VEC_PUSH(&report->slowest,
				 {group->listed.items[group->listed.count - 1 - i], group});
	VEC_SORT(&report->slowest, compare_listed);
	report->slowest.count = MIN(report->slowest.count, max_listed);
	VEC_FOREACH(listed, &report->slowest) {
		uint64_t usual_ns =
			report->slow_listed ? endpoint_group_percentile(listed->group, 50) : 0;
		request_split(builder->splitter, listed->request, usual_ns, &listed->parts);
		parts_merge_by_cause(report->profile, &listed->parts);
	}
}

struct slow_requests *slow_requests_create(const struct profile *profile,
					   const struct slower_than *rule, size_t max_listed)
{
	struct slow_requests *report = xcalloc(1, sizeof(*report));
	report->profile = profile;
	report->table = endpoint_table_create(profile);
	CLEANUP(request_splitter_destroy)
	struct request_splitter *splitter = request_splitter_create(profile);
	CLEANUP(cause_tally_destroy) struct cause_tally *tally = cause_tally_create(profile);
	struct builder builder = {report, splitter, tally};
	VEC_FOREACH(group, &report->table->groups)
		add_endpoint(&builder, group, rule);
	VEC_SORT(&report->endpoints, compare_endpoints);

	delays_reduce_to_occasions(&builder.noise);
	report->noise_ns = builder.noise.count ? builder.noise.items[0].ns : 0;
	cause_tally_finish(tally, &builder.noise, report);
	list_slowest(&builder, max_listed);
	VEC_FREE(&builder.parts);
	VEC_FREE(&builder.noise);
	return report;
}

void slow_requests_destroy(struct slow_requests *report)
{
	if (!report)
		return;
	VEC_FOREACH(endpoint, &report->endpoints)
		typical_request_clear(&endpoint->typical);
	VEC_FOREACH(listed, &report->slowest)
		VEC_FREE(&listed->parts);
	VEC_FREE(&report->endpoints);
	VEC_FREE(&report->causes);
	VEC_FREE(&report->slowest);
	endpoint_table_destroy(report->table);
	free(report);
}
