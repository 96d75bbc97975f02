#include "capture/stacks/names.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "capture/process/mappings.h"
#include "runtime/messages.h"

#define MAX_INLINED 32

static uint32_t add_unnamed(struct profile *profile, const char *library, enum frame_kind kind)
{
	CLEANUP(free) char *name = library ? xasprintf("[%s]", library) : NULL;
	return profile_add_frame_text(profile, &(struct frame_text){.name = name ?: MARKER_UNKNOWN,
								    .library = library,
								    .kind = kind});
}

// Returns the frames as a stack.
static uint32_t name_in_file(struct names *names, const struct mapping *mapping, uint64_t address)
{
	struct elf_frame found[MAX_INLINED];
	struct elf_file *elf = mapping->binary ? mapping->binary->elf : NULL;
	size_t count = 0;
	if (elf && names->processes->options->lines)
		count = elf_find_inlined(elf, address, found, MAX_INLINED);
	if (elf && !count)
		count = elf_find_function(elf, address, found);
	// A signal handler returns to the start of its trampoline, which no call comes before.
	if (elf && !count && elf_find_function(elf, address + 1, found))
		count = text_equals(found->name, "__restore_rt") ||
			text_equals(found->name, "__kernel_rt_sigreturn");

	const char *library = text_basename(mapping->region.path);
	library = text_equals(library, "[vdso]") ? "vdso" : library;
	library = text_equals(library, "[uprobes]") ? "uprobes" : library;
	uint32_t frames[MAX_INLINED];
	for (size_t i = 0; i < count; i++) {
		struct frame_text text = {
			.name = found[i].name,
			.signature = found[i].parameters,
			.file = found[i].file,
			.library = library,
			.line = found[i].line,
			.kind = found[i].mangled ? FRAME_CPP : FRAME_NATIVE,
		};
		frames[i] = profile_add_frame_text(names->profile, &text);
	}
	if (!count)
		frames[count++] = add_unnamed(names->profile, library, FRAME_NATIVE);
	return profile_add_stack(names->profile, frames, count);
}

// The frame stands for itself until names_resolve_late: its signature keeps it apart from others.
static uint32_t add_late_frame(struct names *names, struct process *process, uint64_t address)
{
	CLEANUP(free) char *key = xasprintf("%p %lx", (void *)process->fallback, address);
	uint32_t frame = profile_add_frame_text(
		names->profile, &(struct frame_text){.name = MARKER_UNKNOWN, .signature = key});
	if (!map_find(&names->late_frames, frame)) {
		map_insert(&names->late_frames, frame)->number = names->late.count;
		struct runtime *runtime = process->runtime;
		char *advice = RUNTIME_HAS(runtime, missing_names_advice)
				       ? runtime->type->missing_names_advice(runtime)
				       : NULL;
		VEC_PUSH(&names->late, {runtime_share(process->fallback), address, advice});
	}
	return frame;
}

static void add_generated(struct names *names, struct process *process, const struct raw_frame *raw,
			  struct u32_vec *frames)
{
	// A sample from before a runtime could be walked is no reason to miss its perf map.
	if (runtime_is_starting(process->runtime) ||
	    runtime_walks_range(process->runtime, raw->address, raw->address + 1)) {
		VEC_PUSH(frames, add_unnamed(names->profile, NULL, FRAME_NATIVE));
		return;
	}
	struct runtime *fallback = process_fallback(names->processes, process);
	if (!fallback->type->name_frame(fallback, raw, names->profile, frames))
		VEC_PUSH(frames, add_late_frame(names, process, raw->address));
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
		VEC_PUSH(frames, add_unnamed(names->profile, NULL, FRAME_NATIVE));
		return;
	}
	const struct binary *binary = mapping_binary(names->processes, process, mapping);
	if (mapping_is_generated(mapping)) {
		add_generated(names, process, raw, frames);
		return;
	}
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
	};
	CLEANUP(vec_free) struct u32_vec named = {0};
	VEC_RESERVE(&named, depth + 1);
	if (status < WALK_STATUS_COUNT && markers[status])
		VEC_PUSH(&named, profile_add_marker(names->profile, markers[status]));
	while (depth--)
		names_add_frame(names, process, &frames[depth], &named);
	return profile_add_stack(names->profile, named.items, named.count);
}

static bool is_tracing_machinery(const char *name)
{
	static const char *const prefixes[] = {"__traceiter_",	"__bpf_trace_",	  "bpf_trace_run",
					       "perf_trace_",	"trace_call_bpf", "trace_syscall_e",
					       "perf_syscall_e"};
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (text_starts_with(name, prefixes[i]))
			return true;
	return false;
}

void names_load_kernel(struct names *names)
{
	if (names->tried_kallsyms)
		return;
	names->tried_kallsyms = true;
	CLEANUP(error_destroy)
	struct error *err = kallsyms_load("/proc/kallsyms", &names->kallsyms);
	if (err)
		profile_warn(names->processes->notes, "kernel frames have no names: %s%s%s",
			     err->message, err->hint ? "; " : "", err->hint ?: "");
}

uint32_t names_kernel_stack(struct names *names, const __u64 *addresses, size_t depth)
{
	names_load_kernel(names);
	uint32_t frames[MAX_KERNEL_DEPTH];
	size_t count = 0, up_to_switch = 0;
	bool in_irq_work = false;
	for (size_t i = MIN(depth, MAX_KERNEL_DEPTH); i--;) {
		// All but the leaf are return addresses.
		const char *name = names->kallsyms
					   ? kallsyms_find(names->kallsyms, addresses[i] - (i > 0))
					   : NULL;
		if (name && is_tracing_machinery(name)) {
			// The self-interrupt is no part of the wait: see kernel/resume.h.
			count = in_irq_work && up_to_switch ? up_to_switch : count;
			break;
		}
		struct frame_text text = {.name = name ?: "[kernel]", .kind = FRAME_KERNEL};
		uint32_t frame = profile_add_frame_text(names->profile, &text);
		if (name || !count || frames[count - 1] != frame)
			frames[count++] = frame;
		if (name && (text_equals(name, "__schedule") || text_equals(name, "schedule_tail")))
			up_to_switch = count;
		in_irq_work |= name && strstr(name, "sysvec_irq_work");
	}
	return profile_add_stack(names->profile, frames, count);
}

// A copier maps one frame to one, so of inlined methods ("a->b") only the innermost is kept.
void names_resolve_late(struct names *names, struct copier *copier)
{
	CLEANUP(map_clear) struct map refreshed = {0};
	CLEANUP(vec_free) struct u32_vec frames = {0};
	VEC_EXTEND(&copier->frames, intern_count(&names->profile->frames));
	MAP_FOREACH(entry, &names->late_frames) {
		const struct late_name *late = &names->late.items[entry->value.number];
		struct runtime *fallback = late->fallback;
		if (!map_insert(&refreshed, (uintptr_t)fallback)->number++) {
			fallback->type->code_generation(fallback, UINT64_MAX);
			fallback->type->explain_missing_names(fallback, late->advice, copier->to);
		}
		frames.count = 0;
		fallback->type->name_frame(fallback, &(struct raw_frame){late->address}, copier->to,
					   &frames);
		copier->frames.items[entry->key] =
			frames.count ? frames.items[frames.count - 1]
				     : add_unnamed(copier->to, NULL, FRAME_NATIVE);
	}
}

void names_forget(struct names *names)
{
	VEC_FOREACH(late, &names->late) {
		runtime_release(late->fallback);
		free(late->advice);
	}
	VEC_FREE(&names->late);
	map_clear(&names->late_frames);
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
	kallsyms_destroy(names->kallsyms);
	profile_destroy(names->profile);
}
