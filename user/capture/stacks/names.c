#include "capture/stacks/names.h"

#include "base/hash.h"
#include "base/text.h"
#include "capture/process/binary_load.h"
#include "capture/process/mappings.h"
#include "capture/stacks/native_names.h"
#include "runtime/messages.h"

static void add_generated(struct names *names, struct process *process, const struct raw_frame *raw,
			  struct u32_vec *frames)
{
	// A sample from before the runtime could be walked must not cause a warning about a missing
	// perf map.
	if (runtime_is_starting(process->runtime) ||
	    runtime_walks_range(process->runtime, raw->address, raw->address + 1)) {
		VEC_PUSH(frames, native_names_unnamed(names->profile, NULL));
		return;
	}
	struct runtime *fallback = process_fallback(names->processes, process);
	if (fallback->type->name_frame(fallback, raw, names->profile, frames))
		return;
	bool has_remedy = remedies_note_generated(&names->remedies, process);
	VEC_PUSH(frames, late_names_add_generated(&names->late, names->profile, process,
						  raw->address, !has_remedy));
}

// Returns the frames as a stack.
static uint32_t name_in_file(struct names *names, const struct mapping *mapping, uint64_t address)
{
	const char *library = text_basename(mapping->region.path);
	library = text_equals(library, "[vdso]") ? "vdso" : library;
	library = text_equals(library, "[uprobes]") ? "uprobes" : library;
	struct binaries *binaries = &names->processes->binaries;
	struct binary *binary = mapping->binary;
	if (!binary || binary_load_symbols(binaries, binary))
		return native_names_at(names->profile, binary ? binary->elf : NULL, library,
				       address, binaries->lines);
	uint32_t frame =
		late_names_add_native(&names->late, names->profile, binary, library, address);
	return profile_add_stack(names->profile, &frame, 1);
}

void names_add_frame(struct names *names, struct process *process, const struct raw_frame *raw,
		     struct u32_vec *frames)
{
	bool native = RAW_KIND(raw->tag) == RAW_NATIVE;
	struct mapping *mapping = native ? mappings_find(process, raw->address) : NULL;
	if (!native && process->runtime) {
		process->runtime->type->name_frame(process->runtime, raw, names->profile, frames);
		return;
	}
	if (!mapping) {
		VEC_PUSH(frames, native_names_unnamed(names->profile, NULL));
		return;
	}
	const struct binary *binary = mapping_binary(names->processes, process, mapping);
	if (mapping_is_generated(mapping)) {
		add_generated(names, process, raw, frames);
		return;
	}
	remedies_note_file(&names->remedies, process, mapping);
	uint64_t address = raw->address - mapping->region.start + mapping->address;
	uint64_t key = hash_seeded(&address, sizeof(address), binary ? binary->key : mapping->id);
	union map_value *known = map_insert(&names->native, key);
	if (!known->number)
		known->number = name_in_file(names, mapping, address);
	struct stack found = profile_stack(names->profile, known->number);
	VEC_APPEND(frames, found.frames, found.depth);
}

uint32_t names_user_stack(struct names *names, struct process *process,
			  const struct raw_frame *frames, size_t depth, enum walk_status status)
{
	static const char *const markers[WALK_STATUS_COUNT] = {
		[WALK_TRUNCATED] = MARKER_TRUNCATED,
		[WALK_UNKNOWN_CODE] = MARKER_BROKEN_PREFIX "unknown code]",
		[WALK_NO_UNWIND_INFO] = MARKER_BROKEN_PREFIX "no unwind info]",
		[WALK_UNREADABLE_STACK] = MARKER_BROKEN_PREFIX "unreadable stack]",
		[WALK_FOREIGN_CODE] = MARKER_BROKEN_PREFIX "32-bit code]",
		[WALK_RUNTIME_STARTING] = MARKER_BROKEN_PREFIX "starting]",
		[WALK_BAD_RUNTIME_FRAME] = MARKER_BAD_RUNTIME_FRAME,
		[WALK_BAD_SIDE_FRAME] = MARKER_BAD_SIDE_FRAME,
	};
	CLEANUP(vec_free) struct u32_vec named = {0};
	VEC_RESERVE(&named, depth + 1);
	if (status < WALK_STATUS_COUNT && markers[status])
		VEC_PUSH(&named, profile_add_marker(names->profile, markers[status]));
	while (depth--)
		names_add_frame(names, process, &frames[depth], &named);
	return profile_add_stack(names->profile, named.items, named.count);
}

uint32_t names_kernel_stack(struct names *names, const __u64 *addresses, size_t depth)
{
	uint32_t stack = kernel_names_stack(&names->kernel, names->profile, addresses, depth);
	profile_warn_of(names->processes->notes, TAKE(names->kernel.failure));
	return stack;
}

bool names_are_outdated(const struct names *names)
{
	return (names->kernel.came_late && names->kernel.state == LOAD_DONE) ||
	       late_names_are_outdated(&names->late);
}

void names_forget(struct names *names)
{
	late_names_forget(&names->late);
	names->kernel.came_late &= names->kernel.state != LOAD_DONE;
	map_clear(&names->native);

	MAP_FOREACH(entry, &names->processes->by_pid) {
		struct process *process = entry->value.pointer;
		process->facts.labels = 0;
		if (RUNTIME_HAS(process->runtime, forget_names))
			process->runtime->type->forget_names(process->runtime);
	}
}

void names_clear(struct names *names)
{
	names_forget(names);
	remedies_clear(&names->remedies);
	kernel_names_clear(&names->kernel);
	profile_destroy(names->profile);
}
