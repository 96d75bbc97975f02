#include "capture/stacks/remedies.h"

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/remedy.h"

// Even with a perf map, a few frames are sampled in code that it never lists.
#define MIN_UNNAMED_PERCENT 10
#define MIN_UNNAMED_SAMPLES 5

struct suspect {
	const struct remedy *remedy; // or NULL if the runtime has none
	uint64_t image;		     // of the process, when its mappings were searched
	char *file;		     // whose own code the remedy is for, or NULL
	uint64_t samples, unnamed;   // in the window that is being checked
};

static struct suspect *suspect_of(struct remedies *remedies, const struct process *process,
				  bool *ret_is_new)
{
	union map_value *known = map_insert(&remedies->by_pid, process->facts.pid);
	struct suspect *suspect = known->pointer;
	*ret_is_new = !suspect || suspect->image != process->image;
	if (!suspect)
		suspect = known->pointer = xcalloc(1, sizeof(*suspect));
	if (*ret_is_new) {
		free(suspect->file);
		*suspect = (struct suspect){.image = process->image};
	}
	return suspect;
}

bool remedies_note_generated(struct remedies *remedies, const struct process *process)
{
	bool is_new;
	struct suspect *suspect = suspect_of(remedies, process, &is_new);
	for (size_t i = 0; is_new && !suspect->remedy && i < process->mappings.count; i++)
		suspect->remedy = remedy_for_generated_code(
			text_basename(process->mappings.items[i].region.path));
	return suspect->remedy;
}

void remedies_note_file(struct remedies *remedies, const struct process *process,
			const struct mapping *mapping)
{
	const struct remedy *remedy =
		mapping->binary ? remedy_for_file(mapping->binary->elf) : NULL;
	bool is_new;
	struct suspect *suspect = remedy ? suspect_of(remedies, process, &is_new) : NULL;
	if (!suspect || suspect->remedy)
		return;
	suspect->remedy = remedy;
	suspect->file = xstrdup(text_basename(mapping->region.path));
}

static bool has_unnamed_frame(const struct profile *profile, uint32_t stack_id,
			      const struct suspect *suspect)
{
	struct stack stack = profile_stack(profile, stack_id);
	for (size_t i = 0; i < stack.depth; i++) {
		if (profile_frame_name(profile, stack.frames[i])[0] != '[')
			continue;
		struct frame_text frame = profile_frame_text(profile, stack.frames[i]);
		if (suspect->file ? text_equals(frame.library, suspect->file)
				  : text_matches_any(frame.name, suspect->remedy->unnamed))
			return true;
	}
	return false;
}

static void count_samples(struct remedies *remedies, const struct profile *profile)
{
	VEC_FOREACH(sample, &profile->samples) {
		const char *pid = profile_label(profile, sample->labels, LABEL_PID);
		struct suspect *suspect =
			pid ? map_get(&remedies->by_pid, strtoul(pid, NULL, 10)) : NULL;
		if (!suspect || !suspect->remedy)
			continue;
		suspect->samples += sample->count;
		if (has_unnamed_frame(profile, sample->stack, suspect))
			suspect->unnamed += sample->count;
	}
}

// There is one warning for each runtime, however many processes have it.
static void warn_of_worst(const struct remedies *remedies, struct profile *profile)
{
	CLEANUP(map_clear) struct map worst = {0}; // by remedy: an entry of `by_pid`
	MAP_FOREACH(entry, &remedies->by_pid) {
		const struct suspect *suspect = entry->value.pointer;
		if (suspect->unnamed < MIN_UNNAMED_SAMPLES ||
		    100 * suspect->unnamed < MIN_UNNAMED_PERCENT * suspect->samples)
			continue;
		union map_value *known = map_insert(&worst, (uintptr_t)suspect->remedy);
		const struct map_entry *other = known->pointer;
		if (!other ||
		    ((const struct suspect *)other->value.pointer)->unnamed < suspect->unnamed)
			known->pointer = entry;
	}
	MAP_FOREACH(found, &worst) {
		const struct map_entry *entry = found->value.pointer;
		const struct suspect *suspect = entry->value.pointer;
		profile_warn(profile, "many frames of pid %d have no names, because %s is %s; %s",
			     (int)entry->key, suspect->file ?: "it", suspect->remedy->runtime,
			     suspect->remedy->advice);
	}
}

static void forget(struct remedies *remedies, uint64_t pid)
{
	struct suspect *suspect = map_get(&remedies->by_pid, pid);
	free(suspect->file);
	free(suspect);
	map_remove(&remedies->by_pid, pid);
}

void remedies_warn(struct remedies *remedies, const struct processes *processes,
		   struct profile *profile)
{
	CLEANUP(vec_free) struct u64_vec gone = {0};
	bool any = false;
	MAP_FOREACH(entry, &remedies->by_pid) {
		struct suspect *suspect = entry->value.pointer;
		suspect->samples = suspect->unnamed = 0;
		any |= suspect->remedy != NULL;
		if (!processes_find(processes, (pid_t)entry->key))
			VEC_PUSH(&gone, entry->key);
	}
	if (any) {
		count_samples(remedies, profile);
		warn_of_worst(remedies, profile);
	}
	VEC_FOREACH(pid, &gone)
		forget(remedies, *pid);
}

void remedies_clear(struct remedies *remedies)
{
	MAP_FOREACH(entry, &remedies->by_pid) {
		struct suspect *suspect = entry->value.pointer;
		free(suspect->file);
		free(suspect);
	}
	map_clear(&remedies->by_pid);
}
