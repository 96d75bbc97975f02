// Makes the frames for an address in an executable or a library. The naming of stacks calls this on
// the capture thread, once a worker has loaded the file's symbols.
#pragma once

#include "profile/model/profile.h"
#include "symbolizer/elf/elf.h"

// The frames at an address, outermost first, as a stack. There are several only with `lines`.
// Without a symbol, or without `elf`, the one frame has the name of the library.
uint32_t native_names_at(struct profile *profile, struct elf_file *elf, const char *library,
			 uint64_t address, bool lines);
// The frame for code without a name. `library` may be NULL.
uint32_t native_names_unnamed(struct profile *profile, const char *library);
