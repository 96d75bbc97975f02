#include "cli/push_options.h"

#include "base/text.h"

static struct error *set(void *state, const char *name, const char *value)
{
	struct push_targets *targets = state;
	if (text_equals(name, "push")) {
		VEC_PUSH(targets, {value});
		return NULL;
	}
	if (!targets->count)
		return error_usage("--%s belongs after the --push that it is for", name);
	struct credentials *credentials = &targets->items[targets->count - 1].credentials;
	if (text_equals(name, "push-token-file"))
		credentials->token_file = value;
	else
		credentials->header_file = value;
	return NULL;
}

const struct option_group push_options = {
	"Pushing",
	(const struct option_spec[]){
		{"push", 0, "URL",
		 "http(s):// for `smolder serve`, pyroscope+http(s)://\nor otlp+http(s)://; "
		 "repeatable"},
		{"push-token-file", 0, "FILE", "holds a bearer token for the --push before it"},
		{"push-header-file", 0, "FILE",
		 "holds lines of 'Name: value' for the --push before it"},
		{0},
	},
	set,
};
