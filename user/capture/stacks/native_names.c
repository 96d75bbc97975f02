#include "capture/stacks/native_names.h"

#include "base/alloc.h"
#include "base/text.h"

#define MAX_INLINED 32

uint32_t native_names_unnamed(struct profile *profile, const char *library)
{
	CLEANUP(free) char *name = library ? xasprintf("[%s]", library) : NULL;
	return profile_add_frame_text(profile, &(struct frame_text){.name = name ?: MARKER_UNKNOWN,
								    .library = library,
								    .kind = FRAME_NATIVE});
}

uint32_t native_names_at(struct profile *profile, struct elf_file *elf, const char *library,
			 uint64_t address, bool lines)
{
	struct elf_frame found[MAX_INLINED];
	size_t count = 0;
	if (elf && lines)
		count = elf_find_inlined(elf, address, found, MAX_INLINED);
	if (elf && !count)
		count = elf_find_function(elf, address, found);
	// A signal handler returns to the start of its trampoline, which no call comes before.
	if (elf && !count && elf_find_function(elf, address + 1, found))
		count = text_equals(found->name, "__restore_rt") ||
			text_equals(found->name, "__kernel_rt_sigreturn");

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
		frames[i] = profile_add_frame_text(profile, &text);
	}
	if (!count)
		frames[count++] = native_names_unnamed(profile, library);
	return profile_add_stack(profile, frames, count);
}
