#include "agent/agent.h"

#include "agent/service_name.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/capture_options.h"
#include "cli/config.h"
#include "cli/push_options.h"
#include "cli/service_options.h"

#define MIN_WINDOW_NS (100 * NS_PER_MS)
#define MAX_WINDOW_NS (600 * NS_PER_S)
#define NOBODY "65534"

static const struct option_group agent_option_group = {
	"Agent",
	(const struct option_spec[]){
		{"window", 0, "DURATION",
		 "the length of a window, which is the profile that the agent\n"
		 "stores at one time (default 10s)",
		 FILLS_DURATION(struct agent_options, window_ns), .bare_ns = NS_PER_S,
		 .min = MIN_WINDOW_NS, .max = MAX_WINDOW_NS,
		 .out_of_range = "a window lasts from 100ms to 10m"},
		{"label", 0, "KEY=VALUE", "add this label to every sample; repeatable",
		 FILLS_LIST(struct agent_options, labels.assignments), .check = labels_check},
		{"service-from", 0, "SOURCE,SOURCE",
		 "where to look for a service's name, in order of preference:\n"
		 "otel-property, otel-env, otel-resource, spring, workload,\n"
		 "unit, main or process (default " DEFAULT_SERVICE_SOURCES ")",
		 FILLS_STRING(struct agent_options, labels.service_from),
		 .check = service_sources_check},
		{"lines", 0, NULL,
		 "keep the line numbers of Java frames, so that the web UI can\n"
		 "show a method's hot lines; the store grows faster",
		 FILLS_FLAG(struct agent_options, capture.runtime_lines)},
		{"web-user", 0, "USER",
		 "serve the web UI and the API as this user (default nobody)",
		 FILLS_STRING(struct agent_options, web_user)},
		{0},
	},
};

static void cleanup_agent_options_clear(struct agent_options *options)
{
	cleanup_capture_options_clear(&options->capture);
	VEC_FREE(&options->http.allowed_hosts);
	VEC_FREE(&options->labels.assignments);
	VEC_FREE(&options->push);
}

static struct error *run(int argc, char **argv, UNUSED int *status)
{
	CLEANUP(config_clear) struct config config = {0};
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	CLEANUP(agent_options_clear)
	struct agent_options options = {.capture.max_cpu_percent = 1,
					.store = STORE_DEFAULTS,
					.http.listen = DEFAULT_LISTEN,
					.labels.service_from = DEFAULT_SERVICE_SOURCES,
					.web_user = NOBODY,
					.window_ns = 10 * NS_PER_S};
	void *states[] = {&options,	 &options.capture, &options.capture, &options.store,
			  &options.http, &options.push,	   &config};
	struct target *target = &options.capture.target;
	struct error *err = config_parse_command(&agent_command, states, argc, argv, &arguments);
	if (!err && arguments.after_dashes)
		err = error_hint(error_usage("the agent runs no command"),
				 "the agent finds programs as they start; to record only some, use "
				 "--name, --cgroup or --pod");
	err = err ?: target_complete(target, &arguments.operands, &(struct string_vec){0});
	if (err)
		return err;
	// The agent keeps the contexts of only a few requests, so it has to know the requests.
	options.capture.requests |= options.capture.runtime.context_keys.count > 0;
	target->all |= target_is_empty(target);
	if (text_equals(options.http.listen, "none"))
		options.http.listen = NULL;
	CLEANUP(free) char *title = target_describe(target);
	options.title = title;
	return agent_run(&options);
}

const struct command agent_command = {
	.name = "agent",
	.summary = "record all the time into a store, and serve a web UI",
	.usage = "[options] [PID... | --name REGEX | --cgroup PATH | --pod NAME | -a]",
	.description =
		"Records until it is stopped, and keeps the profiles in a store. `smolder query`\n"
		"and the web UI can then show any past range of time. By default the agent\n"
		"records cpu in all processes at 19 Hz, wall in JVMs and Python, and rss in\n"
		"JVMs. With --requests, it counts every request, and keeps the samples and ids\n"
		"of the slowest requests and of a few typical ones. --context turns --requests\n"
		"on too. `--listen none` turns the web UI off.\n",
	.examples = "  sudo smolder agent                       then open http://127.0.0.1:7117\n"
		    "  sudo smolder agent --label region=eu --retention 30d --max-size 4G\n"
		    "  sudo smolder agent --requests --context tenant\n"
		    "  sudo smolder agent -e cpu -F 49 --name Shop --store /tmp/shop\n"
		    "  sudo smolder agent -e cpu,wall,rss,heap@5m\n"
		    "  sudo smolder agent --push https://fleet.example.com:7117 --push-token-file "
		    "token\n"
		    "  sudo smolder agent --config /etc/smolder/agent.conf\n",
	.groups = {&agent_option_group, &target_option_group, &capture_option_group,
		   &keeping_options, &listen_options, &push_options, &config_options},
	.run = run,
};
