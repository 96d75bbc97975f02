// Writes how a JVM's CPU time divides among the tiers and the JVM's own work, and the advice that
// follows from those shares.
#include "base/text.h"
#include "format/text/sections.h"
#include "profile/model/classify.h"

static double *share_of(struct jvm_shares *shares, enum category category)
{
	switch (category) {
	case CATEGORY_INTERPRETER:
		return &shares->interpreted;
	case CATEGORY_C1:
		return &shares->c1;
	case CATEGORY_C2:
	case CATEGORY_VTABLE_STUBS:
		return &shares->c2;
	case CATEGORY_JIT:
		return &shares->compiler;
	case CATEGORY_GC:
		return &shares->gc;
	case CATEGORY_NATIVE:
		return &shares->native;
	default:
		return &shares->vm;
	}
}

// Tiers and threads of the JVM matter for samples of the CPU, not for waits or allocations.
static bool is_of_cpu(const struct event *event)
{
	return !event->weighted &&
	       (event->unit == UNIT_NANOSECONDS || event_has(event, TRAIT_ON_CPU));
}

struct jvm_shares jvm_shares_of(const struct measure *measure)
{
	const struct profile *profile = measure->profile;
	struct jvm_shares shares = {0};
	if (!is_of_cpu(&profile->events.items[measure->event]))
		return shares;
	for (uint32_t frame = 0; frame < intern_count(&profile->frames); frame++) {
		enum frame_kind kind = profile_frame(profile, frame)->kind;
		shares.known |= frame_kind_is_java(kind) && measure->total;
		shares.has_tiers |=
			kind == FRAME_C1 || kind == FRAME_C2 || kind == FRAME_INTERPRETED;
	}
	CLEANUP(classifier_clear) struct classifier classifier = {.profile = profile};
	for (size_t i = 0; shares.known && i < profile->samples.count; i++) {
		const struct sample *sample = &profile->samples.items[i];
		uint64_t amount = measure_amount(measure, sample);
		if (amount)
			*share_of(&shares, classifier_sample(&classifier, sample)) +=
				measure_share(measure, amount);
	}
	return shares;
}

void text_write_jvm_shares(const struct jvm_shares *shares, FILE *out)
{
	if (!shares->known)
		return;
	if (shares->has_tiers)
		fprintf(out, "  interpreted %.1f%%, C1 %.1f%%, C2 %.1f%%", shares->interpreted,
			shares->c1, shares->c2);
	else
		fprintf(out, "  Java %.1f%%", shares->interpreted + shares->c2);
	fprintf(out, ", compiler %.1f%%, GC %.1f%%, VM %.1f%%, native %.1f%%\n", shares->compiler,
		shares->gc, shares->vm, shares->native);
}

void text_write_jvm_notes(const struct jvm_shares *shares, const struct profile *profile, FILE *out)
{
	// Time in the slow tiers does not prove a warm-up, because a JVM with -Xint or
	// -XX:TieredStopAtLevel=1 stays in them.
	bool warming_up = shares->compiler >= 10 ||
			  (shares->compiler >= 3 && shares->interpreted + shares->c1 >= 20);
	if (warming_up)
		fprintf(out,
			"\nThe JVM was still warming up: the JIT compilers took %.0f%% of the CPU "
			"time, and\ninterpreted or C1 code took %.0f%%. To see the steady "
			"state,\nstart recording later, as with --delay 30s.\n",
			shares->compiler, shares->interpreted + shares->c1);

	const char *approximate = profile_property(profile, PROPERTY_APPROXIMATE_LEAVES);
	if (approximate && text_equals(approximate, "true") && shares->c1 + shares->c2 >= 1)
		fputs("\nWithin a compiled method, the inlined callee and the line are "
		      "approximate. "
		      "They are exact\nin a JVM started with -XX:+UnlockDiagnosticVMOptions "
		      "-XX:+DebugNonSafepoints.\n",
		      out);
}
