// Fuzzes the texts that an agent reads: /proc/PID/cgroup, resource attributes, a --label, and its
// config file.
#include "agent/labels.h"
#include "agent/service_name.h"
#include "base/alloc.h"
#include "cli/config.h"
#include "cli/service_options.h"
#include "http/server.h"
#include "store/store.h"

#include <sys/mman.h>

static void read_as_config(const uint8_t *data, size_t size)
{
	static const struct command command = {
		.name = "agent", .groups = {&keeping_options, &listen_options, &config_options}};
	CLEANUP(close) int fd = memfd_create("config", 0);
	if (write(fd, data, size) != (ssize_t)size)
		abort();
	CLEANUP(free) char *option = xasprintf("--config=/proc/self/fd/%d", fd);
	struct store_options store = {0};
	struct http_options http = {0};
	CLEANUP(config_clear) struct config config = {0};
	CLEANUP(arguments_clear) struct arguments arguments = {0};
	error_discard(config_parse_command(&command, (void *[]){&store, &http, &config}, 1,
					   (char *[]){option, NULL}, &arguments));
	VEC_FREE(&http.allowed_hosts);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(free) char *text = xstrndup((const char *)data, size);
	cgroup_names_parse(text);
	free(resource_attribute_find(text, "service.version"));
	free(kubelet_workload_of(text, "node"));
	error_discard(service_sources_check(text));
	error_discard(labels_check(text));
	read_as_config(data, size);
	return 0;
}
