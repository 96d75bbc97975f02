#include "format/text/top_table.h"

#include "base/alloc.h"
#include "base/escape.h"
#include "base/text.h"
#include "format/text/sections.h"
#include "profile/analysis/waits.h"
#include "profile/model/spelling.h"

struct builder {
	const struct top_choice *choice;
	struct measure measure;
	struct totals *totals;
	struct top_table *table;
};

static void add_row(struct top_table *table, const char *key, uint64_t self, uint64_t total)
{
	VEC_PUSH(&table->rows, {.key = xstrdup(key), .self = self, .total = total});
}

static char *method_key(const struct totals *totals, uint32_t method)
{
	uint32_t frame = totals->methods.items[method].frame;
	bool kernel = profile_frame(totals->profile, frame)->kind == FRAME_KERNEL;
	return xasprintf("%s%s", profile_frame_name(totals->profile, frame), kernel ? "_[k]" : "");
}

static void list_methods(const struct builder *builder)
{
	const struct totals *totals = builder->totals;
	struct top_table *table = builder->table;
	CLEANUP(free) struct java_caller *callers = java_callers_find(totals);
	for (uint32_t index = 0; index < totals->methods.count; index++) {
		const struct method_total *method = &totals->methods.items[index];
		bool is_group = method->total &&
				profile_frame(totals->profile, method->frame)->kind == FRAME_MARKER;
		if (!method->self && !(builder->choice->by_total &&
				       (is_group || totals_is_notable_caller(totals, index))))
			continue;
		CLEANUP(free) char *key = method_key(totals, index);
		add_row(table, key, method->self, method->total);
		table->rows.items[table->rows.count - 1].note =
			text_describe_java_caller(totals, callers, index);
	}
}

// Returns 0, which is the method of the empty frame, if no method has this key.
static uint32_t find_method(const struct totals *totals, const char *wanted)
{
	for (uint32_t method = 1; method < totals->methods.count; method++) {
		CLEANUP(free) char *key = method_key(totals, method);
		if (text_equals(key, wanted))
			return method;
	}
	return 0;
}

// Returns the method that calls the chain of methods. Returns 0 if the chain starts at the root,
// and UINT32_MAX if the stack lacks the chain. In a recursion the outermost call counts, because
// its caller is the interesting one.
static uint32_t caller_of(const struct totals *totals, struct stack stack,
			  const struct u32_vec *chain)
{
	size_t at = 0;
	while (at < stack.depth && totals->method_of[stack.frames[at]] != chain->items[0])
		at++;
	if (at == stack.depth || at + 1 < chain->count)
		return UINT32_MAX;
	for (size_t i = 1; i < chain->count; i++)
		if (totals->method_of[stack.frames[--at]] != chain->items[i])
			return UINT32_MAX;
	return at ? totals->method_of[stack.frames[at - 1]] : 0;
}

static void list_callers(const struct builder *builder)
{
	const struct totals *totals = builder->totals;
	CLEANUP(vec_free) struct u32_vec chain = {0};
	VEC_FOREACH(key, &builder->choice->callee)
		VEC_PUSH(&chain, find_method(totals, *key));
	CLEANUP(free) struct top_row *sums = xcalloc(totals->methods.count, sizeof(*sums));
	VEC_FOREACH(total, &totals->stacks) {
		struct stack stack = profile_stack(totals->profile, total->stack);
		uint32_t caller = caller_of(totals, stack, &chain);
		if (caller == UINT32_MAX)
			continue;
		sums[caller].total += total->amount;
		if (totals->method_of[stack.frames[stack.depth - 1]] == chain.items[0])
			sums[caller].self += total->amount;
	}
	for (uint32_t method = 1; method < totals->methods.count; method++) {
		CLEANUP(free) char *key = sums[method].total ? method_key(totals, method) : NULL;
		if (key)
			add_row(builder->table, key, sums[method].self, sums[method].total);
	}
}

// A thread's note names the method in which it spent most time, and its `self` is the time spent
// there.
static void list_threads(const struct builder *builder)
{
	const struct profile *profile = builder->measure.profile;
	CLEANUP(waits_destroy)
	struct waits *waits = waits_create(&builder->measure, &(struct view){.threads = true});
	VEC_FOREACH(pool, &waits->pools) {
		const struct wait_row *heaviest = pool->rows.items;
		add_row(builder->table, pool->name, heaviest->place_amount, pool->amount);
		builder->table->rows.items[builder->table->rows.count - 1].note =
			xstrdup(spelling_without_package(
				profile_frame_name(profile, heaviest->site.caller)));
	}
}

static int compare_rows(const void *a, const void *b, void *by_total)
{
	const struct top_row *left = a, *right = b;
	int self = COMPARE(right->self, left->self), total = COMPARE(right->total, left->total);
	return (*(bool *)by_total ? total ?: self : self ?: total) ?: strcmp(left->key, right->key);
}

static struct quantity_text format_share(const struct measure *measure, uint64_t amount)
{
	struct quantity_text out = {"-"};
	if (amount)
		snprintf(out.text, sizeof(out.text), "%.1f%%", measure_share(measure, amount));
	return out;
}

static void finish_rows(const struct builder *builder)
{
	const struct top_choice *choice = builder->choice;
	const struct measure *measure = &builder->measure;
	struct top_table *table = builder->table;
	bool by_total = choice->by_total || choice->threads || choice->callee.count;
	if (table->rows.count)
		qsort_r(table->rows.items, table->rows.count, sizeof(struct top_row), compare_rows,
			&by_total);
	VEC_FOREACH(row, &table->rows)
		row->figures = xasprintf(
			"%7s%7s", choice->threads ? "" : format_share(measure, row->self).text,
			format_share(measure, row->total).text);
}

static char *heading_of(const struct top_choice *choice)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	if (choice->threads)
		fputs("         share  Threads, and where each spends most time", out);
	else if (choice->callee.count)
		fputs("   self  total  Callers of ", out);
	else
		fprintf(out, "   self  total  Methods by %s", choice->by_total ? "total" : "self");
	for (size_t i = choice->callee.count; !choice->threads && i--;) {
		escape_terminal(out, spelling_without_package(choice->callee.items[i]));
		fputs(i ? " > " : "", out);
	}
	if (choice->thread && !choice->threads) {
		fputs(", in ", out);
		escape_terminal(out, choice->thread);
	}
	fclose(out);
	return text;
}

static char *summary_of(const struct profile *profile, const struct view *view, uint32_t event)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	struct measure measure = measure_event(profile, view, event, IDLE_AS_VIEWED);
	text_write_title(profile, view, out);
	text_write_summary(&measure, out);
	if (event_holds_waits(&profile->events.items[event])) {
		uint64_t by_state[STATE_COUNT] = {0};
		VEC_FOREACH(sample, &profile->samples)
			by_state[state_of_sample(profile, sample)] +=
				measure_amount(&measure, sample);
		text_write_states(by_state, out);
	} else {
		struct jvm_shares shares = jvm_shares_of(&measure);
		text_write_jvm_shares(&shares, out);
	}
	fclose(out);
	return text;
}

// Idle samples and tiers are recognised by their recorded names, so samples are selected before the
// view's spelling is applied.
static struct error *select_samples(const struct profile *profile, const struct view *view,
				    const struct top_choice *choice, struct profile **ret)
{
	struct view selection = view_only_selection(view);
	CLEANUP(vec_free) struct string_vec where = {0};
	VEC_APPEND(&where, view->where.items, view->where.count);
	const char *tid = choice->thread && !choice->threads ? strrchr(choice->thread, '=') : NULL;
	CLEANUP(free) char *condition = tid ? xasprintf(LABEL_TID "%s", tid) : NULL;
	if (condition)
		VEC_PUSH(&where, condition);
	selection.where = where;
	return view_apply(&selection, profile, ret);
}

struct error *top_table_create(const struct profile *profile, const struct view *view,
			       const struct top_choice *choice, struct top_table **ret)
{
	CLEANUP(profile_destroy) struct profile *selected = NULL;
	struct error *err = select_samples(profile, view, choice, &selected);
	if (err)
		return err;
	CLEANUP(profile_destroy) struct profile *spelled = NULL;
	err = choice->threads ? NULL : text_spell(selected, view, &spelled);
	if (err)
		return err;

	struct top_table *table = xcalloc(1, sizeof(*table));
	table->summary = summary_of(selected, view, choice->event);
	table->heading = heading_of(choice);
	struct measure measure =
		measure_event(spelled ?: selected, view, choice->event, IDLE_AS_VIEWED);
	CLEANUP(totals_destroy) struct totals *totals = totals_create(&measure);
	struct builder builder = {choice, measure, totals, table};
	if (choice->threads)
		list_threads(&builder);
	else if (choice->callee.count)
		list_callers(&builder);
	else
		list_methods(&builder);
	finish_rows(&builder);
	*ret = table;
	return NULL;
}

void top_table_destroy(struct top_table *table)
{
	if (!table)
		return;
	VEC_FOREACH(row, &table->rows) {
		free(row->key);
		free(row->figures);
		free(row->note);
	}
	VEC_FREE(&table->rows);
	free(table->summary);
	free(table->heading);
	free(table);
}

char *top_row_line(const struct top_row *row, size_t columns)
{
	const char *key = row->key, *note = row->note;
	if (!note && strlen(row->figures) + 2 + strlen(key) > columns)
		key = spelling_without_package(key);
	CLEANUP(free)
	char *raw = note ? xasprintf("%s  %-36s  %s", row->figures, key, note)
			 : xasprintf("%s  %s", row->figures, key);
	char *line = NULL;
	size_t size;
	FILE *out = open_memstream(&line, &size);
	escape_terminal(out, raw);
	fclose(out);
	return line;
}

void top_choice_clear(struct top_choice *choice)
{
	VEC_FOREACH(key, &choice->callee)
		free(*key);
	VEC_FREE(&choice->callee);
	free(TAKE(choice->thread));
}
