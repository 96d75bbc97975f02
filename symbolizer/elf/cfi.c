#include "symbolizer/elf/cfi.h"

#include <dwarf.h>
#include <elf.h>

#define MAX_REMEMBERED 16

// DWARF's register numbers.
enum {
	X86_RBX = 3,
	X86_RDI = 5,
	X86_RBP = 6,
	X86_RSP = 7,
	X86_RIP = 16
};
enum {
	ARM64_FP = 29,
	ARM64_LR = 30,
	ARM64_SP = 31
};

// Where the caller's value of a register is.
struct location {
	enum {
		UNCHANGED,
		UNDEFINED,
		ON_STACK,
		IN_REGISTER,
		COMPUTED
	} kind;
	int64_t value; // an offset from the CFA, or a register
};

struct rules {
	enum eh_base base;
	int64_t cfa_offset;
	struct location fp, ra, rbx;
};

struct interpreter {
	const struct cfi_common *common;
	bool is_arm64;
	struct reader code;
	struct rules now, initial, remembered[MAX_REMEMBERED];
	size_t depth;
};

static void set_cfa_register(struct interpreter *state, uint64_t number)
{
	if (number == (state->is_arm64 ? ARM64_SP : X86_RSP))
		state->now.base = EH_SP;
	else if (number == (state->is_arm64 ? ARM64_FP : X86_RBP))
		state->now.base = EH_FP;
	else if (number == X86_RBX && !state->is_arm64)
		state->now.base = EH_RBX;
	else
		state->now.base = EH_NONE;
}

static bool rest_is(const struct reader *reader, const uint8_t *bytes, size_t size)
{
	return !reader->failed && reader_left(reader) == size && !memcmp(reader->at, bytes, size);
}

#define REST_IS(reader, ...) \
	rest_is(reader, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

// Toolchains write only a few expressions, so they are recognised and not evaluated.
static void set_cfa_expression(struct interpreter *state, struct reader expression)
{
	struct rules *rules = &state->now;
	uint8_t first = reader_u8(&expression);
	rules->cfa_offset = reader_sleb(&expression);
	rules->base = EH_NONE;
	if (state->is_arm64)
		return;
	if (first == DW_OP_breg0 + X86_RBP && REST_IS(&expression, DW_OP_deref))
		rules->base = EH_FP_DEREF;
	if (first != DW_OP_breg0 + X86_RSP)
		return;
	if (REST_IS(&expression, DW_OP_deref, DW_OP_plus_uconst, 8))
		rules->base = EH_SP_DEREF;
	for (uint8_t pushed_at = 0; pushed_at < 16; pushed_at++) {
		if (REST_IS(&expression, DW_OP_breg0 + X86_RIP, 0, DW_OP_lit15, DW_OP_and,
			    DW_OP_lit0 + pushed_at, DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus)) {
			rules->base = EH_PLT;
			rules->cfa_offset = pushed_at;
		}
	}
}

// Returns NULL for a register that the unwinder does not restore.
static struct location *location_of(const struct interpreter *state, struct rules *rules,
				    uint64_t number)
{
	if (number == state->common->return_column)
		return &rules->ra;
	if (number == X86_RBX && !state->is_arm64)
		return &rules->rbx;
	return number == (state->is_arm64 ? ARM64_FP : X86_RBP) ? &rules->fp : NULL;
}

// Multiplies without a sign, so that absurd input wraps around.
static int64_t scale(const struct interpreter *state, uint64_t factored)
{
	return factored * state->common->data_alignment;
}

static struct reader read_block(struct reader *code)
{
	return reader_slice(code, reader_uleb(code));
}

// Runs an instruction that says where the register `number` is.
static void locate_register(struct interpreter *state, uint8_t opcode, uint64_t number)
{
	struct reader *code = &state->code;
	struct location *target = location_of(state, &state->now, number), where = {COMPUTED};
	switch (opcode) {
	case DW_CFA_offset_extended:
		where = (struct location){ON_STACK, scale(state, reader_uleb(code))};
		break;
	case DW_CFA_offset_extended_sf:
		where = (struct location){ON_STACK, scale(state, reader_sleb(code))};
		break;
	case DW_CFA_GNU_negative_offset_extended:
		where = (struct location){ON_STACK, scale(state, -reader_uleb(code))};
		break;
	case DW_CFA_restore_extended:
		if (target)
			where = *location_of(state, &state->initial, number);
		break;
	case DW_CFA_undefined:
		where.kind = UNDEFINED;
		break;
	case DW_CFA_same_value:
		where.kind = UNCHANGED;
		break;
	case DW_CFA_register:
		where = (struct location){IN_REGISTER, reader_uleb(code)};
		break;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		reader_uleb(code);
		break;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		read_block(code);
		break;
	default:
		reader_fail(code);
	}
	if (target)
		*target = where;
}

// Runs one instruction. Returns by how many units of code it advances.
static uint64_t step(struct interpreter *state)
{
	struct reader *code = &state->code;
	uint8_t opcode = reader_u8(code), operand = opcode & 0x3f;
	switch (opcode & 0xc0 ?: opcode) {
	case DW_CFA_advance_loc:
		return operand;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		return reader_le(code, 1 << (opcode - DW_CFA_advance_loc1));
	case DW_CFA_offset:
		locate_register(state, DW_CFA_offset_extended, operand);
		break;
	case DW_CFA_restore:
		locate_register(state, DW_CFA_restore_extended, operand);
		break;
	case DW_CFA_def_cfa:
		set_cfa_register(state, reader_uleb(code));
		state->now.cfa_offset = reader_uleb(code);
		break;
	case DW_CFA_def_cfa_sf:
		set_cfa_register(state, reader_uleb(code));
		state->now.cfa_offset = scale(state, reader_sleb(code));
		break;
	case DW_CFA_def_cfa_register:
		set_cfa_register(state, reader_uleb(code));
		break;
	case DW_CFA_def_cfa_offset:
		state->now.cfa_offset = reader_uleb(code);
		break;
	case DW_CFA_def_cfa_offset_sf:
		state->now.cfa_offset = scale(state, reader_sleb(code));
		break;
	case DW_CFA_def_cfa_expression:
		set_cfa_expression(state, read_block(code));
		break;
	case DW_CFA_remember_state:
		if (state->depth == MAX_REMEMBERED)
			reader_fail(code);
		else
			state->remembered[state->depth++] = state->now;
		break;
	case DW_CFA_restore_state:
		if (state->depth == 0)
			reader_fail(code);
		else
			state->now = state->remembered[--state->depth];
		break;
	case DW_CFA_GNU_args_size:
		reader_uleb(code);
		break;
	// These two toggle pointer authentication, whose bits the unwinder always strips.
	case DW_CFA_AARCH64_negate_ra_state:
	case DW_CFA_AARCH64_negate_ra_state - 1: // negate_ra_state_with_pc
	case DW_CFA_nop:
		break;
	case DW_CFA_set_loc: // no toolchain writes it
		reader_fail(code);
		break;
	default:
		locate_register(state, opcode, reader_uleb(code));
	}
	return 0;
}

static bool can_find_return_address(const struct interpreter *state)
{
	const struct location *ra = &state->now.ra;
	if (ra->kind == ON_STACK)
		return ra->value && ra->value == (int32_t)ra->value;
	if (ra->kind == IN_REGISTER)
		return ra->value == (state->is_arm64 ? ARM64_LR : X86_RDI);
	return ra->kind == UNCHANGED && state->is_arm64 && state->common->return_column == ARM64_LR;
}

static struct eh_row current_row(const struct interpreter *state, uint64_t address)
{
	const struct rules *rules = &state->now;
	if (state->common->is_signal_frame)
		return (struct eh_row){address, EH_SIGNAL};
	if (state->code.failed)
		return (struct eh_row){address, EH_NONE};
	if (rules->ra.kind == UNDEFINED)
		return (struct eh_row){address, EH_ROOT};
	// Compilers leave a computed frame pointer in force after they have popped it.
	int64_t fp_offset = rules->fp.kind == ON_STACK ? rules->fp.value : 0;
	if (rules->base == EH_NONE || !can_find_return_address(state) ||
	    rules->cfa_offset != (int32_t)rules->cfa_offset || fp_offset != (int32_t)fp_offset)
		return (struct eh_row){address, EH_NONE};
	return (struct eh_row){address,
			       rules->base,
			       rules->cfa_offset,
			       fp_offset,
			       rules->ra.kind == ON_STACK ? rules->ra.value : 0,
			       rules->rbx.kind == ON_STACK ? rules->rbx.value : 0};
}

void cfi_run(const struct cfi_common *common, struct reader instructions, uint64_t start,
	     uint64_t end, void (*emit)(void *context, const struct eh_row *row), void *context)
{
	struct interpreter state = {common, common->machine == EM_AARCH64, common->instructions};
	while (reader_left(&state.code))
		step(&state);
	state.initial = state.now;
	if (!state.code.failed)
		state.code = instructions;

	for (uint64_t address = start;;) {
		uint64_t advance = 0;
		while (!advance && reader_left(&state.code))
			advance = step(&state) * common->code_alignment;
		struct eh_row row = current_row(&state, address);
		emit(context, &row);
		if (!advance || advance >= end - address)
			return;
		address += advance;
	}
}
