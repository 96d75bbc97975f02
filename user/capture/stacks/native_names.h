// Makes the frames for an address in an executable or a library. The naming of stacks calls this on
// the capture thread, once a worker has loaded the file's symbols.
#pragma once

#include "profile/model/profile.h"
#include "symbolizer/elf/elf.h"

// Returns the frame of the function at an address. Without a symbol, or without `elf`, it has the
// name of the library.
uint32_t native_names_function(struct profile *profile, struct elf_file *elf, const char *library,
			       uint64_t address);
// Returns a stack of the function at an address and the functions that are inlined there. Those are
// added in Go code always, and elsewhere with `lines`. The stack is empty for code that Go hides
// from its own profiles.
uint32_t native_names_at(struct profile *profile, struct elf_file *elf, const char *library,
			 uint64_t address, bool lines);
// Returns the frame for code without a name. `library` may be NULL.
uint32_t native_names_unnamed(struct profile *profile, const char *library);
