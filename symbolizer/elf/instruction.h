// Decodes a machine instruction only as far as its length and where control goes next, which is all
// that the search for return instructions needs. It keeps no state, so any thread may call it.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MAX_INSTRUCTION_BYTES 15

enum instruction_flow {
	FLOW_ON, // to the next instruction; a call counts as that
	FLOW_BRANCH,
	FLOW_JUMP,
	FLOW_RETURN,
	FLOW_INDIRECT, // a jump through a register or through memory
	FLOW_TRAP,
};

struct instruction {
	uint8_t length; // 0 if the bytes are cut off, or are no instruction that is known here
	enum instruction_flow flow;
	int64_t distance; // from its start to the target of a branch or jump
};

// `machine` is EM_X86_64 or EM_AARCH64. x86's lock prefix counts as an instruction of its own,
// because glibc jumps over it in a process that has only one thread.
struct instruction instruction_decode(uint16_t machine, const uint8_t *code, size_t size);
