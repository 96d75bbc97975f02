#include "support/window_details.h"

#include "base/text.h"
#include "profile/model/copy.h"
#include "profile/model/distribution.h"
#include "profile/model/pause.h"
#include "profile/model/relabel.h"
#include "profile/view/where.h"
#include "support/child.h"
#include "support/traffic.h"

static uint32_t add_service(void *service, struct profile *profile, uint32_t labels)
{
	return profile_set_label(profile, labels, LABEL_SERVICE, service);
}

// The last digit of the request's id decides, so its row and its samples agree.
static uint32_t add_tenant(struct profile *profile, uint32_t context)
{
	static const char *const tenants[] = {NULL, "abc", "beef", AWKWARD_NAME};
	const char *id = profile_label(profile, context, LABEL_REQUEST);
	return profile_set_label(profile, context, "tenant", tenants[id[15] % ARRAY_SIZE(tenants)]);
}

struct profile *window_with_details(uint64_t seed, uint64_t start_ns)
{
	struct profile *window = traffic_random(seed);
	profile_relabel(window, add_service, seed % 2 ? "cart" : "shop");
	window->start_ns = start_ns;
	window->end_ns = start_ns + WINDOW_NS;
	VEC_FOREACH(sample, &window->samples)
		sample->context = random_below(&seed, 4) ? add_tenant(window, sample->context) : 0;
	VEC_FOREACH(request, &window->requests)
		request->context = add_tenant(window, request->context);
	// Where two rows have the same maximum, either may give the time of the longest.
	VEC_FOREACH(row, &window->distributions)
		row->histogram.max_ns += random_below(&seed, 1 << 20);
	const struct sample *any = window->samples.items;
	profile_add_duration(window, DISTRIBUTION_WAITS, any->stack, any->labels, start_ns,
			     1 + random_below(&seed, NS_PER_S), 1 + random_below(&seed, 3));
	return window;
}

struct selector {
	const struct store_query *query;
	struct copier copier;
};

// Conditions on the keys in `ignored` count as met.
static bool is_selected(const struct selector *selector, uint32_t labels, uint32_t context,
			const char *ignored)
{
	bool selected = true;
	VEC_FOREACH(text, &selector->query->where) {
		CLEANUP(where_destroy) struct where *where = NULL;
		assert_ok(where_parse(*text, &where));
		struct sample like = {.labels = labels, .context = context};
		selected &= strstr(ignored, where->key) ||
			    where_matches(where, profile_sample_label(selector->copier.from, &like,
								      where->key));
	}
	return selected;
}

static uint32_t kept_labels(struct selector *selector, uint32_t labels, uint32_t context)
{
	struct copier *copier = &selector->copier;
	uint32_t kept = selector->query->all_labels ? copier_labels(copier, labels) : 0;
	struct sample like = {.labels = labels, .context = context};
	VEC_FOREACH(key, &selector->query->labels)
		kept = profile_set_label(copier->to, kept, *key,
					 profile_sample_label(copier->from, &like, *key));
	return kept;
}

static uint32_t kept_stack(struct selector *selector, uint32_t stack)
{
	return selector->query->without_stacks ? 0 : copier_stack(&selector->copier, stack);
}

static bool wants(const struct selector *selector, enum detail kind)
{
	return selector->query->details & 1U << kind;
}

static void select_samples(struct selector *selector)
{
	struct copier *copier = &selector->copier;
	bool has_contexts = wants(selector, DETAIL_CONTEXTS);
	VEC_FOREACH(source, &copier->from->samples) {
		struct sample sample = *source;
		sample.time_ns = copier->from->start_ns;
		sample.stack = kept_stack(selector, source->stack);
		sample.labels =
			kept_labels(selector, source->labels, has_contexts ? 0 : source->context);
		sample.context = has_contexts ? copier_labels(copier, source->context) : 0;
		if (is_selected(selector, source->labels, source->context, ""))
			profile_add_sample(copier->to, sample);
	}
}

static void select_rows(struct selector *selector)
{
	struct copier *copier = &selector->copier;
	VEC_FOREACH(source, &copier->from->requests) {
		struct request request = *source;
		request.labels = copier_labels(copier, source->labels);
		request.context = copier_labels(copier, source->context);
		if (wants(selector, DETAIL_REQUESTS) &&
		    is_selected(selector, source->labels, source->context, "state peer"))
			profile_add_request(copier->to, &request);
	}
	VEC_FOREACH(source, &copier->from->distributions) {
		struct distribution row = *source;
		bool of_waits = row.kind == DISTRIBUTION_WAITS;
		row.stack = kept_stack(selector, source->stack);
		row.labels = kept_labels(selector, source->labels, 0);
		if (wants(selector, of_waits ? DETAIL_WAITS : DETAIL_ENDPOINTS) &&
		    is_selected(selector, source->labels, 0, of_waits ? "" : "state peer"))
			profile_add_distribution(copier->to, &row);
	}
	VEC_FOREACH(source, &copier->from->pauses) {
		if (!wants(selector, DETAIL_PAUSES) ||
		    !is_selected(selector, source->labels, 0, "state peer endpoint"))
			continue;
		copier_pause(copier, source);
		struct pause *pause = &copier->to->pauses.items[copier->to->pauses.count - 1];
		pause->late_stack = kept_stack(selector, source->late_stack);
	}
}

const char *details_expected(const struct window_vec *windows, const struct store_query *query)
{
	CLEANUP(profile_destroy) struct profile *answer = profile_create(query->resolution_ns);
	VEC_FOREACH(window, windows) {
		uint64_t start_ns = window->profile->start_ns;
		if (start_ns < query->from_ns || (query->to_ns && start_ns >= query->to_ns))
			continue;
		struct selector selector = {query, {.to = answer, .from = window->profile}};
		select_samples(&selector);
		select_rows(&selector);
		copier_clear(&selector.copier);
	}
	return details_describe(answer);
}

static int compare_lines(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *details_describe(const struct profile *profile)
{
	CLEANUP(vec_free) struct string_vec lines = {0};
	for (char *rest = traffic_describe(profile), *line; (line = strsep(&rest, "\n"));)
		VEC_PUSH(&lines, line);
	VEC_SORT(&lines, compare_lines);
	CLEANUP(free) char *text = text_join(lines.items, lines.count, "\n");
	return format("%s", text);
}

void expect_details(struct store *store, const struct window_vec *windows,
		    const struct store_query *query)
{
	CLEANUP(profile_destroy) struct profile *answer = NULL;
	assert_ok(store_query(store, query, &answer));
	const char *got = details_describe(answer), *wanted = details_expected(windows, query);
	size_t same = 0;
	for (size_t i = 0; got[i] && got[i] == wanted[i]; i++)
		same = got[i] == '\n' ? i + 1 : same;
	cr_expect(text_equals(got, wanted), "details %#x where %s: got\n%.600s\nnot\n%.600s",
		  query->details, query->where.count ? query->where.items[0] : "all", got + same,
		  wanted + same);
}

void expect_fixture_2(struct store *store)
{
	CLEANUP(profile_destroy) struct profile *answer = NULL;
	struct store_query everything = {.all_labels = true, .details = ALL_DETAILS};
	assert_ok(store_query(store, &everything, &answer));
	cr_expect_str_eq(format("%s\n", details_describe(answer)),
			 read_text(SOURCE_DIR "/tests/fixtures/window-2.txt"));
}
