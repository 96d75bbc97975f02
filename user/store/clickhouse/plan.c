#include "store/clickhouse/plan.h"

#include "store/clickhouse/sql.h"

#include <inttypes.h>

struct planner {
	struct plan *plan;
	const struct ledger *ledger;
	uint64_t from_ns, to_ns, step_ns;
	uint64_t done_ns;  // the pieces reach up to here
	bool has_leftover; // some windows after `done_ns` are in no roll-up that was chosen
};

void plan_add(struct plan *plan, struct piece piece)
{
	struct piece *last =
		plan->pieces.count ? &plan->pieces.items[plan->pieces.count - 1] : NULL;
	if (last && last->tier == piece.tier && last->to_ns == piece.from_ns)
		last->to_ns = piece.to_ns;
	else if (piece.from_ns < piece.to_ns)
		VEC_PUSH(&plan->pieces, piece);
}

static void read_windows_up_to(struct planner *planner, uint64_t to_ns)
{
	uint64_t from_ns = MAX(planner->done_ns, planner->ledger->horizons_ns[TIER_WINDOWS]);
	if (from_ns < to_ns)
		plan_add(planner->plan, (struct piece){TIER_WINDOWS, from_ns, to_ns});
}

// A time without windows has no rows in any tier, so the next piece may cover that time too.
static void choose(struct planner *planner, enum tier tier, uint64_t start_ns)
{
	uint64_t span_ns = tier_span_ns(tier), end_ns = start_ns + span_ns;
	struct plan *plan = planner->plan;
	if (planner->has_leftover)
		read_windows_up_to(planner, start_ns);
	else if (plan->pieces.count && plan->pieces.items[plan->pieces.count - 1].tier == tier)
		start_ns = plan->pieces.items[plan->pieces.count - 1].to_ns;
	plan_add(plan, (struct piece){tier, start_ns, end_ns});
	planner->done_ns = end_ns;
	planner->has_leftover = false;
}

static void cover(struct planner *planner, enum tier tier, uint64_t from_ns, uint64_t to_ns)
{
	uint64_t span_ns = tier_span_ns(tier);
	struct bucket_vec buckets = ledger_slice(planner->ledger, tier, from_ns, to_ns);
	VEC_FOREACH(bucket, &buckets) {
		uint64_t start_ns = bucket->start_ns, end_ns = start_ns + span_ns;
		uint64_t step_ns = planner->step_ns;
		bool fits = start_ns >= planner->from_ns && end_ns <= planner->to_ns &&
			    (!step_ns || start_ns / step_ns == (end_ns - 1) / step_ns);
		if (fits && bucket->is_current) {
			choose(planner, tier, start_ns);
		} else if (start_ns < planner->ledger->horizons_ns[tier - 1]) {
			// Like a window, the bucket belongs to the range and the step that hold its
			// start.
			planner->plan->rounded_to = MAX(planner->plan->rounded_to, tier);
			if (start_ns >= planner->from_ns)
				choose(planner, tier, start_ns);
		} else if (tier > TIER_TEN_MINUTES) {
			cover(planner, tier - 1, MAX(from_ns, start_ns), MIN(to_ns, end_ns));
		} else {
			planner->has_leftover = true;
		}
	}
}

void plan_make(struct plan *plan, const struct ledger *ledger, uint64_t from_ns, uint64_t to_ns,
	       uint64_t step_ns)
{
	struct planner planner = {plan, ledger, from_ns, to_ns, step_ns, .done_ns = from_ns};
	if (from_ns >= to_ns)
		return;
	cover(&planner, TIER_DAYS, from_ns, to_ns);
	read_windows_up_to(&planner, to_ns);
}

void plan_clear(struct plan *plan)
{
	VEC_FREE(&plan->pieces);
	plan->rounded_to = TIER_WINDOWS;
}

static bool is_in(const struct piece *piece, enum plan_part part)
{
	return part & (piece->tier == TIER_WINDOWS ? PLAN_WINDOWS : PLAN_ROLL_UPS);
}

bool plan_has(const struct plan *plan, enum plan_part part)
{
	VEC_FOREACH(piece, &plan->pieces)
		if (is_in(piece, part))
			return true;
	return false;
}

char *plan_condition(const struct plan *plan, enum plan_part part, enum plan_columns columns)
{
	char *text = NULL;
	size_t size, count = 0;
	FILE *out = open_memstream(&text, &size);
	uint64_t next_day = 0;
	VEC_FOREACH(piece, &plan->pieces) {
		uint64_t last_day = (piece->to_ns - 1) / NS_PER_DAY;
		if (!is_in(piece, part) || (columns <= BY_DAY && last_day < next_day))
			continue;
		if (columns == FROM_DAY)
			last_day = UINT64_MAX - 1;
		next_day = last_day + 1;
		fprintf(out, "%s(day >= %s AND day <= %s", count++ ? " OR " : "(",
			sql_day(piece->from_ns / NS_PER_DAY).text, sql_day(last_day).text);
		if (columns >= BY_TIME)
			fprintf(out, " AND start_ns >= %" PRIu64 " AND start_ns < %" PRIu64,
				piece->from_ns, piece->to_ns);
		if (columns == BY_SPAN)
			fprintf(out, " AND span_s = %" PRIu64, schema_tiers[piece->tier].span_s);
		fputc(')', out);
	}
	if (count)
		fputc(')', out);
	else
		fprintf(out, "day < %s", sql_day(0).text);
	fclose(out);
	return text;
}
