#include "symbolizer/go/stack_switch.h"

#include "base/reader.h"
#include "symbolizer/elf/instruction.h"

// The runtime's own switching functions are below 500 bytes. In a longer function, the rule at this
// offset applies to the rest.
#define MAX_CODE_BYTES 2048

struct code {
	uint8_t bytes[MAX_CODE_BYTES];
	size_t size;
};

static void read_code(const struct elf_file *file, const struct go_function *function,
		      struct code *ret)
{
	ret->size = MIN(function->end - function->entry, sizeof(ret->bytes));
	if (!elf_read(file, function->entry, ret->bytes, ret->size))
		ret->size = 0;
}

// Returns the 32-bit operand that follows the first instruction that starts with these bytes, or 0.
static int32_t operand_of(const struct code *code, const char *opcode)
{
	const uint8_t *found = memmem(code->bytes, code->size, opcode, strlen(opcode));
	if (!found)
		return 0;
	struct reader reader = reader_over(code->bytes, code->size);
	reader_seek(&reader, found - code->bytes + strlen(opcode));
	return (int32_t)reader_le(&reader, 4);
}

// systemstack loads g from thread-local storage, and compares it with m.curg. In a library, the
// place of g is only known at run time.
struct go_switches go_switches_find(const struct elf_file *file, struct go_table *table)
{
	struct go_function function;
	if (elf_image_of(file)->machine != EM_X86_64 ||
	    !go_table_function_with(table, GO_SYSTEMSTACK, &function))
		return (struct go_switches){0};
	struct code code;
	read_code(file, &function, &code);
	int32_t g = operand_of(&code, "\x64\x48\x8b\x04\x25")	  // mov %fs:N, %rax
			    ?: operand_of(&code, "\x48\xc7\xc1"); // mov $N, %rcx
	int32_t curg = operand_of(&code, "\x48\x3b\x83");	  // cmp N(%rbx), %rax
	if (g >= 0 || curg <= 0)
		return (struct go_switches){0};
	return (struct go_switches){{.base = EH_GOROUTINE, .cfa_offset = g, .fp_offset = curg}};
}

// Returns whether an x86-64 instruction is a mov, lea, add, sub or and whose result goes to rsp.
static bool writes_sp(const uint8_t *bytes, size_t length)
{
	if (length < 3 || (bytes[0] & 0xf8) != 0x48)
		return false;
	uint8_t opcode = bytes[1], field = bytes[2] >> 3 & 7;
	if (opcode == 0x8b || opcode == 0x8d)
		return field == 4 && !(bytes[0] & 4);
	bool is_arithmetic = (opcode == 0x81 || opcode == 0x83) && field != 7 /* cmp */;
	return (is_arithmetic || opcode == 0x89 || opcode == 0x01 || opcode == 0x21 ||
		opcode == 0x29) &&
	       (bytes[2] & 0xc7) == 0xc4 && !(bytes[0] & 1);
}

static struct eh_row row_at(const struct eh_row_vec *rows, uint64_t address)
{
	size_t count = VEC_COUNT_UP_TO(rows, address, address);
	return rows->items[count ? count - 1 : 0];
}

// Returns the rule for an x86-64 function while it is on another stack.
static struct eh_row switched_row(const struct go_switches *switches, enum go_role role,
				  bool has_frame)
{
	bool finds_goroutine = switches->to_goroutine.base == EH_GOROUTINE;
	if (role == GO_MORESTACK && finds_goroutine)
		return switches->to_goroutine;
	// After mcall, the goroutine may already run on another thread.
	if (role == GO_MORESTACK || role == GO_MCALL)
		return (struct eh_row){.base = EH_ROOT};
	if (has_frame)
		return (struct eh_row){.base = EH_FP_ELSEWHERE};
	// Until Go 1.20, these have no frame. Their caller's frame pointer skips that caller.
	if (role == GO_SYSTEMSTACK || role == GO_ASMCGOCALL)
		return finds_goroutine ? switches->to_goroutine
				       : (struct eh_row){.base = EH_FP_ELSEWHERE};
	return (struct eh_row){.base = EH_ROOT};
}

static void push_row(struct eh_row_vec *rows, uint64_t address, struct eh_row row)
{
	row.address = address;
	VEC_PUSH(rows, row);
}

// The frame sizes hold up to the first change of sp that they do not describe, and in epilogues.
static void amend_x86(const struct go_switches *switches, const struct go_function *function,
		      const struct code *code, const struct eh_row_vec *plain,
		      struct eh_row_vec *rows)
{
	struct eh_row switched = {0};
	bool is_switched = false, is_framed = false, has_returned = false;
	for (size_t at = 0; at < code->size;) {
		struct instruction instruction =
			instruction_decode(EM_X86_64, code->bytes + at, code->size - at);
		uint64_t address = function->entry + at;
		struct eh_row row = row_at(plain, address);
		struct eh_row next = row_at(plain, address + instruction.length);
		bool has_frame = row.fp_offset;
		if (!instruction.length) {
			push_row(rows, address, switched_row(switches, function->role, has_frame));
			return;
		}
		bool leaves = instruction.flow == FLOW_RETURN ||
			      (is_framed && (!has_frame || next.cfa_offset < row.cfa_offset));
		push_row(rows, address, is_switched && !leaves ? switched : row);

		if (instruction.flow == FLOW_RETURN && !is_framed) {
			is_switched = false;
			has_returned = true;
		} else if (!is_switched && next.cfa_offset == row.cfa_offset &&
			   writes_sp(code->bytes + at, instruction.length)) {
			is_switched = true;
			is_framed = has_frame;
			switched = switched_row(switches, function->role, has_frame);
			// Until Go 1.20, its second half is for a caller that is on the thread's
			// stack already, and keeps that caller's sp here.
			if (function->role == GO_ASMCGOCALL && has_returned && !has_frame)
				switched =
					(struct eh_row){.base = EH_SP_DEREF, 40, .ra_offset = -8};
		}
		at += instruction.length;
	}
}

// Returns whether the function replaces the frame pointer before it calls through a register.
static bool drops_frame_pointer(const struct code *code)
{
	struct reader reader = reader_over(code->bytes, code->size);
	while (reader_left(&reader) >= 4) {
		uint32_t instruction = reader_le(&reader, 4);
		if (instruction >> 10 == 0x358fc0) // blr
			return false;
		if ((instruction & 0xffc003ff) == 0xf940039d) // ldr x29, [x28, #N]
			return true;
	}
	return false;
}

static void amend_arm64(const struct go_function *function, const struct code *code,
			const struct eh_row_vec *plain, struct eh_row_vec *rows)
{
	bool has_frame = false;
	VEC_FOREACH(row, plain)
		has_frame |= row->cfa_offset != 0;
	if (!has_frame || drops_frame_pointer(code)) {
		push_row(rows, function->entry, (struct eh_row){.base = EH_ROOT});
		return;
	}
	VEC_FOREACH(row, plain)
		push_row(rows, row->address,
			 row->cfa_offset ? (struct eh_row){.base = EH_FP_ELSEWHERE} : *row);
}

void go_switches_amend(const struct go_switches *switches, const struct elf_file *file,
		       const struct go_function *function, struct eh_row_vec *rows)
{
	struct code code;
	read_code(file, function, &code);
	CLEANUP(vec_free) struct eh_row_vec plain = *rows;
	*rows = (struct eh_row_vec){0};
	if (elf_image_of(file)->machine == EM_X86_64)
		amend_x86(switches, function, &code, &plain, rows);
	else
		amend_arm64(function, &code, &plain, rows);
}
