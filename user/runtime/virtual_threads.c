#include "runtime/virtual_threads.h"

void virtual_scan_clear(struct virtual_scan *scan)
{
	VEC_FREE(&scan->threads);
	intern_clear(&scan->names);
	intern_clear(&scan->frames);
}
