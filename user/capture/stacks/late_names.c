#include "capture/stacks/late_names.h"

#include "base/alloc.h"
#include "capture/process/binary_load.h"
#include "capture/stacks/native_names.h"

// The signature keeps a placeholder apart from all others. This returns the placeholder's record if
// it is new.
static struct late_name *add_placeholder(struct late_names *late, struct profile *profile,
					 struct frame_text text, const void *owner,
					 uint64_t address, uint32_t *ret_frame)
{
	CLEANUP(free) char *key = xasprintf("%p %lx", owner, address);
	text.signature = key;
	*ret_frame = profile_add_frame_text(profile, &text);
	union map_value *known = map_insert(&late->by_frame, *ret_frame);
	if (known->pointer)
		return NULL;
	return known->pointer = xmemdup(&(struct late_name){address}, sizeof(struct late_name));
}

// A copier maps one frame to one, so this leaves out the functions that are inlined there.
static uint32_t name_native(struct profile *profile, const struct binary *binary,
			    const char *library, uint64_t address)
{
	struct elf_file *elf = binary->symbols_state == LOAD_DONE ? binary->elf : NULL;
	return native_names_function(profile, elf, library, address);
}

uint32_t late_names_add_native(struct late_names *late, struct profile *profile,
			       struct binary *binary, const char *library, uint64_t address)
{
	// Waits are classified by names at once, so the placeholder has the best name so far.
	struct frame_text text =
		profile_frame_text(profile, name_native(profile, binary, library, address));
	uint32_t frame;
	struct late_name *name = add_placeholder(late, profile, text, binary, address, &frame);
	if (name) {
		name->binary = binary_share(late->binaries, binary);
		name->library = xstrdup(library);
	}
	return frame;
}

uint32_t late_names_add_generated(struct late_names *late, struct profile *profile,
				  const struct process *process, uint64_t address, bool advises)
{
	uint32_t frame;
	struct late_name *name = add_placeholder(late, profile, (struct frame_text){MARKER_UNKNOWN},
						 process->fallback, address, &frame);
	if (name)
		name->fallback = runtime_share(process->fallback);
	if (name && advises && RUNTIME_HAS(process->runtime, missing_names_advice))
		name->advice = process->runtime->type->missing_names_advice(process->runtime);
	return frame;
}

// Of inlined methods ("a->b") only the innermost is kept, because a copier maps one frame to one
// frame.
static uint32_t name_generated(struct profile *profile, const struct late_name *name)
{
	CLEANUP(vec_free) struct u32_vec frames = {0};
	name->fallback->type->name_frame(name->fallback, &(struct raw_frame){name->address},
					 profile, &frames);
	return frames.count ? frames.items[frames.count - 1] : native_names_unnamed(profile, NULL);
}

static void refresh_source(struct late_names *late, const struct late_name *name,
			   struct profile *notes)
{
	struct runtime *fallback = name->fallback;
	if (fallback) {
		fallback->type->code_generation(fallback, UINT64_MAX);
		fallback->type->explain_missing_names(fallback, name->advice, notes);
	} else if (!binary_load_symbols(late->binaries, name->binary)) {
		profile_warn(notes,
			     "some frames have only their file's name, because %s was too slow",
			     name->binary->symbols_state == LOAD_DONE ? "the debuginfod server"
								      : "reading its symbols");
	}
}

void late_names_resolve(struct late_names *late, struct copier *copier)
{
	CLEANUP(map_clear) struct map refreshed = {0};
	VEC_EXTEND(&copier->frames, intern_count(&copier->from->frames));
	MAP_FOREACH(entry, &late->by_frame) {
		const struct late_name *name = entry->value.pointer;
		uintptr_t source =
			name->binary ? (uintptr_t)name->binary : (uintptr_t)name->fallback;
		if (!map_insert(&refreshed, source)->number++)
			refresh_source(late, name, copier->to);
		copier->frames.items[entry->key] =
			name->binary ? name_native(copier->to, name->binary, name->library,
						   name->address)
				     : name_generated(copier->to, name);
	}
}

bool late_names_are_outdated(const struct late_names *late)
{
	MAP_FOREACH(entry, &late->by_frame) {
		const struct late_name *name = entry->value.pointer;
		if (name->binary && binary_has_final_symbols(name->binary))
			return true;
	}
	return false;
}

void late_names_forget(struct late_names *late)
{
	MAP_FOREACH(entry, &late->by_frame) {
		struct late_name *name = entry->value.pointer;
		binary_release(late->binaries, name->binary);
		runtime_release(name->fallback);
		free(name->library);
		free(name->advice);
		free(name);
	}
	map_clear(&late->by_frame);
}
