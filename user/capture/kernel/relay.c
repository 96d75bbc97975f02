#include "capture/kernel/relay.h"

#include "skeleton/relay.h"

DEFINE_CLEANUP(relay__destroy, struct relay *)

// Returns NULL, with errno set, if it fails.
static struct relay *relay_create(struct programs *programs, const struct bpf_program *destination,
				  uint64_t cookie)
{
	CLEANUP(relay__destroy) struct relay *relay = relay__open();
	if (!relay)
		return NULL;
	enum bpf_prog_type type = bpf_program__type(destination);
	bpf_program__set_type(relay->progs.pass_cookie, type);
	relay->rodata->cookie = cookie;
	relay->rodata->kind = type == BPF_PROG_TYPE_PERF_EVENT ? RELAY_PERF_EVENT : RELAY_PROBE;
	int cookies_fd = bpf_object__find_map_fd_by_name(programs->obj, "relayed_cookies");
	int key = 0, destination_fd = bpf_program__fd(destination);
	if (bpf_map__reuse_fd(relay->maps.relayed_cookies, cookies_fd) || relay__load(relay) ||
	    bpf_map__update_elem(relay->maps.destination, &key, sizeof(key), &destination_fd,
				 sizeof(destination_fd), 0))
		return NULL;
	return TAKE(relay);
}

struct error *relays_substitute(struct relay_vec *relays, struct programs *programs,
				struct bpf_program **program, uint64_t *cookie)
{
	if (!programs_lack(programs, FEATURE_COOKIES))
		return NULL;
	struct relay *found = NULL;
	VEC_FOREACH(relay, relays)
		if ((*relay)->rodata->cookie == *cookie)
			found = *relay;
	if (!found) {
		found = relay_create(programs, *program, *cookie);
		if (!found)
			return error_errno(errno, "cannot load the BPF program that replaces "
						  "attach cookies on this kernel");
		VEC_PUSH(relays, found);
	}
	*program = found->progs.pass_cookie;
	*cookie = 0;
	return NULL;
}

void relays_clear(struct relay_vec *relays)
{
	VEC_FOREACH(relay, relays)
		relay__destroy(*relay);
	VEC_FREE(relays);
}
