// Decodes UNSIGNED5, the variable-length integer of HotSpot's debug information and field tables.
// The readers of methods and of classes call it. It keeps no state, so any thread may call it.
#pragma once

#include "base/reader.h"

// `bias` is the layout's unsigned5_bias.
static inline uint32_t unsigned5_read(struct reader *reader, int bias)
{
	uint32_t value = 0;
	for (int i = 0; i < 5; i++) {
		uint8_t byte = reader_u8(reader);
		value += (uint32_t)(byte - bias) << 6 * i;
		if (byte < 192)
			break;
	}
	return reader->failed ? 0 : value;
}

static inline int32_t unsigned5_read_signed(struct reader *reader, int bias)
{
	uint32_t zigzag = unsigned5_read(reader, bias);
	return (int32_t)(zigzag >> 1 ^ -(zigzag & 1));
}
