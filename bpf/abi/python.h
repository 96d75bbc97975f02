// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Describes a CPython interpreter to BPF, and defines the raw frames that BPF returns.
// user/runtime/python/ fills the configuration in, and bpf/unwind/python.h follows it.
#pragma once

#include <linux/types.h>

// The kind of raw frame; see bpf/abi/stack.h. The address is the code object. The value holds the
// position in its bytecode, and its identity.
#define RAW_PYTHON 5

#define MAX_PYTHON_POSITION 0xfffffff
#define RAW_PYTHON_VALUE(position, identity) ((__u64)(position) << 32 | (__u32)(identity))
#define RAW_PYTHON_POSITION(tag) ((tag) >> 32 & MAX_PYTHON_POSITION)
#define RAW_PYTHON_IDENTITY(tag) ((__u32)(tag))

// Each call of _PyEval_EvalFrameDefault links something on the C stack into the thread's state,
// which tells which Python frames belong to that call.
enum python_scheme {
	PYTHON_NONE,
	// 3.10: a CFrame for each frame. A position is f_lasti plus one.
	PYTHON_CFRAME_EACH,
	// 3.11: a _PyCFrame for the frames up to one with is_entry. From here on, a position is the
	// distance of the instruction from the code object.
	PYTHON_CFRAME_PER_ENTRY,
	// 3.12 and later: an entry frame, which has no function of its own.
	PYTHON_ENTRY_FRAMES,
};

// All zero for a process without an interpreter. Each __u8 below is the offset of a field.
struct python_config {
	__u64 code_type; // the address of PyCode_Type
	// From the thread pointer, the PyThreadState is at *(slot) or at *(*(table) + slot).
	__s32 table, slot;
	__u8 scheme; // enum python_scheme
	__u8 reads_positions;
	struct {
		__u8 cframe; // 0 from 3.13 on
		__u8 frame;  // in the _PyCFrame if `frame_in_cframe` is set
		__u8 frame_in_cframe;
		__u8 cframe_previous;
	} thread;
	struct {
		__u8 size; // up to the end of the last of these fields
		__u8 previous, code, position;
		__u8 entry; // is_entry in 3.11, and owner after that
	} frame;
	struct {
		__u8 size;
		__u8 type, file, name, qualified_name, line_table, first_line;
	} code;
	__u8 string_hash;
	__u8 unused[5];
};

// The start of a frame or of a code object. A word at any offset of a __u8 lies within it.
struct python_object {
	__u8 bytes[256 + 8];
};

// The progress of reading one thread's frames.
struct python_reader {
	struct python_config config;
	__u64 frame, cframe; // the next ones
	__u32 anchor;	     // the index of the open group's anchor in the side stack
	__u32 has_open_group;
	struct python_object object;
};

static inline __attribute__((always_inline)) __u64 python_field(const struct python_object *object,
								__u8 offset)
{
#ifdef __bpf__
	// The kernel takes unaligned loads from a map, but clang would split them into bytes.
	return *(const __u64 *)(object->bytes + offset);
#else
	__u64 word;
	__builtin_memcpy(&word, object->bytes + offset, sizeof(word));
	return word;
#endif
}

// A string has this hash until Python first hashes it.
#define PYTHON_NO_HASH (~0ULL)

// Tells a code object from others that were or will be at its address. The pointers alone would
// not, because the allocator gives a new function's strings the addresses of the old function's
// strings.
static inline __attribute__((always_inline)) __u32
python_code_identity(const struct python_config *config, const struct python_object *code,
		     __u64 name_hash)
{
	const __u64 odd = 0x9e3779b97f4a7c15;
	__u64 hash = name_hash * odd + python_field(code, config->code.qualified_name);
	hash = hash * odd + python_field(code, config->code.file);
	hash = hash * odd + python_field(code, config->code.line_table);
	hash = hash * odd + (__u32)python_field(code, config->code.first_line);
	return hash * odd >> 32;
}
