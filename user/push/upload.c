#include "push/upload.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/units.h"
#include "format/pprof.h"
#include "profile/model/copy.h"
#include "profile/model/relabel.h"

#include <string.h>

#define MAX_ATTEMPTS 5
#define MAX_WAIT_NS (60 * NS_PER_S)

struct error *upload_prepare(struct upload *upload)
{
	if (upload->labels.count && !upload->targets.count)
		return error_usage("--label is for --push");
	VEC_FOREACH(label, &upload->labels) {
		size_t key_length = strcspn(*label, "!=");
		if (!key_length || (*label)[key_length] != '=')
			return error_usage("bad --label '%s': write KEY=VALUE", *label);
	}
	VEC_FOREACH(target, &upload->targets) {
		struct receiver *receiver;
		struct error *err = receiver_create(target, &receiver);
		if (err)
			return err;
		VEC_PUSH(&upload->receivers, receiver);
	}
	return NULL;
}

void upload_clear(struct upload *upload)
{
	VEC_FOREACH(receiver, &upload->receivers)
		receiver_destroy(*receiver);
	VEC_FREE(&upload->receivers);
	VEC_FREE(&upload->targets);
	VEC_FREE(&upload->labels);
	profile_destroy(upload->profile);
}

static uint32_t add_labels(void *context, struct profile *profile, uint32_t labels)
{
	const struct string_vec *pairs = context;
	VEC_FOREACH(pair, pairs) {
		const char *equals = strchr(*pair, '=');
		CLEANUP(free) char *key = xstrndup(*pair, equals - *pair);
		labels = profile_set_label(profile, labels, key, equals + 1);
	}
	return labels;
}

static struct profile *with_labels(const struct profile *profile, const struct string_vec *pairs)
{
	struct profile *result = profile_create(RESOLUTION_NONE);
	// The order of the keys is part of what gives the window its id.
	add_labels((void *)pairs, result, 0);
	profile_merge(result, profile);
	profile_relabel(result, add_labels, (void *)pairs);
	return result;
}

// Times from a clock that started at boot, as in `perf script`, are of no use to a receiver.
static void set_times(struct profile *profile)
{
	const uint64_t year_2000_ns = 946684800 * NS_PER_S;
	uint64_t length_ns =
		MAX(profile->end_ns, profile->start_ns) - profile->start_ns ?: NS_PER_S;
	if (profile->start_ns < year_2000_ns)
		profile->start_ns = clock_unix_ns() - length_ns;
	profile->end_ns = profile->start_ns + length_ns;
}

static struct window_id id_of_content(const struct profile *profile)
{
	CLEANUP(vec_free) struct byte_vec pprof = {0};
	pprof_encode(profile, &pprof);
	return (struct window_id){hash_bytes(pprof.items, pprof.count) | 1, 1};
}

struct attempt {
	const struct upload *upload;
	const struct receiver *receiver;
};

// A command retries only the failures that may pass by themselves, because nobody corrects a token
// or an address while it waits.
static bool wait_briefly(void *context, const struct push_failure *failure)
{
	const struct attempt *attempt = context;
	bool may_pass = !failure->status || failure->status == 408 || failure->status == 429 ||
			(failure->status >= 500 && failure->status != 501);
	if (!may_pass || failure->in_a_row >= MAX_ATTEMPTS || failure->wait_ns > MAX_WAIT_NS)
		return false;
	CLEANUP(error_destroy)
	struct error *warning =
		error_create("trying %s again in %s: %s", receiver_name(attempt->receiver),
			     duration_format(failure->wait_ns).text, failure->cause->message);
	attempt->upload->warn(warning);
	usleep(failure->wait_ns / NS_PER_US);
	return true;
}

static void pass_on(void *context, const struct error *warning)
{
	((const struct attempt *)context)->upload->warn(warning);
}

struct error *upload_send(const struct upload *upload, struct receiver *receiver)
{
	struct window window = {upload->id, upload->profile};
	struct attempt attempt = {upload, receiver};
	struct retry_policy retry = {wait_briefly, pass_on, &attempt};
	struct error *err =
		receiver_push(receiver, &window, 1, &retry) ?: receiver_flush(receiver, &retry);
	if (!err && receiver_backlog(receiver).lost)
		err = error_create("it refused some of the samples");
	if (receiver_reduced_windows(receiver)) {
		CLEANUP(error_destroy) struct error *warning = receiver_explain_reduction(receiver);
		upload->warn(warning);
	}
	return err ? error_wrap(err, "cannot push to %s", receiver_name(receiver)) : NULL;
}

struct error *upload_set_profile(struct upload *upload, const struct profile *profile,
				 const struct view *view)
{
	struct view unrooted = *view;
	unrooted.merge_processes = true;
	CLEANUP(profile_destroy) struct profile *viewed = NULL;
	struct error *err = view_apply(&unrooted, profile, &viewed);
	if (err)
		return err;
	if (!viewed->samples.count)
		return error_create("no sample is selected, so there is nothing to push");
	upload->profile = with_labels(viewed, &upload->labels);
	set_times(upload->profile);
	upload->id = id_of_content(upload->profile);
	profile_name_host(upload->profile, &upload->labels);
	VEC_FOREACH(sample, &upload->profile->samples)
		upload->samples += sample->count;
	return NULL;
}
