// Interprets DWARF call frame instructions, following only the registers that the unwinder
// restores. eh_frame.c calls it for each function. It keeps no state between calls, so any thread
// may use it.
#pragma once

#include "base/reader.h"
#include "symbolizer/elf/eh_frame.h"

// A common information entry (CIE): what the functions of one object file share.
struct cfi_common {
	uint16_t machine;
	uint64_t code_alignment;
	int64_t data_alignment;
	uint64_t return_column;
	uint8_t pointer_encoding;
	bool has_augmentation_data;
	bool is_signal_frame;
	struct reader instructions;
};

// Calls `emit` with rows at strictly rising addresses in [start, end), the first one at `start`.
// From a damaged instruction on, the rule is EH_NONE.
void cfi_run(const struct cfi_common *common, struct reader instructions, uint64_t start,
	     uint64_t end, void (*emit)(void *context, const struct eh_row *row), void *context);
