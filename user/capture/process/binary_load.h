// Loads a binary's unwind table and symbols through the loader's workers. The mappings, the naming
// of frames and the probes call this, on the capture thread. Each function starts the work if it
// has not been started, and returns whether the result is there.
#pragma once

#include "capture/process/binary.h"

// With `wait` it waits for as long as the loader allows.
bool binary_load_table(struct binaries *binaries, struct binary *binary, bool wait);

// It waits for symbols on this machine, and for a download only if the loader allows that. Either
// load replaces `binary->elf`, which must not be asked for names while `binary->symbols_state` is
// not LOAD_DONE. The result is true once the names can get no better.
bool binary_load_symbols(struct binaries *binaries, struct binary *binary);

static inline bool binary_has_final_symbols(const struct binary *binary)
{
	return binary->symbols_state == LOAD_DONE &&
	       (binary->download_state == LOAD_DONE || !elf_missed_download(binary->elf));
}
