#include "capture/contexts.h"

#include "base/clock.h"
#include "capture/kernel/features.h"

static const struct string_vec *keys_of(const struct contexts *contexts)
{
	return &contexts->names->processes->options->runtime.context_keys;
}

struct label_list {
	struct label items[2 + MAX_CONTEXT_KEYS];
	size_t count;
};

// The first value of a key counts, so OpenTelemetry's ids win over those in the logging context.
static void add_label(struct profile *profile, struct label_list *list, const char *key,
		      const char *value)
{
	if (!*value)
		return;
	uint32_t key_id = profile_add_string(profile, key);
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i].key == key_id)
			return;
	list->items[list->count++] = (struct label){key_id, profile_add_string(profile, value)};
}

static bool is_empty(const struct contexts *contexts, const struct thread_context *context)
{
	for (size_t i = 0; i < keys_of(contexts)->count; i++)
		if (*context->values[i])
			return false;
	return !*context->trace_id;
}

static struct found_context intern_context(struct contexts *contexts, struct runtime *runtime,
					   const union runtime_context *raw, uint32_t labels)
{
	struct thread_context context;
	if (!runtime->type->decode_context(runtime, raw, &context))
		return (struct found_context){.loss = LOSS_CONTEXT_UNREADABLE};
	if (is_empty(contexts, &context))
		return (struct found_context){0};
	if (contexts->count >= CONTEXT_LIMIT)
		return (struct found_context){.loss = LOSS_CONTEXT_LIMIT};

	struct profile *profile = contexts->names->profile;
	struct label_list list = {0};
	add_label(profile, &list, LABEL_TRACE_ID, context.trace_id);
	add_label(profile, &list, LABEL_SPAN_ID, context.span_id);
	for (size_t i = 0; i < keys_of(contexts)->count; i++) {
		const char *key = keys_of(contexts)->items[i];
		contexts->found_keys |= (*context.values[i] != '\0') << i;
		if (!profile_label(profile, labels, key))
			add_label(profile, &list, key, context.values[i]);
		else
			profile_warn(profile,
				     "--context %s is ignored: samples have a label of "
				     "that name already",
				     key);
	}
	size_t known = intern_count(&profile->label_sets);
	uint32_t set = profile_add_labels(profile, list.items, list.count);
	contexts->count += intern_count(&profile->label_sets) - known;
	return (struct found_context){set};
}

// Waiting threads could still be read, but a trace with only its waits would mislead.
static bool is_refused(const struct contexts *contexts)
{
	const struct feature *missing = features_newest(contexts->kernel_lacks & CONTEXTS_NEED);
	if (missing)
		profile_warn(contexts->names->profile,
			     "samples have no trace ids: %s; Linux %s has them", missing->absence,
			     missing->since);
	return missing;
}

struct found_context contexts_of_sample(struct contexts *contexts, struct process *process,
					const struct sample_message *sample, uint32_t labels)
{
	struct runtime *runtime = process->runtime;
	process_find_contexts(contexts->names->processes, process, sample->header.time_ns);
	if (!runtime || !runtime->has_contexts || is_refused(contexts))
		return (struct found_context){0};
	if (sample->context_size)
		return intern_context(contexts, runtime, (const void *)(sample + 1), labels);
	// BPF did not know yet where to look, or the thread had run on before BPF saw it.
	bool was_missed = sample->switch_missed || runtime_knows_thread(runtime, &sample->runtime);
	return (struct found_context){.loss = was_missed ? LOSS_CONTEXT_UNREADABLE : NULL};
}

struct found_context contexts_of_waiting_thread(struct contexts *contexts, struct process *process,
						const union runtime_thread *thread, uint32_t labels)
{
	struct runtime *runtime = process->runtime;
	process_find_contexts(contexts->names->processes, process, clock_monotonic_ns());
	if (!runtime_knows_thread(runtime, thread) || !runtime->has_contexts ||
	    is_refused(contexts))
		return (struct found_context){0};
	if (!runtime->context_config)
		return (struct found_context){.loss = LOSS_CONTEXT_UNREADABLE};
	union runtime_context raw;
	runtime->type->read_context(runtime, thread, &raw);
	return intern_context(contexts, runtime, &raw, labels);
}

uint32_t contexts_use(struct contexts *contexts, struct found_context context, uint64_t count)
{
	if (context.loss)
		profile_add_loss(contexts->names->profile, context.loss, count);
	return context.labels;
}

void contexts_end_window(struct contexts *contexts, bool last)
{
	contexts->count = 0;
	for (size_t i = 0; last && i < keys_of(contexts)->count; i++)
		if (!(contexts->found_keys >> i & 1))
			profile_warn(
				contexts->names->profile,
				"no sampled thread had the key '%s' in its logging context; "
				"--context takes a key as the application spells it in MDC.put",
				keys_of(contexts)->items[i]);
}
