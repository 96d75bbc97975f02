#include "fuzz/importer.h"

// Without a cap, scattered ids could take more than libFuzzer allows.
int LLVMFuzzerInitialize(UNUSED int *argc, UNUSED char ***argv)
{
	return setenv("SMOLDER_HEAP_MEMORY", "64M", 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_importer(&hprof_importer, data, size);
}
