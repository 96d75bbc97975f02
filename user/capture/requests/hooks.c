#include "capture/requests/hooks.h"

#include "bpf/abi/requests.h"
#include "capture/kernel/checks.h"

#include <string.h>

void request_hooks_choose(struct programs *programs)
{
	const char *asked = getenv("SMOLDER_SOCKET_HOOK") ?: "";
	bool by_socket =
		strcmp(asked, "sys_exit") != 0 && kernel_has_type("btf_trace_sock_recv_length");
	programs->rodata->settings.finds_requests = true;
	programs->rodata->settings.context_parts |= CONTEXT_WANTS_ROUTE;
	bpf_program__set_autoload(programs->progs.on_socket_read, by_socket);
	bpf_program__set_autoload(programs->progs.on_socket_write, by_socket);
	bpf_program__set_autoload(programs->progs.on_system_call_exit, !by_socket);
	bpf_program__set_autoload(programs->progs.on_socket_state, true);
	bpf_map__set_max_entries(programs->maps.connection_slots, CONNECTION_SLOTS);
	bpf_map__set_max_entries(programs->maps.connections, MAX_CONNECTIONS);
	bpf_map__set_max_entries(programs->maps.watched_threads, MAX_WATCHED_THREADS);
}
