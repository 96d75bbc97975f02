#include "symbolizer/elf/instruction.h"

#include "base/attributes.h"
#include "base/reader.h"

#include <elf.h>

// What follows each opcode of x86-64, in rows of sixteen:
//   .  nothing             m  a ModRM operand      p  it is a prefix     ?  it is not valid
//   b  a byte              B  ModRM and a byte     w  two bytes          e  three bytes
//   z  four bytes, or two after 0x66               Z  ModRM and those
//   v  the same, or eight after REX.W              a  an address         d  four bytes
//   t, T  as B and Z for `test`, and else as m     x  it begins a longer opcode
static const char one_byte_operands[] = "mmmmbz??mmmmbz?x"
					"mmmmbz??mmmmbz??"
					"mmmmbzp?mmmmbzp?"
					"mmmmbzp?mmmmbzp?"
					"pppppppppppppppp"
					"................"
					"??xmppppzZbB...."
					"bbbbbbbbbbbbbbbb"
					"BZ?Bmmmmmmmmmmmm"
					"..........?....."
					"aaaa....bz......"
					"bbbbbbbbvvvvvvvv"
					"BBw.xxBZe.w..b?."
					"mmmm???.mmmmmmmm"
					"bbbbbbbbdd?b...."
					"..pp..tT......mm";

// The same for the opcodes after 0x0f.
static const char two_byte_operands[] = "mmmm?.....?.?m??"
					"mmmmmmmmmmmmmmmm"
					"????????mmmmmmmm"
					"......?.x?x?????"
					"mmmmmmmmmmmmmmmm"
					"mmmmmmmmmmmmmmmm"
					"mmmmmmmmmmmmmmmm"
					"BBBBmmm.????mmmm"
					"dddddddddddddddd"
					"mmmmmmmmmmmmmmmm"
					"...mBm??...mBmmm"
					"mmmmmmmmmmBmmmmm"
					"mmBmBBBm........"
					"mmmmmmmmmmmmmmmm"
					"mmmmmmmmmmmmmmmm"
					"mmmmmmmmmmmmmmmm";

_Static_assert(sizeof(one_byte_operands) == 257 && sizeof(two_byte_operands) == 257,
	       "each opcode has a letter");

enum opcode_map {
	MAP_ONE_BYTE,
	MAP_0F,
	MAP_0F38,
	MAP_0F3A
};

struct opcode {
	unsigned map, byte;
	bool short_operand, wide_operand, short_address;
};

static struct opcode read_opcode(struct reader *code)
{
	enum {
		ESCAPE = 0x0f,
		EVEX = 0x62,
		VEX_LONG = 0xc4,
		VEX_SHORT = 0xc5
	};
	struct opcode opcode = {0};
	while (one_byte_operands[opcode.byte = reader_u8(code)] == 'p') {
		opcode.short_operand |= opcode.byte == 0x66;
		opcode.short_address |= opcode.byte == 0x67;
		opcode.wide_operand = (opcode.byte & 0xf8) == 0x48;
	}
	if (one_byte_operands[opcode.byte] != 'x')
		return opcode;
	opcode.map = MAP_0F;
	if (opcode.byte == VEX_SHORT)
		reader_u8(code);
	else if (opcode.byte == VEX_LONG)
		opcode.map = reader_le(code, 2) & 31;
	else if (opcode.byte == EVEX)
		opcode.map = reader_le(code, 3) & 7;
	if (opcode.map == MAP_ONE_BYTE || opcode.map > MAP_0F3A)
		reader_fail(code);
	bool escaped = opcode.byte == ESCAPE;
	opcode.byte = reader_u8(code);
	if (escaped && two_byte_operands[opcode.byte] == 'x') {
		opcode.map = opcode.byte == 0x38 ? MAP_0F38 : MAP_0F3A;
		opcode.byte = reader_u8(code);
	}
	return opcode;
}

// Returns the field that holds a register, or else three more bits of the opcode.
static unsigned skip_modrm(struct reader *code)
{
	unsigned modrm = reader_u8(code), mode = modrm >> 6, base = modrm & 7;
	if (mode != 3 && base == 4)
		base = reader_u8(code) & 7;
	reader_bytes(code, mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0);
	return modrm >> 3 & 7;
}

static size_t immediate_size(const struct opcode *opcode, char operands, unsigned extension)
{
	size_t usual = opcode->short_operand && !opcode->wide_operand ? 2 : 4;
	switch (operands) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'd':
		return 4;
	case 'z':
	case 'Z':
		return usual;
	case 'v':
		return opcode->wide_operand ? 8 : usual;
	case 'a':
		return opcode->short_address ? 4 : 8;
	case 't':
		return extension < 2 ? 1 : 0;
	case 'T':
		return extension < 2 ? usual : 0;
	default:
		return 0;
	}
}

static enum instruction_flow x86_flow(const struct opcode *opcode, unsigned extension)
{
	unsigned byte = opcode->byte;
	if (opcode->map == MAP_0F)
		return byte >> 4 == 8 ? FLOW_BRANCH : byte == 0x0b ? FLOW_TRAP : FLOW_ON;
	if (opcode->map != MAP_ONE_BYTE)
		return FLOW_ON;
	if (byte >> 4 == 7 || (byte >= 0xe0 && byte <= 0xe3))
		return FLOW_BRANCH;
	if (byte == 0xe9 || byte == 0xeb)
		return FLOW_JUMP;
	if (byte == 0xc2 || byte == 0xc3)
		return FLOW_RETURN;
	if (byte == 0xff && (extension == 4 || extension == 5))
		return FLOW_INDIRECT;
	return byte == 0xcc || byte == 0xf4 ? FLOW_TRAP : FLOW_ON;
}

static int64_t sign_extend(uint64_t value, size_t bits)
{
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static struct instruction decode_x86(struct reader code)
{
	struct opcode opcode = read_opcode(&code);
	char operands = opcode.map == MAP_ONE_BYTE ? one_byte_operands[opcode.byte]
			: opcode.map == MAP_0F	   ? two_byte_operands[opcode.byte]
			: opcode.map == MAP_0F38   ? 'm'
						   : 'B';
	unsigned extension = strchr("mBZtT", operands) ? skip_modrm(&code) : 0;
	size_t size = immediate_size(&opcode, operands, extension);
	uint64_t immediate = size ? reader_le(&code, size) : 0;
	// AMD's XOP instructions begin as `pop` does.
	bool is_xop = opcode.map == MAP_ONE_BYTE && opcode.byte == 0x8f && extension;
	if (code.failed || strchr("?x", operands) || is_xop)
		return (struct instruction){0};
	struct instruction result = {code.at - code.start, x86_flow(&opcode, extension)};
	if (size && (result.flow == FLOW_BRANCH || result.flow == FLOW_JUMP))
		result.distance = result.length + sign_extend(immediate, 8 * size);
	return result;
}

static struct instruction decode_arm64(struct reader code)
{
	uint32_t word = reader_le(&code, 4);
	if (code.failed)
		return (struct instruction){0};
	if ((word & 0xfffff000) == 0xd65f0000) // ret, retaa, retab
		return (struct instruction){4, FLOW_RETURN};
	if ((word & 0xfc000000) == 0x14000000) // b
		return (struct instruction){4, FLOW_JUMP, 4 * sign_extend(word, 26)};
	if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) // b.cond, cbz
		return (struct instruction){4, FLOW_BRANCH, 4 * sign_extend(word >> 5, 19)};
	if ((word & 0x7e000000) == 0x36000000) // tbz
		return (struct instruction){4, FLOW_BRANCH, 4 * sign_extend(word >> 5, 14)};
	if ((word & 0xfeff0000) == 0xd61f0000) // br
		return (struct instruction){4, FLOW_INDIRECT};
	bool traps = (word & 0xffe00000) == 0xd4200000 || word >> 16 == 0;
	return (struct instruction){4, traps ? FLOW_TRAP : FLOW_ON};
}

struct instruction instruction_decode(uint16_t machine, const uint8_t *code, size_t size)
{
	struct reader reader = reader_over(code, MIN(size, MAX_INSTRUCTION_BYTES));
	return machine == EM_X86_64    ? decode_x86(reader)
	       : machine == EM_AARCH64 ? decode_arm64(reader)
				       : (struct instruction){0};
}
