#include "profile/model/span_ids.h"

#include <string.h>

// An id of all zeros is invalid.
static bool parse_id(const char *text, uint8_t *bytes, size_t size)
{
	static const char digits[] = "0123456789abcdef";
	if (!text || strspn(text, digits) != 2 * size || text[2 * size] || !text[strspn(text, "0")])
		return false;
	for (size_t i = 0; i < size; i++)
		bytes[i] = (strchr(digits, text[2 * i]) - digits) << 4 |
			   (strchr(digits, text[2 * i + 1]) - digits);
	return true;
}

bool span_ids_of(const struct profile *profile, uint32_t context, struct span_ids *ret)
{
	return parse_id(profile_label(profile, context, LABEL_TRACE_ID), ret->trace_id,
			sizeof(ret->trace_id)) &&
	       parse_id(profile_label(profile, context, LABEL_SPAN_ID), ret->span_id,
			sizeof(ret->span_id));
}
