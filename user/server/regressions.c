#include "server/regressions.h"

#include "base/alloc.h"
#include "base/text.h"
#include "base/worker.h"
#include "query/regression/regression.h"
#include "server/metrics.h"

#include <semaphore.h>
#include <stdatomic.h>

#define ROUND_S 60
// A minute is judged once its windows have had this long to arrive.
#define ARRIVAL_NS (30 * NS_PER_S)
#define RECENT_NS (60 * DEPLOY_MINUTE_NS)
#define KEPT_NS (24 * RECENT_NS)

static const char *const verdict_names[] = {
	[VERDICT_UNDECIDED] = "undecided",
	[VERDICT_CLEAR] = "clear",
	[VERDICT_REGRESSION] = "regression",
};

struct report {
	struct deploy deploy; // its strings are the report's own
	struct judgement judgement;
	uint64_t judged_to_ns; // the end of the data that the judgement rests on
	char *failure;	       // of the latest attempt, or NULL
	bool still_runs;
};

struct regressions {
	struct store *store;
	struct query_slots *slots;
	double points;
	pthread_t thread;
	sem_t stop;
	atomic_bool is_stopping;

	// Only the thread changes the rest, and it holds the mutex while it does.
	pthread_mutex_t mutex;
	VEC(struct report) reports; // one for each service, the newest first
	uint64_t checked_ns, failures;
	char *failure; // of the latest search for deploys, or NULL
};

static void report_clear(struct report *report)
{
	const struct deploy *deploy = &report->deploy;
	const char *strings[] = {deploy->service, deploy->namespace, deploy->before, deploy->after,
				 report->failure};
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		free((void *)strings[i]);
	judgement_clear(&report->judgement);
}

static bool is_final(const struct report *report)
{
	return report->judged_to_ns >= report->deploy.start_ns + DEPLOY_JUDGED_FOR_NS;
}

static void add_deploy(struct regressions *regressions, const struct deploy *deploy)
{
	struct report *place = NULL;
	VEC_FOREACH(report, &regressions->reports)
		if (text_equals(report->deploy.service, deploy->service) &&
		    text_equals(report->deploy.namespace, deploy->namespace))
			place = report;
	if (place && place->deploy.start_ns == deploy->start_ns &&
	    text_equals(place->deploy.after, deploy->after))
		return;
	struct report report = {{xstrdup(deploy->service), xstrdup(deploy->namespace),
				 xstrdup(deploy->before), xstrdup(deploy->after),
				 deploy->start_ns}};
	if (place) {
		report_clear(place);
		*place = report;
	} else {
		VEC_PUSH(&regressions->reports, report);
	}
}

static int compare_newest_first(const void *left, const void *right)
{
	const struct deploy *a = left, *b = right;
	return COMPARE(b->start_ns, a->start_ns)
		       ?: strcmp(a->service, b->service) ?: strcmp(a->namespace, b->namespace);
}

// One query of the thread.
struct task {
	struct regressions *regressions;
	struct store_query range;
	struct version_history *history;
	const struct deploy *deploy; // the deploy to judge, or NULL to read the history
	struct judgement judgement;
};

static struct error *run_task(void *context, struct query_limits limits)
{
	struct task *task = context;
	struct store *store = task->regressions->store;
	task->range.deadline_ns = limits.deadline_ns;
	task->range.max_memory = limits.max_memory;
	return task->deploy ? regression_judge(store, task->deploy, &task->range,
					       task->regressions->points, &task->judgement)
			    : version_history_read(store, &task->range, &task->history);
}

// Takes the error, which may be NULL.
static void note_outcome(struct regressions *regressions, struct error *err, char **failure)
{
	free(*failure);
	*failure = err ? xstrdup(err->message) : NULL;
	regressions->failures += error_discard(err);
}

// Returns whether any service has a version.
static bool find_deploys(struct regressions *regressions, uint64_t now_ns, uint64_t length_ns)
{
	uint64_t from_ns = now_ns - now_ns % DEPLOY_MINUTE_NS - length_ns;
	struct task task = {regressions, {.from_ns = from_ns, .to_ns = now_ns}};
	struct error *err = query_slots_run(regressions->slots, run_task, &task);
	CLEANUP(version_history_destroy) struct version_history *history = task.history;
	CLEANUP(vec_free) struct deploy_vec deploys = {0};
	if (history)
		version_history_list_deploys(history, &deploys);

	pthread_mutex_lock(&regressions->mutex);
	note_outcome(regressions, err, &regressions->failure);
	VEC_FOREACH(deploy, &deploys)
		add_deploy(regressions, deploy);
	VEC_SORT(&regressions->reports, compare_newest_first);
	struct report *reports = regressions->reports.items;
	size_t *count = &regressions->reports.count;
	while (*count && reports[*count - 1].deploy.start_ns + KEPT_NS < now_ns)
		report_clear(&reports[--*count]);
	for (size_t i = 0; history && i < *count; i++)
		reports[i].still_runs = version_history_still_runs(history, &reports[i].deploy);
	pthread_mutex_unlock(&regressions->mutex);
	return history && !version_history_is_empty(history);
}

static void judge(struct regressions *regressions, struct report *report, uint64_t now_ns)
{
	uint64_t to_ns = MIN((now_ns - ARRIVAL_NS) / DEPLOY_MINUTE_NS * DEPLOY_MINUTE_NS,
			     report->deploy.start_ns + DEPLOY_JUDGED_FOR_NS);
	// After an hour of failures, further attempts would only take a query slot every minute.
	if (is_final(report) || (report->failure && to_ns + RECENT_NS < now_ns))
		return;
	struct task task = {regressions, {.to_ns = to_ns}, .deploy = &report->deploy};
	struct error *err = query_slots_run(regressions->slots, run_task, &task);
	pthread_mutex_lock(&regressions->mutex);
	if (!err) {
		judgement_clear(&report->judgement);
		report->judgement = task.judgement;
		report->judged_to_ns = to_ns;
	}
	note_outcome(regressions, err, &report->failure);
	pthread_mutex_unlock(&regressions->mutex);
}

static void *watch(void *context)
{
	struct regressions *regressions = context;
	for (bool has_caught_up = false; !regressions->is_stopping;) {
		struct timespec next;
		clock_gettime(CLOCK_MONOTONIC, &next);
		next.tv_sec += ROUND_S;
		uint64_t now_ns = clock_unix_ns();
		// One longer search finds the deploys from before this server's start.
		if (find_deploys(regressions, now_ns, RECENT_NS) && !has_caught_up) {
			find_deploys(regressions, now_ns, KEPT_NS + DEPLOY_BASELINE_NS);
			has_caught_up = true;
		}
		VEC_FOREACH(report, &regressions->reports)
			if (!regressions->is_stopping)
				judge(regressions, report, now_ns);
		pthread_mutex_lock(&regressions->mutex);
		regressions->checked_ns = regressions->failure ? regressions->checked_ns : now_ns;
		pthread_mutex_unlock(&regressions->mutex);
		sem_clockwait(&regressions->stop, CLOCK_MONOTONIC, &next);
	}
	return NULL;
}

struct error *regressions_start(struct store *store, struct query_slots *slots, double points,
				struct regressions **ret)
{
	CLEANUP(free) struct regressions *regressions = xcalloc(1, sizeof(*regressions));
	*regressions =
		(struct regressions){store, slots, points, .mutex = PTHREAD_MUTEX_INITIALIZER};
	sem_init(&regressions->stop, 0, 0);
	struct error *err = thread_start("regressions", watch, regressions, &regressions->thread);
	if (!err)
		*ret = TAKE(regressions);
	return err;
}

void regressions_destroy(struct regressions *regressions)
{
	if (!regressions)
		return;
	regressions->is_stopping = true;
	sem_post(&regressions->stop);
	pthread_join(regressions->thread, NULL);
	VEC_FOREACH(report, &regressions->reports)
		report_clear(report);
	VEC_FREE(&regressions->reports);
	free(regressions->failure);
	free(regressions);
}

static void add_report(struct json_object *list, const struct report *report)
{
	const struct deploy *deploy = &report->deploy;
	const struct judgement *judgement = &report->judgement;
	struct json_object *row = json_add_object(list, NULL);
	json_add_string(row, "service", deploy->service);
	json_add_string(row, "namespace", deploy->namespace);
	json_add_string(row, "before", deploy->before);
	json_add_string(row, "after", deploy->after);
	json_add_u64(row, "start", deploy->start_ns / NS_PER_S);
	json_add_u64(row, "from", (deploy->start_ns - DEPLOY_BASELINE_NS) / NS_PER_S);
	json_add_u64(row, "to", MAX(report->judged_to_ns, deploy->start_ns) / NS_PER_S);
	json_add_bool(row, "running", report->still_runs);
	json_add_bool(row, "final", is_final(report));
	json_add_string(row, "verdict", verdict_names[judgement->verdict]);
	CLEANUP(free) char *summary = judgement_describe(judgement, is_final(report));
	json_add_string(row, "summary", summary);
	json_add_string(row, "basis", judgement->per_request ? "request" : "cpu");
	json_add_double(row, "percent", "%.1f", judgement->percent);
	json_add_double(row, "noise_percent", "%.1f", judgement->noise_percent);
	struct json_object *methods = json_add_array(row, "methods");
	for (size_t i = 0; i < judgement->method_count; i++) {
		struct json_object *method = json_add_object(methods, NULL);
		json_add_string(method, "name", judgement->methods[i].name);
		json_add_double(method, "before", "%.1f", judgement->methods[i].before);
		json_add_double(method, "after", "%.1f", judgement->methods[i].after);
	}
	json_add_string(row, "error", report->failure);
}

struct json_object *regressions_to_json(struct regressions *regressions)
{
	struct json_object *reply = json_object_new_object();
	json_add_bool(reply, "enabled", regressions);
	struct json_object *list = json_add_array(reply, "deploys");
	if (!regressions)
		return reply;
	pthread_mutex_lock(&regressions->mutex);
	VEC_FOREACH(report, &regressions->reports)
		add_report(list, report);
	json_add_u64(reply, "checked", regressions->checked_ns / NS_PER_S);
	json_add_string(reply, "error", regressions->failure);
	pthread_mutex_unlock(&regressions->mutex);
	return reply;
}

void regressions_write_metrics(struct regressions *regressions, FILE *out)
{
	pthread_mutex_lock(&regressions->mutex);
	metrics_describe(out, "regression_percent",
			 "How much more CPU time a service takes since its latest deploy. It is 0 "
			 "without a regression, and after a rollback.");
	VEC_FOREACH(report, &regressions->reports) {
		const struct deploy *deploy = &report->deploy;
		// Prometheus gives its targets the labels `service` and `namespace` itself.
		const struct metric_label labels[] = {{"service_name", deploy->service},
						      {"service_namespace", deploy->namespace},
						      {"before", deploy->before},
						      {"after", deploy->after}};
		bool alerts = report->still_runs && report->judgement.verdict == VERDICT_REGRESSION;
		metrics_add_labelled(out, "regression_percent", labels, ARRAY_SIZE(labels),
				     alerts ? report->judgement.percent : 0);
	}
	metrics_write(out, "regression_check_timestamp_seconds",
		      "When deploys were last found and judged.",
		      (double)regressions->checked_ns / NS_PER_S);
	metrics_write(out, "regression_check_failures_total",
		      "Queries that failed while deploys were found or judged.",
		      (double)regressions->failures);
	pthread_mutex_unlock(&regressions->mutex);
}
