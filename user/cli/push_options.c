#include "cli/push_options.h"

static struct error *add_target(void *state, const char *url)
{
	VEC_PUSH((struct push_targets *)state, {url});
	return NULL;
}

static struct error *refuse_without_target(const char *name)
{
	return error_usage("--%s belongs after the --push that it is for", name);
}

static struct error *set_token_file(void *state, const char *path)
{
	struct push_targets *targets = state;
	if (!targets->count)
		return refuse_without_target("push-token-file");
	targets->items[targets->count - 1].credentials.token_file = path;
	return NULL;
}

static struct error *set_header_file(void *state, const char *path)
{
	struct push_targets *targets = state;
	if (!targets->count)
		return refuse_without_target("push-header-file");
	targets->items[targets->count - 1].credentials.header_file = path;
	return NULL;
}

const struct option_group push_options = {
	"Pushing",
	(const struct option_spec[]){
		{"push", 0, "URL",
		 "send the profiles to this URL: http(s):// for `smolder\n"
		 "serve`, pyroscope+http(s):// or otlp+http(s)://; repeatable",
		 .parse = add_target},
		{"push-token-file", 0, "FILE",
		 "send the bearer token in this file to the preceding --push",
		 .parse = set_token_file},
		{"push-header-file", 0, "FILE",
		 "send the headers in this file, one 'Name: value' a line, to\n"
		 "the preceding --push",
		 .parse = set_header_file},
		{0},
	},
};
