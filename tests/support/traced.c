#include "support/traced.h"

#include "base/file.h"
#include "base/text.h"
#include "support/formats.h"
#include "support/recorder.h"

#include <signal.h>

#define SPELLED_BITS 16

const char *traced_options(const char *first)
{
	// The stack of a leaf that was inlined is only approximate.
	return format(
		"-Xmx64m -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Traced::compute "
		"-cp %s:$(cat $EXAMPLES/traces.path)",
		first);
}

struct child traced_start(const struct jdk *jdk, const char *first, const char *arguments)
{
	return jdk_start(jdk, format("%s %s", traced_options(first), arguments));
}

struct profile *traced_read(const char *file)
{
	struct blob blob;
	assert_ok(file_read(temp_path(file), SIZE_MAX / 2, &blob.data, &blob.size));
	return blob_import(blob_keep(blob));
}

struct profile *traced_record(const struct child *example, const char *options)
{
	require_root();
	struct child recorder = child_start("smolder %s -f traced.pprof %d", options, example->pid);
	child_await(&recorder, "Recording ");
	int collections = 0;
	for (const char *at = read_text(example->out_path); (at = strstr(at, "collection ")); at++)
		collections++;
	await_cpu(example->pid, accepting() ? 1.5 : 0.3);
	child_await(example, format("collection %d.", collections + (accepting() ? 20 : 5)));
	recorder_stop(&recorder);
	return traced_read("traced.pprof");
}

// What a stack says about its sample.
struct spelling {
	unsigned bits, count; // a virtual thread's stack may lack the first bits
	bool computes, pauses, is_stuck, is_untraced;
};

static struct spelling spelling_of(const struct profile *profile, struct stack stack)
{
	struct spelling spelling = {0};
	for (size_t i = 0; i < stack.depth; i++) {
		const char *name = profile_frame_name(profile, stack.frames[i]);
		if (text_equals(name, "Traced.zero") || text_equals(name, "Traced.one")) {
			spelling.bits = 2 * spelling.bits + text_equals(name, "Traced.one");
			spelling.count++;
		}
		spelling.computes |= text_equals(name, "Traced.compute");
		spelling.pauses |= text_equals(name, "Traced.pause");
		spelling.is_stuck |= text_equals(name, "Traced.waitForGood");
		spelling.is_untraced |= text_equals(name, "Traced.untraced");
	}
	return spelling;
}

static void check_sample(const struct profile *profile, const struct sample *sample,
			 const char *what, struct trace_tally *tally)
{
	struct spelling spelling = spelling_of(profile, profile_stack(profile, sample->stack));
	const char *trace_id = profile_sample_label(profile, sample, LABEL_TRACE_ID);
	const char *span_id = profile_sample_label(profile, sample, LABEL_SPAN_ID);
	const char *tenant = profile_sample_label(profile, sample, "tenant");
	if (spelling.is_untraced) {
		cr_assert(!trace_id && !span_id && !tenant, "%s: a context outside any trace",
			  what);
		tally->untraced += sample->count;
		return;
	}
	if (!spelling.count || (!spelling.computes && !spelling.pauses))
		return;
	if (!trace_id) {
		bool is_unmounted = profile_sample_label(profile, sample, LABEL_UNMOUNTED);
		*(is_unmounted ? &tally->unmounted : &tally->missing) += sample->count;
		return;
	}
	cr_assert(span_id && strlen(trace_id) == 32 && strlen(span_id) == 16);
	unsigned bits = strtoul(format("%.3s%.1s", trace_id, span_id), NULL, 16);
	cr_assert(spelling.count <= SPELLED_BITS && bits % (1U << spelling.count) == spelling.bits,
		  "%s: the ids are %s and %s, but the stack spells %x in %u bits", what, trace_id,
		  span_id, spelling.bits, spelling.count);
	if (tenant)
		cr_assert_str_eq(tenant, format("tenant-%.3s", trace_id), "%s: %s in trace %s",
				 what, tenant, trace_id);
	*(spelling.computes ? &tally->computing : &tally->pausing) += sample->count;
	tally->stuck += spelling.is_stuck ? sample->count : 0;
	tally->tenants += tenant ? sample->count : 0;
}

static uint64_t count_loss(const struct profile *profile, const char *cause)
{
	uint64_t count = 0;
	VEC_FOREACH(loss, &profile->losses)
		count += text_equals(loss->cause, cause) * loss->count;
	return count;
}

struct trace_tally traced_check(const struct profile *profile, const char *what)
{
	struct trace_tally tally = {0};
	VEC_FOREACH(sample, &profile->samples)
		check_sample(profile, sample, what, &tally);
	cr_expect_leq(tally.unmounted,
		      count_loss(profile, "trace ids of unmounted virtual threads"),
		      "%s: %lu unmounted samples are not all counted", what, tally.unmounted);
	uint64_t counted = count_loss(profile, "trace ids that could not be read");
	cr_expect_leq(tally.missing, counted, "%s: %lu samples lack their ids, but %lu are counted",
		      what, tally.missing, counted);
	cr_log_info("%s: %lu computing, %lu pausing, %lu missing, %lu counted", what,
		    tally.computing, tally.pausing, tally.missing, counted);
	return tally;
}
