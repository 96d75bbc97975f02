// Turns the frame sizes of a Go program's pclntab into the same rows that .eh_frame gives for other
// code. The builder of unwind tables calls it, on whichever thread owns the file.
#pragma once

#include "symbolizer/elf/eh_frame.h"

// Does what eh_frame_read does, and also gives rows for the file's Go code.
MUST_CHECK struct error *frames_read_with_go(struct elf_file *file,
					     void (*emit)(void *context, const struct eh_row *row),
					     void *context);
