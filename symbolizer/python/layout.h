// Says where one build of CPython keeps the fields that Smolder reads. From 3.13 on the interpreter
// describes itself in _Py_DebugOffsets, and all differences between versions are in layout.c. The
// runtime calls this once for each process, and any thread may do so.
#pragma once

#include "bpf/abi/python.h"
#include "symbolizer/memory.h"

// The addresses of the interpreter's exports.
struct python_exports {
	uint64_t runtime; // _PyRuntime
	uint64_t version; // Py_Version, which came with 3.11
	uint64_t code_type, string_type, bytes_type;
	uint64_t new_in_3_10; // any function that 3.9 lacks
};

// Sets each export that is still 0 and that the file at `base` defines.
void python_exports_find(const struct memory *memory, uint64_t base,
			 struct python_exports *exports);

// The plain numbers are offsets of fields.
struct python_layout {
	struct python_exports exports;
	uint32_t minor;
	char version[32];	   // such as "3.12.4"
	struct python_config walk; // without `table`, `slot` and `reads_positions`
	uint64_t interpreters;	   // in _PyRuntime
	struct {
		uint64_t next, threads;
	} interpreter;
	struct {
		uint64_t next, interpreter, pthread;
	} thread;
	uint64_t bytecode; // in a code object, from 3.11 on
	struct {
		uint64_t length, state, ascii_data, other_data;
		uint32_t kind_shift; // within the state
	} string;
	struct {
		uint64_t size, data;
	} bytes;
};

MUST_CHECK struct error *python_layout_read(const struct memory *memory,
					    const struct python_exports *exports,
					    struct python_layout *ret);
