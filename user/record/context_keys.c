#include "record/context_keys.h"

#include "base/text.h"
#include "profile/model/window.h"
#include "runtime/runtime.h"

#include <ctype.h>

#define MAX_KEY_LENGTH 64

// The ids of traces are missing here on purpose: a tracer other than OpenTelemetry can put its own
// into the logging context.
static const char *const own_labels[] = {
	LABEL_THREAD,	  LABEL_TID,	   LABEL_POOL,
	LABEL_PROCESS,	  LABEL_PID,	   LABEL_STATE,
	LABEL_IDLE,	  LABEL_ENDPOINT,  LABEL_PEER,
	LABEL_HOLDER,	  LABEL_HOST,	   LABEL_SERVICE,
	LABEL_HOLDER_TID, LABEL_CPU_QUOTA, LABEL_REQUEST,
	LABEL_CONTAINER,  LABEL_POD,	   LABEL_VIRTUAL,
	LABEL_PINNED,	  LABEL_UNMOUNTED, NULL,
};

// The other signs have a meaning in --where and --by.
static bool is_label_name(const char *key)
{
	for (const char *c = key; *c; c++)
		if (!isascii(*c) || (!isalnum(*c) && !strchr("_.-:/", *c)))
			return false;
	return *key && strlen(key) <= MAX_KEY_LENGTH;
}

struct error *context_keys_add(struct string_vec *keys, const char *key)
{
	if (!is_label_name(key))
		return error_hint(error_usage("'%s' cannot be the name of a label", key),
				  "give one key for each --context; it has up to %d ASCII letters, "
				  "digits and the signs _ . - : /",
				  MAX_KEY_LENGTH);
	if (text_matches_any(key, own_labels))
		return error_hint(error_usage("Smolder has a label '%s' of its own", key),
				  "make the application store the value under another key too, and "
				  "name that key");
	VEC_FOREACH(known, keys)
		if (text_equals(*known, key))
			return NULL;
	if (keys->count == MAX_CONTEXT_KEYS)
		return error_hint(error_usage("at most %d keys can be read", MAX_CONTEXT_KEYS),
				  "leave out the keys that you need least");
	VEC_PUSH(keys, key);
	return NULL;
}
