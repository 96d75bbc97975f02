#include "capture/stacks/native_names.h"

#include "base/alloc.h"
#include "base/text.h"

uint32_t native_names_unnamed(struct profile *profile, const char *library)
{
	CLEANUP(free) char *name = library ? xasprintf("[%s]", library) : NULL;
	return profile_add_frame_text(profile, &(struct frame_text){.name = name ?: MARKER_UNKNOWN,
								    .library = library,
								    .kind = FRAME_NATIVE});
}

static bool find_function(struct elf_file *elf, uint64_t address, struct elf_frame *ret)
{
	if (elf_find_function(elf, address, ret))
		return true;
	// A signal handler returns to the start of its trampoline, which no call comes before.
	return elf_find_function(elf, address + 1, ret) &&
	       (text_equals(ret->name, "__restore_rt") ||
		text_equals(ret->name, "__kernel_rt_sigreturn"));
}

static uint32_t add_frame(struct profile *profile, const struct elf_frame *found,
			  const char *library)
{
	struct frame_text text = {
		.name = found->name,
		.signature = found->parameters,
		.file = found->file,
		.library = library,
		.line = found->line,
		.kind = found->mangled ? FRAME_CPP : FRAME_NATIVE,
	};
	return profile_add_frame_text(profile, &text);
}

uint32_t native_names_function(struct profile *profile, struct elf_file *elf, const char *library,
			       uint64_t address)
{
	struct elf_frame found;
	return elf && find_function(elf, address, &found) ? add_frame(profile, &found, library)
							  : native_names_unnamed(profile, library);
}

uint32_t native_names_at(struct profile *profile, struct elf_file *elf, const char *library,
			 uint64_t address, bool lines)
{
	struct elf_frames found;
	if (!elf || !elf_find_go_frames(elf, address, lines, &found)) {
		found.count =
			elf && lines ? elf_find_inlined(elf, address, found.items, MAX_INLINED) : 0;
		if (!found.count) {
			uint32_t frame = native_names_function(profile, elf, library, address);
			return profile_add_stack(profile, &frame, 1);
		}
	}
	uint32_t frames[MAX_INLINED];
	for (size_t i = 0; i < found.count; i++)
		frames[i] = add_frame(profile, &found.items[i], library);
	return profile_add_stack(profile, frames, found.count);
}
