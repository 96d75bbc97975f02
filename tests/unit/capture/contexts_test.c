// Tests the labels that a context becomes, with a runtime that decodes every sample as the test
// says.
#include "capture/contexts.h"
#include "support/formats.h"

struct rig {
	struct runtime runtime; // first, so that a pointer to it leads to the rest
	struct thread_context next;
	union runtime_context_config config;
	struct capture_options options;
	struct processes processes;
	struct process process;
	struct names names;
	struct contexts contexts;
};

static bool decode(struct runtime *runtime, UNUSED const union runtime_context *raw,
		   struct thread_context *ret)
{
	*ret = ((struct rig *)runtime)->next;
	return true;
}

static bool knows_thread(const union runtime_thread *thread)
{
	return thread->hotspot.address;
}

static void set_up(struct rig *rig, const char **keys, size_t count)
{
	static const struct runtime_type type = {.decode_context = decode,
						 .knows_thread = knows_thread};
	*rig = (struct rig){
		.runtime = {&type, .context_config = &rig->config, .has_contexts = true},
		.options.runtime.context_keys = {keys, count},
		.processes.options = &rig->options,
		.process.runtime = &rig->runtime,
		.names = {&rig->processes, profile_create(RESOLUTION_NONE)},
		.contexts.names = &rig->names,
	};
}

static const char *label_of(struct rig *rig, struct thread_context context, uint32_t labels,
			    const char *key)
{
	rig->next = context;
	struct found_context found = contexts_of_sample(
		&rig->contexts, &rig->process, &(struct sample_message){.context_size = 1}, labels);
	return profile_label(rig->names.profile, contexts_use(&rig->contexts, found, 1), key) ?: "";
}

Test(contexts, past_the_limit_ids_are_counted_until_the_next_window)
{
	struct rig rig;
	set_up(&rig, NULL, 0);
	CLEANUP(profile_destroy) struct profile *profile = rig.names.profile;
	rig.contexts.count = CONTEXT_LIMIT - 2;
	// An id that is there already takes no room.
	for (const char *id = "aaab"; *id; id++)
		cr_expect_eq(*label_of(&rig, (struct thread_context){{*id}}, 0, LABEL_TRACE_ID),
			     *id);
	cr_expect_str_eq(label_of(&rig, (struct thread_context){"c"}, 0, LABEL_TRACE_ID), "");
	cr_expect_str_eq(label_of(&rig, (struct thread_context){""}, 0, LABEL_TRACE_ID), "");
	cr_assert_eq(profile->losses.count, 1);
	cr_expect_str_eq(profile->losses.items->cause, LOSS_CONTEXT_LIMIT);
	cr_expect_eq(profile->losses.items->count, 1);

	contexts_end_window(&rig.contexts, false);
	cr_expect_str_eq(label_of(&rig, (struct thread_context){"c"}, 0, LABEL_TRACE_ID), "c");
}

Test(contexts, a_key_never_replaces_another_label)
{
	struct rig rig;
	set_up(&rig, (const char *[]){"trace_id", "region"}, 2);
	CLEANUP(profile_destroy) struct profile *profile = rig.names.profile;
	struct thread_context logged = {.values = {"logged", "north"}};
	cr_expect_str_eq(label_of(&rig, logged, 0, LABEL_TRACE_ID), "logged");
	strcpy(logged.trace_id, "traced");
	cr_expect_str_eq(label_of(&rig, logged, 0, LABEL_TRACE_ID), "traced");

	cr_expect_str_eq(label_of(&rig, logged, 0, "region"), "north");
	uint32_t labels = profile_set_label(profile, 0, "region", "eu");
	cr_expect_str_eq(label_of(&rig, logged, labels, "region"), "");
	expect_contains(warnings_of(profile), "--context region is ignored");
}

Test(contexts, samples_are_counted_while_a_collection_delays_the_config)
{
	struct rig rig;
	set_up(&rig, NULL, 0);
	CLEANUP(profile_destroy) struct profile *profile = rig.names.profile;
	rig.runtime.context_config = NULL;
	struct sample_message sample = {.runtime.hotspot.address = 8};
	for (int has_contexts = 0; has_contexts < 2; has_contexts++) {
		rig.runtime.has_contexts = has_contexts;
		struct found_context found[] = {
			contexts_of_sample(&rig.contexts, &rig.process, &sample, 0),
			contexts_of_waiting_thread(&rig.contexts, &rig.process, &sample.runtime, 0),
		};
		for (size_t i = 0; i < ARRAY_SIZE(found); i++)
			cr_expect_str_eq(found[i].loss ?: "",
					 has_contexts ? LOSS_CONTEXT_UNREADABLE : "");
	}
}
